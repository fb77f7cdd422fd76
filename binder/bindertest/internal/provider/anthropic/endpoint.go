// Package anthropic plays Anthropic's Messages API, also on Vertex AI. Start with [Open].
package anthropic

import (
	"cmp"
	"net/http"

	"github.com/toolcrib/toolcrib/binder/bindertest/internal/provider"
)

// Open returns the endpoint for one request.
func Open(req *provider.Request) provider.Endpoint {
	r := newReader(req)
	return provider.Endpoint{
		Dialect: dialect, SchemaFile: "anthropic-beta-messages.schema.json", CallPrefix: "toolu_", Cache: provider.AtBreakpoints,
		Read: r.read, Answer: r.answer, ErrorEvent: errorEvent,
		Count: func(tokens int) object { return object{"input_tokens": tokens, "context_management": nil} },
	}
}

var dialect = provider.Dialect{
	ContextFull: "prompt is too long: %[1]d tokens > %[2]d maximum",
	BadImage:    "Could not process image",
	ImageCode:   "media_processing_failed",
	BadTool:     "%[1]s.custom.input_schema: JSON schema is invalid. It must match JSON Schema draft 2020-12.",
	ErrorBody:   func(f provider.Failure) any { return errorBody(f) },
}

var errorTypes = map[int]string{
	http.StatusNotFound:              "not_found_error",
	http.StatusRequestTimeout:        "timeout_error",
	http.StatusConflict:              "api_error",
	http.StatusRequestEntityTooLarge: "request_too_large",
	http.StatusTooManyRequests:       "rate_limit_error",
	http.StatusInternalServerError:   "api_error",
}

func errorBody(f provider.Failure) object {
	e := object{"type": cmp.Or(errorTypes[f.Status], "invalid_request_error"), "message": f.Message}
	if f.Code != "" {
		e["details"] = object{"error_code": f.Code}
	}
	return object{"type": "error", "error": e, "request_id": nil}
}

func errorEvent(f provider.Failure) provider.Event { return provider.TypedEvent("error", errorBody(f)) }
