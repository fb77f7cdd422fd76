package responses

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/toolcrib/toolcrib/binder/bindertest/internal/provider"
	"github.com/toolcrib/toolcrib/binder/bindertest/internal/provider/openai"
	"github.com/toolcrib/toolcrib/binder/bindertest/internal/scripted"
)

type object = provider.Object

// writer builds a response from output items.
type writer struct {
	provider.Response
	output []object
}

func (r *reader) answer(reply scripted.Reply, u provider.Usage) provider.Response {
	id := r.ID("")
	w := writer{output: []object{}}
	start := w.begin(r)

	lastStatus := func(last bool) string {
		if last && reply.Fault == scripted.FaultTokenLimit {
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
		if c.Name == toolSearch && r.clientSearches {
			w.searchCall(fmt.Sprintf("tsc_%s_%d", id, i), c)
			continue
		}
		item := object{"type": "function_call", "id": fmt.Sprintf("fc_%s_%d", id, i), "call_id": c.ID, "name": c.Name}
		if namespace, name, ok := r.splitName(c.Name); ok {
			item["namespace"], item["name"] = namespace, name
		} else if r.loaded[c.Name] {
			r.memory.namespaced.Store(c.ID, true)
			item["id"], item["namespace"] = fmt.Sprintf("%s%s_%d", namespacedItem, id, i), c.Name
		}
		w.call(item, c.Arguments, lastStatus(i == len(reply.Calls)-1))
	}

	status := lastStatus(true)
	w.Body = provider.With(start, object{"status": status, "output": w.output, "usage": object{
		"input_tokens":          u.Input,
		"input_tokens_details":  object{"cached_tokens": u.Cached, "cache_write_tokens": u.Written},
		"output_tokens":         u.Output,
		"output_tokens_details": object{"reasoning_tokens": 0},
		"total_tokens":          u.Input + u.Output,
	}})
	if status == "incomplete" {
		w.Body["incomplete_details"] = object{"reason": "max_output_tokens"}
	}
	w.emit("response."+status, object{"response": w.Body})
	r.store("resp_"+id, w.output)
	return w.Response
}

// begin announces a response, and returns it as it is before it has any output.
func (w *writer) begin(r *reader) object {
	start := object{
		"id": r.ID("resp_"), "object": "response", "created_at": openai.CreatedAt, "model": r.Model,
		"status": "in_progress", "output": []object{}, "error": nil, "incomplete_details": nil, "usage": nil,
	}
	// A response repeats the request's settings, or these defaults.
	for name, fallback := range map[string]string{
		"instructions": "null", "metadata": "{}", "parallel_tool_calls": "true", "previous_response_id": "null",
		"store": "true", "temperature": "1", "tool_choice": `"auto"`, "tools": "[]", "top_p": "1",
	} {
		start[name] = json.RawMessage(cmp.Or(r.Body.Get(name).Raw, fallback))
	}
	w.emit("response.created", object{"response": start})
	w.emit("response.in_progress", object{"response": start})
	return start
}

// failInBody reports some failures in a response whose status is 200. A full context is
// among them in a stream, since it is found only after the stream has begun.
func (r *reader) failInBody(f provider.Failure) (provider.Response, bool) {
	if f.Status != http.StatusOK && (!f.ContextFull || !r.Streams()) {
		return provider.Response{}, false
	}
	var w writer
	cause := object{"code": f.Code, "message": f.Message}
	w.Body = provider.With(w.begin(r), object{"status": "failed", "error": cause})
	if f.ContextFull {
		w.emit("error", openai.ErrorBody(f))
	}
	w.emit("response.failed", object{"response": w.Body})
	return w.Response, true
}

func (w *writer) emit(kind string, data object) {
	data["sequence_number"] = len(w.Events)
	w.Events = append(w.Events, provider.TypedEvent(kind, data))
}

// open announces an item, and returns the fields that locate its events.
func (w *writer) open(item object) object {
	w.emit("response.output_item.added", object{"output_index": len(w.output), "item": item})
	return object{"output_index": len(w.output), "item_id": item["id"]}
}

func (w *writer) finish(item object) {
	w.emit("response.output_item.done", object{"output_index": len(w.output), "item": item})
	w.output = append(w.output, item)
}

func (w *writer) reasoning(id string) {
	item := object{"type": "reasoning", "id": id, "summary": []object{}}
	at := provider.With(w.open(item), object{"summary_index": 0})
	summary := object{"type": "summary_text", "text": provider.ThinkingText}
	w.emit("response.reasoning_summary_part.added", provider.With(at, object{"part": provider.With(summary, object{"text": ""})}))
	w.emit("response.reasoning_summary_text.delta", provider.With(at, object{"delta": provider.ThinkingText}))
	w.emit("response.reasoning_summary_text.done", provider.With(at, object{"text": provider.ThinkingText}))
	w.emit("response.reasoning_summary_part.done", provider.With(at, object{"part": summary}))
	w.finish(provider.With(item, object{
		"summary":           []object{summary},
		"encrypted_content": provider.Sign(id, provider.ThinkingText),
	}))
}

func (w *writer) message(id string, reply scripted.Reply, status string) {
	item := object{"type": "message", "id": id, "role": "assistant", "phase": "final_answer", "status": "in_progress", "content": []object{}}
	if len(reply.Calls) > 0 {
		item["phase"] = "commentary"
	}
	kind, field := "output_text", "text"
	part := object{"type": kind, "annotations": []object{}, "logprobs": []object{}}
	if reply.Fault == scripted.FaultRefusal {
		kind, field, part = "refusal", "refusal", object{"type": "refusal"}
	}
	at := provider.With(w.open(item), object{"content_index": 0})
	w.emit("response.content_part.added", provider.With(at, object{"part": provider.With(part, object{field: ""})}))
	w.Deltas(reply.Text, func(piece string) {
		w.emit("response."+kind+".delta", provider.With(at, object{"delta": piece, "logprobs": []object{}}))
	})
	part[field] = reply.Text
	w.emit("response."+kind+".done", provider.With(at, object{field: reply.Text, "logprobs": []object{}}))
	w.emit("response.content_part.done", provider.With(at, object{"part": part}))
	w.finish(provider.With(item, object{"status": status, "content": []object{part}}))
}

func (w *writer) call(item object, arguments, status string) {
	at := w.open(provider.With(item, object{"status": "in_progress", "arguments": ""}))
	w.Deltas(arguments, func(piece string) {
		w.emit("response.function_call_arguments.delta", provider.With(at, object{"delta": piece}))
	})
	w.emit("response.function_call_arguments.done", provider.With(at, object{"name": item["name"], "arguments": arguments}))
	w.finish(provider.With(item, object{"status": status, "arguments": arguments}))
}

func errorEvent(f provider.Failure) provider.Event {
	return provider.TypedEvent("error", object{"code": "server_error", "message": f.Message, "param": nil})
}
