package execute

// A saved call that has started and has no result either was lost in a crash or
// is still running elsewhere. On one machine a lock tells the two apart, because
// the system releases it when its process ends. Between machines nothing can, so
// the call is given up, and its result is added late if one still comes.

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

// ErrCallRunning reports a batch with a call that another run on this machine is executing.
var ErrCallRunning = errors.New("binder: another run is still executing a call of this conversation")

// A RunLock shows that a run is alive, from its first call on. The zero value
// is ready. A run that saves nothing needs none, and a nil one does nothing.
type RunLock struct {
	runner string
	file   *flock.Flock
}

// runLockPath returns the empty file that a run locks. The name is a digest,
// since runner may come from a saved conversation.
func runLockPath(runner string) string {
	return filepath.Join(os.TempDir(), "toolcrib-run-"+digest.Of(runner))
}

// take takes the lock, unless it has done so before, and returns the run's name. If the
// system gives no lock, the run goes on without, and others treat it like a run on another machine.
func (l *RunLock) take() (runner string) {
	if l == nil {
		return ""
	}
	if l.file == nil {
		l.runner = rand.Text()
		l.file = flock.New(runLockPath(l.runner))
		_, _ = l.file.TryLock()
	}
	return l.runner
}

// Release must follow the run's last checkpoint.
func (l *RunLock) Release() {
	if l != nil && l.file != nil {
		_ = l.file.Close()
		_ = os.Remove(l.file.Path())
	}
}

// CheckNotRunning returns [ErrCallRunning] if a run on this machine has one of the started calls.
func (b *Batch) CheckNotRunning() error {
	for _, call := range b.Calls {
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

// GiveUpLost gives an unknown outcome to the calls that an earlier run started and did not finish.
func (x *Executor) GiveUpLost(ctx context.Context, b *Batch) {
	for i := range b.Calls {
		if call := &b.Calls[i]; call.Status == statusStarted {
			b.GivenUp = append(slices.Clip(b.GivenUp), call.Key)
			x.journal().GaveUp()
			x.finishUnstarted(ctx, call, unknown(errors.New("the process ended during the call")))
		}
	}
}

// AddLate records how a call has ended in another run, and reports whether the
// batch lacked that. If it had given the call up, note is what to tell the model.
func (b *Batch) AddLate(e Ending) (note string, added bool) {
	if i := slices.IndexFunc(b.Calls, func(c Call) bool { return c.Key == e.Call.Key && c.Status == statusStarted }); i >= 0 {
		b.Calls[i] = e.Call
		return "", true
	}
	if i := slices.Index(b.GivenUp, e.Call.Key); i >= 0 && e.Outcome != Unknown {
		b.GivenUp = slices.Delete(slices.Clone(b.GivenUp), i, i+1)
		return textLateResult(e.Call.Call, e.Call.Result), true
	}
	return "", false
}
