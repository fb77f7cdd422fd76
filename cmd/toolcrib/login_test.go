package main

import (
	"bufio"
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"

	"github.com/toolcrib/toolcrib/internal/testkit"
)

// A hosted server is an MCP server with its own authorization server. Each refresh token works once.
type hosted struct {
	*httptest.Server

	mu               sync.Mutex
	issued           int
	access, refresh  string
	challenge, scope string // of the last visit to the sign-in page
	client           string
	callsNeed        string // a scope
	tokensAreDown    bool
}

func newHosted(t *testing.T) *hosted {
	h, mux := new(hosted), http.NewServeMux()
	h.Server = httptest.NewServer(mux)
	t.Cleanup(h.Close)
	handle := func(pattern string, answer func(w http.ResponseWriter, r *http.Request)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			h.change(func() { answer(w, r) })
		})
	}
	handle("/.well-known/oauth-protected-resource/mcp", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"resource": "%s/mcp", "authorization_servers": [%[1]q], "scopes_supported": ["read"]}`, h.URL)
	})
	handle("/.well-known/oauth-authorization-server", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"issuer": %q, "authorization_endpoint": "%[1]s/authorize", "token_endpoint": "%[1]s/token", "registration_endpoint": "%[1]s/register",
			"response_types_supported": ["code"], "code_challenge_methods_supported": ["S256"]}`, h.URL)
	})
	handle("/register", func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusCreated)
		fmt.Fprint(w, `{"client_id": "registered", "token_endpoint_auth_method": "none"}`)
	})
	handle("/authorize", func(w http.ResponseWriter, r *http.Request) {
		h.challenge, h.scope, h.client = r.FormValue("code_challenge"), r.FormValue("scope"), r.FormValue("client_id")
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=c&state="+r.FormValue("state"), http.StatusFound)
	})
	handle("/token", h.token)

	server := mcp.NewServer(&mcp.Implementation{Name: "hosted"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "greet", Description: "Say hello.", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}},
		func(context.Context, *mcp.CallToolRequest, map[string]any) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "hello"}}}, nil, nil
		})
	tools := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true})
	mux.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		if h.admit(w, r) {
			tools.ServeHTTP(w, r)
		}
	})
	return h
}

func (h *hosted) change(edit func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	edit()
}

func (h *hosted) token(w http.ResponseWriter, r *http.Request) {
	valid := oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == h.challenge
	if r.FormValue("grant_type") == "refresh_token" {
		valid = r.FormValue("refresh_token") == h.refresh
	}
	switch {
	case h.tokensAreDown:
		w.WriteHeader(http.StatusServiceUnavailable)
	case !valid || r.FormValue("resource") != h.URL+"/mcp":
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, `{"error": "invalid_grant"}`)
	default:
		h.issued++
		h.access, h.refresh = fmt.Sprint("access-", h.issued), fmt.Sprint("refresh-", h.issued)
		fmt.Fprintf(w, `{"access_token": %q, "refresh_token": %q, "token_type": "Bearer", "expires_in": 3600}`, h.access, h.refresh)
	}
}

func (h *hosted) admit(w http.ResponseWriter, r *http.Request) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case h.access == "" || r.Header.Get("Authorization") != "Bearer "+h.access:
		w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+h.URL+`/.well-known/oauth-protected-resource/mcp"`)
		w.WriteHeader(http.StatusUnauthorized)
	case r.Header.Get("Mcp-Method") == "tools/call" && !strings.Contains(h.scope, h.callsNeed):
		w.Header().Set("WWW-Authenticate", `Bearer error="insufficient_scope", scope="`+h.callsNeed+`"`)
		w.WriteHeader(http.StatusForbidden)
	default:
		return true
	}
	return false
}

func hostedShell(t *testing.T, settings string) (*shell, *hosted) {
	t.Parallel()
	sh, h := newShell(t), newHosted(t)
	sh.env = append(sh.env, "BROWSER=toolcrib-no-such-browser")
	sh.write("mcp.json", fmt.Sprintf(`{"mcpServers": {"up": {"url": "%s/mcp"%s}}}`, h.URL, settings))
	return sh, h
}

// login runs the command, and plays the user once it has printed the page. It returns the notes.
func (sh *shell) login(user func(page *url.URL) (pasted string)) string {
	sh.Helper()
	var notes strings.Builder
	cmd := sh.command("login up --mcp mcp.json")
	cmd.Stderr = &notes
	in, out := testkit.Must(cmd.StdinPipe()), testkit.Must(cmd.StdoutPipe())
	sh.must(cmd.Start())
	if line, err := bufio.NewReader(out).ReadString('\n'); err == nil {
		fmt.Fprintln(in, user(testkit.Must(url.Parse(strings.TrimSpace(line)))))
	}
	_ = cmd.Wait() // The notes say how it went.
	return notes.String()
}

func visit(page *url.URL) string {
	resp, err := http.Get(page.String())
	if err != nil {
		return err.Error()
	}
	resp.Body.Close()
	return ""
}

func TestEveryCommandUsesASignInUntilLogout(t *testing.T) {
	sh, h := hostedShell(t, "")
	_, notes := sh.run(1, "search --mcp mcp.json greet")
	testkit.Contains(t, notes, "needs an OAuth sign-in", "toolcrib login up --mcp ")

	signedOut := sh.serve(nil, "--mcp mcp.json")
	signedOut.awaitReady()
	testkit.Contains(t, signedOut.search("greet"), "Unavailable right now", `"up": it needs an OAuth sign-in`, "toolcrib login up --mcp ")

	testkit.Contains(t, sh.login(visit), `Signed in. MCP server "up" is ready with 1 tools`)
	files, _ := filepath.Glob(filepath.Join(sh.dir, ".config", "toolcrib", "oauth", "*.json"))
	if runtime.GOOS == "linux" {
		testkit.Equal(t, testkit.Must(os.Stat(files[0])).Mode().Perm(), fs.FileMode(0o600), "mode")
	}
	found, _ := sh.run(0, "search --mcp mcp.json greet")
	testkit.Contains(t, found, "up/greet")

	sh.write("moved.json", strings.Replace(sh.read("mcp.json"), `/mcp"`, `/mcp?other"`, 1))
	_, notes = sh.run(1, "search --mcp moved.json greet")
	testkit.Contains(t, notes, "needs an OAuth sign-in")

	s := sh.serve(nil, "--mcp mcp.json")
	s.awaitReady()
	testkit.Equal(t, s.use("up__greet"), "hello", "result")
	sh.run(0, "logout up --mcp mcp.json")
	testkit.Contains(t, s.use("up__greet"), "toolcrib login up")
	s.eventually("a search names the command", func() bool { return strings.Contains(s.search("greet"), "toolcrib login up") })
	testkit.Contains(t, s.use("up__greet"), "unavailable", "toolcrib login up")
	h.change(func() { testkit.Equal(t, h.issued, 1, "tokens") })
}

func TestProcessesShareOneRenewal(t *testing.T) {
	sh, h := hostedShell(t, "")
	sh.login(visit)
	h.change(func() { h.access, h.tokensAreDown = "", true })
	_, notes := sh.run(1, "search --mcp mcp.json greet")
	testkit.Contains(t, notes, "renewing the sign-in")

	h.change(func() { h.tokensAreDown = false })
	var searches sync.WaitGroup
	for range 3 {
		searches.Go(func() {
			found, _ := sh.command("search --mcp mcp.json greet").CombinedOutput()
			testkit.Contains(t, string(found), "up/greet")
		})
	}
	searches.Wait()
	h.change(func() {
		testkit.Equal(t, h.issued, 2, "tokens")
		h.access, h.refresh = "", "revoked"
	})
	_, notes = sh.run(1, "search --mcp mcp.json greet")
	testkit.Contains(t, notes, "sign-in has expired", "toolcrib login up")
}

func TestNextSignInAsksForTheScopeThatACallLacked(t *testing.T) {
	sh, h := hostedShell(t, `, "oauth": {"clientId": "mine"}`)
	h.change(func() { h.callsNeed = "write" })
	sh.login(visit)
	s := sh.serve(nil, "--mcp mcp.json")
	s.awaitReady()
	testkit.Contains(t, s.use("up__greet"), "needs more permissions", "toolcrib login up")
	sh.login(visit)
	// A listing may fall between the old token's end and the saving of the new one.
	s.eventually("the new token", func() bool { return s.use("up__greet") == "hello" })
	h.change(func() { testkit.Equal(t, h.client, "mine", "client") })
}

func TestOnlyTheAnswerToThisSignInCounts(t *testing.T) {
	sh, _ := hostedShell(t, "")
	testkit.Contains(t, sh.login(func(page *url.URL) string {
		back := page.Query().Get("redirect_uri")
		visit(testkit.Must(url.Parse(back + "?code=c&state=another")))
		return back + "?error=access_denied&state=" + page.Query().Get("state")
	}), "it was refused: access_denied")
	_, notes := sh.run(1, "login down --mcp mcp.json")
	testkit.Contains(t, notes, `has no server "down"; it has ["up"]`)
}
