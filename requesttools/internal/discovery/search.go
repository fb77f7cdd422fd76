package discovery

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/selector"
)

// A Search is request_tools for one caller at one step. It is safe for concurrent use.
type Search struct {
	offer binder.Offer // the caller's catalog, visibility and pinned tools
	door  Door
	// callThrough names the function through which the model calls a tool in dispatch mode, if that is not call_tool.
	callThrough func(*catalog.Entry) string

	opts  *Options
	index *index
	step  binder.Step
}

// An outcome is what a search or a preload has found. Only the tools that are to be bound are marked so, or are
// among the companions.
type outcome struct {
	selector.Result
	event SearchEvent
}

func (s *Search) pinned(e *catalog.Entry) bool { return slices.Contains(s.offer.Pinned, e.ID()) }

func (s *Search) loaded(e *catalog.Entry) bool {
	_, declared := s.step.Declared(e)
	return declared
}

// ask puts a question to the selector. A tool whose source is down is not bound.
func (s *Search) ask(ctx context.Context, q Question) (outcome, error) {
	begun := time.Now()
	var result selector.Result
	var err error
	if s.door.Select != nil && q.Text+strings.Join(q.Tags, "") != "" {
		result, err = s.door.Select(ctx, s.index.selector, q)
	} else {
		result, err = q.Ask(ctx, s.index.selector)
	}
	if err != nil {
		return outcome{}, err
	}
	found := outcome{result, SearchEvent{Operation: plain.Cut(q.Text, selector.MaxQueryBytes), Tags: q.Tags, Preload: q.Preload, Duration: time.Since(begun)}}
	down := s.offer.Catalog.Unavailable(nil)
	found.keepOnly(func(tool *catalog.Entry) bool { return !slices.Contains(down, tool.Source()) })
	if limit := s.step.MaxBound; limit > 0 {
		found.trimCompanions(limit)
	}
	return found, nil
}

// trimCompanions keeps companions from pushing out tools that are in use, where only so many may be bound.
// Needs may fill that number, and the others half of it.
func (o *outcome) trimCompanions(limit int) {
	count := len(o.Tools()) - len(o.Companions)
	o.Companions = slices.DeleteFunc(o.Companions, func(c selector.Companion) bool {
		count++
		return count > limit || c.For == nil && count > limit/2
	})
}

// keepOnly unbinds the tools that keep does not pick. It works on copies, since a door may have remembered the result.
func (o *outcome) keepOnly(keep catalog.Filter) {
	o.Matches = slices.Clone(o.Matches)
	for i, m := range o.Matches {
		o.Matches[i].Bound = m.Bound && keep(m.Tool)
	}
	o.Companions = slices.DeleteFunc(slices.Clone(o.Companions), func(c selector.Companion) bool { return !keep(c.Tool) })
}

// report emits the event of a search.
func (o outcome) report(ctx context.Context) {
	o.event.Matches, o.event.Companions, o.event.Degraded = o.Matches, o.Companions, o.Degraded
	binder.Emit(ctx, o.event)
}

// toBind returns the IDs of the tools to bind, best first. Pinned tools are left out, but not those that are already
// loaded, since binding a tool again keeps it from being dropped as unused.
func (s *Search) toBind(found outcome) (ids []string) {
	for _, tool := range found.Tools() {
		if !s.pinned(tool) {
			ids = append(ids, tool.ID())
		}
	}
	return ids
}
