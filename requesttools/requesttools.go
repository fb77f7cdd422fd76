// Package requesttools shows a model one function, request_tools, in place of
// a whole catalog. Calling it binds the best matches into the running loop.
//
// Start with [New], and give the result to a [binder.Loop] as its Tools.
package requesttools

import (
	"cmp"
	"context"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/requesttools/internal/discovery"
)

// ErrSearchLimit ends a run whose model goes on searching after it has been
// told to stop. A new message from the user lets the conversation go on.
var ErrSearchLimit = discovery.ErrSearchLimit

// Options configure a [Toolset]. Nil and the zero value mean the defaults. Follow the link for each field.
//
//   - Policy, which is embedded, has the pinned and conditional tools, and who may see which.
//   - Ranker scores the tools.
//   - MaxPerRequest, MaxTokens and MaxSearches limit what a search binds, and how often the model may search.
//   - Preload and PreloadThreshold bind the tools for the user's message before the model sees it.
//   - Automatic sends a small catalog whole.
type Options = discovery.Options

// A SearchEvent is the [binder.Event] of one search or preload. It has the Operation, its Tags and the Matches.
type SearchEvent = discovery.SearchEvent

// A UseEvent is the [binder.Event] of a search whose tools the model has called with success. It has the Operation,
// its Tags and the ToolIDs that were called. That makes a labelled case, which package record can save.
type UseEvent = discovery.UseEvent

// A Toolset is a [binder.Toolset] with search. It holds nothing of any
// conversation, and is safe for concurrent use. Make one and share it.
type Toolset struct {
	finder *discovery.Finder
}

// New indexes tools, and each catalog that later replaces it. It returns when the
// ranker does, so a first use of package localrank downloads its model here.
// A failure, or a flaw in opts, is reported by [Toolset.Wait] and by the first run.
func New(tools catalog.Provider, opts *Options) *Toolset {
	return &Toolset{discovery.New(tools, *cmp.Or(opts, &Options{}))}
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
	return t.finder.Offer(ctx, step, discovery.Door{})
}
