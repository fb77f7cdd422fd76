package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/internal/protocol"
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

func (x *exchange) run(req *http.Request) (*http.Response, error) {
	x.begun = time.Now()
	if x.bedrock || isSigned(req) {
		return x.passThrough(req, pass{reason: PassSigned})
	}
	body, req, err := takeBody(req)
	if req == nil {
		return nil, err
	}
	if err == nil {
		err = x.read(body, req.Header)
	}
	send := x.rewriteAndSend
	if err != nil {
		send = func(req *http.Request) (*http.Response, error) { return x.passThrough(req, err) }
	}
	if x.codec == nil || x.counting || x.opts.OnEvent == nil && x.opts.Trace == nil && !x.mayBeChained() {
		return send(req)
	}
	ctx, end := x.startRequest(req.Context())
	resp, err := send(req.WithContext(ctx))
	watchResponse(resp, err, x.codec, end)
	return resp, err
}

// read parses a request's body. Even if it fails, it may have set the app's request and its codec.
func (x *exchange) read(body string, header http.Header) (err error) {
	defer catchPanic(&err)
	if x.body, err = decompress(body, header); err != nil {
		return err
	}
	request := x.body
	if x.envelope != "" {
		if inner := gjson.Get(x.body, x.envelope); inner.IsObject() {
			request, x.wrapped = inner.Raw, true
		}
	}
	var wrongMode error
	if x.app, err = x.readRequest(request); x.app != nil {
		x.codec, x.wire, wrongMode = x.codecFor(x.app, x.opts.Mode)
	}
	switch {
	case errors.Is(err, protocol.ErrStoredItems): // What is stored says nothing about tools.
	case err != nil && !gjson.Get(request, "tools").Exists():
		return pass{reason: PassFewTools} // It may be for another API that has the same path.
	case errors.Is(err, protocol.ErrServerHistory):
		return pass{PassServerHistory, err}
	case err != nil:
		return pass{PassUnreadable, err}
	}
	return cmp.Or(x.flaw, wrongMode)
}

func (x *exchange) rewriteAndSend(req *http.Request) (*http.Response, error) {
	ctx := req.Context()
	out, event, err := x.rewrite(ctx)
	if ctx.Err() != nil {
		return nil, fmt.Errorf("transport: %w", context.Cause(ctx))
	} else if err != nil {
		return x.passThrough(req, err)
	}
	event.Duration = time.Since(x.begun)
	x.emit(ctx, event)
	if event.Degraded != nil {
		x.warnOnce(ctx, "degraded", event)
	}
	rewritten := withRewritten(req, out)
	resp, err := x.next(rewritten)
	if err != nil {
		return resp, err
	}
	if word := blamedWord(resp, headAndBody{req.Header, x.body}, headAndBody{rewritten.Header, out.Body}); word != "" {
		_ = resp.Body.Close() // Its complaint has been read.
		return x.passThrough(req, pass{PassRefused, fmt.Errorf("the provider does not take %s", word)})
	}
	return resp, nil
}

// rewrite returns the app's request with only the tools that its history needs.
func (x *exchange) rewrite(ctx context.Context) (out protocol.Rewritten, _ RewriteEvent, err error) {
	defer catchPanic(&err)
	if x.app.Tools == "" {
		return out, RewriteEvent{}, pass{reason: PassFewTools}
	}
	ix, err := x.indexes.get(ctx, x.api, x.app)
	if err != nil {
		return out, RewriteEvent{}, err
	}
	if err := ix.checkWorthwhile(ctx, x.app); err != nil {
		return out, RewriteEvent{}, err
	}
	if ix.needsAppend(x.wire.Mode) {
		if x.codec, x.wire, err = x.codecFor(x.app, binder.ModeAppend); err != nil {
			return out, RewriteEvent{}, err
		}
	}
	loop := binder.Loop{Wire: x.wire, OnEvent: func(context.Context, binder.Event) {}}
	if !x.counting { // The request that is being counted will report the same searches when it is sent.
		loop.OnEvent, loop.Trace = x.tell, x.opts.Trace
	}
	searcher := ix.newSearcher(ctx)
	plan, err := ix.plan(ctx, loop, x.app, searcher)
	if err != nil {
		return out, RewriteEvent{}, err
	}
	if out, err = x.write(ix.tools, plan); err != nil {
		return out, RewriteEvent{}, err
	}
	return out, RewriteEvent{
		Wire: x.wire, Counting: x.counting, Degraded: searcher.degraded(), Unmatched: slices.Clone(ix.unmatched),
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
