package hybrid

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/toolcrib/toolcrib/internal/words"
	"github.com/toolcrib/toolcrib/selector/internal/encoder/kernel"
)

// comparison is the working memory of one comparison of a request with the tools.
type comparison struct {
	queries   kernel.Rows
	quantized kernel.Quantized
	products  kernel.Rows
	splitter  words.Splitter
}

var comparisons = sync.Pool{New: func() any { return new(comparison) }}

// ready returns the vectors of each layer. If some are missing it says why, and tries for them in the background.
func (x *index) ready(ctx context.Context) (layers []*kernel.Matrix, err error) {
	for _, l := range x.layers {
		vectors, why := l.try(ctx, x.ranker).result()
		if why != nil {
			err = fmt.Errorf("embedding the tools: %w", why)
		}
		layers = append(layers, vectors)
	}
	return layers, err
}

// compare returns how near each text is to each document.
func (x *index) compare(ctx context.Context, texts []string) ([]closeness, error) {
	layers, err := x.ready(ctx)
	if err != nil {
		return nil, err
	}
	s := comparisons.Get().(*comparison)
	defer comparisons.Put(s)
	if err := x.embedQueries(ctx, texts, &s.queries); err != nil {
		return nil, fmt.Errorf("embedding the operation: %w", err)
	}
	s.quantized.Set(&s.queries, nil)

	cosines := make([][]float32, len(texts)) // with each document, and then with each yardstick
	for i, vectors := range layers {
		wanted := x.layers[i].docs
		if i == len(layers)-1 {
			wanted = vectors.Len() // only the last layer's yardsticks count
		}
		if wanted == 0 {
			continue
		}
		if err := x.sameLength(vectors.Width(), len(s.queries.Row(0))); err != nil {
			return nil, err
		}
		vectors.Multiply(&s.products, &s.quantized)
		for t := range cosines {
			cosines[t] = append(cosines[t], s.products.Row(t)[:wanted]...)
		}
	}

	landmarks := x.layers[len(x.layers)-1].latest.Load().landmarks
	unaided := landmarks != nil && (slices.ContainsFunc(x.layers, func(l *layer) bool { return !l.english }) || !s.splitter.IsEnglish(texts[0]))
	near := make([]closeness, len(texts))
	for t := range near {
		if near[t] = closenessOf(cosines[t]); unaided {
			near[t].gist = landmarks.gistOf(s.queries.Row(t))
		}
	}
	return near, nil
}

// embedQueries writes the unit vector of each text to a row of out.
func (x *index) embedQueries(ctx context.Context, texts []string, out *kernel.Rows) error {
	queries := make([]string, len(texts))
	for t, text := range texts {
		queries[t] = x.QueryPrefix + shorten(text)
	}
	vectors, err := x.embedRequest(ctx, queries)
	if err != nil {
		return err
	}
	out.Resize(len(vectors), len(vectors[0]))
	for t, vector := range vectors {
		if err := x.sameLength(len(vectors[0]), len(vector)); err != nil {
			return err
		}
		copy(out.Row(t), vector)
	}
	return nil
}
