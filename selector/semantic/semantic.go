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
	"time"

	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/internal/hybrid"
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

// New returns the hybrid ranker, which is safe for concurrent use. Use one for all versions of a catalog,
// since it remembers their vectors. A faulty option is reported by [selector.New].
//
// An embedder that is slow or fails during indexing is no error. Searches are degraded until the tools have their
// vectors, and each starts another attempt in the background unless one is under way.
// [selector.Selector.Wait] waits for the vectors.
func New(embedder Embedder, opts *Options) selector.Ranker {
	opts = cmp.Or(opts, &Options{})
	if embedder == nil {
		return faulty{errors.New("semantic: the embedder is nil")}
	}
	if opts.Timeout < 0 || opts.BatchTimeout < 0 || opts.BatchSize < 0 {
		return faulty{errors.New("semantic: Timeout, BatchTimeout and BatchSize must not be negative")}
	}
	timeout := cmp.Or(opts.Timeout, 2*time.Second)
	return hybrid.New(embedder, hybrid.Config{
		Name:          "semantic",
		CacheDir:      opts.CacheDir,
		IndexTimeout:  timeout,
		SearchTimeout: timeout,
		BatchTimeout:  cmp.Or(opts.BatchTimeout, time.Minute),
		BatchSize:     cmp.Or(opts.BatchSize, 32),
		QueryPrefix:   opts.QueryPrefix,
		ToolPrefix:    opts.ToolPrefix,
	})
}

// faulty is a ranker that only reports what was wrong with its options.
type faulty struct{ err error }

func (f faulty) Index(context.Context, []selector.Document) (selector.Index, error) {
	return nil, f.err
}
