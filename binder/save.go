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

// A savable is a [Conversation] or a [State].
type savable interface {
	json.Marshaler
}

// checkpoint moves to the next revision, provided that the app can save it.
func (r *run) checkpoint(ctx context.Context) error {
	r.ledger.Revision++
	err := r.write(ctx)
	r.ledger.unsaved, r.saveFailed = err != nil, err != nil
	if err != nil {
		r.ledger.Revision--
		return fmt.Errorf("binder: checkpoint: %w", err)
	}
	return nil
}

// write hands the present revision to the app.
func (r *run) write(ctx context.Context) error {
	if r.holder == nil || r.Checkpoint == nil {
		return nil
	}
	data, err := r.holder.MarshalJSON()
	if err != nil {
		return err
	}
	// A result must be saved even if the run was cancelled while its tool ran.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), checkpointTimeout)
	defer cancel()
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
