package mcpsource_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

var png = []byte("\x89PNG\r\n\x1a\nrest")

// results maps what a server returns, with PNG for an image's data, to what the model gets.
var results = map[string]catalog.Result{
	`{"content":[{"type":"text","text":"a"},{"type":"image","mimeType":"image/jpeg","data":"PNG"}]}`: {Parts: []catalog.Part{{Text: "a"}, catalog.Image("image/png", png)}},
	`{"content":[{"type":"text","text":"no such row"}],"isError":true}`:                              {Parts: []catalog.Part{{Text: "no such row"}}, IsError: true},

	`{"structuredContent":{"z": 9007199254740993, "a":"<b>"}}`:                                              catalog.TextResult(`{"z":9007199254740993,"a":"<b>"}`),
	`{"content":[{"type":"text","text":"Found 1"}],"structuredContent":{"id":1}}`:                           {Parts: []catalog.Part{{Text: "Found 1"}, {Text: `{"id":1}`}}},
	`{"content":[{"type":"text","text":"{\"b\": 1, \"a\": 2}"}],"structuredContent":{"a":2,"b":1}}`:         catalog.TextResult(`{"b": 1, "a": 2}`),
	`{"content":[{"type":"text","text":"the file"}],"structuredContent":{"content":"the file"}}`:            catalog.TextResult("the file"),
	`{"content":[{"type":"image","data":"PNG"}],"structuredContent":{"c":[{"data":"PNG","type":"image"}]}}`: {Parts: []catalog.Part{catalog.Image("image/png", png)}},

	`{"content":[{"type":"resource","resource":{"uri":"x:1","text":"body"}}]}`:                         catalog.TextResult("Resource x:1:\nbody"),
	`{"content":[{"type":"resource","resource":{"uri":"x:1","mimeType":"text/plain","blob":"aGk="}}]}`: catalog.TextResult("Resource x:1:\nhi"),
	`{"content":[{"type":"resource_link","name":"n","uri":"x:2"}]}`:                                    catalog.TextResult(`Resource link: {"uri":"x:2","name":"n"}`),
	`{"content":[{"type":"audio","mimeType":"audio/wav","data":"aGk="}]}`:                              catalog.TextResult(`[Content of type "audio/wav" is left out, because it cannot be shown.]`),
	`{"content":[{"type":"hologram"},{"type":"text","text":"kept"}]}`:                                  {Parts: []catalog.Part{{Text: `[Content of type "hologram" is left out, because it cannot be shown.]`}, {Text: "kept"}}},
}

func TestResultsKeepTheirContent(t *testing.T) {
	for raw, want := range results {
		raw = strings.ReplaceAll(raw, "PNG", base64.StdEncoding.EncodeToString(png))
		for name, server := range everyWay(t, fixed(`{"name":"t"}`, raw)) {
			got, err := call(t.Context(), ready(t, server), "s/t", "{}")
			testkit.Equal(t, err, nil, name+" error for "+raw)
			testkit.Equal(t, got, want, name+" result for "+raw)
		}
	}
}

func TestSuppliedArgumentsReachTheServer(t *testing.T) {
	s := newServer()
	var got string
	s.AddTool(&mcp.Tool{Name: "t", InputSchema: json.RawMessage(`{"type":"object","properties":{"tenant":{"type":"integer"},"user":{}}}`)},
		func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			got = string(req.Params.Arguments)
			return new(mcp.CallToolResult), nil
		})
	t.Setenv("TENANT", "42")
	server := testkit.Must(readConfig(t, `{"mcpServers": {"s": {"command": "unused", "supply": {"tenant": "${TENANT}"}}}}`))["s"]
	server.Command, server.Transport = "", s.plug().server().Transport
	server.Supplied = map[string]catalog.Supplier{"user": catalog.Constant("ann")}
	set := ready(t, server)
	testkit.Equal(t, set.Catalog().Lookup("s/t").Definition().Schema, `{"type":"object","properties":{}}`)
	testkit.Must(call(t.Context(), set, "s/t", "{}"))
	testkit.Contains(t, got, `"tenant":42`, `"user":"ann"`)

	server.Supplied = map[string]catalog.Supplier{"usre": catalog.Constant("ann")}
	testkit.Equal(t, connect(t, servers{"s": server}, nil).Catalog().Unavailable(nil), []string{"s"}, "with a misspelt name")
}

func FuzzServerReplies(f *testing.F) {
	for raw := range results {
		f.Add(`{"name":"u","inputSchema":{"type":"object"},"annotations":{"readOnlyHint":true}}`, raw)
	}
	f.Fuzz(func(t *testing.T, tool, result string) {
		if !json.Valid([]byte(tool)) || !json.Valid([]byte(result)) || !strings.HasPrefix(result, "{") || len(tool)+len(result) > 1000 {
			t.Skip()
		}
		set := ready(t, fixed(`{"name":"t"},`+tool, result).plug().server())
		got, err := call(t.Context(), set, "s/t", "{}")
		if err != nil && !errors.As(err, new(*catalog.ToolError)) {
			t.Fatal(err)
		}
		for _, part := range got.Parts {
			if !utf8.ValidString(part.Text) || part.IsImage() && len(part.Data) == 0 {
				t.Errorf("a provider would refuse %+v", part)
			}
		}
	})
}

func TestArgumentsArriveAsWritten(t *testing.T) {
	server := newServer()
	server.add("echo", "", func(_ context.Context, req *mcp.CallToolRequest) string { return string(req.Params.Arguments) })
	const arguments = `{"z":9007199254740993,"a":1.0}`
	testkit.Equal(t, text(t, ready(t, server.plug().server()), "s/echo", arguments), arguments, "arguments")
}

func TestProtocolErrorIsForTheModelAndHoldsNoSecret(t *testing.T) {
	server := newServer()
	server.AddTool(&mcp.Tool{Name: "t", InputSchema: json.RawMessage(`{"type":"object"}`)}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return nil, errors.New("key hunter2-key is wrong")
	})
	for _, config := range []struct{ env, headers map[string]string }{{env: map[string]string{"KEY": "hunter2-key"}}, {headers: map[string]string{"Authorization": "Bearer hunter2-key"}}} {
		s := server.plug().server()
		s.Env, s.Headers = config.env, config.headers
		_, err := call(t.Context(), ready(t, s), "s/t", "{}")
		testkit.Contains(t, err, `"s" answered with an error: key [hidden] is wrong`)
		testkit.Equal(t, errors.As(err, new(*catalog.ToolError)), true, "for the model")
		testkit.Equal(t, errors.Is(err, catalog.ErrOutcomeUnknown), false, "outcome unknown")
	}
}

func TestFailedResultHoldsNoSecret(t *testing.T) {
	server := fixed(`{"name":"t"}`, `{"isError":true,"content":[{"type":"text","text":"401 for hunter2-key"}]}`).plug().server()
	server.Env = map[string]string{"KEY": "hunter2-key", "DEBUG": "1"}
	got, _ := call(t.Context(), ready(t, server), "s/t", "{}")
	testkit.Equal(t, got.Parts, []catalog.Part{{Text: "401 for [hidden]"}}, "parts")
}

func TestCallLostInFlightIsUnknownAndNotRepeated(t *testing.T) {
	var calls atomic.Int32
	var p *plug
	p = script(func(req request, _ func()) string {
		if req.Method == "tools/call" {
			calls.Add(1)
			p.pull()
			p.restore()
		}
		return `{"tools":[{"name":"pay"}]}`
	}).plug()
	set := ready(t, p.server())
	_, err := call(t.Context(), set, "s/pay", "{}")
	testkit.Equal(t, errors.Is(err, catalog.ErrOutcomeUnknown), true, "outcome unknown")
	eventually(t, "the reconnection", func() bool { return set.Refresh(t.Context()) == nil })
	testkit.Equal(t, calls.Load(), 1, "calls")
}

func TestCancellationReachesTheServer(t *testing.T) {
	testkit.Bubble(t, func(t *testing.T) { // A link that closes waits only so long to tell the server.
		server := newServer("a")
		started, cancelled := server.addBlocking()
		for name, s := range server.everyWayOverPipes(t) {
			for _, how := range []string{"cancel", "close"} {
				set := ready(t, s)
				ctx, cancel := context.WithCancel(t.Context())
				go func() {
					if <-started; how == "close" {
						set.Close()
					} else {
						cancel()
					}
				}()
				_, err := call(ctx, set, "s/block", "{}")
				cancel()
				testkit.Equal(t, errors.Is(err, catalog.ErrOutcomeUnknown), true, name+": outcome unknown after "+how)
				eventually(t, name+": the cancellation after "+how, func() bool { return len(cancelled) > 0 })
				if <-cancelled; how == "cancel" {
					testkit.Equal(t, errors.Is(err, context.Canceled), true, name+": cancelled")
					testkit.Equal(t, text(t, set, "s/a", "{}"), "did a", name+": the next call")
				}
			}
		}
	})
}
