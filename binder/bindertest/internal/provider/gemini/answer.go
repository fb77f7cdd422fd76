package gemini

import (
	"github.com/toolcrib/toolcrib/binder/bindertest/internal/provider"
	"github.com/toolcrib/toolcrib/binder/bindertest/internal/scripted"
)

type object = provider.Object

// writer builds a response from parts. Each event of its stream is a response too.
type writer struct {
	provider.Response
	envelope object
	parts    []object
}

func (r *reader) answer(reply scripted.Reply, u provider.Usage) provider.Response {
	w := writer{envelope: object{"modelVersion": r.Model, "responseId": r.ID("")}}
	w.Framing = provider.GeminiEvents
	if r.StreamsArray {
		w.Framing = provider.JSONArray
	}
	// Only the last event's usage can be trusted, so the earlier ones are given too little.
	w.envelope["usageMetadata"] = object{"promptTokenCount": u.Input / 2, "totalTokenCount": u.Input / 2}
	final := provider.With(w.envelope, object{"usageMetadata": usageOf(reply, u)})
	if reply.Fault == scripted.FaultPolicy {
		w.Body = provider.With(final, object{"promptFeedback": object{"blockReason": "PROHIBITED_CONTENT"}})
		w.Events = []provider.Event{{Data: provider.Encode(w.Body)}}
		return w.Response
	}

	signs := SignsCalls(r.Model) || reply.Think
	lastPart := object{"text": ""}
	if reply.Think {
		w.whole(object{"text": provider.ThinkingText, "thought": true})
	}
	if reply.Text != "" {
		w.Deltas(reply.Text, func(piece string) { w.stream(object{"text": piece}) })
		text := object{"text": reply.Text}
		if signs && len(reply.Calls) == 0 {
			text["thoughtSignature"], lastPart["thoughtSignature"] = r.signature(""), r.signature("")
		}
		w.parts = append(w.parts, text)
	}
	for i, c := range reply.Calls {
		call := object{"name": c.Name, "args": provider.AsObject(c.Arguments)}
		if c.ID != "" && r.numbersCalls() {
			call["id"] = c.ID
		}
		part := object{"functionCall": call}
		if signs && i == 0 {
			part["thoughtSignature"] = r.signature(c.Name)
		}
		w.whole(part)
	}

	ending := object{"finishReason": finishReason(reply)}
	if reply.Fault == scripted.FaultPause {
		ending["continuationToken"] = r.signature(continuationSubject)
	}
	if len(w.Events) == 0 {
		w.stream(object{"text": ""}) // so that a broken stream has a beginning
	}
	w.Events = append(w.Events, provider.Event{Data: provider.Encode(provider.With(final, candidates(ending, lastPart)))})
	w.Body = provider.With(final, candidates(ending, w.parts...))
	return w.Response
}

func usageOf(reply scripted.Reply, u provider.Usage) object {
	counts := object{
		"promptTokenCount":     u.Input,
		"promptTokensDetails":  []object{{"modality": "TEXT", "tokenCount": u.Input}},
		"candidatesTokenCount": u.Output,
		"totalTokenCount":      u.Input + u.Output,
	}
	if u.Cached > 0 {
		counts["cachedContentTokenCount"] = u.Cached
	}
	if reply.Think { // Gemini counts thinking apart from the answer
		thoughts := u.Output * len(provider.ThinkingText) / len(provider.Output(reply))
		counts["thoughtsTokenCount"], counts["candidatesTokenCount"] = thoughts, u.Output-thoughts
	}
	return counts
}

func finishReason(reply scripted.Reply) string {
	switch reply.Fault {
	case scripted.FaultRefusal:
		return "SAFETY"
	case scripted.FaultTokenLimit:
		return "MAX_TOKENS"
	case scripted.FaultPause:
		return "CONTINUATION"
	case scripted.FaultSchemaFailed:
		return "MALFORMED_FUNCTION_CALL"
	case scripted.FaultUnknownStop:
		return "A_FUTURE_REASON"
	}
	return "STOP"
}

// candidates returns the member of a response that holds its one candidate.
func candidates(fields object, parts ...object) object {
	content := object{"role": "model"}
	if len(parts) > 0 {
		content["parts"] = parts
	}
	return object{"candidates": []object{provider.With(fields, object{"index": 0, "content": content})}}
}

func (w *writer) stream(part object) {
	w.Events = append(w.Events, provider.Event{Data: provider.Encode(provider.With(w.envelope, candidates(object{}, part)))})
}

// whole adds a part that is never split. A broken stream ends just after it.
func (w *writer) whole(part object) {
	w.stream(part)
	w.Middle = len(w.Events)
	w.parts = append(w.parts, part)
}
