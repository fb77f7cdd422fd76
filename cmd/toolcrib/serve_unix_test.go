//go:build unix

package main

import (
	"context"
	"syscall"
	"testing"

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
