package selector

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/toolcrib/toolcrib/catalog"
)

// Options configures a [Selector]. Nil and the zero value both mean the defaults.
type Options struct {
	// Ranker scores the tools. Nil means [Lexical].
	Ranker Ranker
	// PreloadThreshold is the [Match].Confidence from which a match is confident, and so is preloaded. It is above 0
	// and at most 1. Raise it if small talk gets tools, and lower it if too many requests still need a search.
	// Zero means the one that the catalog's tuning has for this ranker, or else [DefaultPreloadThreshold].
	PreloadThreshold float64
}

// Selector finds the tools of one catalog that suit an operation. It never changes and is safe for
// concurrent use; searches share no lock.
type Selector struct {
	catalog                        *catalog.Catalog
	index                          Index
	layers                         []*layer
	size                           int
	givenThreshold, tunedThreshold float64    // for preload; 0 if there is none
	searches                       *sync.Pool // of *search, shared with every selector made by With
}

// New indexes a catalog.
func New(ctx context.Context, cat *catalog.Catalog, opts *Options) (*Selector, error) {
	if cat == nil {
		return nil, errors.New("selector: the catalog is nil")
	}
	opts = cmp.Or(opts, &Options{})
	if !(opts.PreloadThreshold >= 0 && opts.PreloadThreshold <= 1) {
		return nil, fmt.Errorf("selector: PreloadThreshold runs from 0 to 1, and cannot be %v", opts.PreloadThreshold)
	}
	ranker := opts.Ranker
	if ranker == nil {
		ranker = Lexical()
	}
	empty := &Selector{
		givenThreshold: opts.PreloadThreshold,
		searches:       &sync.Pool{New: newSearch},
	}
	return empty.grow(ctx, cat, ranker.Index)
}

// With returns a selector for the receiver's catalog plus a tenant's own. It indexes only the tenant's tools,
// on the scale of the shared ones, and leaves the receiver as it is.
func (s *Selector) With(ctx context.Context, own *catalog.Catalog) (*Selector, error) {
	if own == nil || own.Len() == 0 {
		return s, nil
	}
	both, err := s.catalog.With(own)
	if err != nil {
		return nil, fmt.Errorf("selector: %w", err)
	}
	grown, err := s.grow(ctx, own, s.index.Extend)
	if err != nil {
		return nil, err
	}
	grown.catalog = both
	return grown, nil
}

// grow returns a selector that has cat as one more layer.
func (s *Selector) grow(
	ctx context.Context, cat *catalog.Catalog, index func(context.Context, []Document) (Index, error),
) (*Selector, error) {
	tools := slices.AppendSeq(make([]*catalog.Entry, 0, cat.Len()), cat.All())
	named := make(chan *layer, 1)
	go func() { named <- newLayer(s.size, tools) }()
	docs := documentsOf(cat, tools, newGlossary(s.catalog.Tuning().Synonyms, cat.Tuning().Synonyms))
	idx, err := index(ctx, docs)
	if err != nil {
		return nil, fmt.Errorf("selector: indexing %d tools: %w", len(docs), err)
	}
	grown := &Selector{
		catalog:        cat,
		index:          idx,
		layers:         append(slices.Clip(s.layers), <-named),
		size:           s.size + len(tools),
		searches:       s.searches,
		givenThreshold: s.givenThreshold,
		tunedThreshold: s.tunedThreshold,
	}
	if err := grown.readTunedThreshold(); err != nil {
		return nil, err
	}
	return grown, nil
}

// Wait returns once the index is complete, or says why it cannot be completed. Of our rankers, only the hybrid
// needs it: it may leave a slow embedder to finish in the background, and searches are degraded until then.
func (s *Selector) Wait(ctx context.Context) error {
	if index, ok := s.index.(interface{ Wait(context.Context) error }); ok {
		return index.Wait(ctx)
	}
	return nil
}

// Catalog returns the catalog that the selector searches.
func (s *Selector) Catalog() *catalog.Catalog { return s.catalog }

// Select returns the tools that suit a query, by the rules in the package comment.
// The same catalog and query always give the same result. Finding nothing is not an error.
func (s *Selector) Select(ctx context.Context, q Query) (Result, error) {
	if err := checkSize(q.Text, q.Tags); err != nil {
		return Result{}, err
	}
	return s.with(ctx, q, (*search).run)
}

func checkSize(text string, tags []string) error {
	size := len(text)
	for _, tag := range tags {
		size += len(tag)
	}
	if size > MaxQueryBytes {
		return fmt.Errorf("%w: %d bytes, and the limit is %d", ErrQueryTooLong, size, MaxQueryBytes)
	}
	return nil
}

// with checks a query, and answers it with working memory from the pool.
func (s *Selector) with(ctx context.Context, q Query, answer func(*search, context.Context) (Result, error)) (Result, error) {
	if q.Limit < 0 {
		return Result{}, fmt.Errorf("selector: limit %d is negative", q.Limit)
	}
	if q.MaxTokens < 0 {
		return Result{}, fmt.Errorf("selector: the budget of %d tokens is negative", q.MaxTokens)
	}
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	q.Limit, q.MaxTokens = cmp.Or(q.Limit, DefaultLimit), cmp.Or(q.MaxTokens, DefaultMaxTokens)

	run := s.searches.Get().(*search)
	run.Selector, run.query = s, q
	if len(run.marks) < s.size {
		run.marks = make([]int32, s.size)
	}
	run.place()
	result, err := answer(run, ctx)
	run.Selector, run.query, run.assessment = nil, Query{}, Assessment{}
	clear(run.picks)
	s.searches.Put(run)
	return result, err
}
