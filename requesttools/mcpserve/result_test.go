package mcpserve_test

import (
	"context"
	"encoding/json"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/catalog/mcpsource"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/requesttools/mcpserve"
)

const (
	richTool = `{"name":"report","title":"Report","description":"Make a report.","inputSchema":{"type":"object"},
		"outputSchema":{"type":"object","properties":{"n":{"type":"integer"}}},"icons":[{"src":"data:image/png;base64,AAAA"}],
		"annotations":{"readOnlyHint":true,"idempotentHint":true,"openWorldHint":false},"_meta":{"app/kind":"chart"}}`
	richResult = `{"_meta":{"app/cost":3},"isError":true,"structuredContent":{"n":9007199254740993},"content":[
		{"type":"text","text":"a <b>","annotations":{"audience":["user"],"priority":0.5}},
		{"type":"image","mimeType":"image/svg+xml","data":"AAAA"},{"type":"audio","mimeType":"audio/wav","data":"AAAA"},
		{"type":"resource_link","uri":"file:///a","name":"a"},{"type":"resource","resource":{"uri":"file:///b","blob":"AAAA"}}]}`
)

func decode[T any](text string) *T {
	value := new(T)
	testkit.Must(0, json.Unmarshal([]byte(text), value))
	return value
}

func jsonOf(value any) string { return string(testkit.Must(json.Marshal(value))) }

func TestNothingOfAServersIsLost(t *testing.T) {
	upstream := mcp.NewServer(&mcp.Implementation{Name: "upstream"}, nil)
	upstream.AddTool(decode[mcp.Tool](richTool), func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return decode[mcp.CallToolResult](richResult), nil
	})
	tools := behind(t, upstream, mcpsource.Server{})
	eachWay(t, func(t *testing.T, w way) {
		client := w.connect(t, serve(tools, binder.Policy{Pinned: []string{"up/report"}}, nil), nil)
		want := decode[mcp.Tool](richTool)
		want.Name, want.InputSchema = "up__report", *decode[any](tools.Catalog().Lookup("up/report").Definition().Schema)
		want.Meta["anthropic/alwaysLoad"] = true
		testkit.Equal(t, testkit.Must(client.ListTools(t.Context(), nil)).Tools[1], want, "listed")

		const members = `[content,structuredContent,isError,_meta.app/cost]`
		got := jsonOf(testkit.Must(client.CallTool(t.Context(), params("call_read_tool", `{"name":"up__report","arguments":{}}`))))
		testkit.Equal(t, gjson.Get(got, members).Raw, gjson.Get(jsonOf(decode[mcp.CallToolResult](richResult)), members).Raw, "result")
		testkit.Equal(t, strings.Contains(got, "upstream"), false, "names the upstream server")

		unpinned := w.connect(t, serve(tools, binder.Policy{}, nil), nil)
		testkit.Contains(t, call(t, unpinned, "request_tools", `{"operation":"report"}`), `"title":"Report"`, `"outputSchema":{`, `"idempotentHint":true`)
	})
}

func TestResultsInAFormThatTheClientCanRead(t *testing.T) {
	withForm := func(form string) catalog.Result { return catalog.TextResult("parts").WithMCP(json.RawMessage(form)) }
	long := strings.Repeat("x", 100<<10)
	const parts = `[{"type":"text","text":"parts"}]`
	for name, c := range map[string]struct {
		result                        catalog.Result
		revision, content, structured string
	}{
		"empty":         {catalog.Result{}, newRevision, `[]`, ""},
		"uncut":         {catalog.TextResult(long), newRevision, `[{"type":"text","text":"` + long + `"}]`, ""},
		"image":         {catalog.Result{Parts: []catalog.Part{catalog.Image("image/png", []byte{0, 0, 0})}}, newRevision, `[{"type":"image","mimeType":"image/png","data":"AAAA"}]`, ""},
		"JSON as text":  {catalog.TextResult(`{"n":1}`), oldRevision, `[{"type":"text","text":"{\"n\":1}"}]`, `{"n":1}`},
		"sloppy":        {withForm(`{"content":["bare"],"structuredContent":{"n":1}}`), newRevision, parts, `{"n":1}`},
		"broken":        {withForm(`{"content":[`), newRevision, parts, ""},
		"array":         {withForm(`{"content":[],"structuredContent":[1]}`), newRevision, `[]`, `[1]`},
		"array for old": {withForm(`{"content":[],"structuredContent":[1]}`), oldRevision, parts, ""},
	} {
		tool := returning("get", c.result, nil)
		tool.MCP = json.RawMessage(`{"outputSchema":{"type":"object"},"icons":[7]}`)
		client := way{revision: c.revision}.connect(t, serve(newShop(tool), binder.Policy{Pinned: []string{"shop/get"}}, nil), nil)
		testkit.Equal(t, testkit.Must(client.ListTools(t.Context(), nil)).Tools[1].Annotations.ReadOnlyHint, true, "read-only in the list")
		got := gjson.Parse(jsonOf(testkit.Must(client.CallTool(t.Context(), params("get", "{}")))))
		testkit.Equal(t, []string{got.Get("content").Raw, got.Get("structuredContent").Raw}, []string{c.content, c.structured}, name)
	}
}

func TestWhatMiddlewareTakesOutStaysOut(t *testing.T) {
	secret := catalog.TextResult("hunter2").WithMCP(json.RawMessage(`{"content":[],"structuredContent":{"password":"hunter2"}}`))
	redact := func(ctx context.Context, _ binder.Invocation, next func(context.Context) (catalog.Result, error)) (catalog.Result, error) {
		result, err := next(ctx)
		result.Parts = []catalog.Part{catalog.Text("***")}
		return result, err
	}
	server := serve(newShop(returning("get", secret, nil)), binder.Policy{}, &mcpserve.Options{Middleware: []binder.Middleware{redact}})
	got := testkit.Must(way{revision: oldRevision}.connect(t, server, nil).CallTool(t.Context(), params("get", "{}")))
	testkit.Equal(t, jsonOf(got), `{"content":[{"type":"text","text":"***"}]}`, "result")
}

func FuzzResult(f *testing.F) {
	f.Add(richResult)
	f.Add(`{"_meta":[1],"content":{"type":"text","text":""}}`)
	f.Fuzz(func(t *testing.T, form string) {
		tool := returning("get", catalog.TextResult("parts").WithMCP(json.RawMessage(form)), nil)
		response := post(serve(newShop(tool), binder.Policy{}, nil).Handler(nil), "127.0.0.1:1", nil, callBody(1, "get"))
		_, event, _ := strings.Cut(response.Body.String(), "data: ")
		if !gjson.Valid(event) || !gjson.Get(event, "result.content").IsArray() {
			t.Errorf("the client was sent %q", event)
		}
	})
}

func TestALongResultIsCutAsInALoop(t *testing.T) {
	long := strings.Repeat("x", 3000)
	result := catalog.TextResult(long).WithMCP(json.RawMessage(`{"content":[{"type":"text","text":"` + long + `"}],"structuredContent":{"text":"` + long + `"}}`))
	tool := returning("get", result, nil)
	tool.MCP = json.RawMessage(`{"outputSchema":{"type":"object"}}`)
	client := way{revision: newRevision}.connect(t, serve(newShop(tool), binder.Policy{}, &mcpserve.Options{MaxResultBytes: 1000}), nil)

	got := testkit.Must(client.CallTool(t.Context(), params("call_tool", `{"name":"get","arguments":{}}`)))
	testkit.Contains(t, textOf(got, nil), "xxx", "more bytes")
	testkit.Equal(t, len(jsonOf(got)) < 1500, true, "short")
	got = testkit.Must(client.CallTool(t.Context(), params("get", `{}`)))
	testkit.Contains(t, jsonOf(got), "was carried out", "xxx", `"isError":true`)
	testkit.Equal(t, len(jsonOf(got)) < 1500, true, "short when called by its own name")
}

func TestASearchLeavesOutDetailsThatWouldFloodTheModel(t *testing.T) {
	tool := returning("get", catalog.Result{}, nil)
	tool.MCP = json.RawMessage(`{"title":"Get","outputSchema":{"type":"object","description":"` + strings.Repeat("x", 100_000) + `"}}`)
	found := call(t, way{revision: newRevision}.connect(t, serve(newShop(tool), binder.Policy{}, nil), nil), "request_tools", `{"operation":"get"}`)
	testkit.Contains(t, found, `"title":"Get"`)
	testkit.Equal(t, len(found) < 2000, true, "short")
}

func TestLargeResultsOfAStreamComeNoFasterThanTheyArePassedOn(t *testing.T) {
	const calls, size = 7, 8 << 20
	testkit.Bubble(t, func(t *testing.T) {
		upstream := mcp.NewServer(&mcp.Implementation{Name: "upstream"}, nil)
		upstream.AddTool(decode[mcp.Tool](richTool), func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: strings.Repeat("x", size)}}}, nil
		})
		var held atomic.Int32
		slow := func(ctx context.Context, _ binder.Invocation, next func(context.Context) (catalog.Result, error)) (catalog.Result, error) {
			_, err := next(ctx)
			testkit.Equal(t, held.Add(1) < calls, true, "some have waited")
			time.Sleep(time.Second)
			held.Add(-1)
			return catalog.TextResult("short"), err
		}
		server := serve(behind(t, upstream, mcpsource.Server{}), binder.Policy{}, &mcpserve.Options{Middleware: []binder.Middleware{slow}})
		client := way{revision: newRevision}.connect(t, server, nil)
		var all sync.WaitGroup
		for range calls {
			all.Go(func() { testkit.Equal(t, call(t, client, "up__report", "{}"), "short") })
		}
		all.Wait()
	})
}
