package bindertest

import (
	"fmt"
	"maps"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// responsesReader reads a request to OpenAI's Responses API.
type responsesReader struct {
	*request
	eager map[string]bool // top-level functions that are not deferred
}

func readResponses(req *request) {
	r := responsesReader{req, map[string]bool{}}
	if id := r.body.Get("previous_response_id").Str; id != "" {
		r.rejectAs("previous_response_not_found", "Previous response with id %q not found: this server stores none.", id)
	}
	r.readTools()
	if text := r.body.Get("instructions").Str; text != "" {
		r.add(Message{Role: RoleSystem, Text: text})
		r.push(segment{key: hash("instructions", text), text: text})
	}

	input := r.body.Get("input")
	if input.Type == gjson.String {
		input = gjson.Parse(`[{"role":"user","content":` + input.Raw + `}]`)
	}
	items := input.Array()
	if len(items) == 0 {
		r.reject("Missing required parameter: 'input'.")
	}
	for i, item := range items {
		at := fmt.Sprintf("input[%d]", i)
		r.readItem(at, item)
		if item.Get("type").Str == "reasoning" && (i+1 == len(items) || !fromModel(items[i+1])) {
			r.reject("%s: item of type 'reasoning' was provided without its required following item", at)
		}
	}
	r.settled("the end of input")
}

func fromModel(item gjson.Result) bool {
	kind := item.Get("type").Str
	return kind == "reasoning" || strings.HasSuffix(kind, "_call") || item.Get("role").Str == "assistant"
}

func (r responsesReader) readTools() {
	var block toolBlock
	seen := map[string]bool{}
	for i, def := range r.body.Get("tools").Array() {
		if def.Get("type").Str != "function" {
			block.add(fingerprint(def), compact(def))
			continue
		}
		at := fmt.Sprintf("tools[%d]", i)
		t := r.readTool(at, def, "parameters", longName)
		r.unique(at, seen, t.Name)
		if def.Get("defer_loading").Bool() {
			continue
		}
		r.eager[t.Name] = true
		r.offer(t)
		block.add(fingerprint(def), t.billed())
	}
	r.push(block.segment("tools", compact(r.body.Get("[parallel_tool_calls,text.format,text.verbosity,reasoning.effort]"))))
}

func (r responsesReader) readItem(at string, item gjson.Result) {
	if item.Get("created_by").Exists() {
		r.rejectAs("unknown_parameter", "Unknown parameter: '%s.created_by'.", at)
	}
	switch item.Get("type").Str {
	case "", "message":
		if item.Get("content").Type == gjson.Null {
			r.reject("Missing required parameter: '%s.content'.", at)
		}
		r.openAIMessage(at, item)
	case "function_call":
		r.readCall(at, item)
	case "function_call_output":
		output := item.Get("output")
		if output.Type == gjson.Null {
			r.reject("Missing required parameter: '%s.output'.", at)
		}
		r.push(r.result(at, item.Get("call_id").Str, readContent(output.Array()...), false))
	case "additional_tools":
		if item.Get("role").Str != "developer" {
			r.reject("%s: additional_tools must have the role 'developer'", at)
		}
		r.settled(at)
		r.loadTools(at, item)
	case "tool_search_output":
		r.loadTools(at, item)
	case "reasoning":
		r.readReasoning(at, item)
	default:
		r.push(segment{key: hash(fingerprint(item)), text: compact(item)})
	}
}

// loadTools applies an item's definitions. One that repeats a top-level name has no effect.
func (r responsesReader) loadTools(at string, item gjson.Result) {
	var block toolBlock
	seen := map[string]bool{}
	for i, def := range item.Get("tools").Array() {
		if def.Get("type").Str != "function" {
			block.add(fingerprint(def), compact(def))
			continue
		}
		at := fmt.Sprintf("%s.tools[%d]", at, i)
		// The name comes back as a namespace, which has the shorter limit.
		t := r.readTool(at, def, "parameters", shortName)
		r.unique(at, seen, t.Name)
		block.add(fingerprint(def), t.billed())
		if !r.eager[t.Name] {
			r.loaded[t.Name] = true
			r.offer(t)
		}
	}
	r.push(block.segment("loaded tools"))
}

// namespacedItem starts the item id of each call that was sent with a namespace, which
// lets another Server tell that it had one.
const namespacedItem = "fc_ns"

func (r responsesReader) readCall(at string, item gjson.Result) {
	arguments := item.Get("arguments")
	if arguments.Type != gjson.String {
		r.reject("%s.arguments: expected a string", at)
	}
	c := Call{ID: item.Get("call_id").Str, Name: item.Get("name").Str, Arguments: arguments.Str}
	// From gpt-5.6 a call that never had a namespace, such as another provider's, needs none.
	_, hadOne := r.sentNamespaces.Load(c.ID)
	hadOne = hadOne || strings.HasPrefix(item.Get("id").Str, namespacedItem)
	if r.loaded[c.Name] && item.Get("namespace").Str == "" && (hadOne || version(r.model, "gpt-") < 506) {
		r.reject("%s: Missing namespace for function_call %q. Replay the item with its namespace.", at, c.Name)
	}
	r.push(r.openAICall(at, c))
}

func (r responsesReader) readReasoning(at string, item gjson.Result) {
	id, encrypted := item.Get("id").Str, item.Get("encrypted_content").Str
	summary := item.Get("summary.0.text").Str
	switch {
	case encrypted == "" && r.rejection == nil:
		r.reject("%s: Item with id %q not found. Items are not stored, so replay its encrypted_content.", at, id)
		r.rejection.status = http.StatusNotFound
	case encrypted != sign(id, summary):
		r.rejectAs("invalid_encrypted_content", "%s: The encrypted content for item %q could not be verified.", at, id)
	}
	r.push(segment{key: hash("reasoning", id, summary), text: summary})
}

// responsesWriter builds a response from output items.
type responsesWriter struct {
	response
	output []object
}

func answerResponses(r *request, reply Reply, u usage) response {
	id := r.id("")
	w := responsesWriter{output: []object{}}
	start := object{
		"id": "resp_" + id, "object": "response", "created_at": createdAt, "model": r.model,
		"status": "in_progress", "output": w.output, "error": nil, "incomplete_details": nil, "usage": nil,
	}
	w.emit("response.created", object{"response": start})
	w.emit("response.in_progress", object{"response": start})

	lastStatus := func(last bool) string {
		if last && reply.Fault == FaultTokenLimit {
			return "incomplete"
		}
		return "completed"
	}
	if reply.Think {
		w.reasoning("rs_" + id)
	}
	if reply.Text != "" {
		w.message("msg_"+id, reply, lastStatus(len(reply.Calls) == 0))
	}
	for i, c := range reply.Calls {
		item := object{"type": "function_call", "id": fmt.Sprintf("fc_%s_%d", id, i), "call_id": c.ID, "name": c.Name}
		if r.loaded[c.Name] {
			r.sentNamespaces.Store(c.ID, true)
			item["id"], item["namespace"] = fmt.Sprintf("%s%s_%d", namespacedItem, id, i), c.Name
		}
		w.call(item, c.Arguments, lastStatus(i == len(reply.Calls)-1))
	}

	status := lastStatus(true)
	w.body = with(start, object{"status": status, "output": w.output, "usage": object{
		"input_tokens":          u.input,
		"input_tokens_details":  object{"cached_tokens": u.cached, "cache_write_tokens": u.written},
		"output_tokens":         u.output,
		"output_tokens_details": object{"reasoning_tokens": 0},
		"total_tokens":          u.input + u.output,
	}})
	if status == "incomplete" {
		w.body["incomplete_details"] = object{"reason": "max_output_tokens"}
	}
	w.emit("response."+status, object{"response": w.body})
	return w.response
}

// with returns a copy of base with more fields.
func with(base, fields object) object {
	merged := maps.Clone(base)
	maps.Copy(merged, fields)
	return merged
}

func (w *responsesWriter) emit(kind string, data object) {
	data["sequence_number"] = len(w.events)
	w.events = append(w.events, typedEvent(kind, data))
}

// open announces an item, and returns the fields that locate its events.
func (w *responsesWriter) open(item object) object {
	w.emit("response.output_item.added", object{"output_index": len(w.output), "item": item})
	return object{"output_index": len(w.output), "item_id": item["id"]}
}

func (w *responsesWriter) finish(item object) {
	w.emit("response.output_item.done", object{"output_index": len(w.output), "item": item})
	w.output = append(w.output, item)
}

func (w *responsesWriter) reasoning(id string) {
	item := object{"type": "reasoning", "id": id, "summary": []object{}}
	at := w.open(item)
	w.emit("response.reasoning_summary_text.delta", with(at, object{"summary_index": 0, "delta": thinkingText}))
	w.finish(with(item, object{
		"summary":           []object{{"type": "summary_text", "text": thinkingText}},
		"encrypted_content": sign(id, thinkingText),
	}))
}

func (w *responsesWriter) message(id string, reply Reply, status string) {
	item := object{"type": "message", "id": id, "role": "assistant", "phase": "final_answer", "status": "in_progress", "content": []object{}}
	if len(reply.Calls) > 0 {
		item["phase"] = "commentary"
	}
	kind, field := "output_text", "text"
	part := object{"type": kind, "annotations": []object{}, "logprobs": []object{}}
	if reply.Fault == FaultRefusal {
		kind, field, part = "refusal", "refusal", object{"type": "refusal"}
	}
	at := with(w.open(item), object{"content_index": 0})
	w.emit("response.content_part.added", with(at, object{"part": with(part, object{field: ""})}))
	w.deltas(reply.Text, func(piece string) { w.emit("response."+kind+".delta", with(at, object{"delta": piece})) })
	part[field] = reply.Text
	w.emit("response."+kind+".done", with(at, object{field: reply.Text}))
	w.emit("response.content_part.done", with(at, object{"part": part}))
	w.finish(with(item, object{"status": status, "content": []object{part}}))
}

func (w *responsesWriter) call(item object, arguments, status string) {
	at := w.open(with(item, object{"status": "in_progress", "arguments": ""}))
	w.deltas(arguments, func(piece string) {
		w.emit("response.function_call_arguments.delta", with(at, object{"delta": piece}))
	})
	w.emit("response.function_call_arguments.done", with(at, object{"arguments": arguments}))
	w.finish(with(item, object{"status": status, "arguments": arguments}))
}

func responsesErrorEvent(f failure) event {
	return typedEvent("error", object{"code": "server_error", "message": f.message, "param": nil})
}
