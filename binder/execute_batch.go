package binder

import (
	"slices"

	"github.com/toolcrib/toolcrib/internal/digest"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/portable"
)

// maxCalls is the most calls that one reply may hold.
const maxCalls = 512

// A trackedCall follows one call from the reply that made it to its result.
// The calls of one reply are a batch.
type trackedCall struct {
	// Call has the real tool's name and arguments, also when it came through call_tool.
	Call Call `json:"call"`
	// Dispatched says that it came through call_tool.
	Dispatched bool `json:"dispatched,omitempty"`
	// Origin is a digest of the call as the model made it.
	Origin string `json:"origin"`
	// Tool and Schema are the ID, and a digest of the schema, that the request
	// declared under that name. Both are empty if it declared none.
	Tool   string `json:"tool,omitempty"`
	Schema string `json:"schema,omitempty"`
	// Key is what [CallKey] returns.
	Key    string     `json:"key"`
	Status callStatus `json:"status"`
	// Runner names the run that has started the call, for as long as it has no result.
	Runner string `json:"runner,omitempty"`
	Result Result `json:"result,omitzero"`

	// mustBeReadOnly is [CallOptions.ReadOnly].
	mustBeReadOnly bool
}

type callStatus string

const (
	statusQueued   callStatus = "queued"
	statusAwaiting callStatus = "awaiting" // It waits for a Decision.
	statusApproved callStatus = "approved"
	statusStarted  callStatus = "started"
	statusDone     callStatus = "done"
)

// openBatch starts to track the calls of a reply. told is what the request that
// it answers had declared.
//
// An app's own loop presents the same reply again when it resumes. A call that
// is already tracked therefore keeps its progress, and does not run twice.
func (l *ledger) openBatch(reply []Call, told *declarations) {
	earlier := l.Batch
	l.Batch = nil
	for _, call := range reply {
		if i := indexOfCall(earlier, call); i >= 0 {
			l.Batch = append(l.Batch, earlier[i])
			continue
		}
		tracked := l.track(call)
		if c, ok := told.get(tracked.Call.Name); ok {
			tracked.declareAs(c)
		}
		l.Batch = append(l.Batch, tracked)
	}
}

// track returns the record of a new call. It unwraps a call to call_tool.
func (l *ledger) track(call Call) trackedCall {
	origin := originOf(call)
	call.Name, call.Arguments = plain.Valid(call.Name), portable.Arguments(call.Arguments)
	tracked := trackedCall{Call: call, Origin: origin, Status: statusQueued, Key: l.keyOf(origin)}
	if call.Name != portable.CallTool {
		return tracked
	}
	if name, arguments, ok := unwrapDispatch(call.Arguments); ok {
		tracked.Call.Name, tracked.Call.Arguments = plain.Valid(name), arguments
		tracked.Dispatched = true
	}
	return tracked
}

// declareAs records the addition that declared the tool which the call names.
func (c *trackedCall) declareAs(addition Change) {
	c.Tool, c.Schema = addition.ToolID, digest.Of(addition.Definition.Schema)
}

func (l *ledger) keyOf(origin string) string { return digest.Of(l.Nonce, origin) }

func originOf(call Call) string {
	return digest.Of(call.ID, plain.Valid(call.Name), portable.Arguments(call.Arguments))
}

// indexOfCall returns the place in batch of a call as the model made it, or -1.
func indexOfCall(batch []trackedCall, call Call) int {
	if len(batch) == 0 {
		return -1
	}
	origin := originOf(call)
	return slices.IndexFunc(batch, func(c trackedCall) bool { return c.Origin == origin })
}

// batchPredatesRequest reports whether a request has been made since the batch
// was opened. Each request draws a new nonce, from which other keys follow.
func (l *ledger) batchPredatesRequest() bool {
	return len(l.Batch) > 0 && l.Batch[0].Key != l.keyOf(l.Batch[0].Origin)
}

// tracksAny reports whether the batch has one of these calls.
func (l *ledger) tracksAny(reply []Call) bool {
	return slices.ContainsFunc(reply, func(call Call) bool { return indexOfCall(l.Batch, call) >= 0 })
}

func (l *ledger) batchDone() bool {
	return !slices.ContainsFunc(l.Batch, func(c trackedCall) bool { return c.Status != statusDone })
}

// results returns the results of a batch that is done.
func (l *ledger) results() []Result {
	var results []Result
	for _, c := range l.Batch {
		results = append(results, c.Result)
	}
	return results
}
