package bindertest

import (
	"net/http"
	"regexp"
	"strings"

	"github.com/toolcrib/toolcrib/binder/bindertest/internal/provider"
	"github.com/toolcrib/toolcrib/binder/bindertest/internal/provider/anthropic"
	"github.com/toolcrib/toolcrib/binder/bindertest/internal/provider/chat"
	"github.com/toolcrib/toolcrib/binder/bindertest/internal/provider/gemini"
	"github.com/toolcrib/toolcrib/binder/bindertest/internal/provider/responses"
)

// An api is one of the protocols that a [Server] speaks.
type api string

const (
	responsesAPI api = "responses"
	chatAPI      api = "chat"
	anthropicAPI api = "anthropic"
	geminiAPI    api = "gemini"
)

// open returns the endpoint that serves r. A request for no API is refused as Chat would refuse it.
func (s *Server) open(a api, r *provider.Request) provider.Endpoint {
	switch a {
	case responsesAPI:
		return responses.Open(r, &s.memory)
	case anthropicAPI:
		return anthropic.Open(r)
	case geminiAPI:
		return gemini.Open(r)
	}
	return chat.Open(r)
}

var (
	azureDeployment = regexp.MustCompile(`/deployments/([^/]+)/`)
	googleMethod    = regexp.MustCompile(`/(?:models|tunedModels|endpoints)/([^/]+):(\w+)$`)
)

// findRoute returns the API that serves a request, or "" if none does.
func findRoute(hr *http.Request) (api, provider.Route) {
	path, query := hr.URL.Path, hr.URL.Query()
	if hr.Method != http.MethodPost {
		return "", provider.Route{}
	}
	if match := googleMethod.FindStringSubmatch(path); match != nil {
		return googleRoute(hr, match[1], match[2])
	}
	r := provider.Route{Path: path, AzureVersion: query.Get("api-version")}
	if match := azureDeployment.FindStringSubmatch(path); match != nil {
		r.PathModel = match[1]
	}
	switch {
	case strings.HasSuffix(path, "/chat/completions"):
		return chatAPI, r
	case strings.HasSuffix(path, "/responses"):
		return responsesAPI, r
	case strings.HasSuffix(path, "/responses/input_tokens"):
		r.Counting = true
		return responsesAPI, r
	case strings.HasSuffix(path, "/messages"):
		return anthropicAPI, r
	case strings.HasSuffix(path, "/messages/count_tokens"):
		r.Counting = true
		return anthropicAPI, r
	}
	return "", r
}

// googleRoute reads a path that ends in "model:method". Google Cloud serves Claude in that way too.
func googleRoute(hr *http.Request, model, method string) (api, provider.Route) {
	path := hr.URL.Path
	r := provider.Route{Path: path, PathModel: model, OnCloud: strings.Contains(path, "/publishers/") || strings.Contains(path, "/projects/")}
	switch method {
	case "generateContent":
		return geminiAPI, r
	case "streamGenerateContent":
		r.PathStreams, r.StreamsArray = true, hr.URL.Query().Get("alt") != "sse"
		return geminiAPI, r
	case "countTokens":
		r.Counting = true
		return geminiAPI, r
	case "rawPredict", "streamRawPredict":
		if model == "count-tokens" {
			r.PathModel, r.Counting = "", true
		}
		return anthropicAPI, r
	}
	return "", r
}
