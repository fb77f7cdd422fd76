package discovery

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/selector"
)

// ErrSearchLimit ends a run whose model goes on searching after it has been told to stop.
var ErrSearchLimit = errors.New("requesttools: the model keeps searching without calling a tool")

// A Door says how one of the ways into the search differs from a loop, which is the zero value.
type Door struct {
	// AppRuns says that the loop is the app's. It is then the app that ends a run of endless searches, and in the
	// deferred mode only the result of a search can add a tool and keep the cache.
	AppRuns bool
	// Select, if it is set, is called in place of [Question.Ask], so that a door which replays old searches can
	// remember their results. The search does not change a result.
	Select func(ctx context.Context, sel *selector.Selector, q Question) (selector.Result, error)
}

// Offer returns request_tools, the caller's other tools, and those to preload at this step.
func (f *Finder) Offer(ctx context.Context, step binder.Step, door Door) (binder.Offer, error) {
	s, err := f.Open(ctx, step)
	if err != nil {
		return binder.Offer{}, err
	}
	s.door = door
	if s.followsACall() {
		binder.Emit(ctx, TaskEvent{s})
	}
	offer := s.offer
	if f.opts.Automatic && !step.Fixed(ToolID) {
		if ids, ok := s.Direct(); ok {
			offer.Pinned = append(offer.Pinned, ids...)
			return s.withInstructions(offer), nil
		}
	}
	if step.Preparing && !door.AppRuns && s.endless() {
		return binder.Offer{}, ErrSearchLimit
	}

	tool, notice, err := s.tool()
	if err != nil {
		return binder.Offer{}, err
	}
	offer.Fixed = []*catalog.Entry{tool.WithHandler(s.handle)}
	offer.Notice, offer.Advise = notice, s.advise
	for _, use := range s.uses() {
		binder.Emit(ctx, use)
	}
	onlySearchesAdd := door.AppRuns && step.Mode == binder.ModeDeferred && !step.First
	if step.Preparing && f.opts.Preload && !onlySearchesAdd {
		preloaded, err := s.preload(ctx)
		if err != nil {
			return binder.Offer{}, err
		}
		offer.Bind = s.toBind(preloaded)
	}
	return s.withInstructions(offer), nil
}

// handle runs a call to request_tools.
func (s *Search) handle(ctx context.Context, arguments json.RawMessage) (catalog.Result, error) {
	found, text, err := s.answer(ctx, arguments)
	if err != nil {
		return catalog.Result{}, err
	}
	found.report(ctx)
	if err := binder.Bind(ctx, s.toBind(found)...); err != nil {
		return catalog.Result{}, err
	}
	if len(s.step.History) == 0 { // A door that keeps no conversation has no notices, and cannot know what it has said.
		text = strings.TrimSpace(text + "\n" + s.instructionsFor(found.Tools()))
	}
	return catalog.TextResult(text), nil
}
