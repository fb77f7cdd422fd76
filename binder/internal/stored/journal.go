package stored

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/toolcrib/toolcrib/binder/internal/execute"
)

// saveTimeout bounds a checkpoint, which outlives the run's cancellation.
const saveTimeout = time.Minute

// A Saver puts a document somewhere. [ToStore] and [ToSnapshots] return the two kinds.
type Saver interface {
	// save writes the document's present revision.
	save(ctx context.Context, doc Document) error
	// saveLate follows a save that failed, and with it the results of calls. Another
	// replica may have taken those for lost, and gone on. saveLate tries to get them
	// saved all the same, and reports whether the document itself is then saved.
	saveLate(ctx context.Context, doc Document, results []execute.Ending) (saved bool, _ error)
	// yields reports whether another replica may write over the document's next revision.
	yields(doc Document) bool
}

// A Journal makes the checkpoints of one run. It is an [execute.Journal].
type Journal struct {
	Document Document
	// Saver is nil if the checkpoints go nowhere. Revisions count all the same.
	Saver Saver
	// OnDiscard is told what was discarded to keep the document savable.
	OnDiscard func(ctx context.Context, discarded Discarded)

	// failed says that the last checkpoint failed, so that the run ends without another.
	failed bool
	// unsavedCalls have been executed since the last checkpoint.
	unsavedCalls []execute.Ending
}

// Changed records that there is something to save.
func (j *Journal) Changed() { j.Document.common().Changed() }

// GaveUp records that a running call has been taken for lost.
func (j *Journal) GaveUp() { j.Document.common().tookOver = true }

// Executed records that this run has a call's result to save.
func (j *Journal) Executed(e execute.Ending) {
	j.unsavedCalls = append(j.unsavedCalls, e)
	j.Changed()
}

// SaveChanges makes a checkpoint if anything has changed.
func (j *Journal) SaveChanges(ctx context.Context) error {
	if !j.Document.common().unsaved || j.failed {
		return nil
	}
	return j.checkpoint(ctx)
}

// Finish is the run's last [Journal.SaveChanges]. It returns err, the error that
// the run has so far, together with any failure to save.
func (j *Journal) Finish(ctx context.Context, err error) error {
	switch failure := j.SaveChanges(ctx); {
	case failure == nil:
		return err
	case err == nil || errors.Is(err, execute.ErrPaused):
		// A pause that was not saved cannot be resumed elsewhere, so it is not reported as one.
		return failure
	default:
		return errors.Join(err, failure)
	}
}

// InTakeover reports whether the next checkpoint is one that another replica may write over.
func (j *Journal) InTakeover() bool { return j.Saver != nil && j.Saver.yields(j.Document) }

// SaveTakeover must come before anything that may not be lost, such as an
// input, so that it goes into a later revision.
func (j *Journal) SaveTakeover(ctx context.Context) error {
	if !j.InTakeover() {
		return nil
	}
	return j.checkpoint(ctx)
}

// SaveFirmly applies a change, and saves it in a revision that no other replica may write over.
func (j *Journal) SaveFirmly(ctx context.Context, change func()) error {
	if err := j.SaveTakeover(ctx); err != nil {
		return err
	}
	change()
	return j.checkpoint(ctx)
}

// TrySave makes a checkpoint. If that fails, the next one tries again and reports it.
func (j *Journal) TrySave(ctx context.Context) {
	_ = j.checkpoint(ctx)
	j.failed = false
}

// checkpoint moves to the next revision, provided that the app can save it.
func (j *Journal) checkpoint(ctx context.Context) error {
	if discarded := keepSavable(j.Document); discarded != (Discarded{}) {
		j.OnDiscard(ctx, discarded)
	}
	saved, err := j.write(ctx)
	p := &j.Document.common().Progress
	p.unsaved, j.failed = !saved, !saved
	if saved {
		j.unsavedCalls, p.tookOver = nil, false
	}
	return err
}

// write hands the next revision to the saver. A document can be saved late, and
// so with an error: the run must still stop, because another replica has gone on.
func (j *Journal) write(ctx context.Context) (saved bool, _ error) {
	p := &j.Document.common().Progress
	p.Revision++
	if j.Saver == nil {
		p.Rewritten() // A store that it was loaded from misses this revision.
		return true, nil
	}
	limited, cancel := outliving(ctx)
	defer cancel()
	err := j.Saver.save(limited, j.Document)
	if err == nil {
		return true, nil
	}
	p.Revision--
	if len(j.unsavedCalls) > 0 {
		limited, cancel := outliving(ctx)
		defer cancel()
		var lateErr error
		saved, lateErr = j.Saver.saveLate(limited, j.Document, j.unsavedCalls)
		err = errors.Join(err, lateErr)
	}
	return saved, fmt.Errorf("binder: checkpoint: %w", err)
}

// outliving returns the context for one save. A result must be saved even if the run was cancelled while its tool ran.
func outliving(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), saveTimeout)
}
