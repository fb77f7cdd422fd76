package mcpserve_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/catalog/mcpsource"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/requesttools"
	"github.com/toolcrib/toolcrib/requesttools/mcpserve"
)

const (
	newRevision = "2026-07-28"
	oldRevision = "2025-11-25"
)

// A shop is a live catalog that counts the refunds that it makes.
type shop struct {
	*catalog.Live
	refunds atomic.Int64
	// The tool "wait" signals both of these.
	waiting, cancelled chan struct{}
}

func newShop(more ...catalog.Tool) *shop {
	s := &shop{Live: new(catalog.Live), waiting: make(chan struct{}, 1), cancelled: make(chan struct{}, 1)}
	s.stock(s.refund(), more...)
	return s
}

func (s *shop) refund() catalog.Tool {
	return catalog.Tool{
		Name: "refund", Description: "Refund an order.", NeedsApproval: true,
		Schema: json.RawMessage(`{"type":"object","properties":{"order":{"type":"string"}},"required":["order"]}`),
		Handler: func(context.Context, json.RawMessage) (catalog.Result, error) {
			s.refunds.Add(1)
			return catalog.TextResult("refunded"), nil
		},
	}
}

// stock replaces the catalog.
func (s *shop) stock(refund catalog.Tool, more ...catalog.Tool) {
	echo := catalog.Tool{Name: "echo", Description: "Repeat the arguments.", ReadOnly: true, Handler: func(ctx context.Context, arguments json.RawMessage) (catalog.Result, error) {
		return catalog.TextResult(userOf(ctx) + string(arguments)), nil
	}}
	wait := catalog.Tool{Name: "wait", Description: "Wait for ever.", Handler: func(ctx context.Context, _ json.RawMessage) (catalog.Result, error) {
		catalog.ReportProgress(ctx, 1, 2, "halfway")
		s.waiting <- struct{}{}
		<-ctx.Done()
		s.cancelled <- struct{}{}
		return catalog.Result{}, ctx.Err()
	}}
	s.Replace(testkit.Must(catalog.NewBuilder().AddAll("shop", append(more, echo, wait, refund)...).Build()))
}

// returning makes a read-only tool that has one result.
func returning(name string, result catalog.Result, err error) catalog.Tool {
	return catalog.Tool{Name: name, Description: "Return " + name + ".", ReadOnly: true, Handler: func(context.Context, json.RawMessage) (catalog.Result, error) {
		return result, err
	}}
}

func serve(tools catalog.Provider, policy binder.Policy, opts *mcpserve.Options) *mcpserve.Server {
	return testkit.Must(mcpserve.New(requesttools.New(tools, &requesttools.Options{Policy: policy}), opts))
}

// A way is a transport and a revision of the protocol.
type way struct {
	http     bool
	revision string
}

func eachWay(t *testing.T, test func(*testing.T, way)) {
	for name, w := range map[string]way{
		"stream": {false, newRevision}, "old stream": {false, oldRevision}, "http": {true, newRevision}, "old http": {true, oldRevision},
	} {
		t.Run(name, func(t *testing.T) { test(t, w) })
	}
}

var trusting = &mcpserve.HTTPOptions{TrustLocal: true}

func (w way) connect(tb testing.TB, server *mcpserve.Server, opts *mcp.ClientOptions) *mcp.ClientSession {
	if w.http {
		return w.dial(tb, &mcp.StreamableClientTransport{Endpoint: listen(tb, server.Handler(trusting))}, opts)
	}
	near, far := mcp.NewInMemoryTransports()
	go func() { _ = server.Run(tb.Context(), far) }()
	return w.dial(tb, near, opts)
}

func (w way) dial(tb testing.TB, transport mcp.Transport, opts *mcp.ClientOptions) *mcp.ClientSession {
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, opts)
	session := testkit.Must(client.Connect(tb.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: w.revision}))
	tb.Cleanup(func() { _ = session.Close() })
	testkit.Equal(tb, session.InitializeResult().ProtocolVersion, w.revision, "revision")
	return session
}

func listen(tb testing.TB, handler http.Handler) (url string) {
	server := httptest.NewServer(handler)
	tb.Cleanup(server.Close)
	return server.URL
}

// withUsers takes each bearer token as the name of a user.
var withUsers = auth.RequireBearerToken(func(_ context.Context, token string, _ *http.Request) (*auth.TokenInfo, error) {
	return &auth.TokenInfo{UserID: token}, nil
}, &auth.RequireBearerTokenOptions{AllowMissingExpiration: true})

func userOf(ctx context.Context) string {
	if token := auth.TokenInfoFromContext(ctx); token != nil {
		return token.UserID
	}
	return ""
}

// A bearer sends itself as the token of each request.
type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(r)
}

func (b bearer) at(url string) mcp.Transport {
	return &mcp.StreamableClientTransport{Endpoint: url, HTTPClient: &http.Client{Transport: b}}
}

// answering returns the options of a client whose user gives one answer to every question.
func answering(action string, asked func(question string)) *mcp.ClientOptions {
	return &mcp.ClientOptions{ElicitationHandler: func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
		if asked != nil {
			asked(req.Params.Message)
		}
		if action == "" {
			return nil, errors.New("the window could not be shown")
		}
		return &mcp.ElicitResult{Action: action}, nil
	}}
}

func params(name, arguments string) *mcp.CallToolParams {
	return &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(arguments)}
}

// call returns the text of a call's result, which starts with "error: " if it failed, or else of its protocol error.
func call(tb testing.TB, session *mcp.ClientSession, name, arguments string) string {
	return textOf(session.CallTool(tb.Context(), params(name, arguments)))
}

func textOf(result *mcp.CallToolResult, err error) string {
	if err != nil {
		return "protocol: " + err.Error()
	}
	var lines []string
	for _, block := range result.Content {
		if text, ok := block.(*mcp.TextContent); ok {
			lines = append(lines, text.Text)
		}
	}
	if result.IsError {
		return "error: " + strings.Join(lines, "\n")
	}
	return strings.Join(lines, "\n")
}

func listedNames(tb testing.TB, session *mcp.ClientSession) (names []string) {
	for _, tool := range testkit.Must(session.ListTools(tb.Context(), nil)).Tools {
		names = append(names, tool.Name)
	}
	return names
}

// behind returns a set with one server, as the source "up".
func behind(tb testing.TB, upstream *mcp.Server, settings mcpsource.Server) *mcpsource.Set {
	settings.Transport = func(ctx context.Context) (mcp.Transport, error) {
		near, far := mcp.NewInMemoryTransports()
		_, err := upstream.Connect(ctx, far, nil)
		return near, err
	}
	opts := &mcpsource.Options{Elicitation: &mcp.ElicitationCapabilities{Form: &mcp.FormElicitationCapabilities{}, URL: &mcp.URLElicitationCapabilities{}}}
	set := testkit.Must(mcpsource.Connect(tb.Context(), map[string]mcpsource.Server{"up": settings}, opts))
	tb.Cleanup(func() { _ = set.Close() })
	return set
}
