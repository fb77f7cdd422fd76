package transport

import (
	"context"
	"math"
	"strings"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/toolcrib/toolcrib/internal/protocol"
)

// maxHeldBytes is the memory that a transport's lists of tools may hold, with their indexes and results.
const maxHeldBytes = 64 << 20

// An indexCache has the indexes of the lists of tools that were used most recently. An index is found only by its
// whole list, byte for byte, and a shared tool only by its whole definition. So a request can be given nothing but
// what it has sent itself.
type indexCache struct {
	opts *Options

	mu    sync.Mutex
	lists *simplelru.LRU[listKey, *list]
	// tools has the prepared tools of those lists, by fingerprint.
	tools map[string]*preparedTool
	// bytes estimates the memory of both.
	bytes int
}

type listKey struct {
	api  *api
	json string
	// alsoStaying names tools that a conversation needs declared, with spaces between. Most have none.
	alsoStaying string
}

// A list is one list of tools in the cache.
type list struct {
	indexing task[*index]

	// The cache's lock guards the rest. bytes is the memory that the list does not share.
	index   *index
	bytes   int
	evicted bool
}

func newIndexCache(opts *Options) *indexCache {
	c := &indexCache{opts: opts, tools: map[string]*preparedTool{}}
	c.lists, _ = simplelru.NewLRU(math.MaxInt, func(_ listKey, l *list) { // It fails only for a size below 1.
		l.evicted = true
		c.bytes -= l.bytes
		c.release(l.index)
	})
	return c
}

// get returns the index of a request's tools. Requests with the same list share the work.
func (c *indexCache) get(ctx context.Context, api *api, app *protocol.AppRequest) (*index, error) {
	key := listKey{api: api, json: app.Tools}
	ix, err := c.findOrAdd(key).indexing.result(ctx)
	if err != nil {
		return nil, err
	}
	if key.alsoStaying = ix.alsoStaying(app); key.alsoStaying != "" {
		return c.findOrAdd(key).indexing.result(ctx)
	}
	return ix, nil
}

func (c *indexCache) findOrAdd(key listKey) *list {
	c.mu.Lock()
	defer c.mu.Unlock()
	if l, ok := c.lists.Get(key); ok {
		return l
	}
	// These may be parts of the body, and would keep the messages in memory.
	key.json, key.alsoStaying = strings.Clone(key.json), strings.Clone(key.alsoStaying)
	l := new(list)
	l.indexing.do = func(ctx context.Context) (*index, error) {
		ix, err := newIndex(ctx, key, c.opts, c.preparedTool)
		if err != nil {
			return nil, err
		}
		return c.keep(l, ix), nil
	}
	c.lists.Add(key, l)
	c.charge(l, listBytes+len(key.json))
	return l
}

// preparedTool returns the tool with this fingerprint, or nil.
func (c *indexCache) preparedTool(fingerprint string) *preparedTool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.tools[fingerprint]
}

// keep makes ix the index of l, unless an attempt that was stopped too late has given it one. It returns l's index.
func (c *indexCache) keep(l *list, ix *index) *index {
	size := ix.bytes() // It reads every tool, so it comes before the lock.
	c.mu.Lock()
	defer c.mu.Unlock()
	if l.index != nil {
		return l.index
	}
	ix.memo = newMemo(func(bytes int) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.charge(l, bytes)
	})
	if l.evicted {
		return ix
	}
	l.index = ix
	for _, tool := range ix.prepared {
		if tool.lists++; tool.lists == 1 {
			c.tools[tool.fingerprint] = tool
			c.bytes += tool.bytes()
		}
	}
	c.charge(l, size)
	return ix
}

// release lets go of what an evicted index shares, and of its unfinished work. ix may be nil.
func (c *indexCache) release(ix *index) {
	if ix == nil {
		return
	}
	if ix.ranking != nil {
		ix.ranking.stop()
	}
	for _, tool := range ix.prepared {
		if tool.lists--; tool.lists > 0 {
			continue
		}
		c.bytes -= tool.bytes()
		if c.tools[tool.fingerprint] == tool { // Two lists may have prepared it at the same time.
			delete(c.tools, tool.fingerprint)
		}
	}
}

// charge adds to the memory of l, and makes room. The latest list stays even if it is over the limit by itself,
// since each of its requests would otherwise index it again.
func (c *indexCache) charge(l *list, bytes int) {
	if l.evicted {
		return
	}
	l.bytes += bytes
	c.bytes += bytes
	for c.bytes > maxHeldBytes && c.lists.Len() > 1 {
		c.lists.RemoveOldest()
	}
}
