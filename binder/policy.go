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

// A Policy says who gets which tools. It must not change once in use.
//
// Pinned and When name tools by keys. A key is an ID, or a pattern for IDs in
// which * stands for any text and ? for one character, such as "files/delete_*".
type Policy struct {
	// Pinned tools are in every request.
	Pinned []string
	// When makes tools conditional: each is declared while its condition holds,
	// and hidden, also from search, while it does not. A tool that several keys
	// match needs all their conditions.
	//
	// A key that matches no tool would guard nothing, so it is an error. On a
	// live catalog it may wait for a source that is down or not there yet.
	When map[string]Condition
	// Optional repeats the keys of Pinned and When that may match no tool, such
	// as that of a tool which a live source adds later.
	Optional []string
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
	offer := Offer{Catalog: t.Catalog.Catalog()}
	conditional := slices.Sorted(maps.Keys(t.When))
	if err := t.checkKeys(offer.Catalog, conditional, step.First); err != nil {
		return Offer{}, err
	}
	var err error
	if offer.Visible, err = t.visibleTo(ctx); err != nil {
		return Offer{}, err
	}
	// The provider would refuse two tools of one name.
	var sameAsHosted []string
	for _, name := range step.hosted {
		if e := offer.Catalog.Named(name); e != nil {
			sameAsHosted = append(sameAsHosted, e.ID())
		}
	}
	offer.hide(sameAsHosted)

	for _, key := range t.Pinned {
		offer.Pinned = append(offer.Pinned, idsOf(offer.Catalog, key)...)
	}
	if err := t.applyConditions(ctx, step, conditional, &offer); err != nil {
		return Offer{}, err
	}
	if t.All {
		for e := range offer.Catalog.All() {
			offer.Pinned = append(offer.Pinned, e.ID())
		}
	}
	offer.Notice = textUnavailable(offer.Catalog.Unavailable(offer.Visible)) + offer.Catalog.Remedies(offer.Visible)
	offer.Advise = func(name string) string {
		return textNearest(offer.Catalog.Nearest(name, func(e *catalog.Entry) bool {
			_, declared := step.Declared(e)
			return declared && offer.Visible.Allows(e)
		}))
	}
	return offer, nil
}

func (p Policy) visibleTo(ctx context.Context) (catalog.Filter, error) {
	if p.Visible == nil {
		return nil, nil
	}
	visible, err := p.Visible(ctx)
	if err != nil {
		return nil, fmt.Errorf("binder: visibility: %w", err)
	}
	if visible == nil {
		// It may come from a map that lacks the caller's role, and must not show everything.
		return nil, errors.New("binder: visibility: Visible returned a nil filter; to show every tool, return one that allows all")
	}
	return visible, nil
}

// applyConditions pins the tools whose conditions hold, and hides the others.
func (p Policy) applyConditions(ctx context.Context, step Step, keys []string, offer *Offer) error {
	var unmet []string
	for _, key := range keys {
		if p.When[key] == nil {
			return fmt.Errorf("binder: the condition of %q is nil", key)
		}
		switch holds, err := p.When[key](ctx, step); {
		case err != nil:
			return fmt.Errorf("binder: condition of %q: %w", key, err)
		case holds:
			offer.Pinned = append(offer.Pinned, idsOf(offer.Catalog, key)...)
		default:
			unmet = append(unmet, idsOf(offer.Catalog, key)...)
		}
	}
	if step.Mode == ModeAllowed {
		offer.waiting = slices.DeleteFunc(slices.Clone(unmet), func(id string) bool { return offer.forPlan().Lookup(id) == nil })
		slices.Sort(offer.waiting)
	}
	offer.hide(unmet)
	return nil
}

// hide makes the tools with these IDs invisible.
func (o *Offer) hide(ids []string) {
	if len(ids) == 0 {
		return
	}
	hidden := make(map[string]bool, len(ids))
	for _, id := range ids {
		hidden[id] = true
	}
	visible := o.Visible
	o.Visible = func(e *catalog.Entry) bool { return !hidden[e.ID()] && visible.Allows(e) }
}
