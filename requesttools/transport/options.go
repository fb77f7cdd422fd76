package transport

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"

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
	// Hide says which tools to hold back, with keys like those of Pinned. All others are then declared, and so are
	// pinned ones and the app's own tool search. By default, an agent's own few tools are declared and those of its
	// servers are held back. If it has no server, or more than 48 tools of its own, all are held back, as with "*".
	Hide []string
	// Group splits the name that the app sends into a group, which may be empty, and the name within it. The model
	// is told the groups. A tool's ID in pins, tuning and events is "group/name", and a tool with no group is the
	// app's own. The default reads "server__tool", "mcp__server__tool", "mcp_server_tool", a namespace on Responses, and
	// "server_tool" where that leaves only a few. It must always give the same answer, and be safe for concurrent use.
	Group func(appName string) (group, name string)
	// Tuning adds search data to the tools, by ID. It must not change once in use.
	Tuning catalog.Tuning
	// Ranker scores the tools. The default is [selector.Lexical]. Requests wait up to 15 seconds for it to index a
	// new list. If it fails or takes longer, they go by words alone: see [RewriteEvent].Degraded.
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
	// Loop's wires. A request whose API lacks the mode passes through. [binder.ModeDispatch] is not offered,
	// because the app would see every call under one name.
	Mode binder.Mode

	// OnEvent receives the events that a [binder.Loop] has for requests, searches and changes, and a [RewriteEvent]
	// or a [PassEvent] for each request to a model. It gets the request's context, and must be safe for concurrent
	// use. If it is nil, slog's default logger is warned once of each reason why requests cannot be helped.
	OnEvent func(ctx context.Context, event binder.Event)
	// Trace is as [binder.Loop].Trace. A request starts before it is rewritten, and ends with its response's body.
	Trace func(ctx context.Context, start binder.Event) (_ context.Context, end func(binder.Event))
}

var modes = []binder.Mode{binder.ModePositional, binder.ModeDeferred, binder.ModeAppend, binder.ModeAllowed}

// Check reports a flaw in the options, for a program that would rather learn of it at start-up.
func (o *Options) Check() error {
	switch {
	case o == nil:
		return nil
	case o.Mode == binder.ModeDispatch:
		return errors.New("transport: the dispatch mode is not offered, because the app would see every call under one name")
	case o.Mode != "" && !slices.Contains(modes, o.Mode):
		return fmt.Errorf("transport: there is no mode %q; the modes are %v", o.Mode, modes)
	case o.MaxPerRequest < 0 || o.MaxTokens < 0:
		return errors.New("transport: a limit in the options is negative")
	case o.PreloadThreshold < 0 || o.PreloadThreshold > 1 || math.IsNaN(o.PreloadThreshold):
		return fmt.Errorf("transport: the preload threshold is %v, and must be between 0 and 1", o.PreloadThreshold)
	}
	return nil
}
