package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/catalog"
)

// An Offer is what a toolset provides at one moment. binder.Offer describes its fields.
type Offer struct {
	Catalog      *catalog.Catalog
	Visible      catalog.Filter
	Fixed        []*catalog.Entry
	Pinned, Bind []string
	Notice       string
	Advise       func(name string) string
	// Waiting holds, in order, the IDs of the caller's tools whose condition does
	// not hold. [wire.ModeAllowed] declares them, so that the cache is kept when it does.
	Waiting []string
}

// Lookup returns the visible tool with this ID, or nil.
func (o Offer) Lookup(id string) *catalog.Entry {
	if e := o.fixed(id); e != nil {
		return e
	}
	if e := o.Catalog.Lookup(id); e != nil && o.Visible.Allows(e) {
		return e
	}
	return nil
}

// Named returns the visible tool with this wire name, or nil.
func (o Offer) Named(name string) *catalog.Entry {
	for _, e := range o.Fixed {
		if e.Definition().Name == name {
			return e
		}
	}
	if e := o.Catalog.Named(name); e != nil && o.Visible.Allows(e) {
		return e
	}
	return nil
}

func (o Offer) fixed(id string) *catalog.Entry {
	for _, e := range o.Fixed {
		if e.ID() == id {
			return e
		}
	}
	return nil
}

// Keeps reports whether the tool with this ID is fixed or pinned, and so is due without being bound.
func (o Offer) Keeps(id string) bool { return o.fixed(id) != nil || slices.Contains(o.Pinned, id) }

// SourceDown reports whether a visible tool's source is unavailable. The source may not have listed it yet.
func (o Offer) SourceDown(id string) bool {
	e := o.Catalog.Lookup(id)
	if e != nil {
		return o.Visible.Allows(e) && slices.Contains(o.Catalog.Unavailable(nil), e.Source())
	}
	return slices.ContainsFunc(o.Catalog.Unavailable(o.Visible), func(source string) bool {
		return strings.HasPrefix(id, source+"/")
	})
}

// CheckBindable returns an error unless each of ids is a visible tool, or may be one of a source that is down.
func (o Offer) CheckBindable(ids []string) error {
	for _, id := range ids {
		if o.Lookup(id) == nil && !o.SourceDown(id) {
			return fmt.Errorf(`binder: no visible tool %q to bind; an ID is "source/name"`, id)
		}
	}
	return nil
}
