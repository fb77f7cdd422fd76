package proof

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog"
)

// key is every client's credential. The mock's headers hold it too, and no model may read it.
const key = "sk_test_hunter2hunter2"

// A mock is a loopback server that gives one reply, and keeps what it was last sent.
type mock struct {
	*httptest.Server
	mu       sync.Mutex
	exchange exchange
	sent     string
}

// An exchange is one call of a tool: what the model gives, what the service answers, and what each of them must get.
type exchange struct {
	tool, arguments string
	status          int // 200 if it is zero
	reply           string
	header          http.Header
	sent, reads     []string
	failed          bool
}

func newMock(t *testing.T) *mock {
	m := new(mock)
	m.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		m.mu.Lock()
		defer m.mu.Unlock()
		m.sent, _ = url.QueryUnescape(fmt.Sprint(r.Method, " ", r.URL, " ", string(body)))
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Set-Cookie", "session="+key)
		for name, values := range m.exchange.header {
			w.Header()[name] = values
		}
		w.WriteHeader(max(m.exchange.status, http.StatusOK))
		io.WriteString(w, m.exchange.reply)
	}))
	t.Cleanup(m.Close)
	return m
}

func (m *mock) expect(e exchange) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.exchange, m.sent = e, ""
}

func (m *mock) received() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.sent
}

// A service is what a client talks to.
type service interface {
	expect(exchange)
	received() string
}

func check(t *testing.T, s service, tools []catalog.Tool, exchanges ...exchange) {
	t.Helper()
	cat := must(catalog.NewBuilder().AddAll("", tools...).Build())
	for _, e := range exchanges {
		s.expect(e)
		result := callTool(t, cat, e.tool, e.arguments)
		if result.IsError != e.failed || strings.Contains(result.Text(), key) {
			t.Errorf("%s %s: the model reads %+v", e.tool, e.arguments, result)
		}
		for text, parts := range map[string][]string{"the service got " + s.received(): e.sent, "the model reads " + result.Text(): e.reads} {
			for _, part := range parts {
				if !strings.Contains(text, part) {
					t.Errorf("%s %s: %.600s, without %s", e.tool, e.arguments, text, part)
				}
			}
		}
	}
}

// callTool has a scripted model call a tool in the loop, and returns what that model reads.
func callTool(t *testing.T, cat *catalog.Catalog, tool, arguments string) (result binder.Result) {
	t.Helper()
	loop := binder.Loop{
		Model:   bindertest.NewModel(bindertest.Replies(bindertest.Use(tool, arguments), bindertest.Say("Done."))),
		Tools:   binder.Tools{Catalog: cat, Policy: binder.Policy{Pinned: []string{tool}}},
		Approve: func(context.Context, binder.Invocation) (bool, error) { return true, nil },
		OnEvent: func(_ context.Context, e binder.Event) {
			if call, ok := e.(binder.CallEvent); ok {
				result = call.Result
			}
		},
	}
	if _, err := loop.Run(t.Context(), new(binder.Conversation), "Go on."); err != nil {
		t.Fatal(err)
	}
	return result
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func all(parts ...string) []string { return parts }
