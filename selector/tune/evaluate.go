package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/internal/scoring"
)

// depth is how far down a missed tool is looked for.
const depth = 20

// A Report is what [Evaluate] found. It is safe for concurrent reading.
type Report struct {
	Metrics
	PreloadMetrics
	// PreloadThreshold is the selector's, at which those were measured.
	PreloadThreshold float64
	// BoundTokens is the mean size of the definitions that a search binds, at four bytes to a token.
	BoundTokens float64
	// P50 is the median time of a search.
	P50 time.Duration
	// Seen counts the cases that are among their own tool's example requests. Those are easy, so
	// unless it is zero the metrics flatter the selector.
	Seen int
	// ModelWritten counts the cases that a model made up. Those tend to echo the tools' descriptions and each
	// other, so they flatter the selector too.
	ModelWritten int
	// Misses is in the order of the cases.
	Misses []Miss
	// Confusions has the commonest first.
	Confusions []Confusion

	seenRecall float64 // the sum over the seen cases
	outcomes   []outcome
}

// A Miss is a tool that a case needs and the first five matches lack. It is a plain value.
type Miss struct {
	Case Case
	// Want is the tool, with its score and reasons if it has a Rank.
	Want selector.Match
	// Rank is its place, from 1, in a search for twenty matches, or 0 if it has none.
	Rank int
	// Ahead holds the wrong tools among the first five, best first, with their reasons.
	Ahead []selector.Match
}

// A Confusion counts the cases in which Got was the best wrong tool, and outranked Want. It is a plain value.
type Confusion struct {
	Want  string `json:"want"`
	Got   string `json:"got"`
	Cases int    `json:"cases"`
}

// Evaluate puts each case to the selector as request_tools does, and scores the answers.
// Of a longer query it reads the first [selector.MaxQueryBytes], as preload does.
// A case that names an unknown tool is an error. So is a ranker that falls back on another,
// because the figures would not be its own.
func Evaluate(ctx context.Context, sel *selector.Selector, cases []Case, opts *Options) (*Report, error) {
	all, err := label(sel.Catalog(), cases)
	if err != nil {
		return nil, err
	}
	if err := sel.Wait(ctx); err != nil {
		return nil, err
	}
	report := &Report{PreloadThreshold: sel.PreloadThreshold(), ModelWritten: countModelWritten(all)}
	step := opts.counter(len(all))
	var sums tally
	var times []time.Duration
	confused := map[Confusion]int{}
	known, public := exampleSet{}, vocabularyOf(sel.Catalog())
	for _, c := range all {
		t, took, err := c.try(ctx, sel)
		if err != nil {
			return nil, err
		}
		sums.add(t, report.PreloadThreshold)
		if c.needsNoTool() {
			step()
			continue
		}
		times = append(times, took)
		report.BoundTokens += float64(boundTokens(t.matches))
		for _, pair := range c.confusions(t.matches) {
			confused[pair]++
		}
		misses, err := c.misses(ctx, sel, t.matches)
		if err != nil {
			return nil, err
		}
		report.Misses = append(report.Misses, misses...)
		if known.has(sel.Catalog(), c, public) {
			report.Seen++
			report.seenRecall += 1 - float64(len(misses))/float64(len(c.Tools))
		}
		step()
	}
	report.Metrics, report.PreloadMetrics = sums.means()
	report.BoundTokens /= float64(max(report.Cases, 1))
	report.outcomes = sums.outcomes
	if slices.Sort(times); len(times) > 0 {
		report.P50 = times[len(times)/2]
	}
	for pair, n := range confused {
		pair.Cases = n
		report.Confusions = append(report.Confusions, pair)
	}
	slices.SortFunc(report.Confusions, func(a, b Confusion) int {
		return cmp.Or(b.Cases-a.Cases, cmp.Compare(a.Want, b.Want), cmp.Compare(a.Got, b.Got))
	})
	return report, nil
}

// Require returns an error, which lists the first misses, if recall is below minRecall.
// Seen cases cannot carry it: the others must reach minRecall by themselves, and there must be some.
func (r *Report) Require(minRecall float64) error {
	const rounding = 1e-9 // a mean of fractions can fall just short of its exact value
	if !(minRecall >= 0 && minRecall <= 1) {
		return fmt.Errorf("tune: recall runs from 0 to 1, so it cannot be required to reach %v", minRecall)
	}
	unseen := (r.Recall*float64(r.Cases) - r.seenRecall) / float64(max(r.Cases-r.Seen, 1))
	var b strings.Builder
	switch {
	case r.Cases == 0 && minRecall > 0:
		return errors.New("tune: no case needs a tool, so there is no recall to require")
	case r.Recall < minRecall-rounding:
		fmt.Fprintf(&b, "tune: recall %.4f is below %v", r.Recall, minRecall)
	case r.Seen == 0 || minRecall == 0 || unseen >= minRecall-rounding:
		return nil
	case r.Seen == r.Cases:
		return fmt.Errorf("tune: all %d cases are among their tools' examples, so their recall proves nothing; use cases that tuning has not seen", r.Cases)
	default:
		fmt.Fprintf(&b, "tune: recall reaches %v only thanks to %d cases that are among their tools' examples; on the other %d it is %.4f",
			minRecall, r.Seen, r.Cases-r.Seen, max(unseen, 0))
	}
	for _, m := range r.Misses[:min(len(r.Misses), maxFaults)] {
		fmt.Fprintf(&b, "\n%s: %q missed %q", plain.Line(m.Case.Origin), plain.Short(m.Case.Query, 100), m.Want.Tool.ID())
		if len(m.Ahead) > 0 {
			fmt.Fprintf(&b, " and found %q", m.Ahead[0].Tool.ID())
		}
	}
	if more := len(r.Misses) - maxFaults; more > 0 {
		fmt.Fprintf(&b, "\nand %d more", more)
	}
	return errors.New(b.String())
}

func (c labelled) ask(ctx context.Context, sel *selector.Selector, limit int, explain bool) ([]selector.Match, error) {
	room := max(selector.MaxQueryBytes-len(strings.Join(c.Tags, "")), 0)
	result, err := sel.Select(ctx, selector.Query{Text: plain.Cut(c.Query, room), Tags: c.Tags, Limit: limit, Explain: explain})
	if err == nil && result.Degraded != nil {
		err = fmt.Errorf("the ranker fell back on another: %w", result.Degraded)
	}
	if err != nil {
		return nil, fmt.Errorf("tune: %s: %w", c.Origin, err)
	}
	return result.Matches, nil
}

func boundTokens(matches []selector.Match) (sum int) {
	for _, m := range matches {
		if m.Bound {
			sum += scoring.Tokens(m.Tool.Definition())
		}
	}
	return sum
}

func (c labelled) needsNoTool() bool { return len(c.Tools) == 0 }

func (c labelled) needs(m selector.Match) bool {
	_, ok := slices.BinarySearch(c.Tools, m.Tool.ID())
	return ok
}

func indexOf(matches []selector.Match, id string) int {
	return slices.IndexFunc(matches, func(m selector.Match) bool { return m.Tool.ID() == id })
}

func (c labelled) confusions(matches []selector.Match) (pairs []Confusion) {
	wrong := slices.IndexFunc(matches, func(m selector.Match) bool { return !c.needs(m) })
	for _, id := range c.Tools {
		if wrong >= 0 && indexOf(matches[:wrong], id) < 0 {
			pairs = append(pairs, Confusion{Want: id, Got: matches[wrong].Tool.ID()})
		}
	}
	return pairs
}

// misses searches again, deeper and with reasons, if matches lacks a tool.
func (c labelled) misses(ctx context.Context, sel *selector.Selector, matches []selector.Match) ([]Miss, error) {
	ahead := slices.DeleteFunc(slices.Clone(matches), c.needs)
	if len(matches)-len(ahead) == len(c.Tools) {
		return nil, nil
	}
	deep, err := c.ask(ctx, sel, depth, true)
	if err != nil {
		return nil, err
	}
	for i := range ahead {
		if j := indexOf(deep, ahead[i].Tool.ID()); j >= 0 {
			ahead[i].Why = deep[j].Why
		}
	}
	var misses []Miss
	for _, id := range c.Tools {
		if indexOf(matches, id) >= 0 {
			continue
		}
		m := Miss{Case: Case(c), Want: selector.Match{Tool: sel.Catalog().Lookup(id)}, Rank: indexOf(deep, id) + 1, Ahead: ahead}
		if m.Rank > 0 {
			m.Want.Score, m.Want.Why = deep[m.Rank-1].Score, deep[m.Rank-1].Why
		}
		misses = append(misses, m)
	}
	return misses, nil
}

// An exampleSet holds the example requests of the tools asked about so far.
type exampleSet map[string]map[string]bool

// has reports whether one of a case's tools has its query, or a clause of it, as an example.
func (s exampleSet) has(cat *catalog.Catalog, c labelled, public vocabulary) bool {
	for _, id := range c.Tools {
		if s[id] == nil {
			s[id] = map[string]bool{}
			tool := cat.Lookup(id)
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
