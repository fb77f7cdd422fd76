package binder

import (
	"context"
	"errors"
	"fmt"

	"github.com/toolcrib/toolcrib/binder/internal/execute"
	"github.com/toolcrib/toolcrib/binder/internal/plan"
	"github.com/toolcrib/toolcrib/binder/internal/stored"
	"github.com/toolcrib/toolcrib/binder/internal/transcript"
)

var errNilState = errors.New("binder: the state is nil")

// Prepare plans the next request of an app that owns its messages. Apps call it
// through their wire's package, which translates their messages to history:
// one [Message] for each user message, reply and result, and a user's without
// parts for each system message. It needs only a [Wire], from l.Model or l.Wire.
//
// The request has the tool changes at their places. Calls that the app moved on
// from get a result there, and results whose call was trimmed are left out. A
// message that Prepare rewrites loses its Native. To retry, call Prepare again:
// the same history gives the same request.
//
// If the same history is prepared twice and the tools change in between, the state cannot know which request was sent.
// The reply can then run only the tools that both declared. For any other, the model is told to make the call again.
func (l Loop) Prepare(ctx context.Context, state *State, history []Message) (*Request, error) {
	if state == nil {
		return nil, errNilState
	}
	if len(transcript.OpenCalls(history)) > 0 {
		if len(state.Pending()) > 0 {
			return nil, ErrPaused
		}
		return nil, errors.New("binder: the last reply has calls without results; execute them first")
	}
	next := state.data
	ctx, a, err := l.assemble(ctx, &next, &next.Ledger)
	if err != nil {
		return nil, err
	}
	a.executor.RefuseOpen(ctx, &next.Batch, false)
	history = next.Overlay.PairResults(history, next.Results())
	// The batch is kept until a later reply shows that the app has moved on.
	// Until then it may take back what it has appended, and execute the calls again.
	if i := transcript.LastReply(history); i < 0 || !next.TracksAny(history[i].Calls) {
		next.Batch.Close()
	}
	refusal := next.Refusal
	next.Refusal = nil
	state.data = next // Those results stand, whatever becomes of this request.
	next.Ledger = next.Clone()

	req, err := ownLoop{a, &next}.prepare(ctx, history, refusal)
	if err != nil {
		state.data.AbandonRecovery()
		return nil, err
	}
	state.data = next
	return req, nil
}

// An ownLoop is an assembly at work on a [State].
type ownLoop struct {
	*assembly
	state *stored.State
}

// prepare plans the request for an app's paired messages, and records it in the
// overlay. refusal is the provider's error for the request before, or nil.
func (o ownLoop) prepare(ctx context.Context, messages []Message, refusal error) (*Request, error) {
	overlay := &o.state.Overlay
	digests := overlay.Digests(messages)
	edited := overlay.WasEdited(digests)
	if o.state.AwaitsAnswer() {
		answered := refusal == nil && overlay.HasNewReply(digests)
		if edited || !answered && !overlay.IsLastRequest(digests) {
			// The app has changed its messages, so an answer would not show that leaving things out helped.
			o.state.AbandonRecovery()
		}
		switch {
		case answered:
			o.recordAnswer(ctx)
		case refusal == nil:
			overlay.RememberLastRequest()
		case !overlay.IsLastRequest(digests):
			refusal = nil // It was the refusal of other messages.
		}
	}
	if !o.state.Began {
		overlay.Changes = nil // An opening that got no answer is made afresh.
	}

	history := overlay.InsertChanges(messages)
	offer, err := o.loop.offerForRequest(ctx, history, plan.DeclaredIn(history), &o.state.Memory)
	if err != nil {
		return nil, err
	}
	d, err := o.draft(history, offer, edited)
	if err == nil && refusal != nil {
		if err = o.leaveOutMore(ctx, d, refusal); err == nil {
			d, err = o.draft(history, offer, edited)
		}
	}
	if err != nil {
		return nil, err
	}
	if edited {
		o.state.MarkEdited()
	}
	o.announce(ctx, d)
	o.state.DrawNonce()
	o.state.KeptOnly(overlay.RecordRequest(d.History, digests))
	return d.Request, nil
}

// recordAnswer records that the app has got a reply to the last request.
func (o ownLoop) recordAnswer(ctx context.Context) {
	o.confirmRecovery(ctx)
	o.state.RecordAnswer(o.state.Overlay.Declared())
	o.state.Overlay.RecordAnswer()
}

// Execute runs the calls of the last reply in history that have no result yet,
// and returns their results, for the app to append. With no such calls it does
// nothing. After [ErrPaused] or any other error, call it again with the same
// history: no call runs twice.
//
// A call that the app has edited since it was approved counts as a new one, and the approver is asked again.
func (l Loop) Execute(ctx context.Context, state *State, history []Message, decisions ...Decision) ([]Result, error) {
	if state == nil {
		return nil, errNilState
	}
	data := &state.data
	ctx, a, err := l.assemble(ctx, data, &data.Ledger)
	if err != nil {
		return nil, err
	}
	defer a.executor.Lock.Release()
	open := transcript.OpenCalls(history)
	if len(open) == 0 {
		// Any decision is a mistake, as it would be for an empty batch.
		return nil, a.journal.Finish(ctx, a.decide(ctx, new(execute.Batch), decisions))
	}
	if len(open) > execute.MaxCalls {
		return nil, fmt.Errorf("binder: %d calls are more than the limit of %d", len(open), execute.MaxCalls)
	}

	last := transcript.LastReply(history)
	// Some servers repeat IDs, so this reply can look just like the one before,
	// whose batch is still here. Its calls are new all the same, and must run.
	if before := transcript.LastReply(history[:last]); before >= 0 && data.PredatesRequest() && data.TracksAny(history[before].Calls) {
		data.Batch.Close()
	}
	told := ownLoop{a, data}.acceptReply(ctx, history[:last+1])
	data.Refusal = nil
	data.Batch.Open(open, told)
	if err := a.decide(ctx, &data.Batch, decisions); err != nil {
		return nil, err
	}
	err = a.executor.Run(ctx, &data.Batch, a.loop.offersForCalls(history, told, &data.Memory))
	if err := a.journal.Finish(ctx, err); err != nil {
		return nil, err
	}
	return transcript.CloneMessage(Message{Results: data.Results()}).Results, nil
}

// acceptReply takes note of the reply that ends messages, and returns what the request for it declared.
func (o ownLoop) acceptReply(ctx context.Context, messages []Message) *plan.Declarations {
	overlay := o.state.Overlay // Pairing must not change the state's own.
	if !o.state.AwaitsAnswer() {
		return overlay.Declared()
	}
	messages = overlay.PairResults(messages, nil)
	digests := overlay.Digests(messages)
	if !overlay.HasNewReply(digests) {
		// The last request came after this reply, and the app has taken it back.
		return plan.DeclaredIn(overlay.InsertChanges(messages))
	}
	told := overlay.DeclaredForReply(digests)
	o.recordAnswer(ctx)
	return told
}
