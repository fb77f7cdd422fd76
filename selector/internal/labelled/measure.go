package labelled

import (
	"errors"
	"slices"
	"testing"

	"github.com/toolcrib/toolcrib/selector"
)

// Quality is how well a ranker does on a set. Recalls are in percent. It is a plain value.
type Quality struct {
	Recall      float64 // the mean share of a case's tools among the first five
	BoundRecall float64 // the same, of those that pass the cut-off
	Bound       float64 // the mean number of tools that pass it
}

// Measure runs a set's cases through a ranker, and logs the outcome.
func (set Set) Measure(tb testing.TB, ranker selector.Ranker) (q Quality) {
	tb.Helper()
	s, err := selector.New(tb.Context(), set.Catalog, &selector.Options{Ranker: ranker})
	if err == nil {
		err = s.Wait(tb.Context())
	}
	if err != nil {
		tb.Fatal(err)
	}
	each := 1 / float64(len(set.Cases))
	for _, c := range set.Cases {
		result, err := s.Select(tb.Context(), selector.Query{Text: c.Query})
		if err := errors.Join(err, result.Degraded); err != nil {
			tb.Fatalf("%q: %v", c.Query, err)
		}
		for _, m := range result.Matches {
			var points float64
			if slices.Contains(c.Tools, m.Tool.ID()) {
				points = 100 * each / float64(len(c.Tools))
			}
			if q.Recall += points; m.Bound {
				q.BoundRecall, q.Bound = q.BoundRecall+points, q.Bound+each
			}
		}
	}
	tb.Logf("%-10s recall@5 %.1f; after the cut-off %.1f, with %.2f tools", set.Name, q.Recall, q.BoundRecall, q.Bound)
	return q
}
