package execute

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// The errors of approval, which package binder describes.
var (
	ErrPaused        = errors.New("binder: paused for approval")
	ErrNotPending    = errors.New("binder: no such call awaits a decision")
	ErrNeedsApproval = errors.New("binder: the call needs approval")
	ErrNoApprover    = errors.New("binder: a tool needs approval, and Loop.Approve is not set")
)

// A Decision approves or refuses a call that awaits one.
type Decision struct {
	CallID  string
	Approve bool
	Reason  string
}

// askApprover puts a call to the approver, and records the answer. It returns the call's ending if that was a refusal.
func (x *Executor) askApprover(ctx context.Context, j job) ([]Ending, error) {
	if x.Approve == nil {
		refusal := refused(textNoApprover)
		refusal.Err = fmt.Errorf("%w: %q", ErrNoApprover, j.call.Tool)
		return []Ending{x.finishUnstarted(ctx, j.call, refusal)}, nil
	}
	// A person may take hours to answer, so what has been done so far is saved first.
	if err := x.journal().SaveChanges(ctx); err != nil {
		return nil, err
	}
	approve, err := x.Approve(ctx, j.invocation())
	switch {
	case errors.Is(err, ErrPaused):
		j.call.Status = statusAwaiting
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("binder: approving %q: %w", j.call.Tool, err)
	}
	return x.applyDecision(ctx, j.call, Decision{Approve: approve}), nil
}

func (x *Executor) applyDecision(ctx context.Context, call *Call, d Decision) []Ending {
	if !d.Approve {
		return []Ending{x.finishUnstarted(ctx, call, refused(textRefusedBecause(d.Reason)))}
	}
	call.Status = statusApproved
	x.journal().Changed()
	return nil
}

// Decide applies every decision or, if one of them fits no pending call, none.
func (x *Executor) Decide(ctx context.Context, b *Batch, decisions []Decision) error {
	var decided []*Call
	for _, d := range decisions {
		i := slices.IndexFunc(b.Calls, func(c Call) bool { return c.Call.ID == d.CallID && c.Status == statusAwaiting })
		if i < 0 || slices.Contains(decided, &b.Calls[i]) {
			return fmt.Errorf("%w: %q", ErrNotPending, d.CallID)
		}
		decided = append(decided, &b.Calls[i])
	}
	for i, call := range decided {
		x.applyDecision(ctx, call, decisions[i])
	}
	return nil
}
