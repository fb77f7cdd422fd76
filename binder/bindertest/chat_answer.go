package bindertest

// chatWriter builds a completion and its chunks.
type chatWriter struct {
	response
	envelope object
	// everyDelta holds the fields that the host repeats in each delta.
	everyDelta object
}

func answerChat(r *request, reply Reply, u usage) response {
	w := chatWriter{envelope: object{"id": r.id("chatcmpl-"), "object": "chat.completion.chunk", "created": createdAt, "model": r.model}}
	if r.host == HostGroq {
		w.everyDelta = object{"channel": "final"}
	}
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
	if reply.Fault == FaultPolicy {
		finish = "content_filter"
	}
	w.chunk(object{}, finish)

	counts := object{
		"prompt_tokens":             u.input,
		"prompt_tokens_details":     object{"cached_tokens": u.cached, "cache_write_tokens": u.written},
		"completion_tokens":         u.output,
		"completion_tokens_details": object{"reasoning_tokens": 0},
		"total_tokens":              u.input + u.output,
	}
	if r.body.Get("stream_options.include_usage").Bool() {
		w.events = append(w.events, event{data: encode(with(w.envelope, object{"choices": []object{}, "usage": counts}))})
	}
	w.events = append(w.events, event{data: []byte("[DONE]")})
	w.body = with(w.envelope, object{
		"object":  "chat.completion",
		"choices": []object{{"index": 0, "message": message, "logprobs": nil, "finish_reason": finish}},
		"usage":   counts,
	})
	return w.response
}

// chunk streams a delta. The finish reason is a string or nil.
func (w *chatWriter) chunk(delta object, finish any) {
	choices := []object{{"index": 0, "delta": with(delta, w.everyDelta), "logprobs": nil, "finish_reason": finish}}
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
