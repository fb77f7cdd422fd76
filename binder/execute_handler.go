package binder

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"time"

	"github.com/toolcrib/toolcrib/catalog"
)

// grace is how long a handler has to return after its context ends.
const grace = 200 * time.Millisecond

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

func (j job) invocation() Invocation {
	return Invocation{j.call.Call.ID, j.tool, json.RawMessage(j.call.Call.Arguments), j.approved}
}

func (j job) startEvent() CallStartEvent { return CallStartEvent{Call: j.call.Call, Tool: j.tool} }

// An ending is how a call turned out.
type ending struct {
	outcome Outcome
	// result is whole, and fitted is what the model reads of it.
	result   catalog.Result
	fitted   Result
	err      error
	duration time.Duration
	// edits are the changes that the handler and middleware asked for.
	edits []edit
	// offer is the latest one that the call saw, and so has the tools that it bound.
	offer          Offer
	reachedHandler bool
}

func (e ending) event(call *trackedCall) CallEvent {
	result := e.fitted
	result.Parts = cloneParts(result.Parts) // A listener must not be able to change the history.
	return CallEvent{Call: call.Call, ToolID: call.Tool, Outcome: e.outcome, Result: result, Err: e.err, Duration: e.duration}
}

func errorResult(text string) catalog.Result {
	return catalog.Result{Parts: []catalog.Part{catalog.Text(text)}, IsError: true}
}

func refused(text string) ending { return ending{outcome: OutcomeRefused, result: errorResult(text)} }

func unknown(cause error) ending {
	if !errors.Is(cause, catalog.ErrOutcomeUnknown) {
		cause = fmt.Errorf("%w: %w", catalog.ErrOutcomeUnknown, cause)
	}
	return ending{outcome: OutcomeUnknown, result: errorResult(textUnknown), err: cause}
}

// invoke runs one call through the middleware, within its time limit. It
// changes nothing in the ledger, so several can run at once.
func (r *run) invoke(ctx context.Context, j job, step Step, offer Offer) ending {
	begun := time.Now()
	ctx, endTrace := r.trace(ctx, j.startEvent())
	sc := &scope{run: r, callKey: j.call.Key, step: step, offer: offer}
	ctx, cancel := context.WithTimeout(sc.attach(ctx), cmp.Or(j.tool.Timeout(), r.ToolTimeout))
	defer cancel()

	var reached atomic.Bool
	arguments, invocation := j.call.Call.Arguments, j.invocation()
	next := func(ctx context.Context) (catalog.Result, error) {
		if sc.closed() {
			return catalog.Result{}, errCallOver
		}
		reached.Store(true)
		// The handler gets its own copy, since middleware can write to the invocation's.
		return j.tool.Call(ctx, json.RawMessage(arguments))
	}
	for _, wrap := range slices.Backward(r.Middleware) {
		inner := next
		next = func(ctx context.Context) (catalog.Result, error) { return wrap(ctx, invocation, inner) }
	}
	result, err := await(ctx, next)
	edits, offer := sc.close()

	e := j.judge(ctx, result, err, reached.Load())
	e.edits, e.offer = edits, offer
	e.reachedHandler, e.duration = reached.Load(), time.Since(begun)
	if e.outcome != OutcomeAwaiting {
		e.fitted = r.fit(j.call, e.result)
	}
	endTrace(e.event(j.call))
	return e
}

// judge decides a call's outcome, and what the model may read of an error.
func (j job) judge(ctx context.Context, result catalog.Result, err error, reachedHandler bool) ending {
	forModel, isForModel := errors.AsType[*catalog.ToolError](err)
	switch {
	case err == nil && !result.IsError:
		return ending{outcome: OutcomeSucceeded, result: result}
	case err == nil:
		return ending{outcome: OutcomeFailed, result: result}
	case errors.Is(err, ErrNeedsApproval) && !reachedHandler && !j.approved:
		return ending{outcome: OutcomeAwaiting}
	case errors.Is(err, catalog.ErrOutcomeUnknown) || ctx.Err() != nil:
		return unknown(err)
	case isForModel && !reachedHandler:
		return ending{outcome: OutcomeRefused, result: errorResult(forModel.Error()), err: err}
	case isForModel:
		return ending{outcome: OutcomeFailed, result: errorResult(forModel.Error()), err: err}
	default:
		return ending{outcome: OutcomeFailed, result: errorResult(textFailed), err: err}
	}
}

// await calls fn, turns a panic into an error, and abandons fn if it outlives ctx.
func await(ctx context.Context, fn func(context.Context) (catalog.Result, error)) (catalog.Result, error) {
	type answer struct {
		result catalog.Result
		err    error
	}
	answers := make(chan answer, 1)
	go func() {
		// This error stands only if fn calls runtime.Goexit.
		a := answer{err: errors.New("the handler ended its goroutine")}
		defer func() {
			if v := recover(); v != nil {
				a.err = fmt.Errorf("panic: %v\n%s", v, debug.Stack())
			}
			answers <- a
		}()
		a.result, a.err = fn(ctx)
	}()
	select {
	case a := <-answers:
		return a.result, a.err
	case <-ctx.Done():
	}
	select {
	case a := <-answers:
		return a.result, a.err
	case <-time.After(grace):
		return catalog.Result{}, context.Cause(ctx)
	}
}
