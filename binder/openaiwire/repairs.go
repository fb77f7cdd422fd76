package openaiwire

// Everything that go-openai needs mending for is in this file. Its types lose
// what they do not model (signatures, namespaces, false and empty values, key
// order), so it makes the HTTP request and we supply the body and read the reply.

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"regexp"
	"strings"

	"github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/internal/retry"
	"github.com/toolcrib/toolcrib/internal/wire"
)

// An exchange carries one request's body past the SDK's encoder, and its reply past the decoder.
type exchange struct {
	body   string
	stream bool
	reply  io.ReadCloser
}

type exchangeKey struct{}

// post has the SDK make a request, with body in place of its own. It passes
// each event of a stream to take, and returns any other reply whole.
func (e *endpoint) post(ctx context.Context, body string, take func(event gjson.Result) error) (whole gjson.Result, err error) {
	if _, err := e.Wire(); err != nil {
		return whole, err
	}
	x := &exchange{body: body, stream: gjson.Get(body, "stream").Bool()}
	ctx = context.WithValue(ctx, exchangeKey{}, x)
	if e.wire.API == apiChat {
		_, err = e.client.CreateChatCompletion(ctx, openai.ChatCompletionRequest{Model: e.wire.Model}) // the model is in an Azure URL
	} else {
		_, err = e.client.CreateResponse(ctx, openai.CreateResponseRequest{})
	}
	if x.reply != nil {
		defer x.reply.Close()
	}
	if err != nil {
		return whole, failure(err)
	}
	reply := bufio.NewReader(x.reply)
	if x.stream {
		if first, _ := reply.Peek(1); string(first) != "{" {
			return whole, readEvents(reply, take)
		}
	}
	text, err := io.ReadAll(reply)
	if err != nil {
		return whole, failure(err)
	}
	return wire.Parse(string(text))
}

// readEvents reads a stream. The SDK's reader loses an error that follows a
// comment, and a last line that has no end.
func readEvents(stream *bufio.Reader, take func(event gjson.Result) error) error {
	for ended := false; !ended; {
		line, err := stream.ReadString('\n')
		if ended = errors.Is(err, io.EOF); err != nil && !ended {
			return failure(err)
		}
		data, isData := strings.CutPrefix(line, "data:")
		if data = strings.TrimSpace(data); !isData || data == "" {
			continue
		}
		if data == "[DONE]" {
			break
		}
		event, err := wire.Parse(data)
		if err != nil {
			return err
		}
		if err := cmp.Or(wire.Reported(event.Get("error")), take(event)); err != nil {
			return err
		}
	}
	return nil
}

// newClient returns a client for requests whose context has an exchange.
func newClient(config openai.ClientConfig, retries int) *openai.Client {
	config.HTTPClient = mender{retry.New(config.HTTPClient, retries)}
	return openai.NewClientWithConfig(config)
}

// A mender is the SDK's HTTP client. It leaves an error response to the SDK,
// and keeps any other for the exchange.
type mender struct{ retrying retry.Doer }

func (m mender) Do(req *http.Request) (*http.Response, error) {
	x := req.Context().Value(exchangeKey{}).(*exchange)
	if x.stream {
		req.Header.Set("Accept", "text/event-stream")
	}
	req.Body, req.GetBody = io.NopCloser(strings.NewReader(x.body)), nil
	resp, err := wire.Limit(m.retrying.Do(req))
	if err == nil && resp.StatusCode < http.StatusBadRequest {
		x.reply, resp.Body = resp.Body, io.NopCloser(strings.NewReader("{}"))
	}
	return resp, err
}

func failure(err error) error {
	if e, ok := errors.AsType[*openai.RequestError](err); ok {
		return wire.Failure(err, e.HTTPStatusCode)
	}
	if e, ok := errors.AsType[*openai.APIError](err); ok {
		return wire.Failure(err, e.HTTPStatusCode)
	}
	if errors.Is(err, openai.ErrChatCompletionInvalidModel) {
		return wire.Wrap(binder.FaultRejected, err)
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
