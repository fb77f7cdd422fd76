package discovery

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/portable"
	"github.com/toolcrib/toolcrib/selector"
)

// answer runs a call to request_tools. The step's history, if there is one, ends with the reply that made the
// call. A mistake of the model's is a [*catalog.ToolError], whose message is the result that the model should read.
func (s *Search) answer(ctx context.Context, arguments json.RawMessage) (Found, error) {
	var in struct {
		Operation string   `json:"operation"`
		Tags      []string `json:"tags"`
	}
	if err := json.Unmarshal(arguments, &in); err != nil {
		return Found{}, catalog.Errorf("%w", err)
	}
	if s.streak() > s.opts.MaxSearches {
		return Found{}, catalog.Errorf(textStop)
	}
	if strings.TrimSpace(in.Operation) == "" && len(in.Tags) == 0 {
		return Found{}, catalog.Errorf(textNoOperation)
	}
	result, found, err := s.find(ctx, s.query(in.Operation, in.Tags), false)
	if errors.Is(err, selector.ErrQueryTooLong) {
		return Found{}, catalog.Errorf(textTooLong)
	} else if err != nil {
		return Found{}, err
	}
	found.Text = s.findings(result).text(s.overview)
	for _, m := range result.Matches {
		if details := m.Tool.Details(in.Operation); details != "" {
			found.Text += "\n" + details
		}
	}
	return found, nil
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

func isSearch(c binder.Call) bool {
	return c.Name == portable.RequestTools || c.Name == portable.CallTool && gjson.Get(c.Arguments, "name").Str == portable.RequestTools
}

// findings are what the result of a search tells the model. Tools go by their wire names.
type findings struct {
	loaded    []string // bound by this search
	ready     []string // matched, and loaded before
	near      []string // matched, but not well enough to be bound
	outside   []string // better matches that lack the tags
	group     []string // the start of a group that is too large to bind
	groupSize int
	down      []string // sources that are unavailable

	// In dispatch mode, best is the best bound match and through is the function that calls it.
	best, through string
}

func (s *Search) findings(result selector.Result) findings {
	f := findings{groupSize: result.GroupSize, down: s.offer.Catalog.Unavailable(s.offer.Visible)}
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
	for _, m := range result.Outside {
		f.outside = append(f.outside, m.Tool.Definition().Name)
	}
	if best == nil {
		for _, e := range result.Group {
			f.group = append(f.group, e.Definition().Name)
		}
	} else if s.step.Mode == binder.ModeDispatch {
		f.best, f.through = best.Definition().Name, portable.CallTool
		if s.callThrough != nil {
			f.through = s.callThrough(best)
		}
	}
	return f
}
