package binder

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"
)

// checkpointTimeout bounds a checkpoint, which outlives the run's cancellation.
const checkpointTimeout = time.Minute

// A run is one call of a [Loop]'s methods on one conversation.
type run struct {
	Loop   // with its defaults filled in
	wire   Wire
	ledger *ledger
	stored json.Marshaler // the Conversation or State that holds the ledger

	saveFailed bool
	emitting   sync.Mutex
}

func (l Loop) begin(ctx context.Context, ledger *ledger, stored json.Marshaler) (context.Context, *run, error) {
	if l.Model == nil {
		return nil, nil, errors.New("binder: Loop.Model is not set")
	}
	if min(l.MaxSteps, l.MaxBound, l.MaxParallel, l.MaxResultBytes) < 0 || min(l.ToolTimeout, l.ModelTimeout) < 0 {
		return nil, nil, errors.New("binder: a limit of the Loop is negative")
	}
	wire, err := l.Model.Wire()
	if err != nil {
		return nil, nil, err
	}
	if !slices.Contains([]Mode{ModePositional, ModeDeferred, ModeAppend, ModeDispatch, ModeAllowed}, wire.Mode) {
		return nil, nil, fmt.Errorf("binder: unknown mode %q", wire.Mode)
	}
	l.MaxSteps = cmp.Or(l.MaxSteps, 30)
	l.MaxParallel = cmp.Or(l.MaxParallel, 8)
	l.MaxResultBytes = cmp.Or(l.MaxResultBytes, 100<<10)
	l.ToolTimeout = cmp.Or(l.ToolTimeout, 5*time.Minute)
	l.ModelTimeout = cmp.Or(l.ModelTimeout, 10*time.Minute)

	*ledger = ledger.own()
	r := &run{Loop: l, wire: wire, ledger: ledger, stored: stored}
	return (&scope{run: r}).attach(ctx), r, nil
}

func (r *run) step(history []Message, told *roster, preparing bool) Step {
	return Step{
		History: slices.Clip(history), System: r.System, Mode: r.wire.Mode, Preparing: preparing, First: !r.ledger.Began,
		told: told, ran: r.ledger.Ran, fixed: r.ledger.Fixed, hosted: r.wire.Hosted,
	}
}

func (r *run) offer(ctx context.Context, step Step) (Offer, error) {
	if r.Tools == nil {
		return Offer{}, nil
	}
	return r.Tools.Offer(ctx, step)
}

// reconcile returns history with the changes that its next request must carry.
func (r *run) reconcile(ctx context.Context, history []Message) ([]Message, error) {
	told := toldBy(history)
	offer, err := r.offer(ctx, r.step(history, told, true))
	if err != nil {
		return nil, err
	}
	room := r.wire.MaxTools
	if room > 1 && r.wire.Mode == ModeDispatch {
		room-- // for call_tool
	}
	changes, err := reconcile(r.ledger, told, offer, r.MaxBound, room)
	if err != nil {
		return nil, err
	}
	for _, c := range changes {
		r.emit(ctx, ChangeEvent{c})
	}
	return place(history, changes), nil
}

// request plans a reconciled history, and reports if that costs the cache.
func (r *run) request(ctx context.Context, history []Message) *Request {
	req := plan(history, r.wire)
	req.System = r.System
	next := prefixOf(req, r.wire)
	if reason := r.ledger.Sent.brokenBy(next, req); reason != "" && next != r.ledger.Tried {
		r.emit(ctx, CacheBreakEvent{reason})
	}
	r.ledger.Tried, r.ledger.Nonce = next, rand.Text()
	return req
}

func (r *run) emit(ctx context.Context, event Event) {
	if r.OnEvent != nil {
		r.emitting.Lock()
		defer r.emitting.Unlock()
		r.OnEvent(ctx, event)
	} else if call, ok := event.(CallEvent); ok && call.hidden() {
		LogEvents(slog.Default(), nil)(ctx, call)
	}
}

// checkpoint moves to the next revision, provided that the app can save it.
func (r *run) checkpoint(ctx context.Context) error {
	if r.Checkpoint == nil {
		r.ledger.Revision, r.ledger.unsaved = r.ledger.Revision+1, false
		return nil
	}
	r.ledger.Revision++
	data, err := r.stored.MarshalJSON()
	if err == nil {
		// A result must be saved even if the run was cancelled while its tool ran.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), checkpointTimeout)
		defer cancel()
		err = r.Checkpoint(ctx, Snapshot{Revision: r.ledger.Revision, JSON: data})
	}
	if r.ledger.unsaved, r.saveFailed = err != nil, err != nil; err != nil {
		r.ledger.Revision--
		return fmt.Errorf("binder: checkpoint: %w", err)
	}
	return nil
}

// flush saves whatever has changed, and returns err together with any failure to do so.
func (r *run) flush(ctx context.Context, err error) error {
	if !r.ledger.unsaved || r.saveFailed {
		return err
	}
	failure := r.checkpoint(ctx)
	switch {
	case failure == nil:
		return err
	case err == nil || errors.Is(err, ErrPaused): // a pause that was not saved is no pause
		return failure
	}
	return errors.Join(err, failure)
}
