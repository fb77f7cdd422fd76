package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sashabaranov/go-openai"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/bleverank"
	"github.com/toolcrib/toolcrib/selector/semantic"
)

// searchFlags say how tools are ranked.
type searchFlags struct {
	Tuning string `group:"Ranking" placeholder:"FILE" help:"A tuning file to lay over the catalog."`
	Ranker string `group:"Ranking" enum:"lexical,bleve,hybrid" default:"lexical" help:"How to score tools: lexical, bleve or hybrid."`

	EmbedURL     string        `group:"Ranking" env:"TOOLCRIB_EMBED_URL" placeholder:"URL" help:"For hybrid: the base URL of an OpenAI-compatible embeddings endpoint. Its key is read from TOOLCRIB_EMBED_API_KEY."`
	EmbedModel   string        `group:"Ranking" env:"TOOLCRIB_EMBED_MODEL" placeholder:"NAME" help:"For hybrid: the embedding model."`
	EmbedCache   string        `group:"Ranking" env:"TOOLCRIB_EMBED_CACHE" placeholder:"DIR" help:"For hybrid: where to keep tools' vectors, or \"off\". The default is in the user's cache folder."`
	EmbedTimeout time.Duration `group:"Ranking" env:"TOOLCRIB_EMBED_TIMEOUT" default:"10s" help:"For hybrid: how long one search waits for the endpoint."`
}

// Validate is called by kong.
func (f *searchFlags) Validate() error {
	if f.Ranker == "hybrid" && (f.EmbedURL == "" || f.EmbedModel == "") {
		return errors.New("--ranker hybrid needs --embed-url and --embed-model, or TOOLCRIB_EMBED_URL and TOOLCRIB_EMBED_MODEL")
	}
	return nil
}

func (f *searchFlags) readTuning() (catalog.Tuning, error) {
	if f.Tuning == "" {
		return nil, nil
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
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(e.life, cancel)()
	vectors, err := e.Embedder.Embed(ctx, texts)
	e.update(int(e.done.Add(int64(len(vectors)))), -1)
	return vectors, err
}
