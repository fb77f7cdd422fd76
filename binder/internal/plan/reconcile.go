package plan

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/internal/plain"
)

// reconcile returns the changes for a request of this turn. If those cost the
// cache, or if that is lost already, they also drop the stale preloaded tools.
func (p *Planner) reconcile(told *Declarations, offer Offer, turn int, cacheLost bool) ([]wire.Change, error) {
	changes, err := p.changesDue(told, offer)
	if stale := p.Memory.stale(turn); stale != nil && (cacheLost || p.costsCache(changes)) {
		p.Memory.Unbind(stale...)
		return p.changesDue(told, offer)
	}
	return changes, err
}

// changesDue returns the changes that take the model from what it has been told
// to what is due: the offer's fixed and pinned tools and the conversation's
// bound ones, as far as they exist and are visible. To stay within the limits,
// it unbinds the tools that were used least recently.
func (p *Planner) changesDue(told *Declarations, offer Offer) ([]wire.Change, error) {
	room := toolRoom(p.Wire)
	due := FixedAndPinned(told, offer)
	if due.Count() > room {
		return nil, fmt.Errorf("binder: %d tools are pinned, but this wire takes only %d", due.Count(), room)
	}

	var bound []Binding
	for _, b := range p.Memory.Bound {
		if e := offer.Lookup(b.Tool); e != nil && !due.Has(e.Definition().Name) {
			due.Apply(Addition(e, b.Cause))
			bound = append(bound, b)
		}
	}

	wanted := due.Count()
	withheld := p.withhold(due)
	if due.Count() < wanted {
		// A tool that is withheld takes no room, so none need be evicted for it.
		bound = slices.DeleteFunc(bound, func(b Binding) bool { return !due.Has(offer.Lookup(b.Tool).Definition().Name) })
	}

	// A source that is down, and has not listed its tools yet, keeps its declarations.
	for c := range told.All() {
		if due.Has(c.Definition.Name) || due.Count() >= room {
			continue
		}
		if offer.Catalog.Lookup(c.ToolID) == nil && offer.SourceDown(c.ToolID) {
			due.Apply(c)
		}
	}

	evicted := evictions(bound, max(overAppLimit(bound, p.MaxBound), due.Count()-room), func(string) bool { return true })
	p.Memory.Unbind(evicted...)
	for _, id := range evicted {
		due.Apply(Removal(Addition(offer.Lookup(id), "")))
	}
	due.notice = plain.Valid(offer.Notice)

	changes := difference(told, due)
	for _, note := range slices.Concat(withheld, p.Memory.Notes) {
		changes = append(changes, wire.Change{Kind: wire.ChangeNote, Notice: note})
	}
	return changes, nil
}

// toolRoom returns how many of a toolset's tools one request can declare.
func toolRoom(w wire.Wire) int {
	switch {
	case w.MaxTools <= 0:
		return math.MaxInt
	case w.Mode == wire.ModeDispatch && w.MaxTools > 1:
		return w.MaxTools - 1 // One place is call_tool's.
	}
	return w.MaxTools
}

// FixedAndPinned returns the tools that are due whatever the conversation has bound.
func FixedAndPinned(told *Declarations, offer Offer) *Declarations {
	size := told.Count() + len(offer.Fixed)
	due := &Declarations{additions: make([]wire.Change, 0, size), index: make(map[string]int, size)}
	for _, e := range offer.Fixed {
		c := Addition(e, "")
		c.Fixed = true
		// A fixed tool keeps the description that it was first sent with, so that the cache holds.
		if old, ok := told.Get(c.Definition.Name); ok && old.ToolID == c.ToolID && old.Definition.Schema == c.Definition.Schema {
			c.Definition = old.Definition
		}
		due.Apply(c)
	}
	for _, id := range offer.Pinned {
		if e := offer.Lookup(id); e != nil && offer.fixed(id) == nil {
			due.Apply(Addition(e, ""))
		}
	}
	return due
}

// overAppLimit returns how many tools to unbind for the app's limit, which is 0 for none. That limit spares the
// tools that were just bound. The wire's cannot, because the provider would refuse the request.
func overAppLimit(bound []Binding, limit int) int {
	if limit <= 0 {
		return 0
	}
	older := 0
	for _, b := range bound {
		if !b.Fresh {
			older++
		}
	}
	return min(len(bound)-limit, older)
}

// evictions returns the IDs of the first count tools to give way, of those for which mayGo holds.
// A replay asks at each step and few tools go at a time, so it does not sort them all.
func evictions(bound []Binding, count int, mayGo func(id string) bool) (ids []string) {
	if count <= 0 {
		return nil
	}
	var first []*Binding
	for i := range bound {
		b := &bound[i]
		if len(first) == count && evictedFirst(first[count-1], b) <= 0 || !mayGo(b.Tool) {
			continue
		}
		place, _ := slices.BinarySearchFunc(first, b, evictedFirst)
		first = slices.Insert(first[:min(len(first), count-1)], place, b)
	}
	for _, b := range first {
		ids = append(ids, b.Tool)
	}
	return ids
}

// evictedFirst puts older tools before fresh ones. A search binds its best match first, so fresh ones go in reverse.
func evictedFirst(a, b *Binding) int {
	switch {
	case a.Fresh && b.Fresh:
		return cmp.Compare(b.Used, a.Used)
	case a.Fresh:
		return 1
	case b.Fresh:
		return -1
	}
	return cmp.Compare(a.Used, b.Used)
}

// difference returns the removals, then the additions, and then any new notice.
func difference(told, due *Declarations) []wire.Change {
	var changes []wire.Change
	for c := range told.All() {
		if !due.Has(c.Definition.Name) {
			changes = append(changes, Removal(c))
		}
	}
	for c := range due.All() {
		if old, ok := told.Get(c.Definition.Name); !ok || old.ToolID != c.ToolID || old.Definition != c.Definition {
			changes = append(changes, c)
		}
	}
	if due.notice != told.notice {
		changes = append(changes, wire.Change{Kind: wire.ChangeNotice, Notice: due.notice})
	}
	return changes
}
