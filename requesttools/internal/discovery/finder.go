// Package discovery is request_tools without a loop. An operation, tags and what is already loaded go in, and
// tools and the text for the model come out. Package requesttools and its sub-packages are thin doors to it,
// so they all search, preload and speak alike.
//
// Make a [Finder] once for a catalog, and ask for [Finder.Offer] at each step of a conversation.
package discovery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/selector"
)

const defaultMaxSearches = 5

// Options configure the search. The zero value means the defaults.
type Options struct {
	// Policy has the pinned and conditional tools, and who may see which.
	binder.Policy
	// Ranker scores the tools. The default is [selector.Lexical].
	Ranker selector.Ranker
	// MaxPerRequest is the most matches that one search or preload binds, their companions aside. The default is 5.
	MaxPerRequest int
	// MaxTokens is the budget for all the definitions that one search or preload binds. Only a search passes it,
	// for its best match and for exact names. The default is 4,000.
	MaxTokens int
	// MaxSearches is how many replies in a row may only search. The default is 5.
	MaxSearches int
	// Preload binds the tools for the user's message before the model
	// sees it, which saves the round trip of a search.
	Preload bool
	// PreloadThreshold is how confident such a match must be, above 0 and at most 1.
	// The default is the tuning's, or else 0.5. See [selector.Options].
	PreloadThreshold float64
	// Automatic sends the whole catalog, without request_tools, if it is too
	// small for discovery to pay. A conversation's first request decides.
	Automatic bool
}

// A Finder keeps the index of a catalog up to date. It holds nothing of any conversation, and is safe for
// concurrent use.
type Finder struct {
	opts Options
	slot *slot

	// A tenant's finder has the shared finder and the tenant's own tools.
	shared *Finder
	own    catalog.Provider
}

// New indexes tools, and each catalog that later replaces it. [Finder.Open] and [Finder.Wait] report a flaw in opts.
func New(tools catalog.Provider, opts Options) *Finder {
	opts.MaxPerRequest = cmp.Or(opts.MaxPerRequest, selector.DefaultLimit)
	opts.MaxSearches = cmp.Or(opts.MaxSearches, defaultMaxSearches)
	current := new(slot)
	f := &Finder{opts: opts, slot: current}
	switch {
	case tools == nil:
		current.replace(&index{err: errors.New("no catalog")})
	case opts.MaxPerRequest < 0 || opts.MaxTokens < 0 || opts.MaxSearches < 0:
		current.replace(&index{err: errors.New("a limit in the options is negative")})
	default:
		// The watcher must not refer to f, or an abandoned finder would go on indexing for ever.
		indexing := &selector.Options{Ranker: opts.Ranker, PreloadThreshold: opts.PreloadThreshold}
		stop := tools.Watch(func(c *catalog.Catalog) {
			current.replace(buildIndex(context.Background(), c, indexing, isStatic(tools)))
		})
		runtime.AddCleanup(f, func(stop func()) { stop() }, stop)
	}
	return f
}

// With returns a finder for f's tools plus a tenant's own, which are indexed on first use.
func (f *Finder) With(own catalog.Provider) *Finder {
	if own == nil {
		return f
	}
	return &Finder{opts: f.opts, slot: f.slot.newTenant(), shared: f, own: own}
}

// Wait returns once the current catalog is fully indexed, or says why it cannot be.
// If indexing has failed, as when a model could not be downloaded, it tries once more.
func (f *Finder) Wait(ctx context.Context) error {
	f.retry(ctx)
	ix := f.index(ctx)
	err := ix.err
	if err == nil {
		err = ix.selector.Wait(ctx)
	}
	if err != nil {
		return fmt.Errorf("requesttools: %w", err)
	}
	return nil
}

// Open applies the policy to the caller in ctx, and returns that caller's search at one step. It is quick.
// A door that keeps no conversation passes a step that has only a Mode.
func (f *Finder) Open(ctx context.Context, step binder.Step) (*Search, error) {
	ix := f.index(ctx)
	if ix.err != nil {
		return nil, fmt.Errorf("requesttools: %w", ix.err)
	}
	offer, err := binder.Tools{Catalog: ix.provider, Policy: f.opts.Policy}.Offer(ctx, step)
	if err != nil {
		return nil, err
	}
	callThrough, _ := ctx.Value(callThroughKey{}).(func(*catalog.Entry) string)
	return &Search{offer: offer, callThrough: callThrough, opts: &f.opts, index: ix, step: step}, nil
}

type callThroughKey struct{}

// WithCallThrough returns a context in which a search in dispatch mode names another function than call_tool
// to call a tool through. It is for a door that reaches the finder only through a toolset.
func WithCallThrough(ctx context.Context, name func(*catalog.Entry) string) context.Context {
	return context.WithValue(ctx, callThroughKey{}, name)
}
