package discovery

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/lazy"
	"github.com/toolcrib/toolcrib/internal/portable"
	"github.com/toolcrib/toolcrib/selector"
)

// answer runs a call to request_tools. The step's history, if there is one, ends with the reply that made the
// call. A mistake of the model's is a [*catalog.ToolError], whose message is the result that the model should read.
func (s *Search) answer(ctx context.Context, arguments json.RawMessage) (_ outcome, text string, _ error) {
	var in struct {
		Operation string   `json:"operation"`
		Tags      []string `json:"tags"`
	}
	if err := json.Unmarshal(arguments, &in); err != nil {
		return outcome{}, "", catalog.Errorf("%w", err)
	}
	if s.streak() > s.opts.MaxSearches {
		return outcome{}, "", catalog.Errorf(textStop)
	}
	if strings.TrimSpace(in.Operation) == "" && len(in.Tags) == 0 {
		return outcome{}, "", catalog.Errorf(textNoOperation)
	}
	q, found, err := s.search(ctx, in.Operation, in.Tags)
	if errors.Is(err, selector.ErrQueryTooLong) {
		return outcome{}, "", catalog.Errorf(textTooLong)
	} else if err != nil {
		return outcome{}, "", err
	}
	text = s.findings(q, found.Result).text(s.overview)
	for _, m := range found.Matches {
		if details := m.Tool.Details(in.Operation); details != "" {
			text += "\n" + details
		}
	}
	return found, text, nil
}

// pageSuffix matches the end of an operation that asks for a later page of a group.
var pageSuffix = lazy.Regexp(`(?i)(?:^|\s)page (\d{1,6})\W*$`)

// search returns the question that an operation asks, and its outcome.
func (s *Search) search(ctx context.Context, operation string, tags []string) (Question, outcome, error) {
	if at := pageSuffix().FindStringSubmatchIndex(operation); at != nil {
		q := s.question(operation[:at[0]], tags)
		q.GroupPage, _ = strconv.Atoi(operation[at[2]:at[3]]) // The pattern allows only a small number.
		if found, err := s.ask(ctx, q); err != nil || found.GroupSize > selector.MaxGroup {
			return q, found, err
		}
	}
	q := s.question(operation, tags)
	found, err := s.ask(ctx, q)
	return q, found, err
}

// endless reports whether the model has searched again after it was told to stop.
func (s *Search) endless() bool { return s.streak() > s.opts.MaxSearches+1 }

// streak counts the latest replies that did nothing but search.
func (s *Search) streak() int {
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

func isSearch(c binder.Call) bool { return direct(c).Name == portable.RequestTools }

// findings are what the result of a search tells the model. Tools go by their wire names.
type findings struct {
	loaded    []string // bound by this search
	ready     []string // matched, and loaded before
	needed    []string // bound because a match needs them
	near      []string // matched, but not well enough to be bound
	outside   []string // better matches that lack the tags
	group     []string // one page of a group that is too large to bind
	groupSize int
	nextPage  string   // the operation that lists more of the group, if there is more
	down      []string // sources that are unavailable
	remedies  string   // what the user can do about those
	language  string   // advice on which language to search in, if any

	// In dispatch mode, best is the best bound match and through is the function that calls it.
	best, through string
}

func (s *Search) findings(q Question, result selector.Result) findings {
	f := findings{groupSize: result.GroupSize, down: s.offer.Catalog.Unavailable(s.offer.Visible)}
	f.remedies, f.language = s.offer.Catalog.Remedies(s.offer.Visible), s.languageAdvice(q.Text, result)
	var best *catalog.Entry
	for _, m := range result.Matches {
		name := m.Tool.Definition().Name
		switch loaded := s.loaded(m.Tool); {
		case slices.Contains(f.down, m.Tool.Source()):
		case m.Bound && loaded:
			f.ready = append(f.ready, name)
		case m.Bound:
			f.loaded = append(f.loaded, name)
		case !loaded:
			f.near = append(f.near, name)
		}
		if m.Bound && best == nil {
			best = m.Tool
		}
	}
	for _, c := range result.Companions {
		name := c.Tool.Definition().Name
		if f.near = slices.DeleteFunc(f.near, func(near string) bool { return near == name }); c.For != nil && !s.loaded(c.Tool) {
			f.needed = append(f.needed, name)
		}
	}
	for _, m := range result.Outside {
		f.outside = append(f.outside, m.Tool.Definition().Name)
	}
	if best == nil {
		for _, e := range result.Group {
			f.group = append(f.group, e.Definition().Name)
		}
		if page := max(q.GroupPage, 1); page*selector.MaxGroup < result.GroupSize {
			f.nextPage = textPage(q.Text, page+1)
		}
	} else if s.step.Mode == binder.ModeDispatch {
		f.best, f.through = best.Definition().Name, portable.CallTool
		if s.callThrough != nil {
			f.through = s.callThrough(best)
		}
	}
	return f
}
