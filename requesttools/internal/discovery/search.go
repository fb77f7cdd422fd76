package discovery

import (
	"context"
	"slices"
	"time"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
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

// Found is the outcome of a search or a preload.
type Found struct {
	// Tools are to be bound, best first. Pinned tools are left out, but those that are already loaded are not.
	Tools []*catalog.Entry
	// Text is the result of request_tools for the model. It names tools and does not define them.
	// A preload has none.
	Text string
	// Event reports the search. It is nil if there was no message to preload for.
	Event *SearchEvent
}

// report emits the search's event, and returns the IDs of the tools to bind.
func (f Found) report(ctx context.Context) []string {
	if f.Event != nil {
		binder.Emit(ctx, *f.Event)
	}
	var ids []string
	for _, tool := range f.Tools {
		ids = append(ids, tool.ID())
	}
	return ids
}

func (s *Search) pinned(e *catalog.Entry) bool { return slices.Contains(s.offer.Pinned, e.ID()) }

func (s *Search) loaded(e *catalog.Entry) bool {
	_, declared := s.step.Declared(e)
	return declared
}

// query returns the caller's query for a text.
func (s *Search) query(text string, tags []string) selector.Query {
	q := selector.Query{Text: text, Tags: tags, Limit: s.opts.MaxPerRequest, MaxTokens: s.opts.MaxTokens, Visible: s.offer.Visible}
	if len(s.offer.Pinned) > 0 {
		q.Free = s.pinned
	}
	return q
}

func (s *Search) selectTools(ctx context.Context, q selector.Query) (selector.Result, error) {
	if s.door.Select != nil {
		return s.door.Select(ctx, s.index.selector, q)
	}
	return s.index.selector.Select(ctx, q)
}

// find runs a query. A tool whose source is down is not bound.
func (s *Search) find(ctx context.Context, q selector.Query, preload bool) (selector.Result, Found, error) {
	begun := time.Now()
	result, err := s.selectTools(ctx, q)
	if err != nil {
		return selector.Result{}, Found{}, err
	}
	if preload {
		s.keepPreloaded(result.Matches)
	}
	var found Found
	down := s.offer.Catalog.Unavailable(nil)
	for i := range result.Matches {
		m := &result.Matches[i]
		m.Bound = m.Bound && !slices.Contains(down, m.Tool.Source())
		if m.Bound && !s.pinned(m.Tool) {
			found.Tools = append(found.Tools, m.Tool)
		}
	}
	found.Event = &SearchEvent{
		Operation: q.Text, Tags: q.Tags, Preload: preload,
		Matches: result.Matches, Degraded: result.Degraded, Duration: time.Since(begun),
	}
	return result, found, nil
}
