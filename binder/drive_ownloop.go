package binder

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"github.com/toolcrib/toolcrib/catalog"
)

// A State is what an app that owns its messages keeps beside them, one for each
// conversation. The zero value is ready, and a copy is independent of the
// original. Save it with encoding/json together with the messages. It is not
// safe for concurrent use.
type State struct {
	ledger ledger
	marks  marks
}

// Pending returns the calls that await a [Decision].
func (s State) Pending() []PendingCall { return s.ledger.pending() }

// Revision is [Conversation.Revision] for a State.
func (s State) Revision() int64 { return s.ledger.Revision }

// Bound is [Conversation.Bound] for a State.
func (s State) Bound() []string { return s.ledger.boundIDs() }

// Declared returns the definitions that the model has, as of the last request that was prepared.
func (s State) Declared() []catalog.Definition { return s.marks.told().definitions() }

// Bind gives the model the tools with these IDs from the next request on,
// whenever they exist and are visible.
func (s *State) Bind(ids ...string) {
	s.ledger = s.ledger.clone()
	s.ledger.bind("", ids...)
}

// Unbind takes back tools that were bound.
func (s *State) Unbind(ids ...string) {
	s.ledger = s.ledger.clone()
	s.ledger.unbind(ids...)
}

var errNilState = errors.New("binder: the state is nil")

// Prepare plans the next request of an app that owns its messages. Apps call it
// through their wire's package, which translates their messages to history:
// one [Message] for each user message, reply and result, and a user's without
// parts for each system message. l.Model only supplies the [Wire].
//
// The request has the tool changes at their places. Calls that the app moved on
// from get a result there, and results whose call was trimmed are left out.
func (l Loop) Prepare(ctx context.Context, state *State, history []Message) (*Request, error) {
	if state == nil {
		return nil, errNilState
	}
	if last, open := openCalls(history); len(open) > 0 && last {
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
	history = next.marks.pair(history, next.ledger.results())
	if i := lastReply(history); i < 0 || !next.ledger.tracksAny(history[i].Calls) {
		next.ledger.Batch = nil // until then, the app may take back what it has appended since
	}
	*state = next // those results stand, whatever becomes of this request
	next.ledger = next.ledger.clone()

	edited := next.marks.see(history)
	woven := next.marks.weave(history)
	told := declaredIn(woven)
	offer, err := r.offerForRequest(ctx, woven, told)
	if err != nil {
		return nil, err
	}
	changes, err := r.reconcile(told, offer)
	if err != nil {
		return nil, err
	}
	woven = appendChanges(woven, changes)
	if edited {
		woven, next.ledger.Sent.Edited = withoutRemoved(woven), true
	}
	req, err := r.planRequest(woven, offer)
	if err != nil {
		return nil, err
	}
	r.announce(ctx, req, changes)
	next.ledger.Nonce = rand.Text()
	next.marks.record(woven)
	next.ledger.recordAnswer(next.marks.told())
	*state = next
	return req, nil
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
	last, open := openCalls(history)
	if !last || len(open) == 0 {
		if len(decisions) > 0 {
			err = notPending(decisions[0])
		}
		return nil, r.saveChanges(ctx, err)
	}
	if len(open) > maxCalls {
		return nil, fmt.Errorf("binder: %d calls are more than the limit of %d", len(open), maxCalls)
	}
	if i := lastReply(history[:lastReply(history)]); i >= 0 && state.ledger.batchPredatesRequest() && state.ledger.tracksAny(history[i].Calls) {
		state.ledger.Batch = nil // it is the reply before's, even if this one repeats its IDs and arguments
	}
	told := state.marks.told()
	state.ledger.openBatch(open, told)
	if err := r.applyDecisions(ctx, decisions); err != nil {
		return nil, err
	}
	if err := r.saveChanges(ctx, r.executeBatch(ctx, history, told)); err != nil {
		return nil, err
	}
	return Message{Results: state.ledger.results()}.clone().Results, nil
}

// openCalls returns the calls of the last reply that have no result, and
// whether the user has yet to write since that reply.
func openCalls(history []Message) (last bool, open []Call) {
	i := lastReply(history)
	if i < 0 {
		return false, nil
	}
	answered := map[string]bool{}
	last = true
	for _, m := range history[i+1:] {
		for _, r := range m.Results {
			answered[r.CallID] = true
		}
		last = last && len(m.Parts) == 0
	}
	return last, slices.DeleteFunc(slices.Clone(history[i].Calls), func(c Call) bool { return answered[c.ID] })
}
