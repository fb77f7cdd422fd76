package mcpsource_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/catalog/mcpsource"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

func TestChangeBeforeALateSubscriptionIsNotMissed(t *testing.T) {
	for _, delay := range []time.Duration{time.Second, 20 * time.Second} {
		testkit.Bubble(t, func(t *testing.T) {
			server := newServer("a")
			server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
				return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
					if method == "subscriptions/listen" {
						time.Sleep(delay)
					}
					return next(ctx, method, req)
				}
			})
			set := connect(t, servers{"s": server.plug().server()}, &mcpsource.Options{PollInterval: -1})
			server.add("b", "", nil)
			time.Sleep(time.Minute)
			testkit.Equal(t, ids(set.Catalog()), []string{"s/a", "s/b"}, "tools")
		})
	}
}

func TestEmptyCursorIsFollowedUnlessTheServerMeantTheEnd(t *testing.T) {
	const first = `{"tools":[{"name":"a"}],"nextCursor":""}`
	for second, want := range map[string][]string{`{"tools":[{"name":"b"}]}`: {"s/a", "s/b"}, first: {"s/a"}, `{"tools":[],"nextCursor":""}`: {"s/a"}} {
		for name, server := range everyWay(t, func(req request, _ func()) string {
			if req.Params.Cursor != nil && *req.Params.Cursor == "" {
				return second
			}
			return first
		}) {
			set := ready(t, server)
			testkit.Equal(t, ids(set.Catalog()), want, name+" with "+second)
			testkit.Equal(t, set.Status()[0].Problems, nil, "problems")
		}
	}
}

func TestUnknownResultTypeIsInvalid(t *testing.T) {
	const odd = `{"resultType":"later","tools":[],"content":[]}`
	_, err := call(t.Context(), ready(t, fixed(`{"name":"t"}`, odd).plug().server()), "s/t", "{}")
	testkit.Contains(t, err, `unknown resultType "later"`)
	testkit.Equal(t, errors.Is(err, catalog.ErrOutcomeUnknown), true, "outcome unknown")
	set := connect(t, servers{"s": script(func(request, func()) string { return odd }).plug().server()}, nil)
	testkit.Contains(t, set.Status()[0].Err, `unknown resultType "later"`)
}

func TestCallIsRepeatedWithTheStateThatTheServerAsksFor(t *testing.T) {
	for name, server := range everyWay(t, func(req request, announce func()) string {
		if state := req.Params.RequestState; req.Method == "tools/call" && len(state) < 2 {
			return `{"resultType":"input_required","requestState":"` + state + `x"}`
		}
		return fixed(`{"name":"t"}`, `{"content":[{"type":"text","text":"`+req.Params.RequestState+`"}]}`)(req, announce)
	}) {
		testkit.Equal(t, text(t, ready(t, server), "s/t", "{}"), "xx", name)
	}
	testkit.Bubble(t, func(t *testing.T) {
		for result, want := range map[string]string{
			`{"resultType":"input_required","requestState":"x"}`:                            "limit of 100 times",
			`{"resultType":"input_required","inputRequests":{"q":{"method":"roots/list"}}}`: "asked for input from the user",
		} {
			_, err := call(t.Context(), ready(t, fixed(`{"name":"t"}`, result).plug().server()), "s/t", "{}")
			testkit.Contains(t, err, want)
		}
	})
}

func TestToolsThatCannotBeCalledAreSkipped(t *testing.T) {
	const tools = `{"name":"task","execution":{"taskSupport":"required"}},{"name":"either","execution":{"taskSupport":"optional"}},` +
		`{"name":"bad","inputSchema":{"type":"object","properties":{"a":{"type":"array","x-mcp-header":"A"}}}},` +
		`{"name":"good","description":7,"inputSchema":{"type":"object","properties":{"a":{"type":"string","x-mcp-header":"A"}}}}`
	for name, server := range everyWay(t, fixed(tools, "")) {
		set := ready(t, server)
		testkit.Contains(t, set.Status(), `"s/task": it runs only as a task`)
		if name == "stream" {
			testkit.Equal(t, ids(set.Catalog()), []string{"s/bad", "s/either", "s/good"}, name)
		} else {
			testkit.Equal(t, ids(set.Catalog()), []string{"s/either", "s/good"}, name)
			testkit.Contains(t, set.Status(), `"s/bad": its schema has an invalid x-mcp-header`)
		}
	}
}

func TestListingInTheMiddleOfACallIsNotItsResult(t *testing.T) {
	server := sdkServer{mcp.NewServer(&mcp.Implementation{Name: "quiet"}, &mcp.ServerOptions{Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}})}
	server.add("t", "", nil)
	set := ready(t, mcpsource.Server{URL: serveHTTP(t, server.handler(true)).URL})
	schema := json.RawMessage(`{"type":"object","properties":{"region":{"type":"string","x-mcp-header":"Region"}}}`)
	server.AddTool(&mcp.Tool{Name: "t", InputSchema: schema}, func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: req.Extra.Header.Get("Mcp-Param-Region")}}}, nil
	})
	testkit.Equal(t, text(t, set, "s/t", `{"region":"north"}`), "north", "result")
}

func TestDetailsAndResultsAreKeptForMCPClients(t *testing.T) {
	const details = `"title":"T","outputSchema":{"type":"object"},"annotations":{"readOnlyHint":true,"openWorldHint":false}`
	const result = `{"content":[{"type":"audio","mimeType":"audio/wav","data":"aGk="},{"type":"resource_link","uri":"x:1","name":"n"}],"structuredContent":{"z":9007199254740993}}`
	for name, server := range everyWay(t, fixed(`{"name":"t",`+details+`}`, result)) {
		set := ready(t, server)
		testkit.Equal(t, string(set.Catalog().Lookup("s/t").MCP()), "{"+details+"}", name+" details")
		got, _ := call(t.Context(), set, "s/t", "{}")
		testkit.Equal(t, string(got.MCP()), result, name+" result")
	}
}

func TestFailureHoldsNoSecretInItsMCPForm(t *testing.T) {
	blob := base64.StdEncoding.EncodeToString([]byte("hunter2-key"))
	for result, want := range map[string]string{
		`{"isError":true,"content":[],"structuredContent":{"key":"hunter2\u002dkey","pin":12345678,"n":1}}`: `{"isError":true,"content":[],"structuredContent":{"key":"[hidden]","pin":"[hidden]","n":1}}`,
		`{"isError":true,"content":[{"type":"x","mimeType":"text/plain","data":"` + blob + `"}]}`:           "",
	} {
		server := fixed(`{"name":"t"}`, result).plug().server()
		server.Env = map[string]string{"KEY": "hunter2-key", "PIN": "12345678"}
		got, _ := call(t.Context(), ready(t, server), "s/t", "{}")
		testkit.Equal(t, string(got.MCP()), want, "MCP form")
		lacks(t, got.Parts, "hunter2")
	}
}

func TestProgressArrivesInOrderBeforeTheResult(t *testing.T) {
	server := newServer()
	server.add("work", "", func(ctx context.Context, req *mcp.CallToolRequest) string {
		token := req.Params.GetProgressToken()
		for i := 1.0; i <= 3 && token != nil; i++ {
			_ = req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: i, Total: 3, Message: strings.Repeat("step", 2000)})
		}
		return fmt.Sprint(token != nil)
	})
	for name, s := range server.everyWay(t) {
		set := ready(t, s)
		testkit.Equal(t, text(t, set, "s/work", "{}"), "false", "a token when nobody listens")
		var heard []string
		ctx := catalog.WithProgress(t.Context(), func(done, total float64, message string) {
			heard = append(heard, fmt.Sprintf("%d bytes %v/%v", len(message), done, total))
		})
		_, err := call(ctx, set, "s/work", "{}")
		testkit.Equal(t, err, nil, "error")
		testkit.Equal(t, heard, []string{"4096 bytes 1/3", "4096 bytes 2/3", "4096 bytes 3/3"}, name)
	}
}

func TestTheAppsOwnTransportKeepsKeyOrderAndDigits(t *testing.T) {
	const schema = `{"type":"object","properties":{"z":{"type":"integer","maximum":9007199254740993},"a":{"type":"string"}}}`
	remote := fixed(`{"name":"t","inputSchema":`+schema+`}`, "")
	web := serveHTTP(t, remote.handler(false))
	for name, transport := range map[string]mcp.Transport{
		"http":   &mcp.StreamableClientTransport{Endpoint: web.URL},
		"logged": &mcp.LoggingTransport{Transport: &mcp.StreamableClientTransport{Endpoint: web.URL}, Writer: io.Discard},
	} {
		set := ready(t, mcpsource.Server{Transport: func(context.Context) (mcp.Transport, error) { return transport, nil }})
		testkit.Equal(t, set.Catalog().Lookup("s/t").Definition().Schema, schema, name)
	}
}

// signIn is an OAuth handler that notes when it is asked to sign in.
type signIn struct{ done atomic.Bool }

func (*signIn) TokenSource(context.Context) (oauth2.TokenSource, error) { return nil, nil }

func (s *signIn) Authorize(_ context.Context, _ *http.Request, resp *http.Response) error {
	s.done.Store(true)
	return resp.Body.Close()
}

func TestOAuthHandlerIsAskedWhenACallIsTurnedDown(t *testing.T) {
	oauth, handler := new(signIn), newServer("a").handler(true)
	web := serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.Header.Get("Mcp-Method"), "/call") && !oauth.done.Load() {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	set := ready(t, mcpsource.Server{Transport: func(context.Context) (mcp.Transport, error) {
		return &mcp.StreamableClientTransport{Endpoint: web.URL, OAuthHandler: oauth}, nil
	}})
	testkit.Equal(t, text(t, set, "s/a", "{}"), "did a", "result")
}
