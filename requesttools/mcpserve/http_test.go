package mcpserve_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/requesttools/mcpserve"
)

// These tests open no socket. They tell the handler at which address a request has arrived.
const (
	local  = "127.0.0.1:8765"
	remote = "192.0.2.1:8765"
)

type headers = map[string]string

func callBody(id int, name string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":{}}}`, id, name)
}

func post(handler http.Handler, arrivedAt string, extra headers, body string) *httptest.ResponseRecorder {
	ctx := context.WithValue(context.Background(), http.LocalAddrContextKey, net.TCPAddrFromAddrPort(netip.MustParseAddrPort(arrivedAt)))
	r := httptest.NewRequestWithContext(ctx, http.MethodPost, "http://"+arrivedAt, strings.NewReader(body))
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("Accept", "application/json, text/event-stream")
	for name, value := range extra {
		r.Header.Set(name, value)
	}
	if host, ok := extra["Host"]; ok {
		r.Host = host
	}
	response := httptest.NewRecorder()
	handler.ServeHTTP(response, r)
	return response
}

func TestWhoIsServedOverHTTP(t *testing.T) {
	type options = mcpserve.HTTPOptions
	const token, name = "Bearer hunter2", "tools.example.com"
	server := serve(newShop(), binder.Policy{}, nil)
	for what, c := range map[string]struct {
		opts      options
		arrivedAt string
		headers   headers
		want      int
	}{
		"local":                    {options{}, local, nil, 200},
		"IPv6":                     {options{}, "[::1]:80", nil, 200},
		"a local page":             {options{}, local, headers{"Host": "localhost:8765", "Origin": "http://localhost:3000"}, 200},
		"another name":             {options{}, local, headers{"Host": "localhost.example.com"}, 403},
		"another site":             {options{}, local, headers{"Origin": "https://example.com"}, 403},
		"a sandboxed page":         {options{}, local, headers{"Origin": "null"}, 403},
		"a site with its slash":    {options{Origins: []string{"https://example.com/"}}, local, headers{"Origin": "https://example.com"}, 200},
		"a listed site":            {options{Origins: []string{"https://example.com"}}, local, headers{"Origin": "https://example.com"}, 200},
		"remote":                   {options{}, remote, nil, 403},
		"remote with a local name": {options{}, remote, headers{"Host": "localhost"}, 403},
		"through a proxy":          {options{}, local, headers{"X-Forwarded-For": "192.0.2.7"}, 403},
		"a listed name, no token":  {options{Hosts: []string{name}}, local, headers{"Host": name}, 403},
		"a listed name":            {options{Hosts: []string{name}, Token: "hunter2"}, local, headers{"Host": name + ":443", "Authorization": token}, 200},
		"an unlisted name":         {options{Hosts: []string{name}, Token: "hunter2"}, remote, headers{"Authorization": token}, 403},
		"the token":                {options{Token: "hunter2"}, remote, headers{"Authorization": token}, 200},
		"a wrong token":            {options{Token: "hunter3"}, remote, headers{"Authorization": token}, 401},
		"local without the token":  {options{Token: "hunter2"}, local, nil, 401},
		"the app's own check":      {options{Authenticated: true}, remote, nil, 200},
		"too large":                {options{MaxBodyBytes: 10}, local, nil, 413},
	} {
		testkit.Equal(t, post(server.Handler(&c.opts), c.arrivedAt, c.headers, callBody(1, "echo")).Code, c.want, what)
	}
	testkit.Equal(t, post(withUsers(server.Handler(nil)), remote, headers{"Authorization": token}, callBody(1, "echo")).Code, 200,
		"the SDK's check")
}

func TestAnOldClientCancelsOnlyItsOwnCall(t *testing.T) {
	s := newShop()
	server := serve(s, binder.Policy{}, &mcpserve.Options{OnEvent: func(context.Context, binder.Event) {}})
	handler, ended := server.Handler(nil), make(chan string)
	ann, bob := headers{"Mcp-Session-Id": "ann"}, headers{"Mcp-Session-Id": "bob"}
	const cancel = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`
	go func() { ended <- post(handler, local, ann, callBody(1, "wait")).Body.String() }()
	<-s.waiting
	testkit.Equal(t, post(handler, local, bob, cancel).Code, 202, "status")
	testkit.Contains(t, post(handler, local, bob, callBody(1, "echo")).Body.String(), `"text":"{}"`)
	testkit.Equal(t, len(s.cancelled), 0, "cancelled")
	post(handler, local, ann, cancel)
	testkit.Contains(t, <-ended, "Outcome unknown")
}

func TestRequestsBeyondTheLimitAreRefused(t *testing.T) {
	s := newShop()
	server := serve(s, binder.Policy{}, &mcpserve.Options{OnEvent: func(context.Context, binder.Event) {}})
	handler := server.Handler(&mcpserve.HTTPOptions{MaxRequests: 1})
	r := testkit.Must(http.NewRequestWithContext(t.Context(), http.MethodPost, listen(t, handler), strings.NewReader(callBody(1, "wait"))))
	r.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"*/*"}}
	go func() {
		if response, err := http.DefaultClient.Do(r); err == nil {
			response.Body.Close()
		}
	}()
	<-s.waiting
	testkit.Equal(t, post(handler, local, nil, callBody(1, "echo")).Code, 503, "status")
}

func FuzzRequest(f *testing.F) {
	s := newShop()
	handler := serve(s, binder.Policy{}, &mcpserve.Options{ToolTimeout: 1, ApprovalTimeout: 1, OnEvent: func(context.Context, binder.Event) {}}).Handler(trusting)
	f.Add(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"call_tool","arguments":` + refundOne + `}}`)
	f.Add(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"capabilities":{"elicitation":{}}}}`)
	f.Add(`{"jsonrpc":"2.0","id":1,"method":"tools/call"}`)
	f.Add(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)
	f.Add(`{"jsonrpc":"2.0","id":"x","result":{"action":"accept"}}`)
	f.Fuzz(func(t *testing.T, body string) {
		if status := post(handler, local, headers{"Mcp-Session-Id": "ask-x"}, body).Code; status >= 500 {
			t.Errorf("status %d", status)
		}
		testkit.Equal(t, s.refunds.Load(), 0, "refunds")
	})
}

func TestParamHeadersMustMatchTheArguments(t *testing.T) {
	listed := returning("listed", catalog.TextResult("ran"), nil)
	listed.Schema = json.RawMessage(`{"type":"object","properties":{"region":{"type":"string","x-mcp-header":"Region"},
		"page":{"type":"object","properties":{"size":{"type":"integer","x-mcp-header":"Size"}}}}}`)
	unlisted := listed
	unlisted.Name = "unlisted"
	handler := serve(newShop(listed, unlisted), binder.Policy{Pinned: []string{"shop/listed"}}, nil).Handler(nil)
	for _, c := range []struct {
		tool, arguments, header, value string
		want                           int
	}{
		{"listed", `{"region":"eu"}`, "Region", "eu", 200},
		{"listed", `{"region":"é"}`, "Region", "=?base64?w6k=?=", 200},
		{"listed", `{"page":{"size":5}}`, "Size", "5.0", 200},
		{"listed", `{}`, "Other", "x", 200},
		{"unlisted", `{"region":"eu"}`, "Other", "x", 200},
		{"listed", `{"region":"eu"}`, "Region", "us", 400},
		{"listed", `{"region":"eu"}`, "Other", "x", 400},
		{"listed", `{"region":"é"}`, "Region", "é", 400},
		{"listed", `{}`, "Region", "", 400},
		{"listed", `{"page":{"size":5}}`, "Size", "6", 400},
		{"unlisted", `{"region":"eu"}`, "Region", "us", 400},
	} {
		body := fmt.Sprintf(`{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":%q,"arguments":%s,"_meta":{
			"io.modelcontextprotocol/protocolVersion":%q,"io.modelcontextprotocol/clientCapabilities":{}}}}`, c.tool, c.arguments, newRevision)
		response := post(handler, local, headers{"Mcp-Protocol-Version": newRevision, "Mcp-Method": "tools/call", "Mcp-Name": c.tool, "Mcp-Param-" + c.header: c.value}, body)
		testkit.Equal(t, response.Code, c.want, fmt.Sprint(c))
		testkit.Contains(t, response.Body, `"id":7`, map[int]string{200: `"ran"`, 400: "-32020"}[c.want])
	}
}

func TestALargeRequestTakesMorePlaces(t *testing.T) {
	s := newShop()
	client := way{revision: newRevision}.connect(t, serve(s, binder.Policy{}, &mcpserve.Options{MaxCalls: 3, OnEvent: func(context.Context, binder.Event) {}}), nil)
	large := `{"text":"` + strings.Repeat("x", 150<<10) + `"}`
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() { _, _ = client.CallTool(ctx, params("wait", large)) }()
	<-s.waiting
	testkit.Contains(t, call(t, client, "echo", large), "at its limit")
	testkit.Equal(t, call(t, client, "echo", "{}"), "{}")
}
