package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/binder/filestore"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

func provider(t *testing.T, script bindertest.Script) *bindertest.Server {
	t.Helper()
	server := bindertest.NewServer(script, nil)
	t.Cleanup(server.Close)
	return server
}

func chatLine(server *bindertest.Server, wire string) string {
	model := map[string]string{"responses": "gpt-5.6", "chat": "gpt-5.6", "anthropic": "claude-opus-5-5", "gemini": "gemini-3.5-flash"}[wire]
	return fmt.Sprintf("chat --mcp mcp.json --wire %s --model %s --base-url %s", wire, model, server.URL)
}

// useTool is a model that requests a tool of the notes server, calls it, and repeats its result.
func useTool(name, arguments string) bindertest.Script {
	return func(p bindertest.Prompt) bindertest.Reply {
		last := p.Messages[len(p.Messages)-1]
		switch {
		case len(last.Results) == 0:
			return bindertest.Use("request_tools", plain.JSON(object{"operation": "notes__" + name}))
		case last.Results[0].Name == "request_tools":
			return bindertest.Use("notes__"+name, arguments)
		}
		return bindertest.Say("Result: " + last.Results[0].Text)
	}
}

// recount is a model that repeats everything that the user has said.
func recount(p bindertest.Prompt) bindertest.Reply {
	var said []string
	for _, m := range p.Messages {
		if m.Role == bindertest.RoleUser {
			said = append(said, m.Text)
		}
	}
	return bindertest.Say(strings.Join(said, "+"))
}

func TestChatFindsAndCallsAToolOnEveryWire(t *testing.T) {
	t.Parallel()
	for wire, key := range map[string]string{"responses": "o-key", "chat": "o-key", "anthropic": "a-key", "gemini": "g-key"} {
		sh, server := newShell(t), provider(t, useTool("read", "{}"))
		sh.env = append(sh.env, "OPENAI_API_KEY=o-key", "ANTHROPIC_API_KEY=a-key", "GEMINI_API_KEY=g-key")
		out, log := sh.run(0, chatLine(server, wire), "--system", "Be brief.", "What does my note say?")
		if out != "Result: buy milk\n" {
			t.Errorf("%s: the answer is %q", wire, out)
		}
		in, cached := 0, 0
		for _, e := range server.Exchanges() {
			in, cached = in+e.Usage.Input, cached+e.Usage.CacheRead
		}
		testkit.Contains(t, log, "[search: notes__read]\n[bound notes/read]", "[call notes/read {} succeeded]", fmt.Sprintf("%d in, of which %d cached", in, cached))
		first := server.Exchanges()[0]
		if testkit.Contains(t, string(first.Body), "Be brief."); wire != "gemini" { // Gemini asks for a stream in the path.
			testkit.Contains(t, string(first.Body), `"stream":true`)
		}
		if got := first.Header.Get("Authorization") + first.Header.Get("X-Api-Key") + first.Header.Get("X-Goog-Api-Key"); !strings.HasSuffix(got, key) || len(first.Prompt.Tools) != 1 {
			t.Errorf("%s: the first request had the key %q and the tools %v", wire, got, first.Prompt.ToolNames())
		}
	}
}

func TestChatTakesAModeAndRefusesOneThatTheWireLacks(t *testing.T) {
	t.Parallel()
	sh, server := newShell(t), provider(t, recount)
	sh.run(0, chatLine(server, "chat")+" --mode dispatch hi")
	testkit.Contains(t, fmt.Sprint(server.Exchanges()[0].Prompt.ToolNames()), "call_tool")
	_, log := sh.run(1, chatLine(server, "chat")+" --mode positional hi")
	testkit.Contains(t, log, "positional")
}

func TestChatPreloadsAndCallsAnOperationOfAnAPI(t *testing.T) {
	t.Parallel()
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Method, " ", r.URL.Path)
	}))
	defer api.Close()
	sh, server := newShell(t), provider(t, func(p bindertest.Prompt) bindertest.Reply {
		if results := p.Messages[len(p.Messages)-1].Results; len(results) > 0 {
			return bindertest.Say(results[0].Text)
		}
		return bindertest.Use(p.ToolNames()[1], "{}")
	})
	sh.write("shop.json", `{"openapi": "3.0.3", "info": {"title": "Shop", "version": "1"}, "paths": {
		"/orders": {"get": {"operationId": "listOrders", "summary": "List the orders."}}}}`)
	sh.env = append(sh.env, "TOOLCRIB_OPENAPI_SHOP_URL="+api.URL)
	out, _ := sh.run(0, "chat --openapi shop=shop.json --preload --wire chat --model m --base-url "+server.URL, "List the orders")
	testkit.Contains(t, out, "GET /orders")
}

func TestWithNoTerminalChatRefusesAndSaysHowToAllow(t *testing.T) {
	t.Parallel()
	sh, server := newShell(t), provider(t, useTool("write", `{"text":"hello"}`))
	sh.stdin = "y\n"
	_, log := sh.run(0, chatLine(server, "responses")+" --allow notes/read --allow notes/wirte write")
	testkit.Contains(t, log, "add --allow 'notes/write'", `did you mean "notes/write"?`)
	if sh.read("memo") != "" {
		t.Fatal("the tool ran without approval")
	}
	for _, pattern := range []string{"notes/write", "notes/*", "*"} {
		sh.write("memo", "")
		if sh.run(0, chatLine(server, "responses"), "--allow", pattern, "write"); sh.read("memo") != "hello" {
			t.Errorf("--allow %s did not let the tool run", pattern)
		}
	}
}

func TestChatReadsLinesOrOneMessageFromStandardInput(t *testing.T) {
	t.Parallel()
	sh, server := newShell(t), provider(t, recount)
	sh.stdin = "\uFEFFone\r\n\ntwo\x1b[2J"
	if out, _ := sh.run(0, chatLine(server, "chat")); out != "one\none+two\uFFFD[2J\n" {
		t.Errorf("got %q", out)
	}
	sh.stdin = "one\ntwo\n"
	if out, _ := sh.run(0, chatLine(server, "chat")+" -"); out != "one\ntwo\n" {
		t.Errorf("got %q", out)
	}
}

func TestChatSavesPrivatelyAndResumes(t *testing.T) {
	t.Parallel()
	sh, server := newShell(t), provider(t, recount)
	chat := chatLine(server, "anthropic")
	sh.run(0, chat+" --save talk.json one")
	info, err := os.Stat(filepath.Join(sh.dir, "talk.json"))
	if err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Fatalf("the file is %v, %v", info, err)
	}
	sh.run(0, chat+" --resume talk.json two")
	sh.run(0, chat+" --resume talk.json --save fork.json aside")
	_, log := sh.run(1, chat+" --save talk.json lost")
	testkit.Contains(t, log, "talk.json exists")
	if out, _ := sh.run(0, chat+" --resume talk.json three"); out != "one+two+three\n" || server.Exchanges()[3].Usage.CacheRead == 0 {
		t.Errorf("got %q, with %d tokens cached", out, server.Exchanges()[3].Usage.CacheRead)
	}
	for _, damaged := range []string{sh.read("talk.json")[:50], sh.read("tools.json"), "null", ""} {
		sh.write("bad.json", damaged)
		if _, log = sh.run(1, chat+" --resume bad.json four"); !strings.Contains(log, "bad.json") || sh.read("bad.json") != damaged {
			t.Errorf("resuming %q printed %s", damaged, log)
		}
	}
}

func TestChatResumesWhatAnAppOrAnEarlierReleaseSaved(t *testing.T) {
	t.Parallel()
	sh, server := newShell(t), provider(t, recount)
	store := filestore.New(filepath.Join(sh.dir, "app.json"))
	var conv binder.Conversation
	for _, text := range []string{"one", "two"} {
		testkit.Must(binder.Loop{Model: bindertest.NewModel(recount), Store: store}.Run(t.Context(), &conv, text))
	}
	out, _ := sh.run(0, chatLine(server, "chat")+" --resume app.json three")
	testkit.Equal(t, out, "one+two+three\n")
	testkit.Check(t, conv.Load(t.Context(), store))
	testkit.Equal(t, conv.Messages()[len(conv.Messages())-1].Text(), "one+two+three")

	// The second release's chat wrote this file. Never regenerate it.
	sh.write("old.json", string(testkit.Must(os.ReadFile("testdata/chat.v2.json"))))
	sh.run(0, chatLine(server, "chat")+" --resume old.json two")
	out, _ = sh.run(0, chatLine(server, "chat")+" --resume old.json three")
	testkit.Contains(t, out, "one+two+", "+three\n") // Between them is a notice of its new tools.
	_, log := sh.run(1, chatLine(server, "chat")+" --resume missing.json hi")
	testkit.Contains(t, log, "missing.json")
}

func TestChatStopsRatherThanOverwriteAnotherProgramsSave(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	server := provider(t, func(p bindertest.Prompt) bindertest.Reply {
		sh.write("talk.json", "theirs")
		return useTool("write", `{"text":"hello"}`)(p)
	})
	_, log := sh.run(1, chatLine(server, "chat")+" --allow * --save talk.json write")
	if testkit.Contains(t, log, "cannot save the conversation", "talk.json"); sh.read("talk.json") != "theirs" || sh.read("memo") != "" {
		t.Error("the file was overwritten, or a tool ran unrecorded")
	}
}

func TestChatGoesOnWhenTheContextIsFullAndSavesEverything(t *testing.T) {
	t.Parallel()
	server := bindertest.NewServer(bindertest.Replies(bindertest.Say("Noted."), bindertest.Say("Still here.")), &bindertest.ServerOptions{ContextWindow: 3000})
	defer server.Close()
	sh, first, second := newShell(t), strings.Repeat("alpha ", 1200), strings.Repeat("omega ", 1200)
	sh.stdin = first + "\n" + second + "\n"
	out, log := sh.run(0, chatLine(server, "chat")+" --save talk.json")
	testkit.Contains(t, out, "Still here.")
	testkit.Contains(t, log, "[going on without oldest messages")
	testkit.Contains(t, sh.read("talk.json"), strings.TrimSpace(first), strings.TrimSpace(second))
}

func TestAProvidersErrorFailsTheCommand(t *testing.T) {
	t.Parallel()
	server := provider(t, bindertest.Replies(bindertest.Reply{Fault: bindertest.FaultRejected, Text: "no such model\x1b[2J"}))
	_, log := newShell(t).run(1, chatLine(server, "responses")+" hi")
	testkit.Contains(t, log, "no such model")
}
