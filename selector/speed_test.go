package selector_test

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/blevesearch/bleve/v2"
	"github.com/blevesearch/bleve/v2/analysis/lang/en"
	"github.com/blevesearch/bleve/v2/index/scorch"
	bleveindex "github.com/blevesearch/bleve_index_api"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/internal/labelled"
)

// stockBleve is bleve as its documentation has it: English analyzer, BM25, in memory,
// over each tool's name, source and description.
func stockBleve(tb testing.TB, cat *catalog.Catalog) bleve.Index {
	tb.Helper()
	mapping := bleve.NewIndexMapping()
	mapping.DefaultAnalyzer, mapping.ScoringModel = en.AnalyzerName, bleveindex.BM25Scoring
	index, err := bleve.NewUsing("", mapping, scorch.Name, scorch.Name, nil)
	testkit.Check(tb, err)
	tb.Cleanup(func() { testkit.Check(tb, index.Close()) })
	batch := index.NewBatch()
	for tool := range cat.All() {
		testkit.Check(tb, batch.Index(tool.ID(), map[string]string{
			"name": tool.Name(), "source": tool.Source(), "description": tool.Definition().Description,
		}))
	}
	testkit.Check(tb, index.Batch(batch))
	return index
}

// medianTime returns the median time that do takes over n calls.
func medianTime(n int, do func(i int)) time.Duration {
	times := make([]time.Duration, n)
	for i := range times {
		start := time.Now()
		do(i)
		times[i] = time.Since(start)
	}
	slices.Sort(times)
	return times[n/2]
}

// BenchmarkAgainstStockBleve logs median build and query times side by side, and reports the geometric means
// of their ratios. One iteration is enough: -benchtime 1x.
func BenchmarkAgainstStockBleve(b *testing.B) {
	sets := labelled.Sets(b)
	for b.Loop() {
		buildRatio, queryRatio := 1.0, 1.0
		for _, set := range sets {
			var ours *selector.Selector
			var stock bleve.Index
			ourBuild := medianTime(3, func(int) { ours = index(b, set.Catalog, nil) })
			stockBuild := medianTime(3, func(int) { stock = stockBleve(b, set.Catalog) })
			ourQuery := medianTime(len(set.Cases), func(i int) {
				_, err := ours.Select(b.Context(), selector.Query{Text: set.Cases[i].Query})
				testkit.Check(b, err)
			})
			stockQuery := medianTime(len(set.Cases), func(i int) {
				_, err := stock.Search(bleve.NewSearchRequestOptions(bleve.NewMatchQuery(set.Cases[i].Query), 5, 0, false))
				testkit.Check(b, err)
			})
			b.Logf("%-10s build %12v, bleve %12v; query %9v, bleve %10v", set.Name, ourBuild, stockBuild, ourQuery, stockQuery)
			buildRatio *= float64(stockBuild) / float64(ourBuild)
			queryRatio *= float64(stockQuery) / float64(ourQuery)
		}
		b.ReportMetric(math.Pow(buildRatio, 1/float64(len(sets))), "x-faster-build")
		b.ReportMetric(math.Pow(queryRatio, 1/float64(len(sets))), "x-faster-query")
	}
}

func BenchmarkNew(b *testing.B) {
	for _, set := range labelled.Sets(b) {
		b.Run(set.Name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				index(b, set.Catalog, nil)
			}
		})
	}
}

func BenchmarkSelect(b *testing.B) {
	for _, set := range labelled.Sets(b) {
		b.Run(set.Name, func(b *testing.B) {
			s := index(b, set.Catalog, nil)
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				if _, err := s.Select(b.Context(), selector.Query{Text: set.Cases[i%len(set.Cases)].Query}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// BenchmarkScale pools every set's tools and copies them until there are enough, then asks each set's queries.
// One iteration is enough: -benchtime 1x.
func BenchmarkScale(b *testing.B) {
	sets := labelled.Sets(b)
	var pool []*catalog.Entry
	for _, set := range sets {
		pool = slices.AppendSeq(pool, set.Catalog.All())
	}
	for _, size := range []int{25_000, 50_000, 100_000} {
		b.Run(strconv.Itoa(size), func(b *testing.B) {
			builder := catalog.NewBuilder()
			for i := range size {
				tool := pool[i%len(pool)]
				builder.Import(fmt.Sprintf("%s %d", tool.Source(), i), catalog.Tool{
					Name: tool.Name(), Description: tool.Definition().Description, Schema: []byte(tool.Definition().Schema), Handler: idle,
				})
			}
			cat, err := builder.Build()
			testkit.Check(b, err)
			var s *selector.Selector
			for b.Loop() {
				s = index(b, cat, nil)
			}
			for _, set := range sets {
				p50 := medianTime(len(set.Cases), func(i int) {
					_, err := s.Select(b.Context(), selector.Query{Text: set.Cases[i].Query})
					testkit.Check(b, err)
				})
				b.ReportMetric(float64(p50.Microseconds()), set.Name+"-µs")
			}
		})
	}
}
