package binder

// In an app's own loop the binder does not see requests go out. This file works
// out, from the app's messages, what became of the ones that it prepared.

import (
	"slices"

	"github.com/toolcrib/toolcrib/internal/digest"
)

// maxEarlier bounds how many unanswered requests a state tells apart.
const maxEarlier = 16

// historyDigests are the digests of a history, and of some of its beginnings.
type historyDigests struct {
	whole string
	// asLastRequest covers as many messages as the last request had.
	asLastRequest string
	// beforeReply ends just before the last reply, and throughReply just after it.
	beforeReply, throughReply string
}

func (o *overlay) digest(history []Message) historyDigests {
	var d historyDigests
	var sum digest.Sum
	last := lastReply(history)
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

// hasNewReply reports whether a history has a reply that the last request did not have.
func (o *overlay) hasNewReply(d historyDigests) bool {
	return d.throughReply != "" && d.throughReply != o.Replied
}

// wasEdited reports whether a history is an edit of that of the last request.
// To change messages that got no reply is no edit.
func (o *overlay) wasEdited(d historyDigests) bool {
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

func toolDigest(c Change) string { return digest.Of(c.ToolID, c.Definition.Name, c.Definition.Schema) }

// rememberLastRequest adds the last request to the earlier ones, before another replaces it.
func (o *overlay) rememberLastRequest() {
	last := earlierRequest{Messages: o.Digest}
	for c := range o.declared().all() {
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

// declaredForReply returns what the gate may take as declared for a new reply,
// which follows the messages with this digest. If several requests could have
// produced the reply, a tool must have been in all of them. Any other loses its
// schema here, so that the gate tells the model to call it again.
func (o *overlay) declaredForReply(messages string) *declarations {
	// If the app has edited its messages since, they match no request, and all are possible.
	matched := messages == o.Digest || slices.ContainsFunc(o.Earlier, func(e earlierRequest) bool { return e.Messages == messages })
	told := o.declared()
	for _, earlier := range o.Earlier {
		if matched && earlier.Messages != messages && earlier.Messages != "" {
			continue
		}
		for c := range told.all() {
			if _, found := slices.BinarySearch(earlier.Tools, toolDigest(c)); !found {
				c.Definition.Schema = ""
				told.apply(c)
			}
		}
	}
	return told
}
