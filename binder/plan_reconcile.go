package binder

import (
	"fmt"
	"slices"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
)

// reconcile returns the changes that take the model from what it has been told
// to what is due: the offer's fixed and pinned tools and the conversation's
// bound ones, as far as they exist and are visible. To stay within the limits,
// it unbinds the tools that were used least recently.
func (r *run) reconcile(told *declarations, offer Offer) ([]Change, error) {
	room := toolRoom(r.Wire)
	due := fixedAndPinned(told, offer)
	if due.count() > room {
		return nil, fmt.Errorf("binder: %d tools are pinned, but this wire takes only %d", due.count(), room)
	}

	r.ledger.bind("", offer.Bind...)
	var bound []binding
	for _, b := range r.ledger.Bindings {
		if e := offer.lookup(b.Tool); e != nil && !due.has(e.Definition().Name) {
			due.apply(addition(e, b.Cause))
			bound = append(bound, b)
		}
	}

	withheld := r.ledger.withholdRefusedTools(due)
	if len(r.ledger.Omitted.Tools) > 0 {
		// A tool that is withheld takes no room, so none need be evicted for it.
		bound = slices.DeleteFunc(bound, func(b binding) bool { return !due.has(offer.lookup(b.Tool).Definition().Name) })
	}

	// A source that is down, and has not listed its tools yet, keeps its declarations.
	for c := range told.all() {
		if due.has(c.Definition.Name) || due.count() >= room {
			continue
		}
		if offer.Catalog.Lookup(c.ToolID) == nil && offer.sourceDown(c.ToolID) {
			due.apply(c)
		}
	}

	for _, id := range evictions(bound, r.MaxBound, due.count()-room) {
		r.ledger.unbind(id)
		due.apply(removal(addition(offer.lookup(id), "")))
	}
	due.notice = plain.Valid(offer.Notice)

	changes := difference(told, due)
	for _, note := range slices.Concat(withheld, r.ledger.Notes) {
		changes = append(changes, Change{Kind: ChangeNote, Notice: note})
	}
	return changes, nil
}

// fixedAndPinned returns the tools that are due whatever the conversation has bound.
func fixedAndPinned(told *declarations, offer Offer) *declarations {
	size := told.count() + len(offer.Fixed)
	due := &declarations{additions: make([]Change, 0, size), index: make(map[string]int, size)}
	for _, e := range offer.Fixed {
		c := addition(e, "")
		c.Fixed = true
		// A fixed tool keeps the description that it was first sent with, so that the cache holds.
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
	return due
}

// evictions returns the IDs of the tools to unbind. maxBound is the app's limit,
// or 0 for none, and overWire is by how many tools the wire's limit is exceeded.
func evictions(bound []binding, maxBound, overWire int) []string {
	overApp := 0
	if maxBound > 0 {
		overApp = len(bound) - maxBound
	}
	if overApp <= 0 && overWire <= 0 {
		return nil
	}

	slices.SortFunc(bound, leastRecentFirst)
	var older, fresh []string
	for _, b := range bound {
		if b.Fresh {
			fresh = append(fresh, b.Tool)
		} else {
			older = append(older, b.Tool)
		}
	}
	// Older tools go first. A search binds its best match first, so fresh ones go in reverse.
	slices.Reverse(fresh)
	candidates := slices.Concat(older, fresh)

	// The app's limit spares the tools that were just bound. The wire's cannot,
	// because the provider would refuse the request.
	forApp := min(overApp, len(older))
	forWire := min(overWire, len(candidates))
	return candidates[:max(forApp, forWire)]
}

// difference returns the removals, then the additions, and then any new notice.
func difference(told, due *declarations) []Change {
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

// hasOpening reports whether a history starts with the message that declares its first tools.
func hasOpening(history []Message) bool { return len(history) > 0 && history[0].Role == RoleChange }

// appendChanges appends changes to history as one message. If the history has
// no opening yet, the additions go to its head instead, and become the opening.
func appendChanges(history []Message, changes []Change) []Message {
	if !hasOpening(history) {
		opening := Message{Role: RoleChange}
		for len(changes) > 0 && changes[0].Kind == ChangeAdd {
			opening.Changes, changes = append(opening.Changes, changes[0]), changes[1:]
		}
		history = slices.Concat([]Message{opening}, history)
	}
	if len(changes) > 0 {
		history = append(history, Message{Role: RoleChange, Changes: changes})
	}
	return history
}
