package transport

import (
	"cmp"
	"net/http"
	"regexp"
	"strings"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/internal/lazy"
	"github.com/toolcrib/toolcrib/internal/protocol"
	"github.com/toolcrib/toolcrib/internal/protocol/anthropic"
	"github.com/toolcrib/toolcrib/internal/protocol/chat"
	"github.com/toolcrib/toolcrib/internal/protocol/gemini"
	"github.com/toolcrib/toolcrib/internal/protocol/responses"
)

// A codec writes one model's requests, and reads its replies.
type codec interface {
	protocol.Rewriter
	Generate(settings string, req *binder.Request, send protocol.Send) (binder.Response, error)
}

// An api is one protocol.
type api struct {
	readRequest func(body string) (*protocol.AppRequest, error)
	readTools   func(list string) (*protocol.AppTools, error)
	newCodec    func(protocol.Target) codec
}

var (
	chatAPI      = &api{chat.ReadRequest, chat.ReadTools, func(t protocol.Target) codec { return chat.New(t) }}
	responsesAPI = &api{responses.ReadRequest, responses.ReadTools, func(t protocol.Target) codec { return responses.New(t) }}
	anthropicAPI = &api{anthropic.ReadRequest, anthropic.ReadTools, func(t protocol.Target) codec { return anthropic.New(t) }}
	geminiAPI    = &api{gemini.ReadRequest, gemini.ReadTools, func(t protocol.Target) codec { return gemini.New(t) }}
)

// A route is what a request's URL and header say.
type route struct {
	*api
	host string
	// model is the model or Azure deployment that the path names, if it names one.
	model string
	// vertex says that the path is one of Google Cloud's Vertex AI, whatever the host.
	vertex bool
	// counting says that the request only asks how many tokens it has.
	counting bool
	// envelope is the member of the body in which the request may be wrapped, or "".
	envelope string
	// bedrock says that an SDK has already adapted the request for Amazon Bedrock.
	bedrock bool
	// refusesNamespaces says that the client is OpenAI's Agents SDK on Responses. It looks a call up by its namespace
	// and name, and so finds no tool for a call to one that was added at a position, which may get a namespace.
	refusesNamespaces bool
}

// endpoints are matched against the end of a path, since each host and gateway puts its own prefix before it.
// The group in a pattern is the model.
var endpoints = []struct {
	path func() *regexp.Regexp
	route
}{
	{lazy.Regexp(`(?:/deployments/([^/]+))?/chat/completions$`), route{api: chatAPI}},
	{lazy.Regexp(`(?:/deployments/([^/]+))?/responses(?:/compact)?$`), route{api: responsesAPI}},
	{lazy.Regexp(`/responses/input_tokens$`), route{api: responsesAPI, counting: true}},
	{lazy.Regexp(`/messages$`), route{api: anthropicAPI}},
	{lazy.Regexp(`/messages/count_tokens$`), route{api: anthropicAPI, counting: true}},
	{lazy.Regexp(`/anthropic/models/count-tokens:rawPredict$`), route{api: anthropicAPI, counting: true}},
	{lazy.Regexp(`/anthropic/models/([^/]+):(?:raw|streamRaw)Predict$`), route{api: anthropicAPI}},
	{lazy.Regexp(`/model/(.+)/(?:invoke|invoke-with-response-stream|converse|converse-stream)$`), route{api: anthropicAPI, bedrock: true}},
	{lazy.Regexp(`/([^/]+):(?:generate|streamGenerate)Content$`), route{api: geminiAPI}},
	{lazy.Regexp(`/([^/]+):countTokens$`), route{api: geminiAPI, counting: true, envelope: "generateContentRequest"}},
}

// routeOf returns the route of a request to a model. ok is false for any other request.
func routeOf(req *http.Request) (_ route, ok bool) {
	if req.Method != http.MethodPost || req.Body == nil || req.Body == http.NoBody {
		return route{}, false
	}
	path := strings.TrimRight(req.URL.Path, "/")
	for _, endpoint := range endpoints {
		match := endpoint.path().FindStringSubmatch(path)
		if match == nil {
			continue
		}
		r := endpoint.route
		r.host, r.vertex = req.URL.Hostname(), strings.Contains(path, "/publishers/")
		r.refusesNamespaces = r.api == responsesAPI && strings.HasPrefix(req.UserAgent(), "Agents/")
		if len(match) > 1 {
			r.model = match[1]
		}
		return r, true
	}
	return route{}, false
}

// codecFor returns the codec for app, and how to plan for it. mode is empty for the default.
func (r route) codecFor(app *protocol.AppRequest, mode binder.Mode) (codec, binder.Wire, error) {
	target := protocol.Target{Host: r.host, Vertex: r.vertex, Model: cmp.Or(app.Model, r.model), Mode: mode}
	c := r.newCodec(target)
	wire, err := c.Wire()
	needsAppend := app.NeedsAppend || r.refusesNamespaces
	if err != nil || !needsAppend || wire.Mode == binder.ModeAppend || wire.Mode == binder.ModeAllowed {
		return c, wire, err
	}
	return r.codecFor(app, binder.ModeAppend)
}
