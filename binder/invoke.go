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

// Pause is a [Loop.Approve] that leaves every decision for later: the run
// returns [ErrPaused], and resumes with [Input.Decisions].
func Pause(context.Context, Invocation) (bool, error) { return false, ErrPaused }

func (j job) invocation() Invocation {
	return Invocation{j.slot.Call.ID, j.tool, json.RawMessage(j.slot.Call.Arguments), j.approved}
}

// An ending is how a call turned out.
type ending struct {
	outcome       Outcome
	result        catalog.Result
	err           error
	duration      time.Duration
	edits         []edit
	reached       bool // the handler
	wantsApproval bool
}

func unknown(cause error) ending {
	if !errors.Is(cause, catalog.ErrOutcomeUnknown) {
		cause = fmt.Errorf("%w: %w", catalog.ErrOutcomeUnknown, cause)
	}
	return ending{outcome: OutcomeUnknown, result: errorResult(textUnknown), err: cause}
}

// invoke runs one call through the middleware, within its time limit.
func (r *run) invoke(ctx context.Context, j job, step Step, offer Offer) ending {
	begun := time.Now()
	sc := &scope{run: r, key: j.slot.Key, step: step, offer: offer}
	ctx, cancel := context.WithTimeout(sc.attach(ctx), cmp.Or(j.tool.Timeout(), r.ToolTimeout))
	defer cancel()

	var reached atomic.Bool
	arguments, call := j.slot.Call.Arguments, j.invocation()
	next := func(ctx context.Context) (catalog.Result, error) {
		if sc.closed() {
			return catalog.Result{}, errCallOver
		}
		reached.Store(true)
		return call.Tool.Call(ctx, json.RawMessage(arguments))
	}
	for _, wrap := range slices.Backward(r.Middleware) {
		inner := next
		next = func(ctx context.Context) (catalog.Result, error) { return wrap(ctx, call, inner) }
	}
	result, err := await(ctx, next)

	var e ending
	edits := sc.close()
	forModel, isForModel := errors.AsType[*catalog.ToolError](err)
	switch {
	case err == nil && !result.IsError:
		e = ending{outcome: OutcomeSucceeded, result: result}
	case err == nil:
		e = ending{outcome: OutcomeFailed, result: result}
	case errors.Is(err, ErrNeedsApproval) && !reached.Load() && !j.approved:
		e = ending{wantsApproval: true}
	case errors.Is(err, catalog.ErrOutcomeUnknown) || ctx.Err() != nil:
		e = unknown(err)
	case isForModel && !reached.Load():
		e = ending{outcome: OutcomeRefused, result: errorResult(forModel.Error()), err: err}
	case isForModel:
		e = ending{outcome: OutcomeFailed, result: errorResult(forModel.Error()), err: err}
	default:
		e = ending{outcome: OutcomeFailed, result: errorResult(textFailed), err: err}
	}
	e.edits, e.reached, e.duration = edits, reached.Load(), time.Since(begun)
	return e
}

// await calls fn, turns a panic into an error, and abandons fn if it outlives ctx.
func await(ctx context.Context, fn func(context.Context) (catalog.Result, error)) (catalog.Result, error) {
	type answer struct {
		result catalog.Result
		err    error
	}
	answers := make(chan answer, 1)
	go func() {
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
