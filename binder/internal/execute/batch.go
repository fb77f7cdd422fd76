package execute

import (
	"crypto/rand"
	"fmt"
	"slices"

	"github.com/toolcrib/toolcrib/binder/internal/plan"
	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/digest"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/portable"
)

// MaxCalls is the most calls that one reply may hold.
const MaxCalls = 512

// A Batch is what execution remembers of a conversation. It is stored in this form.
type Batch struct {
	// Nonce is drawn for each request. It makes the keys of that reply's calls
	// unique, even among copies of one conversation.
	Nonce string `json:"nonce,omitempty"`
	// Calls are those of the last reply, until their results are in the history.
	Calls []Call `json:"batch,omitempty"`
	// GivenUp holds the keys of the calls that were taken for lost while they ran, and whose results may still come.
	GivenUp []string `json:"lost,omitempty"`
}

// A Call follows one call from the reply that made it to its result.
type Call struct {
	// Call has the real tool's name and arguments, also when it came through call_tool.
	Call wire.Call `json:"call"`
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
	Runner string      `json:"runner,omitempty"`
	Result wire.Result `json:"result,omitzero"`

	// MustBeReadOnly makes the gate reject the call unless its tool is read-only.
	MustBeReadOnly bool `json:"-"`
}

type callStatus string

const (
	statusQueued   callStatus = "queued"
	statusAwaiting callStatus = "awaiting" // It waits for a Decision.
	statusApproved callStatus = "approved"
	statusStarted  callStatus = "started"
	statusDone     callStatus = "done"
)

// Track returns the record of a new call, whose key follows from nonce. It unwraps a call to call_tool.
func Track(call wire.Call, nonce string) Call {
	origin := originOf(call)
	call.Name, call.Arguments = plain.Valid(call.Name), portable.Arguments(call.Arguments)
	tracked := Call{Call: call, Origin: origin, Status: statusQueued, Key: digest.Of(nonce, origin)}
	if call.Name != portable.CallTool {
		return tracked
	}
	if name, arguments, ok := unwrapDispatch(call.Arguments); ok {
		tracked.Call.Name, tracked.Call.Arguments = plain.Valid(name), arguments
		tracked.Dispatched = true
	}
	return tracked
}

// DeclareAs records the addition that declared the tool which the call names.
func (c *Call) DeclareAs(addition wire.Change) {
	c.Tool, c.Schema = addition.ToolID, digest.Of(addition.Definition.Schema)
}

// finished returns the call with its one result.
func (c Call) finished(result wire.Result) Call {
	c.Status, c.Result, c.Runner = statusDone, result, ""
	return c
}

func originOf(call wire.Call) string {
	return digest.Of(call.ID, plain.Valid(call.Name), portable.Arguments(call.Arguments))
}

// indexOfCall returns the place in batch of a call as the model made it, or -1.
func indexOfCall(batch []Call, call wire.Call) int {
	if len(batch) == 0 {
		return -1
	}
	origin := originOf(call)
	return slices.IndexFunc(batch, func(c Call) bool { return c.Origin == origin })
}

// Clone returns a batch that can be changed without changing b.
func (b Batch) Clone() Batch {
	b.Calls = slices.Clone(b.Calls)
	return b
}

// Open starts to track the calls of a reply. told is what the request that
// it answers had declared.
//
// An app's own loop presents the same reply again when it resumes. A call that
// is already tracked therefore keeps its progress, and does not run twice.
func (b *Batch) Open(reply []wire.Call, told *plan.Declarations) {
	earlier := b.Calls
	b.Calls = nil
	for _, call := range reply {
		if i := indexOfCall(earlier, call); i >= 0 {
			b.Calls = append(b.Calls, earlier[i])
			continue
		}
		tracked := Track(call, b.Nonce)
		if c, ok := told.Get(tracked.Call.Name); ok {
			tracked.DeclareAs(c)
		}
		b.Calls = append(b.Calls, tracked)
	}
}

// Close forgets the calls.
func (b *Batch) Close() { b.Calls = nil }

// IsOpen reports whether the batch has calls.
func (b *Batch) IsOpen() bool { return len(b.Calls) > 0 }

// DrawNonce gives the calls of the next reply keys of their own.
func (b *Batch) DrawNonce() { b.Nonce = rand.Text() }

// PredatesRequest reports whether a request has been made since the batch
// was opened. Each request draws a new nonce, from which other keys follow.
func (b *Batch) PredatesRequest() bool {
	return b.IsOpen() && b.Calls[0].Key != digest.Of(b.Nonce, b.Calls[0].Origin)
}

// TracksAny reports whether the batch has one of these calls.
func (b *Batch) TracksAny(reply []wire.Call) bool {
	return slices.ContainsFunc(reply, func(call wire.Call) bool { return indexOfCall(b.Calls, call) >= 0 })
}

// Uses reports whether the batch has a call to the tool with this ID.
func (b *Batch) Uses(id string) bool {
	return slices.ContainsFunc(b.Calls, func(c Call) bool { return c.Tool == id })
}

func (b *Batch) done() bool {
	return !slices.ContainsFunc(b.Calls, func(c Call) bool { return c.Status != statusDone })
}

// Pending returns the calls that await a [Decision].
func (b *Batch) Pending() []Call {
	return slices.DeleteFunc(slices.Clone(b.Calls), func(c Call) bool { return c.Status != statusAwaiting })
}

// Results returns the results of a batch that is done.
func (b *Batch) Results() []wire.Result {
	var results []wire.Result
	for _, c := range b.Calls {
		results = append(results, c.Result)
	}
	return results
}

// Check reports a batch that was damaged in storage. checkParts checks the content of a result.
func (b *Batch) Check(checkParts func([]catalog.Part) error) error {
	for _, c := range b.Calls {
		switch {
		case !slices.Contains([]callStatus{statusQueued, statusAwaiting, statusApproved, statusStarted, statusDone}, c.Status):
			return fmt.Errorf("call %q has the unknown status %q", c.Call.ID, c.Status)
		case c.Status == statusDone && (c.Result.CallID != c.Call.ID || checkParts(c.Result.Parts) != nil):
			return fmt.Errorf("call %q is done, but has no result", c.Call.ID)
		case c.Key == "" || c.Origin == "":
			return fmt.Errorf("call %q has no key", c.Call.ID)
		}
	}
	return nil
}
