// Package encoder turns texts into vectors with a BERT or XLM-RoBERTa sentence-transformers model.
// Start with [Load].
//
// A text's vector depends on nothing but the text and the model's [Model.ID]: not on the texts beside it or the number
// of threads.
package encoder

import (
	"context"
	"fmt"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/toolcrib/toolcrib/selector/internal/encoder/kernel"
)

// passTokens is how many tokens of short texts go through the model together. That spares reading the weights
// once for each text, and keeps the working memory within a processor's cache.
const passTokens = 64

// Model is a loaded model. It never changes and is safe for concurrent use.
type Model struct {
	name          string
	tokenizer     *tokenizer
	maxTokens     int
	firstPosition int
	width         int
	heads         int
	pooling       pooling

	words         wordVectors
	positions     *kernel.Rows // with the embedding of the first token type added
	embeddingNorm kernel.Norm
	layers        []layer

	workspaces sync.Pool
}

// layer is the weights of one transformer layer.
type layer struct {
	queryKeyValue, merge, widen, narrow *kernel.Matrix
	attentionNorm, outputNorm           kernel.Norm
}

// workspace is the working memory of one pass. Each table has a row for each token.
type workspace struct {
	hidden, update, queryKeyValue, wide kernel.Rows
	quantized                           kernel.Quantized
	attention                           kernel.Attention
	// firsts lists the row of each text's first token. It has a few huge values, which leave little precision
	// for the rest, and the other tokens attend to it heavily. Refining it halves the error of a short text.
	firsts []int
}

// Name returns a name that changes with the model's files, and is the same on every processor.
// Tuning files hold thresholds under it.
func (m *Model) Name() string { return m.name }

// ID returns a name that changes with anything that changes the vectors.
func (m *Model) ID() string {
	id := fmt.Sprint(m.name, "-", revision)
	if kernel.Coarse() {
		return id + "-coarse"
	}
	return id
}

// Tokens returns the tokens that the model reads of text. It leaves out the end of one that is too long.
func (m *Model) Tokens(text string) []int32 { return m.tokenizer.tokens(text, m.maxTokens) }

// Embed returns a vector for each text, not scaled to any length. It spreads many texts over the processors,
// and fails only if ctx ends or the model's file can no longer be read.
func (m *Model) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	tokens, vectors := make([][]int32, len(texts)), make([][]float32, len(texts))
	for i, text := range texts {
		tokens[i] = m.Tokens(text)
	}
	var passes errgroup.Group
	passes.SetLimit(runtime.GOMAXPROCS(0))
	for start := 0; start < len(texts) && ctx.Err() == nil; {
		end := start + fitInOnePass(tokens[start:])
		in, out := tokens[start:end], vectors[start:end]
		if len(in) == len(texts) { // a search need not wait for another thread to wake
			return vectors, m.pass(ctx, in, out)
		}
		passes.Go(func() error { return m.pass(ctx, in, out) })
		start = end
	}
	if err := passes.Wait(); err != nil {
		return nil, err
	}
	return vectors, ctx.Err()
}

// fitInOnePass returns how many of the first texts go together, which is at least one.
func fitInOnePass(texts [][]int32) int {
	total := 0
	for i, tokens := range texts {
		if total += len(tokens); total > passTokens {
			return max(i, 1)
		}
	}
	return len(texts)
}

// pass runs texts through the model, and fills in their vectors.
func (m *Model) pass(ctx context.Context, texts [][]int32, vectors [][]float32) error {
	w := m.workspaces.Get().(*workspace)
	defer m.workspaces.Put(w)
	spans, err := m.lookUp(w, texts)
	if err != nil {
		return err
	}
	for i, layer := range m.layers {
		if err := ctx.Err(); err != nil {
			return err
		}
		w.multiply(&w.queryKeyValue, &w.hidden, layer.queryKeyValue)
		for _, span := range spans {
			w.attention.Attend(&w.update, &w.queryKeyValue, span, m.heads)
		}
		if i == len(m.layers)-1 && m.pooling == firstToken {
			w.keepFirstTokens(spans) // Nothing reads the others again.
		}
		w.multiply(&w.update, &w.update, layer.merge)
		w.hidden.AddAndNormalize(&w.update, layer.attentionNorm)

		w.multiply(&w.wide, &w.hidden, layer.widen)
		w.wide.GELU()
		w.multiply(&w.update, &w.wide, layer.narrow)
		w.hidden.AddAndNormalize(&w.update, layer.outputNorm)
	}
	for i, span := range spans {
		vectors[i] = m.pooling.pool(&w.hidden, span)
	}
	return nil
}

// lookUp fills w.hidden with the embeddings of the tokens, and returns the rows of each text.
func (m *Model) lookUp(w *workspace, texts [][]int32) ([]kernel.Span, error) {
	spans, rows := make([]kernel.Span, len(texts)), 0
	w.firsts = w.firsts[:0]
	for i, tokens := range texts {
		w.firsts = append(w.firsts, rows)
		spans[i] = kernel.Span{First: rows, Count: len(tokens)}
		rows += len(tokens)
	}
	w.hidden.Resize(rows, m.width)
	w.update.Resize(rows, m.width)
	for i, tokens := range texts {
		for position, token := range tokens {
			row := spans[i].First + position
			if err := m.words(token, w.hidden.Row(row)); err != nil {
				return nil, err
			}
			copy(w.update.Row(row), m.positions.Row(m.firstPosition+position))
		}
	}
	w.hidden.AddAndNormalize(&w.update, m.embeddingNorm)
	return spans, nil
}

// keepFirstTokens cuts each text down to its first token.
func (w *workspace) keepFirstTokens(spans []kernel.Span) {
	w.hidden.Keep(w.firsts)
	w.update.Keep(w.firsts)
	for i := range spans {
		w.firsts[i], spans[i] = i, kernel.Span{First: i, Count: 1}
	}
}

// multiply applies a linear layer. Out may be the same as in.
func (w *workspace) multiply(out, in *kernel.Rows, weights *kernel.Matrix) {
	w.quantized.Set(in, w.firsts)
	weights.Multiply(out, &w.quantized)
}
