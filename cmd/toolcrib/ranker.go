package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sashabaranov/go-openai"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/bleverank"
	"github.com/toolcrib/toolcrib/selector/localrank"
	"github.com/toolcrib/toolcrib/selector/semantic"
)

// searchFlags say how tools are ranked.
type searchFlags struct {
	Tuning string `group:"Ranking" placeholder:"FILE" help:"A tuning file to lay over the catalog."`
	Ranker string `group:"Ranking" enum:"lexical,bleve,hybrid" default:"lexical" help:"How to score tools: lexical, bleve or hybrid."`

	EmbedURL     string        `group:"Ranking" env:"TOOLCRIB_EMBED_URL" placeholder:"URL" help:"For hybrid: the base URL of an OpenAI-compatible embeddings endpoint, whose key is read from TOOLCRIB_EMBED_API_KEY. Without it, the model runs in process."`
	EmbedModel   string        `group:"Ranking" env:"TOOLCRIB_EMBED_MODEL" placeholder:"NAME" help:"For hybrid: the endpoint's model or, without --embed-url, a model's folder or one that is downloaded once: english (the default, 91 MB) or multilingual (223 MB)."`
	EmbedCache   string        `group:"Ranking" env:"TOOLCRIB_EMBED_CACHE" placeholder:"DIR" help:"For hybrid: where to keep tools' vectors, or \"off\". The default is in the user's cache folder."`
	EmbedTimeout time.Duration `group:"Ranking" env:"TOOLCRIB_EMBED_TIMEOUT" default:"10s" help:"For hybrid: how long one search waits for the endpoint."`
}

// Validate is called by kong.
func (f *searchFlags) Validate() error {
	if f.Ranker != "hybrid" {
		return nil
	}
	if f.EmbedURL != "" && f.EmbedModel == "" {
		return errors.New("--embed-url needs --embed-model, or TOOLCRIB_EMBED_MODEL")
	}
	if model, _ := f.localModel(); f.EmbedURL == "" && !slices.Contains([]localrank.Model{"", localrank.English, localrank.Multilingual}, model) {
		return fmt.Errorf("--embed-model %q is not a folder, english or multilingual; a model at an endpoint needs --embed-url too", f.EmbedModel)
	}
	return nil
}

// localModel returns what --embed-model names: a folder if there is one, and otherwise a model to download.
func (f *searchFlags) localModel() (model localrank.Model, dir string) {
	if info, err := os.Stat(f.EmbedModel); err == nil && info.IsDir() {
		return "", f.EmbedModel
	}
	return localrank.Model(f.EmbedModel), ""
}

func (f *searchFlags) readTuning() (catalog.Tuning, error) {
	if f.Tuning == "" {
		return catalog.Tuning{}, nil
	}
	return catalog.ReadTuning(f.Tuning)
}

// ranker returns the chosen ranker, which shows its progress until finish is called, and works until ctx ends.
func (f *searchFlags) ranker(ctx context.Context, con *console) (ranker selector.Ranker, finish func()) {
	switch f.Ranker {
	case "lexical":
		return selector.Lexical(), func() {}
	case "bleve":
		return bleverank.New(nil), func() {}
	}
	if f.EmbedURL == "" {
		return f.localRanker(ctx, con)
	}
	return f.endpointRanker(ctx, con)
}

func (f *searchFlags) localRanker(ctx context.Context, con *console) (ranker selector.Ranker, finish func()) {
	downloaded, finishDownload := con.progress("downloading (MB)")
	embedded, finishEmbedding := con.progress("embedding")
	endDownload := sync.OnceFunc(finishDownload)
	opts := &localrank.Options{CacheDir: f.EmbedCache, NoCache: f.EmbedCache == "off"}
	opts.Model, opts.ModelDir = f.localModel()
	opts.Progress = func(p localrank.Progress) {
		if p.Stage == localrank.Embedding {
			endDownload()
			embedded(p.Done, p.Total)
			return
		}
		const megabyte = 1e6
		if p.Done == 0 {
			con.notef("downloading the search model, once (%d MB)", p.Total/megabyte)
		}
		downloaded(p.Done/megabyte, max(p.Total/megabyte, 1))
	}
	return stoppableRanker{localrank.New(opts), ctx}, func() { endDownload(); finishEmbedding() }
}

func (f *searchFlags) endpointRanker(ctx context.Context, con *console) (ranker selector.Ranker, finish func()) {
	url, key := strings.TrimRight(f.EmbedURL, "/"), os.Getenv("TOOLCRIB_EMBED_API_KEY")
	if key == "" && url == openai.DefaultConfig("").BaseURL { // OpenAI's key goes to no other endpoint unasked
		key = os.Getenv("OPENAI_API_KEY")
	}
	config := openai.DefaultConfig(key)
	config.BaseURL = url
	embedder := &watchedEmbedder{life: ctx, Embedder: semantic.OpenAI(config, f.EmbedModel)}
	embedder.update, finish = con.progress("embedding")
	return semantic.New(embedder, &semantic.Options{CacheDir: f.cacheDir(), Timeout: f.EmbedTimeout}), finish
}

func (f *searchFlags) cacheDir() string {
	if f.EmbedCache == "off" {
		return ""
	}
	if dir, err := os.UserCacheDir(); err == nil && f.EmbedCache == "" {
		return filepath.Join(dir, "toolcrib", "embeddings")
	}
	return f.EmbedCache
}

// A watchedEmbedder shows progress, and can be stopped where indexing takes no context.
type watchedEmbedder struct {
	semantic.Embedder
	life   context.Context
	update func(done, total int)
	done   atomic.Int64
}

func (e *watchedEmbedder) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	ctx, release := endingWith(ctx, e.life)
	defer release()
	vectors, err := e.Embedder.Embed(ctx, texts)
	e.update(int(e.done.Add(int64(len(vectors)))), -1)
	return vectors, err
}

// A stoppableRanker can be stopped where indexing takes no context.
type stoppableRanker struct {
	selector.Ranker
	life context.Context
}

func (r stoppableRanker) Index(ctx context.Context, docs []selector.Document) (selector.Index, error) {
	ctx, release := endingWith(ctx, r.life)
	defer release()
	return r.Ranker.Index(ctx, docs)
}

// endingWith returns a context that also ends when life does.
func endingWith(ctx, life context.Context) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(life, cancel)
	return ctx, func() { stop(); cancel() }
}
