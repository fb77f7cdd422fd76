// Package stored holds a conversation, or the state of an app's own loop, in the
// form that is saved, and saves it.
//
// format.go has the versions and their migrations, check.go refuses what is
// damaged, and size.go keeps a conversation small enough to load. A [Journal]
// decides when a run saves, and a [Saver] where: to a store of records
// (records.go), or as whole snapshots (snapshots.go).
package stored

import (
	"context"
	"slices"

	"github.com/toolcrib/toolcrib/binder/internal/anchor"
	"github.com/toolcrib/toolcrib/binder/internal/ledger"
	"github.com/toolcrib/toolcrib/binder/wire"
)

// A Conversation is a history with all that the binder remembers of it.
type Conversation struct {
	Common
	Messages []wire.Message `json:"messages"`
}

// A State is all that the binder remembers of a history that an app owns.
type State struct {
	Common
	Overlay anchor.Overlay `json:"marks"`
	// Refusal is the provider's error for the last request, until the next is prepared. Only its kind is stored.
	Refusal error `json:"-"`
}

// Common is what a [Conversation] and a [State] both hold.
type Common struct {
	Progress
	ledger.Ledger
}

// Progress is what saving remembers of a conversation.
type Progress struct {
	Revision int64 `json:"revision"`

	// inStore is how much of the conversation its store has.
	inStore storeExtent
	// unsaved says that something has changed since the last checkpoint.
	unsaved bool
	// tookOver says that a running call has been given up since the last checkpoint.
	tookOver bool
}

// Changed records that there is something to save.
func (p *Progress) Changed() { p.unsaved = true }

// Rewritten records that the store's records are no base for an update any more.
func (p *Progress) Rewritten() { p.inStore = storeExtent{} }

// KeptOnly records that only this many of the first messages, or of a state's placed changes, are as they were.
func (p *Progress) KeptOnly(items int) { p.inStore.items = min(p.inStore.items, items) }

// Copy returns a conversation that can be changed without changing c.
func (c *Conversation) Copy() Conversation {
	return Conversation{Common{c.Progress, c.Clone()}, slices.Clip(c.Messages)}
}

// Revert returns c to an earlier copy. Its revisions go on from where they are,
// and a cache break that was reported is not reported again.
func (c *Conversation) Revert(to Conversation) {
	to.Revision, to.tookOver, to.Unanswered = c.Revision, c.tookOver, c.Unanswered
	*c = to
}

// A Document is a [*Conversation] or a [*State].
type Document interface {
	// Encode returns the document as JSON that every later version loads.
	Encode() ([]byte, error)
	// Decode replaces the document with what Encode returned, whole or not at all.
	Decode(data []byte) error
	// Load replaces the document with the one in store, whole or not at all.
	Load(ctx context.Context, store Store) error

	common() *Common
	// empty returns an empty document of the same type.
	empty() Document
	// storedValue returns what Encode encodes.
	storedValue() any
	// check reports a document that was damaged in storage.
	check() error

	// These serve a Store.
	items() int
	marshalUpdate() ([]byte, error)

	// These serve keepSavable.
	sizeBound() int
	unshareContent() []content
}

func (c *Common) common() *Common { return c }

func (*Conversation) empty() Document { return new(Conversation) }
func (*State) empty() Document        { return new(State) }

func (c *Conversation) storedValue() any { return c.storedForm() }
func (s *State) storedValue() any        { return s.storedForm() }
