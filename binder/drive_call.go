package binder

import (
	"cmp"
	"context"
	"crypto/rand"

	"github.com/toolcrib/toolcrib/binder/internal/execute"
	"github.com/toolcrib/toolcrib/binder/internal/plan"
	"github.com/toolcrib/toolcrib/catalog"
)

// CallOptions configure [Loop.Call]. Nil means the defaults.
type CallOptions struct {
	// ReadOnly rejects the call unless its tool is read-only. Nobody is asked to approve it first.
	ReadOnly bool
}

// A CallResult is how a call made with [Loop.Call] ended.
type CallResult struct {
	Outcome Outcome
	// Result is what the handler and middleware returned, whole and uncut. If
	// the call did not run or returned an error, it is what to tell the model.
	Result catalog.Result
	// Bound are the tools that the call asked for with [Bind], as a search does.
	Bound []*catalog.Entry
}

// Call runs one call outside any conversation, as a server does for a client.
// call.Name is a wire name, or call_tool with the tool's name in its arguments.
// Any visible tool may be called, without having been declared. Otherwise the
// call is treated as in a run, with the same gate, approval, middleware, time
// limit and events. Call needs no Model, and saves nothing.
//
// A call that is rejected, refused or fails still has a result. An error means
// that the handler did not run: it comes from ctx, the toolset or [Loop.Approve].
//
// To get approval in a later request, let Approve return [ErrPaused], which Call
// returns. Once the answer is there, make the call again with an Approve that
// gives it. To refuse in words of its own, Approve returns [catalog.Errorf].
func (l Loop) Call(ctx context.Context, call Call, opts *CallOptions) (CallResult, error) {
	if err := l.checkSettings(); err != nil {
		return CallResult{}, err
	}
	events := l.eventSink()
	ctx = events.begin(ctx)
	step := Step{System: l.System, Mode: ModeDispatch, First: true}
	offer, err := l.offer(ctx, step)
	if err != nil {
		return CallResult{}, err
	}

	nonce := rand.Text()
	call.ID = cmp.Or(call.ID, "call_"+nonce)
	tracked := execute.Track(call, nonce)
	tracked.MustBeReadOnly = opts != nil && opts.ReadOnly
	if tool := offer.Named(tracked.Call.Name); tool != nil {
		tracked.DeclareAs(plan.Addition(tool, ""))
	}
	// The caller has the fixed and pinned tools in its list, which a search can tell it.
	step.told = plan.FixedAndPinned(new(plan.Declarations), offer)
	ending, err := l.executor(events).RunOne(ctx, tracked, func() execute.Offerer { return l.offerer(step) })
	if err != nil {
		return CallResult{}, err
	}
	return CallResult{Outcome: Outcome(ending.Outcome), Result: ending.Whole, Bound: ending.Bound()}, nil
}
