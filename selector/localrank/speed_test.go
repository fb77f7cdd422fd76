package localrank_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/encodertest"
	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/localrank"
)

// BenchmarkIndex indexes 1,000 real MCP tools, with the model already loaded.
func BenchmarkIndex(b *testing.B) {
	model := encodertest.RealModel(b)
	all, err := catalog.NewBuilder().ImportFile(filepath.Join(testkit.Shared(b), "data", "mcp-large", "tools.json"), nil).Build()
	testkit.Check(b, err)
	entries, builder := slices.Collect(all.All()), catalog.NewBuilder()
	for i := range 1000 {
		entry := entries[i*len(entries)/1000]
		shown := entry.Definition()
		builder.Import(entry.Source(), catalog.Tool{Name: entry.Name(), Description: shown.Description, Schema: []byte(shown.Schema)})
	}
	cat, err := builder.Build()
	testkit.Check(b, err)

	index := func(b *testing.B, cache string) {
		b.StopTimer()
		ranker := localrank.New(&localrank.Options{ModelDir: model, CacheDir: cache})
		_, err := ranker.Index(b.Context(), nil)
		testkit.Check(b, err)
		b.StartTimer()
		_, err = selector.New(b.Context(), cat, &selector.Options{Ranker: ranker})
		testkit.Check(b, err)
	}
	b.Run("cold", func(b *testing.B) {
		for b.Loop() {
			index(b, b.TempDir())
		}
	})
	b.Run("cached", func(b *testing.B) {
		cache := b.TempDir()
		index(b, cache)
		for b.Loop() {
			index(b, cache)
		}
	})
}

// BenchmarkSearch searches 130 tools with each model, for the requests of one language in turn.
func BenchmarkSearch(b *testing.B) {
	for _, language := range []string{"en", "de", "ja"} {
		set := languageSet(b, language)
		for name, find := range encodertest.RealModels {
			b.Run(language+"/"+name, func(b *testing.B) {
				s, err := selector.New(b.Context(), set.Catalog, &selector.Options{Ranker: localrank.New(&localrank.Options{ModelDir: find(b), NoCache: true})})
				testkit.Check(b, err)
				for i := 0; b.Loop(); i++ {
					_, err := s.Select(b.Context(), selector.Query{Text: set.Cases[i%len(set.Cases)].Query})
					testkit.Check(b, err)
				}
			})
		}
	}
}
