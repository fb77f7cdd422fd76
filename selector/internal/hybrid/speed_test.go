package hybrid_test

import (
	"context"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"testing"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/internal/hybrid"
)

// noise embeds at no cost to speak of, into vectors as long as all-MiniLM-L6-v2's.
type noise struct{}

func (noise) Model() string { return "noise" }

func (noise) Embed(_ context.Context, texts []string) (vectors [][]float32, _ error) {
	for _, text := range texts {
		chance, vector := rand.New(rand.NewPCG(uint64(crc32.ChecksumIEEE([]byte(text))), 0)), make([]float32, 384)
		for i := range vector {
			vector[i] = chance.Float32() - 0.5
		}
		vectors = append(vectors, vector)
	}
	return vectors, nil
}

// BenchmarkSearchOf100000Tools shows what scoring by meaning adds to a lexical search, the embedder aside.
func BenchmarkSearchOf100000Tools(b *testing.B) {
	builder := catalog.NewBuilder()
	for i := range 100_000 {
		builder.Import("", catalog.Tool{Name: fmt.Sprint("tool_", i), Description: fmt.Sprint("List the records of kind k", i%1000)})
	}
	cat, err := builder.Build()
	if err != nil {
		b.Fatal(err)
	}
	for _, ranker := range []struct {
		name string
		selector.Ranker
	}{{"lexical", selector.Lexical()}, {"hybrid", hybrid.New(noise{}, hybrid.Config{BatchSize: 128})}} {
		s, err := selector.New(b.Context(), cat, &selector.Options{Ranker: ranker.Ranker})
		if err != nil {
			b.Fatal(err)
		}
		for i, text := range []string{"show what is stored under k7", "show what is under k7, and then archive k8, and then print k9"} {
			b.Run(fmt.Sprintf("%s/needs=%d", ranker.name, 1+2*i), func(b *testing.B) {
				for b.Loop() {
					if _, err := s.Select(b.Context(), selector.Query{Text: text}); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
