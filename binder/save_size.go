package binder

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"log/slog"
	"slices"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/textfile"
)

const (
	// maxSavedBytes leaves some of the limit of a file for what changes between a checkpoint and a save.
	maxSavedBytes = textfile.MaxBytes - 1<<20
	// afterDiscard is the size to discard down to, so that it is not needed at every step.
	afterDiscard = textfile.MaxBytes * 3 / 4
)

// A DiscardEvent reports that a conversation had grown too large to be saved or
// loaded, and that its oldest images, and then its oldest large results, have
// been replaced by notes for good.
type DiscardEvent struct{ Images, Results int }

// Log implements [Event].
func (e DiscardEvent) Log(bool) (slog.Level, string, []slog.Attr) {
	return slog.LevelWarn, "discarded to keep the conversation savable", []slog.Attr{slog.Int("images", e.Images), slog.Int("results", e.Results)}
}

// keepSavable discards content from a conversation that could otherwise never be saved again.
func (r *run) keepSavable(ctx context.Context) {
	if r.holder == nil || r.holder.sizeBound()+r.ledger.sizeBound() <= maxSavedBytes {
		return
	}
	data, err := json.Marshal(r.holder.storedValue())
	if err != nil || len(data) <= maxSavedBytes {
		return
	}
	excess := len(data) - afterDiscard
	lists := r.holder.unshareContent()
	for i := range r.ledger.Batch {
		lists = append(lists, content{&r.ledger.Batch[i].Result.Parts, true})
	}

	var event DiscardEvent
	for _, list := range lists {
		*list.parts = replaceParts(*list.parts, func(p catalog.Part) bool {
			if excess <= 0 || !p.IsImage() {
				return false
			}
			excess -= base64.StdEncoding.EncodedLen(len(p.Data))
			event.Images++
			return true
		}, textImageDiscarded)
	}
	for _, list := range lists {
		if excess > 0 && list.isResult && partsSize(*list.parts) >= largeBytes {
			encoded, _ := json.Marshal(*list.parts) // Parts always encode.
			excess -= len(encoded)
			*list.parts = []catalog.Part{catalog.Text(textResultDiscarded)}
			event.Results++
		}
	}
	if event != (DiscardEvent{}) {
		r.ledger.Sent.Edited, r.ledger.stored = true, storeExtent{}
		r.emit(ctx, event)
	}
}

// A content is the parts of one message or result.
type content struct {
	parts    *[]catalog.Part
	isResult bool
}

// unshareContent returns the conversation's content, oldest first, after making
// sure that replacing it changes no copy of the conversation.
func (c *Conversation) unshareContent() []content {
	var lists []content
	c.messages = slices.Clone(c.messages)
	for i := range c.messages {
		m := &c.messages[i]
		lists = append(lists, content{&m.Parts, false})
		lists = append(lists, unshareResults(&m.Results)...)
	}
	return lists
}

func (s *State) unshareContent() []content { return unshareResults(&s.overlay.Results) }

func unshareResults(results *[]Result) []content {
	var lists []content
	*results = slices.Clone(*results)
	for i := range *results {
		lists = append(lists, content{&(*results)[i].Parts, true})
	}
	return lists
}

// The sizeBound methods return a number of bytes that the encoded content does
// not exceed. They read no text, and so spare most checkpoints an encoding.

// textBound allows for keys and punctuation, and for each byte to become an escape of six.
func textBound(length int) int { return 100 + 6*length }

func partsBound(parts []catalog.Part) int {
	size := textBound(0)
	for _, p := range parts {
		size += textBound(len(p.Text)) + base64.StdEncoding.EncodedLen(len(p.Data))
	}
	return size
}

func (c *Conversation) sizeBound() int {
	size := 0
	for i := range c.messages {
		m := &c.messages[i]
		size += partsBound(m.Parts) + textBound(len(m.Native.JSON))
		for _, call := range m.Calls {
			size += textBound(len(call.ID) + len(call.Arguments))
		}
		for _, result := range m.Results {
			size += partsBound(result.Parts)
		}
		for _, change := range m.Changes {
			size += textBound(len(change.Definition.Description) + len(change.Definition.Schema) + len(change.Notice))
		}
	}
	return size
}

func (s *State) sizeBound() int {
	size := 0
	for _, result := range s.overlay.Results {
		size += partsBound(result.Parts)
	}
	return size
}

func (l *ledger) sizeBound() int {
	size := 0
	for i := range l.Batch {
		size += textBound(len(l.Batch[i].Call.Arguments)) + partsBound(l.Batch[i].Result.Parts)
	}
	return size
}
