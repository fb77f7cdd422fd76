package transport

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/requesttools/internal/discovery"
	"github.com/toolcrib/toolcrib/selector"
)

// rankerPatience is how long requests wait for the user's ranker to index a list, before they go by words alone.
const rankerPatience = 15 * time.Second

// newRanking returns the task of indexing a catalog with the user's ranker.
func newRanking(c *catalog.Catalog, opts *Options) *task[*selector.Selector] {
	return &task[*selector.Selector]{patience: rankerPatience, do: func(ctx context.Context) (*selector.Selector, error) {
		ranker := &stoppableRanker{Ranker: opts.Ranker}
		defer ranker.stop()
		sel, err := selector.New(ctx, c, &selector.Options{Ranker: ranker, PreloadThreshold: opts.PreloadThreshold})
		if err == nil {
			err = sel.Wait(ctx)
		}
		return sel, err
	}}
}

// A stoppableRanker makes one index, and can end what the hybrid ranker leaves to the background.
type stoppableRanker struct {
	selector.Ranker
	index selector.Index
}

func (r *stoppableRanker) Index(ctx context.Context, docs []selector.Document) (_ selector.Index, err error) {
	r.index, err = r.Ranker.Index(ctx, docs)
	return r.index, err
}

func (r *stoppableRanker) stop() {
	if index, ok := r.index.(interface{ Stop() }); ok {
		index.Stop()
	}
}

// A searcher runs the searches of one request. Those that the user's ranker cannot answer go by words alone.
type searcher struct {
	memo memo
	// ranked is the selector of the user's ranker. It is nil if there is none, or if it is not ready.
	ranked *selector.Selector

	mu sync.Mutex
	// failure is why that ranker is not asked again in this request. A long history would wait for it at each message.
	failure error
}

// newSearcher waits until the user's ranker has indexed the tools, has failed, or has taken too long.
func (ix *index) newSearcher(ctx context.Context) *searcher {
	s := &searcher{memo: ix.memo}
	if ix.ranking != nil {
		s.ranked, s.failure = ix.ranking.result(ctx)
	}
	return s
}

// find is a [discovery.Door].Select.
func (s *searcher) find(ctx context.Context, byWords *selector.Selector, q discovery.Question) (selector.Result, error) {
	return s.memo.find(q, func() (selector.Result, error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.ranked != nil && s.failure == nil {
			result, err := s.rank(ctx, q)
			if err == nil || errors.Is(err, selector.ErrQueryTooLong) {
				return result, err
			}
			s.failure = err
		}
		result, err := q.Ask(ctx, byWords)
		result.Degraded = s.failure
		return result, err
	})
}

// rank asks the user's ranker. A fallback of its own counts as a failure.
func (s *searcher) rank(ctx context.Context, q discovery.Question) (result selector.Result, err error) {
	defer catchPanic(&err)
	if result, err = q.Ask(ctx, s.ranked); err != nil {
		return result, err
	}
	return result, result.Degraded
}

// degraded returns why the user's ranker was not used throughout, or nil.
func (s *searcher) degraded() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.failure
}
