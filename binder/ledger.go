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
	// Began says that a request has been answered, and Fixed lists its fixed tools.
	Began bool     `json:"began,omitempty"`
	Fixed []string `json:"fixed,omitempty"`
	// Clock ticks at each bind and call.
	Clock  int      `json:"clock,omitempty"`
	Wanted []want   `json:"wanted,omitempty"`
	Ran    []string `json:"ran,omitempty"`
	// Batch holds the calls of the last reply until their results are in the history.
	Batch []slot `json:"batch,omitempty"`
	// Sent is the prefix of the last request that was answered, and Tried that of a later one that was not.
	Sent  prefix `json:"sent,omitzero"`
	Tried prefix `json:"tried,omitzero"`

	unsaved bool // something has changed since the last checkpoint
}

// A want is a tool that the conversation has bound.
type want struct {
	Tool  string `json:"tool"`
	Used  int    `json:"used"`
	Cause string `json:"cause,omitempty"`
	// Fresh says that it was bound since the last reply.
	Fresh bool `json:"fresh,omitempty"`
}

// own returns a ledger that shares nothing mutable with l, so that a copy of a
// conversation is independent of the original.
func (l ledger) own() ledger {
	l.Fixed, l.Ran = slices.Clip(l.Fixed), slices.Clip(l.Ran)
	l.Wanted, l.Batch = slices.Clone(l.Wanted), slices.Clone(l.Batch)
	return l
}

func (l *ledger) tick() int {
	l.Clock++
	return l.Clock
}

func (l *ledger) wants(id string) int {
	return slices.IndexFunc(l.Wanted, func(w want) bool { return w.Tool == id })
}

func (l *ledger) bind(cause string, ids ...string) {
	for _, id := range ids {
		w := want{Tool: id, Used: l.tick(), Cause: cause, Fresh: true}
		if i := l.wants(id); i < 0 {
			l.Wanted = append(l.Wanted, w)
		} else {
			if l.Wanted[i].Fresh {
				w.Cause = cmp.Or(l.Wanted[i].Cause, cause)
			}
			l.Wanted[i] = w
		}
	}
}

func (l *ledger) unbind(ids ...string) {
	l.Wanted = slices.DeleteFunc(l.Wanted, func(w want) bool { return slices.Contains(ids, w.Tool) })
}

// used records a call that reached its tool.
func (l *ledger) used(id string, succeeded bool) {
	if i := l.wants(id); i >= 0 {
		l.Wanted[i].Used = l.tick()
	}
	if succeeded && !slices.Contains(l.Ran, id) {
		l.Ran = append(l.Ran, id)
	}
}

// answered records that the model has been told of told.
func (l *ledger) answered(told *roster) {
	l.Began, l.Fixed, l.Sent, l.Tried = true, nil, l.Tried, prefix{}
	for c := range told.all() {
		if c.Fixed {
			l.Fixed = append(l.Fixed, c.ToolID)
		}
	}
	for i := range l.Wanted {
		l.Wanted[i].Fresh, l.Wanted[i].Cause = false, ""
	}
}

func (l *ledger) bound() []string {
	var ids []string
	for _, w := range slices.SortedFunc(slices.Values(l.Wanted), leastRecentFirst) {
		ids = append(ids, w.Tool)
	}
	return ids
}

// leastRecentFirst orders wants for eviction.
func leastRecentFirst(a, b want) int { return cmp.Compare(a.Used, b.Used) }
