package bindertest

import (
	"net/http"
	"regexp"
	"strings"
)

// A wire is one provider's API.
type wire struct {
	schemaFile string // empty if the provider publishes no schema
	callPrefix string

	read   func(*request)
	policy func(*request) cachePolicy
	answer func(*request, Reply, usage) response
	// count gives the body that answers a request to count tokens.
	count      func(tokens int) object
	errorEvent func(failure) event
}

var (
	responsesWire = &wire{
		schemaFile: "openai-responses.schema.json", callPrefix: "call_",
		read: readResponses, policy: openAIPolicy, answer: answerResponses, errorEvent: responsesErrorEvent,
		count: func(tokens int) object { return object{"object": "response.input_tokens", "input_tokens": tokens} },
	}
	chatWire = &wire{
		schemaFile: "openai-chat.schema.json", callPrefix: "call_",
		read: readChat, policy: openAIPolicy, answer: answerChat, errorEvent: chatErrorEvent,
	}
	anthropicWire = &wire{
		schemaFile: "anthropic-beta-messages.schema.json", callPrefix: "toolu_",
		read: readAnthropic, policy: anthropicPolicy, answer: answerAnthropic, errorEvent: anthropicErrorEvent,
		count: func(tokens int) object { return object{"input_tokens": tokens, "context_management": nil} },
	}
	geminiWire = &wire{
		callPrefix: "call_",
		read:       readGemini, policy: geminiPolicy, answer: answerGemini, errorEvent: geminiErrorEvent,
		count: func(tokens int) object { return object{"totalTokens": tokens} },
	}
)

// A route is what a request's URL says.
type route struct {
	// pathModel is the model or Azure deployment that the path names, if it names one.
	pathModel string
	// azureVersion is the api-version in the query, which only Azure has.
	azureVersion string
	// onCloud says that the path is one of Google Cloud's.
	onCloud bool
	// counting says that the request only asks how many tokens it has.
	counting bool
	// pathStreams says that the path asks for a stream, which is how Gemini is asked.
	pathStreams bool
	// streamsArray says that the stream is to be one JSON array instead of server-sent events.
	streamsArray bool
}

var (
	azureDeployment = regexp.MustCompile(`/deployments/([^/]+)/`)
	googleMethod    = regexp.MustCompile(`/(?:models|tunedModels|endpoints)/([^/]+):(\w+)$`)
)

// findRoute returns the wire that serves a request, or nil if none does.
func findRoute(hr *http.Request) (*wire, route) {
	path, query := hr.URL.Path, hr.URL.Query()
	if hr.Method != http.MethodPost {
		return nil, route{}
	}
	if match := googleMethod.FindStringSubmatch(path); match != nil {
		return googleRoute(hr, match[1], match[2])
	}
	r := route{azureVersion: query.Get("api-version")}
	if match := azureDeployment.FindStringSubmatch(path); match != nil {
		r.pathModel = match[1]
	}
	switch {
	case strings.HasSuffix(path, "/chat/completions"):
		return chatWire, r
	case strings.HasSuffix(path, "/responses"):
		return responsesWire, r
	case strings.HasSuffix(path, "/responses/input_tokens"):
		r.counting = true
		return responsesWire, r
	case strings.HasSuffix(path, "/messages"):
		return anthropicWire, r
	case strings.HasSuffix(path, "/messages/count_tokens"):
		r.counting = true
		return anthropicWire, r
	}
	return nil, r
}

// googleRoute reads a path that ends in "model:method". Google Cloud serves Claude in that way too.
func googleRoute(hr *http.Request, model, method string) (*wire, route) {
	path := hr.URL.Path
	r := route{pathModel: model, onCloud: strings.Contains(path, "/publishers/") || strings.Contains(path, "/projects/")}
	switch method {
	case "generateContent":
		return geminiWire, r
	case "streamGenerateContent":
		r.pathStreams, r.streamsArray = true, hr.URL.Query().Get("alt") != "sse"
		return geminiWire, r
	case "countTokens":
		r.counting = true
		return geminiWire, r
	case "rawPredict", "streamRawPredict":
		if model == "count-tokens" {
			r.pathModel, r.counting = "", true
		}
		return anthropicWire, r
	}
	return nil, r
}
