// Package rawclient is the MCP SDK's client with results as the server wrote them.
// A [Link] is one connection. It tells a request that was not taken from one that
// was lost, and passes on a request's progress and the server's questions.
package rawclient

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/catalog/mcpsource/internal/process"
	"github.com/toolcrib/toolcrib/internal/inflight"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/secret"
)

// An Endpoint says how to reach a server. It must not change once it is in use.
type Endpoint struct {
	Name string

	// These mean what the fields of mcpsource.Server do.
	Command      process.Command
	URL          string
	SSE          bool
	Headers      map[string]string
	HeadersFunc  func(context.Context) (map[string]string, error)
	HTTPClient   *http.Client
	OAuth        auth.OAuthHandler
	Transport    func(context.Context) (mcp.Transport, error)
	Session      *mcp.ClientSession
	StartTimeout time.Duration

	// Reading is shared by the servers of a set, whose processes take turns to send large messages.
	Reading *inflight.Budget
	// Secrets are what the server may echo, and we must not repeat.
	Secrets secret.Set
	// Elicitation, if not nil, tells the server how it may ask the user.
	Elicitation *mcp.ElicitationCapabilities
	// ToolsChanged is called when there is cause to list the tools again.
	ToolsChanged func()
	// OffersChanged is called when the server announces new prompts or resources.
	OffersChanged func()
}

// tracingHeaders differ with each request and say nothing of who is calling.
var tracingHeaders = []string{"Traceparent", "Tracestate", "X-Request-Id", "X-Correlation-Id", "Idempotency-Key"}

// Credentials are the headers that HeadersFunc gave. They are immutable.
type Credentials struct {
	headers  map[string]string
	identity string
}

// Credentials calls HeadersFunc.
func (e *Endpoint) Credentials(ctx context.Context) (*Credentials, error) {
	headers, err := e.HeadersFunc(ctx)
	if err != nil {
		return nil, err
	}
	var identifying []string
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		if canonical := http.CanonicalHeaderKey(name); !slices.Contains(tracingHeaders, canonical) {
			identifying = append(identifying, canonical, headers[name])
		}
	}
	return &Credentials{maps.Clone(headers), fmt.Sprintf("%q", identifying)}, nil
}

// Identity is equal for two sets of headers if they may share a session.
func (c *Credentials) Identity() string { return c.identity }

// credentialsKey holds, in the context of a request, the caller's *Credentials.
type credentialsKey struct{}

// Attach returns a context whose requests are sent with these credentials.
func (c *Credentials) Attach(ctx context.Context) context.Context {
	return context.WithValue(ctx, credentialsKey{}, c)
}

// values returns what must not be repeated. There is nothing if c is nil.
func (c *Credentials) values() []string {
	if c == nil {
		return nil
	}
	return slices.Collect(maps.Values(c.headers))
}

// Printable returns err as one bounded line with no secret. It wraps nothing,
// because a wrapped error would still hold them. An error that a model may read stays one.
func Printable(err error, secrets secret.Set) error {
	const maxBytes = 2 << 10
	if e, ok := errors.AsType[*url.Error](err); ok {
		err = e.Err // the rest quotes the URL, whose path may be a key
	}
	text := plain.Short(secrets.Hide(err.Error()), maxBytes)
	if forModel, ok := errors.AsType[*catalog.ToolError](err); ok && forModel.Error() == err.Error() {
		return catalog.Errorf("%s", text)
	}
	return errors.New(text)
}
