package binder

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/toolcrib/toolcrib/catalog"
)

// Tools is a [Toolset] without search. The model gets the pinned tools, the
// conditional ones that hold, and those that the app or a handler binds.
type Tools struct {
	Catalog catalog.Provider
	// All pins every visible tool.
	All bool
	Policy
}

// A Policy says who gets which tools, by ID. It must not change once in use.
type Policy struct {
	// Pinned tools are in every request.
	Pinned []string
	// When makes tools conditional: each is declared while its condition
	// holds, and hidden, also from search, while it does not.
	When map[string]Condition
	// Visible returns the tools that the caller in ctx may see. A hidden tool
	// is never found, named or run. If Visible is nil, all are visible; a nil
	// filter from it is an error.
	Visible func(ctx context.Context) (catalog.Filter, error)
}

// A Condition decides, before each request and call, whether a tool is offered.
type Condition func(ctx context.Context, step Step) (bool, error)

// Offer implements [Toolset].
func (t Tools) Offer(ctx context.Context, step Step) (Offer, error) {
	if t.Catalog == nil {
		return Offer{}, errors.New("binder: the toolset has no catalog")
	}
	offer := Offer{Catalog: t.Catalog.Catalog(), Pinned: slices.Clone(t.Pinned)}
	conditional := slices.Sorted(maps.Keys(t.When))
	if step.First {
		if err := t.checkIDs(offer, slices.Concat(t.Pinned, conditional)); err != nil {
			return Offer{}, err
		}
	}
	if t.Visible != nil {
		var err error
		if offer.Visible, err = t.Visible(ctx); err != nil {
			return Offer{}, fmt.Errorf("binder: visibility: %w", err)
		} else if offer.Visible == nil { // such as from a map that lacks the caller's role
			return Offer{}, errors.New("binder: visibility: Visible returned a nil filter; to show every tool, return one that allows all")
		}
	}
	withheld := map[string]bool{}
	for _, name := range step.hosted { // the provider would refuse two tools of one name
		if e := offer.Catalog.Named(name); e != nil {
			withheld[e.ID()] = true
		}
	}
	for _, id := range conditional {
		switch holds, err := t.When[id](ctx, step); {
		case err != nil:
			return Offer{}, fmt.Errorf("binder: condition of %q: %w", id, err)
		case holds:
			offer.Pinned = append(offer.Pinned, id)
		default:
			withheld[id] = true
		}
	}
	if visible := offer.Visible; len(withheld) > 0 {
		offer.Visible = func(e *catalog.Entry) bool { return !withheld[e.ID()] && visible.Allows(e) }
	}
	if t.All {
		for e := range offer.Catalog.All() {
			offer.Pinned = append(offer.Pinned, e.ID())
		}
	}
	offer.Notice = textUnavailable(offer.Catalog.Unavailable(offer.Visible))
	offer.Advise = func(name string) string {
		return textNearest(offer.Catalog.Nearest(name, func(e *catalog.Entry) bool {
			_, declared := step.Declared(e)
			return declared && offer.Visible.Allows(e)
		}))
	}
	return offer, nil
}

// checkIDs catches misspelt pins and conditions. A live catalog may lack a
// tool for a while, so there only an ID that is close to another is an error.
func (t Tools) checkIDs(offer Offer, ids []string) error {
	_, static := t.Catalog.(*catalog.Catalog)
	var errs []error
	for _, id := range ids {
		if offer.lookup(id) != nil || offer.down(id) {
			continue
		}
		if near := offer.Catalog.Nearest(id, func(e *catalog.Entry) bool { return !slices.Contains(ids, e.ID()) }); near != nil {
			errs = append(errs, fmt.Errorf("binder: no tool %q to pin or make conditional; did you mean %q?", id, near.ID()))
		} else if static {
			errs = append(errs, fmt.Errorf(`binder: no tool %q to pin or make conditional; an ID is "source/name"`, id))
		}
	}
	return errors.Join(errs...)
}
