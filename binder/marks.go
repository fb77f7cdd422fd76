package binder

import (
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
	Call  string `json:"call,omitempty"`
	Since string `json:"since,omitempty"`
}

func (a anchor) after(m Message) anchor {
	switch {
	case len(m.Calls) > 0:
		return anchor{Call: m.Calls[len(m.Calls)-1].ID}
	case m.Role == RoleAssistant || len(m.Parts) > 0:
		return anchor{a.Call, digest.Of(a.Since, string(m.Role), m.Text())}
	}
	return a
}

func (k *marks) told() *roster {
	r := new(roster)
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
	var told roster
	put := func(changes []Change) {
		// The addition that a removal undoes may have been trimmed.
		changes = slices.DeleteFunc(slices.Clone(changes), func(c Change) bool {
			return c.Kind == ChangeRemove && !told.has(c.Definition.Name)
		})
		told.apply(changes...)
		woven = append(woven, Message{Role: RoleChange, Changes: changes})
	}
	put(k.Changes[0].Changes)
	var at anchor
	for _, m := range history {
		if changes, ok := places[at]; ok && m.Role == RoleAssistant {
			put(changes)
			delete(places, at)
		}
		woven, at = append(woven, m), at.after(m)
	}
	return woven
}

// record notes the changes of a request.
func (k *marks) record(woven []Message) {
	k.Changes = nil
	var at anchor
	for i, m := range woven {
		if m.Role != RoleChange {
			at = at.after(m)
		} else if i == 0 || len(m.Changes) > 0 {
			k.Changes = append(k.Changes, anchored{at, m.Changes})
		}
	}
}

// see notes the messages of a request, and reports whether they are an edit of
// those of the last one. Changing messages that got no reply is no edit.
func (k *marks) see(history []Message) (edited bool) {
	lastReply := len(history)
	for lastReply > 0 && history[lastReply-1].Role != RoleAssistant {
		lastReply--
	}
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
		if i+1 == lastReply {
			replied = sum.String()
		}
	}
	edited = k.Length > 0 && repeated != k.Digest && replied != k.Replied
	k.Length, k.Digest, k.Replied = len(history), sum.String(), replied
	return edited
}

// pair returns history with a result for every call and a call for every run
// of results. A missing result comes from known or from an earlier request; if
// there is no record of the call, its outcome is unknown.
func (k *marks) pair(history []Message, known []Result) []Message {
	records := map[string]Result{}
	for _, r := range slices.Concat(k.Results, known) {
		records[r.CallID] = r
	}
	k.Results = nil
	paired := make([]Message, 0, len(history)+1)
	for i := 0; i < len(history); i++ {
		reply := history[i]
		if reply.Role == RoleTool {
			continue
		}
		from := len(paired)
		paired = append(paired, reply)
		for len(reply.Calls) > 0 && i+1 < len(history) && history[i+1].Role == RoleTool {
			i++
			paired = append(paired, history[i])
		}
		if len(reply.Calls) == 0 {
			continue
		}
		_, open := openCalls(paired[from:])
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
	}
	return paired
}

// withoutRemoved drops every trace of the tools that a history ends without.
// It is for when the cache is lost anyway.
func withoutRemoved(woven []Message) []Message {
	live := toldBy(woven)
	for i, m := range woven {
		woven[i].Changes = slices.DeleteFunc(slices.Clone(m.Changes), func(c Change) bool {
			return c.Kind != ChangeNotice && !live.has(c.Definition.Name)
		})
	}
	return woven
}
