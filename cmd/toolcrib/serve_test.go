package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/cmd/toolcrib/internal/private"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/encodertest"
)

// A served is a running "toolcrib serve", with a client that is connected to it.
type served struct {
	*shell
	cmd    *exec.Cmd
	log    string // It is the name of the file that gets standard error.
	url    string
	token  string // It is the one that the command printed.
	client *mcp.ClientSession
}

func (sh *shell) prepareServe(flags string, args ...string) *served {
	log, err := os.CreateTemp(sh.dir, "log")
	sh.must(err)
	sh.Cleanup(func() { log.Close() })
	s := &served{shell: sh, cmd: sh.command("serve "+flags, args...), log: filepath.Base(log.Name())}
	s.cmd.Stderr = log
	return s
}

// serve runs the command on standard input and output. The client fails at any output that is not protocol.
func (sh *shell) serve(opts *mcp.ClientOptions, flags string, args ...string) *served {
	s := sh.prepareServe(flags, args...)
	s.connect(&mcp.CommandTransport{Command: s.cmd, TerminateDuration: time.Minute}, opts)
	return s
}

// serveHTTP runs the command on a free loopback port, and connects no client.
func (sh *shell) serveHTTP(flags string) *served {
	s := sh.prepareServe(flags + " --http 127.0.0.1:0")
	sh.must(s.cmd.Start())
	sh.Cleanup(func() { _ = s.cmd.Wait() })
	s.awaitLog("the client's entry")
	s.awaitReady() // A server that is still starting would write in the folder while the test's end removes it.
	s.url = regexp.MustCompile(`http://127\S+`).FindString(sh.read(s.log))
	s.token = strings.TrimPrefix(regexp.MustCompile(`Bearer \w+`).FindString(sh.read(s.log)), "Bearer ")
	return s
}

// RoundTrip sends a request with the token.
func (s *served) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+s.token)
	return http.DefaultTransport.RoundTrip(r)
}

func (s *served) overHTTP() mcp.Transport {
	return &mcp.StreamableClientTransport{Endpoint: s.url, HTTPClient: &http.Client{Transport: s}}
}

func (s *served) connect(transport mcp.Transport, opts *mcp.ClientOptions) {
	s.Helper()
	client, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, opts).Connect(s.Context(), transport, nil)
	if err != nil {
		s.Fatal(err, s.read(s.log))
	}
	s.client = client
	s.Cleanup(func() { _ = client.Close() })
}

func (s *served) eventually(what string, holds func() bool) {
	s.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("waited in vain for %s:\n%s", what, s.read(s.log))
		}
	}
}

func (s *served) awaitLog(text string) {
	s.Helper()
	s.eventually(text, func() bool { return strings.Contains(s.read(s.log), text) })
}

// awaitReady returns once the servers have started, which on a busy machine may take longer than a request waits.
func (s *served) awaitReady() { s.Helper(); s.awaitLog("tools behind request_tools") }

// call returns the text of a call's result.
func (s *served) call(name, arguments string) (text string) {
	s.Helper()
	result, err := s.client.CallTool(s.Context(), &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(arguments)})
	s.must(err)
	for _, block := range result.Content {
		text += block.(*mcp.TextContent).Text
	}
	return text
}

func (s *served) search(operation string) string {
	return s.call("request_tools", plain.JSON(object{"operation": operation}))
}

func (s *served) use(tool string) string {
	return s.call("call_tool", `{"name":"`+tool+`","arguments":{"text":"hi"}}`)
}

func (s *served) lists(tool string) bool {
	list, err := s.client.ListTools(s.Context(), nil)
	s.must(err)
	return slices.ContainsFunc(list.Tools, func(t *mcp.Tool) bool { return t.Name == tool })
}

func answering(action string) *mcp.ClientOptions {
	return &mcp.ClientOptions{ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
		return &mcp.ElicitResult{Action: action}, nil
	}}
}

var accepting = answering("accept")

func TestServeListsTheSameToolsOnceASlowServerHasStarted(t *testing.T) {
	t.Parallel()
	bills := mcp.NewServer(&mcp.Implementation{Name: "bills"}, &mcp.ServerOptions{Instructions: "Household bills. Every amount is in pence."})
	bills.AddTool(&mcp.Tool{Name: "pay", Description: "Pay a bill.", InputSchema: object{"type": "object"}}, nil)
	bills.AddPrompt(&mcp.Prompt{Name: "budget"}, nil)
	endpoint, start := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return bills }, nil), make(chan struct{})
	slow := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { <-start; endpoint.ServeHTTP(w, r) }))
	t.Cleanup(slow.Close)
	sh := newShell(t)
	sh.write("slow.json", `{"mcpServers": {"bills": {"url": "`+slow.URL+`"}}}`)
	s := sh.serve(nil, "--mcp slow.json")
	first, err := s.client.ListTools(t.Context(), nil)
	close(start)
	sh.must(err)
	s.eventually("the server", func() bool { return strings.Contains(s.search("pay a bill"), "bills__pay") })
	testkit.Equal(t, testkit.Must(s.client.ListTools(t.Context(), nil)).Tools, first.Tools)
	testkit.Contains(t, first.Tools[0].Description, "bills")
	testkit.Contains(t, plain.JSON(testkit.Must(s.client.ListPrompts(t.Context(), nil))), "bills__budget")
}

func TestServeSearchesCallsAndAsks(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	s := sh.serve(nil, "--mcp mcp.json --pin notes/read --pin notes/raed --allow notes/wrte")
	s.awaitReady()
	testkit.Contains(t, sh.read(s.log), `--pin names "notes/raed"`, `--allow names "notes/wrte"`)
	testkit.Contains(t, testkit.Must(s.client.ListTools(t.Context(), nil)).Tools[0].Description, "read wait write")
	if !s.lists("notes__read") || s.lists("notes__write") {
		t.Error("the list does not have just the pinned tool")
	}
	testkit.Contains(t, s.search("write a memo"), `{"name":"notes__write","callThrough":"call_tool"`)
	testkit.Contains(t, s.call("notes__read", "{}"), "buy milk")
	testkit.Contains(t, s.use("notes__write"), "Not run", "--allow 'notes/write'")
	if sh.read("memo") != "" {
		t.Error("the tool ran without approval")
	}
	sh.must(s.client.Close()) // It reports the exit status.
	testkit.Contains(t, sh.read(s.log), "search found notes/write", "call to notes/read: succeeded", "searches 1, calls 2; the list of tools took")

	headless := sh.serve(answering("decline"), "--mcp mcp.json")
	headless.awaitReady()
	testkit.Contains(t, headless.use("notes__write"), "approval was refused", "--allow 'notes/write'")

	for _, s := range []*served{sh.serve(nil, "--mcp mcp.json --allow notes/*"), sh.serve(accepting, "--mcp mcp.json")} {
		s.awaitReady()
		testkit.Contains(t, s.use("notes__write"), "written")
	}
}

func TestServeAnswersWhileAServerAndTheRankerHang(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	hung := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-release }))
	defer hung.Close()
	defer close(release)
	sh := newShell(t)
	sh.write("mcp.json", strings.Replace(sh.read("mcp.json"), `"notes":`, `"slow": {"url": "`+hung.URL+`"}, "notes":`, 1))
	sh.env = append(sh.env, "HF_HUB_OFFLINE=0", "HF_ENDPOINT="+hung.URL, "LocalAppData="+sh.dir)
	s := sh.serve(nil, "--mcp mcp.json --ranker hybrid")
	if !s.lists("request_tools") {
		t.Error("request_tools is not listed")
	}
	s.eventually("the quick server", func() bool { return s.use("notes__read") == "buy milk" })
	testkit.Contains(t, s.search("read the note"), "notes__read", `Unavailable right now: ["slow"]`)
}

func TestServeWithEachRanker(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	sh.env = append(sh.env, "LocalAppData="+sh.dir)
	for _, args := range [][]string{{"bleve"}, {"hybrid"}, {"hybrid", "--embed-model", encodertest.NewTiny().Write(t), "--embed-cache", "vectors"}} {
		s := sh.serve(nil, "--mcp mcp.json --ranker", args...)
		s.awaitReady()
		testkit.Contains(t, s.search("write a memo"), "notes__write")
		if slices.Equal(args, []string{"hybrid"}) {
			s.awaitLog("warning: searching by words alone")
		} else if len(args) > 1 {
			s.eventually("the vectors", func() bool { files, _ := os.ReadDir(filepath.Join(sh.dir, "vectors")); return len(files) > 0 })
		}
	}
}

func TestServeFollowsItsFiles(t *testing.T) {
	t.Parallel()
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "got ", r.URL.Path) }))
	defer api.Close()
	sh := newShell(t)
	sh.env = append(sh.env, "TOOLCRIB_OPENAPI_PETS_URL="+api.URL)
	sh.write("pets.yaml", petsDocument)
	sh.write("t.yaml", "version: 1\ntools:\n  notes/read: {aliases: [zebra]}\n")
	good, changes := sh.read("mcp.json"), make(chan struct{}, 1000)
	s := sh.serve(&mcp.ClientOptions{ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changes <- struct{}{} }},
		"--mcp mcp.json --openapi pets=pets.yaml --tuning t.yaml --pin more/read")
	s.awaitReady()
	pid := sh.read("pid")
	testkit.Contains(t, s.call("pets__getPet", `{"id":"7"}`), "got /pets/7")

	for _, edit := range [][2]string{
		{good[:len(good)/2], "no tool can be called until the file is mended: mcpsource: mcp.json"},
		{`{"mcpServers": {"me": {"command": "toolcrib", "args": ["serve", "--mcp", "mcp.json"]}}}`, "lists toolcrib serve itself"},
		{`{"exlude": ["pets"], ` + good[1:], `no tool can be called: mcp.json:1: unknown setting "exlude"`},
	} {
		sh.write("mcp.json", edit[0])
		s.awaitLog(edit[1])
		testkit.Contains(t, s.use("notes__read"), "No such tool")
		testkit.Contains(t, s.call("pets__getPet", `{"id":"7"}`), "unavailable")
	}
	sh.write("mcp.json", good)
	s.eventually("the mended file", func() bool { return s.use("notes__read") == "buy milk" })

	for _, edit := range [][3]string{
		{"t.yaml", "tools: [", "keeping the last good catalog: catalog: t.yaml"},
		{"pets.yaml", "openapi: [", "keeping the last good catalog: openapi"},
	} {
		sh.write(edit[0], edit[1])
		s.awaitLog(edit[2])
		testkit.Contains(t, s.use("notes__read")+s.search("zebra")+s.search("show a pet"), "buy milk", "notes__read", "pets__getPet")
	}

	sh.write("t.yaml", "version: 1\ntools:\n  notes/write: {aliases: [giraffe]}\n")
	sh.write("pets.yaml", strings.ReplaceAll(petsDocument, "getPet", "showPet"))
	sh.write("mcp.json", good+"\n")
	for _, file := range []string{"t.yaml", "pets.yaml"} {
		s.awaitLog("reloaded " + file)
	}
	testkit.Contains(t, s.search("giraffe")+s.search("show a pet"), "notes__write", "pets__showPet")
	if sh.read("pid") != pid {
		t.Error("a server whose settings are the same was started again")
	}

	for len(changes) > 0 {
		<-changes
	}
	sh.write("mcp.json", strings.Replace(good, `"notes"`, `"more"`, 1))
	for <-changes; !s.lists("more__read"); {
		<-changes
	}
	testkit.Contains(t, s.use("notes__read"), "No such tool")
}

func TestServeAppliesAnEditThatKeepsTheFilesSizeAndTime(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	good := sh.read("mcp.json")
	exclude := func(tool string) {
		sh.write("next.json", `{"exclude": ["`+tool+`"], `+good[1:])
		sh.must(os.Chtimes(filepath.Join(sh.dir, "next.json"), time.Time{}, time.Unix(1, 0))) // Nix gives every file this time.
		sh.must(os.Rename(filepath.Join(sh.dir, "next.json"), filepath.Join(sh.dir, "mcp.json")))
	}
	exclude("notes/wait")
	s := sh.serve(nil, "--mcp mcp.json")
	s.awaitReady()
	testkit.Equal(t, s.use("notes__read"), "buy milk")
	exclude("notes/read")
	s.awaitLog("reloaded mcp.json")
	testkit.Contains(t, s.use("notes__read"), "No such tool")
}

func TestServeRefusesToServeItself(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	entry := func(file string) string {
		return plain.JSON(object{"mcpServers": object{"me": object{"command": sh.self, "args": []string{"serve", "--mcp=" + file}, "env": object{roleVariable: "command"}}}})
	}
	sh.write("self.json", entry("./self.json"))
	_, log := sh.run(1, "serve --mcp self.json")
	testkit.Contains(t, log, `self.json lists toolcrib serve itself, as "me"`)

	sh.write("url.json", `{"mcpServers": {"me": {"url": "http://localhost:8765/mcp"}}}`)
	_, log = sh.run(1, "serve --mcp url.json --http 8765")
	testkit.Contains(t, log, "lists toolcrib serve itself")

	// Here the file's server is a script, which runs the command.
	sh.write("hidden.json", plain.JSON(object{"mcpServers": object{"me": object{"command": sh.self, "env": object{roleVariable: "wrapper"}}}}))
	sh.serve(nil, "--mcp hidden.json").awaitLog("by way of a script or another file")
}

// No case here listens: the flags are only checked.
func TestServeNeedsATokenBeyondLoopback(t *testing.T) {
	for address, public := range map[string]bool{
		"8765": false, ":8765": false, "localhost:1": false, "[::1]:1": false, "127.0.0.2:1": false,
		"0.0.0.0:1": true, "[::]:1": true, "192.0.2.1:1": true, "example.com:1": true,
	} {
		flags := httpFlags{HTTP: address}
		t.Setenv(tokenVariable, " ")
		if err := flags.Validate(); strings.Contains(fmt.Sprint(err), tokenVariable) != public || (err != nil) != public {
			t.Errorf("%s without a token: %v", address, err)
		}
		t.Setenv(tokenVariable, "hunter2")
		if err := flags.Validate(); err != nil {
			t.Errorf("%s with a token: %v", address, err)
		}
	}
	testkit.Contains(t, fmt.Sprint((&httpFlags{HTTP: "http://localhost:1/mcp"}).Validate()), "a host and a port")
}

func TestServeReplicasShareApprovals(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	sh.env = append(sh.env, approvalKeyVariable+"="+strings.Repeat("k", 32))
	byHand := &mcp.ClientOptions{ElicitationHandler: accepting.ElicitationHandler, MultiRoundTrip: &mcp.MultiRoundTripOptions{Disabled: true}}
	replicas := []*served{sh.serveHTTP("--mcp mcp.json --approvals used"), sh.serveHTTP("--mcp mcp.json --approvals used")}
	for _, s := range replicas {
		s.connect(s.overHTTP(), byHand)
	}
	sh.write("used/spent-1-LONGAGO", "")
	write := &mcp.CallToolParams{Name: "notes__write"}
	question, err := replicas[0].client.CallTool(t.Context(), write)
	sh.must(err)
	write.RequestState, write.InputResponses = question.RequestState, mcp.InputResponseMap{"approval": &mcp.ElicitResult{Action: "accept"}}
	for i, want := range []string{"written", "has been used"} {
		result, err := replicas[1-i].client.CallTool(t.Context(), write)
		sh.must(err)
		testkit.Contains(t, plain.JSON(result), want)
	}
	if records, _ := os.ReadDir(filepath.Join(sh.dir, "used")); len(records) != 1 {
		t.Errorf("the folder has %v, and should have one record", records)
	}
}

// status returns the status of a request that carries this token.
func (s *served) status(token string) int {
	r := testkit.Must(http.NewRequestWithContext(s.Context(), http.MethodPost, s.url, strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)))
	r.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"*/*"}, "Authorization": {"Bearer " + token}}
	response, err := http.DefaultClient.Do(r)
	s.must(err)
	defer response.Body.Close()
	return response.StatusCode
}

func TestServeOverHTTPNeedsAToken(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	first := sh.serveHTTP("--mcp mcp.json")
	path := regexp.MustCompile(`kept in (.*)`).FindStringSubmatch(sh.read(first.log))[1]
	token := strings.TrimSpace(string(testkit.Must(private.Read(path))))
	testkit.Equal(t, []int{first.status(token), first.status("")}, []int{200, 401}, "the stored token, and none")
	testkit.Equal(t, sh.serveHTTP("--mcp mcp.json").status(token), 200, "after a restart")

	health, err := http.DefaultClient.Do(testkit.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, strings.Replace(first.url, "/mcp", "/healthz", 1), nil)))
	sh.must(err)
	defer health.Body.Close()
	testkit.Equal(t, health.StatusCode, 200, "the health check")

	open := sh.serveHTTP("--mcp mcp.json --no-token")
	testkit.Equal(t, open.status(""), 200, "with --no-token")
	testkit.Contains(t, sh.read(open.log), "warning: there is no token")

	sh.env = append(sh.env, tokenVariable+"=hunter2")
	given := sh.serveHTTP("--mcp mcp.json")
	testkit.Equal(t, []int{given.status("hunter2"), given.status(token)}, []int{200, 401}, "the given token, and the stored one")
	testkit.Equal(t, strings.Contains(sh.read(given.log), "hunter2"), false, "printed")
}
