package chat

import (
	"cmp"
	"io"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/internal/protocol"
	"github.com/toolcrib/toolcrib/internal/protocol/internal/openai"
)

// A completion is what we need of a response, whether it came whole or as a stream.
type completion struct {
	id, model, finish string
	message, usage    gjson.Result
}

// A choice is the first of those in a response or a chunk.
type choice struct {
	finish         string
	message, delta gjson.Result
}

// take notes what a whole response, or a chunk of one, says besides its message, and returns its choice.
func (c *completion) take(response gjson.Result) (first choice, err error) {
	var choices gjson.Result
	for key, v := range response.ForEach {
		switch {
		case key.Str == "id":
			c.id = cmp.Or(c.id, v.Str)
		case key.Str == "model":
			c.model = cmp.Or(c.model, v.Str)
		case key.Str == "usage" && v.IsObject():
			c.usage = v
		case key.Str == "choices":
			choices = v
		}
	}
	for key, v := range choices.Get("0").ForEach {
		switch key.Str {
		case "finish_reason":
			first.finish, c.finish = v.Str, cmp.Or(v.Str, c.finish)
		case "message":
			first.message = v
		case "delta":
			first.delta = v
		case "error": // where OpenRouter puts its providers' errors
			err = protocol.Reported(v)
		}
	}
	return first, err
}

func (c *Codec) readReply(req *wire.Request, body io.ReadCloser) (wire.Response, error) {
	s := stream{req: req}
	whole, err := protocol.ReadBody(body, s.takeChunk)
	switch {
	case err != nil:
		return wire.Response{}, err
	case whole.Exists():
		var done completion
		choice, err := done.take(whole)
		if err != nil {
			return wire.Response{}, err
		}
		done.message = choice.message
		resp, err := c.response(done)
		protocol.PassText(req, resp.Message.Text())
		return resp, err
	case s.finish == "":
		return wire.Response{}, protocol.Broken(protocol.ErrCut)
	}
	doubt := s.finishMessage()
	resp, err := c.response(s.completion)
	return resp, cmp.Or(err, doubt, protocol.CheckDistinct(resp.Message.Calls))
}

func (c *Codec) response(done completion) (wire.Response, error) {
	resp := wire.Response{
		ID: done.id, Model: done.model, Finish: done.finish,
		Usage: openai.Usage(done.usage, "prompt_tokens", "completion_tokens"),
	}
	message := done.message
	switch {
	case !message.IsObject() && done.finish == "content_filter":
		return resp, protocol.Fail(wire.FaultRefused, "")
	case !message.IsObject():
		return resp, protocol.Fail(wire.FaultMalformed, "the response has no message")
	case len(message.Get(`@keys.#(=="tool_calls")#`).Array()) > 1: // we would answer one list, and the server read the other
		return resp, protocol.Fail(wire.FaultMalformed, "the message has two lists of calls")
	}
	refusal := message.Get("refusal").Str
	resp.Message = protocol.Reply(openai.ContentText(message.Get("content")) + refusal)
	resp.Message.Calls = readCalls(message.Get("tool_calls"))
	var e protocol.Editor
	native := e.SetString(message.Raw, "role", "assistant")
	if len(resp.Message.Calls) == 0 {
		native = e.Delete(native, "tool_calls") // an empty list is refused
	}
	if e.Err() != nil {
		return resp, protocol.Broken(e.Err())
	}
	resp.Message.Native = wire.Native{Origin: c.origin, JSON: native, Context: c.context}
	return resp, finishFault(done.finish, refusal)
}

func readCalls(list gjson.Result) []wire.Call {
	if !list.IsArray() {
		return nil
	}
	var calls []wire.Call
	for _, call := range list.ForEach {
		function := call.Get("function")
		calls = append(calls, wire.Call{ID: call.Get("id").Str, Name: function.Get("name").Str, Arguments: protocol.Text(function.Get("arguments"))})
	}
	return calls
}

// finishFault returns the fault of a reply that ended for this reason, or nil.
func finishFault(finish, refusal string) error {
	switch {
	case refusal != "" || finish == "content_filter":
		return protocol.Fail(wire.FaultRefused, refusal)
	case finish == "length":
		return protocol.Fail(wire.FaultTruncated, "")
	case finish == "model_length" || finish == "model_context_window_exceeded": // Mistral, Z.ai
		return protocol.FilledUp()
	case finish == "error" || finish == "abort" || finish == "insufficient_system_resource":
		return protocol.Fail(wire.FaultUnavailable, "the reply ended with "+finish)
	case strings.Contains(strings.ToLower(finish), "malformed"):
		return protocol.Fail(wire.FaultMalformed, "the reply ended with "+finish)
	}
	return nil
}
