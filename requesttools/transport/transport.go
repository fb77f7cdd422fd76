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
// The app runs the calls, so hiding a tool is not a permission check.
package transport

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"sync"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/selector"
)

// Options configure a [Transport]. Nil and the zero value mean the defaults.
type Options struct {
	// Base sends the requests. The default is [http.DefaultTransport]. [Transport.Middleware] does not use it.
	Base http.RoundTripper

	// Pinned tools are declared in every request that has them. Each key is the name that the app sends, a tool's
	// ID, or a pattern for either in which * stands for any text and ? for one character.
	Pinned []string
	// Group splits the name that the app sends into a group, which may be empty, and the name within it. The model
	// is told the groups. A tool's ID in pins, tuning and events is "group/name". The default reads
	// "server__tool" and "mcp__server__tool". It must always give the same answer, and be safe for concurrent use.
	Group func(appName string) (group, name string)
	// Tuning adds search data to the tools, by ID. It must not change once in use.
	Tuning catalog.Tuning
	// Ranker scores the tools. The default is [selector.Lexical]. A request waits until its tools are fully
	// indexed, and fails if the ranker does, because a fallback would give another request for the same input.
	Ranker selector.Ranker
	// MaxPerRequest is the most tools that one search binds. The default is 5.
	MaxPerRequest int
	// MaxTokens is the budget for the definitions that one search binds. The default is 4,000.
	MaxTokens int

	// NoPreload turns off the binding of confident matches for the user's message, so that the model always searches.
	NoPreload bool
	// PreloadThreshold is how confident such a match must be. See [selector.Options].
	PreloadThreshold float64
	// Mode is how tools that are added later reach the model. The default suits the API, host and model, as in the
	// Loop's wires. A mode that a request's API lacks fails that request. [binder.ModeDispatch] is not offered,
	// because the app would see every call under one name.
	Mode binder.Mode

	// OnEvent receives the events that a [binder.Loop] has for requests, searches and changes, and a [RewriteEvent]
	// or a [PassEvent] for each request to a model. It gets the request's context, and must be safe for concurrent
	// use. If it is nil, slog's default logger is warned once of each reason why requests cannot be helped.
	OnEvent func(ctx context.Context, event binder.Event)
	// Trace is as [binder.Loop].Trace. A request starts before it is rewritten, and ends with its response's body.
	Trace func(ctx context.Context, start binder.Event) (_ context.Context, end func(binder.Event))
}

// A Transport is an [http.RoundTripper] that adds tool discovery to requests for a model. It remembers the indexes of
// the latest lists of tools, and no key or message. It is safe for concurrent use. Make one and share it.
type Transport struct {
	opts Options
	// flaw is what is wrong with opts, or nil.
	flaw    error
	indexes *indexCache
	// warned has the reasons for passing a request through that have been logged.
	warned sync.Map
}

// New returns a transport. A flaw in opts is reported by [Options.Check], and fails each request to a model.
func New(opts *Options) *Transport {
	t := &Transport{opts: *cmp.Or(opts, &Options{}), flaw: opts.Check(), indexes: newIndexCache()}
	t.opts.Pinned = slices.Clone(t.opts.Pinned)
	if t.opts.Group == nil {
		t.opts.Group = groupOf
	}
	return t
}

// Client returns an HTTP client that sends through t, and has no time limit.
func (t *Transport) Client() *http.Client { return &http.Client{Transport: t} }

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
