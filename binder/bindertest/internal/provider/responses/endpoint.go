// Package responses plays OpenAI's Responses API. Start with [Open].
package responses

import (
	"net/http"

	"github.com/toolcrib/toolcrib/binder/bindertest/internal/provider"
	"github.com/toolcrib/toolcrib/binder/bindertest/internal/provider/openai"
	"github.com/toolcrib/toolcrib/binder/bindertest/internal/scripted"
)

// Open returns the endpoint for one request. memory is what the server remembers of earlier ones.
func Open(req *provider.Request, memory *Memory) provider.Endpoint {
	r := &reader{Request: req, memory: memory, eager: map[string]bool{}, loaded: map[string]bool{}, namespaces: map[string]bool{}}
	return provider.Endpoint{
		Dialect: dialect, SchemaFile: "openai-responses.schema.json", CallPrefix: "call_", Cache: openai.CachePolicy(req),
		Read: r.read, Answer: r.answer, ErrorEvent: errorEvent,
		Count: func(tokens int) object { return object{"object": "response.input_tokens", "input_tokens": tokens} },
		Failures: map[scripted.Fault]provider.Failure{
			scripted.FaultImageRefused: {Status: http.StatusOK, Code: "image_too_large", Message: "The image is too large."},
			scripted.FaultPolicy:       {Status: http.StatusOK, Code: "bio_policy", Message: "This request was flagged for possible biological risk."},
		},
		FailInBody: r.failInBody,
	}
}

var dialect = provider.Dialect{
	ContextFull: "Your input exceeds the context window of this model. Please adjust your input and try again.",
	ContextCode: openai.Dialect.ContextCode,
	BadImage:    "The image data you provided does not represent a valid image. Please check your input and try again.",
	ImageCode:   "invalid_value",
	BadTool:     openai.Dialect.BadTool,
	ToolCode:    openai.Dialect.ToolCode,
	ErrorBody:   openai.Dialect.ErrorBody,
}
