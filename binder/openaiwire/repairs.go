package openaiwire

// Everything that go-openai needs mending for is in this file. Its types lose
// what they do not model (signatures, namespaces, false and empty values, key
// order), so it makes the HTTP request and we supply the body and read the reply.

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"
	"github.com/sashabaranov/go-openai"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/internal/wire"
)

// maxRetryWait is the longest Retry-After that is waited for.
const maxRetryWait = time.Minute

// An exchange carries one request's body past the SDK's encoder, and its reply past the decoder.
type exchange struct {
	body   string
	stream bool
	reply  string
}

type exchangeKey struct{}

func (x *exchange) attach(ctx context.Context) context.Context {
	return context.WithValue(ctx, exchangeKey{}, x)
}

// newClient returns a client for requests whose context has an exchange.
func newClient(config openai.ClientConfig, retries int) *openai.Client {
	inner := config.HTTPClient
	if inner == nil {
		inner = http.DefaultClient
	}
	config.HTTPClient = mender{&retryablehttp.Client{
		HTTPClient: &http.Client{
			Transport:     transport{inner},
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }, // inner's business
		},
		RetryMax: max(cmp.Or(retries, 2), 0), RetryWaitMin: 250 * time.Millisecond, RetryWaitMax: 8 * time.Second,
		Backoff: retryablehttp.DefaultBackoff, CheckRetry: shouldRetry, ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}}
	config.EmptyMessagesLimit = math.MaxUint // keep-alive comments count against it
	return openai.NewClientWithConfig(config)
}

func shouldRetry(ctx context.Context, resp *http.Response, err error) (bool, error) {
	if retryablehttp.DefaultBackoff(0, 0, 0, resp) > maxRetryWait {
		return false, nil
	}
	return retryablehttp.DefaultRetryPolicy(ctx, resp, err)
}

// transport lets the retrying client send through the user's.
type transport struct{ openai.HTTPDoer }

func (t transport) RoundTrip(req *http.Request) (*http.Response, error) { return t.Do(req) }

type mender struct{ retrying *retryablehttp.Client }

func (m mender) Do(req *http.Request) (*http.Response, error) {
	x := req.Context().Value(exchangeKey{}).(*exchange)
	mended := &retryablehttp.Request{Request: req}
	if err := mended.SetBody([]byte(x.body)); err != nil {
		return nil, err
	}
	resp, err := wire.Limit(m.retrying.Do(mended))
	if err != nil || x.stream || resp.StatusCode >= http.StatusBadRequest {
		return resp, err
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	if err != nil {
		return nil, err
	}
	x.reply = string(reply)
	empty := *resp
	empty.Body = io.NopCloser(strings.NewReader("{}"))
	return &empty, nil
}

// rawStream is the part of the SDK's streams that does not decode.
type rawStream interface {
	RecvRaw() ([]byte, error)
	Close() error
}

// readStream passes each event to take, and closes the stream.
func readStream(stream rawStream, take func(event string) error) error {
	defer stream.Close()
	for {
		event, err := stream.RecvRaw()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return failure(err)
		}
		if err := take(string(event)); err != nil {
			return err
		}
	}
}

func failure(err error) error {
	if e, ok := errors.AsType[*openai.RequestError](err); ok {
		return wire.Failure(err, e.HTTPStatusCode)
	}
	if e, ok := errors.AsType[*openai.APIError](err); ok && e.HTTPStatusCode == 0 { // in mid-stream
		return &binder.ModelError{Fault: binder.FaultUnavailable, Err: err}
	} else if ok {
		return wire.Failure(err, e.HTTPStatusCode)
	}
	if errors.Is(err, openai.ErrChatCompletionInvalidModel) {
		return &binder.ModelError{Fault: binder.FaultRejected, Err: err}
	}
	return wire.Failure(err, 0)
}

// toolsNeedNoReasoning matches the models that take tools on Chat only with reasoning off.
var toolsNeedNoReasoning = regexp.MustCompile(`^(gpt-5\.6|gpt-6-sol|gpt-6-luna|gpt-6\.1-terra)($|-)`)

// mendChatRequest fills in what the model needs for a request with tools, and
// reports what the SDK would refuse it for.
func mendChatRequest(req openai.ChatCompletionRequest) (openai.ChatCompletionRequest, error) {
	if toolsNeedNoReasoning.MatchString(req.Model) {
		req.ReasoningEffort = cmp.Or(req.ReasoningEffort, openai.ReasoningEffortNone)
	}
	check := func() error {
		withTools := req
		withTools.Tools = []openai.Tool{{Type: openai.ToolTypeFunction}}
		return openai.NewReasoningValidator().Validate(withTools)
	}
	if errors.Is(check(), openai.ErrReasoningModelMaxTokensDeprecated) {
		req.MaxCompletionTokens, req.MaxTokens = cmp.Or(req.MaxCompletionTokens, req.MaxTokens), 0 //nolint:staticcheck // moving off the deprecated field
	}
	return req, check()
}
