package binder

import (
	"errors"

	"github.com/toolcrib/toolcrib/binder/internal/execute"
)

var (
	// ErrPaused ends a run in which calls await a [Decision]. An approver returns it to pause.
	ErrPaused = execute.ErrPaused
	// ErrNotPending reports a [Decision] for a call that awaits none.
	ErrNotPending = execute.ErrNotPending
	// ErrNeedsApproval is how a [Middleware] asks for approval.
	ErrNeedsApproval = execute.ErrNeedsApproval
	// ErrNoApprover is in the [CallEvent] of a call that was refused only because [Loop.Approve] is nil.
	ErrNoApprover = execute.ErrNoApprover
	// ErrStepLimit ends a run that has had [Loop.MaxSteps] replies.
	ErrStepLimit = errors.New("binder: step limit reached")
	// ErrNotInCall reports [Bind] or [Unbind] with a context that is not a running handler's.
	ErrNotInCall = execute.ErrNotInCall
	// ErrCallRunning reports a conversation that was loaded while another run on
	// this machine executes one of its calls. Nothing was changed; load it again later.
	ErrCallRunning = execute.ErrCallRunning
	// ErrConflict is how a [Store] reports that someone else has saved the
	// conversation since it was loaded. Load it again.
	ErrConflict = errors.New("binder: the conversation has been saved by someone else since it was loaded")
)

// An InputError returns inputs that came through [Input.More] and are not in the
// conversation, because they are flawed or the provider rejected the request.
type InputError struct {
	Inputs []Input
	Err    error
}

func (e *InputError) Error() string { return e.Err.Error() }

// Unwrap returns e.Err.
func (e *InputError) Unwrap() error { return e.Err }

func hasFault(err error, fault Fault) bool {
	failed, ok := errors.AsType[*ModelError](err)
	return ok && failed.Fault == fault
}
