package execute

import (
	"context"
	"errors"

	"github.com/toolcrib/toolcrib/binder/internal/plan"
	"github.com/toolcrib/toolcrib/catalog"
)

// A job is a call that has passed the gate.
type job struct {
	call     *Call
	tool     *catalog.Entry
	approved bool
}

// Run takes a batch as far as it can go. It returns nil once every call has a
// result. On any error the batch stays open, and can be resumed.
func (x *Executor) Run(ctx context.Context, b *Batch, offers Offers) error {
	x.GiveUpLost(ctx, b)
	// Calls that come to await a decision are saved once, when the batch can go no further.
	pending := len(b.Pending())
	defer func() {
		if len(b.Pending()) > pending {
			x.journal().Changed()
		}
	}()
	for !b.done() {
		if _, err := x.round(ctx, b, offers); err != nil {
			return err
		}
	}
	return nil
}

// RunOne runs a call that belongs to no batch, and returns how it ended. An
// error means that its handler did not run. The approver can refuse in words of
// its own, by returning a [*catalog.ToolError].
func (x *Executor) RunOne(ctx context.Context, call Call, offers Offers) (Ending, error) {
	alone := &Batch{Calls: []Call{call}}
	for {
		endings, err := x.round(ctx, alone, offers)
		if words, ok := errors.AsType[*catalog.ToolError](err); ok {
			return x.finishUnstarted(ctx, &alone.Calls[0], refused(words.Error())), nil
		} else if err != nil {
			return Ending{}, err
		}
		if len(endings) > 0 {
			return endings[0], nil
		}
	}
}

// round does the next piece of work on a batch, and returns the endings that came of it.
// Each round takes a new offer and passes the gate again, because a call or
// an approval may take hours, and the tools may change in that time.
func (x *Executor) round(ctx context.Context, b *Batch, offers Offers) ([]Ending, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	offerer := offers()
	offer, err := offerer(ctx)
	if err != nil {
		return nil, err
	}
	next := x.nextWork(b, offer)
	var endings, more []Ending
	for _, r := range next.rejected {
		endings = append(endings, x.finishUnstarted(ctx, r.call, Ending{Outcome: Rejected, Whole: errorResult(r.why)}))
	}
	switch {
	case len(next.group) > 0:
		more, err = x.runGroup(ctx, next.group, offer, offerer)
	case next.undecided != nil:
		more, err = x.askApprover(ctx, *next.undecided)
	case !b.done():
		err = ErrPaused
	}
	return append(endings, more...), err
}

// Work is what a batch needs next. If it is empty, the batch is done or paused.
type work struct {
	// rejected holds the calls, ahead of the others, that did not pass the gate.
	rejected []rejection
	// group holds calls that can run together now.
	group []job
	// undecided is a call to put to the approver.
	undecided *job
}

type rejection struct {
	call *Call
	why  string
}

// nextWork passes the calls through the gate in the model's order, until it has found one to run or to ask about.
func (x *Executor) nextWork(b *Batch, offer plan.Offer) (next work) {
	behindPause := false
	for i := range b.Calls {
		call := &b.Calls[i]
		if call.Status == statusAwaiting {
			behindPause = true
		}
		if call.Status == statusDone || call.Status == statusAwaiting {
			continue
		}
		tool, refusal := gate(call, x.Bindings, offer)
		j := job{call: call, tool: tool, approved: call.Status == statusApproved}
		needsDecision := tool != nil && tool.NeedsApproval() && !j.approved
		canJoinGroup := tool != nil && !needsDecision && (x.ParallelAll || tool.ReadOnly()) && len(next.group) < x.MaxParallel
		switch {
		case behindPause && !needsDecision:
			// Its turn has not come. We look past a pause only for other calls to ask about.
		case canJoinGroup:
			next.group = append(next.group, j)
		case len(next.group) > 0:
			return next
		case needsDecision:
			next.undecided = &j
			return next
		case tool == nil:
			next.rejected = append(next.rejected, rejection{call, refusal})
		default:
			next.group = []job{j}
			return next
		}
	}
	return next
}

// RefuseOpen refuses the calls that have not run, because the user has
// written again. With spareApproved, the approved ones stay open.
func (x *Executor) RefuseOpen(ctx context.Context, b *Batch, spareApproved bool) {
	x.GiveUpLost(ctx, b)
	for i := range b.Calls {
		call := &b.Calls[i]
		spared := spareApproved && call.Status == statusApproved
		if call.Status != statusDone && !spared {
			x.finishUnstarted(ctx, call, refused(textSuperseded))
		}
	}
}

// finishUnstarted gives a result to a call that this run does not start, and reports it.
func (x *Executor) finishUnstarted(ctx context.Context, call *Call, e Ending) Ending {
	_, endTrace := x.Observer.TraceCall(ctx, call.Call, nil)
	e.Call = call.finished(x.fit(call, e.Whole))
	*call = e.Call
	x.journal().Changed()
	endTrace(e)
	x.Observer.CallEnded(ctx, e)
	return e
}
