package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/internal/hybrid"
)

// depth is how far down a missed tool is looked for.
const depth = 20

// A Report is what [Evaluate] found. It is safe for concurrent reading.
type Report struct {
	Metrics
	PreloadMetrics
	// TaskMetrics are of the cases that are tasks. The other figures are of the single requests.
	TaskMetrics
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
	// PreloadMisses has those of the single requests, and then each search that a task needed.
	PreloadMisses []PreloadMiss
	// Confusions has the commonest first.
	Confusions []Confusion

	seenRecall float64 // the sum over the seen cases
	outcomes   []outcome
	trials     []trial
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
	// Example is the query of the first of them.
	Example string `json:"example"`
}

// Evaluate puts each case to the selector as request_tools does, and scores the answers.
// Of a longer query it searches for the first [selector.MaxQueryBytes]. It replays a task with preload on: the
// calls are made in order, and a tool that is not bound is searched for by its name.
// A case that names an unknown tool is an error. So is a ranker that falls back on another,
// because the figures would not be its own.
func Evaluate(ctx context.Context, sel *selector.Selector, cases []Case, opts *Options) (*Report, error) {
	all, tasks, err := label(sel.Catalog(), cases)
	if err != nil {
		return nil, err
	}
	if err := sel.Wait(ctx); err != nil {
		return nil, err
	}
	report := &Report{PreloadThreshold: sel.PreloadThreshold(), ModelWritten: countModelWritten(cases)}
	step := opts.counter(len(cases))
	var sums tally
	var times []time.Duration
	confused := map[[2]string]*Confusion{}
	known, public := exampleSet{}, vocabularyOf(sel.Catalog())
	for _, c := range all {
		ctx := hybrid.RememberRequests(ctx) // A case is put to the selector several times.
		t, took, err := c.try(ctx, sel)
		if err != nil {
			return nil, err
		}
		sums.add(t, report.PreloadThreshold)
		report.trials = append(report.trials, t)
		if c.needsNoTool() {
			step()
			continue
		}
		times = append(times, took)
		report.BoundTokens += float64(tokensOf(t.bound))
		for _, pair := range c.confusions(t.matches) {
			if confused[pair] == nil {
				confused[pair] = &Confusion{Want: pair[0], Got: pair[1], Example: c.Query}
			}
			confused[pair].Cases++
		}
		misses, err := c.misses(ctx, sel, t.matches)
		if err != nil {
			return nil, err
		}
		report.Misses = append(report.Misses, misses...)
		unready, err := t.preloadMisses(ctx, sel)
		if err != nil {
			return nil, err
		}
		report.PreloadMisses = append(report.PreloadMisses, unready...)
		if known.has(c, public) {
			report.Seen++
			report.seenRecall += 1 - float64(len(misses))/float64(len(c.Tools))
		}
		step()
	}
	replays, err := replayAll(hybrid.RememberRequests(ctx), sel, tasks, step)
	if err != nil {
		return nil, err
	}
	for _, r := range replays {
		report.PreloadMisses = append(report.PreloadMisses, r.lacked...)
	}
	report.TaskMetrics = measureTasks(replays)
	report.Metrics, report.PreloadMetrics = sums.means()
	report.BoundTokens /= float64(max(report.Cases, 1))
	report.outcomes = sums.outcomes
	if slices.Sort(times); len(times) > 0 {
		report.P50 = times[len(times)/2]
	}
	for _, confusion := range confused {
		report.Confusions = append(report.Confusions, *confusion)
	}
	slices.SortFunc(report.Confusions, func(a, b Confusion) int {
		return cmp.Or(b.Cases-a.Cases, cmp.Compare(a.Want, b.Want), cmp.Compare(a.Got, b.Got))
	})
	return report, nil
}

// RememberRequests returns a context under which the hybrid ranker embeds each request only once. It makes it quick
// to evaluate the same cases under one tuning after another. The latest 16,384 requests stay in memory with the context.
func RememberRequests(ctx context.Context) context.Context { return hybrid.RememberRequests(ctx) }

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
