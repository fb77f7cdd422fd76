package requesttools

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/names"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/selector"
)

// A search is request_tools for one caller at one step.
type search struct {
	opts  *Options
	index *index
	step  binder.Step
	offer binder.Offer
}

// findings are what a search reports, by wire name.
type findings struct {
	loaded, ready []string // bound now, and before
	near          []string
	outside       []string
	group         []string
	groupSize     int
	down          []string // sources
}

func (s *search) overview() string {
	if s.offer.Visible == nil {
		return s.index.overview
	}
	return textOverview(s.offer.Catalog.Sources(s.offer.Visible))
}

// describe returns request_tools for this caller, and the notice to go with it.
// A conversation keeps its first description, so later sources are announced.
func (s *search) describe() (tool *catalog.Entry, notice string, err error) {
	tool, notice = s.index.tool, s.offer.Notice
	overview := s.overview()
	told, declared := s.step.Declared(tool)
	switch {
	case !declared || told.Schema != tool.Definition().Schema:
		if overview != s.index.overview {
			tool, err = newTool(overview)
		}
	case !strings.HasSuffix(told.Description, textGroups(overview)):
		notice = strings.TrimSpace(textSourcesChanged(overview) + " " + notice)
	}
	return tool, notice, err
}

// streak counts the latest replies that did nothing but search.
func (s *search) streak() int {
	n := 0
	for _, m := range slices.Backward(s.step.History) {
		other := slices.ContainsFunc(m.Calls, func(c binder.Call) bool { return !isSearch(c) })
		if other || m.Role == binder.RoleUser && len(m.Parts) > 0 {
			break
		}
		if len(m.Calls) > 0 {
			n++
		}
	}
	return n
}

func isSearch(c binder.Call) bool {
	return c.Name == names.RequestTools || c.Name == names.CallTool && gjson.Get(c.Arguments, "name").Str == names.RequestTools
}

func (s *search) pinned(e *catalog.Entry) bool { return slices.Contains(s.offer.Pinned, e.ID()) }

// find searches, and returns the IDs to bind.
func (s *search) find(ctx context.Context, event SearchEvent) (selector.Result, []string, error) {
	begun := time.Now()
	q := selector.Query{Text: event.Operation, Tags: event.Tags, Limit: s.opts.MaxPerRequest, Visible: s.offer.Visible}
	if len(s.offer.Pinned) > 0 {
		q.Free = s.pinned
	}
	result, err := s.index.selector.Select(ctx, q)
	if err != nil {
		return result, nil, err
	}
	down := s.offer.Catalog.Unavailable(nil)
	var ids []string
	for i := range result.Matches {
		m := &result.Matches[i]
		m.Bound = m.Bound && (m.Confident || !event.Preload) && !slices.Contains(down, m.Tool.Source())
		if m.Bound && !s.pinned(m.Tool) {
			ids = append(ids, m.Tool.ID())
		}
	}
	event.Matches, event.Degraded, event.Duration = slices.Clone(result.Matches), result.Degraded, time.Since(begun)
	binder.Emit(ctx, event)
	return result, ids, nil
}

// preload returns the confident matches for a user's message that has no reply yet.
func (s *search) preload(ctx context.Context) ([]string, error) {
	for _, m := range slices.Backward(s.step.History) {
		if m.Role != binder.RoleUser {
			break
		}
		if text := m.Text(); text != "" {
			_, ids, err := s.find(ctx, SearchEvent{Operation: plain.Cut(text, selector.MaxQueryBytes), Preload: true})
			return ids, err
		}
	}
	return nil, nil
}

// handle runs request_tools.
func (s *search) handle(ctx context.Context, arguments json.RawMessage) (catalog.Result, error) {
	var in struct {
		Operation string   `json:"operation"`
		Tags      []string `json:"tags"`
	}
	if err := json.Unmarshal(arguments, &in); err != nil {
		return catalog.Result{}, catalog.Errorf("%w", err)
	}
	if s.streak() > s.opts.MaxSearches {
		return catalog.Result{}, catalog.Errorf(textStop)
	}
	if strings.TrimSpace(in.Operation) == "" && len(in.Tags) == 0 {
		return catalog.Result{}, catalog.Errorf(textNoOperation)
	}
	result, ids, err := s.find(ctx, SearchEvent{Operation: in.Operation, Tags: in.Tags})
	if errors.Is(err, selector.ErrQueryTooLong) {
		return catalog.Result{}, catalog.Errorf(textTooLong)
	} else if err != nil {
		return catalog.Result{}, err
	}
	if err := binder.Bind(ctx, ids...); err != nil {
		return catalog.Result{}, err
	}
	return catalog.TextResult(s.findings(result).text(s.step.Mode, s.overview)), nil
}

func (s *search) findings(result selector.Result) findings {
	f := findings{groupSize: result.GroupSize, down: s.offer.Catalog.Unavailable(s.offer.Visible)}
	for _, m := range result.Matches {
		name := m.Tool.Definition().Name
		switch _, declared := s.step.Declared(m.Tool); {
		case slices.Contains(f.down, m.Tool.Source()):
		case m.Bound && declared:
			f.ready = append(f.ready, name)
		case m.Bound:
			f.loaded = append(f.loaded, name)
		case !declared:
			f.near = append(f.near, name)
		}
	}
	for _, m := range result.Outside {
		f.outside = append(f.outside, m.Tool.Definition().Name)
	}
	if len(f.loaded)+len(f.ready) == 0 {
		for _, e := range result.Group {
			f.group = append(f.group, e.Definition().Name)
		}
	}
	return f
}

// advise answers a call to a name that is not declared.
func (s *search) advise(name string) string {
	near := s.offer.Catalog.Nearest(name, s.offer.Visible)
	if near == nil {
		return textSearchFirst
	}
	_, declared := s.step.Declared(near)
	return textNearest(near.Definition().Name, declared && near.Definition().Name != name)
}
