package gemini

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/internal/protocol"
)

// refusals are the finish reasons that mean that a filter or the model declined.
var refusals = []string{
	"SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "ESCALATION", "MODEL_ARMOR",
	"PUP_LIMITED_DISABLED", "IMAGE_SAFETY", "IMAGE_PROHIBITED_CONTENT", "IMAGE_RECITATION",
}

// A reply is the model's turn. Each event of a stream is a response that holds the
// next few parts, and a turn that is continued takes several streams or responses.
type reply struct {
	onText func(string) // may be nil

	parts     partList
	text      strings.Builder
	calls     []wire.Call
	earlier   int  // how many of them came before the event that is being read
	signed    bool // one of them has a signature
	id, model string
	usage     wire.Usage // of the requests that have ended

	// These describe the latest request.
	latestUsage  wire.Usage
	finish       string
	explanation  string
	blocked      bool // the prompt was, so there is no candidate
	continuation string
}

// read takes the answer to one request.
func (r *reply) read(body io.ReadCloser) error {
	r.usage, r.latestUsage = r.usage.Plus(r.latestUsage), wire.Usage{}
	r.finish, r.continuation = "", ""
	whole, err := protocol.ReadBody(body, r.take)
	if err == nil && whole.Exists() {
		err = r.take(whole)
	}
	if err == nil && !whole.Exists() {
		err = protocol.CheckDistinct(r.calls)
	}
	switch {
	case err != nil || r.finish != "" || r.continues():
		return err
	case whole.Exists():
		return protocol.Fail(wire.FaultMalformed, "the response has no finish reason")
	}
	return protocol.Broken(protocol.ErrCut)
}

// take adds a whole response, or one event.
func (r *reply) take(response gjson.Result) error {
	r.id, r.model = cmp.Or(r.id, response.Get("responseId").Str), cmp.Or(r.model, response.Get("modelVersion").Str)
	if usage := usageOf(response.Get("usageMetadata")); usage != (wire.Usage{}) {
		r.latestUsage = usage // each event has the counts so far
	}
	if reason := response.Get("promptFeedback.blockReason").Str; reason != "" {
		r.blocked, r.finish, r.explanation = true, reason, response.Get("promptFeedback.blockReasonMessage").Str
	}
	candidate := response.Get("candidates.0")
	if reason := candidate.Get("finishReason").Str; reason != "" && reason != "FINISH_REASON_UNSPECIFIED" && !r.hasFailed() {
		r.finish, r.explanation = reason, candidate.Get("finishMessage").Str
	}
	r.continuation = cmp.Or(candidate.Get("continuationToken").Str, r.continuation)

	r.earlier = len(r.calls)
	for _, part := range candidate.Get("content.parts").Array() {
		if err := r.takePart(part); err != nil {
			return err
		}
	}
	return nil
}

func (r *reply) takePart(part gjson.Result) error {
	if !part.IsObject() {
		return protocol.Fail(wire.FaultMalformed, "a part of the response is not an object")
	}
	if function := part.Get("functionCall"); function.Exists() {
		return r.takeCall(part, function)
	}
	r.parts.add(part)
	if text := part.Get("text").Str; text != "" && !part.Get("thought").Bool() {
		r.text.WriteString(text)
		if r.onText != nil {
			r.onText(text)
		}
	}
	return nil
}

// takeCall adds a call, unless it repeats one of an earlier event.
func (r *reply) takeCall(part, function gjson.Result) error {
	if !function.IsObject() || function.Get("willContinue").Bool() || protocol.IsSet(function.Get("partialArgs")) {
		return protocol.Fail(wire.FaultMalformed, "the response has a call that is not whole")
	}
	call := wire.Call{ID: function.Get("id").Str, Name: function.Get("name").Str, Arguments: cmp.Or(protocol.Text(function.Get("args")), "{}")}
	signed := part.Get("thoughtSignature").Str != ""
	if repeats, err := r.isRepeat(call, signed); repeats || err != nil {
		return err
	}
	if len(r.calls) == protocol.MaxStreamedParts {
		return protocol.TooMany("calls")
	}
	r.signed = r.signed || signed
	r.calls = append(r.calls, call)
	r.parts.add(part)
	return nil
}

// isRepeat reports whether an earlier event had call. It returns a fault if that is in doubt.
func (r *reply) isRepeat(call wire.Call, signed bool) (bool, error) {
	// Without IDs, only signatures tell. The first call of a reply has one, so a server
	// that repeats the calls repeats that too. A model that calls twice does not.
	if call.ID == "" && r.signed && !signed {
		return false, nil
	}
	for _, earlier := range r.calls[:r.earlier] {
		if earlier.ID != call.ID {
			continue
		}
		switch same := earlier.Name == call.Name && protocol.SameArguments(earlier.Arguments, call.Arguments); {
		case call.ID != "" && same:
			return true, nil
		case call.ID != "":
			return false, protocol.RepeatsDiffer()
		case same:
			return false, protocol.Ambiguous("has two calls that may be one call sent twice")
		}
	}
	return false, nil
}

func usageOf(usage gjson.Result) wire.Usage {
	count := func(name string) int { return protocol.Count(usage.Get(name + "TokenCount")) }
	return wire.Usage{
		Input:     count("prompt") + count("toolUsePrompt"),
		CacheRead: count("cachedContent"),
		Output:    count("candidates") + count("thoughts"),
	}
}

// continues reports whether the latest answer broke off, and gave a token to go on from.
func (r *reply) continues() bool {
	return r.continuation != "" && (r.finish == "" || r.finish == "CONTINUATION")
}

// hasFailed reports whether the latest answer ended badly. No later event can undo that.
func (r *reply) hasFailed() bool { return r.finish != "" && r.finish != "STOP" }

// unfinished returns what is known of a reply that failed: its text and its cost.
func (r *reply) unfinished() wire.Response {
	return wire.Response{
		Message: protocol.Reply(r.text.String()), Usage: r.usage.Plus(r.latestUsage),
		ID: r.id, Model: r.model, Finish: r.finish,
	}
}

// response returns the reply. Only STOP is a success, and only a success has calls.
func (r *reply) response(origin string) (wire.Response, error) {
	resp := r.unfinished()
	why := r.finish
	if r.explanation != "" {
		why += ": " + r.explanation
	}
	switch {
	case r.blocked || slices.Contains(refusals, r.finish):
		return resp, protocol.Fail(wire.FaultRefused, why)
	case r.finish == "MAX_TOKENS" || r.finish == "CONTINUATION":
		return resp, protocol.Fail(wire.FaultTruncated, why)
	case r.finish != "STOP":
		return resp, protocol.Fail(wire.FaultMalformed, why)
	}
	resp.Message.Calls = r.calls
	resp.Message.Native = wire.Native{Origin: origin, JSON: r.parts.json()}
	return resp, nil
}
