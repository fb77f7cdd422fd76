package binder

import (
	"slices"

	"github.com/toolcrib/toolcrib/binder/internal/stored"
	"github.com/toolcrib/toolcrib/binder/internal/transcript"
	"github.com/toolcrib/toolcrib/internal/plain"
)

// A Conversation is one caller's history, with each tool change at its place.
// The zero value is empty, and a copy is independent of the original. Save and
// load it with encoding/json. It is not safe for concurrent use: to reach one
// that is running, use [Input.More].
type Conversation struct{ data stored.Conversation }

// Messages returns a copy of the history. It includes what requests leave out after a [RecoveryEvent].
func (c Conversation) Messages() []Message { return transcript.Clone(c.data.Messages) }

// Pending returns the calls that await a [Decision].
func (c Conversation) Pending() []PendingCall { return pendingCalls(&c.data.Batch) }

// Bound returns the IDs of the tools that have been bound, the least recently used first.
func (c Conversation) Bound() []string { return c.data.BoundIDs() }

// Revision returns the [Snapshot.Revision] of the last checkpoint. It counts
// also when [Loop.Checkpoint] is nil.
func (c Conversation) Revision() int64 { return c.data.Revision }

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
	data := &c.data
	messages := transcript.WithoutChanges(data.Messages)
	from := firstKept(messages, how, data.Batch.IsOpen())
	excessTools := 0
	if how.MaxTools > 0 {
		excessTools = max(len(data.Bound)-how.MaxTools, 0)
	}
	if from == 0 && excessTools == 0 && how.Summary == "" {
		return
	}

	kept := messages[from:]
	// Providers want the user to speak first.
	if how.Summary != "" || len(kept) > 0 && kept[0].Role != RoleUser {
		kept = slices.Insert(kept, 0, transcript.UserText(transcript.TextSkipped(plain.Valid(how.Summary))))
	}

	data.Ledger = data.Clone()
	data.Memory.RecordCompaction(notesFrom(data.Messages, from))
	data.Log.RecordCompaction(kept)
	data.Messages = kept
	data.Changed()
	data.Rewritten()
	data.Unbind(slices.DeleteFunc(c.Bound()[:excessTools], data.Batch.Uses)...)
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
