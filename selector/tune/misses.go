package tune

// This file finds what went wrong with a single request.

import (
	"context"
	"slices"

	"github.com/toolcrib/toolcrib/selector"
)

// confusions pairs the ID of each outranked tool with that of the best wrong one.
func (c labelled) confusions(matches []selector.Match) (pairs [][2]string) {
	wrong := slices.IndexFunc(matches, func(m selector.Match) bool { return !c.needs(m) })
	for _, want := range c.wanted {
		if wrong >= 0 && want.index(matches[:wrong]) < 0 {
			pairs = append(pairs, [2]string{want[0].ID(), matches[wrong].Tool.ID()})
		}
	}
	return pairs
}

// misses searches again, deeper and with reasons, if matches lacks a tool.
func (c labelled) misses(ctx context.Context, sel *selector.Selector, matches []selector.Match) ([]Miss, error) {
	missed := slices.DeleteFunc(slices.Clone(c.wanted), func(want choice) bool { return want.index(matches) >= 0 })
	if len(missed) == 0 {
		return nil, nil
	}
	deep, err := c.ask(ctx, sel, depth, true)
	if err != nil {
		return nil, err
	}
	ahead := slices.DeleteFunc(slices.Clone(matches), c.needs)
	for i := range ahead {
		if j := (choice{ahead[i].Tool}).index(deep.Matches); j >= 0 {
			ahead[i].Why = deep.Matches[j].Why
		}
	}
	var misses []Miss
	for _, want := range missed {
		m := Miss{Case: c.Case, Want: selector.Match{Tool: want[0]}, Rank: want.index(deep.Matches) + 1, Ahead: ahead}
		if m.Rank > 0 {
			found := deep.Matches[m.Rank-1]
			m.Want = selector.Match{Tool: found.Tool, Score: found.Score, Why: found.Why}
		}
		misses = append(misses, m)
	}
	return misses, nil
}

func (t trial) preloadMisses(ctx context.Context, sel *selector.Selector) (misses []PreloadMiss, _ error) {
	preloaded := t.unasked.Tools()
	for _, want := range t.wanted {
		if slices.ContainsFunc(preloaded, want.has) {
			continue
		}
		cause, err := whyNotPreloaded(ctx, sel, selector.Query{Text: t.Query}, want)
		if err != nil {
			return nil, err
		}
		misses = append(misses, PreloadMiss{Case: t.Case, Tool: want[0], Cause: cause})
	}
	return misses, nil
}

// An exampleSet holds the example requests of the tools asked about so far.
type exampleSet map[string]map[string]bool

// has reports whether one of a case's tools has its query, or a clause of it, as an example.
func (s exampleSet) has(c labelled, public vocabulary) bool {
	for _, tool := range slices.Concat(c.wanted...) {
		id := tool.ID()
		if s[id] == nil {
			s[id] = map[string]bool{}
			for _, example := range slices.Concat(tool.Hints().Examples, tool.Generated().Examples) {
				s[id][public.fingerprint(example)] = true
			}
		}
		if len(s[id]) > 0 && slices.ContainsFunc(append(c.clauses(), c.Query), func(text string) bool { return s[id][public.fingerprint(text)] }) {
			return true
		}
	}
	return false
}
