package binder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// A run is one call of one of a [Loop]'s methods. The code that plans, executes
// and saves is written as its methods, so that every way of driving shares it.
type run struct {
	// Loop has its Wire and its defaults filled in.
	Loop
	ledger *ledger
	// holder is the Conversation or State that has the ledger. It is nil if nothing is saved.
	holder savable

	// lastEnding is that of the call that was reported last.
	lastEnding ending
	// newlyPaused says that a call has come to await a decision. That is saved
	// once, when the batch can go no further.
	newlyPaused bool
	// saveFailed says that the last checkpoint failed, so that the run ends without another.
	saveFailed bool
	// unsavedCalls have been executed since the last checkpoint.
	unsavedCalls []finishedCall
	// runner names the run once it has started a call, and lock shows that it is alive.
	runner string
	lock   *flock.Flock
	// muted drops the events of the steps that [Loop.Replay] has reported before.
	muted    bool
	emitting sync.Mutex
}

// newRun checks the loop's settings, and starts a run that may change the
// ledger. The context that it returns lets [Emit] find the run.
func (l Loop) newRun(ctx context.Context, ledger *ledger, holder savable) (context.Context, *run, error) {
	if min(l.MaxSteps, l.MaxBound, l.MaxParallel, l.MaxResultBytes) < 0 || min(l.ToolTimeout, l.ModelTimeout) < 0 {
		return nil, nil, errors.New("binder: a limit of the Loop is negative")
	}
	if l.Store != nil && l.Checkpoint != nil {
		return nil, nil, errors.New("binder: Loop.Store and Loop.Checkpoint are both set; use one")
	}
	if l.Model != nil {
		var err error
		if l.Wire, err = l.Model.Wire(); err != nil {
			return nil, nil, err
		}
	} else if l.Wire.Mode == "" {
		return nil, nil, errors.New("binder: Loop.Model is not set, and neither is Loop.Wire")
	}
	if !slices.Contains([]Mode{ModePositional, ModeDeferred, ModeAppend, ModeDispatch, ModeAllowed}, l.Wire.Mode) {
		return nil, nil, fmt.Errorf("binder: unknown mode %q", l.Wire.Mode)
	}
	l.MaxSteps = cmp.Or(l.MaxSteps, 30)
	l.MaxParallel = cmp.Or(l.MaxParallel, 8)
	l.MaxResultBytes = cmp.Or(l.MaxResultBytes, 100<<10)
	l.ToolTimeout = cmp.Or(l.ToolTimeout, 5*time.Minute)
	l.ModelTimeout = cmp.Or(l.ModelTimeout, 10*time.Minute)

	if err := ledger.checkNotRunning(); err != nil {
		return nil, nil, err
	}
	*ledger = ledger.clone()
	if ledger.Omitted.Model != modelDigest(l.Wire) {
		ledger.Omitted, ledger.Trial = omissions{}, nil
	}
	r := &run{Loop: l, ledger: ledger, holder: holder}
	return (&scope{run: r}).attach(ctx), r, nil
}

// step returns the view of the conversation that a toolset gets before calls run.
func (r *run) step(history []Message, told *declarations) Step {
	return Step{
		History: slices.Clip(history), System: r.System, Mode: r.Wire.Mode, First: !r.ledger.Began,
		told: told, ran: r.ledger.Ran, fixed: r.ledger.Fixed, hosted: r.Wire.Hosted,
	}
}

func (r *run) offer(ctx context.Context, step Step) (Offer, error) {
	if r.Tools == nil {
		return Offer{}, nil
	}
	return r.Tools.Offer(ctx, step)
}

// offerForRequest returns the toolset's offer for the request that follows history.
func (r *run) offerForRequest(ctx context.Context, history []Message, told *declarations) (Offer, error) {
	step := r.step(history, told)
	step.Preparing = true
	return r.offer(ctx, step)
}

// emit passes an event to [Loop.OnEvent]. With no listener, it logs what
// nobody would otherwise learn of.
func (r *run) emit(ctx context.Context, event Event) {
	if r.muted {
		return
	}
	r.traceInstant(ctx, event)
	if r.OnEvent != nil {
		r.emitting.Lock()
		defer r.emitting.Unlock()
		r.OnEvent(ctx, event)
		return
	}
	switch e := event.(type) {
	case CallEvent:
		if e.hasHiddenError() {
			LogEvents(slog.Default(), nil)(ctx, event)
		}
	case RecoveryEvent, DiscardEvent:
		LogEvents(slog.Default(), nil)(ctx, event)
	}
}
