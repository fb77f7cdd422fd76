// Package localrank is the hybrid ranker with its model in process. It finds tools by meaning as well as by
// words, and needs no service, key, cgo or shared library. Start with [New].
//
// The first use downloads a [Model] from the Hugging Face Hub into the user's cache folder,
// unless [Options].ModelDir names a copy. HF_ENDPOINT names a mirror, and HF_HUB_OFFLINE=1 forbids the download.
// No tool or request leaves the process.
//
// # The download
//
// The commit and each file's SHA-256 are pinned. A file gets its name only once it is whole, and processes that start
// together share one download. One that breaks off is resumed, also by the next start. Later starts check the files again,
// and use no network unless one has to be replaced. To limit how long the download may take, index a catalog with
// [selector.New] and a deadline first.
//
//   - With HF_HOME, a new download goes to "toolcrib" in that folder. A copy in the hub's own cache, HF_HUB_CACHE, is used where it is.
//   - HF_TOKEN, or the token that "hf auth login" saved, raises the rate limit. It goes only to the hub or mirror. A limit
//     that lifts within a minute is waited out.
//   - HF_HUB_DOWNLOAD_TIMEOUT is how many seconds the server may be silent. The default is 30.
//
// # Other models
//
// [Options.ModelDir] may be read-only, and holds these files:
//
//   - config.json, with the model type bert or xlm-roberta, gelu and absolute positions.
//   - model.safetensors, with weights in F32, F16 or BF16.
//   - tokenizer.json or else vocab.txt, for WordPiece or for XLM-RoBERTa's Unigram.
//   - modules.json and the pooling's config.json, with mean, first-token or max pooling and no dense layer after it.
//   - Optionally tokenizer_config.json and sentence_bert_config.json, which set the casing and the most tokens in a text.
//
// MPNet and BPE models are refused; serve those through package semantic. Such a folder has no pinned checksum, so a file
// that is cut short or malformed is caught, but one with a changed weight is not. A large vocabulary is read from
// model.safetensors as it is needed. If that file is written over while the program runs, searches go by words alone, and
// [selector.Result].Degraded says why.
//
// # Processors
//
// Weights, and the inputs that they multiply, are rounded to one byte a value. The ranker uses the first of these that the
// processor has: AVX-512 VNNI, AVX-VNNI, AVX2, or NEON with dot products. Any other, or a build with the tag purego, gets
// plain Go. All give the same vectors, bit for bit, except AVX2, which rounds the weights more coarsely. Any replicas can
// share a cache folder.
package localrank

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/internal/encoder"
	"github.com/toolcrib/toolcrib/selector/internal/hybrid"
)

// Options configures the ranker. Nil and the zero value both mean the defaults.
type Options struct {
	// Model is the model to download. Empty means [English]; choose [Multilingual] if users write in other languages.
	Model Model
	// ModelDir is a sentence-transformers folder that holds a BERT or XLM-RoBERTa model. If it is set, it is used in
	// place of Model, and nothing is downloaded.
	ModelDir string
	// QueryPrefix and ToolPrefix go before each text, for models that were trained with such as "query: ".
	QueryPrefix, ToolPrefix string

	// CacheDir is a folder that keeps tools' vectors across restarts. Processes may share it, and it may be
	// deleted at any time. Requests are never written there. Empty means toolcrib/embeddings in the user's
	// cache folder, if that can be made.
	CacheDir string
	// CacheBytes is the size that the cache is pruned to, by dropping the vectors that have gone unused longest.
	// Zero means 1 GiB.
	CacheBytes int64
	// NoCache keeps vectors in memory only.
	NoCache bool

	// IndexTimeout is how long indexing waits for the tools' vectors before it goes on in the background.
	// Until it ends, searches go by words alone and [selector.Result].Degraded says so.
	// Zero means that indexing waits for all of them, so that no search is ever degraded.
	IndexTimeout time.Duration
	// Progress is told how the download and the embedding of tools are going, possibly from several goroutines.
	// If it is nil, a download is announced in one line through the default logger of log/slog.
	Progress func(Progress)
}

// Progress is how far a slow stage has come. It is a plain value.
type Progress struct {
	Stage       Stage
	Done, Total int
}

// Stage is a part of indexing that can take a while.
type Stage string

// The stages, in their order. One that has nothing to do is not reported.
const (
	Downloading Stage = "downloading" // counts bytes
	Embedding   Stage = "embedding"   // counts texts
)

// batchSize is enough texts to keep many processors busy, and few enough that progress is seen and saved.
const batchSize = 128

// New returns the ranker, which is safe for concurrent use. Use one for all catalogs and all their versions, since
// it holds the model and remembers vectors.
//
// New itself does nothing slow. The model is fetched and loaded when a catalog is first indexed, as by
// [selector.New]. That call fails if the model cannot be had, is damaged or is not supported, and the next one
// tries again.
func New(opts *Options) selector.Ranker {
	return &ranker{opts: *cmp.Or(opts, &Options{}), starting: make(chan struct{}, 1)}
}

type ranker struct {
	opts Options
	// starting is a lock on hybrid, as a channel so that a caller can stop waiting for it.
	starting chan struct{}
	hybrid   selector.Ranker // nil until the model has loaded
}

func (r *ranker) Index(ctx context.Context, docs []selector.Document) (selector.Index, error) {
	started, err := r.start(ctx)
	if err != nil {
		return nil, fmt.Errorf("localrank: %w", err)
	}
	return started.Index(ctx, docs)
}

// start returns the hybrid ranker, and first loads its model if no call has done so yet.
func (r *ranker) start(ctx context.Context) (selector.Ranker, error) {
	if r.opts.CacheBytes < 0 || r.opts.IndexTimeout < 0 {
		return nil, errors.New("CacheBytes and IndexTimeout must not be negative")
	}
	select {
	case r.starting <- struct{}{}:
		defer func() { <-r.starting }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if r.hybrid != nil {
		return r.hybrid, nil
	}
	model, err := r.loadModel(ctx)
	if err != nil {
		return nil, err
	}
	r.hybrid = hybrid.New(embedder{model}, hybrid.Config{
		Name:         "localrank",
		TunedAs:      model.Name(),
		CacheDir:     r.cacheDir(),
		CacheBytes:   r.opts.CacheBytes,
		IndexTimeout: r.opts.IndexTimeout,
		BatchSize:    batchSize,
		QueryPrefix:  r.opts.QueryPrefix,
		ToolPrefix:   r.opts.ToolPrefix,
		Progress:     func(done, total int) { r.report(Progress{Embedding, done, total}) },
	})
	return r.hybrid, nil
}

func (r *ranker) report(p Progress) {
	if r.opts.Progress != nil {
		r.opts.Progress(p)
	}
}

// cacheDir returns the folder for vectors, or nothing. A program on a read-only disk goes without the default one.
func (r *ranker) cacheDir() string {
	if r.opts.NoCache {
		return ""
	}
	if r.opts.CacheDir != "" {
		return r.opts.CacheDir
	}
	cache, err := os.UserCacheDir()
	dir := filepath.Join(cache, "toolcrib", "embeddings")
	if err != nil || os.MkdirAll(dir, 0o700) != nil {
		return ""
	}
	return dir
}

// embedder is a model as the hybrid ranker wants it.
type embedder struct{ model *encoder.Model }

func (e embedder) Model() string { return e.model.ID() }

func (e embedder) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	return e.model.Embed(ctx, texts)
}
