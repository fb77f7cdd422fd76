package binder

import (
	"context"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/catalog"
)

// A Toolset says which tools a caller has. It must be safe for concurrent use.
type Toolset interface {
	// Offer is called before each request and again before calls run, so it
	// should be quick. Its error stops the step, with the history untouched.
	Offer(ctx context.Context, step Step) (Offer, error)
}

// An Offer is what a [Toolset] provides at one moment. Tools are named by ID.
type Offer struct {
	// Catalog holds the tools that can be bound, and Visible picks the caller's.
	Catalog *catalog.Catalog
	Visible catalog.Filter
	// Fixed are the toolset's own tools. A conversation keeps the description that it first sent.
	Fixed []*catalog.Entry
	// Pinned are declared for as long as they are offered, and never evicted.
	Pinned []string
	// Bind are bound before this request, as if by a handler.
	Bind []string
	// Notice is news of the sources. The model reads it whenever it changes,
	// so any text in it that the app did not write must be quoted.
	Notice string
	// Advise, if set, tells a model that called a name which is not declared
	// how to recover. It must treat hidden and unknown names alike.
	Advise func(name string) string

	// waiting holds, in order, the IDs of the caller's tools whose condition does
	// not hold. [ModeAllowed] declares them, so that the cache is kept when it does.
	waiting []string
}

// lookup returns the visible tool with this ID, or nil.
func (o Offer) lookup(id string) *catalog.Entry {
	if e := o.fixed(id); e != nil {
		return e
	}
	if e := o.Catalog.Lookup(id); e != nil && o.Visible.Allows(e) {
		return e
	}
	return nil
}

// named returns the visible tool with this wire name, or nil.
func (o Offer) named(name string) *catalog.Entry {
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

// sourceDown reports whether a visible tool's source is unavailable. The source may not have listed it yet.
func (o Offer) sourceDown(id string) bool {
	e := o.Catalog.Lookup(id)
	if e != nil {
		return o.Visible.Allows(e) && slices.Contains(o.Catalog.Unavailable(nil), e.Source())
	}
	return slices.ContainsFunc(o.Catalog.Unavailable(o.Visible), func(source string) bool {
		return strings.HasPrefix(id, source+"/")
	})
}
