package mcpsource_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/catalog/mcpsource"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

// childVariable makes the test binary a server.
const childVariable = "MCPSOURCE_TEST_CHILD"

func child(t testing.TB, mode string, args ...string) mcpsource.Server {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return mcpsource.Server{Command: self, Args: args, Env: map[string]string{childVariable: mode, "GORACE": "atexit_sleep_ms=0"}}
}

func runChild(mode string) {
	switch mode {
	case "fail":
		fmt.Fprint(os.Stderr, strings.Repeat("noise ", 100_000), "\x1b[31mkey ", os.Getenv("KEY"), " is wrong\n")
		os.Exit(3)
	case "quick":
		fixed(`{"name":"t"}`, `{"content":[{"type":"text","text":"done"}]}`).serve(os.Stdin, os.Stdout)
		return
	case "sloppy": // answers its first calls badly, and counts them all
		flawed, calls := unreadableResults(), 0
		script(func(req request, _ func()) string {
			if req.Method == "tools/list" {
				return `{"tools":[{"name":"t"}]}`
			} else if calls++; calls <= len(flawed) {
				return flawed[calls-1]
			}
			fmt.Println(`{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"about no request"}}`)
			fmt.Println(`{"jsonrpc":"2.0","method":"notifications/mess`)
			fmt.Printf(`sending {"jsonrpc":"2.0","id":%s,"result":{}}`+"\n", req.ID)
			return fmt.Sprintf(`{"content":[{"type":"text","text":"call %d"}]}`, calls)
		}).serve(os.Stdin, os.Stdout)
		return
	case "large":
		fixed(`{"name":"t"}`, `{"content":[{"type":"text","text":"`+strings.Repeat("x", 8<<20)+`"}]}`).serve(os.Stdin, os.Stdout)
		return
	case "hang up": // ends its output at a call, lives on until it is stopped, and does not start again
		if os.Mkdir("started", 0o700) != nil {
			return
		}
		script(func(req request, _ func()) string {
			if req.Method == "tools/call" {
				os.Stdout.Close()
			}
			return `{"tools":[{"name":"t"}]}`
		}).serve(os.Stdin, os.Stdout)
		time.Sleep(time.Hour)
	case "old", "terse": // unless initialize comes first, exits or gives an error with no ID
		in := bufio.NewReader(os.Stdin)
		if first, _ := in.ReadString('\n'); strings.Contains(first, `"initialize"`) {
			fixed(`{"name":"a"}`, "").serve(io.MultiReader(strings.NewReader(first), in), os.Stdout)
		} else if mode == "terse" {
			fmt.Println(`{"jsonrpc":"2.0","id":null,"error":{"code":-32600,"message":"not initialized"}}`)
			_, _ = io.Copy(io.Discard, in)
		}
		return
	case "cling": // holds a connection to the test until it is killed
		signal.Ignore(syscall.SIGTERM)
		if conn, err := net.Dial("tcp", os.Args[1]); err == nil {
			_, _ = io.Copy(io.Discard, conn)
		}
		return
	case "parent": // connects to a server that ignores the end of its input, and never closes the set
		_, _ = mcpsource.Connect(context.Background(), servers{"s": {Command: os.Args[0], Args: os.Args[1:], Env: map[string]string{childVariable: "deaf"}}}, nil)
		fmt.Println("connected")
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	case "npx", "deaf":
		cmd := exec.Command(os.Args[0], os.Args[1])
		cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), childVariable+"=cling"), os.Stdout, os.Stderr
		if cmd.Start() != nil {
			return
		}
		if mode == "deaf" {
			signal.Ignore(syscall.SIGTERM)
			defer func() { _ = cmd.Wait() }()
		}
	}
	fmt.Println("Starting...\n\n{\"level\":\"info\"}\r")
	server := newServer()
	server.add("env", "", func(context.Context, *mcp.CallToolRequest) string { return strings.Join(os.Environ(), "\n") })
	server.add("args", "", func(context.Context, *mcp.CallToolRequest) string { return strings.Join(os.Args[1:], "|") })
	server.add("read", "", func(context.Context, *mcp.CallToolRequest) string {
		data, _ := os.ReadFile("note")
		return string(data)
	})
	server.add("pid", "", func(context.Context, *mcp.CallToolRequest) string { return fmt.Sprint(os.Getpid()) })
	server.add("die", "", func(context.Context, *mcp.CallToolRequest) string { os.Exit(7); return "" })
	_ = server.Run(context.Background(), new(mcp.StdioTransport))
}

func TestProcessGetsItsOwnSettingsAndNoneOfTheAppsKeys(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "the-apps-key")
	server := child(t, "serve", "a b", "$HOME;")
	server.Env["OWN"], server.Dir = "own-value", t.TempDir()
	if err := os.WriteFile(filepath.Join(server.Dir, "note"), []byte("here"), 0o600); err != nil {
		t.Fatal(err)
	}
	set := ready(t, server)
	env := text(t, set, "s/env", "{}")
	testkit.Contains(t, env, "OWN=own-value", "PATH=")
	lacks(t, env, "the-apps-key")
	testkit.Equal(t, text(t, set, "s/args", "{}"), "a b|$HOME;", "arguments")
	testkit.Equal(t, text(t, set, "s/read", "{}"), "here", "file in the working directory")
}

func TestCommandIsFoundOnTheServersOwnPath(t *testing.T) {
	server := child(t, "serve")
	server.Env["PATH"], server.Command = filepath.Split(server.Command)
	testkit.Equal(t, ready(t, server).Catalog().Len(), 5, "tools")
}

func TestProcessThatCannotStartSaysWhy(t *testing.T) {
	failing, misplaced := child(t, "fail"), child(t, "serve")
	failing.Env["KEY"], misplaced.Dir = "hunter2-key", filepath.Join(t.TempDir(), "absent")
	status := connect(t, servers{"a": failing, "b": {Command: "toolcrib-no-such-program"}, "c": {Command: "toolcrib-no-such-program -y x"}, "d": misplaced}, nil).Status()
	testkit.Contains(t, status[0].Err, "exit status 3", "key [hidden] is wrong")
	lacks(t, status[0].Err, "\x1b")
	testkit.Equal(t, len(status[0].String()) < 1500, true, "short")
	testkit.Contains(t, status[1].Err, "toolcrib-no-such-program", "not found")
	testkit.Contains(t, status[2].Err, "its arguments in args")
	testkit.Contains(t, status[3].Err, "working directory")
}

// echoed returns the error of a server that says these words as it fails.
func echoed(t *testing.T, server mcpsource.Server, words string) error {
	t.Helper()
	server.Command, server.Transport = "", func(context.Context) (mcp.Transport, error) { return nil, errors.New(words) }
	return connect(t, servers{"s": server}, nil).Status()[0].Err
}

func TestSecretInsideAValueOrAnArgumentIsHidden(t *testing.T) {
	const said, want = "db.example refused hunter2@x", "db.example refused [hidden]"
	for _, value := range []string{
		`{"Authorization": "Bearer hunter2@x", "Version": "1"}`, `{"a":[{"token":"hunter2@x"}]}`,
		"postgresql://app:hunter2%40x@db.example/x", "redis://:hunter2@x@db.example:1", "https://hunter2%40x@db.example",
		"https://db.example?a=1&api_key=hunter2%40x&b=2", "Host=db.example;Password=hunter2@x;", "Authorization: Bearer hunter2@x",
	} {
		testkit.Contains(t, echoed(t, mcpsource.Server{Env: map[string]string{"K": value}}, said), want)
		testkit.Contains(t, echoed(t, mcpsource.Server{Args: []string{value}}, said), want)
	}
	testkit.Contains(t, echoed(t, mcpsource.Server{Env: map[string]string{"K": `{"X-Any":["hunter2\u0040x"]}`}}, said), want)
	testkit.Contains(t, echoed(t, mcpsource.Server{Args: []string{"--host", "db.example", "--api-key", "hunter2@x"}}, said), want)
}

func TestAnyArgumentMayBeASecret(t *testing.T) {
	for _, args := range [][]string{
		{"--pat", "hunter2-x"}, {"--pat=hunter2-x"}, {"-k", "hunter2-x"}, {"-phunter2-x"}, {"hunter2-x"}, {"-e", "PAT=hunter2-x"}, {"-u", "me:hunter2-x"},
		{"--header", "X-Team: hunter2-x"}, {`{"pat":"hunter2-x"}`}, {"https://db.example/s/hunter2-x/mcp"}, {"--url=https://db.example?k=hunter2-x"},
	} {
		const public = "@scope/server-db@1.2 mcp-server-git --verbose db.example"
		server := mcpsource.Server{Args: append([]string{"-y", "@scope/server-db@1.2", "mcp-server-git", "--verbose"}, args...)}
		testkit.Contains(t, echoed(t, server, public+" refused hunter2-x"), public+" refused [hidden]")
	}
	testkit.Contains(t, echoed(t, mcpsource.Server{Env: map[string]string{"URL": "https://db.example/hunter2-x"}}, "no key hunter2-x"), "no key [hidden]")
}

func TestPathFromAVariableIsNotHiddenButAKeyIs(t *testing.T) {
	notes := t.TempDir()
	absent := filepath.Join(t.TempDir(), "my notes")
	t.Setenv("NOTES", notes)
	t.Setenv("ABSENT", absent)
	t.Setenv("KEY", "/hunter2/key")
	t.Setenv("SHORT_KEY", "/hunter2")
	got, _ := readConfig(t, `{"servers": {"s": {"command": "x", "args": ["${NOTES:-.}", "${ABSENT}", "${KEY}", "${SHORT_KEY}"]}}}`)
	paths := "not in " + notes + " or " + absent
	testkit.Contains(t, echoed(t, got["s"], paths+" /hunter2/key /hunter2"), paths+" [hidden] [hidden]")
}

func TestOldServerThatBalksAtDiscoveryIsGreetedTheOldWay(t *testing.T) {
	for _, mode := range []string{"old", "terse"} {
		testkit.Equal(t, ids(ready(t, child(t, mode)).Catalog()), []string{"s/a"}, mode)
	}
}

func TestProcessThatDiesIsStartedAgain(t *testing.T) {
	t.Parallel()
	reports := make(chan mcpsource.Status, 100)
	set := connect(t, servers{"s": child(t, "serve", "x")}, &mcpsource.Options{Report: func(s mcpsource.Status) { reports <- s }})
	<-reports
	_, err := call(t.Context(), set, "s/die", "{}")
	testkit.Equal(t, errors.Is(err, catalog.ErrOutcomeUnknown), true, "outcome unknown")
	testkit.Contains(t, (<-reports).Err, "exit status 7")
	testkit.Equal(t, <-reports, mcpsource.Status{Name: "s", Tools: 5}, "the next report")
	testkit.Equal(t, text(t, set, "s/args", "{}"), "x", "result")

	// With no call in flight, only the connection's end tells of it.
	pid := testkit.Must(strconv.Atoi(text(t, set, "s/pid", "{}")))
	testkit.Check(t, set.Refresh(t.Context()))
	testkit.Check(t, testkit.Must(os.FindProcess(pid)).Kill())
	testkit.Contains(t, (<-reports).Err, "the process ended")
}

func TestCallAfterAProcessHasHungUpWasNotMade(t *testing.T) {
	t.Parallel()
	server := child(t, "hang up")
	server.Dir = t.TempDir()
	set := ready(t, server)
	_, err := call(t.Context(), set, "s/t", "{}")
	testkit.Equal(t, errors.Is(err, catalog.ErrOutcomeUnknown), true, "the outcome of the first is unknown")
	_, err = call(t.Context(), set, "s/t", "{}")
	testkit.Contains(t, err, "the call was not made")
}

func TestProcessesThatTakeTurnsWithLargeResultsAllAnswerAndKeepNone(t *testing.T) {
	all := servers{}
	for i := range 6 {
		all[fmt.Sprint("s", i)] = child(t, "large")
	}
	set := connect(t, all, patient())
	held := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	before := held()
	var calls sync.WaitGroup
	for name := range all {
		calls.Go(func() {
			_, err := call(t.Context(), set, name+"/t", "{}")
			testkit.Equal(t, err, nil, "error")
		})
	}
	calls.Wait()
	eventually(t, "the results are freed", func() bool { return held()-before < 8<<20 })
}

func unreadableResults() []string {
	return []string{`{"structuredContent":{"mean":NaN}}`, `{"a":` + strings.Repeat("[", 1500) + strings.Repeat("]", 1500) + `}`, `{"a":"` + strings.Repeat("x", 64<<20) + `"}`}
}

func TestBadLineFromAProcessCostsOnlyTheCallThatItAnswers(t *testing.T) {
	t.Parallel()
	set := connect(t, servers{"s": child(t, "sloppy")}, patient()) // A listing waits behind the long line.
	for _, reason := range []string{"not JSON", "nests too deeply", "longer than the limit"} {
		_, err := call(t.Context(), set, "s/t", "{}")
		testkit.Contains(t, err, reason)
		testkit.Equal(t, errors.Is(err, catalog.ErrOutcomeUnknown), true, "outcome unknown")
	}
	testkit.Equal(t, text(t, set, "s/t", "{}"), "call 4", "from the same process")
}

func TestNoGrandchildOutlivesTheSetOrTheApp(t *testing.T) {
	t.Parallel()
	var modes sync.WaitGroup // They only wait, so they need none of the few places that t.Parallel has.
	defer modes.Wait()
	for _, mode := range []string{"npx", "deaf", "parent"} {
		modes.Go(func() { t.Run(mode, func(t *testing.T) { checkGrandchildEnds(t, mode) }) })
	}
}

func checkGrandchildEnds(t *testing.T, mode string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	var end func() error
	if server := child(t, mode, listener.Addr().String()); mode == "parent" {
		end = startApp(t, server).Kill
	} else {
		end = ready(t, server).Close
	}
	conn, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	testkit.Equal(t, end(), nil, "error")
	_ = conn.SetReadDeadline(time.Now().Add(time.Minute))
	if _, err := conn.Read(make([]byte, 1)); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("the grandchild is still running")
	}
}

// startApp runs the test binary as an app, and waits until it has connected to its server.
func startApp(t *testing.T, app mcpsource.Server) *os.Process {
	cmd := exec.Command(app.Command, app.Args...)
	cmd.Env = append(os.Environ(), childVariable+"=parent")
	_, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	line, _ := bufio.NewReader(out).ReadString('\n')
	testkit.Equal(t, line, "connected\n", "the app's output")
	return cmd.Process
}
