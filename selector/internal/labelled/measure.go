package labelled

import (
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/tune"
)

// smallCatalog is the most tools in a set whose false preloads are counted. In the larger catalogs, which cover
// nearly every subject, many requests that were labelled as needing no tool do have one that suits them.
const smallCatalog = 1000

// Quality is how well a ranker does. All but Bound are in percent. It is a plain value.
type Quality struct {
	Recall       float64 // the mean share of a case's tools among the first five
	BoundRecall  float64 // the same, of those that are bound
	Bound        float64 // the mean number of tools that are bound
	PreloadAll   float64 // the share of cases that need no search after a preload
	FalsePreload float64 // the share of requests that need no tool and get one
}

// Measure runs a set's cases through a ranker, and logs the outcome.
func (set Set) Measure(tb testing.TB, ranker selector.Ranker) Quality {
	tb.Helper()
	sel, err := selector.New(tb.Context(), set.Catalog, &selector.Options{Ranker: ranker})
	if err != nil {
		tb.Fatal(err)
	}
	r, err := tune.Evaluate(tb.Context(), sel, set.Cases, nil)
	if err != nil {
		tb.Fatal(err)
	}
	q := Quality{
		Recall: 100 * r.Recall, BoundRecall: 100 * r.BoundRecall, Bound: r.BoundMean,
		PreloadAll: 100 * r.PreloadAll, FalsePreload: 100 * r.FalsePreload,
	}
	tb.Logf("%-11s recall@5 %.1f; bound %.1f, with %.2f tools; preloaded %.1f, with %.2f tools; false preloads %.1f",
		set.Name, q.Recall, q.BoundRecall, q.Bound, q.PreloadAll, r.PreloadMean, q.FalsePreload)
	return q
}

// MeasureAll returns a ranker's means over the shared sets, and logs them. Each set is also asked the requests that
// need no tool. FalsePreload is the mean over the distinct small catalogs.
func MeasureAll(tb testing.TB, ranker selector.Ranker) (mean Quality) {
	tb.Helper()
	sets := Sets(tb)
	noTool := readCases(tb, filepath.Join(testkit.Shared(tb), "data", "no-tool.jsonl"))
	each, small := 1/float64(len(sets)), 0.0
	for _, set := range sets {
		set.Cases = slices.Concat(set.Cases, noTool)
		q := set.Measure(tb, ranker)
		mean.Recall += each * q.Recall
		mean.BoundRecall += each * q.BoundRecall
		mean.Bound += each * q.Bound
		mean.PreloadAll += each * q.PreloadAll
		if set.Catalog.Len() <= smallCatalog && set.Name != "toole-multi" { // It has the catalog of toole.
			mean.FalsePreload += q.FalsePreload
			small++
		}
	}
	mean.FalsePreload /= small
	tb.Logf("mean recall@5 %.2f; bound %.1f, with %.2f tools; preloaded %.1f; false preloads %.1f",
		mean.Recall, mean.BoundRecall, mean.Bound, mean.PreloadAll, mean.FalsePreload)
	return mean
}

// Require fails the test unless q is at least as good as worst in each figure.
func (q Quality) Require(tb testing.TB, worst Quality) {
	tb.Helper()
	if q.Recall < worst.Recall || q.BoundRecall < worst.BoundRecall || q.PreloadAll < worst.PreloadAll ||
		q.Bound > worst.Bound || q.FalsePreload > worst.FalsePreload {
		tb.Errorf("got %+v; want no worse than %+v", q, worst)
	}
}

// MedianTime returns the median time that do takes over n calls.
func MedianTime(n int, do func(i int)) time.Duration {
	times := make([]time.Duration, n)
	for i := range times {
		start := time.Now()
		do(i)
		times[i] = time.Since(start)
	}
	slices.Sort(times)
	return times[n/2]
}
