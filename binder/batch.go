package binder

import (
	"fmt"
	"slices"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/calls"
	"github.com/toolcrib/toolcrib/internal/digest"
	"github.com/toolcrib/toolcrib/internal/names"
	"github.com/toolcrib/toolcrib/internal/plain"
)

// maxCalls is the most calls that one reply may hold.
const maxCalls = 512

// A slot follows one call from the reply that made it to its result.
type slot struct {
	// Call has the real tool's name and arguments, also when it came through call_tool.
	Call       Call `json:"call"`
	Dispatched bool `json:"dispatched,omitempty"`
	// Origin is a digest of the call as the model made it.
	Origin string `json:"origin"`
	// Tool and Schema are the ID, and a digest of the schema, that the request
	// declared under that name. Both are empty if it declared none.
	Tool   string `json:"tool,omitempty"`
	Schema string `json:"schema,omitempty"`
	Key    string `json:"key"`
	Status status `json:"status"`
	Result Result `json:"result,omitzero"`
}

type status string

const (
	queued   status = "queued"
	awaiting status = "awaiting" // approval
	approved status = "approved"
	started  status = "started"
	done     status = "done"
)

// open makes the batch that of these calls, from a reply to a request that
// declared told. A call that the batch already has goes on where it was.
func (l *ledger) open(reply []Call, told *roster) {
	known := l.Batch
	l.Batch = nil
	for _, call := range reply {
		call.Name, call.Arguments = plain.Valid(call.Name), calls.Arguments(call.Arguments)
		origin := originOf(call)
		if i := slices.IndexFunc(known, func(s slot) bool { return s.Origin == origin }); i >= 0 {
			l.Batch = append(l.Batch, known[i])
			continue
		}
		s := slot{Call: call, Origin: origin, Status: queued, Key: l.key(origin)}
		if call.Name == names.CallTool {
			if name, arguments, ok := undispatch(call.Arguments); ok {
				s.Call.Name, s.Call.Arguments, s.Dispatched = plain.Valid(name), arguments, true
			}
		}
		if c, ok := told.get(s.Call.Name); ok {
			s.Tool, s.Schema = c.ToolID, digest.Of(c.Definition.Schema)
		}
		l.Batch = append(l.Batch, s)
	}
}

func (l *ledger) key(origin string) string { return digest.Of(l.Nonce, origin) }

// predatesRequest reports whether a request has been made since the batch was opened.
func (l *ledger) predatesRequest() bool {
	return len(l.Batch) > 0 && l.Batch[0].Key != l.key(l.Batch[0].Origin)
}

func originOf(call Call) string {
	return digest.Of(call.ID, plain.Valid(call.Name), calls.Arguments(call.Arguments))
}

// holdsAny reports whether the batch has one of these calls.
func (l *ledger) holdsAny(reply []Call) bool {
	return slices.ContainsFunc(reply, func(call Call) bool {
		origin := originOf(call)
		return slices.ContainsFunc(l.Batch, func(s slot) bool { return s.Origin == origin })
	})
}

func (l *ledger) results() []Result {
	var results []Result
	for _, s := range l.Batch {
		results = append(results, s.Result)
	}
	return results
}

// A PendingCall is a call that waits for a [Decision].
type PendingCall struct {
	CallID string
	// ToolID is the real tool's ID, and Arguments are what it will get if approved.
	ToolID    string
	Arguments string
}

// A Decision approves or refuses a [PendingCall].
type Decision struct {
	CallID  string
	Approve bool
	// Reason, if given with a refusal, is passed to the model.
	Reason string
}

func (l *ledger) pending() []PendingCall {
	var pending []PendingCall
	for _, s := range l.Batch {
		if s.Status == awaiting {
			pending = append(pending, PendingCall{s.Call.ID, s.Tool, s.Call.Arguments})
		}
	}
	return pending
}

// check finds the slot of each decision. One that fits no pending call is an error.
func (l *ledger) check(decisions []Decision) ([]*slot, error) {
	var slots []*slot
	for _, d := range decisions {
		i := slices.IndexFunc(l.Batch, func(s slot) bool { return s.Call.ID == d.CallID && s.Status == awaiting })
		if i < 0 || slices.Contains(slots, &l.Batch[i]) {
			return nil, fmt.Errorf("%w: %q", ErrNotPending, d.CallID)
		}
		slots = append(slots, &l.Batch[i])
	}
	return slots, nil
}

func errorResult(text string) catalog.Result {
	return catalog.Result{Parts: []catalog.Part{catalog.Text(text)}, IsError: true}
}
