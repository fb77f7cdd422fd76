package clients

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/internal/plain"
)

// pythonVariable names an interpreter that has the packages in .ci/requirements.txt.
const pythonVariable = "TOOLCRIB_PYTHON"

func TestPythonThroughTheProxy(t *testing.T) {
	python := os.Getenv(pythonVariable)
	if python == "" {
		t.Skip(pythonVariable + " is not set")
	}
	command := filepath.Join(t.TempDir(), "toolcrib.exe")
	build := exec.CommandContext(t.Context(), "go", "build", "-o", command, "./cmd/toolcrib")
	build.Dir = ".."
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for _, c := range []struct {
		client, path, mode string
		cacheKept          bool
	}{
		{"openai-chat", "/v1", "", appends},
		{"openai-responses", "/v1", "positional", keepsCache}, // This mode is the default only at api.openai.com.
		{"openai-agents", "/v1", "positional", appends},       // The proxy knows that this client cannot do that mode.
		{"anthropic", "", "", keepsCache},
	} {
		t.Run(c.client, func(t *testing.T) {
			prove(t, c.cacheKept, func(a *app) string {
				url := startProxy(a, command, "--upstream", a.url+c.path, "--mode="+c.mode)
				return runPython(a, python, c.client, url)
			})
		})
	}
}

// startProxy returns the base URL of a proxy that runs until the test ends.
func startProxy(a *app, command string, flags ...string) string {
	proxy := exec.CommandContext(a.Context(), command, append([]string{"proxy"}, flags...)...)
	proxy.Stderr = a.Output()
	stdout, err := proxy.StdoutPipe()
	a.check(err)
	a.check(proxy.Start())
	a.Cleanup(func() { _ = proxy.Wait() }) // Its error only says that the end of the test has killed it.
	url, err := bufio.NewReader(stdout).ReadString('\n')
	a.check(err)
	return strings.TrimSpace(url)
}

func runPython(a *app, python, client, url string) string {
	agent := exec.CommandContext(a.Context(), python, filepath.Join("python", "agent.py"), client)
	agent.Env = append(os.Environ(), "OPENAI_AGENTS_DISABLE_TRACING=1", "OTEL_SDK_DISABLED=true", "NO_PROXY=127.0.0.1")
	agent.Stdin = strings.NewReader(plain.JSON(map[string]any{"url": url, "stream": a.stream, "tools": a.tools, "question": question, "result": wantedResult}))
	agent.Stderr = a.Output()
	output, err := agent.Output()
	a.check(err)
	var outcome struct {
		Answer string
		Log    []string
	}
	a.decode(string(output), &outcome)
	a.log = outcome.Log
	return outcome.Answer
}
