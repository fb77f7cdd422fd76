package discovery

import (
	"context"
	"slices"
	"time"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/selector"
)

// A Search is request_tools for one caller at one step. It binds nothing and emits nothing: the door does both
// with what it is given back. Once its fields are set, it is safe for concurrent use.
type Search struct {
	// Offer has the caller's catalog, visibility and pinned tools.
	Offer binder.Offer
	// Loaded picks the tools that the model already has. If it is nil, they are those that the step declares.
	Loaded catalog.Filter
	// CallThrough names the function through which the model calls a tool in dispatch mode.
	// If it is nil, that is call_tool.
	CallThrough func(*catalog.Entry) string
	// Select, if it is set, is called in place of sel.Select, so that a door which replays old searches can
	// remember their results. The search changes the matches that it is given back.
	Select func(ctx context.Context, sel *selector.Selector, q selector.Query) (selector.Result, error)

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
	Event *Event
}

// IDs returns the IDs of the tools to bind.
func (f Found) IDs() []string {
	var ids []string
	for _, tool := range f.Tools {
		ids = append(ids, tool.ID())
	}
	return ids
}

// Event has the same fields as requesttools.SearchEvent, which documents them. Convert it before emitting it.
type Event struct {
	Operation string
	Tags      []string
	Preload   bool
	Matches   []selector.Match
	Degraded  error
	Duration  time.Duration
}

func (s *Search) pinned(e *catalog.Entry) bool { return slices.Contains(s.Offer.Pinned, e.ID()) }

func (s *Search) loaded(e *catalog.Entry) bool {
	if s.Loaded != nil {
		return s.Loaded(e)
	}
	_, declared := s.step.Declared(e)
	return declared
}

// query returns the caller's query for a text.
func (s *Search) query(text string, tags []string) selector.Query {
	q := selector.Query{Text: text, Tags: tags, Limit: s.opts.MaxPerRequest, MaxTokens: s.opts.MaxTokens, Visible: s.Offer.Visible}
	if len(s.Offer.Pinned) > 0 {
		q.Free = s.pinned
	}
	return q
}

func (s *Search) selectTools(ctx context.Context, q selector.Query) (selector.Result, error) {
	if s.Select != nil {
		return s.Select(ctx, s.index.selector, q)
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
	down := s.Offer.Catalog.Unavailable(nil)
	for i := range result.Matches {
		m := &result.Matches[i]
		m.Bound = m.Bound && !slices.Contains(down, m.Tool.Source())
		if m.Bound && !s.pinned(m.Tool) {
			found.Tools = append(found.Tools, m.Tool)
		}
	}
	found.Event = &Event{
		Operation: q.Text, Tags: q.Tags, Preload: preload,
		Matches: result.Matches, Degraded: result.Degraded, Duration: time.Since(begun),
	}
	return result, found, nil
}
