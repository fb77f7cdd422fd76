package stored

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/internal/execute"
	"github.com/toolcrib/toolcrib/internal/textfile"
)

// A Store keeps one document as a list of records. binder.Store describes its methods.
type Store interface {
	Append(ctx context.Context, record Record) error
	Records(ctx context.Context) ([][]byte, error)
}

// A Record is one checkpoint. binder.Record describes its fields.
type Record struct {
	Revision int64
	Whole    bool
	JSON     []byte
}

// A whole record is written again once the updates since the last one are
// rewriteFactor times its size, and at least rewriteFloor. That keeps both the
// bytes written and the bytes to load in proportion to the conversation.
const (
	rewriteFactor = 4
	rewriteFloor  = 256 << 10
)

// lateAttempts bounds how often a late result competes with other replicas for the store.
const lateAttempts = 8

// A storeExtent says how much of a conversation or state its store has, at its
// present revision. The zero value says that the next record must be whole.
type storeExtent struct {
	// items counts the messages of a conversation, or the anchored changes of a
	// state, that are at the start of both the store's list and ours.
	items int
	// wholeBytes is the size of the last whole record, and updateBytes that of all since.
	wholeBytes, updateBytes int
}

// ToStore returns a saver that appends to store, most times only what has changed.
func ToStore(store Store) Saver { return recordSaver{store} }

type recordSaver struct{ store Store }

func (s recordSaver) save(ctx context.Context, doc Document) (err error) {
	p := &doc.common().Progress
	record, extent := Record{Revision: p.Revision, Whole: true}, p.inStore
	if extent.wholeBytes > 0 {
		if record.JSON, err = doc.marshalUpdate(); err != nil {
			return err
		}
		extent.updateBytes += len(record.JSON) + len("\n")
		outgrown := extent.updateBytes > max(rewriteFactor*extent.wholeBytes, rewriteFloor)
		record.Whole = outgrown || extent.wholeBytes+extent.updateBytes >= textfile.MaxBytes
	}
	if record.Whole {
		if record.JSON, err = doc.Encode(); err != nil {
			return err
		}
		extent = storeExtent{wholeBytes: len(record.JSON)}
	}
	if err := s.store.Append(ctx, record); err != nil {
		return err
	}
	extent.items = doc.items()
	p.inStore = extent
	return nil
}

// saveLate adds the results to the store's latest revision. The document itself stays behind that.
func (s recordSaver) saveLate(ctx context.Context, doc Document, results []execute.Ending) (bool, error) {
	var err error
	for range lateAttempts {
		latest := doc.empty()
		if err = latest.Load(ctx, s.store); err != nil {
			break
		}
		if !latest.common().AddLateResults(results) {
			return false, nil
		}
		latest.common().Revision++
		if err = s.save(ctx, latest); err == nil {
			return false, nil
		}
	}
	return false, fmt.Errorf("the results of %d calls are not in the store: %w", len(results), err)
}

// yields is false, because a store can be read, so that a late result never replaces anything.
func (recordSaver) yields(Document) bool { return false }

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

func (c *Conversation) items() int { return len(c.Messages) }

func (s *State) items() int { return len(s.Overlay.Changes) }

func (c *Conversation) marshalUpdate() ([]byte, error) {
	keep := c.inStore.items
	stored := c.storedForm()
	stored.Format, stored.Messages = formatConversation+updateSuffix, stored.Messages[keep:]
	return encode(conversationUpdate{stored, update{keep}}, formatConversation)
}

func (s *State) marshalUpdate() ([]byte, error) {
	keep := s.inStore.items
	stored := s.storedForm()
	stored.Format, stored.Overlay.Changes = formatState+updateSuffix, stored.Overlay.Changes[keep:]
	return encode(stateUpdate{stored, update{keep}}, formatState)
}

// Load implements [Document]. An empty store gives an empty conversation.
func (c *Conversation) Load(ctx context.Context, store Store) error {
	var loaded Conversation
	err := loadRecords(ctx, store, &loaded, formatConversation, func(data []byte) error {
		var u conversationUpdate
		return decode(data, formatConversation+updateSuffix, "messages", &u, func() (err error) {
			u.Messages, err = applyUpdate(loaded.Revision, loaded.Messages, u.Revision, u.Keep, u.Messages)
			loaded = u.load()
			return err
		})
	})
	if err == nil {
		*c = loaded
	}
	return err
}

// Load implements [Document]. An empty store gives an empty state.
func (s *State) Load(ctx context.Context, store Store) error {
	var loaded State
	err := loadRecords(ctx, store, &loaded, formatState, func(data []byte) error {
		var u stateUpdate
		return decode(data, formatState+updateSuffix, "marks", &u, func() (err error) {
			u.Overlay.Changes, err = applyUpdate(loaded.Revision, loaded.Overlay.Changes, u.Revision, u.Keep, u.Overlay.Changes)
			loaded = u.load()
			return err
		})
	})
	if err == nil {
		*s = loaded
	}
	return err
}

// loadRecords loads a store's last whole record into doc, and passes each later one to apply.
func loadRecords(ctx context.Context, store Store, doc Document, format string, apply func([]byte) error) error {
	records, err := store.Records(ctx)
	if err != nil {
		return fmt.Errorf("binder: loading: %w", err)
	}
	if len(records) == 0 {
		return nil
	}
	whole := len(records) - 1
	for whole > 0 && gjson.GetBytes(records[whole], "format").Str == format+updateSuffix {
		whole--
	}
	if err := doc.Decode(records[whole]); err != nil {
		return err
	}
	extent := storeExtent{wholeBytes: len(records[whole])}
	for _, data := range records[whole+1:] {
		if err := apply(data); err != nil {
			return err
		}
		extent.updateBytes += len(data) + len("\n")
	}
	if extent.updateBytes > 0 {
		if err := doc.check(); err != nil {
			return damaged(format, err)
		}
	}
	extent.items = doc.items()
	doc.common().inStore = extent
	return nil
}

// applyUpdate returns the items of the next revision, which keeps some of the present one's and adds more.
func applyUpdate[T any](revision int64, items []T, next int64, keep int, more []T) ([]T, error) {
	if next != revision+1 {
		return nil, fmt.Errorf("revision %d follows revision %d", next, revision)
	}
	if keep < 0 || keep > len(items) {
		return nil, errors.New("it keeps more than the revision before has")
	}
	return append(slices.Delete(items, keep, len(items)), more...), nil
}
