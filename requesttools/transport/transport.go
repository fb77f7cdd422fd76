// Package transport adds tool discovery to an agent that is written on any SDK or framework. The app keeps its
// tools, its loop and its approvals, and gains one line:
//
//	config.HTTPClient = transport.New(nil).Client()
//
// The app goes on sending every tool. On the way out, a [Transport] holds them back behind request_tools, and
// declares only those that the conversation needs. When the model calls request_tools, the app may answer with
// anything, even its usual error for an unknown tool. In the next request, the result of the search takes the place
// of that answer. Replies and streams come back untouched.
//
// The request that goes out depends only on the request that came in and on the [Options], so retries, restarts
// and replicas agree. It speaks OpenAI's Responses and Chat Completions, Anthropic's Messages and Gemini's
// generateContent. Any other request passes through.
//
// A failure of discovery never fails the app's request. If the ranker fails, the search goes by words alone. If
// anything else does, the request goes out with all its tools. An event says so.
//
// The app runs the calls, so hiding a tool is not a permission check.
//
// # Finer rules
//
// Tools keep their names and their JSON, and cache markers their lifetime. A search counts as a call where tool_choice
// requires one. A function whose name is reserved, such as call_tool, is always declared. A body that came compressed with
// gzip or zstd is sent uncompressed. Lists share in memory only the tools that they define alike, so one client's tools
// cannot appear in another's request.
//
// A request uses the append mode where another would make it invalid: if the server may cut its history, if its tool_choice
// on Responses names tools, or if its own system messages on Anthropic add or remove tools by name.
//
// From Claude 5.1, thinking is bound to all that came before it, so the transport asks the provider to drop stale thinking
// and not to refuse it.
//
// A request that passes through may follow one that was rewritten, so two things in it can change. The app's answer to a
// search gives way to a note that the tools are loaded. And if it has thinking from Claude 5.1 or later, it too asks to drop
// stale thinking, unless the app has set thinking.block_binding. That costs the cache of the messages once.
package transport

import (
	"cmp"
	"net/http"
	"slices"
	"sync"

	"github.com/toolcrib/toolcrib/internal/origin"
)

// A Transport is an [http.RoundTripper] that adds tool discovery to requests for a model. It remembers the indexes of
// the latest lists of tools, and no key or message. It is safe for concurrent use. Make one and share it.
type Transport struct {
	opts Options
	// flaw is what is wrong with opts, or nil.
	flaw        error
	indexes     *indexCache
	searchCalls searchCalls
	// warned has the causes that have been logged.
	warned sync.Map
}

// New returns a transport. A flaw in opts is reported by [Options.Check], and makes every request pass through.
func New(opts *Options) *Transport {
	t := &Transport{opts: *cmp.Or(opts, &Options{}), flaw: opts.Check(), searchCalls: newSearchCalls()}
	t.indexes = newIndexCache(&t.opts)
	t.opts.Pinned, t.opts.Hide = slices.Clone(t.opts.Pinned), slices.Clone(t.opts.Hide)
	return t
}

// Client returns an HTTP client that sends through t, and has no time limit. It follows no redirect to another
// scheme, host or port, where the app's key would go too.
func (t *Transport) Client() *http.Client { return origin.Confine(&http.Client{Transport: t}) }

// RoundTrip implements [http.RoundTripper].
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	return t.Middleware(req, cmp.Or(t.opts.Base, http.DefaultTransport).RoundTrip)
}

// Middleware is t in the form that option.WithMiddleware takes in OpenAI's and Anthropic's SDKs. Give it before an
// option that signs requests, such as Bedrock's, since a request cannot be changed once it is signed.
func (t *Transport) Middleware(req *http.Request, next func(*http.Request) (*http.Response, error)) (*http.Response, error) {
	to, ok := routeOf(req)
	if !ok {
		return next(req)
	}
	x := exchange{Transport: t, route: to, next: next}
	return x.run(req)
}
