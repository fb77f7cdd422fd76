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
	"fmt"
	"runtime"
	"sync/atomic"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/names"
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
	// MaxSearches is how many replies in a row may only search. The default is 5.
	MaxSearches int
	// Preload binds confident matches for the user's message before the model
	// sees it, which saves the round trip of a search.
	Preload bool
	// Automatic sends the whole catalog, without request_tools, if it is too
	// small for discovery to pay. A conversation's first request decides.
	Automatic bool
}

// A Toolset is a [binder.Toolset] with search. It holds nothing of any
// conversation, and is safe for concurrent use. Make one and share it.
type Toolset struct {
	opts    Options
	current *atomic.Pointer[index]
	// For a tenant: the shared toolset, and the tenant's own tools.
	shared *Toolset
	own    catalog.Provider
}

// New indexes tools, and each catalog that later replaces it. A flaw in opts
// is reported by the first run.
func New(tools catalog.Provider, opts *Options) *Toolset {
	t := &Toolset{current: new(atomic.Pointer[index])}
	if opts != nil {
		t.opts = *opts
	}
	t.opts.MaxPerRequest = cmp.Or(t.opts.MaxPerRequest, selector.DefaultLimit)
	t.opts.MaxSearches = cmp.Or(t.opts.MaxSearches, 5)
	current, ranker := t.current, t.opts.Ranker
	switch {
	case tools == nil:
		current.Store(&index{err: errors.New("no catalog")})
	case t.opts.MaxPerRequest < 0 || t.opts.MaxSearches < 0:
		current.Store(&index{err: errors.New("a limit in the options is negative")})
	default:
		stop := tools.Watch(func(c *catalog.Catalog) {
			sel, err := selector.New(context.Background(), c, &selector.Options{Ranker: ranker})
			current.Store(newIndex(sel, err, isStatic(tools)))
		})
		runtime.AddCleanup(t, func(stop func()) { stop() }, stop)
	}
	return t
}

// With returns a toolset for one tenant: t's tools plus the tenant's own,
// whose sources must have other names. Only the tenant's tools are indexed, on
// first use, so keep the result for as long as the tenant is active.
func (t *Toolset) With(own catalog.Provider) *Toolset {
	if own == nil {
		return t
	}
	return &Toolset{opts: t.opts, current: new(atomic.Pointer[index]), shared: t, own: own}
}

// Offer implements [binder.Toolset].
func (t *Toolset) Offer(ctx context.Context, step binder.Step) (binder.Offer, error) {
	ix := t.index(ctx)
	if ix.err != nil {
		return binder.Offer{}, fmt.Errorf("requesttools: %w", ix.err)
	}
	offer, err := binder.Tools{Catalog: ix.provider, Policy: t.opts.Policy}.Offer(ctx, step)
	if err != nil {
		return binder.Offer{}, err
	}
	if t.opts.Automatic && !step.Fixed(toolID) {
		if ids, ok := direct(offer, step, t.opts.MaxPerRequest); ok {
			offer.Pinned = append(offer.Pinned, ids...)
			return offer, nil
		}
	}

	s := &search{opts: &t.opts, index: ix, step: step, offer: offer}
	tool := ix.tool
	if step.Preparing {
		if s.streak() > t.opts.MaxSearches+1 {
			return binder.Offer{}, ErrSearchLimit
		}
		if tool, offer.Notice, err = s.describe(); err != nil {
			return binder.Offer{}, err
		}
		if t.opts.Preload {
			if offer.Bind, err = s.preload(ctx); err != nil {
				return binder.Offer{}, err
			}
		}
	}
	offer.Fixed, offer.Advise = []*catalog.Entry{tool.WithHandler(s.handle)}, s.advise
	return offer, nil
}

const toolID = names.Source + "/" + names.RequestTools

// newTool returns request_tools for these sources. Each step gives it its handler.
func newTool(overview string) (*catalog.Entry, error) {
	c, err := catalog.NewBuilder().Add(names.Source, catalog.Tool{
		Name: names.RequestTools, Description: textDescription(overview), Schema: json.RawMessage(textSchema), ReadOnly: true,
		Handler: func(context.Context, json.RawMessage) (catalog.Result, error) {
			return catalog.Result{}, binder.ErrNotInCall
		},
	}).Build()
	return c.Lookup(toolID), err
}
