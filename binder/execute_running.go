package binder

// A saved call that has started and has no result either was lost in a crash or
// is still running elsewhere. On one machine a lock tells the two apart, because
// the system releases it when its process ends. Between machines nothing can, so
// the call is given up, and save_late.go stores its result if one still comes.

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"github.com/toolcrib/toolcrib/internal/digest"
)

// runLockPath returns the empty file that a run locks. The name is a digest,
// since runner may come from a saved conversation.
func runLockPath(runner string) string {
	return filepath.Join(os.TempDir(), "toolcrib-run-"+digest.Of(runner))
}

// takeRunLock takes the run's lock, before its first call starts. A run that
// saves nothing needs none. If the system gives none, the run goes on without,
// and others treat it like a run on another machine.
func (r *run) takeRunLock() {
	if r.runner != "" || !r.saves() {
		return
	}
	r.runner = rand.Text()
	r.lock = flock.New(runLockPath(r.runner))
	_, _ = r.lock.TryLock()
}

// releaseRunLock must follow the run's last checkpoint.
func (r *run) releaseRunLock() {
	if r.lock != nil {
		_ = r.lock.Close()
		_ = os.Remove(r.lock.Path())
	}
}

// checkNotRunning returns [ErrCallRunning] if a run on this machine has one of the started calls.
func (l *ledger) checkNotRunning() error {
	for _, call := range l.Batch {
		if call.Status != statusStarted || call.Runner == "" {
			continue
		}
		lock := flock.New(runLockPath(call.Runner), flock.SetFlag(os.O_RDONLY))
		free, err := lock.TryRLock()
		if err == nil && !free {
			return fmt.Errorf("%w (%q)", ErrCallRunning, call.Tool)
		}
		if free { // The file is what a crash left behind.
			_ = lock.Close()
			_ = os.Remove(lock.Path())
		}
	}
	return nil
}

// giveUpLostCalls gives an unknown outcome to the calls that an earlier run started and did not finish.
func (r *run) giveUpLostCalls(ctx context.Context) {
	for i := range r.ledger.Batch {
		if call := &r.ledger.Batch[i]; call.Status == statusStarted {
			r.ledger.Lost = append(slices.Clip(r.ledger.Lost), call.Key)
			r.ledger.tookOver = true
			r.finishUnstarted(ctx, call, unknown(errors.New("the process ended during the call")))
		}
	}
}
