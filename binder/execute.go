package binder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/toolcrib/toolcrib/catalog"
)

// A job is a call that has passed the gate.
type job struct {
	slot     *slot
	tool     *catalog.Entry
	approved bool
}

// execute takes the open batch as far as it can go. It returns nil once every
// call has a result. On any error the batch stays open, and can be resumed.
func (r *run) execute(ctx context.Context, history []Message, told *roster) error {
	r.giveUp(ctx)
	for slices.ContainsFunc(r.ledger.Batch, func(s slot) bool { return s.Status != done }) {
		if err := ctx.Err(); err != nil {
			return err
		}
		step := r.step(history, told, false)
		offer, err := r.offer(ctx, step)
		if err != nil {
			return err
		}
		group, ask, progress := r.admit(ctx, offer)
		switch {
		case len(group) > 0:
			err = r.runGroup(ctx, group, step, offer)
		case ask != nil:
			err = r.ask(ctx, *ask) // and then the gate again, since that may take hours
		case !progress:
			return ErrPaused
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// admit passes calls through the gate in order. It returns the next ones that
// can run together, or else the next that needs a decision.
func (r *run) admit(ctx context.Context, offer Offer) (group []job, ask *job, progress bool) {
	held := false // behind a call that awaits approval
	for i := range r.ledger.Batch {
		s := &r.ledger.Batch[i]
		if held = held || s.Status == awaiting; s.Status == done || s.Status == awaiting {
			continue
		}
		tool, refusal := gate(s, r.ledger, offer)
		j := job{s, tool, s.Status == approved}
		undecided := tool != nil && tool.NeedsApproval() && !j.approved
		switch {
		case held && !undecided:
			// Its turn has not come; we only look ahead for what else to ask.
		case len(group) > 0 && (tool == nil || undecided || !r.parallel(tool) || len(group) == r.MaxParallel):
			return group, nil, true
		case undecided:
			return nil, &j, true
		case tool == nil:
			r.settle(ctx, s, ending{outcome: OutcomeRejected, result: errorResult(refusal)})
			progress = true
		default:
			if group = append(group, j); !r.parallel(tool) {
				return group, nil, true
			}
		}
	}
	return group, nil, progress
}

func (r *run) parallel(tool *catalog.Entry) bool { return r.ParallelAll || tool.ReadOnly() }

// ask puts a call to the approver.
func (r *run) ask(ctx context.Context, j job) error {
	if r.Approve == nil {
		r.settle(ctx, j.slot, ending{outcome: OutcomeRefused, result: errorResult(textNoApprover), err: fmt.Errorf("%w: %q", ErrNoApprover, j.slot.Tool)})
		return nil
	}
	switch ok, err := r.Approve(ctx, j.invocation()); {
	case errors.Is(err, ErrPaused):
		j.slot.Status, r.ledger.unsaved = awaiting, true
	case err != nil:
		return fmt.Errorf("binder: approving %q: %w", j.slot.Tool, err)
	default:
		r.decide(ctx, j.slot, Decision{Approve: ok})
	}
	return nil
}

func (r *run) decide(ctx context.Context, s *slot, d Decision) {
	if d.Approve {
		s.Status, r.ledger.unsaved = approved, true
	} else {
		r.settle(ctx, s, ending{outcome: OutcomeRefused, result: errorResult(textRefusedBecause(d.Reason))})
	}
}

// decideAll applies every decision, or none.
func (r *run) decideAll(ctx context.Context, decisions []Decision) error {
	slots, err := r.ledger.check(decisions)
	for i, s := range slots {
		r.decide(ctx, s, decisions[i])
	}
	return err
}

// giveUp settles the calls that were running when an earlier process ended.
func (r *run) giveUp(ctx context.Context) {
	for i := range r.ledger.Batch {
		if s := &r.ledger.Batch[i]; s.Status == started {
			r.settle(ctx, s, unknown(errors.New("the process ended during the call")))
		}
	}
}

// supersede settles what a new message makes moot: every call that has not
// run, or all but the approved ones.
func (r *run) supersede(ctx context.Context, spareApproved bool) {
	r.giveUp(ctx)
	for i := range r.ledger.Batch {
		if s := &r.ledger.Batch[i]; s.Status != done && (s.Status != approved || !spareApproved) {
			r.settle(ctx, s, ending{outcome: OutcomeRefused, result: errorResult(textSuperseded)})
		}
	}
}

// runGroup marks the calls as started, saves that, runs them together, and
// records their results in call order.
func (r *run) runGroup(ctx context.Context, group []job, step Step, offer Offer) error {
	for _, j := range group {
		j.slot.Status = started
	}
	if err := cmp.Or(r.checkpoint(ctx), ctx.Err()); err != nil {
		for _, j := range group {
			j.rewind()
		}
		r.ledger.unsaved = true
		return err
	}
	endings := make([]ending, len(group))
	var wg sync.WaitGroup
	for i, j := range group[1:] {
		wg.Go(func() { endings[i+1] = r.invoke(ctx, j, step, offer) })
	}
	endings[0] = r.invoke(ctx, group[0], step, offer)
	wg.Wait()

	var asks []job
	for i, j := range group {
		if e := endings[i]; e.wantsApproval {
			j.rewind()
			asks = append(asks, j)
		} else {
			r.settle(ctx, j.slot, e)
			r.commit(j.slot, e)
		}
	}
	for _, j := range asks {
		if err := r.ask(ctx, j); err != nil {
			return err
		}
	}
	return nil
}

// rewind undoes the start of a call whose handler was never reached.
func (j job) rewind() {
	j.slot.Status = queued
	if j.approved {
		j.slot.Status = approved
	}
}

// settle gives a call its one result.
func (r *run) settle(ctx context.Context, s *slot, e ending) {
	s.Status, r.ledger.unsaved = done, true
	s.Result = Result{CallID: s.Call.ID, Parts: fitResult(e.result.Parts, r.MaxResultBytes), IsError: e.result.IsError}
	r.emit(ctx, CallEvent{
		Call: s.Call, ToolID: s.Tool, Outcome: e.outcome, Err: e.err, Duration: e.duration,
		Result: Result{s.Call.ID, cloneParts(s.Result.Parts), s.Result.IsError},
	})
}

// commit records a call's use of its tool and, if it succeeded, what its handler bound.
func (r *run) commit(s *slot, e ending) {
	succeeded := e.outcome == OutcomeSucceeded
	r.ledger.used(s.Tool, succeeded && e.reached)
	for _, edit := range e.edits {
		switch {
		case !succeeded:
		case edit.bind:
			r.ledger.bind(s.Call.ID, edit.tool)
		default:
			r.ledger.unbind(edit.tool)
		}
	}
}
