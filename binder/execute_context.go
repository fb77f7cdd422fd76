package binder

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
)

var errCallOver = errors.New("binder: the call has ended")

// A scope is what a context carries inside a run: the run, and within a
// handler also its call.
type scope struct {
	run *run
	// These describe the call, and are zero outside a handler.
	callKey string
	step    Step

	mu    sync.Mutex
	offer Offer
	edits []edit
	over  bool
}

// An edit is a handler's wish to bind or unbind tools.
type edit struct {
	tools []string
	bind  bool
}

type scopeKey struct{}

func (s *scope) attach(ctx context.Context) context.Context {
	return context.WithValue(ctx, scopeKey{}, s)
}

func scopeOf(ctx context.Context) *scope {
	s, _ := ctx.Value(scopeKey{}).(*scope)
	return s
}

// close ends the call, and returns the edits that it asked for and the latest offer.
func (s *scope) close() ([]edit, Offer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.over = true
	return s.edits, s.offer
}

func (s *scope) closed() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.over
}

// Bind gives the model the tools with these IDs from its next request on. Call
// it from a handler or middleware; it takes effect if that call succeeds. If
// any tool is unknown or hidden, none is bound.
func Bind(ctx context.Context, ids ...string) error { return requestEdit(ctx, true, ids) }

// Unbind takes back tools that were bound, in the manner of [Bind]. Pinned tools stay.
func Unbind(ctx context.Context, ids ...string) error { return requestEdit(ctx, false, ids) }

func requestEdit(ctx context.Context, bind bool, ids []string) error {
	s := scopeOf(ctx)
	if s == nil || s.callKey == "" {
		return ErrNotInCall
	}
	s.mu.Lock()
	offer := s.offer
	s.mu.Unlock()
	if bind && checkBindable(offer, ids) != nil {
		// The handler itself may have added the tool, or signed the caller in.
		var err error
		if offer, err = s.run.offer(ctx, s.step); err != nil {
			return err
		}
		if err := checkBindable(offer, ids); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.over {
		return errCallOver
	}
	s.offer = offer
	s.edits = append(s.edits, edit{slices.Clone(ids), bind})
	return nil
}

func checkBindable(offer Offer, ids []string) error {
	for _, id := range ids {
		if offer.lookup(id) == nil && !offer.sourceDown(id) {
			return fmt.Errorf(`binder: no visible tool %q to bind; an ID is "source/name"`, id)
		}
	}
	return nil
}

// CallKey returns a key for the call that ctx belongs to, or "" outside one. It
// is unique to the call and the same in every process that resumes the
// conversation, so it can serve as an idempotency key.
func CallKey(ctx context.Context) string {
	if s := scopeOf(ctx); s != nil {
		return s.callKey
	}
	return ""
}

// Emit sends an event to the run that ctx belongs to. Outside a run, or after
// a handler's call has ended, it does nothing. [Loop.OnEvent] must not call it.
func Emit(ctx context.Context, event Event) {
	if s := scopeOf(ctx); s != nil && !s.closed() {
		s.run.emit(ctx, event)
	}
}
