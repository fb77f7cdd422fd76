package plan

// Most preloaded tools are never called, and each would stay in every request.
// So they are dropped after a while, but only by a request that costs the cache anyway.

import (
	"slices"

	"github.com/toolcrib/toolcrib/binder/internal/transcript"
	"github.com/toolcrib/toolcrib/binder/wire"
)

// idleTurns is for how many of the user's messages a preloaded tool waits for a call.
const idleTurns = 3

// startsTurn reports whether the user has written since the last reply of a history.
func startsTurn(history []wire.Message) bool {
	return slices.ContainsFunc(history[transcript.LastReply(history)+1:], func(m wire.Message) bool {
		return m.Role == wire.RoleUser && len(m.Parts) > 0
	})
}

// turnOf returns the number of the turn that the request after history belongs to, from 1.
func (m *Memory) turnOf(history []wire.Message) int {
	if startsTurn(history) {
		return m.Turns + 1
	}
	return max(m.Turns, 1)
}

// preload binds tools that nobody has asked for. One that somebody has asked for before stays theirs.
func (b *Bindings) preload(turn int, ids []string) {
	for _, id := range ids {
		old := b.find(id)
		askedFor := old != nil && old.Preloaded == 0
		b.Bind("", id)
		if !askedFor {
			b.find(id).Preloaded = turn
		}
	}
}

// keepCalled keeps the tools that the last reply has called, also if the call was rejected or the app ran it.
func (b *Bindings) keepCalled(history []wire.Message, told *Declarations) {
	last := transcript.LastReply(history)
	if last < 0 {
		return
	}
	for _, call := range history[last].Calls {
		tool, _ := told.Get(call.Name)
		if binding := b.find(tool.ToolID); binding != nil {
			binding.Preloaded = 0
		}
	}
}

// stale returns the IDs of the preloaded tools that have waited long enough.
func (b *Bindings) stale(turn int) []string {
	var ids []string
	for _, binding := range b.Bound {
		if binding.Preloaded > 0 && turn-binding.Preloaded >= idleTurns {
			ids = append(ids, binding.Tool)
		}
	}
	return ids
}

// costsCache reports whether changes rewrite the start of a request. In the other modes they are appended.
func (p *Planner) costsCache(changes []wire.Change) bool {
	return p.Wire.Mode == wire.ModeAppend && slices.ContainsFunc(changes, func(c wire.Change) bool { return c.ToolID != "" })
}
