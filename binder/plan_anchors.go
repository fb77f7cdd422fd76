package binder

// An app that owns its messages has no place in them for tool changes. This
// file keeps the changes beside the messages, and puts them back for each request.

import (
	"iter"
	"slices"

	"github.com/toolcrib/toolcrib/internal/digest"
)

// An overlay is what the binder adds to a history that the app owns. Its slices
// are replaced, never modified, so that a copy of it is independent.
type overlay struct {
	// Changes are those of the last request, in order. The first are its opening.
	Changes []anchoredChanges `json:"changes,omitempty"`
	// Results answer the calls that the app's messages leave unanswered.
	Results []Result `json:"results,omitempty"`
	// Length and Digest describe the messages of the last request, and Replied
	// is the digest of those up to its last reply.
	Length  int    `json:"length,omitempty"`
	Digest  string `json:"digest,omitempty"`
	Replied string `json:"replied,omitempty"`
	// Earlier are the requests that were prepared before the last one, but since the last reply.
	Earlier []earlierRequest `json:"earlier,omitempty"`
}

type anchoredChanges struct {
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
			if !yield(at, m) {
				return
			}
			if len(m.Calls) > 0 {
				id := m.Calls[len(m.Calls)-1].ID
				at = anchor{Call: id, Repeat: uses[id]}
				uses[id]++
			} else if m.Role == RoleAssistant || len(m.Parts) > 0 {
				at.Since = digest.Of(at.Since, string(m.Role), m.Text())
			}
		}
	}
}

// declared returns what the last request declared.
func (o *overlay) declared() *declarations {
	told := new(declarations)
	for _, a := range o.Changes {
		told.apply(a.Changes...)
	}
	return told
}

// insertChanges returns history with each change whose place is still there and
// was answered. Reconciling then declares the others again.
func (o *overlay) insertChanges(history []Message) []Message {
	if len(o.Changes) == 0 {
		return slices.Clip(history)
	}
	places := map[anchor][]Change{}
	for _, a := range o.Changes[1:] {
		places[a.At] = a.Changes
	}
	var told declarations
	whole := make([]Message, 0, len(history)+len(o.Changes)+1)
	whole = append(whole, Message{Role: RoleChange, Changes: told.applyValid(o.Changes[0].Changes)})
	for at, m := range anchors(history) {
		if changes, ok := places[at]; ok && m.Role == RoleAssistant {
			whole = append(whole, Message{Role: RoleChange, Changes: told.applyValid(changes)})
		}
		whole = append(whole, m)
	}
	return whole
}

// recordChanges notes the changes in the history of a request. It returns how
// many of the entries at the start of o.Changes are as they were.
func (o *overlay) recordChanges(history []Message) (unchanged int) {
	old := o.Changes
	o.Changes = nil
	for at, m := range anchors(history) {
		if opening := o.Changes == nil; opening || len(m.Changes) > 0 {
			o.Changes = append(o.Changes, anchoredChanges{at, m.Changes})
		}
	}
	for i := range min(len(old), len(o.Changes)) {
		if old[i].At != o.Changes[i].At || !slices.Equal(old[i].Changes, o.Changes[i].Changes) {
			break
		}
		unchanged++
	}
	return unchanged
}

// pairResults returns history with each call's result right after its reply,
// and without results that have no call. A missing result comes from known or
// from an earlier request. If there is no record of the call, its outcome is unknown.
func (o *overlay) pairResults(history []Message, known []Result) []Message {
	records := map[string]Result{}
	for _, r := range slices.Concat(o.Results, known) {
		records[r.CallID] = r
	}
	o.Results = nil
	paired := make([]Message, 0, len(history)+1)
	var open []Call
	var heldBack []Message // The user's messages wait until the reply before them has all its results.
	closeReply := func() {
		var missing []Result
		for _, call := range open {
			r, ok := records[call.ID]
			if !ok {
				r = Result{CallID: call.ID, Parts: errorResult(textUnknown).Parts, IsError: true}
			}
			missing = append(missing, r)
		}
		if missing != nil {
			o.Results = append(o.Results, missing...)
			paired = append(paired, Message{Role: RoleTool, Results: missing})
		}
		paired = append(paired, heldBack...)
		heldBack = heldBack[:0]
	}
	for _, m := range history {
		switch m.Role {
		case RoleAssistant:
			closeReply()
			paired = append(paired, m)
			open = append(open[:0], m.Calls...)
		case RoleTool:
			var answers []Result
			for _, r := range m.Results {
				if i := slices.IndexFunc(open, func(c Call) bool { return c.ID == r.CallID }); i >= 0 {
					answers = append(answers, r)
					open = slices.Delete(open, i, i+1)
				}
			}
			if m.Results = answers; answers != nil {
				paired = append(paired, m)
			}
		default:
			heldBack = append(heldBack, m)
		}
	}
	closeReply()
	return paired
}

// dropRemovedTools drops every trace of the tools that a history ends without.
// It is for when the cache is lost anyway.
func dropRemovedTools(history []Message) {
	live := declaredIn(history)
	for i, m := range history {
		history[i].Changes = slices.DeleteFunc(slices.Clone(m.Changes), func(c Change) bool {
			return c.ToolID != "" && !live.has(c.Definition.Name)
		})
	}
}
