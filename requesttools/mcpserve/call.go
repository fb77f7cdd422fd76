package mcpserve

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/portable"
	"github.com/toolcrib/toolcrib/requesttools/internal/discovery"
)

// A request is one tools/call while it is served.
type request struct {
	*mcp.CallToolRequest
	server *Server
	seat   *seat
	// fitted is what a model in a loop would read of the result.
	fitted atomic.Pointer[binder.Result]
	// offer is the latest that the toolset has made for this call.
	offer atomic.Pointer[binder.Offer]
	// question is the result to send if [Ask] has paused the call.
	question *mcp.CallToolResult
}

// call serves tools/call.
func (s *Server) call(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	r := &request{CallToolRequest: req, server: s, seat: s.running.enter(len(req.Params.Arguments))}
	if r.seat == nil {
		return failure(textBusy), nil
	}
	defer r.seat.leave()
	// The SDK ends the request's context once it has written the response.
	ctx, claim := s.results.Open(ctx)
	context.AfterFunc(ctx, claim.Release)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if life, ok := ctx.Value(lifeKey{}).(context.Context); ok {
		defer context.AfterFunc(life, cancel)()
	}

	call := binder.Call{Name: req.Params.Name, Arguments: string(req.Params.Arguments)}
	readOnly := call.Name == portable.CallReadTool
	if readOnly {
		call.Name = portable.CallTool
	}
	ended, err := r.loop().Call(r.withProgress(ctx), call, &binder.CallOptions{ReadOnly: readOnly})
	if errors.Is(err, binder.ErrPaused) && r.question != nil {
		return r.question, nil
	} else if err != nil {
		return nil, err
	}

	// A client checks the result against the tool's output schema only if it called the tool by its own name.
	wantsStructure := false
	if call.Name != portable.CallTool {
		tool := r.named(call.Name)
		if tool == nil && ended.Outcome == binder.OutcomeRejected {
			return nil, invalidParams(binder.Result{Parts: ended.Result.Parts}.Text())
		}
		wantsStructure = tool != nil && outputSchema(tool).Exists()
	}
	sent := ended.Result
	if sent.MCP() == nil && !wantsStructure { // What a server or an output schema has shaped stays as it is.
		sent = sent.Fit(s.opts.MaxResultBytes)
	}
	result := resultFor(sent, wantsStructure, isOldRevision(req.ProtocolVersion()))
	if textBytes(ended.Result) > s.opts.MaxResultBytes {
		result.Content = blocksOfParts(r.fitted.Load().Parts)
		if !wantsStructure { // Otherwise the client checks it against the schema, so it can be neither cut nor left out.
			result.StructuredContent = nil
		}
	}
	if size := sizeOf(result); !claim.Keep(size) {
		return failure(fmt.Sprintf(textNoRoom, size)), nil
	}
	if len(ended.Bound) > 0 {
		result.Content = append(result.Content, &mcp.TextContent{Text: textDefinitions(ended.Bound)})
	}
	return result, nil
}

// loop returns the loop that runs this one call.
func (r *request) loop() binder.Loop {
	opts := &r.server.opts
	loop := binder.Loop{Tools: r, Middleware: opts.Middleware, OnEvent: r.onEvent, Trace: opts.Trace, ToolTimeout: opts.ToolTimeout}
	loop.MaxResultBytes = opts.MaxResultBytes
	loop.Approve = func(ctx context.Context, call binder.Invocation) (bool, error) {
		comeBack, aside := r.stepAside(ctx)
		defer comeBack()
		return opts.Approve(context.WithValue(ctx, askingKey{}, asking{r, aside}), call)
	}
	if answer := r.answer(); answer != nil && !accepts(answer) {
		// The user's refusal stands even if the call has stopped needing approval since they were asked.
		loop.Middleware = []binder.Middleware{refuse}
	}
	return loop
}

func refuse(context.Context, binder.Invocation, func(context.Context) (catalog.Result, error)) (catalog.Result, error) {
	return catalog.Result{}, catalog.Errorf(textDeclined)
}

// Offer implements [binder.Toolset] with the server's toolset, whose searches it tells about call_read_tool.
func (r *request) Offer(ctx context.Context, step binder.Step) (binder.Offer, error) {
	offer, err := r.server.tools.Offer(discovery.WithCallThrough(ctx, callThrough), step)
	if err != nil {
		return offer, err
	}
	r.offer.Store(&offer)
	return offer, r.checkParamHeaders(ctx)
}

// named returns the caller's tool with this wire name, or nil.
func (r *request) named(name string) *catalog.Entry {
	offer := r.offer.Load()
	if i := slices.IndexFunc(offer.Fixed, func(e *catalog.Entry) bool { return e.Definition().Name == name }); i >= 0 {
		return offer.Fixed[i]
	}
	if e := offer.Catalog.Named(name); e != nil && offer.Visible.Allows(e) {
		return e
	}
	return nil
}

// withProgress passes the tool's progress on until ctx ends, if the client has asked for it.
func (r *request) withProgress(ctx context.Context) context.Context {
	token := r.Params.GetProgressToken()
	if token == nil {
		return ctx
	}
	return catalog.WithProgress(ctx, func(done, total float64, message string) {
		if ctx.Err() == nil {
			// A report that is lost is no reason to stop the tool.
			_ = r.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: done, Total: total, Message: message})
		}
	})
}
