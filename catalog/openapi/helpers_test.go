package openapi_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/catalog/openapi"
)

// A received is one request as a server saw it.
type received struct {
	*http.Request
	body string
}

// A server is a local API that records its requests.
type server struct {
	*httptest.Server
	mu       sync.Mutex
	requests []received
}

// newServer starts a server that answers with reply, or with "ok" if that is nil.
func newServer(tb testing.TB, reply http.HandlerFunc) *server {
	tb.Helper()
	s := new(server)
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		s.requests = append(s.requests, received{r, string(body)})
		s.mu.Unlock()
		if reply != nil {
			reply(w, r)
		} else {
			_, _ = io.WriteString(w, "ok")
		}
	}))
	tb.Cleanup(s.Close)
	return s
}

// take returns the requests since it was last called.
func (s *server) take() []received {
	s.mu.Lock()
	defer s.mu.Unlock()
	taken := s.requests
	s.requests = nil
	return taken
}

func parse(tb testing.TB, document string, opts *openapi.Options) *catalog.Catalog {
	tb.Helper()
	c, err := openapi.Parse("api", []byte(document), opts)
	if err != nil {
		tb.Fatal(err)
	}
	return c
}

// oneOperation returns a document whose only operation, "op", has these members in YAML's flow style.
func oneOperation(version, route, members string) string {
	method, path, _ := strings.Cut(route, " ")
	return version + "\npaths: {'" + path + "': {" + method + ": {operationId: op, " + members + "}}}\n"
}

const (
	v2  = "swagger: '2.0'"
	v3  = "openapi: 3.0.3"
	v31 = "openapi: 3.1.0"
)

func lookup(tb testing.TB, c *catalog.Catalog, name string) *catalog.Entry {
	tb.Helper()
	e := c.Lookup("api/" + name)
	if e == nil {
		tb.Fatalf("no tool %q; skipped %v", name, c.Skipped())
	}
	return e
}

// call checks the arguments as the binder would, and runs the tool.
func call(tb testing.TB, e *catalog.Entry, arguments string) (catalog.Result, error) {
	tb.Helper()
	if err := e.Validate(json.RawMessage(arguments)); err != nil {
		tb.Fatalf("%s refuses %s: %v\n%s", e.ID(), arguments, err, e.Definition().Schema)
	}
	return e.Call(tb.Context(), json.RawMessage(arguments))
}

// send calls the operation "op" of a document, and returns the one request that arrives.
func (s *server) send(tb testing.TB, document, arguments string) received {
	tb.Helper()
	if _, err := call(tb, lookup(tb, parse(tb, document, &openapi.Options{BaseURL: s.URL}), "op"), arguments); err != nil {
		tb.Fatal(err)
	}
	requests := s.take()
	if len(requests) != 1 {
		tb.Fatalf("%d requests arrived", len(requests))
	}
	return requests[0]
}

func textOf(result catalog.Result) string {
	var texts []string
	for _, part := range result.Parts {
		texts = append(texts, part.Text)
	}
	return strings.Join(texts, "\n")
}
