package binder

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"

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
	l.Model, l.Wire = nil, Wire{Mode: ModeDispatch}
	ctx, r, err := l.newRun(ctx, &ledger{Nonce: rand.Text()}, nil)
	if err != nil {
		return CallResult{}, err
	}
	offer, err := r.offer(ctx, r.step(nil, nil))
	if err != nil {
		return CallResult{}, err
	}

	// The call is a batch of one, whose tool counts as declared and bound.
	call.ID = cmp.Or(call.ID, "call_"+r.ledger.Nonce)
	r.ledger.Batch = []trackedCall{r.ledger.track(call)}
	tracked := &r.ledger.Batch[0]
	tracked.mustBeReadOnly = opts != nil && opts.ReadOnly
	if tool := offer.named(tracked.Call.Name); tool != nil {
		tracked.declareAs(addition(tool, ""))
		r.ledger.bind("", tool.ID())
	}
	// The caller has the fixed and pinned tools in its list, which a search can tell it.
	err = r.executeBatch(ctx, nil, fixedAndPinned(new(declarations), offer))
	if words, ok := errors.AsType[*catalog.ToolError](err); ok {
		r.finishUnstarted(ctx, tracked, refused(words.Error()))
	} else if err != nil {
		return CallResult{}, err
	}

	result := CallResult{Outcome: r.lastEnding.outcome, Result: r.lastEnding.result}
	for _, b := range r.ledger.Bindings {
		if b.Cause != call.ID {
			continue
		}
		if tool := r.lastEnding.offer.lookup(b.Tool); tool != nil {
			result.Bound = append(result.Bound, tool)
		}
	}
	return result, nil
}
