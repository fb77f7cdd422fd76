package mcpsource_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/catalog/mcpsource"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

func npmFolder(t *testing.T) string {
	t.Helper()
	folder := os.Getenv("TOOLCRIB_NPM")
	if folder == "" {
		t.Skip("set TOOLCRIB_NPM to a folder where the packages of .ci/package.json are installed")
	}
	return folder
}

func TestRealServersFromAConfigFile(t *testing.T) {
	npmFolder(t)
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for name, data := range map[string][]byte{"note.txt": []byte("buy milk"), "dot.png": png} {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("WORK", dir)
	t.Setenv("ANTHROPIC_API_KEY", "the-apps-key")
	all, err := readConfig(t, `{"mcpServers": {
		"files": {"command": "npx", "args": ["--no", "--offline", "mcp-server-filesystem", "${WORK}"], "cwd": "${TOOLCRIB_NPM}"},
		"memory": {"command": "npx", "args": ["--no", "--offline", "mcp-server-memory"], "cwd": "${TOOLCRIB_NPM}", "env": {"MEMORY_FILE_PATH": "${WORK}/memory.jsonl"}},
		"everything": {"command": "npx", "args": ["--no", "--offline", "mcp-server-everything"], "cwd": "${TOOLCRIB_NPM}", "env": {"OWN": "own-value"}}
	}}`)
	if err != nil {
		t.Fatal(err)
	}
	set := connect(t, all, patient())
	for _, status := range set.Status() {
		// server-everything has a tool that runs only as a task.
		problems := slices.DeleteFunc(status.Problems, func(err error) bool { return strings.Contains(err.Error(), "only as a task") })
		if status.Err != nil || len(problems) > 0 || status.Tools < 9 {
			t.Fatal(status)
		}
	}
	t.Log(set.Status(), set.Catalog().Sources(nil))

	testkit.Equal(t, text(t, set, "files/read_text_file", fmt.Sprintf(`{"path":%q}`, filepath.Join(dir, "note.txt"))), "buy milk", "file")
	got, _ := call(t.Context(), set, "files/read_media_file", fmt.Sprintf(`{"path":%q}`, filepath.Join(dir, "dot.png")))
	testkit.Equal(t, got.Parts, []catalog.Part{catalog.Image("image/png", png)}, "image")
	got, _ = call(t.Context(), set, "files/read_text_file", fmt.Sprintf(`{"path":%q}`, filepath.Join(dir, "absent")))
	testkit.Equal(t, got.IsError, true, "a missing file is an error")
	testkit.Equal(t, set.Catalog().Lookup("files/write_file").NeedsApproval(), true, "writing needs approval")
	testkit.Equal(t, set.Catalog().Lookup("files/read_text_file").NeedsApproval(), false, "reading needs approval")

	text(t, set, "memory/create_entities", `{"entities":[{"name":"crib","entityType":"room","observations":["holds tools"]}]}`)
	testkit.Contains(t, text(t, set, "memory/search_nodes", `{"query":"crib"}`), "holds tools")

	env := text(t, set, "everything/get-env", "{}")
	testkit.Contains(t, env, "own-value")
	lacks(t, env, "the-apps-key")
	checkEverything(t, set, "everything")
}

func TestRealServerOverHTTP(t *testing.T) {
	main := filepath.Join(npmFolder(t), "node_modules", "@modelcontextprotocol", "server-everything", "dist", "index.js")
	for transport, path := range map[string]string{"streamableHttp": "/mcp", "sse": "/sse"} {
		t.Run(transport, func(t *testing.T) {
			// A socket in a folder of its own, unlike a port, is one that no other program can have taken.
			const socket = "socket"
			cmd := exec.CommandContext(t.Context(), "node", main, transport)
			cmd.Dir, cmd.Env = t.TempDir(), []string{"PORT=" + socket}
			t.Chdir(cmd.Dir) // A socket's whole path might be too long.
			client := &http.Client{Transport: &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
				return new(net.Dialer).DialContext(ctx, "unix", socket)
			}}}
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { _ = cmd.Wait() })
			set := connect(t, servers{"s": {URL: "http://127.0.0.1" + path, HTTPClient: client, SSE: transport == "sse"}}, nil)
			eventually(t, "the server's start", func() bool { return set.Refresh(t.Context()) == nil })
			checkEverything(t, set, "s")

			_ = cmd.Process.Kill()
			eventually(t, "the outage", func() bool { return set.Status()[0].Err != nil })
		})
	}
}

func checkEverything(t *testing.T, set *mcpsource.Set, name string) {
	t.Helper()
	testkit.Contains(t, text(t, set, name+"/get-sum", `{"a":2,"b":40}`), "42")
	testkit.Contains(t, text(t, set, name+"/get-structured-content", `{"location":"Chicago"}`), "temperature")
	testkit.Contains(t, text(t, set, name+"/get-resource-links", `{"count":1}`), "Resource link")
	got, _ := call(t.Context(), set, name+"/get-tiny-image", "{}")
	testkit.Equal(t, slices.ContainsFunc(got.Parts, catalog.Part.IsImage), true, "has an image")

	testkit.Equal(t, set.Refresh(t.Context()), nil, "error")
	before := set.Catalog()
	testkit.Equal(t, set.Refresh(t.Context()), nil, "error")
	testkit.Equal(t, set.Catalog() == before, true, "same catalog")
}
