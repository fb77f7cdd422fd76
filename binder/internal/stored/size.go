package stored

import (
	"encoding/base64"
	"encoding/json"
	"slices"

	"github.com/toolcrib/toolcrib/binder/internal/execute"
	"github.com/toolcrib/toolcrib/binder/internal/transcript"
	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/textfile"
)

const (
	// maxSavedBytes leaves some of the limit of a file for what changes between a checkpoint and a save.
	maxSavedBytes = textfile.MaxBytes - 1<<20
	// afterDiscard is the size to discard down to, so that it is not needed at every step.
	afterDiscard = textfile.MaxBytes * 3 / 4
)

// Discarded counts what has been replaced by notes for good.
type Discarded struct{ Images, Results int }

// keepSavable discards content from a document that could otherwise never be saved again.
func keepSavable(doc Document) (discarded Discarded) {
	c := doc.common()
	if doc.sizeBound()+batchBound(c.Calls) <= maxSavedBytes {
		return discarded
	}
	data, err := json.Marshal(doc.storedValue())
	if err != nil || len(data) <= maxSavedBytes {
		return discarded
	}
	excess := len(data) - afterDiscard
	lists := doc.unshareContent()
	for i := range c.Calls {
		lists = append(lists, content{&c.Calls[i].Result.Parts, true})
	}

	for _, list := range lists {
		*list.parts = transcript.ReplaceParts(*list.parts, func(p catalog.Part) bool {
			if excess <= 0 || !p.IsImage() {
				return false
			}
			excess -= base64.StdEncoding.EncodedLen(len(p.Data))
			discarded.Images++
			return true
		}, textImageDiscarded)
	}
	for _, list := range lists {
		if excess > 0 && list.isResult && transcript.PartsSize(*list.parts) >= transcript.LargeBytes {
			encoded, _ := json.Marshal(*list.parts) // Parts always encode.
			excess -= len(encoded)
			*list.parts = []catalog.Part{catalog.Text(textResultDiscarded)}
			discarded.Results++
		}
	}
	if discarded != (Discarded{}) {
		c.MarkEdited()
		c.Rewritten()
	}
	return discarded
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
	c.Messages = slices.Clone(c.Messages)
	for i := range c.Messages {
		m := &c.Messages[i]
		lists = append(lists, content{&m.Parts, false})
		lists = append(lists, unshareResults(&m.Results)...)
	}
	return lists
}

func (s *State) unshareContent() []content { return unshareResults(&s.Overlay.Results) }

func unshareResults(results *[]wire.Result) []content {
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
	for i := range c.Messages {
		m := &c.Messages[i]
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
	for _, result := range s.Overlay.Results {
		size += partsBound(result.Parts)
	}
	return size
}

func batchBound(calls []execute.Call) int {
	size := 0
	for i := range calls {
		size += textBound(len(calls[i].Call.Arguments)) + partsBound(calls[i].Result.Parts)
	}
	return size
}
