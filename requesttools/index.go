package requesttools

import (
	"context"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/selector"
)

// An index is everything that is worked out once for one catalog.
type index struct {
	selector *selector.Selector
	provider catalog.Provider // of the selector's catalog
	overview string           // for a caller who sees everything
	tool     *catalog.Entry   // request_tools with that overview
	err      error

	// What a tenant's index was made from.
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
	ix := &index{selector: sel, provider: sel.Catalog(), overview: textOverview(sel.Catalog().Sources(nil))}
	if !static {
		ix.provider = snapshot{ix.provider}
	}
	ix.tool, ix.err = newTool(ix.overview)
	return ix
}

// index returns the current index. A tenant's is made again when either of its parts has changed.
func (t *Toolset) index(ctx context.Context) *index {
	ix := t.current.Load()
	if t.shared == nil {
		return ix
	}
	shared, own := t.shared.index(ctx), t.own.Catalog()
	if shared.err != nil {
		return shared
	}
	if ix == nil || ix.shared != shared || ix.own != own {
		sel, err := shared.selector.With(ctx, own)
		if ix = newIndex(sel, err, isStatic(shared.provider) && isStatic(t.own)); ix.err == nil {
			ix.shared, ix.own = shared, own
			t.current.Store(ix)
		}
	}
	return ix
}
