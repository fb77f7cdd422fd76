package bindertest

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

const maxChatTools = 128

// chatReader reads a request to Chat Completions, at OpenAI or a compatible server.
type chatReader struct {
	*request
	needsReasoning bool
	functions      map[string]bool
}

func readChat(req *request) {
	tools := req.body.Get("tools").Array()
	r := chatReader{request: req, needsReasoning: len(tools) > 0 && req.deepSeekThinking(), functions: map[string]bool{}}
	r.readTools(tools)
	messages := r.body.Get("messages").Array()
	if len(messages) == 0 {
		r.reject("Missing required parameter: 'messages'.")
	}
	for i, m := range messages {
		r.readMessage(fmt.Sprintf("messages[%d]", i), m)
	}
	r.settled("the end of messages")
	r.checkHostRules(tools, messages)
	r.checkSigned()
	if len(tools) == 0 && r.body.Get("tool_choice").IsObject() {
		r.reject("Invalid value for 'tool_choice': 'tool_choice' is only allowed when 'tools' are specified.")
	}
	// Chat keeps an object's fields under a key that repeats its type.
	r.readOpenAIChoice(r.functions, func(v gjson.Result) gjson.Result { return v.Get(v.Get("type").Str) })
	if r.body.Get("stream_options").IsObject() && !r.body.Get("stream").Bool() {
		r.reject("The 'stream_options' parameter is only allowed when 'stream' is enabled.")
	}
}

func (r *request) deepSeekThinking() bool {
	return strings.Contains(strings.ToLower(r.model), "deepseek") && r.body.Get("thinking.type").Str != "disabled"
}

func (r *request) signsCalls() bool { return version(r.model, "gemini-") >= 300 }

func (r chatReader) readTools(tools []gjson.Result) {
	if len(tools) > maxChatTools {
		r.rejectAs("array_above_max_length", "Invalid 'tools': array too long. Expected at most %d tools, but got %d.", maxChatTools, len(tools))
	}
	effort, gpt := r.body.Get("reasoning_effort").Str, version(r.model, "gpt-")
	switch {
	case len(tools) == 0:
	case gpt >= 601 || gpt == 600 && strings.Contains(r.model, "astra"):
		r.reject("Function tools are not supported for %s in /v1/chat/completions. Use /v1/responses.", r.model)
	case effort != "none" && (gpt == 600 || gpt >= 506 && effort != ""): // reasoning is on by default from gpt-6
		r.reject("Function tools with reasoning are not supported for %s in /v1/chat/completions. Use /v1/responses, or set reasoning_effort to 'none'.", r.model)
	}
	var block toolBlock
	for i, def := range tools {
		if def.Get("type").Str == "custom" {
			block.add(fingerprint(def), compact(def))
			continue
		}
		at := fmt.Sprintf("tools[%d].function", i)
		def = def.Get("function")
		t := r.readTool(at, def, "parameters", shortName)
		r.unique(at, r.functions, t.Name)
		r.offer(t)
		block.add(fingerprint(def), t.billed())
	}
	r.push(block.segment("tools", compact(r.body.Get("[parallel_tool_calls,response_format,verbosity,reasoning_effort]"))))
}

func (r chatReader) readMessage(at string, m gjson.Result) {
	role, body, calls := m.Get("role").Str, m.Get("content"), m.Get("tool_calls")
	excused := role == "assistant" && (calls.IsArray() || m.Get("refusal").Str != "")
	if len(body.Array()) == 0 && !excused {
		r.reject("%s.content: expected a string or a non-empty array", at)
	}
	if role == "tool" {
		r.push(r.result(at, m.Get("tool_call_id").Str, readContent(body.Array()...), false))
		for _, part := range body.Array() {
			if _, ok := textOf(part); !ok {
				r.reject("%s.content: a tool message can hold only text", at)
			}
		}
		return
	}
	r.settled(at)
	r.openAIMessage(at, m)
	if role == "user" {
		r.unsigned = ""
	}
	if role != "assistant" {
		return
	}
	reasoning := m.Get("reasoning_content")
	if r.needsReasoning && reasoning.Type != gjson.String {
		r.reject("%s: The reasoning_content in the thinking mode must be passed back to the API.", at)
	}
	r.push(segment{key: hash("reasoning", reasoning.Str), text: reasoning.Str})
	if calls.IsArray() && len(calls.Array()) == 0 {
		r.reject("%s.tool_calls: empty array", at)
	}
	for i, call := range calls.Array() {
		r.readCall(fmt.Sprintf("%s.tool_calls[%d]", at, i), call, i == 0)
	}
}

func (r chatReader) readCall(at string, call gjson.Result, first bool) {
	c := Call{ID: call.Get("id").Str, Name: call.Get("function.name").Str, Arguments: call.Get("function.arguments").Str}
	if !json.Valid([]byte(c.Arguments)) {
		r.reject("%s.function.arguments: expected a string that holds valid JSON", at)
	}
	if first && r.signsCalls() {
		switch call.Get("extra_content.google.thought_signature").Str {
		case sign(c.Name), skipSignature:
		case "":
			r.noteUnsigned(at, c.Name)
		default:
			r.reject("%s: Corrupted thought signature.", at)
		}
	}
	r.push(r.openAICall(at, c))
}
