package tune

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/toolcrib/toolcrib/selector"
)

// A trial is a case with what a selector answered.
type trial struct {
	labelled
	matches []selector.Match
	// unasked are the matches for the query as a user's message. They differ only if the case has tags, which a
	// user's message lacks.
	unasked []selector.Match
}

// try puts a case to a selector, and also returns how long the search took.
func (c labelled) try(ctx context.Context, sel *selector.Selector) (_ trial, took time.Duration, err error) {
	t, start := trial{labelled: c}, time.Now()
	t.matches, err = c.ask(ctx, sel, top, false)
	t.unasked, took = t.matches, time.Since(start)
	if err == nil && len(c.Tags) > 0 {
		c.Tags = nil
		t.unasked, err = c.ask(ctx, sel, top, false)
	}
	return t, took, err
}

// key is the same for cases that repeat each other exactly.
func (c labelled) key() string { return fmt.Sprintf("%q %q %q", c.Query, c.Tools, c.Tags) }

// preloaded counts the tools that preload binds at a threshold, and those among them that the case needs.
func (t trial) preloaded(threshold float64) (all, needed int) {
	for _, m := range t.unasked {
		if m.Confidence >= threshold {
			all++
			if t.needs(m) {
				needed++
			}
		}
	}
	return all, needed
}

// An outcome is how one case fared, for comparison with how it fares elsewhere.
type outcome struct {
	labelled
	// recall is the share of its tools that were found. preload is 1 if they were all preloaded or, for a case
	// that needs no tool, if none was.
	recall, preload float64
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
		o.recall = s.metrics.add(t.labelled, t.matches)
		for _, id := range t.Tools {
			o.rankWorth += worth(place(t.matches, id))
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

func countModelWritten(cases []labelled) (n int) {
	for _, c := range cases {
		if c.WrittenByModel != "" {
			n++
		}
	}
	return n
}
