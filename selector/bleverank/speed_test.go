package bleverank_test

import (
	"math"
	"testing"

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

// BenchmarkAgainstStockBleve logs median build and query times side by side, and reports the geometric means
// of their ratios. One iteration is enough: -benchtime 1x.
func BenchmarkAgainstStockBleve(b *testing.B) {
	sets := labelled.Sets(b)
	for b.Loop() {
		buildRatio, queryRatio := 1.0, 1.0
		for _, set := range sets {
			var ours *selector.Selector
			var stock bleve.Index
			ourBuild := labelled.MedianTime(3, func(int) { ours = testkit.Must(selector.New(b.Context(), set.Catalog, nil)) })
			stockBuild := labelled.MedianTime(3, func(int) { stock = stockBleve(b, set.Catalog) })
			ourQuery := labelled.MedianTime(len(set.Cases), func(i int) {
				_, err := ours.Select(b.Context(), selector.Query{Text: set.Cases[i].Query})
				testkit.Check(b, err)
			})
			stockQuery := labelled.MedianTime(len(set.Cases), func(i int) {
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
