package anthropicwire

import (
	"cmp"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/internal/wire"
)

// A reply is the model's turn, which takes several responses if it is paused.
type reply struct {
	blocks      []string
	text        strings.Builder
	calls       []binder.Call
	usage       binder.Usage
	stop        string
	explanation string
}

// add takes one response. inputs has the streamed text of calls' arguments, by block.
func (r *reply) add(raw string, inputs map[int64][]byte) error {
	message, err := wire.Parse(raw)
	if err = cmp.Or(err, wire.Reported(message.Get("error"))); err != nil {
		return err
	}
	count := func(name string) int { return max(int(message.Get("usage."+name+"_tokens").Int()), 0) }
	read, written := count("cache_read_input"), count("cache_creation_input")
	r.usage = r.usage.Plus(binder.Usage{Input: count("input") + read + written, CacheRead: read, CacheWrite: written, Output: count("output")})
	r.stop, r.explanation = message.Get("stop_reason").Str, message.Get("stop_details.explanation").Str
	content := message.Get("content")
	if !content.IsArray() || r.stop == "" {
		return wire.Fail(binder.FaultMalformed, "the response has no content or no stop reason")
	}
	for i, block := range content.Array() {
		switch block.Get("type").Str {
		case "":
			continue
		case "text":
			text := block.Get("text").Str
			if r.text.WriteString(text); strings.TrimSpace(text) == "" {
				continue // it would be refused as input
			}
		case "tool_use":
			arguments := block.Get("input").Raw
			if streamed := inputs[int64(i)]; len(streamed) > 0 {
				arguments = string(streamed) // the SDK turns broken JSON into {}, on which the tool would run
			}
			r.calls = append(r.calls, binder.Call{ID: block.Get("id").Str, Name: block.Get("name").Str, Arguments: arguments})
		}
		r.blocks = append(r.blocks, block.Raw)
	}
	return nil
}

// response returns the reply to a request whose prompt had this digest.
func (r *reply) response(provider, prefix string) (binder.Response, error) {
	resp := binder.Response{Usage: r.usage, Message: wire.Reply(r.text.String())}
	resp.Message.Calls = r.calls
	resp.Message.Native = binder.Native{Provider: provider, JSON: wire.Array(r.blocks), Context: prefix}
	switch r.stop {
	case "refusal":
		return resp, wire.Fail(binder.FaultRefused, r.explanation)
	case "max_tokens", "model_context_window_exceeded":
		return resp, wire.Fail(binder.FaultTruncated, r.stop)
	}
	return resp, nil
}

// An assembly builds a message from its stream.
type assembly struct {
	message anthropic.BetaMessage
	inputs  map[int64][]byte
	ended   bool
}

func (a *assembly) take(event anthropic.BetaRawMessageStreamEventUnion, onText func(string)) error {
	if err := a.message.Accumulate(event); err != nil {
		return err
	}
	switch {
	case event.Type == "message_stop":
		a.ended = true
	case event.Delta.Type == "text_delta" && onText != nil:
		onText(event.Delta.Text)
	case event.Delta.Type == "input_json_delta":
		if a.inputs == nil {
			a.inputs = map[int64][]byte{}
		}
		a.inputs[event.Index] = append(a.inputs[event.Index], event.Delta.PartialJSON...)
	}
	return nil
}
