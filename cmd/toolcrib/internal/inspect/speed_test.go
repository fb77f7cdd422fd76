package inspect_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/selector/localrank"
	"github.com/toolcrib/toolcrib/selector/tune"
)

// withEachRanker runs a benchmark on a site with these tools. prepare starts it, and returns the step that is timed.
func withEachRanker(b *testing.B, cat *catalog.Catalog, prepare func(*site) (step func(i int))) {
	for _, ranker := range []string{"lexical", "hybrid"} {
		b.Run(ranker, func(b *testing.B) {
			s := newSite(b)
			if s.Catalog = cat; ranker == "hybrid" {
				if os.Getenv("TOOLCRIB_MODEL") == "" {
					b.Skip("set TOOLCRIB_MODEL to the model's folder")
				}
				cache := os.Getenv("TOOLCRIB_EMBED_CACHE")
				s.Ranker = localrank.New(&localrank.Options{ModelDir: os.Getenv("TOOLCRIB_MODEL"), CacheDir: cache, NoCache: cache == ""})
			}
			step := prepare(s)
			var times []time.Duration
			for b.Loop() {
				start := time.Now()
				step(len(times))
				times = append(times, time.Since(start))
			}
			slices.Sort(times)
			b.ReportMetric(times[len(times)/2].Seconds()*1000, "p50-ms")
			b.ReportMetric(times[len(times)*95/100].Seconds()*1000, "p95-ms")
		})
	}
}

func toolsOf(b *testing.B, set string) *catalog.Catalog {
	return testkit.Must(catalog.NewBuilder().ImportFile(testkit.Shared(b)+"/data/"+set+"/tools.json", nil).Build())
}

// BenchmarkKeystroke types the requests of mcp-large, which has 6,205 tools, one letter at a time.
func BenchmarkKeystroke(b *testing.B) {
	var typed []string
	for i, c := range testkit.Must(tune.ReadCases(testkit.Shared(b) + "/data/mcp-large/cases.jsonl")) {
		for end := range c.Query {
			if i%10 == 0 && end > 0 {
				typed = append(typed, c.Query[:end])
			}
		}
	}
	withEachRanker(b, toolsOf(b, "mcp-large"), func(s *site) func(int) {
		s.start()
		return func(i int) { s.call("try", object{"query": typed[i%len(typed)]}) }
	})
}

// BenchmarkEdit adds a tag and has it judged on 1,000 of toole's cases. Tools from mcp-large bring toole's to 1,000.
func BenchmarkEdit(b *testing.B) {
	const size = 1000
	toole, large := toolsOf(b, "toole"), toolsOf(b, "mcp-large")
	kept := slices.Collect(large.All())[:size-toole.Len()]
	large = large.Guard(func(e *catalog.Entry) (exclude, _ bool) { return e.ID() > kept[len(kept)-1].ID(), false })
	tools := slices.Collect(toole.All())
	withEachRanker(b, testkit.Must(catalog.NewBuilder().Include(toole).Include(large).Build()), func(s *site) func(int) {
		lines := strings.SplitAfter(s.read(testkit.Shared(b)+"/data/toole/cases.jsonl"), "\n")
		s.write(s.CasesPath, strings.Join(lines[:size], ""))
		s.start().call("judge", nil)
		return func(i int) {
			s.add("tags", tools[i%len(tools)].ID(), fmt.Sprint("tag", i))
			s.call("judge", nil)
		}
	})
}
