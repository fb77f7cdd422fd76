package binder

import (
	"cmp"
	"context"
	"slices"
)

// runGroup runs calls together. It saves them as started first, so that none
// runs again after a crash. Whichever finishes first, their events and their
// changes to the tools follow the model's order.
func (r *run) runGroup(ctx context.Context, group []job, step Step, offer Offer) error {
	if err := r.saveAsStarted(ctx, group); err != nil {
		return err
	}
	type finished struct {
		index  int
		ending ending
	}
	arrivals := make(chan finished, len(group))
	for i, j := range group {
		r.emit(ctx, j.startEvent())
		invoke := func() { arrivals <- finished{i, r.invoke(ctx, j, step, offer)} }
		if len(group) == 1 {
			invoke()
		} else {
			go invoke()
		}
	}

	endings := make([]ending, len(group))
	var before toolUsage
	if len(group) > 1 {
		before = r.ledger.usage()
	}
	for running := len(group) - 1; running >= 0; running-- {
		arrived := <-arrivals
		j := group[arrived.index]
		endings[arrived.index] = arrived.ending
		if arrived.ending.outcome == OutcomeAwaiting {
			j.undoStart()
			continue
		}
		r.recordResult(j.call, arrived.ending)
		r.unsavedCalls = append(r.unsavedCalls, finishedCall{*j.call, arrived.ending})
		// The effects of all that have finished are recorded afresh, in the model's order.
		if len(group) > 1 {
			r.ledger.restoreUsage(before)
		}
		for i, e := range endings {
			if group[i].call.Status == statusDone {
				r.ledger.recordEffects(group[i].call, e)
			}
		}
		if running > 0 && !j.tool.ReadOnly() {
			// This call cannot be repeated, so its result must not wait for a slower one.
			// If the save fails, the one that follows the group tries again and reports it.
			_ = r.checkpoint(ctx)
			r.saveFailed = false
		}
	}

	for i, j := range group {
		if endings[i].outcome != OutcomeAwaiting {
			r.report(ctx, j.call, endings[i])
		}
	}
	for i, j := range group {
		if endings[i].outcome == OutcomeAwaiting {
			if err := r.askApprover(ctx, j); err != nil {
				return err
			}
		}
	}
	return nil
}

// saveAsStarted marks calls as started and saves that. On an error they must not run.
func (r *run) saveAsStarted(ctx context.Context, group []job) error {
	if err := r.saveTakeover(ctx); err != nil {
		return err
	}
	r.takeRunLock()
	for _, j := range group {
		j.call.Status, j.call.Runner = statusStarted, r.runner
	}
	err := cmp.Or(r.checkpoint(ctx), ctx.Err())
	if err != nil {
		for _, j := range group {
			j.undoStart()
		}
		r.ledger.unsaved = true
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

// recordEffects records that a call used its tool and, if it succeeded, what its handler bound.
func (l *ledger) recordEffects(call *trackedCall, e ending) {
	succeeded := e.outcome == OutcomeSucceeded
	l.recordUse(call.Tool, succeeded && e.reachedHandler)
	if !succeeded {
		return
	}
	for _, edit := range e.edits {
		if edit.bind {
			l.bind(call.Call.ID, edit.tools...)
		} else {
			l.unbind(edit.tools...)
		}
	}
}

// toolUsage is the part of a ledger that depends on the order of calls' effects.
type toolUsage struct {
	clock    int
	bindings []binding
	ran      []string
	omitted  omissions
}

func (l *ledger) usage() toolUsage {
	return toolUsage{l.Clock, slices.Clone(l.Bindings), slices.Clip(l.Ran), l.Omitted}
}

func (l *ledger) restoreUsage(u toolUsage) {
	l.Clock, l.Bindings, l.Ran, l.Omitted = u.clock, slices.Clone(u.bindings), u.ran, u.omitted
	l.places = nil
}
