package transport

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	// maxIndexes is how many lists of tools stay indexed, and maxIndexedBytes how much JSON they may have together.
	maxIndexes      = 256
	maxIndexedBytes = 64 << 20
)

// An indexCache has the indexes of the lists of tools that were used most recently. An index is found only by its
// whole list, byte for byte, so a request can be given nothing but its own tools.
type indexCache struct {
	memo memo

	mu      sync.Mutex
	entries *simplelru.LRU[indexKey, *indexing]
	bytes   int
	started uint64
}

type indexKey struct {
	api  *api
	list string
}

// An indexing is an index that may still be in the making. Its outcome is set once done is closed.
type indexing struct {
	number uint64
	done   chan struct{}
	index  *index
	err    error
}

func newIndexCache() *indexCache {
	c := &indexCache{memo: newMemo()}
	c.entries, _ = simplelru.NewLRU(maxIndexes, func(key indexKey, evicted *indexing) { // It fails only for a size below 1.
		c.bytes -= len(key.list)
		c.memo.forget(evicted.number)
	})
	return c
}

// get returns the complete index of a list of tools. Requests with the same list share the work, which goes on
// if they give up, so that a retry finds it further along.
func (c *indexCache) get(ctx context.Context, api *api, list string, opts *Options) (*index, error) {
	entry := c.findOrStart(indexKey{api, list}, opts)
	select {
	case <-entry.done:
		return entry.index, entry.err
	case <-ctx.Done():
		return nil, fmt.Errorf("transport: waiting for the tools to be indexed: %w", context.Cause(ctx))
	}
}

func (c *indexCache) findOrStart(key indexKey, opts *Options) *indexing {
	c.mu.Lock()
	defer c.mu.Unlock()
	if entry, ok := c.entries.Get(key); ok {
		return entry
	}
	key.list = strings.Clone(key.list) // It is a part of the body, and would keep the messages in memory.
	c.started++
	entry := &indexing{number: c.started, done: make(chan struct{})}
	c.entries.Add(key, entry)
	c.bytes += len(key.list)
	for c.bytes > maxIndexedBytes {
		c.entries.RemoveOldest()
	}
	go func() {
		defer close(entry.done)
		if entry.index, entry.err = newIndex(key.api, key.list, opts); entry.err != nil {
			c.drop(key, entry) // The next request tries again.
			return
		}
		entry.index.memo, entry.index.number = c.memo, entry.number
	}()
	return entry
}

func (c *indexCache) drop(key indexKey, entry *indexing) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if current, _ := c.entries.Peek(key); current == entry {
		c.entries.Remove(key)
	}
}
