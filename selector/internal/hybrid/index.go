package hybrid

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/toolcrib/toolcrib/internal/words"
	"github.com/toolcrib/toolcrib/selector"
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
		for _, text := range yardsticks {
			texts = append(texts, []string{x.ToolPrefix + text})
		}
	}
	// The work outlives ctx only if this call succeeds.
	background, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, abandon)()
	l, first := &layer{docs: len(docs), english: inEnglish(docs, &splitter)}, newAttempt(texts, errUnfinished, abandon)
	l.latest.Store(first)
	go first.run(background, x.ranker)
	var timeout <-chan time.Time
	if x.IndexTimeout > 0 {
		timeout = time.After(x.IndexTimeout)
	}
	select {
	case <-first.done:
	case <-timeout:
	case <-ctx.Done():
	}
	if err := ctx.Err(); err != nil {
		abandon()
		return nil, err
	}
	if x.IndexTimeout == 0 && first.err != nil {
		abandon()
		return nil, x.notEmbedded(first.err)
	}
	return &index{ranker: x.ranker, lexical: lexical, layers: append(slices.Clip(x.layers), l), size: size}, nil
}

// Name is what a tuning file calls this ranker. Each model has confidences of its own.
func (x *index) Name() string { return "hybrid " + cmp.Or(x.TunedAs, x.embedder.Model()) }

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
			return x.notEmbedded(a.err)
		}
	}
	return nil
}

// Stop ends the embedding that is under way in the background. The transport calls it once nobody wants the index.
func (x *index) Stop() {
	for _, l := range x.layers {
		l.latest.Load().stop()
	}
}

func (x *index) notEmbedded(why error) error {
	return fmt.Errorf("%s: embedding the tools: %w", x.Config.Name, why)
}
