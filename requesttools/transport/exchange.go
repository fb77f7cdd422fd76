package transport

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/internal/protocol"
	"github.com/toolcrib/toolcrib/internal/protocol/anthropic"
)

// An exchange takes one request from the app to the provider, and its response back.
type exchange struct {
	*Transport
	route
	next func(*http.Request) (*http.Response, error)

	begun time.Time
	// body is the app's, decompressed. wrapped says that the request is in the route's envelope.
	body    string
	wrapped bool
	app     *protocol.AppRequest
	codec   codec
	wire    binder.Wire
}

// A pass is the error of a request that is to go out as it came. Any other error fails the request.
type pass struct {
	reason PassReason
	cause  error
}

func (p pass) Error() string { return string(p.reason) }

func (x *exchange) run(req *http.Request) (*http.Response, error) {
	x.begun = time.Now()
	req, err := x.read(req)
	if err != nil {
		return x.passOrFail(req, err)
	}
	if x.counting || x.opts.OnEvent == nil && x.opts.Trace == nil {
		return x.rewriteAndSend(req)
	}
	ctx, end := x.startRequest(req.Context())
	resp, err := x.rewriteAndSend(req.WithContext(ctx))
	watchResponse(resp, err, x.codec, end)
	return resp, err
}

// read parses req. It returns a request that can be sent in its place, unless the error is one that fails it.
func (x *exchange) read(req *http.Request) (*http.Request, error) {
	switch {
	case x.flaw != nil:
		_ = req.Body.Close() // A RoundTripper must, even if it fails.
		return nil, x.flaw
	case x.bedrock || isSigned(req):
		return req, pass{reason: PassSigned}
	}
	body, req, err := takeBody(req)
	if req == nil {
		return nil, err
	}
	if err == nil {
		x.body, err = decompress(body, req.Header)
	}
	if errors.Is(err, errTooLarge) {
		return req, pass{PassTooLarge, err}
	} else if err != nil {
		return req, pass{PassUnreadable, err}
	}

	request := x.body
	if x.envelope != "" {
		if inner := gjson.Get(x.body, x.envelope); inner.IsObject() {
			request, x.wrapped = inner.Raw, true
		}
	}
	switch x.app, err = x.readRequest(request); {
	case err != nil && !gjson.Get(request, "tools").Exists():
		return req, pass{reason: PassFewTools} // It may be for another API that has the same path.
	case errors.Is(err, protocol.ErrServerHistory):
		return req, pass{PassServerHistory, err}
	case err != nil:
		return req, pass{PassUnreadable, err}
	}
	if x.codec, x.wire, err = x.codecFor(x.app, x.opts.Mode); err != nil {
		return nil, fmt.Errorf("transport: %w", err)
	}
	return req, nil
}

func (x *exchange) rewriteAndSend(req *http.Request) (*http.Response, error) {
	out, event, err := x.rewrite(req.Context())
	if err != nil {
		return x.passOrFail(req, err)
	}
	event.Duration = time.Since(x.begun)
	x.emit(req.Context(), event)
	return x.next(withRewritten(req, out))
}

func (x *exchange) passOrFail(req *http.Request, err error) (*http.Response, error) {
	p, ok := errors.AsType[pass](err)
	if !ok {
		return nil, err
	}
	x.emitPass(req.Context(), PassEvent{Reason: p.reason, Err: p.cause})
	if p.reason == PassFewTools {
		req = x.keepThinkingValid(req)
	}
	return x.next(req)
}

// keepThinkingValid returns a request with few tools in a form that Claude accepts. The app may have had more tools
// before, and Claude's thinking is then bound to requests that we rewrote. Nothing in the history tells us.
func (x *exchange) keepThinkingValid(req *http.Request) *http.Request {
	claude, ok := x.codec.(*anthropic.Codec)
	if !ok {
		return req
	}
	out, err := claude.DropStaleThinking(x.app, x.body)
	if err != nil || out.Body == x.body {
		return req
	}
	return withRewritten(req, out)
}

// rewrite returns the app's request with only the tools that its history needs.
func (x *exchange) rewrite(ctx context.Context) (out protocol.Rewritten, _ RewriteEvent, _ error) {
	if x.app.Tools == "" {
		return out, RewriteEvent{}, pass{reason: PassFewTools}
	}
	ix, err := x.indexes.get(ctx, x.api, x.app.Tools, &x.opts)
	if err != nil {
		return out, RewriteEvent{}, err
	}
	loop := binder.Loop{Wire: x.wire, OnEvent: func(context.Context, binder.Event) {}}
	if !x.counting { // The request that is being counted will report the same searches when it is sent.
		loop.OnEvent, loop.Trace = x.tell, x.opts.Trace
	}
	plan, err := ix.plan(ctx, loop, x.app)
	if err != nil {
		return out, RewriteEvent{}, err
	}
	if out, err = x.write(ix.tools, plan); err != nil {
		return out, RewriteEvent{}, pass{PassUnreadable, err}
	}
	return out, RewriteEvent{
		Wire: x.wire, Counting: x.counting,
		ToolsBefore: len(ix.tools.Functions), ToolsAfter: functionsIn(plan),
		BytesBefore: len(x.body), BytesAfter: len(out.Body),
	}, nil
}

func (x *exchange) write(tools *protocol.AppTools, plan *binder.Request) (protocol.Rewritten, error) {
	if err := protocol.RestoreAppBytes(x.codec, x.app, plan); err != nil {
		return protocol.Rewritten{}, err
	}
	out, err := x.codec.Rewrite(x.app, tools, plan)
	if err != nil || !x.wrapped {
		return out, err
	}
	var edit protocol.Editor
	out.Body = edit.Set(x.body, x.envelope, out.Body)
	return out, edit.Err()
}

// functionsIn counts the definitions that a plan sends.
func functionsIn(plan *binder.Request) int {
	n := len(plan.Tools) + len(plan.Deferred)
	for _, turn := range plan.Turns {
		n += len(turn.Added)
	}
	return n
}
