package bindertest

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest/internal/provider"
	"github.com/toolcrib/toolcrib/binder/bindertest/internal/provider/responses"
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
	// RetryAfter is the wait that [FaultRateLimit] asks for.
	RetryAfter time.Duration

	// ContextWindow, if set, is the most tokens that a request may have. A longer one is
	// refused in the provider's own words, as are those that the next two options pick.
	ContextWindow int
	// RefuseTool, if set, is asked about each function that a request defines, whether it is
	// callable yet or not. It may be called concurrently.
	RefuseTool func(Tool) bool
	// RefuseImage, if set, is asked about the bytes of each image in a request, which are
	// empty for an image that is given by URL. It may be called concurrently.
	RefuseImage func(image []byte) bool
}

// A Server is a strict provider on the loopback interface, with a [Script] for its model.
// It answers streaming or not, and asks for no key. It is safe for concurrent use.
//
// # Paths
//
// Only the end of a path matters, so Azure's and Google Cloud's paths are served too.
//
//   - Responses: /responses and /responses/input_tokens
//   - Chat Completions: /chat/completions
//   - Anthropic: /messages and /messages/count_tokens, or on Google Cloud /models/MODEL:rawPredict
//     and :streamRawPredict
//   - Gemini: /models/MODEL:generateContent, :streamGenerateContent and :countTokens
//
// A request that only counts tokens meets the same rules, and does not reach the script.
// On Responses, the script sees and calls a function in a namespace as "namespace.function",
// and a tool search that the client runs as "tool_search".
//
// # Rejections
//
// A request that the provider would refuse gets the provider's status and error shape, and
// does not reach the script. The rules cover tool names and schemas, the pairing of calls and
// results, the placement of tool changes, references, the choice of tools, beta headers, cache
// markers, images, resumption, and the replay of reasoning. Signatures made by one Server
// verify on any other, except between the Gemini API and Google Cloud.
//
// Some rules depend on the model's name, as they do at the provider: use a real one, such as
// claude-opus-5-5 or gemini-3-pro. On Chat Completions the name also decides whom the server
// plays: Gemini for gemini-*, Mistral for its families, Groq for gpt-oss, and otherwise OpenAI.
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
// miss, and so is an inline definition where there were no tools. Gemini caches as OpenAI does,
// but with the system text before the tools. Narrowing the tools with allowed_tools or
// allowedFunctionNames keeps the cache.
type Server struct {
	// URL is the base URL, without a trailing slash. Clients may add /v1 to it or not.
	URL string

	script  Script
	options ServerOptions
	cache   *provider.PromptCache
	ids     provider.CallNumbers
	http    *httptest.Server
	closed  chan struct{}
	closing sync.Once
	memory  responses.Memory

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
	Rejection string // why the request was refused, if it broke a rule or met a fault that rejects it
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
	s.cache = provider.NewPromptCache(s.options.CountTokens, s.options.MinCacheTokens)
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

func (s *Server) record(x Exchange) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.exchanges = append(s.exchanges, x)
}
