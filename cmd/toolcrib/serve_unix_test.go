//go:build unix

package main

import (
	"context"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

func TestServeStopsItsServersAtASignal(t *testing.T) {
	t.Parallel()
	t.Run("during a call", func(t *testing.T) {
		s := newShell(t).prepareServe("--mcp mcp.json")
		in, err := s.cmd.StdinPipe()
		s.must(err)
		out, err := s.cmd.StdoutPipe()
		s.must(err)
		s.must(s.cmd.Start())
		s.connect(&mcp.IOTransport{Reader: out, Writer: in}, nil)
		s.awaitReady()
		go func() { _, _ = s.client.CallTool(t.Context(), &mcp.CallToolParams{Name: "notes__wait"}) }()
		s.awaitFile("waiting")
		s.must(s.cmd.Process.Signal(syscall.SIGTERM))
		s.ends(s.cmd, 0)
	})
	t.Run("while a client listens over HTTP", func(t *testing.T) {
		s := newShell(t).serveHTTP("--mcp mcp.json")
		s.connect(s.overHTTP(), &mcp.ClientOptions{ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) {}})
		s.awaitReady()
		testkit.Contains(t, s.use("notes__read"), "buy milk")
		s.must(s.cmd.Process.Signal(syscall.SIGTERM))
		s.ends(s.cmd, 0)
	})
}

func TestServeAppliesGuardsWhileNobodyReadsItsLog(t *testing.T) {
	t.Parallel()
	s := newShell(t).prepareServe("--mcp mcp.json")
	unread, full, err := os.Pipe()
	s.must(err)
	defer unread.Close()
	defer full.Close()
	s.must(full.SetWriteDeadline(time.Now().Add(100 * time.Millisecond)))
	_, _ = full.Write(make([]byte, 1<<20)) // It ends at the deadline.
	s.cmd.Stderr = full
	s.connect(&mcp.CommandTransport{Command: s.cmd, TerminateDuration: time.Minute}, nil)
	good := s.read("mcp.json")
	for _, edit := range [][2]string{{"notes/wait", "buy milk"}, {"notes/raed", "needs approval"}, {"notes/read", "No such tool"}} {
		s.write("mcp.json", `{"exclude": ["`+edit[0]+`"], `+good[1:])
		s.eventually(edit[1], func() bool { return strings.Contains(s.use("notes__read"), edit[1]) })
	}
}
