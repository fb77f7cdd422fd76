package binder

import (
	"iter"
	"slices"

	"github.com/toolcrib/toolcrib/internal/digest"
)

// marks are what the binder adds to a history that the app owns. Their slices
// are replaced, never modified.
type marks struct {
	// Changes are those of the last request, in order. The first are its opening.
	Changes []anchored `json:"changes,omitempty"`
	// Results answer the calls that the app's messages leave unanswered.
	Results []Result `json:"results,omitempty"`
	// Length and Digest describe the messages of the last request, and Replied
	// is the digest of those up to its last reply.
	Length  int    `json:"length,omitempty"`
	Digest  string `json:"digest,omitempty"`
	Replied string `json:"replied,omitempty"`
}

type anchored struct {
	At      anchor   `json:"at,omitzero"`
	Changes []Change `json:"changes,omitempty"`
}

// An anchor names a place in a history so that trimming elsewhere does not
// move it: by the last call before it, and a digest of what was said since.
type anchor struct {
	Call string `json:"call,omitempty"`
	// Repeat counts earlier calls with that ID, which some servers reuse.
	Repeat int    `json:"repeat,omitempty"`
	Since  string `json:"since,omitempty"`
}

// anchors yields each message with the anchor of the place before it.
func anchors(history []Message) iter.Seq2[anchor, Message] {
	return func(yield func(anchor, Message) bool) {
		var at anchor
		uses := map[string]int{}
		for _, m := range history {
			switch {
			case !yield(at, m):
				return
			case len(m.Calls) > 0:
				id := m.Calls[len(m.Calls)-1].ID
				at = anchor{Call: id, Repeat: uses[id]}
				uses[id]++
			case m.Role == RoleAssistant || len(m.Parts) > 0:
				at.Since = digest.Of(at.Since, string(m.Role), m.Text())
			}
		}
	}
}

func (k *marks) told() *declarations {
	r := new(declarations)
	for _, a := range k.Changes {
		r.apply(a.Changes...)
	}
	return r
}

// weave returns history with each change whose place is still there and was
// answered. Reconciling then declares the others again.
func (k *marks) weave(history []Message) []Message {
	if len(k.Changes) == 0 {
		return history
	}
	places := map[anchor][]Change{}
	for _, a := range k.Changes[1:] {
		places[a.At] = a.Changes
	}
	woven := make([]Message, 0, len(history)+len(k.Changes))
	var told declarations
	put := func(changes []Change) {
		// The addition that a removal undoes may have been trimmed.
		changes = slices.DeleteFunc(slices.Clone(changes), func(c Change) bool {
			return c.Kind == ChangeRemove && !told.has(c.Definition.Name)
		})
		told.apply(changes...)
		woven = append(woven, Message{Role: RoleChange, Changes: changes})
	}
	put(k.Changes[0].Changes)
	for at, m := range anchors(history) {
		if changes, ok := places[at]; ok && m.Role == RoleAssistant {
			put(changes)
		}
		woven = append(woven, m)
	}
	return woven
}

// record notes the changes of a request.
func (k *marks) record(woven []Message) {
	k.Changes = nil
	for at, m := range anchors(woven) {
		if opening := k.Changes == nil; opening || len(m.Changes) > 0 {
			k.Changes = append(k.Changes, anchored{at, m.Changes})
		}
	}
}

// see notes the messages of a request, and reports whether they are an edit of
// those of the last one. Changing messages that got no reply is no edit.
func (k *marks) see(history []Message) (edited bool) {
	last := lastReply(history)
	var sum digest.Sum
	var repeated, replied string
	for i, m := range history {
		sum.Add(string(m.Role), m.Native.JSON, m.Text())
		for _, c := range m.Calls {
			sum.Add(c.ID, c.Name, c.Arguments)
		}
		for _, r := range m.Results {
			sum.Add(r.CallID, r.Text())
		}
		if i+1 == k.Length {
			repeated = sum.String()
		}
		if i == last {
			replied = sum.String()
		}
	}
	edited = k.Length > 0 && repeated != k.Digest && replied != k.Replied
	k.Length, k.Digest, k.Replied = len(history), sum.String(), replied
	return edited
}

// pair returns history with each call's result right after its reply, and
// without results that have no call. A missing result comes from known or from
// an earlier request; if there is no record of the call, its outcome is unknown.
func (k *marks) pair(history []Message, known []Result) []Message {
	records := map[string]Result{}
	for _, r := range slices.Concat(k.Results, known) {
		records[r.CallID] = r
	}
	k.Results = nil
	paired := make([]Message, 0, len(history)+1)
	var open []Call
	var since []Message // what was said since the last reply
	closeReply := func() {
		var missing []Result
		for _, call := range open {
			r, ok := records[call.ID]
			if !ok {
				r = Result{call.ID, errorResult(textUnknown).Parts, true}
			}
			missing = append(missing, r)
		}
		if missing != nil {
			k.Results = append(k.Results, missing...)
			paired = append(paired, Message{Role: RoleTool, Results: missing})
		}
		paired, since = append(paired, since...), since[:0]
	}
	for _, m := range history {
		switch m.Role {
		case RoleAssistant:
			closeReply()
			paired, open = append(paired, m), append(open[:0], m.Calls...)
		case RoleTool:
			results := m.Results
			m.Results = nil
			for _, r := range results {
				if i := slices.IndexFunc(open, func(c Call) bool { return c.ID == r.CallID }); i >= 0 {
					m.Results, open = append(m.Results, r), slices.Delete(open, i, i+1)
				}
			}
			if m.Results != nil {
				paired = append(paired, m)
			}
		default:
			since = append(since, m)
		}
	}
	closeReply()
	return paired
}

// withoutRemoved drops every trace of the tools that a history ends without.
// It is for when the cache is lost anyway.
func withoutRemoved(woven []Message) []Message {
	live := declaredIn(woven)
	for i, m := range woven {
		woven[i].Changes = slices.DeleteFunc(slices.Clone(m.Changes), func(c Change) bool {
			return c.Kind != ChangeNotice && !live.has(c.Definition.Name)
		})
	}
	return woven
}
