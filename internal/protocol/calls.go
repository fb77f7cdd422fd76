package protocol

import (
	"slices"

	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/internal/portable"
	"github.com/toolcrib/toolcrib/internal/protocol/fit"
)

// MaxStreamedParts bounds the calls or blocks of a streamed reply, and the fields of each.
const MaxStreamedParts = 1024

// SkipSignature is what Gemini takes, on any protocol, in place of the signature of a call that it did not make.
const SkipSignature = "skip_thought_signature_validator"

// TooMany returns the fault for a reply that has more than [MaxStreamedParts] of something.
func TooMany(parts string) error { return Fail(wire.FaultMalformed, "the reply has too many "+parts) }

// RestoreKeys gives the arguments of a reply's calls the keys that their tools know.
func RestoreKeys(tools *fit.Tools, reply []wire.Call) {
	for i, call := range reply {
		reply[i].Arguments = tools.FromWire(call.Name, call.Arguments)
	}
}

// Replayable returns a call of the history as providers take it back: with a
// legal name, valid arguments, and the keys that the model was shown.
func Replayable(tools *fit.Tools, call wire.Call) wire.Call {
	call.Name, call.Arguments = portable.Replayable(call.Name, call.Arguments)
	call.Arguments = tools.ToWire(call.Name, call.Arguments)
	return call
}

// Ambiguous returns the fault for a stream that leaves a call in doubt. how ends a sentence about the stream.
func Ambiguous(how string) error { return Fail(wire.FaultMalformed, "the stream "+how) }

// CheckDistinct returns a fault if two calls of a streamed reply have the same ID
// and name, and their arguments do not tell them apart. Nobody knows whether the
// model asked twice, or the server sent one call twice or in two pieces.
func CheckDistinct(reply []wire.Call) error {
	if len(reply) < 2 {
		return nil
	}
	type identity struct{ id, name string }
	earlier := map[identity][]Form{}
	for _, call := range reply {
		if call.ID == "" {
			continue
		}
		key, form := identity{call.ID, call.Name}, FormOf(call.Arguments)
		if slices.ContainsFunc(earlier[key], form.MayBe) {
			return Ambiguous("has the same call in two places")
		}
		earlier[key] = append(earlier[key], form)
	}
	return nil
}

// PassText gives req.OnText the text of a reply that came whole, although a stream was asked for.
func PassText(req *wire.Request, text string) {
	if req.OnText != nil && text != "" {
		req.OnText(text)
	}
}
