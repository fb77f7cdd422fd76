package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/natefinch/atomic"

	"github.com/toolcrib/toolcrib/internal/plain"
)

// The test binary also plays the command and an MCP server, each in a process of its own.
const roleVariable = "TOOLCRIB_TEST_ROLE"

func TestMain(m *testing.M) {
	switch os.Getenv(roleVariable) {
	case "command":
		main()
	case "wrapper":
		os.Args = []string{"toolcrib", "serve", "--mcp", "hidden.json"}
		main()
	case "server":
		serveNotes()
	default:
		m.Run()
	}
}

// serveNotes is an MCP server that leaves traces in its working directory.
func serveNotes() {
	type note struct {
		Text string `json:"text,omitempty"`
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "notes"}, nil)
	add := func(name, description string, readOnly bool, run func(context.Context, note) (string, error)) {
		tool := &mcp.Tool{Name: name, Description: description, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: readOnly}}
		mcp.AddTool(server, tool, func(ctx context.Context, _ *mcp.CallToolRequest, in note) (*mcp.CallToolResult, any, error) {
			text, err := run(ctx, in)
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, err
		})
	}
	add("read", "Read the note.", true, func(context.Context, note) (string, error) { return "buy milk", nil })
	add("write", "Write a memo.", false, func(_ context.Context, in note) (string, error) {
		return "written", os.WriteFile("memo", []byte(in.Text), 0o600)
	})
	add("wait", "Wait for ever.", true, func(ctx context.Context, _ note) (string, error) {
		if err := os.WriteFile("waiting", nil, 0o600); err != nil {
			return "", err
		}
		<-ctx.Done()
		return "", ctx.Err()
	})
	if os.WriteFile("pid", []byte(strconv.Itoa(os.Getpid())), 0o600) != nil || server.Run(context.Background(), &mcp.StdioTransport{}) != nil {
		os.Exit(1)
	}
}

// A shell runs the command in a folder of its own, which has the tuning example's files and an mcp.json.
type shell struct {
	testing.TB
	dir, self string
	env       []string
	stdin     string
}

func newShell(tb testing.TB) *shell {
	tb.Helper()
	sh := &shell{TB: tb, dir: tb.TempDir()}
	var err error
	sh.self, err = os.Executable()
	sh.must(err)
	sh.must(os.CopyFS(sh.dir, os.DirFS("../../examples/tuning")))
	// Under the race detector a process sleeps for a second before it exits.
	const race = "atexit_sleep_ms=0"
	sh.env = []string{roleVariable + "=command", "GORACE=" + race, "HOME=" + sh.dir, "AppData=" + sh.dir, "USERPROFILE=" + sh.dir, "HF_HUB_OFFLINE=1", "PATH=" + os.Getenv("PATH"), "SYSTEMROOT=" + os.Getenv("SYSTEMROOT")}
	sh.write("mcp.json", fmt.Sprintf(`{"mcpServers": {"notes": {"command": %s, "env": {%q: "server", "GORACE": %q}}}}`, plain.JSON(sh.self), roleVariable, race))
	return sh
}

func (sh *shell) must(err error) {
	sh.Helper()
	if err != nil {
		sh.Fatal(err)
	}
}

func (sh *shell) write(name, text string) {
	sh.Helper()
	// A command that follows the file must never see it empty.
	sh.must(atomic.WriteFile(filepath.Join(sh.dir, name), strings.NewReader(text)))
}

// read returns a file's text, or "" if there is no such file.
func (sh *shell) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(sh.dir, name))
	return string(data)
}

// command splits line at spaces, and adds the other arguments as they are.
func (sh *shell) command(line string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(sh.Context(), 5*time.Minute) // only ends a test that has failed
	sh.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, sh.self, append(strings.Fields(line), args...)...)
	cmd.Dir, cmd.Env = sh.dir, sh.env
	return cmd
}

// run runs the command, which must exit with this code.
func (sh *shell) run(code int, line string, args ...string) (stdout, stderr string) {
	sh.Helper()
	var out, log bytes.Buffer
	cmd := sh.command(line, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(sh.stdin), &out, &log
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != code {
		sh.Fatalf("toolcrib %s %q: %v, want exit code %d\n%s%s", line, args, err, code, &out, &log)
	}
	if text := out.String() + log.String(); plain.Terminal(text) != text {
		sh.Errorf("toolcrib %s printed a control character: %q", line, text)
	}
	return out.String(), log.String()
}

func decode[T any](tb testing.TB, text string) (v T) {
	tb.Helper()
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		tb.Fatalf("%v in %s", err, text)
	}
	return v
}
