package execute

import (
	"cmp"
	"context"

	"github.com/toolcrib/toolcrib/binder/internal/plan"
)

// runGroup runs calls together. It saves them as started first, so that none
// runs again after a crash. Whichever finishes first, their events and their
// changes to the tools follow the model's order.
func (x *Executor) runGroup(ctx context.Context, group []job, offer plan.Offer, offerer Offerer) ([]Ending, error) {
	if err := x.saveAsStarted(ctx, group); err != nil {
		return nil, err
	}
	arrivals := make(chan arrival, len(group))
	for i, j := range group {
		x.Observer.CallStarting(ctx, j.call.Call, j.tool)
		invoke := func() { arrivals <- arrival{i, x.invoke(ctx, j, offer, offerer)} }
		if len(group) == 1 {
			invoke()
		} else {
			go invoke()
		}
	}

	var ended []Ending
	var awaiting []job
	for i, e := range x.collect(ctx, group, arrivals) {
		if e.Outcome == Awaiting {
			awaiting = append(awaiting, group[i])
			continue
		}
		x.Observer.CallEnded(ctx, e)
		ended = append(ended, e)
	}
	for _, j := range awaiting {
		refusal, err := x.askApprover(ctx, j)
		if err != nil {
			return ended, err
		}
		ended = append(ended, refusal...)
	}
	return ended, nil
}

// An arrival is the ending of the call at this index of a group.
type arrival struct {
	index  int
	ending Ending
}

// collect records each call of a group as it ends, and returns the endings in the model's order.
func (x *Executor) collect(ctx context.Context, group []job, arrivals <-chan arrival) []Ending {
	endings := make([]Ending, len(group))
	rewind := func() {}
	if x.Bindings != nil && len(group) > 1 {
		rewind = x.Bindings.Mark()
	}
	for running := len(group) - 1; running >= 0; running-- {
		arrived := <-arrivals
		j := group[arrived.index]
		endings[arrived.index] = arrived.ending
		if arrived.ending.Outcome == Awaiting {
			j.undoStart()
			x.journal().Changed() // If it stayed saved as started, a crash during approval would make its outcome unknown.
			continue
		}
		*j.call = arrived.ending.Call
		x.journal().Executed(arrived.ending)
		// The effects of all that have finished are recorded afresh, in the model's order.
		rewind()
		for _, e := range endings {
			if x.Bindings != nil && e.Call.Status == statusDone {
				e.RecordEffects(x.Bindings)
			}
		}
		if running > 0 && !j.tool.ReadOnly() {
			// This call cannot be repeated, so its result must not wait for a slower one.
			x.journal().TrySave(ctx)
		}
	}
	return endings
}

// saveAsStarted marks calls as started and saves that. On an error they must not run.
func (x *Executor) saveAsStarted(ctx context.Context, group []job) error {
	err := x.journal().SaveFirmly(ctx, func() {
		for _, j := range group {
			j.call.Status, j.call.Runner = statusStarted, x.Lock.take()
		}
	})
	if err = cmp.Or(err, ctx.Err()); err != nil {
		for _, j := range group {
			j.undoStart()
		}
		x.journal().Changed()
	}
	return err
}

// undoStart takes back the start of a call whose handler was never reached.
func (j job) undoStart() {
	j.call.Status, j.call.Runner = statusQueued, ""
	if j.approved {
		j.call.Status = statusApproved
	}
}
