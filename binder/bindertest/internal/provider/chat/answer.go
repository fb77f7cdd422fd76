package chat

import (
	"github.com/toolcrib/toolcrib/binder/bindertest/internal/provider"
	"github.com/toolcrib/toolcrib/binder/bindertest/internal/provider/gemini"
	"github.com/toolcrib/toolcrib/binder/bindertest/internal/provider/openai"
	"github.com/toolcrib/toolcrib/binder/bindertest/internal/scripted"
)

type object = provider.Object

// writer builds a completion and its chunks.
type writer struct {
	provider.Response
	envelope object
	// everyDelta holds the fields that the host repeats in each delta.
	everyDelta object
}

func (r *reader) answer(reply scripted.Reply, u provider.Usage) provider.Response {
	w := writer{envelope: object{"id": r.ID("chatcmpl-"), "object": "chat.completion.chunk", "created": openai.CreatedAt, "model": r.Model}}
	if r.host == hostGroq {
		w.everyDelta = object{"channel": "final"}
	}
	message := object{"role": "assistant", "content": nil, "refusal": nil}
	w.chunk(provider.With(message, object{"content": ""}), nil)

	if reply.Think {
		message["reasoning_content"] = provider.ThinkingText
		w.Deltas(provider.ThinkingText, func(piece string) { w.chunk(object{"reasoning_content": piece}, nil) })
		message["extra_content"] = object{"bindertest": object{"trace": r.ID("")}}
		w.chunk(object{"extra_content": message["extra_content"]}, nil)
	}
	field := "content"
	if reply.Fault == scripted.FaultRefusal {
		field = "refusal"
	}
	if reply.Text != "" || len(reply.Calls) == 0 {
		message[field] = reply.Text
		w.Deltas(reply.Text, func(piece string) { w.chunk(object{field: piece}, nil) })
	}
	finish := "stop"
	if len(reply.Calls) > 0 {
		message["tool_calls"], finish = w.calls(reply, gemini.SignsCalls(r.Model)), "tool_calls"
	}
	if reply.Fault == scripted.FaultTokenLimit {
		finish = "length"
	}
	if reply.Fault == scripted.FaultPolicy {
		finish = "content_filter"
	}
	w.chunk(object{}, finish)

	counts := object{
		"prompt_tokens":             u.Input,
		"prompt_tokens_details":     object{"cached_tokens": u.Cached, "cache_write_tokens": u.Written},
		"completion_tokens":         u.Output,
		"completion_tokens_details": object{"reasoning_tokens": 0},
		"total_tokens":              u.Input + u.Output,
	}
	if r.Body.Get("stream_options.include_usage").Bool() {
		w.Events = append(w.Events, provider.Event{Data: provider.Encode(provider.With(w.envelope, object{"choices": []object{}, "usage": counts}))})
	}
	w.Events = append(w.Events, provider.Event{Data: []byte("[DONE]")})
	w.Body = provider.With(w.envelope, object{
		"object":  "chat.completion",
		"choices": []object{{"index": 0, "message": message, "logprobs": nil, "finish_reason": finish}},
		"usage":   counts,
	})
	return w.Response
}

// chunk streams a delta. The finish reason is a string or nil.
func (w *writer) chunk(delta object, finish any) {
	choices := []object{{"index": 0, "delta": provider.With(delta, w.everyDelta), "logprobs": nil, "finish_reason": finish}}
	w.Events = append(w.Events, provider.Event{Data: provider.Encode(provider.With(w.envelope, object{"choices": choices}))})
}

func (w *writer) calls(reply scripted.Reply, signed bool) []object {
	var calls []object
	for i, c := range reply.Calls {
		send := func(delta object) {
			w.chunk(object{"tool_calls": []object{provider.With(delta, object{"index": i})}}, nil)
		}
		function := object{"name": c.Name, "arguments": ""}
		call := object{"id": c.ID, "type": "function", "function": function}
		if signed && i == 0 {
			call["extra_content"] = object{"google": object{"thought_signature": provider.Sign(c.Name)}}
		}
		calls = append(calls, call)
		if reply.Fault == scripted.FaultObjectArguments {
			function["arguments"] = provider.AsObject(c.Arguments)
			send(call)
			continue
		}
		send(call)
		w.Deltas(c.Arguments, func(piece string) { send(object{"function": object{"arguments": piece}}) })
		function["arguments"] = c.Arguments
	}
	return calls
}

func errorEvent(f provider.Failure) provider.Event {
	return provider.Event{Data: provider.Encode(openai.ErrorBody(f))}
}
