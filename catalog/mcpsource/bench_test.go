package mcpsource_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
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

// BenchmarkConnect connects to a server of 5,000 tools, lists them and prepares them.
func BenchmarkConnect(b *testing.B) {
	page := benchPage(5000, "")
	for name, server := range everyWay(b, func(request, func()) string { return page }) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				ready(b, server).Close()
			}
		})
	}
}

// BenchmarkCall calls a process that answers at once. "sdk" is the SDK's own
// client, and "pipe" writes a line and reads one, which no client can beat.
func BenchmarkCall(b *testing.B) {
	server, arguments := child(b, "quick"), json.RawMessage(`{"path":"notes.txt"}`)
	command := func() *exec.Cmd {
		cmd := exec.Command(server.Command)
		cmd.Env = []string{childVariable + "=quick"}
		return cmd
	}
	check := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	b.Run("set", func(b *testing.B) {
		b.ReportAllocs()
		entry := ready(b, server).Catalog().Lookup("s/t")
		for b.Loop() {
			_, err := entry.Call(b.Context(), arguments)
			check(err)
		}
	})
	b.Run("sdk", func(b *testing.B) {
		b.ReportAllocs()
		session, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(b.Context(), &mcp.CommandTransport{Command: command()}, nil)
		check(err)
		defer session.Close()
		for b.Loop() {
			_, err := session.CallTool(b.Context(), &mcp.CallToolParams{Name: "t", Arguments: arguments})
			check(err)
		}
	})
	b.Run("pipe", func(b *testing.B) {
		cmd := command()
		in, _ := cmd.StdinPipe()
		out, _ := cmd.StdoutPipe()
		check(cmd.Start())
		for lines := bufio.NewScanner(out); b.Loop(); lines.Scan() {
			fmt.Fprintf(in, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"t","arguments":%s}}`+"\n", arguments)
		}
		in.Close()
		check(cmd.Wait())
	})
}
