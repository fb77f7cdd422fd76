package semantic

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/internal/words"
)

// index is the lexical index plus the vectors of each layer of the catalog.
type index struct {
	*ranker
	lexical selector.Index
	layers  []*layer
}

// layer is the vectors of consecutive documents, or what it takes to try for them again.
type layer struct {
	state    atomic.Pointer[layerState]
	retrying atomic.Bool
}

type layerState struct {
	vectors [][]float32
	err     error
	texts   [][]string // kept while err is set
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
	l := new(layer)
	x.fill(ctx, l, texts)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return &index{ranker: x.ranker, lexical: lexical, layers: append(slices.Clip(x.layers), l)}, nil
}

func (x *index) fill(ctx context.Context, l *layer, texts [][]string) {
	if vectors, err := x.toolVectors(ctx, texts); err != nil {
		l.state.Store(&layerState{err: err, texts: texts})
	} else {
		l.state.Store(&layerState{vectors: vectors})
	}
}

// ready returns the vectors of each layer. If some are missing it says why, and tries for them in the background.
func (x *index) ready(ctx context.Context) (layers [][][]float32, err error) {
	for _, l := range x.layers {
		state := l.state.Load()
		layers = append(layers, state.vectors)
		if state.err == nil {
			continue
		}
		err = fmt.Errorf("embedding the tools: %w", state.err)
		if l.retrying.CompareAndSwap(false, true) {
			go func() {
				defer l.retrying.Store(false)
				if latest := l.state.Load(); latest.err != nil {
					x.fill(context.WithoutCancel(ctx), l, latest.texts)
				}
			}()
		}
	}
	return layers, err
}

func (x *index) Score(ctx context.Context, req *selector.Request) (selector.Outcome, error) {
	lexical, err := x.lexical.Score(ctx, req)
	if err != nil {
		return selector.Outcome{}, err
	}
	cosines, err := x.cosines(ctx, req)
	if ctx.Err() != nil {
		return selector.Outcome{}, ctx.Err()
	}
	if err != nil {
		lexical.Degraded = fmt.Errorf("semantic: searched by words alone: %w", err)
		return lexical, nil
	}
	return fuse(req, lexical, cosines), nil
}

// cosines returns the similarity of each text of the request to each document.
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
