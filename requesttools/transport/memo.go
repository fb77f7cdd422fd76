package transport

import (
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/toolcrib/toolcrib/requesttools/internal/discovery"
	"github.com/toolcrib/toolcrib/selector"
)

// maxResults is how many results of searches and preloads an index remembers.
const maxResults = 1 << 15

// A memo remembers what was found in one index, since each request repeats all the searches and preloads of its
// history. It holds a fingerprint of each query, and none of its text.
type memo struct {
	results *lru.Cache[string, selector.Result]
	// charge is told how many bytes the memo has gained or lost.
	charge func(bytes int)
}

func newMemo(charge func(bytes int)) memo {
	// This fails only for a size below 1.
	results, _ := lru.NewWithEvict(maxResults, func(_ string, r selector.Result) { charge(-bytesOfResult(r)) })
	return memo{results, charge}
}

// find returns the result of a query, and calls search only if it is new. A degraded result is not remembered.
func (m memo) find(q discovery.Question, search func() (selector.Result, error)) (selector.Result, error) {
	key := q.Key()
	result, known := m.results.Get(key)
	if !known {
		var err error
		if result, err = search(); err != nil || result.Degraded != nil {
			return result, err
		}
		if had, _ := m.results.ContainsOrAdd(key, result); !had {
			m.charge(bytesOfResult(result))
		}
	}
	return result, nil
}
