package binder

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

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

func (l *ledger) pending() []PendingCall {
	var pending []PendingCall
	for _, c := range l.Batch {
		if c.Status == statusAwaiting {
			pending = append(pending, PendingCall{c.Call.ID, c.Tool, c.Call.Arguments})
		}
	}
	return pending
}

// askApprover puts a call to [Loop.Approve], and records the answer.
func (r *run) askApprover(ctx context.Context, j job) error {
	if r.Approve == nil {
		refusal := refused(textNoApprover)
		refusal.err = fmt.Errorf("%w: %q", ErrNoApprover, j.call.Tool)
		r.finishUnstarted(ctx, j.call, refusal)
		return nil
	}
	// A person may take hours to answer, so what has been done so far is saved first.
	if err := r.saveChanges(ctx, nil); err != nil {
		return err
	}
	switch approve, err := r.Approve(ctx, j.invocation()); {
	case errors.Is(err, ErrPaused):
		j.call.Status, r.newlyPaused = statusAwaiting, true
	case err != nil:
		return fmt.Errorf("binder: approving %q: %w", j.call.Tool, err)
	default:
		r.applyDecision(ctx, j.call, Decision{Approve: approve})
	}
	return nil
}

func (r *run) applyDecision(ctx context.Context, call *trackedCall, d Decision) {
	if d.Approve {
		call.Status, r.ledger.unsaved = statusApproved, true
	} else {
		r.finishUnstarted(ctx, call, refused(textRefusedBecause(d.Reason)))
	}
}

// applyDecisions applies every decision or, if one of them fits no pending call, none.
func (r *run) applyDecisions(ctx context.Context, decisions []Decision) error {
	var decided []*trackedCall
	for _, d := range decisions {
		i := slices.IndexFunc(r.ledger.Batch, func(c trackedCall) bool { return c.Call.ID == d.CallID && c.Status == statusAwaiting })
		if i < 0 || slices.Contains(decided, &r.ledger.Batch[i]) {
			return notPending(d)
		}
		decided = append(decided, &r.ledger.Batch[i])
	}
	for i, call := range decided {
		r.applyDecision(ctx, call, decisions[i])
	}
	return nil
}

func notPending(d Decision) error { return fmt.Errorf("%w: %q", ErrNotPending, d.CallID) }
