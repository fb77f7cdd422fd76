package anchor

// This file works out, from the app's messages, what became of the requests that were prepared.

import (
	"slices"

	"github.com/toolcrib/toolcrib/binder/internal/plan"
	"github.com/toolcrib/toolcrib/binder/internal/transcript"
	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/internal/digest"
)

// maxEarlier bounds how many unanswered requests a state tells apart.
const maxEarlier = 16

// Digests are the digests of a history, and of some of its beginnings.
type Digests struct {
	length int
	whole  string
	// asLastRequest covers as many messages as the last request had.
	asLastRequest string
	// beforeReply ends just before the last reply, and throughReply just after it.
	beforeReply, throughReply string
}

// Digests returns the digests of an app's paired messages.
func (o *Overlay) Digests(history []wire.Message) Digests {
	d := Digests{length: len(history)}
	var sum digest.Sum
	last := transcript.LastReply(history)
	for i, m := range history {
		if i == last {
			d.beforeReply = sum.String()
		}
		sum.Add(string(m.Role), m.Native.JSON, m.Text())
		for _, c := range m.Calls {
			sum.Add(c.ID, c.Name, c.Arguments)
		}
		for _, r := range m.Results {
			sum.Add(r.CallID, r.Text())
		}
		if i+1 == o.Length {
			d.asLastRequest = sum.String()
		}
		if i == last {
			d.throughReply = sum.String()
		}
	}
	d.whole = sum.String()
	return d
}

// IsLastRequest reports whether a history is that of the last request.
func (o *Overlay) IsLastRequest(d Digests) bool { return d.whole == o.Digest }

// HasNewReply reports whether a history has a reply that the last request did not have.
func (o *Overlay) HasNewReply(d Digests) bool {
	return d.throughReply != "" && d.throughReply != o.Replied
}

// WasEdited reports whether a history is an edit of that of the last request.
// To change messages that got no reply is no edit.
func (o *Overlay) WasEdited(d Digests) bool {
	return o.Length > 0 && d.asLastRequest != o.Digest && d.throughReply != o.Replied
}

// An earlierRequest was prepared, and then replaced by another before any reply
// was seen. The app may have sent either, so a reply may answer either.
type earlierRequest struct {
	// Messages is the digest of its messages, or "" if it stands for several histories.
	Messages string `json:"messages,omitempty"`
	// Tools holds a digest of each tool that it declared.
	Tools []string `json:"tools,omitempty"`
}

func toolDigest(c wire.Change) string {
	return digest.Of(c.ToolID, c.Definition.Name, c.Definition.Schema)
}

// RememberLastRequest adds the last request to the earlier ones, before another replaces it.
func (o *Overlay) RememberLastRequest() {
	last := earlierRequest{Messages: o.Digest}
	for c := range o.Declared().All() {
		last.Tools = append(last.Tools, toolDigest(c))
	}
	slices.Sort(last.Tools)

	earlier := slices.Clone(o.Earlier)
	same := slices.IndexFunc(earlier, func(e earlierRequest) bool { return e.Messages == last.Messages })
	switch {
	case same >= 0:
		earlier[same].Tools = common(earlier[same].Tools, last.Tools)
	case len(earlier) < maxEarlier:
		earlier = append(earlier, last)
	default:
		earlier[0] = earlierRequest{Tools: common(earlier[0].Tools, last.Tools)}
	}
	o.Earlier = earlier
}

// common returns the strings of a that are also in b, which is sorted.
func common(a, b []string) []string {
	return slices.DeleteFunc(slices.Clone(a), func(s string) bool {
		_, found := slices.BinarySearch(b, s)
		return !found
	})
}

// RecordAnswer records that a reply has come, so that no earlier request can still get one.
func (o *Overlay) RecordAnswer() { o.Earlier = nil }

// DeclaredForReply returns what the gate may take as declared for the new
// reply that ends a history. If several requests could have
// produced the reply, a tool must have been in all of them. Any other loses its
// schema here, so that the gate tells the model to call it again.
func (o *Overlay) DeclaredForReply(d Digests) *plan.Declarations {
	messages := d.beforeReply
	// If the app has edited its messages since, they match no request, and all are possible.
	matched := messages == o.Digest || slices.ContainsFunc(o.Earlier, func(e earlierRequest) bool { return e.Messages == messages })
	told := o.Declared()
	for _, earlier := range o.Earlier {
		if matched && earlier.Messages != messages && earlier.Messages != "" {
			continue
		}
		for c := range told.All() {
			if _, found := slices.BinarySearch(earlier.Tools, toolDigest(c)); !found {
				c.Definition.Schema = ""
				told.Apply(c)
			}
		}
	}
	return told
}
