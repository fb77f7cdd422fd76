package binder

// This file has what handlers, middleware and approvers see of a call.

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/toolcrib/toolcrib/binder/internal/execute"
	"github.com/toolcrib/toolcrib/catalog"
)

// An Invocation is a call that has passed the gate, as hooks see it: with the
// real tool and valid arguments, in every mode.
type Invocation struct {
	CallID    string
	Tool      *catalog.Entry
	Arguments json.RawMessage
	// Approved says that the approver, or a [Decision], has approved this call.
	Approved bool
}

// A Middleware wraps each call, and must be safe for concurrent use. It can
// observe or rewrite what next returns; deny the call, by returning
// [catalog.Errorf] instead; or return [ErrNeedsApproval], and be called again
// once the call is approved.
type Middleware func(ctx context.Context, call Invocation, next func(context.Context) (catalog.Result, error)) (catalog.Result, error)

// A PendingCall is a call that waits for a [Decision].
type PendingCall struct {
	CallID string
	// ToolID is the real tool's ID, and Arguments are what it will get if approved.
	ToolID    string
	Arguments string
}

// A Decision approves or refuses a [PendingCall].
type Decision struct {
	CallID  string
	Approve bool
	// Reason, if given with a refusal, is passed to the model.
	Reason string
}

// Pause is a [Loop.Approve] that leaves every decision for later: the run
// returns [ErrPaused], and resumes with [Input.Decisions].
func Pause(context.Context, Invocation) (bool, error) { return false, ErrPaused }

// Bind gives the model the tools with these IDs from its next request on. Call
// it from a handler or middleware; it takes effect if that call succeeds. If
// any tool is unknown or hidden, none is bound.
func Bind(ctx context.Context, ids ...string) error { return execute.Bind(ctx, ids) }

// Unbind takes back tools that were bound, in the manner of [Bind]. Pinned tools stay.
func Unbind(ctx context.Context, ids ...string) error { return execute.Unbind(ctx, ids) }

// CallKey returns a key for the call that ctx belongs to, or "" outside one. It
// is unique to the call and the same in every process that resumes the
// conversation, so it can serve as an idempotency key.
func CallKey(ctx context.Context) string { return execute.CallKey(ctx) }

// executor returns an executor with the loop's settings and hooks, which belongs to no conversation yet.
func (l *Loop) executor(events *eventSink) *execute.Executor {
	x := &execute.Executor{
		ParallelAll: l.ParallelAll, MaxParallel: l.MaxParallel, MaxResultBytes: l.MaxResultBytes, ToolTimeout: l.ToolTimeout,
		Observer: events,
	}
	if l.Approve != nil {
		x.Approve = func(ctx context.Context, call execute.Invocation) (bool, error) {
			return l.Approve(ctx, Invocation(call))
		}
	}
	if len(l.Middleware) > 0 {
		x.Wrap = l.runMiddleware
	}
	return x
}

func (l *Loop) runMiddleware(ctx context.Context, call execute.Invocation, next execute.Next) (catalog.Result, error) {
	for _, wrap := range slices.Backward(l.Middleware) {
		inner := next
		next = func(ctx context.Context) (catalog.Result, error) { return wrap(ctx, Invocation(call), inner) }
	}
	return next(ctx)
}

func pendingCalls(batch *execute.Batch) []PendingCall {
	var pending []PendingCall
	for _, c := range batch.Pending() {
		pending = append(pending, PendingCall{c.Call.ID, c.Tool, c.Call.Arguments})
	}
	return pending
}
