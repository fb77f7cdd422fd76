package binder

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// checkpointTimeout bounds a checkpoint, which outlives the run's cancellation.
const checkpointTimeout = time.Minute

// A savable is a [*Conversation] or a [*State].
type savable interface {
	json.Marshaler
	json.Unmarshaler
	Load(ctx context.Context, store Store) error

	// fresh returns an empty value of the same type, and its ledger.
	fresh() (savable, *ledger)
	// storedValue returns what MarshalJSON encodes.
	storedValue() any

	// These serve a Store.
	items() int
	marshalUpdate() ([]byte, error)

	// These serve keepSavable.
	sizeBound() int
	unshareContent() []content
}

func (c *Conversation) storedValue() any { return c.storedForm() }
func (s *State) storedValue() any        { return s.storedForm() }

func (*Conversation) fresh() (savable, *ledger) {
	c := new(Conversation)
	return c, &c.ledger
}

func (*State) fresh() (savable, *ledger) {
	s := new(State)
	return s, &s.ledger
}

// saves reports whether the run's checkpoints go anywhere.
func (r *run) saves() bool { return r.holder != nil && (r.Store != nil || r.Checkpoint != nil) }

// checkpoint moves to the next revision, provided that the app can save it.
func (r *run) checkpoint(ctx context.Context) error {
	r.keepSavable(ctx)
	r.ledger.Revision++
	err := r.write(ctx)
	saved := err == nil
	if !saved {
		r.ledger.Revision--
		saved = r.replaceTakeover(ctx)
		err = fmt.Errorf("binder: checkpoint: %w", err)
	}
	r.ledger.unsaved, r.saveFailed = !saved, !saved
	if saved {
		r.unsavedCalls, r.ledger.tookOver = nil, false
	}
	return err
}

// write hands the present revision to the app.
func (r *run) write(ctx context.Context) error {
	if r.Store == nil {
		r.ledger.stored = storeExtent{} // A store that it was loaded from misses this revision.
	}
	if !r.saves() {
		return nil
	}
	// A result must be saved even if the run was cancelled while its tool ran.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), checkpointTimeout)
	defer cancel()
	if r.Store != nil {
		err := appendRecord(ctx, r.Store, r.holder, r.ledger)
		if err != nil && len(r.unsavedCalls) > 0 {
			err = errors.Join(err, r.saveLateResults(ctx))
		}
		return err
	}
	data, err := r.holder.MarshalJSON()
	if err != nil {
		return err
	}
	return r.Checkpoint(ctx, Snapshot{Revision: r.ledger.Revision, JSON: data})
}

// saveChanges makes a checkpoint if anything has changed. It returns err, the
// error that the run has so far, together with any failure to save.
func (r *run) saveChanges(ctx context.Context, err error) error {
	if !r.ledger.unsaved || r.saveFailed {
		return err
	}
	failure := r.checkpoint(ctx)
	switch {
	case failure == nil:
		return err
	case err == nil || errors.Is(err, ErrPaused):
		// A pause that was not saved cannot be resumed elsewhere, so it is not reported as one.
		return failure
	}
	return errors.Join(err, failure)
}
