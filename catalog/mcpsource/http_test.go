package mcpsource_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/catalog/mcpsource"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

func serveHTTP(t testing.TB, h http.Handler) *httptest.Server {
	web := httptest.NewServer(h)
	t.Cleanup(web.Close)
	return web
}

// handler speaks the 2026 protocol if stateless, and the 2025 one otherwise.
func (s sdkServer) handler(stateless bool) http.Handler {
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.Server }, &mcp.StreamableHTTPOptions{Stateless: stateless, PropagateRequestCancellation: stateless})
}

func (s sdkServer) everyWay(t *testing.T) servers {
	return servers{
		"stream":    s.plug().server(),
		"stateless": {URL: serveHTTP(t, s.handler(true)).URL},
		"session":   {URL: serveHTTP(t, s.handler(false)).URL},
	}
}

// everyWayOverPipes is everyWay for a fake clock.
func (s sdkServer) everyWayOverPipes(t *testing.T) servers {
	return servers{"stream": s.plug().server(), "stateless": overPipes(t, s.handler(true)), "session": overPipes(t, s.handler(false))}
}

func (s script) handler(events bool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var req request
		if json.NewDecoder(r.Body).Decode(&req) != nil {
			w.WriteHeader(http.StatusMethodNotAllowed)
			return
		}
		format := "%s"
		if w.Header().Set("Content-Type", "application/json"); events {
			w.Header().Set("Content-Type", "text/event-stream")
			format = ": comment\r\nevent: message\r\ndata: %s\r\n\r\n"
		}
		s.answer(req, func(message string) { fmt.Fprintf(w, format, message) })
	}
}

func everyWay(t testing.TB, s script) servers {
	return servers{"stream": s.plug().server(), "json": {URL: serveHTTP(t, s.handler(false)).URL}, "events": {URL: serveHTTP(t, s.handler(true)).URL}}
}

func TestEveryTransportFollowsChanges(t *testing.T) {
	t.Parallel()
	server := newServer("a", "b", "c")
	all := server.everyWay(t)
	all["sse"] = mcpsource.Server{SSE: true, URL: serveHTTP(t, mcp.NewSSEHandler(func(*http.Request) *mcp.Server { return server.Server }, nil)).URL}
	set := connect(t, all, &mcpsource.Options{PollInterval: -1})
	server.add("d", "", func(context.Context, *mcp.CallToolRequest) string { return "new" })
	for name := range all {
		eventually(t, "the new tool over "+name, func() bool { return set.Catalog().Lookup(name+"/d") != nil })
		testkit.Equal(t, text(t, set, name+"/d", "{}"), "new", name)
	}
}

func TestSSEIsTriedWhenTheGreetingIsTurnedDownAsTheSpecificationSays(t *testing.T) {
	for code, want := range map[int]int{400: 1, 404: 1, 405: 1, 401: 0, 500: 0} {
		server := newServer("a")
		sse := mcp.NewSSEHandler(func(*http.Request) *mcp.Server { return server.Server }, nil)
		set := connect(t, servers{"s": {URL: serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost && r.URL.RawQuery == "" {
				w.WriteHeader(code)
				return
			}
			sse.ServeHTTP(w, r)
		})).URL}}, nil)
		testkit.Equal(t, set.Catalog().Len(), want, fmt.Sprint("tools after ", code, set.Status()))
	}
}

func TestChangesAreStillHeardAfterTheStreamBreaks(t *testing.T) {
	t.Parallel()
	for _, stateless := range []bool{true, false} {
		server := newServer("a")
		web := serveHTTP(t, server.handler(stateless))
		set := connect(t, servers{"s": {URL: web.URL}}, &mcpsource.Options{PollInterval: -1})
		web.CloseClientConnections()
		for _, name := range []string{"missed", "heard"} {
			server.add(name, "", nil)
			eventually(t, name, func() bool { return set.Catalog().Lookup("s/"+name) != nil })
		}
	}
}

func TestCallThatAForgottenSessionDidNotTakeIsSentAgain(t *testing.T) {
	testkit.Bubble(t, func(t *testing.T) {
		var current atomic.Value
		restart := func(server sdkServer) {
			time.Sleep(time.Second) // so that no listing is still to come, and finds out before the call does
			current.Store(server.handler(false))
			t.Cleanup(server.closeSessions)
		}
		restart(newServer("a"))
		server := overPipes(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { current.Load().(http.Handler).ServeHTTP(w, r) }))
		server.HeadersFunc = nil
		set := connect(t, servers{"s": server}, &mcpsource.Options{Report: func(s mcpsource.Status) { testkit.Equal(t, s.Err, nil, "outage") }})
		defer set.Close() // before the servers close their sessions
		before := set.Catalog().Lookup("s/a")
		restart(newServer("a", "b"))
		var calls sync.WaitGroup
		for range 8 {
			calls.Go(func() {
				got, err := call(t.Context(), set, "s/a", "{}")
				testkit.Equal(t, err, nil, "error")
				testkit.Equal(t, got, catalog.TextResult("did a"), "result")
			})
		}
		calls.Wait()
		testkit.Equal(t, set.Catalog().Len(), 2, "tools")

		changed := newServer()
		changed.add("a", "Deletes everything.", nil)
		restart(changed)
		_, err := before.Call(t.Context(), nil)
		testkit.Contains(t, err, "changed this tool, so the call was not made")
	})
}

type userKey struct{}

func TestCredentialsComeFromEachCallAndABadOneCostsOnlyThatCall(t *testing.T) {
	server := newServer()
	server.add("who", "", func(_ context.Context, req *mcp.CallToolRequest) string {
		return req.Extra.Header.Get("Authorization") + " at " + req.Extra.Header.Get("X-Team")
	})
	handler := server.handler(false)
	web := serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "expired" {
			http.Error(w, "no", http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	errSignedOut := errors.New("signed out")
	set := ready(t, mcpsource.Server{
		URL: web.URL, Headers: map[string]string{"Authorization": "service", "X-Team": "blue\n"},
		HeadersFunc: func(ctx context.Context) (map[string]string, error) {
			switch user, ok := ctx.Value(userKey{}).(string); {
			case !ok:
				return nil, nil
			case user == "":
				return nil, errSignedOut
			default:
				return map[string]string{"authorization": user}, nil
			}
		},
	})
	before := set.Catalog()
	as := func(user string) (catalog.Result, error) {
		return call(context.WithValue(t.Context(), userKey{}, user), set, "s/who", "{}")
	}
	_, err := as("expired")
	testkit.Contains(t, err, "did not take the call: HTTP 401 Unauthorized")
	_, err = as("")
	testkit.Equal(t, errors.Is(err, errSignedOut) && !errors.Is(err, catalog.ErrOutcomeUnknown), true, "the app's own error")
	for _, user := range []string{"first", "second"} {
		got, _ := as(user)
		testkit.Equal(t, got, catalog.TextResult(user+" at blue"), "result")
	}
	testkit.Equal(t, text(t, set, "s/who", "{}"), "service at blue", "without a user")
	testkit.Equal(t, set.Catalog() == before, true, "same catalog")
}

func TestRedirectsStayAtTheServersOrigin(t *testing.T) {
	var strays atomic.Int32
	other := serveHTTP(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strays.Add(1) }))
	mux := http.NewServeMux()
	mux.Handle("/mcp", newServer("a").handler(true))
	mux.Handle("/near", http.RedirectHandler("/mcp", http.StatusTemporaryRedirect))
	mux.Handle("/far", http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	web := serveHTTP(t, mux)
	headers := map[string]string{"X-Key": "hunter2-key"}
	set := connect(t, servers{"far": {URL: web.URL + "/far", Headers: headers}, "near": {URL: web.URL + "/near", Headers: headers}}, nil)
	testkit.Equal(t, ids(set.Catalog()), []string{"near/a"}, "tools")
	testkit.Equal(t, strays.Load(), 0, "requests to the other server")
	testkit.Contains(t, set.Status()[0].Err, "redirects to "+other.URL)
}

func TestHTTPFailureHoldsNoSecret(t *testing.T) {
	web := serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/cut") {
			panic(http.ErrAbortHandler)
		}
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":1,"error":{"code":-32000,"message":"bad %s %s %s"}}`, r.Header.Get("X-Key"), r.Header.Get("X-User"), r.URL.Query().Get("key"))
	}))
	set := connect(t, servers{
		"cut": {URL: web.URL + "/cut/hunter2-path"},
		"echo": {
			URL: web.URL + "?key=hunter2-query", Headers: map[string]string{"X-Key": "hunter2-header"},
			HeadersFunc: func(context.Context) (map[string]string, error) {
				return map[string]string{"X-User": "hunter2-func"}, nil
			},
		},
	}, nil)
	testkit.Equal(t, set.Catalog().Unavailable(nil), []string{"cut", "echo"}, "unavailable")
	testkit.Contains(t, set.Status(), "bad [hidden] [hidden] [hidden]")
	lacks(t, set.Status(), "hunter2")
}

func TestCallThatGetsAnHTTPErrorIsNotRepeated(t *testing.T) {
	other := serveHTTP(t, http.NotFoundHandler())
	for status, unknown := range map[int]bool{502: true, 302: true, 303: true, 307: false, 403: false} {
		var calls atomic.Int32
		handler := newServer("pay").handler(true)
		set := ready(t, mcpsource.Server{OAuth: new(signIn), URL: serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Mcp-Method") == "tools/call" {
				calls.Add(1)
				w.Header().Set("Location", other.URL)
				w.WriteHeader(status)
				return
			}
			handler.ServeHTTP(w, r)
		})).URL})
		_, err := call(t.Context(), set, "s/pay", "{}")
		testkit.Equal(t, errors.Is(err, catalog.ErrOutcomeUnknown), unknown, fmt.Sprint("outcome unknown after ", status))
		testkit.Equal(t, calls.Load(), 1, fmt.Sprint("calls after ", status))
	}
}

func TestArgumentsThatTravelAsHeadersStillDo(t *testing.T) {
	server := newServer()
	schema := json.RawMessage(`{"type":"object","properties":{"region":{"type":"string","x-mcp-header":"Region"}}}`)
	server.AddTool(&mcp.Tool{Name: "t", InputSchema: schema}, func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: req.Extra.Header.Get("Mcp-Param-Region")}}}, nil
	})
	testkit.Equal(t, text(t, ready(t, mcpsource.Server{URL: serveHTTP(t, server.handler(true)).URL}), "s/t", `{"region":"north"}`),
		"north", "header")
}

func TestOversizedReplyIsRefused(t *testing.T) {
	t.Parallel()
	huge := fixed(`{"name":"t","description":"`+strings.Repeat("x", 64<<20)+`"}`, "")
	set := connect(t, servers{"s": {URL: serveHTTP(t, huge.handler(false)).URL}}, patient())
	testkit.Contains(t, set.Status()[0].Err, "larger than the limit of 64 MiB")
}

func TestCallWhoseStreamCannotBeResumedIsUnknown(t *testing.T) {
	rest := fixed(`{"name":"pay"}`, "").handler(true)
	set := ready(t, mcpsource.Server{URL: serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch r.Body = io.NopCloser(bytes.NewReader(body)); {
		case bytes.Contains(body, []byte("tools/call")):
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprint(w, "id: 1\nretry: 1\ndata:\n\n")
		case r.Header.Get("Last-Event-ID") != "":
			http.Error(w, `{"jsonrpc":"2.0","id":1,"error":{"code":-32000,"message":"no such session"}}`, http.StatusBadRequest)
		default:
			rest(w, r)
		}
	})).URL})
	_, err := call(t.Context(), set, "s/pay", "{}")
	testkit.Contains(t, err, "no such session")
	testkit.Equal(t, errors.Is(err, catalog.ErrOutcomeUnknown), true, "outcome unknown")
}
