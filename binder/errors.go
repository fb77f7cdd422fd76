package binder

import "errors"

var (
	// ErrPaused ends a run in which calls await a [Decision]. An approver returns it to pause.
	ErrPaused = errors.New("binder: paused for approval")
	// ErrNotPending reports a [Decision] for a call that awaits none.
	ErrNotPending = errors.New("binder: no such call awaits a decision")
	// ErrNeedsApproval is how a [Middleware] asks for approval.
	ErrNeedsApproval = errors.New("binder: the call needs approval")
	// ErrNoApprover is in the [CallEvent] of a call that was refused only because [Loop.Approve] is nil.
	ErrNoApprover = errors.New("binder: a tool needs approval, and Loop.Approve is not set")
	// ErrStepLimit ends a run that has had [Loop.MaxSteps] replies.
	ErrStepLimit = errors.New("binder: step limit reached")
	// ErrNotInCall reports [Bind] or [Unbind] with a context that is not a running handler's.
	ErrNotInCall = errors.New("binder: tools can be bound only from a call that a Loop is running")
	// ErrCallRunning reports a conversation that was loaded while another run on
	// this machine executes one of its calls. Nothing was changed; load it again later.
	ErrCallRunning = errors.New("binder: another run is still executing a call of this conversation")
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
