// Package semantic is the hybrid ranker: it adds what an embedding model makes of a request to the lexical
// ranker's score, and so finds tools that share no word with it.
//
// Start with [New] and [OpenAI]. The embedder is sent the text of each tool and of each operation.
// If it fails or is slow, searches are answered by words alone, and [selector.Result].Degraded says why.
package semantic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/internal/vectorcache"
)

// Options configures the ranker. Nil and the zero value both mean the defaults.
type Options struct {
	// CacheDir is a folder that keeps tools' vectors across restarts. Processes may share it, and it may be
	// deleted at any time. Operations are never written there. Empty means that vectors stay in memory.
	CacheDir string
	// Timeout is how long a search waits for the embedder before it answers by words alone, and how long
	// indexing waits before it goes on in the background. Zero means 2 seconds.
	Timeout time.Duration
	// BatchTimeout is how long one batch of tools' vectors may take. Zero means 1 minute.
	BatchTimeout time.Duration
	// BatchSize is the most texts in one call to the embedder. Zero means 32.
	BatchSize int
	// QueryPrefix and ToolPrefix go before each text, for models that were trained with such as "query: ".
	QueryPrefix, ToolPrefix string
}

// remembered is how many vectors of tools stay in memory, so that a changed catalog embeds only what changed.
const remembered = 1 << 15

// New returns the hybrid ranker, which is safe for concurrent use. Use one for all versions of a catalog,
// since it remembers their vectors. A faulty option is reported by [selector.New].
//
// An embedder that is slow or fails during indexing is no error. Searches are degraded until the tools have their
// vectors, and each starts another attempt in the background unless one is under way.
// [selector.Selector.Wait] waits for the vectors.
func New(embedder Embedder, opts *Options) selector.Ranker {
	r := &ranker{embedder: embedder, Options: *cmp.Or(opts, &Options{})}
	r.Timeout = cmp.Or(r.Timeout, 2*time.Second)
	r.BatchTimeout = cmp.Or(r.BatchTimeout, time.Minute)
	r.BatchSize = cmp.Or(r.BatchSize, 32)
	r.memory, _ = lru.New[vectorcache.Key, []float32](remembered) // fails only for a size below 1
	return r
}

type ranker struct {
	Options
	embedder Embedder
	memory   *lru.Cache[vectorcache.Key, []float32]
}

func (r *ranker) Index(ctx context.Context, docs []selector.Document) (selector.Index, error) {
	if r.embedder == nil {
		return nil, errors.New("semantic: the embedder is nil")
	}
	if r.Timeout < 0 || r.BatchTimeout < 0 || r.BatchSize < 0 {
		return nil, errors.New("semantic: Timeout, BatchTimeout and BatchSize must not be negative")
	}
	if r.CacheDir != "" {
		if err := os.MkdirAll(r.CacheDir, 0o700); err != nil {
			return nil, fmt.Errorf("semantic: the cache folder: %w", err)
		}
	}
	lexical, err := selector.Lexical().Index(ctx, nil)
	if err != nil {
		return nil, err
	}
	return (&index{ranker: r, lexical: lexical}).Extend(ctx, docs)
}
