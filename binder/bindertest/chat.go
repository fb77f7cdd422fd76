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
}

func readChat(req *request) {
	tools := req.body.Get("tools").Array()
	r := chatReader{request: req, needsReasoning: len(tools) > 0 && req.deepSeekThinking()}
	r.readTools(tools)
	messages := r.body.Get("messages").Array()
	if len(messages) == 0 {
		r.reject("Missing required parameter: 'messages'.")
	}
	for i, m := range messages {
		r.readMessage(fmt.Sprintf("messages[%d]", i), m)
	}
	r.settled("the end of messages")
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
	// Reasoning is on by default from gpt-6.
	effort, gpt := r.body.Get("reasoning_effort").Str, version(r.model, "gpt-")
	if len(tools) > 0 && effort != "none" && (gpt >= 600 || gpt >= 506 && effort != "") {
		r.reject("Function tools with reasoning are not supported for %s in /v1/chat/completions. Use /v1/responses, or set reasoning_effort to 'none'.", r.model)
	}
	var block toolBlock
	seen := map[string]bool{}
	for i, def := range tools {
		at := fmt.Sprintf("tools[%d].function", i)
		def = def.Get("function")
		t := r.readTool(at, def, "parameters", shortName)
		r.unique(at, seen, t.Name)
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
		case sign(c.Name), "skip_thought_signature_validator":
		case "":
			r.reject("%s: Function call %q is missing a thought_signature.", at, c.Name)
		default:
			r.reject("%s: Corrupted thought signature.", at)
		}
	}
	r.push(r.openAICall(at, c))
}

// chatWriter builds a completion and its chunks.
type chatWriter struct {
	response
	envelope object
}

func answerChat(r *request, reply Reply, u usage) response {
	w := chatWriter{envelope: object{"id": r.id("chatcmpl-"), "object": "chat.completion.chunk", "created": createdAt, "model": r.model}}
	message := object{"role": "assistant", "content": nil, "refusal": nil}
	w.chunk(with(message, object{"content": ""}), nil)

	if reply.Think {
		message["reasoning_content"] = thinkingText
		w.deltas(thinkingText, func(piece string) { w.chunk(object{"reasoning_content": piece}, nil) })
		message["extra_content"] = object{"bindertest": object{"trace": r.id("")}}
		w.chunk(object{"extra_content": message["extra_content"]}, nil)
	}
	field := "content"
	if reply.Fault == FaultRefusal {
		field = "refusal"
	}
	if reply.Text != "" || len(reply.Calls) == 0 {
		message[field] = reply.Text
		w.deltas(reply.Text, func(piece string) { w.chunk(object{field: piece}, nil) })
	}
	finish := "stop"
	if len(reply.Calls) > 0 {
		message["tool_calls"], finish = w.calls(reply, r.signsCalls()), "tool_calls"
	}
	if reply.Fault == FaultTokenLimit {
		finish = "length"
	}
	w.chunk(object{}, finish)

	counts := object{
		"prompt_tokens":         u.input,
		"prompt_tokens_details": object{"cached_tokens": u.cached, "cache_write_tokens": u.written},
		"completion_tokens":     u.output,
		"total_tokens":          u.input + u.output,
	}
	if r.body.Get("stream_options.include_usage").Bool() {
		w.events = append(w.events, event{data: encode(with(w.envelope, object{"choices": []object{}, "usage": counts}))})
	}
	w.events = append(w.events, event{data: []byte("[DONE]")})
	w.body = with(w.envelope, object{
		"object":  "chat.completion",
		"choices": []object{{"index": 0, "message": message, "finish_reason": finish}},
		"usage":   counts,
	})
	return w.response
}

// chunk streams a delta. The finish reason is a string or nil.
func (w *chatWriter) chunk(delta object, finish any) {
	choices := []object{{"index": 0, "delta": delta, "finish_reason": finish}}
	w.events = append(w.events, event{data: encode(with(w.envelope, object{"choices": choices}))})
}

func (w *chatWriter) calls(reply Reply, signed bool) []object {
	var calls []object
	for i, c := range reply.Calls {
		send := func(delta object) { w.chunk(object{"tool_calls": []object{with(delta, object{"index": i})}}, nil) }
		function := object{"name": c.Name, "arguments": ""}
		call := object{"id": c.ID, "type": "function", "function": function}
		if signed && i == 0 {
			call["extra_content"] = object{"google": object{"thought_signature": sign(c.Name)}}
		}
		calls = append(calls, call)
		if reply.Fault == FaultObjectArguments {
			function["arguments"] = asObject(c.Arguments)
			send(call)
			continue
		}
		send(call)
		w.deltas(c.Arguments, func(piece string) { send(object{"function": object{"arguments": piece}}) })
		function["arguments"] = c.Arguments
	}
	return calls
}

func chatErrorEvent(f failure) event { return event{data: encode(openAIError(f))} }
