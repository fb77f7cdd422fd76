// Package hybrid is the ranker that adds closeness of meaning to the lexical score. Packages semantic and
// localrank each give it an embedder. Start with [New].
package hybrid

import (
	"context"
	"fmt"
	"os"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/internal/vectorcache"
)

// Embedder turns texts into vectors. The type of the same name in package semantic states the contract.
type Embedder interface {
	Embed(ctx context.Context, texts []string) ([][]float32, error)
	Model() string
}

// Config is a ranker's settings. A timeout of zero means no limit.
type Config struct {
	// Name is the package that errors are reported under.
	Name string
	// TunedAs is the model's name in tuning files, if that is not the embedder's own.
	TunedAs string
	// CacheDir keeps tools' vectors across restarts, unless it is empty.
	CacheDir string
	// CacheBytes is the size that CacheDir is pruned to. Zero means the cache's default.
	CacheBytes int64
	// IndexTimeout is how long indexing waits for the vectors before it goes on in the background.
	// Without a limit, indexing fails if the embedder does.
	IndexTimeout time.Duration
	// SearchTimeout is how long a search waits for the embedder before it answers by words alone.
	SearchTimeout time.Duration
	// BatchTimeout is how long one batch of tools' vectors may take.
	BatchTimeout time.Duration
	// BatchSize is the most texts in one call to the embedder. It must be positive.
	BatchSize int
	// QueryPrefix and ToolPrefix go before each text.
	QueryPrefix, ToolPrefix string
	// Progress, unless it is nil, is told after each batch how many of the tools' texts have been embedded.
	Progress func(done, total int)
}

// remembered is how many vectors of tools stay in memory, so that a changed catalog embeds only what changed.
const remembered = 1 << 15

// New returns a hybrid ranker, which is safe for concurrent use.
func New(embedder Embedder, config Config) selector.Ranker {
	r := &ranker{embedder: embedder, Config: config}
	r.memory, _ = lru.New[vectorcache.Key, []float32](remembered) // fails only for a size below 1
	return r
}

type ranker struct {
	Config
	embedder Embedder
	memory   *lru.Cache[vectorcache.Key, []float32]
}

func (r *ranker) Index(ctx context.Context, docs []selector.Document) (selector.Index, error) {
	if r.CacheDir != "" {
		if err := os.MkdirAll(r.CacheDir, 0o700); err != nil {
			return nil, fmt.Errorf("%s: the cache folder: %w", r.Name, err)
		}
	}
	lexical, err := selector.Lexical().Index(ctx, nil)
	if err != nil {
		return nil, err
	}
	return (&index{ranker: r, lexical: lexical}).Extend(ctx, docs)
}
