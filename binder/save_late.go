package binder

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

// saveLateResults follows a failed write to the store. Another replica may have
// taken this run's calls for lost, and gone on with the conversation. Their
// real results are then added to its version, as notes for the next request.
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

// addLateResults records the calls that the ledger had given up, and reports whether there were any.
func (l *ledger) addLateResults(finished []finishedCall) (added bool) {
	for _, f := range finished {
		i := slices.Index(l.Lost, f.call.Key)
		if i < 0 || f.ending.outcome == OutcomeUnknown {
			continue
		}
		l.Lost = slices.Delete(l.Lost, i, i+1)
		l.Notes = append(l.Notes, textLateResult(f.call.Call, f.call.Result))
		l.recordEffects(&f.call, f.ending)
		added = true
	}
	return added
}
