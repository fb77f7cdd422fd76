package semantic

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/internal/words"
)

// index is the lexical index plus the vectors of each layer of the catalog.
type index struct {
	*ranker
	lexical selector.Index
	layers  []*layer
	size    int // documents, in all layers
}

func (x *index) Extend(ctx context.Context, docs []selector.Document) (selector.Index, error) {
	lexical, err := x.lexical.Extend(ctx, docs)
	if err != nil {
		return nil, err
	}
	var splitter words.Splitter
	texts := make([][]string, len(docs))
	for i := range docs {
		texts[i] = x.textsOf(&docs[i], &splitter)
	}
	size := x.size + len(docs)
	if size > 0 {
		for _, text := range yardsticks[min(size-1, len(yardsticks)):] {
			texts = append(texts, []string{x.ToolPrefix + text})
		}
	}
	// The work outlives ctx only if this call succeeds.
	background, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, abandon)()
	l, first := &layer{docs: len(docs)}, newAttempt(texts, errUnfinished)
	l.latest.Store(first)
	go first.run(background, x.ranker)
	select {
	case <-first.done:
	case <-time.After(x.Timeout):
	case <-ctx.Done():
	}
	if err := ctx.Err(); err != nil {
		abandon()
		return nil, err
	}
	return &index{ranker: x.ranker, lexical: lexical, layers: append(slices.Clip(x.layers), l), size: size}, nil
}

// Wait is called by [selector.Selector.Wait].
func (x *index) Wait(ctx context.Context) error {
	for _, l := range x.layers {
		a := l.try(ctx, x.ranker)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-a.done:
		}
		if a.err != nil {
			return fmt.Errorf("semantic: embedding the tools: %w", a.err)
		}
	}
	return nil
}

// ready returns the vectors of each layer's documents, and then those of any yardsticks.
// If some are missing it says why, and tries for them in the background.
func (x *index) ready(ctx context.Context) (layers [][][]float32, err error) {
	for i, l := range x.layers {
		vectors, why := l.try(ctx, x.ranker).result()
		if why != nil {
			err = fmt.Errorf("embedding the tools: %w", why)
		} else if i < len(x.layers)-1 {
			vectors = vectors[:l.docs]
		}
		layers = append(layers, vectors)
	}
	return layers, err
}

func (x *index) Score(ctx context.Context, req *selector.Request) (selector.Assessment, error) {
	lexical, err := x.lexical.Score(ctx, req)
	if err != nil {
		return selector.Assessment{}, err
	}
	cosines, err := x.cosines(ctx, req)
	if ctx.Err() != nil {
		return selector.Assessment{}, ctx.Err()
	}
	if err != nil {
		lexical.Degraded = fmt.Errorf("semantic: searched by words alone: %w", err)
		return lexical, nil
	}
	return fuse(req, lexical, cosines), nil
}

// cosines returns the similarity of each text of the request to each document, and then to any yardsticks.
func (x *index) cosines(ctx context.Context, req *selector.Request) ([][]float32, error) {
	layers, err := x.ready(ctx)
	if err != nil {
		return nil, err
	}
	texts, cosines := make([]string, len(req.Texts)), make([][]float32, len(req.Texts))
	for t, text := range req.Texts {
		texts[t], cosines[t] = x.QueryPrefix+shorten(text), make([]float32, 0, len(req.Scores[t]))
	}
	queries, err := x.embed(ctx, texts, x.Timeout)
	if err != nil {
		return nil, fmt.Errorf("embedding the operation: %w", err)
	}
	for _, vectors := range layers {
		for _, vector := range vectors {
			for t, query := range queries {
				if err := x.sameLength(vector, query); err != nil {
					return nil, err
				}
				cosines[t] = append(cosines[t], dot(query, vector))
			}
		}
	}
	return cosines, nil
}
