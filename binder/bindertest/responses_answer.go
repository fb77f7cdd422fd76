package bindertest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
)

// responsesWriter builds a response from output items.
type responsesWriter struct {
	response
	output []object
}

func answerResponses(r *request, reply Reply, u usage) response {
	id := r.id("")
	w := responsesWriter{output: []object{}}
	start := w.begin(r)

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
			r.memory.namespaced.Store(c.ID, true)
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
	r.store("resp_"+id, w.output)
	return w.response
}

// begin announces a response, and returns it as it is before it has any output.
func (w *responsesWriter) begin(r *request) object {
	start := object{
		"id": r.id("resp_"), "object": "response", "created_at": createdAt, "model": r.model,
		"status": "in_progress", "output": []object{}, "error": nil, "incomplete_details": nil, "usage": nil,
	}
	// A response repeats the request's settings, or these defaults.
	for name, fallback := range map[string]string{
		"instructions": "null", "metadata": "{}", "parallel_tool_calls": "true", "previous_response_id": "null",
		"store": "true", "temperature": "1", "tool_choice": `"auto"`, "tools": "[]", "top_p": "1",
	} {
		start[name] = json.RawMessage(cmp.Or(r.body.Get(name).Raw, fallback))
	}
	w.emit("response.created", object{"response": start})
	w.emit("response.in_progress", object{"response": start})
	return start
}

// failedResponse reports a failure in a response whose status is 200.
func failedResponse(r *request, f failure) response {
	var w responsesWriter
	cause := object{"code": f.code, "message": f.message}
	w.body = with(w.begin(r), object{"status": "failed", "error": cause})
	if f.contextFull {
		w.emit("error", openAIError(f))
	}
	w.emit("response.failed", object{"response": w.body})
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
	at := with(w.open(item), object{"summary_index": 0})
	summary := object{"type": "summary_text", "text": thinkingText}
	w.emit("response.reasoning_summary_part.added", with(at, object{"part": with(summary, object{"text": ""})}))
	w.emit("response.reasoning_summary_text.delta", with(at, object{"delta": thinkingText}))
	w.emit("response.reasoning_summary_text.done", with(at, object{"text": thinkingText}))
	w.emit("response.reasoning_summary_part.done", with(at, object{"part": summary}))
	w.finish(with(item, object{
		"summary":           []object{summary},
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
	w.deltas(reply.Text, func(piece string) {
		w.emit("response."+kind+".delta", with(at, object{"delta": piece, "logprobs": []object{}}))
	})
	part[field] = reply.Text
	w.emit("response."+kind+".done", with(at, object{field: reply.Text, "logprobs": []object{}}))
	w.emit("response.content_part.done", with(at, object{"part": part}))
	w.finish(with(item, object{"status": status, "content": []object{part}}))
}

func (w *responsesWriter) call(item object, arguments, status string) {
	at := w.open(with(item, object{"status": "in_progress", "arguments": ""}))
	w.deltas(arguments, func(piece string) {
		w.emit("response.function_call_arguments.delta", with(at, object{"delta": piece}))
	})
	w.emit("response.function_call_arguments.done", with(at, object{"name": item["name"], "arguments": arguments}))
	w.finish(with(item, object{"status": status, "arguments": arguments}))
}

func responsesErrorEvent(f failure) event {
	return typedEvent("error", object{"code": "server_error", "message": f.message, "param": nil})
}
