package tune

// This file says why a tool is where it is for one request, and what would lift it.

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/internal/hybrid"
)

// A Standing is how one tool fares for one request. It is a plain value.
type Standing struct {
	// Match has the tool, and its score and reasons if it has a Rank.
	Match selector.Match
	// Rank is its place, from 1, in a search for twenty matches, or 0 if it has none.
	Rank int
	// Bound says that a search for the request gives the tool to the model, as a match or a companion.
	// Preloaded says that the request does so as a user's message.
	Bound, Preloaded bool
	// NotPreloaded says why Preloaded is false, for people to read. Its wording may change.
	NotPreloaded string
	// Unmatched has the words of the request that add nothing to the tool's score.
	Unmatched []string
}

// Explain says where the tool with this ID stands for a request, and why.
func Explain(ctx context.Context, sel *selector.Selector, request, id string) (Standing, error) {
	ctx = hybrid.RememberRequests(ctx)
	c := labelled{Case: Case{Query: request, Tools: []string{id}, Origin: "the request"}}
	if err := c.resolve(sel.Catalog()); err != nil {
		return Standing{}, fmt.Errorf("tune: %w", err)
	}
	t, _, err := c.try(ctx, sel)
	if err != nil {
		return Standing{}, err
	}
	deep, err := c.ask(ctx, sel, depth, true)
	if err != nil {
		return Standing{}, err
	}
	misses, err := t.preloadMisses(ctx, sel)
	if err != nil {
		return Standing{}, err
	}
	want := c.wanted[0]
	s := Standing{Match: selector.Match{Tool: want[0]}, Rank: want.index(deep.Matches) + 1, Bound: slices.ContainsFunc(t.bound, want.has)}
	if s.Rank > 0 {
		s.Match = deep.Matches[s.Rank-1]
	}
	if s.Preloaded = len(misses) == 0; !s.Preloaded {
		s.NotPreloaded = misses[0].Cause
	}
	s.Unmatched = unmatchedWords(request, s.Match)
	return s, nil
}

// unmatchedWords returns the words of a request that are neither among a match's reasons nor in the tool's own text.
func unmatchedWords(request string, m selector.Match) (unmatched []string) {
	var r reader
	texts := []string{m.Tool.ID(), m.Tool.Definition().Description}
	for _, reason := range m.Why {
		texts = append(texts, reason.Word)
	}
	known := r.stems(texts...)
	for _, t := range r.terms(request) {
		if !known[t.stem] {
			unmatched, known[t.stem] = append(unmatched, t.word), true
		}
	}
	return unmatched
}

// A Lift is search data that would help a tool with one request. It is a plain value.
type Lift struct {
	// Add is what to give the tool, in code or in a tuning file.
	Add catalog.Hints
	// Then is where the tool would stand.
	Then Standing
}

// Lifts tries a few kinds of search data on a tool that a request does not bind or preload, and returns those that help.
// Each try indexes the catalog again, with [Options].Ranker, which must be the selector's.
// A lift may cost other requests; [Compare] shows whether it does.
func Lifts(ctx context.Context, sel *selector.Selector, request, id string, opts *Options) (lifts []Lift, _ error) {
	ctx = hybrid.RememberRequests(ctx)
	now, err := Explain(ctx, sel, request, id)
	if err != nil || now.Bound && now.Preloaded {
		return nil, err
	}
	var tries []catalog.Hints
	if words := now.Unmatched[:min(len(now.Unmatched), maxTags)]; len(words) > 0 {
		tries = append(tries, catalog.Hints{Tags: words}, catalog.Hints{Aliases: []string{strings.Join(words, " ")}})
	}
	tries = append(tries, catalog.Hints{Examples: []string{vocabularyOf(sel.Catalog()).asExample(request)}})

	x := &experiment{ranker: cmp.Or(opts, new(Options)).Ranker, threshold: sel.PreloadThreshold()}
	for _, add := range tries {
		tuned, err := x.index(ctx, sel.Catalog(), toolTunings{now.Match.Tool.ID(): {Hints: add}})
		if err != nil {
			return nil, err
		}
		if tuned.RankerName() != sel.RankerName() {
			return nil, fmt.Errorf("tune: Options.Ranker is %q, and must be the selector's ranker, %q", tuned.RankerName(), sel.RankerName())
		}
		then, err := Explain(ctx, tuned, request, id)
		if err != nil {
			return nil, err
		}
		if then.isAbove(now) {
			lifts = append(lifts, Lift{add, then})
		}
	}
	return lifts, nil
}

func (s Standing) isAbove(other Standing) bool {
	return s.Preloaded && !other.Preloaded || s.Bound && !other.Bound || s.Rank > 0 && (other.Rank == 0 || s.Rank < other.Rank)
}
