package binder

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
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
func (l Loop) Prepare(ctx context.Context, state *State, history []Message) (*Request, error) {
	if state == nil {
		return nil, errNilState
	}
	if len(openCalls(history)) > 0 {
		if len(state.Pending()) > 0 {
			return nil, ErrPaused
		}
		return nil, errors.New("binder: the last reply has calls without results; execute them first")
	}
	next := *state
	ctx, r, err := l.newRun(ctx, &next.ledger, &next)
	if err != nil {
		return nil, err
	}
	r.refuseOpenCalls(ctx, false)
	history = next.overlay.pairResults(history, next.ledger.results())
	// The batch is kept until a later reply shows that the app has moved on.
	// Until then it may take back what it has appended, and execute the calls again.
	if i := lastReply(history); i < 0 || !next.ledger.tracksAny(history[i].Calls) {
		next.ledger.Batch = nil
	}
	refusal := next.refusal
	next.refusal = nil
	*state = next // Those results stand, whatever becomes of this request.
	next.ledger = next.ledger.clone()

	req, err := r.prepare(ctx, &next.overlay, history, refusal)
	if err != nil {
		state.ledger.abandonTrial()
		return nil, err
	}
	*state = next
	return req, nil
}

// prepare plans the request for an app's paired messages, and records it in the
// overlay. refusal is the provider's error for the request before, or nil.
func (r *run) prepare(ctx context.Context, o *overlay, messages []Message, refusal error) (*Request, error) {
	digests := o.digest(messages)
	edited := o.wasEdited(digests)
	if r.ledger.awaitsAnswer() {
		answered := refusal == nil && o.hasNewReply(digests)
		if edited || !answered && digests.whole != o.Digest {
			// The app has changed its messages, so an answer would not show that leaving things out helped.
			r.ledger.abandonTrial()
		}
		switch {
		case answered:
			r.recordOwnAnswer(ctx, o)
		case refusal == nil:
			o.rememberLastRequest()
		case digests.whole != o.Digest:
			refusal = nil // It was the refusal of other messages.
		}
	}
	if !r.ledger.Began {
		o.Changes = nil // An opening that got no answer is made afresh.
	}

	history := o.insertChanges(messages)
	offer, err := r.offerForRequest(ctx, history, declaredIn(history))
	if err != nil {
		return nil, err
	}
	d, err := r.draftRequest(history, offer, edited)
	if err == nil && refusal != nil {
		if err = r.leaveOutMore(ctx, d, refusal); err == nil {
			d, err = r.draftRequest(history, offer, edited)
		}
	}
	if err != nil {
		return nil, err
	}
	if edited {
		r.ledger.markEdited()
	}
	r.announce(ctx, d.request, d.changes)
	r.ledger.Nonce = rand.Text()
	r.ledger.stored.items = min(r.ledger.stored.items, o.recordChanges(d.history))
	o.Length, o.Digest, o.Replied = len(messages), digests.whole, digests.throughReply
	return d.request, nil
}

// recordOwnAnswer records that the app has got a reply to the last request.
func (r *run) recordOwnAnswer(ctx context.Context, o *overlay) {
	r.confirmTrial(ctx)
	r.ledger.recordAnswer(o.declared())
	o.Earlier = nil
}

// Execute runs the calls of the last reply in history that have no result yet,
// and returns their results, for the app to append. With no such calls it does
// nothing. After [ErrPaused] or any other error, call it again with the same
// history: no call runs twice.
func (l Loop) Execute(ctx context.Context, state *State, history []Message, decisions ...Decision) ([]Result, error) {
	if state == nil {
		return nil, errNilState
	}
	ctx, r, err := l.newRun(ctx, &state.ledger, state)
	if err != nil {
		return nil, err
	}
	defer r.releaseRunLock()
	open := openCalls(history)
	if len(open) == 0 {
		if len(decisions) > 0 {
			err = notPending(decisions[0])
		}
		return nil, r.saveChanges(ctx, err)
	}
	if len(open) > maxCalls {
		return nil, fmt.Errorf("binder: %d calls are more than the limit of %d", len(open), maxCalls)
	}

	last := lastReply(history)
	// Some servers repeat IDs, so this reply can look just like the one before,
	// whose batch is still here. Its calls are new all the same, and must run.
	if before := lastReply(history[:last]); before >= 0 && state.ledger.batchPredatesRequest() && state.ledger.tracksAny(history[before].Calls) {
		state.ledger.Batch = nil
	}
	told := r.acceptReply(ctx, &state.overlay, history[:last+1])
	state.refusal = nil
	state.ledger.openBatch(open, told)
	if err := r.applyDecisions(ctx, decisions); err != nil {
		return nil, err
	}
	if err := r.saveChanges(ctx, r.executeBatch(ctx, history, told)); err != nil {
		return nil, err
	}
	return cloneMessage(Message{Results: state.ledger.results()}).Results, nil
}

// acceptReply takes note of the reply that ends messages, and returns what the request for it declared.
func (r *run) acceptReply(ctx context.Context, o *overlay, messages []Message) *declarations {
	if !r.ledger.awaitsAnswer() {
		return o.declared()
	}
	scratch := *o
	messages = scratch.pairResults(messages, nil)
	digests := o.digest(messages)
	if !o.hasNewReply(digests) {
		// The last request came after this reply, and the app has taken it back.
		return declaredIn(o.insertChanges(messages))
	}
	told := o.declaredForReply(digests.beforeReply)
	r.recordOwnAnswer(ctx, o)
	return told
}

// openCalls returns the calls of the last reply that have no result. It returns
// none if the user has written since that reply.
func openCalls(history []Message) []Call {
	i := lastReply(history)
	if i < 0 {
		return nil
	}
	answered := map[string]bool{}
	for _, m := range history[i+1:] {
		if len(m.Parts) > 0 {
			return nil
		}
		for _, r := range m.Results {
			answered[r.CallID] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(history[i].Calls), func(c Call) bool { return answered[c.ID] })
}
