package openaiwire

// go-openai's types lose what they do not model: signatures, namespaces, false
// and empty values, and the order of keys. So it makes the HTTP request, with its
// URL, authentication and error types, while a codec supplies the body and reads the reply.

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/protocol"
	"github.com/toolcrib/toolcrib/internal/protocol/chat"
	"github.com/toolcrib/toolcrib/internal/protocol/exchange"
	"github.com/toolcrib/toolcrib/internal/retry"
)

// A codec is that of either API.
type codec interface {
	Wire() (binder.Wire, error)
	Settings(body string) (string, error)
	Generate(settings string, req *binder.Request, send protocol.Send) (binder.Response, error)
}

// An endpoint is a model on either API.
type endpoint struct {
	codec    codec
	client   *openai.Client
	wire     binder.Wire
	settings string
	err      error
}

func targetOf(config openai.ClientConfig, model string, mode binder.Mode) (protocol.Target, error) {
	target := protocol.Target{Model: model, Mode: mode}
	u, err := url.Parse(config.BaseURL)
	switch {
	case model == "":
		return target, errors.New("the model has no name")
	case err != nil || u.Hostname() == "":
		return target, errors.New("the config's BaseURL is not a URL such as https://api.openai.com/v1; start from openai.DefaultConfig")
	}
	target.Host = u.Hostname()
	return target, nil
}

// newEndpoint returns a model whose requests start from body. flaws are the
// errors in its options so far, which may be nil.
func newEndpoint(config openai.ClientConfig, retries int, c codec, body string, flaws ...error) *endpoint {
	config.HTTPClient = bodySwapper{retry.New(config.HTTPClient, retries)}
	e := &endpoint{codec: c, client: openai.NewClientWithConfig(config)}
	var modeErr, settingsErr error
	if e.wire, modeErr = c.Wire(); isAzure(config) {
		e.wire.Provider = "azure.ai.openai"
	}
	e.settings, settingsErr = c.Settings(body)
	if err := errors.Join(append(flaws, modeErr, settingsErr)...); err != nil {
		e.err = fmt.Errorf("openaiwire: %w", err)
	}
	return e
}

func isAzure(config openai.ClientConfig) bool {
	return config.APIType == openai.APITypeAzure || config.APIType == openai.APITypeAzureAD
}

// encode returns a request's JSON, or else an empty object and the error.
func encode(request any) (string, error) {
	body, err := plain.Marshal(request)
	if err != nil {
		return "{}", err
	}
	return body, nil
}

// withExtra lays extra over body. A nil there removes a field.
func withExtra(body string, extra map[string]any) (string, error) {
	var e protocol.Editor
	for _, key := range slices.Sorted(maps.Keys(extra)) {
		raw, err := plain.Marshal(extra[key])
		switch {
		case err != nil:
			return body, err
		case extra[key] == nil:
			body = e.Delete(body, gjson.Escape(key))
		default:
			body = e.Set(body, gjson.Escape(key), raw)
		}
	}
	return body, e.Err()
}

// Wire implements [binder.Model].
func (e *endpoint) Wire() (binder.Wire, error) { return e.wire, e.err }

// Generate implements [binder.Model].
func (e *endpoint) Generate(ctx context.Context, req *binder.Request) (binder.Response, error) {
	if e.err != nil {
		return binder.Response{}, e.err
	}
	x := new(roundTrip)
	resp, err := e.codec.Generate(e.settings, req, func(body string, stream bool) (io.ReadCloser, error) {
		x.body, x.stream = body, stream
		if err := e.post(context.WithValue(ctx, exchangeKey{}, x)); err != nil {
			return nil, x.watch.Failure(err)
		}
		return x.reply, nil
	})
	return resp, x.watch.Printable(err)
}

// post has the SDK make the request of the roundTrip in ctx.
func (e *endpoint) post(ctx context.Context) (err error) {
	if e.wire.API == chat.API {
		_, err = e.client.CreateChatCompletion(ctx, openai.ChatCompletionRequest{Model: e.wire.Model}) // the model is in an Azure URL
	} else {
		_, err = e.client.CreateResponse(ctx, openai.CreateResponseRequest{})
	}
	return err
}

// A roundTrip carries one request's body past the SDK's encoder, and its reply past the decoder.
type roundTrip struct {
	body   string
	stream bool
	reply  io.ReadCloser
	watch  exchange.Watch
}

type exchangeKey struct{}

// A bodySwapper is the SDK's HTTP client. It sends the roundTrip's body in place
// of the SDK's. It leaves an error response to the SDK, and keeps any other for the exchange.
type bodySwapper struct{ retrying retry.Doer }

func (s bodySwapper) Do(req *http.Request) (*http.Response, error) {
	x := req.Context().Value(exchangeKey{}).(*roundTrip)
	if x.stream {
		req.Header.Set("Accept", "text/event-stream")
	}
	req.ContentLength = int64(len(x.body))
	req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(x.body)), nil }
	resp, err := x.watch.Do(req, s.retrying.Do)
	if err == nil && resp.StatusCode < http.StatusBadRequest {
		x.reply, resp.Body = resp.Body, io.NopCloser(strings.NewReader("{}"))
	}
	return resp, err
}
