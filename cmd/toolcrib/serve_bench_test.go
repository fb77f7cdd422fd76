package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

// BenchmarkServeCall makes the same call to a server on stdio, directly and through the command, by turns.
func BenchmarkServeCall(b *testing.B) {
	for _, revision := range []string{"2025-11-25", "2026-07-28"} {
		b.Run(revision, func(b *testing.B) {
			sh := newShell(b)
			direct, through := sh.prepareServe(""), sh.prepareServe("--mcp mcp.json")
			direct.cmd.Env = append(slices.Clone(sh.env), roleVariable+"=server")
			for _, s := range []*served{direct, through} {
				var err error
				s.client, err = mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).
					Connect(b.Context(), &mcp.CommandTransport{Command: s.cmd}, &mcp.ClientSessionOptions{ProtocolVersion: revision})
				sh.must(err)
				defer s.client.Close()
			}
			through.awaitReady()

			times := map[*served][]time.Duration{}
			timeCall := func(s *served, name, arguments string) {
				begun := time.Now()
				text := s.call(name, arguments)
				times[s] = append(times[s], time.Since(begun))
				testkit.Contains(b, text, "buy milk")
			}
			for b.Loop() {
				timeCall(direct, "read", `{"text":"hi"}`)
				timeCall(through, "call_read_tool", `{"name":"notes__read","arguments":{"text":"hi"}}`)
			}
			median := func(s *served) float64 {
				slices.Sort(times[s])
				return float64(times[s][len(times[s])/2].Microseconds())
			}
			b.ReportMetric(median(direct), "µs-direct")
			b.ReportMetric(median(through)-median(direct), "µs-added")
		})
	}
}

// BenchmarkServeLargeCatalog measures the time from a server's being asked for its 5,000 tools to the
// first search that finds one, and the time that the command takes to answer its first tools/list.
func BenchmarkServeLargeCatalog(b *testing.B) {
	sh := newShell(b)
	writeCatalog(sh, 5000)
	large, asked := mcp.NewServer(&mcp.Implementation{Name: "large"}, nil), make(chan time.Time, 1)
	var last string
	for _, tool := range gjson.Get(sh.read("tools.json"), "tools").Array() {
		last = tool.Get("description").Str
		large.AddTool(&mcp.Tool{Name: tool.Get("name").Str, Description: last, InputSchema: json.RawMessage(tool.Get("inputSchema").Raw)}, nil)
	}
	large.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if method == "tools/list" && len(asked) == 0 {
				asked <- time.Now()
			}
			return next(ctx, method, req)
		}
	})
	web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return large }, &mcp.StreamableHTTPOptions{Stateless: true}))
	defer web.Close()
	sh.write("large.json", fmt.Sprintf(`{"mcpServers": {"large": {"url": %q}}}`, web.URL))

	var firstList, searchable time.Duration
	for b.Loop() {
		begun := time.Now()
		s := sh.serve(nil, "--mcp large.json")
		s.lists("request_tools")
		firstList += time.Since(begun)
		s.eventually("the tools", func() bool { return strings.Contains(s.search(last), last) })
		found := time.Now()
		sh.must(s.client.Close())
		searchable += found.Sub(<-asked)
	}
	b.ReportMetric(float64(firstList.Milliseconds())/float64(b.N), "ms-to-first-list")
	b.ReportMetric(float64(searchable.Milliseconds())/float64(b.N), "ms-to-searchable")
}
