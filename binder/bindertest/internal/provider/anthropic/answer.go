package anthropic

import (
	"github.com/toolcrib/toolcrib/binder/bindertest/internal/provider"
	"github.com/toolcrib/toolcrib/binder/bindertest/internal/scripted"
)

type object = provider.Object

// writer builds a message from content blocks.
type writer struct {
	provider.Response
	content []object
}

func (r *reader) answer(reply scripted.Reply, u provider.Usage) provider.Response {
	reply, details := r.pause(reply)
	w := writer{content: []object{}}
	counts := object{
		"input_tokens":                u.Input - u.Cached - u.Written,
		"cache_read_input_tokens":     u.Cached,
		"cache_creation_input_tokens": u.Written,
		"output_tokens":               u.Output,
		"cache_creation":              object{"ephemeral_5m_input_tokens": u.Written, "ephemeral_1h_input_tokens": 0},
		"service_tier":                "standard",
	}
	start := object{
		"id": r.ID("msg_"), "type": "message", "role": "assistant", "model": r.Model, "content": w.content,
		"stop_reason": nil, "stop_sequence": nil, "stop_details": nil,
		"usage": provider.With(counts, object{"output_tokens": min(1, u.Output)}),
	}
	w.emit("message_start", object{"message": start})

	if reply.Think {
		signature := thinkingSignature(provider.ThinkingText, r.binding)
		w.open(object{"type": "thinking", "thinking": "", "signature": ""})
		w.stream("thinking_delta", "thinking", provider.ThinkingText)
		w.delta(object{"type": "signature_delta", "signature": signature})
		w.finish(object{"type": "thinking", "thinking": provider.ThinkingText, "signature": signature})
	}
	if reply.Text != "" {
		w.open(object{"type": "text", "text": ""})
		w.stream("text_delta", "text", reply.Text)
		w.finish(object{"type": "text", "text": reply.Text})
	}
	for _, c := range reply.Calls {
		block := object{"type": "tool_use", "id": c.ID, "name": c.Name, "input": object{}, "caller": object{"type": "direct"}}
		w.open(block)
		w.delta(object{"type": "input_json_delta", "partial_json": ""})
		w.stream("input_json_delta", "partial_json", c.Arguments)
		w.finish(provider.With(block, object{"input": provider.AsObject(c.Arguments)}))
	}

	stop := object{"stop_reason": stopReason(reply), "stop_sequence": nil, "stop_details": details}
	w.emit("message_delta", object{"delta": stop, "usage": counts})
	w.emit("message_stop", object{})
	w.Body = provider.With(provider.With(start, stop), object{"content": w.content, "usage": counts})
	return w.Response
}

func stopReason(reply scripted.Reply) string {
	switch {
	case reply.Fault == scripted.FaultRefusal, reply.Fault == scripted.FaultPolicy:
		return "refusal"
	case reply.Fault == scripted.FaultTokenLimit:
		return "max_tokens"
	case reply.Fault == scripted.FaultPause:
		return "pause_turn"
	case reply.Fault == scripted.FaultSchemaFailed:
		return "schema_enforcement_failed"
	case reply.Fault == scripted.FaultServerTimeout:
		return "server_timeout"
	case reply.Fault == scripted.FaultUnknownStop:
		return "a_future_reason"
	case len(reply.Calls) > 0:
		return "tool_use"
	}
	return "end_turn"
}

func (w *writer) emit(kind string, data object) {
	w.Events = append(w.Events, provider.TypedEvent(kind, data))
}

func (w *writer) open(block object) {
	w.emit("content_block_start", object{"index": len(w.content), "content_block": block})
	if len(w.content) == 0 {
		w.emit("ping", object{})
	}
}

func (w *writer) delta(delta object) {
	w.emit("content_block_delta", object{"index": len(w.content), "delta": delta})
}

func (w *writer) stream(kind, field, text string) {
	w.Deltas(text, func(piece string) { w.delta(object{"type": kind, field: piece}) })
}

func (w *writer) finish(block object) {
	w.emit("content_block_stop", object{"index": len(w.content)})
	w.content = append(w.content, block)
}
