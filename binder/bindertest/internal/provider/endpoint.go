// Package provider holds what the strict local providers share: the reading of a request into a
// prompt, the rules on calls and results, the prompt cache, and the writing of a response.
// Each subfolder plays one API, and starts with a function Open that returns an [Endpoint].
//
// These packages share no parser with the codecs, so that they are an independent check on them.
package provider

import (
	"github.com/toolcrib/toolcrib/binder/bindertest/internal/scripted"
)

// An Endpoint is one provider's API, as it serves one request.
type Endpoint struct {
	Dialect Dialect
	// SchemaFile is the name of the provider's schema for requests, or "" if it publishes none.
	SchemaFile string
	CallPrefix string
	Cache      CachePolicy

	// Read goes through the request, and rejects it if it breaks a rule.
	Read   func()
	Answer func(scripted.Reply, Usage) Response
	// Count gives the body that answers a request to count tokens.
	Count      func(tokens int) Object
	ErrorEvent func(Failure) Event

	// Failures holds the faults that this API reports in a way of its own.
	Failures map[scripted.Fault]Failure
	// FailInBody, unless it is nil, gives the response of status 200 in which this API reports a failure, if it does.
	FailInBody func(Failure) (Response, bool)
}

// A Route is what a request's URL says.
type Route struct {
	Path string
	// PathModel is the model or Azure deployment that the path names, if it names one.
	PathModel string
	// AzureVersion is the api-version in the query, which only Azure has.
	AzureVersion string
	// OnCloud says that the path is one of Google Cloud's.
	OnCloud bool
	// Counting says that the request only asks how many tokens it has.
	Counting bool
	// PathStreams says that the path asks for a stream, which is how Gemini is asked.
	PathStreams bool
	// StreamsArray says that the stream is to be one JSON array instead of server-sent events.
	StreamsArray bool
}
