package tune

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/tokens"
	"github.com/toolcrib/toolcrib/selector"
)

// A trial is a case with what a selector answered.
type trial struct {
	labelled
	matches []selector.Match
	bound   []*catalog.Entry
	// unasked is what preload finds for the query as a user's message.
	unasked selector.Result
}

// try puts a case to a selector, and also returns how long the search took.
func (c labelled) try(ctx context.Context, sel *selector.Selector) (_ trial, took time.Duration, _ error) {
	start := time.Now()
	found, err := c.ask(ctx, sel, top, false)
	if err != nil {
		return trial{}, 0, err
	}
	took = time.Since(start)
	unasked, err := sel.Preload(ctx, selector.Query{Text: c.Query})
	if err := ownResult(unasked, err); err != nil {
		return trial{}, 0, fmt.Errorf("tune: %s: %w", c.Origin, err)
	}
	return trial{c, found.Matches, found.Tools(), unasked}, took, nil
}

func (c labelled) ask(ctx context.Context, sel *selector.Selector, limit int, explain bool) (selector.Result, error) {
	room := max(selector.MaxQueryBytes-len(strings.Join(c.Tags, "")), 0)
	result, err := sel.Select(ctx, selector.Query{Text: plain.Cut(c.Query, room), Tags: c.Tags, Limit: limit, Explain: explain})
	if err := ownResult(result, err); err != nil {
		return result, fmt.Errorf("tune: %s: %w", c.Origin, err)
	}
	return result, nil
}

// ownResult returns an error unless a search was answered by the ranker that is being measured.
func ownResult(result selector.Result, err error) error {
	if err == nil && result.Degraded != nil {
		return fmt.Errorf("the ranker fell back on another: %w", result.Degraded)
	}
	return err
}

func tokensOf(tools []*catalog.Entry) (sum int) {
	for _, tool := range tools {
		sum += tokens.Estimate(tool.Definition())
	}
	return sum
}

// key is the same for cases that repeat each other exactly.
func (c labelled) key() string { return fmt.Sprintf("%q %q %q %q", c.Query, c.Tools, c.Tags, c.Turns) }

// preloaded counts the tools that preload binds at a threshold, and the case's needs that they meet. At a threshold other
// than the selector's, it takes the companions to be the same for as long as any match is bound.
func (t trial) preloaded(threshold float64) (all, needed int) {
	var result selector.Result
	for _, m := range t.unasked.Matches {
		if m.Bound = m.Confidence >= threshold; m.Bound {
			result.Matches, result.Companions = append(result.Matches, m), t.unasked.Companions
		}
	}
	tools := result.Tools()
	for _, want := range t.wanted {
		if slices.ContainsFunc(tools, want.has) {
			needed++
		}
	}
	return len(tools), needed
}

// An outcome is how one case fared, for comparison with how it fares elsewhere.
type outcome struct {
	labelled
	// recall is the share of its tools that were found. preload is 1 if they were all preloaded or, for a case
	// that needs no tool, if none was.
	recall, preload float64
	// reciprocalRank is one over the rank of its first tool, or 0.
	reciprocalRank float64
	// rankWorth is the sum of the worth of its tools' places.
	rankWorth int
}

// A tally adds up trials.
type tally struct {
	metrics  Metrics
	preload  PreloadMetrics
	outcomes []outcome
}

func (s *tally) add(t trial, threshold float64) {
	all, needed := t.preloaded(threshold)
	s.preload.add(t.labelled, all, needed)
	o := outcome{labelled: t.labelled}
	if t.needsNoTool() {
		o.preload = float64(1 - min(all, 1))
	} else {
		o.recall, o.reciprocalRank = s.metrics.add(t.labelled, t.matches)
		for _, want := range t.wanted {
			o.rankWorth += worth(place(t.matches, want))
		}
		if needed == len(t.Tools) {
			o.preload = 1
		}
	}
	s.outcomes = append(s.outcomes, o)
}

func (s *tally) means() (Metrics, PreloadMetrics) {
	metrics, preload := s.metrics, s.preload
	metrics.average()
	preload.average(metrics.Cases)
	return metrics, preload
}

// outcomesOf returns the outcomes of trials in parts, at the default threshold.
func outcomesOf(parts [][]trial) []outcome {
	var sums tally
	for _, t := range slices.Concat(parts...) {
		sums.add(t, selector.DefaultPreloadThreshold)
	}
	return sums.outcomes
}

func countModelWritten(cases []Case) (n int) {
	for _, c := range cases {
		if c.WrittenByModel != "" {
			n++
		}
	}
	return n
}
