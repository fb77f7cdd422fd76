package apps

import (
	"bufio"
	"context"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

const apiKey = "not-a-key"

// An app is a coding agent or a framework, in one configuration.
type app struct {
	name string
	// doors are those that it is run through, after it has run without toolcrib.
	doors []door
	// prefix is what it puts before the name of one of the server's tools.
	prefix string
	// edit returns the calls to its own tools that turn red into blue in a file.
	edit func(path string) []bindertest.Call
	// configure gives it the base URL, the MCP server and a rule that denies one tool, as its user would.
	configure func(*run)
	// converse gives it each prompt, in one conversation.
	converse func(r *run, prompts []string)
	// setup is its name for toolcrib setup.
	setup string
	// keepsPrefix says that its protocol can add a tool and keep the cache.
	keepsPrefix bool
	// defers says that it holds MCP tools back by itself, so that there is nothing to save.
	defers bool
}

type door string

const (
	direct door = "direct"
	proxy  door = "proxy"
	serve  door = "serve"
)

// A run is one conversation of an app's through one door.
type run struct {
	*testing.T
	app
	door door
	// url is where the app sends its requests, without a path.
	url string
	// home and project are fresh folders, and env is the app's whole environment.
	home, project string
	env           []string
	provider      *bindertest.Server
}

func newRun(t *testing.T, a app, d door) *run {
	installed, root := os.Getenv(appsVariable), t.TempDir()
	r := &run{T: t, app: a, door: d, home: filepath.Join(root, "home"), project: filepath.Join(root, "project")}
	path := []string{filepath.Dir(os.Getenv(commandVariable)), installed + "/bin", installed + "/node_modules/.bin", installed + "/venv/bin", "/usr/bin", "/bin"}
	r.env = []string{"HOME=" + r.home, "TMPDIR=" + root, "PATH=" + strings.Join(path, ":")}
	r.write(r.notes(), "The colour is red.\n")
	r.write(r.callLog(), "")

	r.provider = bindertest.NewServer(r.model, nil)
	t.Cleanup(r.provider.Close)
	if r.url = r.provider.URL; d == proxy {
		r.startProxy()
	}
	a.configure(r)
	if d == serve {
		t.Log(r.exec("toolcrib", "setup", a.setup))
	}
	return r
}

func (r *run) notes() string   { return filepath.Join(r.project, "notes.txt") }
func (r *run) callLog() string { return filepath.Join(r.home, "calls") }
func (r *run) listing() string { return filepath.Join(testkit.Shared(r), "catalogs", "github.json") }

// server returns the command line of the MCP server.
func (r *run) server() []string {
	return []string{testkit.Must(os.Executable()), serverArgument, r.listing(), r.callLog()}
}

func (r *run) write(path, text string) {
	testkit.Check(r, os.MkdirAll(filepath.Dir(path), 0o700))
	testkit.Check(r, os.WriteFile(path, []byte(text), 0o600))
}

// command returns a program of the app's path, in the app's environment.
func (r *run) command(ctx context.Context, line ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "env", slices.Concat([]string{"-i"}, r.env, line)...)
	cmd.Dir, cmd.WaitDelay = r.project, 10*time.Second
	return cmd
}

// exec runs a program that must succeed, and returns what it printed.
func (r *run) exec(line ...string) string {
	r.Helper()
	ctx, cancel := context.WithTimeout(r.Context(), 2*time.Minute)
	defer cancel()
	output, err := r.command(ctx, line...).CombinedOutput()
	if err != nil {
		r.Fatalf("%s: %v\n%s", line[0], err, output[max(len(output)-2000, 0):])
	}
	return string(output)
}

// startProxy puts the proxy before the provider until the test ends, and waits until it is healthy.
func (r *run) startProxy() {
	line := []string{"toolcrib", "proxy", "--upstream", r.url, "--listen", "127.0.0.1:0"}
	if r.keepsPrefix {
		line = append(line, "--mode", "positional") // On Responses, that is the default only at api.openai.com.
	}
	cmd := r.command(r.Context(), line...)
	cmd.Stderr = r.Output()
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	stdout := testkit.Must(cmd.StdoutPipe())
	testkit.Check(r, cmd.Start())
	r.Cleanup(func() { _ = cmd.Wait() }) // Its error only says that the end of the test has stopped it.
	r.url = strings.TrimSpace(testkit.Must(bufio.NewReader(stdout).ReadString('\n')))
	health, err := http.Get(r.url + "/healthz")
	testkit.Check(r, err)
	testkit.Check(r, health.Body.Close())
}
