package rawclient

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/catalog/internal/progress"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/secret"
)

// A server may answer a request by asking to be called again. These bound that.
const (
	maxRounds       = 100
	firstRoundPause = 10 * time.Millisecond
	lastRoundPause  = 2 * time.Second
)

// Why a request was not carried out.
var (
	// ErrExpired is the reason of a [RefusedError] after which a new link may send the request again.
	ErrExpired = errors.New("it has forgotten our session")
	// ErrUnreachable means that the request did not get to the server.
	ErrUnreachable = errors.New("the server cannot be reached")
)

// A RefusedError says that the server did not take a request. A model may read its reason.
type RefusedError struct{ Reason error }

func (e *RefusedError) Error() string { return e.Reason.Error() }

// Unwrap returns e.Reason.
func (e *RefusedError) Unwrap() error { return e.Reason }

// An AnswerError is a JSON-RPC error of the server's.
type AnswerError struct {
	Code    int64
	Message string
}

func (e *AnswerError) Error() string { return e.Message }

// Params are the parameters of a request. Each method reads those that it has.
type Params struct {
	Name, URI, Cursor string
	// Arguments are a tool's, and Values a prompt's.
	Arguments json.RawMessage
	Values    map[string]string
}

// A Reply is a result as the server wrote it.
type Reply struct {
	JSON string
	// Secrets are those that the server could have echoed in it.
	Secrets secret.Set
}

// A request is what goes out in one round.
type request struct {
	Params
	method  string
	meta    mcp.Meta
	state   string
	answers mcp.InputResponseMap
	feed    *progressFeed // nil if nobody listens
	asker   *asker
}

// Send makes a request, and sends it again only where the server asks for that. The
// caller must hold the link.
//
// An error holds no secret. Unless it is a [*RefusedError], an [*AnswerError],
// [ErrUnreachable] or [ErrNeedsInput], the request may have been carried out.
func (l *Link) Send(ctx context.Context, method string, params Params) (Reply, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(l.ctx, cancel)()
	r := request{Params: params, method: method, asker: &asker{ctx, CallerOf(ctx)}}
	if method == CallTool || method == GetPrompt || method == ReadResource {
		defer l.questions.enter(r.asker)()
	}
	r.meta = l.metaFor(r.asker)
	if listen := progress.From(ctx); listen != nil && l.conn != nil {
		var finish func()
		r.feed, finish = l.progress.open(listen, l.secretsOf(ctx))
		defer finish()
		r.meta["progressToken"] = r.feed.token
	}

	pause := backoff.ExponentialBackOff{InitialInterval: firstRoundPause, MaxInterval: lastRoundPause, Multiplier: 2}
	for round := range maxRounds {
		raw, err := l.sendOnce(ctx, &r, round == 0)
		if err != nil {
			return Reply{}, err
		}
		switch kind := resultType(raw); kind {
		case resultComplete:
			return Reply{raw, l.secretsOf(ctx)}, nil
		case resultInputRequired:
		default:
			return Reply{}, Printable(unknownResultType(kind), l.secretsOf(ctx))
		}
		r.state = gjson.Get(raw, "requestState").Str
		if r.answers, err = l.answerAll(r.asker, gjson.Get(raw, "inputRequests")); err != nil {
			return Reply{}, err
		} else if r.answers != nil {
			continue
		}
		select {
		case <-time.After(pause.NextBackOff()):
		case <-ctx.Done():
			return Reply{}, ctx.Err()
		}
	}
	return Reply{}, fmt.Errorf("it asked to be called again more than the limit of %d times", maxRounds)
}

// metaFor returns the _meta of a request, which has that of its caller.
func (l *Link) metaFor(a *asker) mcp.Meta {
	meta := mcp.Meta{}
	for key, value := range a.Meta {
		// The protocol's own keys describe the caller's connection, and not this one.
		if key != "progressToken" && !strings.HasPrefix(key, "io.modelcontextprotocol/") {
			meta[key] = value
		}
	}
	if l.to.Elicitation != nil && a.Ask == nil && l.Hello().ProtocolVersion > lastHandshakeVersion {
		meta[mcp.MetaKeyClientCapabilities] = struct{}{} // so that the server does without asking, if it can
	}
	return meta
}

func (l *Link) secretsOf(request context.Context) secret.Set {
	if caller, ok := request.Value(credentialsKey{}).(*Credentials); ok {
		return l.Secrets().With(caller.values()...)
	}
	return l.Secrets()
}

// sendOnce makes one round of a request, and returns its result as JSON.
func (l *Link) sendOnce(ctx context.Context, r *request, first bool) (string, error) {
	t := newTap(ctx, r.method)
	t.feed, t.asker = r.feed, r.asker
	decoded, err := l.callSDK(t.ctx, r)
	if err != nil && ctx.Err() != nil && l.conn != nil {
		// Keep the link open until the server has heard of the cancellation.
		l.calls.Go(func() {
			select {
			case <-t.told:
			case <-time.After(grace):
			}
		})
	}
	raw, err := t.resultOr(decoded, err)
	if err == nil {
		return raw, nil
	}
	var sent bool
	var refusal error
	t.update(func() { sent, refusal = t.sent, t.refusal })
	switch {
	case !first || ctx.Err() != nil:
	case l.Expired() && (refusal != nil || !sent):
		return "", &RefusedError{ErrExpired}
	case !sent && (l.singleStream || l.streamable) && errors.Is(err, mcp.ErrConnectionClosed):
		return "", ErrUnreachable // the connection had ended, and its owner had yet to hear of it
	}
	if pages, _, _ := mcp.ParseURLElicitationRequiredError(err); len(pages) > 0 {
		return "", l.askToVisit(r.asker, pages)
	}
	return "", l.failure(ctx, err, refusal)
}

func (l *Link) callSDK(ctx context.Context, r *request) (mcp.Result, error) {
	switch r.method {
	case ListPrompts:
		return l.session.ListPrompts(ctx, &mcp.ListPromptsParams{Meta: r.meta, Cursor: r.Cursor})
	case ListResources:
		return l.session.ListResources(ctx, &mcp.ListResourcesParams{Meta: r.meta, Cursor: r.Cursor})
	case ListTemplates:
		return l.session.ListResourceTemplates(ctx, &mcp.ListResourceTemplatesParams{Meta: r.meta, Cursor: r.Cursor})
	case ReadResource:
		return l.session.ReadResource(ctx, &mcp.ReadResourceParams{Meta: r.meta, URI: r.URI, RequestState: r.state, InputResponses: r.answers})
	case GetPrompt:
		return l.session.GetPrompt(ctx, &mcp.GetPromptParams{Meta: r.meta, Name: r.Name, Arguments: r.Values, RequestState: r.state, InputResponses: r.answers})
	}
	params := &mcp.CallToolParams{Meta: r.meta, Name: r.Name, RequestState: r.state, InputResponses: r.answers}
	if len(r.Arguments) > 0 {
		params.Arguments = r.Arguments
	}
	return l.session.CallTool(ctx, params)
}

// failure tells apart a request that was answered with an error, one that was not
// carried out, and one that was lost.
func (l *Link) failure(ctx context.Context, err, refusal error) error {
	secrets := l.secretsOf(ctx)
	turnedDown := errors.As(refusal, new(statusError))
	answer, answered := errors.AsType[*jsonrpc.Error](err)
	switch {
	case answered && !fromTransport(answer) && (turnedDown || !fromTransport(err)):
		return &AnswerError{answer.Code, Printable(answer, secrets).Error()}
	case turnedDown || errors.As(refusal, new(*catalog.ToolError)):
		return &RefusedError{Printable(refusal, secrets)}
	case refusal != nil:
		return ErrUnreachable // the refusal names an address, and so is not for the model
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return Printable(err, secrets)
}

// The kinds of result that the protocol defines.
const (
	resultComplete      = "complete"
	resultInputRequired = "input_required"
)

// resultType returns the kind of a result. Older revisions name none.
func resultType(result string) string {
	if kind := gjson.Get(result, "resultType"); kind.Type != gjson.Null {
		return kind.String()
	}
	return resultComplete
}

func unknownResultType(kind string) error {
	return fmt.Errorf("the reply has the unknown resultType %q", plain.Cut(kind, 100))
}

// The codes of the JSON-RPC errors that the SDK makes up when it is closing, and when HTTP fails.
const codeClosing, codeRejected = -32004, -32005

// fromTransport reports whether err holds an error that the server did not send. A server's
// error beside one of those may be the answer to some other request, such as one to resume a stream.
func fromTransport(err error) bool {
	return errors.Is(err, mcp.ErrConnectionClosed) || errors.Is(err, &jsonrpc.Error{Code: codeClosing}) || errors.Is(err, &jsonrpc.Error{Code: codeRejected})
}
