package binder

import (
	"cmp"
	"slices"
)

// A ledger is what the binder remembers of a conversation besides its history.
// [Conversation] and [State] each hold one, and store it in this form.
type ledger struct {
	Revision int64 `json:"revision"`
	// Nonce is drawn for each request. It makes the keys of that reply's calls
	// unique, even among copies of one conversation.
	Nonce string `json:"nonce,omitempty"`
	// Began says that a request has been answered.
	Began bool `json:"began,omitempty"`
	// Fixed lists the IDs of the fixed tools of the last request that was answered.
	Fixed []string `json:"fixed,omitempty"`
	// Clock ticks at each bind and call, to tell which tool was used last.
	Clock    int       `json:"clock,omitempty"`
	Bindings []binding `json:"wanted,omitempty"`
	// Ran lists the IDs of the tools that have had a successful call.
	Ran []string `json:"ran,omitempty"`
	// Batch holds the calls of the last reply until their results are in the history.
	Batch []trackedCall `json:"batch,omitempty"`
	// Sent is the prefix of the last request that was answered.
	Sent prefix `json:"sent,omitzero"`
	// Tried is the prefix of a later request that has no answer, if there is one.
	Tried prefix `json:"tried,omitzero"`
	// Asked says how much of the ledger that later request took in.
	Asked asked `json:"asked,omitzero"`
	// Notes are for the model to read once, with the next request.
	Notes []string `json:"notes,omitempty"`
	// Lost holds the keys of the calls that were given up while they ran, and whose results may still come.
	Lost []string `json:"lost,omitempty"`
	// Omitted is what requests leave out. Trial is set while no reply has shown that the latest of it helps.
	Omitted omissions `json:"omitted,omitzero"`
	Trial   *trial    `json:"trial,omitempty"`

	// KeepsSearches says that no turn is [Turn.Skippable], because the requests so far were sent with all of them.
	KeepsSearches bool `json:"keeps_searches,omitempty"`

	// places has the index in Bindings of each tool. It is filled when it is needed.
	places map[string]int
	stored storeExtent
	// tookOver says that a running call has been given up since the last checkpoint.
	tookOver bool
	// unsaved says that something has changed since the last checkpoint.
	unsaved bool
}

// Asked is a ledger's clock, and its number of notes, at the time of a request.
// In an app's own loop, more may be added before the binder sees the reply.
type asked struct {
	Clock int `json:"clock,omitempty"`
	Notes int `json:"notes,omitempty"`
}

// A binding is a tool that the conversation has bound. It is declared whenever it exists and is visible.
type binding struct {
	Tool string `json:"tool"`
	// Used is the ledger's clock when the tool was last bound or called.
	Used int `json:"used"`
	// Cause is the ID of the call that bound it, until the model has replied.
	Cause string `json:"cause,omitempty"`
	// Fresh says that it was bound since the last reply.
	Fresh bool `json:"fresh,omitempty"`
}

// settle records that the model has replied since the tool was bound.
func (b *binding) settle() { b.Fresh, b.Cause = false, "" }

// clone returns a ledger that can be changed without changing l, so that a copy
// of a conversation is independent of the original. A slice that is only ever
// appended to or replaced needs no copy, as long as it has no spare capacity.
func (l ledger) clone() ledger {
	l.Ran = slices.Clip(l.Ran)
	l.Bindings, l.Batch = slices.Clone(l.Bindings), slices.Clone(l.Batch)
	l.places = nil
	if l.Trial != nil {
		l.Trial = new(*l.Trial)
	}
	return l
}

func (l *ledger) tick() int {
	l.Clock++
	return l.Clock
}

// binding returns the binding of the tool with this ID, or nil.
func (l *ledger) binding(id string) *binding {
	if l.places == nil {
		l.places = make(map[string]int, len(l.Bindings))
		for i, b := range l.Bindings {
			l.places[b.Tool] = i
		}
	}
	if i, ok := l.places[id]; ok {
		return &l.Bindings[i]
	}
	return nil
}

// bind binds tools, or renews their bindings. cause is the ID of the call that does so, or "".
func (l *ledger) bind(cause string, ids ...string) {
	l.retryBound(ids)
	for _, id := range ids {
		renewed := binding{Tool: id, Used: l.tick(), Cause: cause, Fresh: true}
		old := l.binding(id)
		if old == nil {
			l.places[id] = len(l.Bindings)
			l.Bindings = append(l.Bindings, renewed)
			continue
		}
		// Of several calls in one reply that bind a tool, the first is its cause.
		renewed.Cause = cmp.Or(old.Cause, cause)
		*old = renewed
	}
}

func (l *ledger) unbind(ids ...string) {
	l.Bindings = slices.DeleteFunc(l.Bindings, func(b binding) bool { return slices.Contains(ids, b.Tool) })
	l.places = nil
}

// recordUse records a call to the tool with this ID.
func (l *ledger) recordUse(id string, succeeded bool) {
	if b := l.binding(id); b != nil {
		b.Used = l.tick()
	}
	if succeeded && !slices.Contains(l.Ran, id) {
		l.Ran = append(l.Ran, id)
	}
}

// recordRequest records that a request with this prefix is on its way.
func (l *ledger) recordRequest(p prefix) {
	l.Tried, l.Asked = p, asked{Clock: l.Clock, Notes: len(l.Notes)}
}

// awaitsAnswer reports whether the last request has had no reply.
func (l *ledger) awaitsAnswer() bool { return l.Tried != prefix{} }

// markEdited records that the next request does not repeat the messages of the last one.
func (l *ledger) markEdited() {
	if !l.Sent.Edited {
		l.Sent.Edited = true
		l.Tried.Edited = l.awaitsAnswer() // It then differs from the next prefix, so that the break is reported.
	}
}

// recordAnswer records that the model has answered the last request, which declared told.
func (l *ledger) recordAnswer(told *declarations) {
	l.Began = true
	l.Sent, l.Tried = l.Tried, prefix{}
	l.Fixed = told.fixedIDs()
	for i := range l.Bindings {
		if b := &l.Bindings[i]; b.Used <= l.Asked.Clock {
			b.settle()
		}
	}
	l.Notes, l.Asked = l.Notes[l.Asked.Notes:], asked{}
	l.Omitted.Retried = slices.DeleteFunc(slices.Clone(l.Omitted.Retried), func(t omittedTool) bool {
		b := l.binding(t.ID)
		return b == nil || !b.Fresh // One that was bound after the request has yet to be sent.
	})
}

// boundIDs returns the IDs of the bound tools, the least recently used first.
func (l *ledger) boundIDs() []string {
	var ids []string
	for _, b := range slices.SortedFunc(slices.Values(l.Bindings), leastRecentFirst) {
		ids = append(ids, b.Tool)
	}
	return ids
}

func leastRecentFirst(a, b binding) int { return cmp.Compare(a.Used, b.Used) }
