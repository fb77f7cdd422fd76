package wire

import (
	"context"

	"github.com/toolcrib/toolcrib/catalog"
)

// A Model translates to and from one provider's API. It must be safe for concurrent use.
type Model interface {
	// Wire describes the model. Its error reports a setting that cannot work,
	// before any request is made.
	Wire() (Wire, error)
	// Generate sends one request, which it must not modify. A provider's
	// failure is a [*ModelError], beside whatever text and usage did arrive.
	Generate(ctx context.Context, req *Request) (Response, error)
}

// A Mode is a way for tool changes to reach a model.
type Mode string

// The modes. All but ModeAppend keep the prompt cache when a search adds a tool.
const (
	// ModePositional sends each change at its place, in the provider's own form.
	ModePositional Mode = "positional"
	// ModeDeferred declares a tool as deferred, and refers to it from the result that bound it.
	ModeDeferred Mode = "deferred"
	// ModeAppend edits the tools array. It works everywhere, and each change costs the cache.
	ModeAppend Mode = "append"
	// ModeDispatch sends definitions as quoted data, to be called through a fixed call_tool function.
	ModeDispatch Mode = "dispatch"
	// ModeAllowed declares the whole catalog up front, and lists the tools that
	// may be called in [Request.Allowed]. It suits a small, fixed catalog: it
	// saves no tokens, but keeps both the cache and native calls.
	ModeAllowed Mode = "allowed"
)

// A Wire is what the binder must know about a model to plan its requests.
type Wire struct {
	// API names the protocol, such as "responses".
	API string
	// Provider names who serves it, as OpenTelemetry's gen_ai.provider.name
	// does, such as "openai". It is optional, and only reaches events.
	Provider string
	Model    string
	Mode     Mode
	// MaxTools is the most tools that a request may declare, or 0 for any number.
	MaxTools int
	// Hosted are the names of the provider's own tools. binder.Tools hides a tool that has one of them.
	Hosted []string
	// Revocable says that, in ModePositional, the provider can remove or
	// redefine any tool at a position, even one that was declared up front.
	Revocable bool
}

// A Request is a history planned for one [Wire].
type Request struct {
	System string
	// Tools are declared up front, in this order.
	Tools []catalog.Definition
	// Deferred follow Tools, and stay unloaded until a result refers to them.
	Deferred []catalog.Definition
	// Allowed, unless it is nil, names the only Tools that the model may call.
	// If it is empty but not nil, the model may call none. It is set only in [ModeAllowed].
	Allowed []string
	Turns   []Turn
	// OnText, if set, asks for streaming and receives the text as it arrives.
	OnText func(text string)
}

// A Turn is a message as it is to be sent. In a turn of [RoleChange], Changes
// is empty: Removed and Added travel in the provider's own form, and Parts as
// a user's message.
type Turn struct {
	Message
	Added   []catalog.Definition
	Removed []string
	// References holds, by call ID, the deferred tools that a result loads. Such a result has no parts.
	References map[string][]string
	// Skippable marks a reply that did nothing but load tools, as a successful
	// search does, and the turns with its results. It is set only in [ModeAppend],
	// where those tools are now declared up front. A wire may leave all of these
	// turns out, so that the model sees the tools as if it had always had them.
	Skippable bool
}

// A Response is a model's answer to one [Request].
type Response struct {
	// Message has Parts, Calls and Native. The binder replaces missing or repeated call IDs.
	Message Message
	Usage   Usage
	// ID, Model and Finish are the provider's own words for the response, the
	// model that wrote it and why it ended. They are optional, and only reach events.
	ID, Model, Finish string
	// CacheBreak is set by a Model that had to change what its earlier requests held,
	// such as to keep within a limit on images. The Loop reports it as a binder.CacheBreakEvent.
	CacheBreak BreakReason
}

// A BreakReason says why a request does not repeat the one before.
type BreakReason string

// The reasons.
const (
	BreakTools   BreakReason = "the tools declared up front changed"
	BreakSystem  BreakReason = "the system text changed"
	BreakHistory BreakReason = "the history was compacted or edited"
	BreakModel   BreakReason = "the model or mode changed"
)

// Usage counts tokens, in the same way for every provider.
type Usage struct {
	// Input is the whole prompt, CacheRead and CacheWrite included.
	Input      int
	CacheRead  int
	CacheWrite int
	Output     int
}

// Plus returns the sum of u and v.
func (u Usage) Plus(v Usage) Usage {
	return Usage{u.Input + v.Input, u.CacheRead + v.CacheRead, u.CacheWrite + v.CacheWrite, u.Output + v.Output}
}
