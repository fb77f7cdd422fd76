package transport

import (
	"cmp"
	"context"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/toolcrib/toolcrib/internal/digest"
	"github.com/toolcrib/toolcrib/selector"
)

// maxResults is how many results of searches and preloads a transport remembers, for all its indexes together.
const maxResults = 1 << 15

// A memo remembers what was found, since each request repeats all the searches and preloads of its history.
// It holds a fingerprint of each query, and none of its text.
type memo struct {
	results *lru.Cache[memoKey, selector.Result]
}

// A memoKey leaves out the parts of a query that are the same throughout one index.
type memoKey struct {
	index uint64
	query string
}

func newMemo() memo {
	results, _ := lru.New[memoKey, selector.Result](maxResults) // It fails only for a size below 1.
	return memo{results}
}

// find returns the result of a query in the index with this number. A fallback of the ranker's is an error.
func (m memo) find(ctx context.Context, index uint64, sel *selector.Selector, q selector.Query) (selector.Result, error) {
	key := memoKey{index, digest.Of(append([]string{q.Text}, q.Tags...)...)}
	result, known := m.results.Get(key)
	if !known {
		var err error
		if result, err = sel.Select(ctx, q); err != nil || result.Degraded != nil {
			return selector.Result{}, cmp.Or(err, result.Degraded)
		}
		m.results.Add(key, result)
	}
	result.Matches = slices.Clone(result.Matches) // The search marks which of them it binds.
	return result, nil
}

// forget drops the results of an index, which would keep its tools in memory.
func (m memo) forget(index uint64) {
	for _, key := range m.results.Keys() {
		if key.index == index {
			m.results.Remove(key)
		}
	}
}
