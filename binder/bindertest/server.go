package bindertest

import (
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/toolcrib/toolcrib/binder"
)

// ServerOptions configure a [Server]. The zero value and nil are the defaults.
type ServerOptions struct {
	// CountTokens counts the tokens in a text. It is never called concurrently by one
	// Server. The default is one token for every four bytes, rounded up.
	CountTokens func(string) int
	// MinCacheTokens is the length below which a prefix is not cached. Hosted models have a
	// minimum of 512 to 4,096. The default is none, so that short tests see cache hits.
	MinCacheTokens int
	// SchemaDir, if set, is a folder of the providers' JSON Schemas, against which every
	// request is validated: openai-responses.schema.json, openai-chat.schema.json and
	// anthropic-beta-messages.schema.json. Each is read once per process.
	SchemaDir string
	// RetryAfter is the wait that [FaultRateLimit] asks for, rounded up to seconds.
	RetryAfter time.Duration
}

// A Server is a strict provider on the loopback interface, with a [Script] for its model.
// It answers a POST to any path that ends in /responses, /chat/completions or /messages,
// streaming or not, and asks for no key. It is safe for concurrent use.
//
// # Rejections
//
// A request that the provider would refuse gets the provider's status and error shape, and
// does not reach the script. The rules cover tool names and schemas, the pairing of calls and
// results, the placement of tool changes, references, beta headers, cache markers, and the
// replay of reasoning. Some depend on the model's name, as they do at the provider: use a
// real one, such as claude-opus-5-5 or gemini-3-pro. Signatures made by one Server verify on
// any other.
//
// # Tokens and the cache
//
// A request costs the tokens in its definitions, texts, calls and results, plus 85 for each
// image. Nothing is added for the provider's framing. It is compared with the earlier answered
// requests for the same model and wire, in the order tools, system, messages. The tool list
// matches whole or not at all, and entries never expire.
//
// On the OpenAI wires the longest shared run of whole items is cached, and from gpt-5.6 the
// rest is reported as written. On Anthropic an entry is written only at a cache_control
// breakpoint, and found only within 20 positions of one. A deferred tool is billed where it is
// referenced and is otherwise outside the prefix, but going from no deferred tool to one is a
// miss, and so is an inline definition where there were no tools.
type Server struct {
	// URL is the base URL, without a trailing slash. Clients may add /v1 to it or not.
	URL string

	script  Script
	options ServerOptions
	cache   *promptCache
	ids     callNumbers
	http    *httptest.Server
	closed  chan struct{}
	closing sync.Once

	sentNamespaces sync.Map

	mu        sync.Mutex
	exchanges []Exchange
}

// An Exchange is one request to a [Server] and its outcome. It is safe for concurrent reads.
type Exchange struct {
	Path   string
	Header http.Header
	Body   []byte // as it was sent
	Prompt Prompt // empty if the request was rejected

	Status    int
	Rejection string // why the request was refused, if it broke a rule or met [FaultRejected]
	Fault     Fault  // the fault that the script asked for

	// Usage is zero unless a whole reply was sent.
	Usage binder.Usage
}

// NewServer starts a Server, which the caller must close.
func NewServer(script Script, options *ServerOptions) *Server {
	s := &Server{script: script, closed: make(chan struct{})}
	if options != nil {
		s.options = *options
	}
	s.cache = newPromptCache(s.options.CountTokens, s.options.MinCacheTokens)
	s.http = httptest.NewServer(http.HandlerFunc(s.serve))
	s.URL = s.http.URL
	return s
}

// Close ends stalled requests, waits for the others, and stops the server.
func (s *Server) Close() {
	s.closing.Do(func() { close(s.closed) })
	s.http.Close()
}

// Exchanges returns every request so far, in the order in which their outcomes were decided.
// An exchange is there before the client sees any of its response.
func (s *Server) Exchanges() []Exchange {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.exchanges)
}

// A wire is one provider's API.
type wire struct {
	schemaFile string
	callPrefix string
	read       func(*request)
	policy     func(*request) cachePolicy
	answer     func(*request, Reply, usage) response
	errorBody  func(failure) object
	errorEvent func(failure) event
}

func wireFor(r *http.Request) (wire, bool) {
	ok := r.Method == http.MethodPost
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "/responses"):
		return wire{"openai-responses.schema.json", "call_", readResponses, openAIPolicy, answerResponses, openAIError, responsesErrorEvent}, ok
	case strings.HasSuffix(path, "/messages"):
		return wire{"anthropic-beta-messages.schema.json", "toolu_", readAnthropic, anthropicPolicy, answerAnthropic, anthropicError, anthropicErrorEvent}, ok
	default:
		return wire{"openai-chat.schema.json", "call_", readChat, openAIPolicy, answerChat, openAIError, chatErrorEvent},
			ok && strings.HasSuffix(path, "/chat/completions")
	}
}

// maxBody is the largest request that Anthropic accepts.
const maxBody = 32 << 20

func (s *Server) serve(w http.ResponseWriter, hr *http.Request) {
	api, found := wireFor(hr)
	body, err := io.ReadAll(http.MaxBytesReader(w, hr.Body, maxBody))
	x := Exchange{Path: hr.URL.Path, Header: hr.Header.Clone(), Body: body, Status: http.StatusOK}
	fail := func(f failure) {
		x.Status = f.status
		if f.status < http.StatusTooManyRequests {
			x.Rejection = f.message
		}
		s.record(x)
		writeJSON(w, f.status, encode(api.errorBody(f)))
	}
	if !found {
		fail(failure{status: http.StatusNotFound, message: fmt.Sprintf("Invalid URL (%s %s)", hr.Method, hr.URL.EscapedPath())})
		return
	}
	if err != nil {
		fail(failure{status: http.StatusRequestEntityTooLarge, message: "Reading the request: " + err.Error()})
		return
	}
	r := s.read(api, hr.Header, body)
	if r.rejection != nil {
		fail(*r.rejection)
		return
	}

	x.Prompt = r.prompt()
	reply := s.script(x.Prompt).shaped()
	x.Fault = reply.Fault
	stream := r.body.Get("stream").Bool()
	if f, ok := reply.failure(stream); ok {
		if reply.Fault == FaultRateLimit {
			w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(s.options.RetryAfter.Seconds()))))
		}
		fail(f)
		return
	}

	s.ids.assign(reply, api.callPrefix, x.Prompt)
	whole := !reply.Fault.breaksTransit()
	u := s.cache.bill(r, api.policy(r), reply.output(), whole)
	if whole {
		x.Usage = binder.Usage{Input: u.input, CacheRead: u.cached, CacheWrite: u.written, Output: u.output}
	}
	s.record(x)
	if answer := api.answer(r, reply, u); stream {
		answer.writeStream(w, reply.Fault, api.errorEvent(serverFailure()))
	} else {
		answer.writeBody(w, reply.Fault)
	}
	if reply.Fault == FaultStall {
		select {
		case <-hr.Context().Done():
		case <-s.closed:
		}
		panic(http.ErrAbortHandler) // net/http's way to drop the connection
	}
}

// read applies the provider's rules and then its schema, since the rules explain themselves better.
func (s *Server) read(api wire, header http.Header, body []byte) *request {
	r := newRequest()
	r.header, r.sentNamespaces = header, &s.sentNamespaces
	r.parse(body)
	r.push(segment{key: hash(api.schemaFile), joined: true}) // wires do not share a cache
	if r.rejection == nil {
		api.read(r)
	}
	if r.rejection == nil && s.options.SchemaDir != "" {
		if err := validate(s.options.SchemaDir, api.schemaFile, body); err != nil {
			r.reject("%v", err)
		}
	}
	return r
}

func (s *Server) record(x Exchange) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.exchanges = append(s.exchanges, x)
}

// failure returns the error response that takes the reply's place, if its fault is of that kind.
func (r Reply) failure(stream bool) (failure, bool) {
	switch {
	case r.Fault == FaultRejected:
		return failure{status: http.StatusBadRequest, message: r.Text}, true
	case r.Fault == FaultRateLimit:
		return failure{status: http.StatusTooManyRequests, message: "Rate limit reached."}, true
	case r.Fault == FaultServerError, r.Fault == FaultStreamError && !stream:
		return serverFailure(), true
	}
	return failure{}, false
}

func serverFailure() failure {
	return failure{status: http.StatusInternalServerError, message: "The server had an error while processing your request."}
}
