package discovery

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/selector"
)

// An index is everything that is worked out once for one catalog.
type index struct {
	selector     *selector.Selector
	provider     catalog.Provider  // of the selector's catalog
	overview     overview          // for a caller who sees everything
	tool         *catalog.Entry    // request_tools with that overview
	instructions map[string]string // by source
	// vocabulary is found on first use, since few catalogs have tools with no source.
	vocabulary func() vocabulary
	err        error
	// rebuild tries again. It is set if err may pass.
	rebuild func(context.Context) *index

	// A tenant's index records what it was made from.
	shared *index
	own    *catalog.Catalog
}

// snapshot is one moment of a live catalog. Unlike a static catalog, it may lack a pinned tool.
type snapshot struct{ catalog.Provider }

func isStatic(p catalog.Provider) bool {
	_, static := p.(*catalog.Catalog)
	return static
}

func newIndex(sel *selector.Selector, err error, static bool) *index {
	if err != nil {
		return &index{err: err}
	}
	vocabulary := sync.OnceValue(func() vocabulary { return vocabularyOf(sel.Catalog()) })
	ix := &index{selector: sel, provider: sel.Catalog(), vocabulary: vocabulary, instructions: instructionsOf(sel.Catalog())}
	ix.overview = ix.overviewOf(nil)
	if !static {
		ix.provider = snapshot{ix.provider}
	}
	ix.tool, ix.err = newTool(ix.overview)
	return ix
}

// buildIndex indexes a shared catalog.
func buildIndex(ctx context.Context, cat *catalog.Catalog, opts *selector.Options, static bool) *index {
	sel, err := selector.New(ctx, cat, opts)
	ix := newIndex(sel, err, static)
	if err != nil {
		ix.rebuild = func(ctx context.Context) *index { return buildIndex(ctx, cat, opts, static) }
	}
	return ix
}

// retry indexes the shared catalog again if that has failed. A newer catalog that arrives meanwhile wins.
func (f *Finder) retry(ctx context.Context) {
	if f.shared != nil {
		f.shared.retry(ctx)
	} else if failed := f.slot.current.Load(); failed.rebuild != nil {
		f.slot.current.CompareAndSwap(failed, failed.rebuild(ctx))
	}
}

// A slot holds the current index of a finder, and knows the slots of the finder's tenants.
type slot struct {
	current atomic.Pointer[index]
	tenants sync.Map // The keys are of type weak.Pointer[slot], so that a tenant that is dropped can be collected.
}

// newTenant returns an empty slot for an index that will be built on the one in s.
func (s *slot) newTenant() *slot {
	tenant := new(slot)
	key := weak.Make(tenant)
	s.tenants.Store(key, nil)
	runtime.AddCleanup(tenant, func(key weak.Pointer[slot]) { s.tenants.Delete(key) }, key)
	return tenant
}

// replace makes ix current, and empties the tenants' slots. Each tenant's index refers to the old one,
// so an idle tenant would otherwise keep a whole copy of the shared catalog in memory.
func (s *slot) replace(ix *index) {
	s.current.Store(ix)
	for key := range s.tenants.Range {
		if tenant := key.(weak.Pointer[slot]).Value(); tenant != nil {
			tenant.replace(nil)
		}
	}
}

// index returns the current index. A tenant's is made again when either of its parts has changed.
func (f *Finder) index(ctx context.Context) *index {
	ix := f.slot.current.Load()
	if f.shared == nil {
		return ix
	}
	shared, own := f.shared.index(ctx), f.own.Catalog()
	if shared.err != nil {
		return shared
	}
	if ix != nil && ix.shared == shared && ix.own == own {
		return ix
	}
	sel, err := shared.selector.With(ctx, own)
	if ix = newIndex(sel, err, isStatic(shared.provider) && isStatic(f.own)); ix.err != nil {
		return ix
	}
	ix.shared, ix.own = shared, own
	f.slot.replace(ix)
	if f.shared.slot.current.Load() != shared {
		f.slot.replace(nil) // The shared index was replaced meanwhile, so this one serves only the present step.
	}
	return ix
}
