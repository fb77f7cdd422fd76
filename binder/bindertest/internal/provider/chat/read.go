// Package chat plays Chat Completions, at OpenAI and at the servers that imitate it. Start with [Open].
package chat

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/bindertest/internal/provider"
	"github.com/toolcrib/toolcrib/binder/bindertest/internal/provider/gemini"
	"github.com/toolcrib/toolcrib/binder/bindertest/internal/provider/openai"
	"github.com/toolcrib/toolcrib/binder/bindertest/internal/scripted"
)

const maxTools = 128

// reader reads a request to Chat Completions, at OpenAI or a compatible server.
type reader struct {
	*provider.Request
	host           host
	needsReasoning bool
	functions      map[string]bool
	unsigned       gemini.UnsignedCalls
}

// Open returns the endpoint for one request.
func Open(req *provider.Request) provider.Endpoint {
	r := &reader{Request: req, host: hostOf(req), functions: map[string]bool{}}
	return provider.Endpoint{
		Dialect: dialects[r.host], SchemaFile: "openai-chat.schema.json", CallPrefix: "call_", Cache: openai.CachePolicy(req),
		Read: r.read, Answer: r.answer, ErrorEvent: errorEvent,
	}
}

func (r *reader) read() {
	tools := r.Body.Get("tools").Array()
	r.needsReasoning = len(tools) > 0 && r.deepSeekThinking()
	r.readTools(tools)
	messages := r.Body.Get("messages").Array()
	if len(messages) == 0 {
		r.Reject("Missing required parameter: 'messages'.")
	}
	for i, m := range messages {
		r.readMessage(fmt.Sprintf("messages[%d]", i), m)
	}
	r.Settled("the end of messages")
	r.checkHostRules(tools, messages)
	r.unsigned.Check(r.Request)
	if len(tools) == 0 && r.Body.Get("tool_choice").IsObject() {
		r.Reject("Invalid value for 'tool_choice': 'tool_choice' is only allowed when 'tools' are specified.")
	}
	// Chat keeps an object's fields under a key that repeats its type.
	openai.ReadChoice(r.Request, r.functions, func(v gjson.Result) gjson.Result { return v.Get(v.Get("type").Str) })
	if r.Body.Get("stream_options").IsObject() && !r.Body.Get("stream").Bool() {
		r.Reject("The 'stream_options' parameter is only allowed when 'stream' is enabled.")
	}
}

func (r *reader) deepSeekThinking() bool {
	return strings.Contains(strings.ToLower(r.Model), "deepseek") && r.Body.Get("thinking.type").Str != "disabled"
}

func (r *reader) readTools(tools []gjson.Result) {
	if len(tools) > maxTools {
		r.RejectAs("array_above_max_length", "Invalid 'tools': array too long. Expected at most %d tools, but got %d.", maxTools, len(tools))
	}
	effort, gpt := r.Body.Get("reasoning_effort").Str, provider.Version(r.Model, "gpt-")
	switch {
	case len(tools) == 0:
	case gpt >= 601 || gpt == 600 && strings.Contains(r.Model, "astra"):
		r.Reject("Function tools are not supported for %s in /v1/chat/completions. Use /v1/responses.", r.Model)
	case effort != "none" && (gpt == 600 || gpt >= 506 && effort != ""): // reasoning is on by default from gpt-6
		r.Reject("Function tools with reasoning are not supported for %s in /v1/chat/completions. Use /v1/responses, or set reasoning_effort to 'none'.", r.Model)
	}
	var block provider.ToolBlock
	for i, def := range tools {
		if def.Get("type").Str == "custom" {
			block.Add(provider.Fingerprint(def), provider.Compact(def))
			continue
		}
		at := fmt.Sprintf("tools[%d].function", i)
		def = def.Get("function")
		t := r.ReadTool(at, def, "parameters", provider.ShortName)
		r.Unique(at, r.functions, t.Name)
		r.Offer(t)
		block.Add(provider.Fingerprint(def), provider.Billed(t))
	}
	r.Push(block.Segment("tools", provider.Compact(r.Body.Get("[parallel_tool_calls,response_format,verbosity,reasoning_effort]"))))
}

func (r *reader) readMessage(at string, m gjson.Result) {
	role, body, calls := m.Get("role").Str, m.Get("content"), m.Get("tool_calls")
	excused := role == "assistant" && (calls.IsArray() || m.Get("refusal").Str != "")
	if len(body.Array()) == 0 && !excused {
		r.Reject("%s.content: expected a string or a non-empty array", at)
	}
	if role == "tool" {
		r.Push(r.Result(at, m.Get("tool_call_id").Str, provider.ReadContent(body.Array()...), false))
		for _, part := range body.Array() {
			if _, ok := provider.TextOf(part); !ok {
				r.Reject("%s.content: a tool message can hold only text", at)
			}
		}
		return
	}
	r.Settled(at)
	openai.ReadMessage(r.Request, at, m)
	if role == "user" {
		r.unsigned = gemini.UnsignedCalls{}
	}
	if role != "assistant" {
		return
	}
	reasoning := m.Get("reasoning_content")
	if r.needsReasoning && reasoning.Type != gjson.String {
		r.Reject("%s: The reasoning_content in the thinking mode must be passed back to the API.", at)
	}
	r.Push(provider.Segment{Key: provider.Hash("reasoning", reasoning.Str), Text: reasoning.Str})
	if calls.IsArray() && len(calls.Array()) == 0 {
		r.Reject("%s.tool_calls: empty array", at)
	}
	for i, call := range calls.Array() {
		r.readCall(fmt.Sprintf("%s.tool_calls[%d]", at, i), call, i == 0)
	}
}

func (r *reader) readCall(at string, call gjson.Result, first bool) {
	c := scripted.Call{ID: call.Get("id").Str, Name: call.Get("function.name").Str, Arguments: call.Get("function.arguments").Str}
	if !json.Valid([]byte(c.Arguments)) {
		r.Reject("%s.function.arguments: expected a string that holds valid JSON", at)
	}
	if first && gemini.SignsCalls(r.Model) {
		switch call.Get("extra_content.google.thought_signature").Str {
		case provider.Sign(c.Name), gemini.SkipSignature:
		case "":
			r.unsigned.Note(at, c.Name)
		default:
			r.Reject("%s: Corrupted thought signature.", at)
		}
	}
	r.Push(openai.ReadCall(r.Request, at, c))
}
