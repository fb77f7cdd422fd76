package binder

// A replica on another machine may take a running call for a lost one, and go on
// with the conversation. This file gets the call's real result saved all the same.
//
// A [Store] can be read, so the result is added to its latest revision.
//
// [Loop.Checkpoint] can only write over a revision whose number it knows. So the
// replicas keep an agreement: the first revision after a takeover holds nothing
// but the unknown outcome and the model's answer to it. The replica that has the
// result may write over that one revision, and over no other.

import (
	"context"
	"fmt"
	"slices"
)

// lateAttempts bounds how often a late result competes with other replicas for the store.
const lateAttempts = 8

// A finishedCall is a call that this run has executed, with how it ended.
type finishedCall struct {
	call   trackedCall
	ending ending
}

// inTakeover reports whether the next checkpoint is one that another replica may write over.
func (r *run) inTakeover() bool {
	_, isConversation := r.holder.(*Conversation)
	return r.ledger.tookOver && r.Checkpoint != nil && isConversation
}

// saveTakeover must come before anything that may not be lost, such as an input
// or the start of a call, so that it goes into a later revision.
func (r *run) saveTakeover(ctx context.Context) error {
	if !r.inTakeover() {
		return nil
	}
	return r.checkpoint(ctx)
}

// replaceTakeover follows a failure of [Loop.Checkpoint]. If that has left a
// result unsaved, it tries the revision after, and reports whether that worked.
func (r *run) replaceTakeover(ctx context.Context) bool {
	_, isConversation := r.holder.(*Conversation)
	hasResult := slices.ContainsFunc(r.unsavedCalls, func(f finishedCall) bool { return f.ending.outcome != OutcomeUnknown })
	if r.Checkpoint == nil || !isConversation || !hasResult {
		return false
	}
	r.ledger.Revision += 2
	if r.write(ctx) != nil {
		r.ledger.Revision -= 2
		return false
	}
	return true
}

// saveLateResults follows a failed write to a [Store]. It adds this run's results to the latest revision.
func (r *run) saveLateResults(ctx context.Context) error {
	var err error
	for range lateAttempts {
		latest, l := r.holder.fresh()
		if err = latest.Load(ctx, r.Store); err != nil {
			break
		}
		if !l.addLateResults(r.unsavedCalls) {
			return nil
		}
		l.Revision++
		if err = appendRecord(ctx, r.Store, latest, l); err == nil {
			return nil
		}
	}
	return fmt.Errorf("the results of %d calls are not in the store: %w", len(r.unsavedCalls), err)
}

// addLateResults records the results that the ledger lacks, and reports whether there were any.
// For a call that it has given up, the model gets a note with its next request.
func (l *ledger) addLateResults(finished []finishedCall) (added bool) {
	for _, f := range finished {
		running := slices.IndexFunc(l.Batch, func(c trackedCall) bool { return c.Key == f.call.Key && c.Status == statusStarted })
		switch lost := slices.Index(l.Lost, f.call.Key); {
		case running >= 0:
			l.Batch[running] = f.call
		case lost >= 0 && f.ending.outcome != OutcomeUnknown:
			l.Lost = slices.Delete(l.Lost, lost, lost+1)
			l.Notes = append(l.Notes, textLateResult(f.call.Call, f.call.Result))
		default:
			continue
		}
		l.recordEffects(&f.call, f.ending)
		added = true
	}
	return added
}
