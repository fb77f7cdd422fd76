package binder

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/textfile"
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
type Record struct {
	Revision int64
	// Whole says that JSON is the same as a [Snapshot]'s, so that the store can
	// delete the records before. Otherwise it holds the changes since the last one.
	Whole bool
	// JSON is one object, on one line.
	JSON []byte
}

// A whole record is written again once the updates since the last one are
// rewriteFactor times its size, and at least rewriteFloor. That keeps both the
// bytes written and the bytes to load in proportion to the conversation.
const (
	rewriteFactor = 4
	rewriteFloor  = 256 << 10
)

// A storeExtent says how much of a conversation or state its store has, at the
// ledger's revision. The zero value says that the next record must be whole.
type storeExtent struct {
	// items counts the messages of a conversation, or the anchored changes of a
	// state, that are at the start of both the store's list and ours.
	items int
	// wholeBytes is the size of the last whole record, and updateBytes that of all since.
	wholeBytes, updateBytes int
}

// appendRecord writes the present revision of holder, whose ledger is l.
func appendRecord(ctx context.Context, store Store, holder savable, l *ledger) (err error) {
	record, extent := Record{Revision: l.Revision, Whole: true}, l.stored
	if extent.wholeBytes > 0 {
		if record.JSON, err = holder.marshalUpdate(); err != nil {
			return err
		}
		extent.updateBytes += len(record.JSON) + len("\n")
		outgrown := extent.updateBytes > max(rewriteFactor*extent.wholeBytes, rewriteFloor)
		record.Whole = outgrown || extent.wholeBytes+extent.updateBytes >= textfile.MaxBytes
	}
	if record.Whole {
		if record.JSON, err = holder.MarshalJSON(); err != nil {
			return err
		}
		extent = storeExtent{wholeBytes: len(record.JSON)}
	}
	if err := store.Append(ctx, record); err != nil {
		return err
	}
	extent.items = holder.items()
	l.stored = extent
	return nil
}

// An update is the start of a record that is not whole. It keeps the first Keep
// items of the revision before, and has those that follow and all other fields.
type update struct {
	Keep int `json:"keep"`
}

type conversationUpdate struct {
	storedConversation
	update
}

type stateUpdate struct {
	storedState
	update
}

func (c *Conversation) items() int { return len(c.messages) }
func (s *State) items() int        { return len(s.overlay.Changes) }

func (c *Conversation) marshalUpdate() ([]byte, error) {
	keep := c.ledger.stored.items
	stored := c.storedForm()
	stored.Format, stored.Messages = formatConversation+updateSuffix, stored.Messages[keep:]
	return encode(conversationUpdate{stored, update{keep}}, formatConversation)
}

func (s *State) marshalUpdate() ([]byte, error) {
	keep := s.ledger.stored.items
	stored := s.storedForm()
	stored.Format, stored.Overlay.Changes = formatState+updateSuffix, stored.Overlay.Changes[keep:]
	return encode(stateUpdate{stored, update{keep}}, formatState)
}

// Load replaces the conversation with the one in store, whole or not at all. An
// empty store gives an empty conversation.
func (c *Conversation) Load(ctx context.Context, store Store) error {
	var loaded Conversation
	extent, err := loadRecords(ctx, store, &loaded, formatConversation, func(data []byte) error {
		var u conversationUpdate
		return decode(data, formatConversation+updateSuffix, "messages", &u, func() (err error) {
			loaded.messages, err = applyUpdate(&loaded.ledger, loaded.messages, u.ledger, u.Keep, u.Messages)
			return err
		})
	})
	if err != nil {
		return err
	}
	if err := new(loaded.storedForm()).check(); err != nil {
		return damaged(formatConversation, err)
	}
	loaded.ledger.stored = extent
	*c = loaded
	return nil
}

// Load is [Conversation.Load] for a State.
func (s *State) Load(ctx context.Context, store Store) error {
	var loaded State
	extent, err := loadRecords(ctx, store, &loaded, formatState, func(data []byte) error {
		var u stateUpdate
		return decode(data, formatState+updateSuffix, "marks", &u, func() (err error) {
			u.Overlay.Changes, err = applyUpdate(&loaded.ledger, loaded.overlay.Changes, u.ledger, u.Keep, u.Overlay.Changes)
			loaded.overlay, loaded.refusal = u.Overlay, u.Refusal.load()
			return err
		})
	})
	if err != nil {
		return err
	}
	if err := new(loaded.storedForm()).check(); err != nil {
		return damaged(formatState, err)
	}
	loaded.ledger.stored = extent
	*s = loaded
	return nil
}

// loadRecords loads a store's last whole record into holder, and passes each later one to apply.
func loadRecords(ctx context.Context, store Store, holder savable, format string, apply func([]byte) error) (storeExtent, error) {
	records, err := store.Records(ctx)
	if err != nil {
		return storeExtent{}, fmt.Errorf("binder: loading: %w", err)
	}
	if len(records) == 0 {
		return storeExtent{}, nil
	}
	whole := len(records) - 1
	for whole > 0 && gjson.GetBytes(records[whole], "format").Str == format+updateSuffix {
		whole--
	}
	if err := holder.UnmarshalJSON(records[whole]); err != nil {
		return storeExtent{}, err
	}
	extent := storeExtent{wholeBytes: len(records[whole])}
	for _, data := range records[whole+1:] {
		if err := apply(data); err != nil {
			return storeExtent{}, err
		}
		extent.updateBytes += len(data) + len("\n")
	}
	extent.items = holder.items()
	return extent, nil
}

// applyUpdate replaces the ledger with the next revision's, and returns the items of that revision.
func applyUpdate[T any](l *ledger, items []T, next ledger, keep int, more []T) ([]T, error) {
	if next.Revision != l.Revision+1 {
		return nil, fmt.Errorf("revision %d follows revision %d", next.Revision, l.Revision)
	}
	if keep < 0 || keep > len(items) {
		return nil, errors.New("it keeps more than the revision before has")
	}
	*l = next
	return append(slices.Delete(items, keep, len(items)), more...), nil
}
