// Package anchor keeps tool changes beside the messages of an app that runs its own loop.
//
// Those messages have no place for changes, so an [Overlay] holds each under an
// anchor, and puts it back for each request. The binder does not see such an app's
// requests go out, so the overlay also works out what became of them.
package anchor

import (
	"iter"
	"slices"

	"github.com/toolcrib/toolcrib/binder/internal/execute"
	"github.com/toolcrib/toolcrib/binder/internal/plan"
	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/internal/digest"
)

// An Overlay is what the binder adds to a history that the app owns. Its slices
// are replaced, never modified, so that a copy of it is independent.
type Overlay struct {
	// Changes are those of the last request, in order. The first are its opening.
	Changes []Placed `json:"changes,omitempty"`
	// Results answer the calls that the app's messages leave unanswered.
	Results []wire.Result `json:"results,omitempty"`
	// Length and Digest describe the messages of the last request, and Replied
	// is the digest of those up to its last reply.
	Length  int    `json:"length,omitempty"`
	Digest  string `json:"digest,omitempty"`
	Replied string `json:"replied,omitempty"`
	// Earlier are the requests that were prepared before the last one, but since the last reply.
	Earlier []earlierRequest `json:"earlier,omitempty"`
}

// Placed are the changes at one place of a history.
type Placed struct {
	At      anchor        `json:"at,omitzero"`
	Changes []wire.Change `json:"changes,omitempty"`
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
func anchors(history []wire.Message) iter.Seq2[anchor, wire.Message] {
	return func(yield func(anchor, wire.Message) bool) {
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
			} else if m.Role == wire.RoleAssistant || len(m.Parts) > 0 {
				at.Since = digest.Of(at.Since, string(m.Role), m.Text())
			}
		}
	}
}

// Declared returns what the last request declared.
func (o *Overlay) Declared() *plan.Declarations {
	told := new(plan.Declarations)
	for _, a := range o.Changes {
		told.Apply(a.Changes...)
	}
	return told
}

// InsertChanges returns history with each change whose place is still there and
// was answered. Reconciling then declares the others again.
func (o *Overlay) InsertChanges(history []wire.Message) []wire.Message {
	if len(o.Changes) == 0 {
		return slices.Clip(history)
	}
	places := map[anchor][]wire.Change{}
	for _, a := range o.Changes[1:] {
		places[a.At] = a.Changes
	}
	var told plan.Declarations
	whole := make([]wire.Message, 0, len(history)+len(o.Changes)+1)
	whole = append(whole, wire.Message{Role: wire.RoleChange, Changes: told.ApplyValid(o.Changes[0].Changes)})
	for at, m := range anchors(history) {
		if changes, ok := places[at]; ok && m.Role == wire.RoleAssistant {
			whole = append(whole, wire.Message{Role: wire.RoleChange, Changes: told.ApplyValid(changes)})
		}
		whole = append(whole, m)
	}
	return whole
}

// RecordRequest notes the changes in the history of a request, and the digests of
// its messages. It returns how many of the entries at the start of o.Changes are as they were.
func (o *Overlay) RecordRequest(history []wire.Message, d Digests) (unchanged int) {
	o.Length, o.Digest, o.Replied = d.length, d.whole, d.throughReply
	old := o.Changes
	o.Changes = nil
	for at, m := range anchors(history) {
		if opening := o.Changes == nil; opening || len(m.Changes) > 0 {
			o.Changes = append(o.Changes, Placed{at, m.Changes})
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

// PairResults returns history with each call's result right after its reply,
// and without results that have no call. A missing result comes from known or
// from an earlier request. If there is no record of the call, its outcome is unknown.
func (o *Overlay) PairResults(history []wire.Message, known []wire.Result) []wire.Message {
	records := map[string]wire.Result{}
	for _, r := range slices.Concat(o.Results, known) {
		records[r.CallID] = r
	}
	o.Results = nil
	paired := make([]wire.Message, 0, len(history)+1)
	var open []wire.Call
	var heldBack []wire.Message // The user's messages wait until the reply before them has all its results.
	closeReply := func() {
		var missing []wire.Result
		for _, call := range open {
			r, ok := records[call.ID]
			if !ok {
				r = execute.UnknownResult(call.ID)
			}
			missing = append(missing, r)
		}
		if missing != nil {
			o.Results = append(o.Results, missing...)
			paired = append(paired, wire.Message{Role: wire.RoleTool, Results: missing})
		}
		paired = append(paired, heldBack...)
		heldBack = heldBack[:0]
	}
	for _, m := range history {
		switch m.Role {
		case wire.RoleAssistant:
			closeReply()
			paired = append(paired, m)
			open = append(open[:0], m.Calls...)
		case wire.RoleTool:
			var answers []wire.Result
			for _, r := range m.Results {
				if i := slices.IndexFunc(open, func(c wire.Call) bool { return c.ID == r.CallID }); i >= 0 {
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
