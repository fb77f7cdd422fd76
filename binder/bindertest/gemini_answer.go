package bindertest

// geminiWriter builds a response from parts. Each event of its stream is a response too.
type geminiWriter struct {
	response
	envelope object
	parts    []object
}

func answerGemini(r *request, reply Reply, u usage) response {
	w := geminiWriter{envelope: object{"modelVersion": r.model, "responseId": r.id("")}}
	w.framing = geminiEvents
	if r.streamsArray {
		w.framing = jsonArray
	}
	// Only the last event's usage can be trusted, so the earlier ones are given too little.
	w.envelope["usageMetadata"] = object{"promptTokenCount": u.input / 2, "totalTokenCount": u.input / 2}
	final := with(w.envelope, object{"usageMetadata": geminiUsage(reply, u)})
	if reply.Fault == FaultPolicy {
		w.body = with(final, object{"promptFeedback": object{"blockReason": "PROHIBITED_CONTENT"}})
		w.events = []event{{data: encode(w.body)}}
		return w.response
	}

	signs := r.signsCalls() || reply.Think
	lastPart := object{"text": ""}
	if reply.Think {
		w.whole(object{"text": thinkingText, "thought": true})
	}
	if reply.Text != "" {
		w.deltas(reply.Text, func(piece string) { w.stream(object{"text": piece}) })
		text := object{"text": reply.Text}
		if signs && len(reply.Calls) == 0 {
			text["thoughtSignature"], lastPart["thoughtSignature"] = r.signature(""), r.signature("")
		}
		w.parts = append(w.parts, text)
	}
	for i, c := range reply.Calls {
		call := object{"name": c.Name, "args": asObject(c.Arguments)}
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
	if reply.Fault == FaultPause {
		ending["continuationToken"] = r.signature(continuationSubject)
	}
	if len(w.events) == 0 {
		w.stream(object{"text": ""}) // so that a broken stream has a beginning
	}
	w.events = append(w.events, event{data: encode(with(final, candidates(ending, lastPart)))})
	w.body = with(final, candidates(ending, w.parts...))
	return w.response
}

func geminiUsage(reply Reply, u usage) object {
	counts := object{
		"promptTokenCount":     u.input,
		"promptTokensDetails":  []object{{"modality": "TEXT", "tokenCount": u.input}},
		"candidatesTokenCount": u.output,
		"totalTokenCount":      u.input + u.output,
	}
	if u.cached > 0 {
		counts["cachedContentTokenCount"] = u.cached
	}
	if reply.Think { // Gemini counts thinking apart from the answer
		thoughts := u.output * len(thinkingText) / len(reply.output())
		counts["thoughtsTokenCount"], counts["candidatesTokenCount"] = thoughts, u.output-thoughts
	}
	return counts
}

func finishReason(reply Reply) string {
	switch reply.Fault {
	case FaultRefusal:
		return "SAFETY"
	case FaultTokenLimit:
		return "MAX_TOKENS"
	case FaultPause:
		return "CONTINUATION"
	case FaultSchemaFailed:
		return "MALFORMED_FUNCTION_CALL"
	case FaultUnknownStop:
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
	return object{"candidates": []object{with(fields, object{"index": 0, "content": content})}}
}

func (w *geminiWriter) stream(part object) {
	w.events = append(w.events, event{data: encode(with(w.envelope, candidates(object{}, part)))})
}

// whole adds a part that is never split. A broken stream ends just after it.
func (w *geminiWriter) whole(part object) {
	w.stream(part)
	w.middle = len(w.events)
	w.parts = append(w.parts, part)
}

func geminiErrorEvent(f failure) event { return event{data: encode(geminiError(f))} }
