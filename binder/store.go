package binder

import (
	"context"

	"github.com/toolcrib/toolcrib/binder/internal/stored"
)

// A Store keeps one [Conversation], or one [State], as a list of records. Most
// records hold only what has changed, so saving does not slow down as the
// history grows. Package filestore has one for a file. A Store for many
// conversations takes the conversation's key from the context.
type Store interface {
	// Append adds a record durably, whole or not at all. It must fail with
	// [ErrConflict] unless the last record's revision is record.Revision-1, or the
	// store is empty and the record is whole. Then only one replica runs a call.
	Append(ctx context.Context, record Record) error
	// Records returns the JSON of the records, oldest first. It may leave out
	// those before the last whole one. An empty store returns none, and no error.
	Records(ctx context.Context) ([][]byte, error)
}

// A Record is one checkpoint, as a [Store] keeps it.
//
// A record is whole at first, after a compaction, and whenever the updates have grown to four times the last whole
// record and at least 256 KiB.
type Record struct {
	Revision int64
	// Whole says that JSON is the same as a [Snapshot]'s, so that the store can
	// delete the records before. Otherwise it holds the changes since the last one.
	Whole bool
	// JSON is one object, on one line.
	JSON []byte
}

// recordStore is a [Store] as package stored sees it.
type recordStore struct{ Store }

func (s recordStore) Append(ctx context.Context, record stored.Record) error {
	return s.Store.Append(ctx, Record(record))
}

// saver returns where the loop's checkpoints go, or nil if they go nowhere.
func (l *Loop) saver() stored.Saver {
	switch {
	case l.Store != nil:
		return stored.ToStore(recordStore{l.Store})
	case l.Checkpoint != nil:
		return stored.ToSnapshots(func(ctx context.Context, revision int64, data []byte) error {
			return l.Checkpoint(ctx, Snapshot{Revision: revision, JSON: data})
		})
	}
	return nil
}

// MarshalJSON saves the conversation in a form that every later version loads.
func (c Conversation) MarshalJSON() ([]byte, error) { return c.data.Encode() }

// UnmarshalJSON loads a saved conversation, whole or not at all.
func (c *Conversation) UnmarshalJSON(data []byte) error { return c.data.Decode(data) }

// Load replaces the conversation with the one in store, whole or not at all. An
// empty store gives an empty conversation.
func (c *Conversation) Load(ctx context.Context, store Store) error {
	return c.data.Load(ctx, recordStore{store})
}

// MarshalJSON saves the state in a form that every later version loads.
func (s State) MarshalJSON() ([]byte, error) { return s.data.Encode() }

// UnmarshalJSON loads a saved state, whole or not at all.
func (s *State) UnmarshalJSON(data []byte) error { return s.data.Decode(data) }

// Load is [Conversation.Load] for a State.
func (s *State) Load(ctx context.Context, store Store) error {
	return s.data.Load(ctx, recordStore{store})
}
