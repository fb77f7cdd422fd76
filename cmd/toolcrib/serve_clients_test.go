package main

// These tests put the real servers of .ci/package.json behind the command, and the official clients in front.

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

const realFlags = "--mcp real.json --pin everything/get-structured-content"

// shellWithRealServers has the three servers in real.json. Their files are in the shell's folder.
func shellWithRealServers(tb testing.TB) *shell {
	npm := os.Getenv("TOOLCRIB_NPM")
	if npm == "" {
		tb.Skip("set TOOLCRIB_NPM to a folder where the packages of .ci/package.json are installed")
	}
	sh := newShell(tb)
	script := func(name string) string {
		return filepath.Join(npm, "node_modules", "@modelcontextprotocol", "server-"+name, "dist", "index.js")
	}
	sh.write("real.json", plain.JSON(object{"mcpServers": object{
		"files":      object{"command": "node", "args": []string{script("filesystem"), sh.dir}},
		"memory":     object{"command": "node", "args": []string{script("memory")}, "env": object{"MEMORY_FILE_PATH": filepath.Join(sh.dir, "memory.jsonl")}},
		"everything": object{"command": "node", "args": []string{script("everything")}},
	}}))
	sh.write("sound.wav", "RIFF")
	return sh
}

// realCalls are what each client does. The path picks, from the result, something that must have the text.
var realCalls = []struct{ through, arguments, path, text string }{
	{"request_tools", `{"operation":"write a file"}`, "content.1.text", `"name":"files__write_file"`},
	{"call_tool", `{"name":"files__write_file","arguments":{"path":"note.txt","content":"buy milk"}}`, "content.0.text", "Successfully"},
	{"call_tool", `{"name":"files__write_file","arguments":{"path":"note.txt","content":"refuse"}}`, "content.0.text", "approval was refused"},
	{"call_read_tool", `{"name":"files__write_file","arguments":{"path":"note.txt","content":"x"}}`, "content.0.text", "not read-only"},
	{"call_read_tool", `{"name":"files__read_text_file","arguments":{"path":"note.txt"}}`, "structuredContent.content", "buy milk"},
	{"call_read_tool", `{"name":"files__read_text_file","arguments":{"path":"absent"}}`, "isError", "true"},
	{"call_read_tool", `{"name":"files__read_media_file","arguments":{"path":"sound.wav"}}`, "content.0.type", "audio"},
	{"call_read_tool", `{"name":"memory__read_graph","arguments":{}}`, "structuredContent", "entities"},
	{"everything__get-structured-content", `{"location":"Chicago"}`, "structuredContent", "temperature"},
	{"call_tool", `{"name":"everything__get-tiny-image","arguments":{}}`, "content.#.type", "image"},
	{"call_tool", `{"name":"everything__get-resource-links","arguments":{"count":1}}`, "content.#.type", "resource_link"},
	{"call_tool", `{"name":"everything__get-resource-reference","arguments":{}}`, "content.#.resource.uri", "demo://"},
	{"call_tool", `{"name":"everything__get-annotated-message","arguments":{"messageType":"error"}}`, "content.0.annotations", "audience"},
	{"call_tool", `{"name":"everything__trigger-long-running-operation","arguments":{"duration":1,"steps":4}}`, "content.0.text", "completed"},
}

// A clientJob is what the scripts in testdata/clients are given. Without a URL, they start the command.
// Each prints the revision, the tools, the questions, the progress and the results that it saw.
type clientJob struct {
	Old   bool                  `json:"old"`
	URL   string                `json:"url"`
	Stdio object                `json:"stdio"`
	Calls []*mcp.CallToolParams `json:"calls"`
}

func TestOfficialClientsWithRealServers(t *testing.T) {
	for language, run := range map[string]func(*shell, clientJob) string{"go": runGoClient, "python": runPythonClient, "typescript": runTypeScriptClient} {
		for _, way := range []string{"stdio/2025-11-25", "stdio/2026-07-28", "http/2025-11-25", "http/2026-07-28"} {
			t.Run(language+"/"+way, func(t *testing.T) {
				sh := shellWithRealServers(t)
				transport, revision, _ := strings.Cut(way, "/")
				env := object{}
				for _, variable := range sh.env {
					name, value, _ := strings.Cut(variable, "=")
					env[name] = value
				}
				job := clientJob{Old: revision < "2026", Stdio: object{"command": sh.self, "args": strings.Fields("serve " + realFlags), "env": env, "cwd": sh.dir}}
				for _, c := range realCalls {
					job.Calls = append(job.Calls, &mcp.CallToolParams{Name: c.through, Arguments: decode[object](t, c.arguments)})
				}
				if transport == "http" {
					job.URL = sh.serveHTTP(realFlags + " --no-token").url
				}

				seen := gjson.Parse(run(sh, job))
				testkit.Contains(t, seen.Get("revision").Str, revision)
				testkit.Contains(t, seen.Get("tools.1").Raw, "everything__get-structured-content", `"title"`, `"outputSchema"`, `"readOnlyHint"`)
				testkit.Contains(t, seen.Get("questions.0").Str, "files/write_file", `{"content":"buy milk","path":"note.txt"}`)
				testkit.Contains(t, seen.Get("progress").Raw, "1")
				results := seen.Get("results").Array()
				for i, c := range realCalls {
					if !strings.Contains(results[i].Get(c.path).String(), c.text) {
						t.Errorf("%s lacks %q at %s: %s", c.arguments, c.text, c.path, results[i].Raw)
					}
				}
			})
		}
	}
}

func runPythonClient(sh *shell, job clientJob) string {
	python := os.Getenv("TOOLCRIB_PYTHON")
	if python == "" {
		sh.Skip("set TOOLCRIB_PYTHON to a Python that has .ci/requirements.txt installed")
	}
	return runScript(sh, python, "client.py", job)
}

func runTypeScriptClient(sh *shell, job clientJob) string {
	return runScript(sh, "node", "client.cjs", job)
}

func runScript(sh *shell, interpreter, script string, job clientJob) string {
	var log bytes.Buffer
	cmd := exec.CommandContext(sh.Context(), interpreter, filepath.Join("testdata", "clients", script), plain.JSON(job))
	cmd.Env, cmd.Stderr = sh.env, &log
	cmd.Env = append(cmd.Env, "NODE_PATH="+filepath.Join(os.Getenv("TOOLCRIB_NPM"), "node_modules"))
	out, err := cmd.Output()
	if err != nil {
		sh.Fatal(err, log.String())
	}
	return string(out)
}

func runGoClient(sh *shell, job clientJob) string {
	var mu sync.Mutex
	seen := map[string][]any{}
	note := func(kind string, value any) {
		mu.Lock()
		defer mu.Unlock()
		seen[kind] = append(seen[kind], value)
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ElicitationHandler: func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			if note("questions", req.Params.Message); strings.Contains(req.Params.Message, "refuse") {
				return &mcp.ElicitResult{Action: "decline"}, nil
			}
			return &mcp.ElicitResult{Action: "accept"}, nil
		},
		ProgressNotificationHandler: func(_ context.Context, req *mcp.ProgressNotificationClientRequest) {
			note("progress", req.Params.Progress)
		},
	})
	s, opts := sh.prepareServe(realFlags), new(mcp.ClientSessionOptions)
	var transport mcp.Transport = &mcp.CommandTransport{Command: s.cmd}
	if job.URL != "" {
		transport = &mcp.StreamableClientTransport{Endpoint: job.URL}
	}
	if job.Old {
		opts.ProtocolVersion = "2025-11-25"
	}
	var err error
	s.client, err = client.Connect(sh.Context(), transport, opts)
	sh.must(err)
	defer s.client.Close()

	s.eventually("the servers", func() bool { return !strings.Contains(s.search("echo"), "Unavailable right now") })
	list, err := s.client.ListTools(sh.Context(), nil)
	sh.must(err)
	for i, call := range job.Calls {
		call.SetProgressToken(i)
		result, err := s.client.CallTool(sh.Context(), call)
		sh.must(err)
		note("results", result)
	}
	mu.Lock()
	defer mu.Unlock()
	return plain.JSON(object{
		"revision": s.client.InitializeResult().ProtocolVersion, "tools": list.Tools,
		"questions": seen["questions"], "progress": seen["progress"], "results": seen["results"],
	})
}
