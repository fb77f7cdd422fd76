package bindertest

// anthropicWriter builds a message from content blocks.
type anthropicWriter struct {
	response
	content []object
}

func answerAnthropic(r *request, reply Reply, u usage) response {
	w := anthropicWriter{content: []object{}}
	counts := object{
		"input_tokens":                u.input - u.cached - u.written,
		"cache_read_input_tokens":     u.cached,
		"cache_creation_input_tokens": u.written,
		"output_tokens":               u.output,
		"cache_creation":              object{"ephemeral_5m_input_tokens": u.written, "ephemeral_1h_input_tokens": 0},
		"service_tier":                "standard",
	}
	start := object{
		"id": r.id("msg_"), "type": "message", "role": "assistant", "model": r.model, "content": w.content,
		"stop_reason": nil, "stop_sequence": nil, "stop_details": nil,
		"usage": with(counts, object{"output_tokens": min(1, u.output)}),
	}
	w.emit("message_start", object{"message": start})

	if reply.Think {
		signature := thinkingSignature(thinkingText, r.binding)
		w.open(object{"type": "thinking", "thinking": "", "signature": ""})
		w.stream("thinking_delta", "thinking", thinkingText)
		w.delta(object{"type": "signature_delta", "signature": signature})
		w.finish(object{"type": "thinking", "thinking": thinkingText, "signature": signature})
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
		w.finish(with(block, object{"input": asObject(c.Arguments)}))
	}

	stop := object{"stop_reason": stopReason(reply), "stop_sequence": nil, "stop_details": nil}
	w.emit("message_delta", object{"delta": stop, "usage": counts})
	w.emit("message_stop", object{})
	w.body = with(with(start, stop), object{"content": w.content, "usage": counts})
	return w.response
}

func stopReason(reply Reply) string {
	switch {
	case reply.Fault == FaultRefusal, reply.Fault == FaultPolicy:
		return "refusal"
	case reply.Fault == FaultTokenLimit:
		return "max_tokens"
	case reply.Fault == FaultPause:
		return "pause_turn"
	case reply.Fault == FaultSchemaFailed:
		return "schema_enforcement_failed"
	case reply.Fault == FaultServerTimeout:
		return "server_timeout"
	case reply.Fault == FaultUnknownStop:
		return "a_future_reason"
	case len(reply.Calls) > 0:
		return "tool_use"
	}
	return "end_turn"
}

func (w *anthropicWriter) emit(kind string, data object) {
	w.events = append(w.events, typedEvent(kind, data))
}

func (w *anthropicWriter) open(block object) {
	w.emit("content_block_start", object{"index": len(w.content), "content_block": block})
	if len(w.content) == 0 {
		w.emit("ping", object{})
	}
}

func (w *anthropicWriter) delta(delta object) {
	w.emit("content_block_delta", object{"index": len(w.content), "delta": delta})
}

func (w *anthropicWriter) stream(kind, field, text string) {
	w.deltas(text, func(piece string) { w.delta(object{"type": kind, field: piece}) })
}

func (w *anthropicWriter) finish(block object) {
	w.emit("content_block_stop", object{"index": len(w.content)})
	w.content = append(w.content, block)
}

func anthropicErrorEvent(f failure) event { return typedEvent("error", anthropicError(f)) }
