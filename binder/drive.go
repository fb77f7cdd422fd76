package binder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/toolcrib/toolcrib/binder/internal/execute"
	"github.com/toolcrib/toolcrib/binder/internal/ledger"
	"github.com/toolcrib/toolcrib/binder/internal/plan"
	"github.com/toolcrib/toolcrib/binder/internal/recovery"
	"github.com/toolcrib/toolcrib/binder/internal/stored"
)

// checkSettings checks the settings that every way of driving reads, and fills in their defaults.
func (l *Loop) checkSettings() error {
	if min(l.MaxSteps, l.MaxBound, l.MaxParallel, l.MaxResultBytes) < 0 || min(l.ToolTimeout, l.ModelTimeout) < 0 {
		return errors.New("binder: a limit of the Loop is negative")
	}
	if l.Store != nil && l.Checkpoint != nil {
		return errors.New("binder: Loop.Store and Loop.Checkpoint are both set; use one")
	}
	l.MaxSteps = cmp.Or(l.MaxSteps, 30)
	l.MaxParallel = cmp.Or(l.MaxParallel, 8)
	l.MaxResultBytes = cmp.Or(l.MaxResultBytes, 100<<10)
	l.ToolTimeout = cmp.Or(l.ToolTimeout, 5*time.Minute)
	l.ModelTimeout = cmp.Or(l.ModelTimeout, 10*time.Minute)
	return nil
}

// planner checks the loop's settings, fills in its Wire, and returns a planner that keeps its state in memory.
func (l *Loop) planner(memory *plan.Memory) (plan.Planner, error) {
	err := l.checkSettings()
	switch {
	case err != nil:
	case l.Model != nil:
		l.Wire, err = l.Model.Wire()
	case l.Wire.Mode == "":
		err = errors.New("binder: Loop.Model is not set, and neither is Loop.Wire")
	}
	if err == nil && !slices.Contains([]Mode{ModePositional, ModeDeferred, ModeAppend, ModeDispatch, ModeAllowed}, l.Wire.Mode) {
		err = fmt.Errorf("binder: unknown mode %q", l.Wire.Mode)
	}
	return plan.Planner{Wire: l.Wire, System: l.System, MaxBound: l.MaxBound, Memory: memory}, err
}

// An assembly is the parts that work on a [Conversation] or a [State] during one call
// of a [Loop]'s method. Each is given only its own share of the ledger.
type assembly struct {
	// loop has its Wire and its defaults filled in.
	loop     *Loop
	events   *eventSink
	planner  plan.Planner
	recovery *recovery.Recoverer
	executor *execute.Executor
	journal  *stored.Journal
}

// assemble puts the parts together for doc, whose ledger is book, and returns the context for their work.
func (l Loop) assemble(ctx context.Context, doc stored.Document, book *ledger.Ledger) (context.Context, *assembly, error) {
	planner, err := l.planner(&book.Memory)
	if err != nil {
		return nil, nil, err
	}
	if err := book.CheckNotRunning(); err != nil {
		return nil, nil, err
	}
	*book = book.Clone() // A copy of the conversation may share its arrays.
	book.UseModel(l.Wire)

	a := &assembly{loop: &l, events: l.eventSink(), planner: planner}
	a.recovery = &recovery.Recoverer{Wire: l.Wire, Log: &book.Log, Bindings: &book.Bindings, Cache: &book.Cache, Summarize: l.Summarize}
	a.planner.Omitter = a.recovery
	a.journal = &stored.Journal{Document: doc, Saver: l.saver(), OnDiscard: func(ctx context.Context, d stored.Discarded) {
		a.events.emit(ctx, DiscardEvent(d))
	}}
	a.executor = l.executor(a.events)
	a.executor.Bindings, a.executor.Journal = book, a.journal
	if a.journal.Saver != nil {
		a.executor.Lock = new(execute.RunLock)
	}
	return a.events.begin(ctx), a, nil
}

// draft plans the request that follows history. With prune, it has no trace of the tools that have been removed.
func (a *assembly) draft(history []Message, offer plan.Offer, prune bool) (plan.Draft, error) {
	a.recovery.GiveChances(history, offer)
	return a.planner.Draft(history, offer, prune)
}

// announce records and reports that a draft is about to be sent.
func (a *assembly) announce(ctx context.Context, d plan.Draft) {
	a.events.announce(ctx, d.Changes, a.planner.RecordRequest(d))
}

// leaveOutMore returns nil if a draft that has failed is worth drafting and sending again, and otherwise the error to give up with.
func (a *assembly) leaveOutMore(ctx context.Context, d plan.Draft, failure error) error {
	if a.loop.NoRecovery {
		return failure
	}
	return a.recovery.LeaveOutMore(ctx, d, failure)
}

// confirmRecovery follows a reply. It keeps what was left out to get it, and reports that.
func (a *assembly) confirmRecovery(ctx context.Context) {
	if report, leftOut := a.recovery.Confirm(); leftOut {
		a.events.emit(ctx, RecoveryEvent(report))
	}
}

func (a *assembly) decide(ctx context.Context, batch *execute.Batch, decisions []Decision) error {
	converted := make([]execute.Decision, len(decisions))
	for i, d := range decisions {
		converted[i] = execute.Decision(d)
	}
	return a.executor.Decide(ctx, batch, converted)
}
