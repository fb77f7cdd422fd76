package mcpsource_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const benchTool = `{"name":"tool_%d","description":"%s Lists the records of a project that match a filter, newest first, a page at a time.",` +
	`"inputSchema":{"type":"object","properties":{"project":{"type":"string","description":"The name of the project that holds the records."},` +
	`"state":{"type":"string","enum":["open","closed","all"],"description":"Which records to list."},` +
	`"labels":{"type":"array","items":{"type":"string"},"description":"Labels that each record must have."},` +
	`"page":{"type":"integer","minimum":1,"description":"The page to return."}},"required":["project"]},"annotations":{"readOnlyHint":true}}`

func benchPage(size int, version string) string {
	tools := make([]string, size)
	for i := range tools {
		tools[i] = fmt.Sprintf(benchTool, i, version)
	}
	return `{"tools":[` + strings.Join(tools, ",") + `]}`
}

// BenchmarkRefresh refreshes one of five servers of the same size, over a pipe.
// "sdk" is the SDK's own listing of that server, which builds no catalog.
func BenchmarkRefresh(b *testing.B) {
	for _, size := range []int{100, 1000} {
		pages := []string{benchPage(size, "Old."), benchPage(size, "New.")}
		var version atomic.Int32
		server := script(func(request, func()) string { return pages[version.Load()%2] }).plug().server()
		for step, name := range []string{"same", "changed"} {
			b.Run(fmt.Sprintf("%s/%d", name, size), func(b *testing.B) {
				b.ReportAllocs()
				b.StopTimer()
				for done := 0; done < b.N; {
					// A new set, before the limit on the rate of listing would slow this one.
					set := connect(b, servers{"a": server, "b": server, "c": server, "d": server, "e": server}, nil)
					b.StartTimer()
					for end := min(done+15, b.N); done < end; done++ {
						version.Add(int32(step))
						if err := set.Refresh(b.Context(), "a"); err != nil {
							b.Fatal(err)
						}
					}
					b.StopTimer()
					set.Close()
				}
			})
		}
		b.Run(fmt.Sprintf("sdk/%d", size), func(b *testing.B) {
			b.ReportAllocs()
			transport, _ := server.Transport(b.Context())
			session, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(context.Background(), transport, nil)
			if err != nil {
				b.Fatal(err)
			}
			defer session.Close()
			for b.Loop() {
				if _, err := session.ListTools(b.Context(), nil); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
