package execute

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/toolcrib/toolcrib/binder/internal/plan"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/schema"
)

// grace is how long a handler has to return after its context ends.
const grace = 200 * time.Millisecond

// An Invocation is a call that has passed the gate. binder.Invocation describes its fields.
type Invocation struct {
	CallID    string
	Tool      *catalog.Entry
	Arguments json.RawMessage
	Approved  bool
}

// Next is what a middleware calls to go on with a call.
type Next = func(context.Context) (catalog.Result, error)

func (j job) invocation() Invocation {
	return Invocation{j.call.Call.ID, j.tool, json.RawMessage(j.call.Call.Arguments), j.approved}
}

// invoke runs one call through the middleware, within its time limit. It
// changes nothing in the batch, so several can run at once.
func (x *Executor) invoke(ctx context.Context, j job, offer plan.Offer, offerer Offerer) Ending {
	begun := time.Now()
	ctx, endTrace := x.Observer.TraceCall(ctx, j.call.Call, j.tool)
	sc := &scope{key: j.call.Key, offerer: offerer, offer: offer}
	ctx, cancel := context.WithTimeout(sc.attach(ctx), cmp.Or(j.tool.Timeout(), x.ToolTimeout))
	defer cancel()

	var reached atomic.Bool
	arguments, invocation := j.call.Call.Arguments, j.invocation()
	handler := func(ctx context.Context) (catalog.Result, error) {
		if sc.closed() {
			return catalog.Result{}, errCallOver
		}
		reached.Store(true)
		// The handler gets its own copy, since middleware can write to the invocation's.
		return j.tool.Call(schema.MarkChecked(ctx, j.tool, arguments), json.RawMessage(arguments))
	}
	result, err := await(ctx, func(ctx context.Context) (catalog.Result, error) {
		if x.Wrap == nil {
			return handler(ctx)
		}
		return x.Wrap(ctx, invocation, handler)
	})
	edits, offer := sc.close()

	e := j.judge(ctx, result, err, reached.Load())
	e.Call, e.edits, e.offer = *j.call, edits, offer
	e.reachedHandler, e.Duration = reached.Load(), time.Since(begun)
	if e.Outcome != Awaiting {
		e.Call = j.call.finished(x.fit(j.call, e.Whole))
	}
	endTrace(e)
	return e
}

// judge decides a call's outcome, and what the model may read of an error.
func (j job) judge(ctx context.Context, result catalog.Result, err error, reachedHandler bool) Ending {
	forModel, isForModel := errors.AsType[*catalog.ToolError](err)
	switch {
	case err == nil && !result.IsError:
		return Ending{Outcome: Succeeded, Whole: result}
	case err == nil:
		return Ending{Outcome: Failed, Whole: result}
	case errors.Is(err, ErrNeedsApproval) && !reachedHandler && !j.approved:
		return Ending{Outcome: Awaiting}
	case errors.Is(err, catalog.ErrOutcomeUnknown) && isForModel:
		// What the tool did learn, such as a server's status, helps the model to check.
		e := unknown(err)
		e.Whole = errorResult(textUnknown + "\n" + forModel.Error())
		return e
	case errors.Is(err, catalog.ErrOutcomeUnknown) || ctx.Err() != nil:
		return unknown(err)
	case isForModel && !reachedHandler:
		return Ending{Outcome: Refused, Whole: errorResult(forModel.Error()), Err: err}
	case isForModel:
		return Ending{Outcome: Failed, Whole: errorResult(forModel.Error()), Err: err}
	default:
		return Ending{Outcome: Failed, Whole: errorResult(textFailed), Err: err}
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
