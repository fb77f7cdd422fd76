package binder

import (
	"fmt"
	"slices"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
)

// reconcile returns the changes that take the model from what it has been told
// to what it should have: the offer's fixed and pinned tools and the wanted
// ones, as far as they exist and are visible. It evicts from l.Wanted to stay
// within maxBound wanted tools and within room tools in all; 0 is no limit.
func reconcile(l *ledger, told *roster, offer Offer, maxBound, room int) ([]Change, error) {
	var due roster
	for _, e := range offer.Fixed {
		c := addition(e, "")
		c.Fixed = true
		if old, ok := told.get(c.Definition.Name); ok && old.ToolID == c.ToolID && old.Definition.Schema == c.Definition.Schema {
			c.Definition = old.Definition
		}
		due.apply(c)
	}
	for _, id := range offer.Pinned {
		if e := offer.lookup(id); e != nil && offer.fixed(id) == nil {
			due.apply(addition(e, ""))
		}
	}
	if room > 0 && len(due.index) > room {
		return nil, fmt.Errorf("binder: %d tools are pinned, but this wire takes only %d", len(due.index), room)
	}

	l.bind("", offer.Bind...)
	var bound []want
	for _, w := range l.Wanted {
		if e := offer.lookup(w.Tool); e != nil && !due.has(e.Definition().Name) {
			due.apply(addition(e, w.Cause))
			bound = append(bound, w)
		}
	}
	for c := range told.all() {
		// A source that has not listed its tools yet keeps its declarations.
		if !due.has(c.Definition.Name) && offer.Catalog.Lookup(c.ToolID) == nil && offer.down(c.ToolID) && (room == 0 || len(due.index) < room) {
			due.apply(c)
		}
	}
	over := 0
	if room > 0 {
		over = len(due.index) - room
	}
	for _, id := range evictions(bound, maxBound, over) {
		l.unbind(id)
		due.apply(removal(addition(offer.Catalog.Lookup(id), "")))
	}
	due.notice = plain.Valid(offer.Notice)
	return difference(told, &due), nil
}

// evictions picks the least recently used tools above maxBound, sparing those
// just bound. It picks at least force, since no request can exceed its wire's limit.
func evictions(bound []want, maxBound, force int) []string {
	excess := 0
	if maxBound > 0 {
		excess = len(bound) - maxBound
	}
	if max(excess, force) <= 0 {
		return nil
	}
	slices.SortFunc(bound, leastRecentFirst)
	var stale, fresh []string
	for _, w := range bound {
		if w.Fresh {
			fresh = append(fresh, w.Tool)
		} else {
			stale = append(stale, w.Tool)
		}
	}
	slices.Reverse(fresh) // a search binds its best match first
	return append(stale, fresh...)[:max(min(excess, len(stale)), min(force, len(bound)))]
}

func difference(told, due *roster) []Change {
	var changes []Change
	for c := range told.all() {
		if !due.has(c.Definition.Name) {
			changes = append(changes, removal(c))
		}
	}
	for c := range due.all() {
		if old, ok := told.get(c.Definition.Name); !ok || old.ToolID != c.ToolID || old.Definition != c.Definition {
			changes = append(changes, c)
		}
	}
	if due.notice != told.notice {
		changes = append(changes, Change{Kind: ChangeNotice, Notice: due.notice})
	}
	return changes
}

func addition(e *catalog.Entry, cause string) Change {
	return Change{Kind: ChangeAdd, ToolID: e.ID(), Definition: e.Definition(), Cause: cause}
}

func removal(of Change) Change {
	return Change{Kind: ChangeRemove, ToolID: of.ToolID, Definition: catalog.Definition{Name: of.Definition.Name}}
}

// place returns a copy of history with changes at its end. If the history has
// no opening yet, the additions go to its head as one.
func place(history []Message, changes []Change) []Message {
	placed := make([]Message, 0, len(history)+4)
	if len(history) == 0 || history[0].Role != RoleChange {
		n := len(changes)
		if n > 0 && changes[n-1].Kind == ChangeNotice {
			n--
		}
		placed = append(placed, Message{Role: RoleChange, Changes: append([]Change(nil), changes[:n]...)})
		changes = changes[n:]
	}
	placed = append(placed, history...)
	if len(changes) > 0 {
		placed = append(placed, Message{Role: RoleChange, Changes: changes})
	}
	return placed
}
