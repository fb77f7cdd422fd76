package binder

import (
	"context"
	"time"

	"github.com/toolcrib/toolcrib/catalog"
)

// A Loop is the configuration of an agent. To run one, only Model is required.
// A Loop holds no state, so any number of conversations can use one at once.
//
// When a run's context ends, running handlers get 200 ms to return, and a result that arrives by then is kept.
// If Summarize fails with [ErrContextFull], the loop writes a note instead. Any other error from it ends the run.
type Loop struct {
	Model Model
	// Wire takes the place of Model for [Loop.Prepare], [Loop.Execute] and
	// [Loop.Replay], which send no request. It is read only if Model is nil.
	Wire   Wire
	Tools  Toolset
	System string

	// Approve decides the calls that need approval, one at a time. It can
	// return [ErrPaused], as [Pause] does, to decide later. If it is nil, those
	// calls are refused.
	Approve func(ctx context.Context, call Invocation) (bool, error)
	// Middleware wraps each call; the first is outermost.
	Middleware []Middleware
	// Checkpoint saves the conversation before a tool runs, before Approve is
	// asked, after each step and at a pause. If it fails, the run stops and that
	// tool does not run.
	Checkpoint func(ctx context.Context, snapshot Snapshot) error
	// Store takes the place of Checkpoint, and is given only what has changed. It
	// also lets a run store a result after another replica has taken over.
	Store Store
	// Summarize, if set, is given what is about to be set aside because the
	// model's context is full: the oldest messages, or one call with its result.
	// Its summary takes their place in requests, instead of a bare note.
	Summarize func(ctx context.Context, messages []Message) (string, error)
	// OnEvent receives a run's events, one at a time. If it is nil, slog's default
	// logger gets the tool errors that the model is not shown, and what is left out or discarded.
	OnEvent func(ctx context.Context, event Event)
	// Trace is called as a run, a request or a call starts, with a [RunStartEvent],
	// [RequestStartEvent] or [CallStartEvent]. That work then uses the context
	// that Trace returns, which must derive from ctx. When it is over, end is
	// called once with a [RunEndEvent], [RequestEndEvent] or [CallEvent]. Any
	// other event is passed to Trace, and then at once to end. Trace must be safe
	// for concurrent use.
	Trace func(ctx context.Context, start Event) (_ context.Context, end func(Event))
	// OnText turns on streaming, and receives the model's text as it arrives.
	OnText func(ctx context.Context, text string)

	// NoRecovery returns a provider's refusal at once. By default the request is
	// tried again without what may have caused it; see [RecoveryEvent].
	NoRecovery bool
	// MaxSteps is the most replies in one run. The default is 30.
	MaxSteps int
	// MaxBound, if set, evicts the least recently used of the bound tools above this number.
	MaxBound int
	// ParallelAll lets all calls of a reply run in parallel, not only read-only ones.
	ParallelAll bool
	// MaxParallel is the most calls that run at once. The default is 8.
	MaxParallel int
	// MaxResultBytes is where a result's text is cut. The default is 100 KiB.
	MaxResultBytes int
	// ToolTimeout limits a call to a tool that sets no limit. The default is 5 minutes.
	ToolTimeout time.Duration
	// ModelTimeout limits one request, retries included. The default is 10 minutes.
	ModelTimeout time.Duration
}

// A Snapshot is a [Conversation], or the [State] of an app's own loop, as it is to be saved.
//
// A [Loop.Checkpoint] hook cannot read. So if another replica has meanwhile added a message, changed the tools or started
// a call, its work stands, and a late result stays only in the Conversation of the replica that ran it. The same holds
// for a [State]. A [Store] adds such a result to the latest revision, whatever has happened since.
//
// The context of a hook or a store keeps the run's values. It does not keep the run's cancellation, which would lose
// results, and it ends after a minute.
type Snapshot struct {
	// Revision counts checkpoints from 1. A store that replicas share must save
	// only over Revision-1, and fail otherwise: then just one of them runs a call.
	// If a snapshot with a call's result fails, it is offered once more with the
	// next revision, to replace another replica's guess that the call was lost.
	Revision int64
	JSON     []byte
}

// An Input is what an app brings to a conversation. The zero Input resumes it.
type Input struct {
	// Parts, if any, are a message from the user. It refuses the calls that are still pending.
	Parts []catalog.Part
	// Bind and Unbind change the conversation's tools, by ID, as one unit with the message.
	Bind, Unbind []string
	// Decisions answer some or all of [Conversation.Pending].
	Decisions []Decision
	// More lets other goroutines add messages and tool changes during the run.
	// It is read between steps, without waiting, so give it a buffer. What
	// arrives after the last step stays in it.
	More <-chan Input
}

// A Reply is what a run produced. It is filled in even when the run fails.
type Reply struct {
	// Text is the model's last message.
	Text string
	// Usage is summed over the run's requests.
	Usage Usage
	// Steps is the number of replies that entered the history.
	Steps int
}

// Run sends the user's text, and runs the model's calls until it answers without one.
//
// After any error the conversation can go on. If Steps is 0, the text was not
// added to it, so repeat the call; otherwise resume with [Loop.Send] and a zero
// [Input]. A new message is welcome in both cases.
func (l Loop) Run(ctx context.Context, conv *Conversation, text string) (Reply, error) {
	return l.Send(ctx, conv, Input{Parts: []catalog.Part{catalog.Text(text)}})
}
