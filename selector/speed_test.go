package selector_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/internal/labelled"
)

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
	for _, size := range []int{10, 25_000, 50_000, 100_000} {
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
				p50 := labelled.MedianTime(len(set.Cases), func(i int) {
					_, err := s.Select(b.Context(), selector.Query{Text: set.Cases[i].Query})
					testkit.Check(b, err)
				})
				b.ReportMetric(float64(p50)/float64(time.Microsecond), set.Name+"-µs")
			}
		})
	}
}

// BenchmarkPreload reads messages that are mostly not the user's own words.
func BenchmarkPreload(b *testing.B) {
	s := index(b, build(b, cloud(office())), nil)
	for _, size := range []int{10_000, 1_000_000} {
		for _, line := range []string{"<note>Keep it short.</note>", "10:01:02 ERROR reboot failed", "Lorem ipsum dolor sit amet.", "<p>"} {
			q := selector.Query{Text: strings.Repeat(line+"\n", size/len(line)) + "</q> Take a screenshot."}
			b.Run(fmt.Sprint(size, line), func(b *testing.B) {
				for b.Loop() {
					preload(b, s, q)
				}
			})
		}
	}
}
