package plan

import (
	"slices"

	"github.com/toolcrib/toolcrib/binder/internal/transcript"
	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/catalog"
)

// A Walk rebuilds a conversation from an app's history, one message at a time,
// and finds the changes that a [Planner] would have made before each reply.
type Walk struct {
	planner Planner
	// History is the app's so far, with the changes at their places, and Told is what those declare.
	History []wire.Message
	Told    *Declarations

	// latest and turn are the offer and the turn of the latest request.
	latest Offer
	turn   int
	// answered is how much of History the latest reply followed.
	answered int
	// fresh lists the tools that have been bound since the latest reply.
	fresh []string
	// numBound is how many bindings the latest request took in, and lastBound is the last of them.
	numBound  int
	lastBound string
}

// NewWalk starts a walk through about this many messages. The planner's memory must be empty.
func NewWalk(planner Planner, messages int) *Walk {
	return &Walk{planner: planner, Told: new(Declarations), History: make([]wire.Message, 0, messages+messages/2+2)}
}

// Reconcile appends the changes that a request at this point carries, and returns them.
func (w *Walk) Reconcile(offer Offer) ([]wire.Change, error) {
	m := w.planner.Memory
	w.fresh = append(w.fresh, offer.Bind...)
	w.turn = m.turnOf(w.History)
	m.preload(w.turn, offer.Bind)
	changes, quick := w.shortCut(offer)
	if !quick {
		var err error
		if changes, err = w.planner.reconcile(w.Told, offer, w.turn, false); err != nil {
			return nil, err
		}
	}
	w.latest, w.numBound = offer, len(m.Bound)
	if w.numBound > 0 {
		w.lastBound = m.Bound[w.numBound-1].Tool
	}
	w.Told.Apply(changes...)
	if !quick {
		m.Fixed = w.Told.FixedIDs()
	}
	w.History = appendChanges(w.History, changes)
	return changes, nil
}

// shortCut returns what reconcile would, provided that nothing can have changed
// except that more tools were bound. That holds for most steps, and looking only at
// those tools, and at any that give way to them, saves declaring every tool again.
func (w *Walk) shortCut(offer Offer) (changes []wire.Change, ok bool) {
	if !transcript.HasOpening(w.History) || !sameTools(w.latest, offer) {
		return nil, false
	}
	p := &w.planner
	// New bindings go at the end, so any other change moves the one that was last.
	bound := p.Memory.Bound
	if len(bound) < w.numBound || w.numBound > 0 && bound[w.numBound-1].Tool != w.lastBound {
		return nil, false
	}
	for _, b := range bound[w.numBound:] {
		if tool := offer.Lookup(b.Tool); tool != nil && !w.Told.Has(tool.Definition().Name) {
			changes = append(changes, Addition(tool, b.Cause))
		}
	}
	if p.MaxBound > 0 && len(bound) > p.MaxBound || len(offer.Catalog.Unavailable(nil)) > 0 {
		return nil, false
	}
	over := w.Told.Count() + len(changes) - toolRoom(p.Wire)
	changes = w.unbind(offer, changes, evictions(bound, over, func(id string) bool { return declaredByBinding(offer, id) }))
	if p.costsCache(changes) {
		changes = w.unbind(offer, changes, p.Memory.stale(w.turn))
	}
	return changes, true
}

// declaredByBinding reports whether the tool with this ID exists, and is declared only while it is bound.
func declaredByBinding(offer Offer, id string) bool {
	return offer.Lookup(id) != nil && offer.fixed(id) == nil && !slices.Contains(offer.Pinned, id)
}

// unbind takes back the tools with these IDs, and returns changes as they are then due, in the order of [difference].
func (w *Walk) unbind(offer Offer, changes []wire.Change, ids []string) []wire.Change {
	if len(ids) == 0 {
		return changes
	}
	w.planner.Memory.Unbind(ids...)
	var places []int // of the tools to remove, among the declared ones
	for _, id := range ids {
		if declaredByBinding(offer, id) {
			if i, declared := w.Told.index[offer.Lookup(id).Definition().Name]; declared {
				places = append(places, i)
			}
		}
	}
	for len(changes) > 0 && changes[0].Kind == wire.ChangeRemove {
		places, changes = append(places, w.Told.index[changes[0].Definition.Name]), changes[1:]
	}
	additions := slices.DeleteFunc(changes, func(c wire.Change) bool { return slices.Contains(ids, c.ToolID) })
	slices.Sort(places)
	due := make([]wire.Change, 0, len(places)+len(additions))
	for _, i := range places {
		due = append(due, Removal(w.Told.additions[i]))
	}
	return append(due, additions...)
}

// sameTools reports whether two offers are certain to have the same tools, apart from those that they bind.
func sameTools(before, next Offer) bool {
	sameDefinition := func(a, b *catalog.Entry) bool { return a.Definition() == b.Definition() }
	return before.Catalog == next.Catalog && before.Visible == nil && next.Visible == nil &&
		before.Notice == next.Notice && slices.Equal(before.Pinned, next.Pinned) &&
		slices.EqualFunc(before.Fixed, next.Fixed, sameDefinition)
}

// RecordAnswer is [Memory.RecordAnswer] without a pass over all the tools.
func (w *Walk) RecordAnswer() {
	m := w.planner.Memory
	m.Began, m.Turns = true, w.turn
	for _, id := range w.fresh {
		if b := m.find(id); b != nil {
			b.settle()
		}
	}
	w.fresh, w.answered = w.fresh[:0], len(w.History)
}

// RecordAppCall records a call that the app has run itself. Its tool is bound from then on.
func (w *Walk) RecordAppCall(name string, succeeded bool) {
	tool, m := w.latest.Named(name), w.planner.Memory
	if tool == nil {
		return
	}
	if !m.IsBound(tool.ID()) {
		m.Bind("", tool.ID())
		w.RecordBound(tool.ID())
	}
	m.RecordUse(tool.ID(), succeeded)
}

// RecordBound must follow when a call has bound the tools with these IDs.
func (w *Walk) RecordBound(ids ...string) { w.fresh = append(w.fresh, ids...) }

// Request plans the request for the history so far, followed by the start of a reply if there is one.
func (w *Walk) Request(startOfReply []wire.Message) (*wire.Request, error) {
	return w.planner.request(append(w.History, startOfReply...), w.latest)
}

// CacheBreak says why req cannot reuse the cache of the request that the latest reply answered, or returns "".
func (w *Walk) CacheBreak(req *wire.Request) (wire.BreakReason, error) {
	if w.answered == 0 {
		return "", nil
	}
	previous, err := w.planner.request(w.History[:w.answered], w.latest)
	if err != nil {
		return "", err
	}
	return prefixOf(previous, w.planner.Wire).brokenBy(prefixOf(req, w.planner.Wire), req), nil
}
