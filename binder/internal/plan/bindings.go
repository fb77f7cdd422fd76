package plan

import (
	"cmp"
	"slices"
)

// Bindings are the tools that a conversation has bound, and what it has done with its tools.
type Bindings struct {
	// Clock ticks at each bind and call, to tell which tool was used last.
	Clock int       `json:"clock,omitempty"`
	Bound []Binding `json:"wanted,omitempty"`
	// Ran lists the IDs of the tools that have had a successful call.
	Ran []string `json:"ran,omitempty"`

	// places has the index in Bound of each tool. It is filled when it is needed.
	places map[string]int
}

// A Binding is a tool that the conversation has bound. It is declared whenever it exists and is visible.
type Binding struct {
	Tool string `json:"tool"`
	// Used is the clock when the tool was last bound or called.
	Used int `json:"used"`
	// Cause is the ID of the call that bound it, until the model has replied.
	Cause string `json:"cause,omitempty"`
	// Fresh says that it was bound since the last reply.
	Fresh bool `json:"fresh,omitempty"`
	// Preloaded is the turn at which it was last preloaded, or 0 once it has been asked for or called.
	Preloaded int `json:"preloaded,omitempty"`
}

// settle records that the model has replied since the tool was bound.
func (b *Binding) settle() { b.Fresh, b.Cause = false, "" }

// Clone returns bindings that can be changed without changing b.
func (b Bindings) Clone() Bindings {
	return Bindings{Clock: b.Clock, Bound: slices.Clone(b.Bound), Ran: slices.Clip(b.Ran)}
}

func (b *Bindings) tick() int {
	b.Clock++
	return b.Clock
}

// find returns the binding of the tool with this ID, or nil.
func (b *Bindings) find(id string) *Binding {
	if b.places == nil {
		b.places = make(map[string]int, len(b.Bound))
		for i, binding := range b.Bound {
			b.places[binding.Tool] = i
		}
	}
	if i, ok := b.places[id]; ok {
		return &b.Bound[i]
	}
	return nil
}

// IsBound reports whether the tool with this ID is bound.
func (b *Bindings) IsBound(id string) bool { return b.find(id) != nil }

// IsFresh reports whether the tool with this ID has been bound since the last reply.
func (b *Bindings) IsFresh(id string) bool {
	binding := b.find(id)
	return binding != nil && binding.Fresh
}

// Bind binds tools, or renews their bindings. cause is the ID of the call that does so, or "".
func (b *Bindings) Bind(cause string, ids ...string) {
	for _, id := range ids {
		renewed := Binding{Tool: id, Used: b.tick(), Cause: cause, Fresh: true}
		old := b.find(id)
		if old == nil {
			b.places[id] = len(b.Bound)
			b.Bound = append(b.Bound, renewed)
			continue
		}
		// Of several calls in one reply that bind a tool, the first is its cause.
		renewed.Cause = cmp.Or(old.Cause, cause)
		*old = renewed
	}
}

// Unbind takes back the tools with these IDs.
func (b *Bindings) Unbind(ids ...string) {
	firstGap := len(b.Bound)
	for _, id := range ids {
		if b.IsBound(id) {
			firstGap = min(firstGap, b.places[id])
			delete(b.places, id)
		}
	}
	kept := b.Bound[:firstGap]
	for _, binding := range b.Bound[firstGap:] {
		if _, stays := b.places[binding.Tool]; stays {
			b.places[binding.Tool], kept = len(kept), append(kept, binding)
		}
	}
	b.Bound = kept
}

// RecordUse records a call to the tool with this ID.
func (b *Bindings) RecordUse(id string, succeeded bool) {
	if binding := b.find(id); binding != nil {
		binding.Used, binding.Preloaded = b.tick(), 0
	}
	if succeeded && !slices.Contains(b.Ran, id) {
		b.Ran = append(b.Ran, id)
	}
}

// Mark returns a function that puts the bindings back as they are now.
func (b *Bindings) Mark() (rewind func()) {
	marked := b.Clone()
	return func() { *b = marked.Clone() }
}

// BoundIDs returns the IDs of the bound tools, the least recently used first.
func (b *Bindings) BoundIDs() []string {
	var ids []string
	for _, binding := range slices.SortedFunc(slices.Values(b.Bound), func(x, y Binding) int { return cmp.Compare(x.Used, y.Used) }) {
		ids = append(ids, binding.Tool)
	}
	return ids
}
