package mcpserve

import (
	"context"
	"encoding/json"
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

// A toolCall is a request for tools/call.
type toolCall struct {
	*request
	params *mcp.CallToolParamsRaw
	// offer is the latest that the toolset has made for this call.
	offer atomic.Pointer[binder.Offer]
}

// call serves tools/call.
func (s *Server) call(ctx context.Context, method string, req *mcp.CallToolRequest) (mcp.Result, error) {
	r := &request{incoming: req, server: s, method: method, size: len(req.Params.Arguments), state: req.Params.RequestState, answers: req.Params.InputResponses}
	r.asking = func(questions mcp.InputRequestMap, state string) mcp.Result {
		return &mcp.CallToolResult{Content: []mcp.Content{}, InputRequests: questions, RequestState: state}
	}
	result, err := r.serve(ctx, (&toolCall{request: r, params: req.Params}).run)
	if reason, ok := errors.AsType[refusal](err); ok {
		return failure(reason.Error()), nil
	}
	return result, err
}

func (r *toolCall) run(ctx context.Context) (mcp.Result, error) {
	call := binder.Call{Name: r.params.Name, Arguments: string(r.params.Arguments)}
	readOnly := call.Name == portable.CallReadTool
	if readOnly {
		call.Name = portable.CallTool
	}
	ended, err := r.loop().Call(ctx, call, &binder.CallOptions{ReadOnly: readOnly})
	if err != nil {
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
	result := resultFor(ended.Result, wantsStructure, isOldRevision(r.ProtocolVersion()))
	// What a server or an output schema has shaped stays as it is, unless it is too long.
	shaped := ended.Result.MCP() != nil || wantsStructure
	if read, limit := forModel(ended.Result), r.server.opts.MaxResultBytes; !shaped || textBytes(read) > limit {
		result.Content = blocksOfParts(read.Fit(limit).Parts)
		if structured, _ := result.StructuredContent.(json.RawMessage); !wantsStructure {
			result.StructuredContent = nil
		} else if len(structured) > limit {
			// A part of it would pass for the whole, and only a failed result may lack what an output schema promises.
			note := &mcp.TextContent{Text: fmt.Sprintf(textTooLongToSend, len(structured), limit)}
			result.Content, result.StructuredContent, result.IsError = slices.Insert(result.Content, 0, mcp.Content(note)), nil, true
		}
	}
	if len(ended.Bound) > 0 {
		result.Content = append(result.Content, &mcp.TextContent{Text: textDefinitions(ended.Bound)})
	}
	return result, r.keep(sizeOf(result))
}

// loop returns the loop that runs this one call.
func (r *toolCall) loop() binder.Loop {
	opts := &r.server.opts
	loop := binder.Loop{Tools: r, Middleware: opts.Middleware, OnEvent: r.onEvent, Trace: opts.Trace, ToolTimeout: opts.ToolTimeout}
	loop.Approve, loop.MaxResultBytes = r.approve, opts.MaxResultBytes
	if r.declined() {
		// The user's refusal stands even if the call has stopped needing approval since they were asked.
		loop.Middleware = []binder.Middleware{refuse}
	}
	return loop
}

func refuse(context.Context, binder.Invocation, func(context.Context) (catalog.Result, error)) (catalog.Result, error) {
	return catalog.Result{}, catalog.Errorf(textDeclined)
}

// Offer implements [binder.Toolset] with the server's toolset, whose searches it tells about call_read_tool.
func (r *toolCall) Offer(ctx context.Context, step binder.Step) (binder.Offer, error) {
	offer, err := r.server.tools.Offer(discovery.WithCallThrough(ctx, callThrough), step)
	if err != nil {
		return offer, err
	}
	r.offer.Store(&offer)
	return offer, r.checkParamHeaders(ctx)
}

// named returns the caller's tool with this wire name, or nil.
func (r *toolCall) named(name string) *catalog.Entry {
	offer := r.offer.Load()
	if i := slices.IndexFunc(offer.Fixed, func(e *catalog.Entry) bool { return e.Definition().Name == name }); i >= 0 {
		return offer.Fixed[i]
	}
	if e := offer.Catalog.Named(name); e != nil && offer.Visible.Allows(e) {
		return e
	}
	return nil
}
