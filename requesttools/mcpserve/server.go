// Package mcpserve serves a toolset to MCP clients, such as Claude Code and Cursor.
//
// A client's list of tools may not change with its calls, so it holds request_tools, the pinned
// tools, call_read_tool and call_tool. A search returns definitions, and the model calls what it
// found through the last two. Each call is run by [binder.Loop.Call], with the gate, validation,
// middleware, time limits and events of a loop.
//
// The MCP servers behind it are given each request's _meta, and their questions are put to the client's user.
//
// Start with [New]. Then use [Server.Run] for standard input and output, or [Server.Handler] for HTTP.
//
// A server's JSON-RPC error reaches the client as a failed result. When a result is shortened, its structured content is
// left out. If the client called a tool with an output schema by its own name, it would refuse such a result, which is
// then marked as failed and says that the call was carried out. Input schemas are in the catalog's normal form, which
// has no $schema. Over HTTP, clients from before revision 2026-07-28 are not told when the list changes.
package mcpserve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/catalog/mcpsource"
	"github.com/toolcrib/toolcrib/internal/inflight"
	"github.com/toolcrib/toolcrib/requesttools/internal/discovery"
)

const (
	defaultMaxCalls        = 512
	defaultMaxResultBytes  = 100 << 10
	defaultFetchTimeout    = 5 * time.Minute
	defaultApprovalTimeout = 10 * time.Minute
)

// Options configure a [Server]. Nil and the zero value mean the defaults.
// The functions in it must be safe for concurrent use, since requests are served at the same time.
type Options struct {
	// Implementation is how the server names itself. The default name is "toolcrib".
	Implementation *mcp.Implementation
	// Instructions are for the client's model. The default tells it to search with request_tools.
	Instructions string
	// Servers, if set, are the MCP servers whose prompts and resources are served too, under their guards. A caller
	// for whom [binder.Policy.Visible] returns a filter gets none of them.
	Servers *mcpsource.Set

	// Approve decides the calls that need approval. The default is [Ask], which puts the question to
	// the client's user. A function of your own can decide some calls, and leave the rest to Ask.
	Approve func(ctx context.Context, call binder.Invocation) (bool, error)
	// ApprovalTimeout is how long the user has to answer, also to a server's own question. The default is 10 minutes.
	ApprovalTimeout time.Duration
	// Caller names the caller in ctx, so that nobody else can use their approval. By default a caller
	// is known by the connection or, over HTTP, by the UserID of the SDK's auth.TokenInfo or else the
	// Authorization header. Set it if you tell callers apart in another way.
	Caller func(ctx context.Context) string
	// Replicas lets an approval be answered at another replica than the one that asked for it.
	// If it is nil, such an answer is refused.
	Replicas *Replicas

	// Middleware, OnEvent, Trace and ToolTimeout are those of [binder.Loop].
	// OnEvent is also given each [ErrorEvent].
	Middleware  []binder.Middleware
	OnEvent     func(ctx context.Context, event binder.Event)
	Trace       func(ctx context.Context, start binder.Event) (_ context.Context, end func(binder.Event))
	ToolTimeout time.Duration

	// MaxResultBytes is the most text that a result, prompt or resource may have. Of a longer one, the client gets
	// what a model in a loop would: see [binder.Loop.MaxResultBytes]. The default is 100 KiB.
	MaxResultBytes int
	// MaxCalls is the most calls that are under way at once, for all clients together. A call counts once more
	// for each 128 KiB of its arguments. One more is refused at once. As many again may wait for a person's
	// answer. The default is 512.
	MaxCalls int
}

// A Server serves one toolset to any number of clients. It keeps no conversation, and is safe for
// concurrent use.
type Server struct {
	tools     binder.Toolset
	opts      Options
	sdk       *mcp.Server
	approvals *approvals
	// running has the calls that are at work, and waiting those that wait for a person.
	running, waiting room
	results          *inflight.Budget
	// parked has the jobs that wait for the answer to a server's question, under the state that went with it.
	parked sync.Map
	// recent is nil unless the app listens to events, so that no search is kept for nothing.
	recent *discovery.RecentSearches
}

// New returns a server of tools, which is usually a *requesttools.Toolset. The toolset is asked
// afresh for every request, with that request's context, so [binder.Policy.Visible] decides what each
// caller can list, find and run.
func New(tools binder.Toolset, opts *Options) (*Server, error) {
	o := *cmp.Or(opts, &Options{})
	switch {
	case tools == nil:
		return nil, errors.New("mcpserve: no toolset")
	case o.MaxCalls < 0 || o.MaxResultBytes < 0 || o.ToolTimeout < 0 || o.ApprovalTimeout < 0:
		return nil, errors.New("mcpserve: a limit in the options is negative")
	}
	o.Middleware = slices.Clone(o.Middleware)
	o.ApprovalTimeout = cmp.Or(o.ApprovalTimeout, defaultApprovalTimeout)
	o.MaxCalls, o.MaxResultBytes = cmp.Or(o.MaxCalls, defaultMaxCalls), cmp.Or(o.MaxResultBytes, defaultMaxResultBytes)
	if o.Approve == nil {
		o.Approve = Ask
	}
	listening := o.OnEvent != nil || o.Trace != nil
	if o.OnEvent == nil {
		o.OnEvent = logFailures
	}
	approvals, err := newApprovals(o.Replicas)
	if err != nil {
		return nil, fmt.Errorf("mcpserve: %w", err)
	}

	s := &Server{tools: tools, opts: o, approvals: approvals, results: inflight.NewBudget()}
	s.running.size, s.waiting.size = int64(o.MaxCalls), int64(o.MaxCalls)
	if listening {
		s.recent = new(discovery.RecentSearches)
	}
	capabilities := &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{ListChanged: true}}
	if o.Servers != nil {
		capabilities.Prompts, capabilities.Resources = &mcp.PromptCapabilities{ListChanged: true}, &mcp.ResourceCapabilities{ListChanged: true}
	}
	s.sdk = mcp.NewServer(cmp.Or(o.Implementation, &mcp.Implementation{Name: "toolcrib", Version: "1"}), &mcp.ServerOptions{
		Instructions: cmp.Or(o.Instructions, textInstructions),
		Capabilities: capabilities,
	})
	s.sdk.AddReceivingMiddleware(s.serveLists)
	s.sdk.AddSendingMiddleware(notBeforeGreeting)
	return s, nil
}

// Run serves one client, such as the one on an [mcp.StdioTransport], until it leaves or ctx ends.
// The context of each request has the values of ctx. On that transport and on an [mcp.IOTransport], a line
// that cannot be read gets an error, and the client is served on.
func (s *Server) Run(ctx context.Context, transport mcp.Transport) error {
	transport = screened(transport, func(method string, err error) { s.opts.OnEvent(ctx, ErrorEvent{Method: method, Err: err}) })
	// The SDK waits for the calls that are under way, and does not cancel them itself.
	return s.sdk.Run(context.WithValue(ctx, lifeKey{}, ctx), transport)
}

// lifeKey holds a context whose end cancels the calls of a connection or an HTTP request.
type lifeKey struct{}

func lifeOf(request context.Context) context.Context {
	life, _ := request.Value(lifeKey{}).(context.Context)
	return cmp.Or(life, request)
}

// SDK returns the official SDK's server, to which an app can add middleware and, without [Options.Servers], prompts
// and resources. Tools that are added to it are not served, since they would not pass the gate.
func (s *Server) SDK() *mcp.Server { return s.sdk }

// ToolsChanged tells the clients that listen to list the tools again. Call it once a live catalog has
// been replaced. Searches and calls always use the current catalog, so this matters only for the
// pinned tools and for the groups that request_tools names.
func (s *Server) ToolsChanged() {
	// The SDK sends the notification only when a tool is added to its own list, which serveLists hides.
	s.sdk.AddTool(callTool(), nil)
}

// notBeforeGreeting drops the news of a change for a client that has not spoken yet. The SDK would
// send it, although the client has no list, and expects the answer to its greeting first.
func notBeforeGreeting(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		session, ok := req.GetSession().(*mcp.ServerSession)
		if ok && strings.HasSuffix(method, "/list_changed") && session.InitializeParams() == nil {
			return nil, nil
		}
		return next(ctx, method, req)
	}
}

// serveLists answers in the SDK's place for tools, prompts and resources, because its lists are the same for every caller.
func (s *Server) serveLists(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (result mcp.Result, err error) {
		switch req := req.(type) {
		case *mcp.ListToolsRequest:
			result, err = s.list(ctx, req)
		case *mcp.CallToolRequest:
			result, err = s.call(ctx, method, req)
		default:
			if result, err = s.serveOffers(ctx, method, req); result == nil && err == nil {
				return next(ctx, method, req)
			}
		}
		if err != nil {
			return nil, s.errorForClient(ctx, method, err)
		}
		return result, nil
	}
}

// A clientError is a mistake of the client's, which is sent to it as it is.
type clientError struct{ sent *jsonrpc.Error }

func (e clientError) Error() string { return e.sent.Message }

func invalidParams(message string) error {
	return clientError{&jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: message}}
}

// errorForClient keeps the words of an app's errors from the client, as a loop keeps them from the model.
func (s *Server) errorForClient(ctx context.Context, method string, err error) error {
	if mistake, ok := errors.AsType[clientError](err); ok {
		return mistake.sent
	}
	if reason, ok := errors.AsType[refusal](err); ok {
		return &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: reason.Error()}
	}
	if words, ok := errors.AsType[*catalog.ToolError](err); ok {
		return &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: words.Error()}
	}
	if errors.Is(err, context.Canceled) {
		return &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: textCancelled}
	}
	s.opts.OnEvent(ctx, ErrorEvent{Method: method, Err: err})
	return &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: textInternalError}
}

// An ErrorEvent reports a request that failed before any tool ran. Either its line could not be read, or the
// toolset or [Options.Approve] returned an error, of which the client is told only that it was an internal one.
type ErrorEvent struct {
	// Method is the request's method, such as "tools/call", if it is known.
	Method string
	Err    error
}

// Log implements [binder.Event].
func (e ErrorEvent) Log(bool) (slog.Level, string, []slog.Attr) {
	return slog.LevelError, "request failed", []slog.Attr{slog.String("method", e.Method), slog.String("error", e.Err.Error())}
}

// logFailures gives slog's default logger the errors that nobody would otherwise learn of.
func logFailures(ctx context.Context, event binder.Event) {
	if level, message, attrs := event.Log(false); level >= slog.LevelError {
		slog.LogAttrs(ctx, level, message, attrs...)
	}
}
