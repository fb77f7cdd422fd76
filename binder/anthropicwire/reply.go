package anthropicwire

import (
	"cmp"
	"slices"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/tidwall/gjson"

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
func (r *reply) add(raw string, inputs growing) error {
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
		case "fallback":
			r.dropDeclined()
		case "tool_use":
			arguments := block.Get("input").Raw
			if streamed := inputs[int64(i)]; streamed != nil && streamed.Len() > 0 {
				arguments = streamed.String() // the SDK turns broken JSON into {}, on which the tool would run
			}
			r.calls = append(r.calls, binder.Call{ID: block.Get("id").Str, Name: block.Get("name").Str, Arguments: arguments})
		}
		r.blocks = append(r.blocks, block.Raw)
	}
	return nil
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

func isThinking(kind string) bool { return kind == "thinking" || kind == "redacted_thinking" }

// response returns the reply to a request whose prompt had this digest.
func (r *reply) response(provider, prefix string) (binder.Response, error) {
	resp := binder.Response{Usage: r.usage, Message: wire.Reply(r.text.String())}
	resp.Message.Calls = r.calls
	resp.Message.Native = binder.Native{Origin: provider, JSON: wire.Array(r.blocks), Context: prefix}
	switch {
	case r.stop == "refusal":
		return resp, wire.Fail(binder.FaultRefused, r.explanation)
	case r.stop == "max_tokens", r.stop == "model_context_window_exceeded", r.stop == "stop_sequence" && len(r.calls) > 0:
		return resp, wire.Fail(binder.FaultTruncated, r.stop)
	}
	return resp, nil
}

// An assembly builds a message from its stream.
type assembly struct {
	message       anthropic.BetaMessage
	texts, inputs growing
	ended         bool
}

// growing holds, by block, a string that arrives in deltas.
type growing map[int64]*strings.Builder

// add returns the block's string so far, which was start before its first delta.
func (g growing) add(block int64, start, delta string) string {
	if g[block] == nil {
		g[block] = new(strings.Builder)
		g[block].WriteString(start)
	}
	g[block].WriteString(delta)
	return g[block].String()
}

func (a *assembly) take(event anthropic.BetaRawMessageStreamEventUnion, onText func(string)) error {
	// The SDK would copy the whole text for each delta, so it gets them empty.
	delta := event.Delta
	event.Delta.Text, event.Delta.Thinking = "", ""
	if err := a.message.Accumulate(event); err != nil {
		return err
	}
	if a.ended = a.ended || event.Type == "message_stop"; event.Type != "content_block_delta" {
		return nil
	}
	switch block := &a.message.Content[event.Index]; delta.Type {
	case "text_delta":
		if block.Text = a.texts.add(event.Index, block.Text, delta.Text); onText != nil {
			onText(delta.Text)
		}
	case "thinking_delta":
		block.Thinking = a.texts.add(event.Index, block.Thinking, delta.Thinking)
	case "input_json_delta":
		a.inputs.add(event.Index, "", delta.PartialJSON)
	}
	return nil
}
