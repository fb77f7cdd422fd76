// Package requesttools shows a model one function, request_tools, in place of
// a whole catalog. Calling it binds the best matches into the running loop.
//
// Start with [New], and give the result to a [binder.Loop] as its Tools.
package requesttools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/requesttools/internal/discovery"
	"github.com/toolcrib/toolcrib/selector"
)

// ErrSearchLimit ends a run whose model goes on searching after it has been
// told to stop. A new message from the user lets the conversation go on.
var ErrSearchLimit = errors.New("requesttools: the model keeps searching without calling a tool")

// Options configure a [Toolset]. Nil and the zero value mean the defaults.
type Options struct {
	// Policy has the pinned and conditional tools, and who may see which.
	binder.Policy
	// Ranker scores the tools. The default is [selector.Lexical].
	Ranker selector.Ranker
	// MaxPerRequest is the most tools that one search binds. The default is 5.
	MaxPerRequest int
	// MaxTokens is the budget for the definitions that one search binds. The best
	// match for each need is bound even beyond it. The default is 4,000.
	MaxTokens int
	// MaxSearches is how many replies in a row may only search. The default is 5.
	MaxSearches int
	// Preload binds confident matches for the user's message before the model
	// sees it, which saves the round trip of a search.
	Preload bool
	// PreloadThreshold is how confident such a match must be, above 0 and at most 1.
	// The default is the tuning's, or else 0.5. See [selector.Options].
	PreloadThreshold float64
	// Automatic sends the whole catalog, without request_tools, if it is too
	// small for discovery to pay. A conversation's first request decides.
	Automatic bool
}

// A Toolset is a [binder.Toolset] with search. It holds nothing of any
// conversation, and is safe for concurrent use. Make one and share it.
type Toolset struct {
	finder *discovery.Finder
}

// New indexes tools, and each catalog that later replaces it. It returns when the
// ranker does, so a first use of package localrank downloads its model here.
// A failure, or a flaw in opts, is reported by [Toolset.Wait] and by the first run.
func New(tools catalog.Provider, opts *Options) *Toolset {
	return &Toolset{discovery.New(tools, discovery.Options(*cmp.Or(opts, &Options{})))}
}

// With returns a toolset for one tenant: t's tools plus the tenant's own,
// whose sources must have other names. Only the tenant's tools are indexed, on
// first use, so keep the result for as long as the tenant is active.
func (t *Toolset) With(own catalog.Provider) *Toolset { return &Toolset{t.finder.With(own)} }

// Wait returns once the current catalog is fully indexed, or says why it cannot
// be, as when the ranker's model does not load. After such a failure each call
// tries again. A hybrid ranker may finish a large catalog in the background and
// search by words alone until then, so call Wait at start-up.
func (t *Toolset) Wait(ctx context.Context) error { return t.finder.Wait(ctx) }

// Offer implements [binder.Toolset].
func (t *Toolset) Offer(ctx context.Context, step binder.Step) (binder.Offer, error) {
	search, err := t.finder.Open(ctx, step)
	if err != nil {
		return binder.Offer{}, err
	}
	offer, opts := search.Offer, t.finder.Options()
	if opts.Automatic && !step.Fixed(discovery.ToolID) {
		if ids, ok := search.Direct(); ok {
			offer.Pinned = append(offer.Pinned, ids...)
			return offer, nil
		}
	}
	if step.Preparing && search.Endless() {
		return binder.Offer{}, ErrSearchLimit
	}

	tool, notice, err := search.Tool()
	if err != nil {
		return binder.Offer{}, err
	}
	offer.Fixed = []*catalog.Entry{tool.WithHandler(handler(search))}
	offer.Notice, offer.Advise = notice, search.Advise
	for _, use := range search.Uses() {
		binder.Emit(ctx, UseEvent(use))
	}
	if step.Preparing && opts.Preload {
		found, err := search.Preload(ctx)
		if err != nil {
			return binder.Offer{}, err
		}
		emit(ctx, found)
		offer.Bind = found.IDs()
	}
	return offer, nil
}

// handler returns what runs request_tools in a loop.
func handler(search *discovery.Search) catalog.Handler {
	return func(ctx context.Context, arguments json.RawMessage) (catalog.Result, error) {
		found, err := search.Answer(ctx, arguments)
		if err != nil {
			return catalog.Result{}, err
		}
		emit(ctx, found)
		if err := binder.Bind(ctx, found.IDs()...); err != nil {
			return catalog.Result{}, err
		}
		return catalog.TextResult(found.Text), nil
	}
}

func emit(ctx context.Context, found discovery.Found) {
	if found.Event != nil {
		binder.Emit(ctx, SearchEvent(*found.Event))
	}
}
