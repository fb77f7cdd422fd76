package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/testserver"
)

// A runningProxy is the command in a process of its own.
type runningProxy struct {
	*shell
	cmd  *exec.Cmd
	base string
	log  bytes.Buffer // It may be read once the process has ended.
}

func startProxy(sh *shell, flags string) *runningProxy {
	p := &runningProxy{shell: sh, cmd: sh.command("proxy " + flags)}
	p.cmd.Stderr = &p.log
	stdout, err := p.cmd.StdoutPipe()
	sh.must(err)
	sh.must(p.cmd.Start())
	sh.Cleanup(p.kill)
	line, err := bufio.NewReader(stdout).ReadString('\n')
	sh.must(err)
	p.base = strings.TrimSpace(line)
	return p
}

// kill ignores errors, since the process may have ended, and otherwise ends with one.
func (p *runningProxy) kill() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
}

// post sends a request to a path under the base URL, with these names and values in its header.
func (p *runningProxy) post(path, body string, header ...string) (status int, answer string) {
	p.Helper()
	req, err := http.NewRequestWithContext(p.Context(), http.MethodPost, p.base+path, strings.NewReader(body))
	p.must(err)
	for i := 0; i < len(header); i += 2 {
		req.Header.Set(header[i], header[i+1])
	}
	req.Host = req.Header.Get("Host")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		p.Fatal(err)
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	p.must(err)
	return resp.StatusCode, string(data)
}

// chatWithManyTools is a request whose message is served by the tool shop__refund.
func chatWithManyTools(message string) string {
	const tool = `{"type":"function","function":{"name":%q,"description":%q,"parameters":{"type":"object"}}}`
	tools := fmt.Sprintf(tool, "shop__refund", "Refund an order.")
	for i := range 200 {
		tools += "," + fmt.Sprintf(tool, fmt.Sprint("plant__gauge", i), "Read a gauge.")
	}
	return fmt.Sprintf(`{"model":"gpt-4.1","messages":[{"role":"user","content":%q}],"tools":[%s]}`, message, tools)
}

func sayOK(bindertest.Prompt) bindertest.Reply { return bindertest.Say("OK.") }

func TestProxyHoldsToolsBackAndPrintsNoKeyOrMessage(t *testing.T) {
	t.Parallel()
	for flags, want := range map[string][]string{
		"--pin plant__gauge7":         {"request_tools", "plant__gauge7", "shop__refund"},
		"--no-preload":                {"request_tools"},
		"--hide plant/* --no-preload": {"request_tools", "shop__refund"},
		"--tuning tuning.yaml":        {"request_tools", "plant__gauge9", "shop__refund"},
	} {
		sh, provider := newShell(t), testserver.Start(t, sayOK, nil)
		sh.write("tuning.yaml", "version: 1\ntools:\n  plant/gauge9:\n    aliases: [private_one]\n")
		p := startProxy(sh, "--upstream "+provider.URL+"/v1/ "+flags)
		status, answer := p.post("/chat/completions?key=secret", chatWithManyTools("Refund an order. Use private_one."), "Authorization", "Bearer secret")
		p.kill()
		if status != http.StatusOK || !strings.HasPrefix(p.base, "http://127.0.0.1:") {
			t.Fatalf("%s answered %d: %s", p.base, status, answer)
		}
		sent := provider.Exchanges()[0]
		if diff := cmp.Diff(append(want, "/v1/chat/completions", "Bearer secret"), append(sent.Prompt.ToolNames(), sent.Path, sent.Header.Get("Authorization"))); diff != "" {
			t.Errorf("with %s, the provider got (-want +got):\n%s", flags, diff)
		}
		log := p.log.String()
		testkit.Contains(t, log, fmt.Sprintf("gpt-4.1 on chat, append mode: %d of 201 tools, %d of ", len(want), len(sent.Body)), "saved 9")
		if strings.Contains(log, "secret") || strings.Contains(log, "private") {
			t.Errorf("the proxy printed %q", log)
		}
	}
}

func TestProxyServesOnlyThisMachineAndOnlyItsUpstream(t *testing.T) {
	t.Parallel()
	provider := testserver.Start(t, sayOK, nil)
	p := startProxy(newShell(t), "--upstream "+provider.URL+"/v1")
	const path = "/chat/completions"
	for _, c := range []struct {
		path, header, value string
		want                int
	}{
		{path, "Host", "localhost:80", http.StatusOK},
		{path, "Origin", "http://localhost:3000", http.StatusOK},
		{path, "Host", "rebound.example", http.StatusForbidden},
		{path, "Origin", "https://page.example", http.StatusForbidden},
		{path, "Origin", "null", http.StatusForbidden},
		{path, "Sec-Fetch-Site", "cross-site", http.StatusForbidden},
		{"/%2e%2e/admin", "Accept", "*/*", http.StatusBadRequest},
	} {
		before := len(provider.Exchanges())
		status, _ := p.post(c.path, chatWithManyTools("Hello."), c.header, c.value)
		if forwarded := len(provider.Exchanges()) > before; status != c.want || forwarded != (c.want == http.StatusOK) {
			t.Errorf("%+v: status %d, forwarded %v", c, status, forwarded)
		}
	}

	p.base = strings.TrimSuffix(p.base, "/v1")
	p.post(path, chatWithManyTools("Hello."))
	if got := provider.Exchanges()[2].Path; got != "/v1"+path {
		t.Errorf("a path outside the upstream's went to %s", got)
	}
	provider.Close()
	status, answer := p.post(path+"?key=secret", chatWithManyTools("Hello."))
	if status != http.StatusBadGateway || !strings.Contains(answer, `"message":"toolcrib proxy: `) || strings.Contains(answer, "secret") {
		t.Errorf("with the upstream down, the answer is %d: %s", status, answer)
	}
}

func TestProxyStreamsAndLetsAReplyFinishWhenItIsStopped(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("a process cannot be sent an interrupt")
	}
	goOn := make(chan struct{})
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "data: first\n")
		_ = http.NewResponseController(w).Flush() // The client would wait for ever if it failed.
		select {
		case <-goOn:
			fmt.Fprint(w, "data: last\n")
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(provider.Close)
	p := startProxy(newShell(t), "--upstream "+provider.URL)
	resp, err := http.Post(p.base+"/chat/completions", "application/json", strings.NewReader(chatWithManyTools("Hello.")))
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	stream := bufio.NewReader(resp.Body)
	first, err := stream.ReadString('\n')
	p.must(err)

	p.must(p.cmd.Process.Signal(os.Interrupt))
	close(goOn)
	rest, err := io.ReadAll(stream)
	p.must(err)
	testkit.Contains(t, first+string(rest), "data: first\ndata: last\n")
	p.must(p.cmd.Wait())
}

func TestProxySaysWhatIsWrongWithItsSetUp(t *testing.T) {
	t.Parallel()
	provider := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(provider.Close)
	p := startProxy(newShell(t), "--listen 0 --pin shop__refnud,shop/refund --hide plant/*,nothing* --upstream "+provider.URL+"/v1")
	for range 2 {
		p.post("/v1/chat/completions?key=secret", chatWithManyTools("Hello."))
	}
	p.kill()
	testkit.Contains(t, p.base, "http://127.0.0.1:")
	testkit.Contains(t, p.log.String(), `names "shop__refnud"`, `names "nothing*"`, "the upstream answered 404 to POST /v1/v1/chat/completions\n")
	testkit.Equal(t, strings.Count(p.log.String(), "warning:"), 2, "warnings")

	p = startProxy(newShell(t), "--hide plnat/* --upstream "+provider.URL)
	p.post("/chat/completions", chatWithManyTools("Hello."))
	p.kill()
	testkit.Contains(t, p.log.String(), "passed through: ", `no tool to pin or hide matches ["plnat/*"]`)
}

func TestProxyNamesAWrongFlag(t *testing.T) {
	t.Parallel()
	const upstream = "--upstream http://127.0.0.1/v1 "
	sh := newShell(t)
	for flags, want := range map[string]string{
		"":                        "--upstream",
		"--upstream 127.0.0.1/v1": "http or https URL",
		"--upstream http://u:secret@127.0.0.1/v1": "holds no key",
		upstream + "--mode dispatch":              "not offered",
		upstream + "--listen localhost":           "a host and a port",
		upstream + "--preload-threshold 2":        "between 0 and 1",
	} {
		_, log := sh.run(exitUsage, "proxy "+flags)
		if testkit.Contains(t, log, want); strings.Contains(log, "secret") {
			t.Errorf("the error repeats a password: %s", log)
		}
	}
}

func TestProxyAdvisesOnceAndPrintsItsTotals(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("a process cannot be sent an interrupt")
	}
	provider := testserver.Start(t, sayOK, nil)
	p := startProxy(newShell(t), "--upstream "+provider.URL+"/v1")
	health, err := http.Get(strings.TrimSuffix(p.base, "/v1") + "/healthz")
	p.must(err)
	p.must(health.Body.Close())
	testkit.Equal(t, health.StatusCode, http.StatusOK, "health")

	const lostSearch = `{"role":"assistant","tool_calls":[{"id":"c","type":"function","function":{"name":"invalid","arguments":"{\"tool\":\"request_tools\"}"}}]},` +
		`{"role":"tool","tool_call_id":"c","content":"No."}],"tools"`
	body := chatWithManyTools("Hello.")
	lost := strings.Replace(body, `],"tools"`, ","+lostSearch, 1)
	for _, request := range []string{body, body, lost, lost} {
		p.post("/chat/completions", request)
	}
	p.must(p.cmd.Process.Signal(os.Interrupt))
	p.must(p.cmd.Wait())

	first := provider.Exchanges()[0]
	testkit.Equal(t, strings.Count(p.log.String(), "give it a tool of that name"), 1, "pieces of advice")
	testkit.Contains(t, p.log.String(),
		fmt.Sprintf("rewritten 2, passed through 2, searches 0; %d of %d bytes", 2*len(first.Body)+2*len(lost), 2*len(body)+2*len(lost)),
		fmt.Sprintf("%d input tokens, of which %d were cached (50%%)", 2*first.Usage.Input, first.Usage.Input))
}
