// Package ledger joins what planning, execution and recovery each remember of a
// conversation. It has only the few changes that concern more than one of them.
package ledger

import (
	"github.com/toolcrib/toolcrib/binder/internal/execute"
	"github.com/toolcrib/toolcrib/binder/internal/plan"
	"github.com/toolcrib/toolcrib/binder/internal/recovery"
)

// A Ledger is what the binder remembers of a conversation besides its history.
// The parts are embedded, so that their fields are stored side by side.
type Ledger struct {
	plan.Memory
	execute.Batch
	recovery.Log
}

// Clone returns a ledger that can be changed without changing l, so that a copy
// of a conversation is independent of the original.
func (l Ledger) Clone() Ledger { return Ledger{l.Memory.Clone(), l.Batch.Clone(), l.Log.Clone()} }

// Bind binds tools, and gives those that a provider has refused another chance.
func (l *Ledger) Bind(cause string, ids ...string) {
	l.RetryBound(ids)
	l.Bindings.Bind(cause, ids...)
}

// Mark returns a function that undoes all later binding and unbinding.
func (l *Ledger) Mark() (rewind func()) {
	rewindBindings, log := l.Bindings.Mark(), l.Log.Clone()
	return func() {
		rewindBindings()
		l.Log = log.Clone()
	}
}

// RecordAnswer records that the model has answered the last request, which declared told.
func (l *Ledger) RecordAnswer(told *plan.Declarations) {
	l.Memory.RecordAnswer(told)
	l.ForgetRetried(&l.Bindings)
}

// AbandonRecovery takes back what has been left out of a request that got no reply all the same.
func (l *Ledger) AbandonRecovery() { l.Abandon(&l.Cache) }

// AddLateResults records the results of another run that the ledger lacks, and reports whether there
// were any. For a call that it has given up, the model gets a note with its next request.
func (l *Ledger) AddLateResults(endings []execute.Ending) (added bool) {
	for _, e := range endings {
		note, lacked := l.AddLate(e)
		if !lacked {
			continue
		}
		if note != "" {
			l.Notes = append(l.Notes, note)
		}
		e.RecordEffects(l)
		added = true
	}
	return added
}
