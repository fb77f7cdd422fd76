package mcpsource_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/cookiejar"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/catalog/mcpsource"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

// shop returns a server that keeps a cart for each session.
func shop() sdkServer {
	var mu sync.Mutex
	carts := map[*mcp.ServerSession]string{}
	server := newServer()
	server.add("add", "", func(_ context.Context, req *mcp.CallToolRequest) string {
		mu.Lock()
		defer mu.Unlock()
		carts[req.Session] += "x"
		return carts[req.Session]
	})
	return server
}

var requestCount atomic.Int64

func userHeaders(ctx context.Context) (map[string]string, error) {
	user, _ := ctx.Value(userKey{}).(string)
	return map[string]string{"Authorization": "user " + user, "X-Request-ID": fmt.Sprint(requestCount.Add(1))}, nil
}

// addAs calls the shop as a user, and returns the cart or the error.
func addAs(t *testing.T, set *mcpsource.Set, user string) string {
	result, err := call(context.WithValue(t.Context(), userKey{}, user), set, "s/add", "{}")
	if err != nil {
		return err.Error()
	}
	return result.Parts[0].Text
}

func (s sdkServer) sessionCount() int { return len(slices.Collect(s.Sessions())) }

func (s sdkServer) closeSessions() {
	for session := range s.Sessions() {
		session.Close()
	}
}

func TestEachUserHasASessionOfTheirOwn(t *testing.T) {
	server := shop()
	for name, handler := range map[string]http.Handler{
		"streamable": server.handler(false),
		"sse":        mcp.NewSSEHandler(func(*http.Request) *mcp.Server { return server.Server }, nil),
	} {
		set := ready(t, mcpsource.Server{URL: serveHTTP(t, handler).URL, SSE: name == "sse", HeadersFunc: userHeaders})
		var calls sync.WaitGroup
		for _, user := range []string{"", "a", "b", "a", "a", "b"} {
			calls.Go(func() { addAs(t, set, user) })
		}
		calls.Wait()
		testkit.Equal(t, []string{addAs(t, set, ""), addAs(t, set, "a"), addAs(t, set, "b")}, []string{"xx", "xxxx", "xxx"}, name+" carts")
		eventually(t, "one session for each user", func() bool { return server.sessionCount() == 3 })
		set.Close()
		eventually(t, "the end of the sessions", func() bool { return server.sessionCount() == 0 })
	}
}

func TestUsersShareNoCookie(t *testing.T) {
	handler := shop().handler(true)
	web := serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user := r.Header.Get("Authorization")
		if cookie, err := r.Cookie("owner"); err == nil && cookie.Value != user {
			t.Errorf("%q came with the cookie of %q", user, cookie.Value)
		}
		http.SetCookie(w, &http.Cookie{Name: "owner", Value: user})
		handler.ServeHTTP(w, r)
	}))
	jar, _ := cookiejar.New(nil)
	set := ready(t, mcpsource.Server{URL: web.URL, HTTPClient: &http.Client{Jar: jar}, HeadersFunc: userHeaders})
	testkit.Equal(t, []string{addAs(t, set, "a"), addAs(t, set, "b")}, []string{"x", "x"}, "results")
}

// A pipeListener serves HTTP with no socket, so that a fake clock can run.
type pipeListener struct {
	net.Listener
	conns  chan net.Conn
	closed <-chan struct{}
}

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (*pipeListener) Close() error { return nil }

func overPipes(t *testing.T, handler http.Handler) mcpsource.Server {
	conns, closed := make(chan net.Conn), make(chan struct{})
	web := &http.Server{Handler: handler}
	go func() { _ = web.Serve(&pipeListener{conns: conns, closed: closed}) }()
	t.Cleanup(func() {
		close(closed)
		web.Close()
	})
	transport := &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
		ours, theirs := net.Pipe()
		select {
		case conns <- theirs:
			return ours, nil
		case <-closed:
			return nil, net.ErrClosed
		}
	}}
	return mcpsource.Server{URL: "http://127.0.0.1", HTTPClient: &http.Client{Transport: transport}, HeadersFunc: userHeaders}
}

func TestIdleSessionsExpire(t *testing.T) {
	testkit.Bubble(t, func(t *testing.T) {
		server := shop()
		set := ready(t, overPipes(t, server.handler(false)))
		addAs(t, set, "idle")
		for range 2 {
			addAs(t, set, "busy")
			time.Sleep(20 * time.Minute)
		}
		testkit.Equal(t, server.sessionCount(), 2, "sessions")
		testkit.Equal(t, []string{addAs(t, set, "idle"), addAs(t, set, "busy")}, []string{"x", "xxx"}, "carts")
	})
}

func TestSessionIdleLongestMakesRoom(t *testing.T) {
	testkit.Bubble(t, func(t *testing.T) {
		server := shop()
		set := ready(t, overPipes(t, server.handler(false)))
		for user := range 258 {
			addAs(t, set, fmt.Sprint(user))
			time.Sleep(time.Second)
		}
		testkit.Equal(t, server.sessionCount(), 257, "sessions, with the one that lists")
		testkit.Equal(t, []string{addAs(t, set, "2"), addAs(t, set, "1")}, []string{"xx", "x"}, "carts")
	})
}

func TestForgottenSessionIsOpenedAgain(t *testing.T) {
	var forgotten atomic.Bool
	handler := shop().handler(false)
	set := ready(t, mcpsource.Server{HeadersFunc: userHeaders, URL: serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && r.Header.Get("Authorization") == "user a" && forgotten.Swap(false) {
			http.Error(w, `{"jsonrpc":"2.0","id":1,"error":{"code":-32000,"message":"no such session"}}`, http.StatusBadRequest)
			return
		}
		handler.ServeHTTP(w, r)
	})).URL})
	addAs(t, set, "a")
	forgotten.Store(true)
	testkit.Equal(t, addAs(t, set, "a"), "x", "cart")
}

func TestHeadersFuncWithoutAURLIsAFlaw(t *testing.T) {
	server := shop().plug().server()
	server.HeadersFunc = userHeaders
	testkit.Contains(t, connect(t, servers{"s": server}, nil).Status()[0].Err, "HeadersFunc needs a URL")
}
