package execute

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/toolcrib/toolcrib/binder/internal/plan"
)

// ErrNotInCall reports [Bind] or [Unbind] with a context that is not a running handler's.
var ErrNotInCall = errors.New("binder: tools can be bound only from a call that a Loop is running")

var errCallOver = errors.New("binder: the call has ended")

// A scope is what the context of a handler carries.
type scope struct {
	key     string
	offerer Offerer

	mu    sync.Mutex
	offer plan.Offer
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
func (s *scope) close() ([]edit, plan.Offer) {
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

// Outside returns a context that belongs to no call, for a run that a handler starts.
func Outside(ctx context.Context) context.Context { return (*scope)(nil).attach(ctx) }

// CallKey returns the key of the call that ctx belongs to, or "" outside one.
func CallKey(ctx context.Context) string {
	if s := scopeOf(ctx); s != nil {
		return s.key
	}
	return ""
}

// CallIsOver reports whether ctx belongs to a call that has ended.
func CallIsOver(ctx context.Context) bool {
	s := scopeOf(ctx)
	return s != nil && s.closed()
}

// Bind binds tools if the call that ctx belongs to succeeds.
func Bind(ctx context.Context, ids []string) error { return requestEdit(ctx, true, ids) }

// Unbind takes tools back if the call that ctx belongs to succeeds.
func Unbind(ctx context.Context, ids []string) error { return requestEdit(ctx, false, ids) }

func requestEdit(ctx context.Context, bind bool, ids []string) error {
	s := scopeOf(ctx)
	if s == nil {
		return ErrNotInCall
	}
	s.mu.Lock()
	offer := s.offer
	s.mu.Unlock()
	if bind && offer.CheckBindable(ids) != nil {
		// The handler itself may have added the tool, or signed the caller in.
		var err error
		if offer, err = s.offerer(ctx); err != nil {
			return err
		}
		if err := offer.CheckBindable(ids); err != nil {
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
