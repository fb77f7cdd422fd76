// Package gemini plays Google's generateContent, on the Gemini API and on Vertex AI. Start with [Open].
package gemini

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/toolcrib/toolcrib/binder/bindertest/internal/provider"
)

// Open returns the endpoint for one request.
func Open(req *provider.Request) provider.Endpoint {
	r := &reader{Request: req}
	return provider.Endpoint{
		Dialect: Dialect, CallPrefix: "call_", Cache: provider.Automatic,
		Read: r.read, Answer: r.answer, ErrorEvent: errorEvent,
		Count: func(tokens int) object { return object{"totalTokens": tokens} },
	}
}

// Dialect is how Gemini words and shapes its errors.
var Dialect = provider.Dialect{
	ContextFull: "The input token count (%[1]d) exceeds the maximum number of tokens allowed (%[2]d).",
	BadImage:    "Unable to process input image. Please retry or report the problem.",
	BadTool:     "* GenerateContentRequest.%[1]s.parameters: invalid schema",
	WaitInBody:  true,
	ErrorBody:   func(f provider.Failure) any { return errorBody(f) },
}

var googleStatuses = map[int]string{
	http.StatusNotFound:            "NOT_FOUND",
	http.StatusRequestTimeout:      "DEADLINE_EXCEEDED",
	http.StatusConflict:            "ABORTED",
	http.StatusTooManyRequests:     "RESOURCE_EXHAUSTED",
	http.StatusInternalServerError: "INTERNAL",
}

func errorBody(f provider.Failure) object {
	e := object{"code": f.Status, "message": f.Message, "status": cmp.Or(googleStatuses[f.Status], "INVALID_ARGUMENT")}
	if f.Status != http.StatusTooManyRequests {
		return object{"error": e}
	}
	quota := "GenerateRequestsPerMinutePerProjectPerModel"
	if f.Final {
		quota = "GenerateRequestsPerDayPerProjectPerModel"
	}
	e["details"] = []object{
		{"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": []object{{"quotaId": quota}}},
		{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": fmt.Sprintf("%.3fs", f.RetryAfter.Seconds())},
	}
	return object{"error": e}
}

func errorEvent(f provider.Failure) provider.Event {
	return provider.Event{Data: provider.Encode(errorBody(f))}
}
