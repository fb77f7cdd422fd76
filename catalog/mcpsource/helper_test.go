package mcpsource_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/catalog/mcpsource"
)

func TestMain(m *testing.M) {
	if mode := os.Getenv(childVariable); mode != "" {
		runChild(mode)
		return
	}
	if m.Run() != 0 {
		return
	}
	// On a busy machine, goroutines take longer to end than goleak waits.
	for deadline := time.Now().Add(30 * time.Second); ; {
		err := goleak.Find(goleak.IgnoreAnyFunction("os/signal.NotifyContext.func1")) // a fuzzing run watches for interrupts
		if err == nil {
			return
		} else if time.Now().After(deadline) {
			log.Fatal(err)
		}
	}
}

type servers = map[string]mcpsource.Server

func connect(tb testing.TB, all servers, opts *mcpsource.Options) *mcpsource.Set {
	tb.Helper()
	if opts == nil {
		opts = new(mcpsource.Options)
	}
	if opts.Report == nil {
		opts.Report = func(mcpsource.Status) {}
	}
	set, err := mcpsource.Connect(tb.Context(), all, opts)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := set.Close(); err != nil {
			tb.Error(err)
		}
	})
	return set
}

// patient returns options for a test on the real clock that has much to start or to read, which a busy machine does slowly.
func patient() *mcpsource.Options {
	return &mcpsource.Options{StartTimeout: 10 * time.Minute, ListTimeout: 10 * time.Minute}
}

// ready connects one server, named s, that must work.
func ready(tb testing.TB, server mcpsource.Server) *mcpsource.Set {
	tb.Helper()
	set := connect(tb, servers{"s": server}, nil)
	if status := set.Status()[0]; status.Err != nil {
		tb.Fatal(status)
	}
	return set
}

// eventually waits for what happens in the background. Its limit only ends a test that has failed.
func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !happened(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never happened: %s", what)
		}
	}
}

func ids(c *catalog.Catalog) (all []string) {
	for e := range c.All() {
		all = append(all, e.ID())
	}
	return all
}

func lacks(t *testing.T, got any, unwanted string) {
	t.Helper()
	if strings.Contains(fmt.Sprint(got), unwanted) {
		t.Errorf("%q appears in: %v", unwanted, got)
	}
}

func call(ctx context.Context, set *mcpsource.Set, id, arguments string) (catalog.Result, error) {
	e := set.Catalog().Lookup(id)
	if e == nil {
		return catalog.Result{}, fmt.Errorf("no tool %s in %v", id, set.Status())
	}
	return e.Call(ctx, json.RawMessage(arguments))
}

// text makes a call that must succeed, and returns its text parts.
func text(t *testing.T, set *mcpsource.Set, id, arguments string) string {
	t.Helper()
	result, err := call(t.Context(), set, id, arguments)
	if err != nil || result.IsError {
		t.Fatalf("%s: %+v, %v", id, result, err)
	}
	var texts []string
	for _, part := range result.Parts {
		texts = append(texts, part.Text)
	}
	return strings.Join(texts, "\n")
}

// An sdkServer is a server of the official SDK, with two tools to a page.
type sdkServer struct{ *mcp.Server }

func newServer(tools ...string) sdkServer {
	s := sdkServer{mcp.NewServer(&mcp.Implementation{Name: "test"}, &mcp.ServerOptions{PageSize: 2})}
	for _, name := range tools {
		s.add(name, "Does "+name+".", func(context.Context, *mcp.CallToolRequest) string { return "did " + name })
	}
	return s
}

// add adds or replaces a read-only tool.
func (s sdkServer) add(name, description string, run func(context.Context, *mcp.CallToolRequest) string) {
	tool := &mcp.Tool{Name: name, Description: description, InputSchema: json.RawMessage(`{"type":"object"}`), Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}
	s.AddTool(tool, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: run(ctx, req)}}}, nil
	})
}

// addBlocking adds a tool named block, which runs until it is cancelled.
func (s sdkServer) addBlocking() (started, cancelled chan struct{}) {
	started, cancelled = make(chan struct{}, 8), make(chan struct{}, 8)
	s.add("block", "", func(ctx context.Context, _ *mcp.CallToolRequest) string {
		started <- struct{}{}
		<-ctx.Done()
		cancelled <- struct{}{}
		return ""
	})
	return started, cancelled
}

// A plug connects to a server in this process, and can be pulled.
type plug struct {
	serve func(io.ReadWriteCloser)

	mu     sync.Mutex
	pulled bool
	conns  []net.Conn
}

func (s sdkServer) plug() *plug {
	return &plug{serve: func(conn io.ReadWriteCloser) {
		_ = s.Run(context.Background(), &mcp.IOTransport{Reader: conn, Writer: conn})
	}}
}

func (p *plug) server() mcpsource.Server {
	return mcpsource.Server{Transport: func(context.Context) (mcp.Transport, error) {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.pulled {
			return nil, net.ErrClosed
		}
		ours, theirs := net.Pipe()
		p.conns = append(p.conns, theirs)
		go p.serve(theirs)
		return &mcp.IOTransport{Reader: ours, Writer: ours}, nil
	}}
}

func (p *plug) pull() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pulled = true
	for _, conn := range p.conns {
		conn.Close()
	}
}

func (p *plug) restore() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pulled = false
}

type request struct {
	ID     json.RawMessage
	Method string
	Params struct {
		Cursor       *string
		RequestState string
	}
}

// A script plays a server of the 2025 protocol byte for byte. It answers
// tools/list and tools/call with a result, or with "" for silence. It may put a
// notification of change ahead of that.
type script func(req request, announce func()) (result string)

func (s script) answer(req request, send func(message string)) {
	member := `"error":{"code":-32601,"message":"no such method"}`
	switch {
	case req.ID == nil:
		return
	case req.Method == "initialize":
		member = `"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{"listChanged":true}},"serverInfo":{"name":"script","version":"1"}}`
	case strings.HasPrefix(req.Method, "tools/"):
		result := s(req, func() { send(`{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`) })
		if result == "" {
			return
		}
		member = `"result":` + result
	}
	send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,%s}`, req.ID, member))
}

func (s script) serve(in io.Reader, out io.Writer) {
	for lines := bufio.NewScanner(in); lines.Scan(); {
		var req request
		if json.Unmarshal(lines.Bytes(), &req) == nil {
			s.answer(req, func(message string) { fmt.Fprintln(out, message) })
		}
	}
}

func (s script) plug() *plug {
	return &plug{serve: func(conn io.ReadWriteCloser) { s.serve(conn, conn) }}
}

// fixed lists these tools, and answers every call with result.
func fixed(tools, result string) script {
	return func(req request, _ func()) string {
		if req.Method == "tools/list" {
			return `{"tools":[` + tools + `]}`
		}
		return result
	}
}
