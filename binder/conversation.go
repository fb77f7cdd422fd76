package binder

import (
	"slices"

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

// Messages returns a copy of the history. It includes what requests leave out after a [RecoveryEvent].
func (c Conversation) Messages() []Message { return cloneMessages(c.messages) }

// Pending returns the calls that await a [Decision].
func (c Conversation) Pending() []PendingCall { return c.ledger.pending() }

// Bound returns the IDs of the tools that have been bound, the least recently used first.
func (c Conversation) Bound() []string { return c.ledger.boundIDs() }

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
	messages := withoutChanges(c.messages)
	from := firstKept(messages, how, len(c.ledger.Batch) > 0)
	excessTools := 0
	if how.MaxTools > 0 {
		excessTools = max(len(c.ledger.Bindings)-how.MaxTools, 0)
	}
	if from == 0 && excessTools == 0 && how.Summary == "" {
		return
	}

	kept := messages[from:]
	switch {
	case how.Summary != "":
		kept = slices.Insert(kept, 0, userText(textSummary+plain.Valid(how.Summary)))
	case len(kept) > 0 && kept[0].Role != RoleUser:
		// Providers want the user to speak first.
		kept = slices.Insert(kept, 0, userText(textTrimmed))
	}

	c.ledger = c.ledger.clone()
	// The notes among the kept messages lose their places, and are said again.
	c.ledger.Notes = slices.Concat(notesFrom(c.messages, from), c.ledger.Notes)
	c.messages = kept
	c.ledger.Omitted.Messages, c.ledger.Omitted.Summary = 0, ""
	c.ledger.Omitted.forgetOthers(kept)
	c.ledger.KeepsSearches = false
	c.ledger.Sent.Edited, c.ledger.Tried = true, prefix{}
	c.ledger.unsaved, c.ledger.stored = true, storeExtent{}
	for _, id := range c.Bound()[:excessTools] {
		hasOpenCall := slices.ContainsFunc(c.ledger.Batch, func(call trackedCall) bool { return call.Tool == id })
		if !hasOpenCall {
			c.ledger.unbind(id)
		}
	}
}

// firstKept returns the index of the first message that a compaction keeps.
func firstKept(messages []Message, how Compaction, callsOpen bool) int {
	keep := max(how.Keep, 0)
	if keep == 0 && how.Summary == "" {
		return 0
	}
	if callsOpen {
		keep = max(keep, 1) // The last message holds them.
	}
	from := max(len(messages)-keep, 0)
	if from < len(messages) && messages[from].Role == RoleTool {
		from-- // Results need the reply that made their calls.
	}
	return from
}

// notesFrom returns the notes that follow the first n messages of history, tool changes aside.
func notesFrom(history []Message, n int) []string {
	var notes []string
	for _, m := range history {
		if m.Role != RoleChange {
			n--
		}
		for _, c := range m.Changes {
			if c.Kind == ChangeNote && n < 0 {
				notes = append(notes, c.Notice)
			}
		}
	}
	return notes
}

// withoutChanges returns a copy of history without its messages of [RoleChange].
func withoutChanges(history []Message) []Message {
	return slices.DeleteFunc(slices.Clone(history), func(m Message) bool { return m.Role == RoleChange })
}
