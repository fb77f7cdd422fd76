package binder

import (
	"slices"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
)

// A Conversation is one caller's history, with each tool change at its place.
// The zero value is empty, and a copy is independent of the original. Save and
// load it with encoding/json. It is not safe for concurrent use: to reach one
// that is running, use [Input.More].
type Conversation struct {
	ledger   ledger
	messages []Message
}

// Messages returns a copy of the history.
func (c Conversation) Messages() []Message {
	var messages []Message
	for _, m := range c.messages {
		messages = append(messages, m.clone())
	}
	return messages
}

// Pending returns the calls that await a [Decision].
func (c Conversation) Pending() []PendingCall { return c.ledger.pending() }

// Bound returns the IDs of the tools that have been bound, the least recently used first.
func (c Conversation) Bound() []string { return c.ledger.bound() }

// Revision returns the [Snapshot.Revision] of the last checkpoint. It counts
// also when [Loop.Checkpoint] is nil.
func (c Conversation) Revision() int64 { return c.ledger.Revision }

func (c Conversation) awaitsReply() bool {
	return len(c.messages) > 0 && c.messages[len(c.messages)-1].Role != RoleAssistant
}

// A Compaction says what [Conversation.Compact] keeps.
type Compaction struct {
	// Keep is how many of the last messages stay, not counting tool changes.
	// More stay where a call would lose its result, or is still open. With
	// neither Keep nor Summary, all stay.
	Keep int
	// Summary, if given, takes the place of the messages that go.
	Summary string
	// MaxTools, if set, keeps only that many of the bound tools, those used
	// last. The model can request the others again.
	MaxTools int
}

// Compact shortens the history. The next request declares the live tools
// afresh, without the definitions of those that are gone, and costs the cache.
// With nothing to drop or add, Compact changes nothing.
func (c *Conversation) Compact(how Compaction) {
	var kept []Message
	for _, m := range c.messages {
		if m.Role != RoleChange {
			kept = append(kept, m)
		}
	}
	if how.Keep <= 0 && how.Summary == "" {
		how.Keep = len(kept)
	}
	from := min(max(len(kept)-how.Keep, 0), len(kept)-min(len(c.ledger.Batch), 1))
	if from < len(kept) && kept[from].Role == RoleTool {
		from--
	}
	excess := 0
	if how.MaxTools > 0 {
		excess = max(len(c.ledger.Wanted)-how.MaxTools, 0)
	}
	if from == 0 && excess == 0 && how.Summary == "" {
		return
	}
	kept = kept[from:]
	lead := ""
	if how.Summary != "" {
		lead = textSummary + plain.Valid(how.Summary)
	} else if len(kept) > 0 && kept[0].Role != RoleUser {
		lead = textTrimmed
	}
	c.messages = nil
	if lead != "" {
		c.messages = []Message{{Role: RoleUser, Parts: []catalog.Part{catalog.Text(lead)}}}
	}
	c.messages = append(c.messages, kept...)

	c.ledger = c.ledger.own()
	c.ledger.Sent.Edited, c.ledger.Tried, c.ledger.unsaved = true, prefix{}, true
	for _, id := range c.Bound()[:excess] {
		if !slices.ContainsFunc(c.ledger.Batch, func(s slot) bool { return s.Tool == id }) {
			c.ledger.unbind(id)
		}
	}
}
