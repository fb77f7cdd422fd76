package anthropic

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/internal/protocol"
)

// A block is what we read of one block of content.
type block struct {
	raw, kind, text string
	call            wire.Call // of a call, whether it is the app's or hosted
	// The rest are of a result.
	answers string
	content gjson.Result
	isError bool
}

func readBlock(v gjson.Result) block {
	b := block{raw: v.Raw}
	typed := false // of two types the first counts, as it does for the writer
	for key, member := range v.ForEach {
		switch key.Str {
		case "type":
			if !typed {
				b.kind, typed = member.Str, true
			}
		case "text":
			b.text = member.Str
		case "id":
			b.call.ID = member.Str
		case "name":
			b.call.Name = member.Str
		case "input":
			b.call.Arguments = member.Raw
		case "tool_use_id":
			b.answers = member.Str
		case "content":
			b.content = member
		case "is_error":
			b.isError = member.Bool()
		}
	}
	return b
}

// A response is what we need of one response, whether it came whole or as a stream.
type response struct {
	id, model, stop, explanation string
	token                        string         // with which the same model can continue the turn, or ""
	usage                        map[string]int // by the provider's names
	blocks                       []block
}

// take notes what a message, or a stream's delta of one, says besides its content.
func (r *response) take(message, usage gjson.Result) {
	r.id, r.model = cmp.Or(message.Get("id").Str, r.id), cmp.Or(message.Get("model").Str, r.model)
	if stop := message.Get("stop_reason").Str; stop != "" {
		r.stop, r.explanation = stop, message.Get("stop_details.explanation").Str
		if resumption := message.Get("stop_details.resumption"); resumption.Get("type").Str == "available" {
			r.token = resumption.Get("token").Str
		}
	}
	if r.usage == nil {
		r.usage = map[string]int{}
	}
	for _, name := range []string{"input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens"} {
		if count := usage.Get(name); count.Type == gjson.Number { // each is a total so far
			r.usage[name] = protocol.Count(count)
		}
	}
}

// A reply is the model's turn, which takes several responses if it is paused.
type reply struct {
	wire.Response      // without its message
	blocks             []string
	text               strings.Builder
	calls              []wire.Call
	explanation, token string // of the last response
	doubt              error  // a stream left a call in doubt
}

// read adds the next response.
func (r *reply) read(req *wire.Request, body io.ReadCloser) error {
	s := stream{req: req}
	whole, err := protocol.ReadBody(body, s.takeEvent)
	switch {
	case err != nil:
		return err
	case whole.Exists():
		content := whole.Get("content")
		if !content.IsArray() {
			return protocol.Fail(wire.FaultMalformed, "the response has no content")
		}
		s.take(whole, whole.Get("usage"))
		for _, v := range content.ForEach {
			b := readBlock(v)
			s.blocks = append(s.blocks, b)
			if b.kind == "text" {
				protocol.PassText(req, b.text)
			}
		}
	case !s.ended:
		return protocol.Broken(protocol.ErrCut)
	default:
		r.doubt = cmp.Or(r.doubt, s.finish())
	}
	r.add(s.response)
	return nil
}

func (r *reply) add(next response) {
	read, written := next.usage["cache_read_input_tokens"], next.usage["cache_creation_input_tokens"]
	r.Usage = r.Usage.Plus(wire.Usage{Input: next.usage["input_tokens"] + read + written, CacheRead: read, CacheWrite: written, Output: next.usage["output_tokens"]})
	r.ID, r.Model, r.Finish, r.explanation, r.token = next.id, next.model, next.stop, next.explanation, next.token
	for _, b := range next.blocks {
		switch b.kind {
		case "":
			continue
		case "text":
			if r.text.WriteString(b.text); strings.TrimSpace(b.text) == "" {
				continue // it would be refused as input
			}
		case "fallback":
			r.dropDeclined()
		case "tool_use":
			r.calls = append(r.calls, b.call)
		}
		r.blocks = append(r.blocks, b.raw)
	}
}

// dropDeclined takes back the work of a model that declined in mid-reply and
// gave way to a fallback. Its calls must not run, and only its text and the
// hosted calls that have a result may be replayed.
func (r *reply) dropDeclined() {
	answered := map[string]bool{}
	for _, block := range r.blocks {
		answered[gjson.Get(block, "tool_use_id").Str] = true
	}
	r.calls = nil
	r.blocks = slices.DeleteFunc(r.blocks, func(block string) bool {
		kind := gjson.Get(block, "type").Str
		if kind == "server_tool_use" || kind == "mcp_tool_use" {
			return !answered[gjson.Get(block, "id").Str]
		}
		return isThinking(kind) || kind == "tool_use" || kind == "connector_text"
	})
}

// response returns the reply to a request whose prompt had the fingerprint prefix.
func (r *reply) response(t traits, prefix string) (wire.Response, error) {
	resp := r.Response
	if r.Finish == "schema_enforcement_failed" { // the provider says to discard all of it
		return resp, protocol.Fail(wire.FaultMalformed, "the model's output did not match its schema")
	}
	resp.Message = protocol.Reply(r.text.String())
	resp.Message.Calls = r.calls
	resp.Message.Native = wire.Native{Origin: t.origin, JSON: protocol.Array(r.blocks), Context: prefix}
	return resp, cmp.Or(r.stopFault(t), r.doubt)
}

// stopFault returns the fault of a reply that stopped as r did, or nil.
func (r *reply) stopFault(t traits) error {
	hasCalls := len(r.calls) > 0
	switch r.Finish {
	case "tool_use", "pause_turn":
		return nil
	case "end_turn", "": // some gateways give no reason
		if hasCalls && t.isClaude() { // other makers' servers do end their calls so
			return protocol.Fail(wire.FaultMalformed, "the reply has calls, but did not stop to have them run")
		}
		return nil
	case "stop_sequence":
		if hasCalls {
			return protocol.Fail(wire.FaultTruncated, r.Finish)
		}
		return nil
	case "refusal":
		return protocol.Fail(wire.FaultRefused, r.explanation)
	case "max_tokens":
		return protocol.Fail(wire.FaultTruncated, r.Finish)
	case "model_context_window_exceeded":
		return protocol.FilledUp()
	case "server_timeout":
		return protocol.Fail(wire.FaultUnavailable, "the server ran out of time")
	}
	return protocol.Fail(wire.FaultMalformed, fmt.Sprintf("the reply has the unknown stop reason %q", r.Finish))
}
