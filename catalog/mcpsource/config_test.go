package mcpsource_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	textunicode "golang.org/x/text/encoding/unicode"

	"github.com/toolcrib/toolcrib/catalog/mcpsource"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

func readConfig(t *testing.T, text string) (servers, error) {
	t.Helper()
	return readConfigAs(t, "mcp.json", text)
}

func readConfigAs(t *testing.T, name, text string) (servers, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return mcpsource.ReadConfig(path)
}

func checkConfig(t *testing.T, text string, want servers) {
	t.Helper()
	got, err := readConfig(t, text)
	if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(mcpsource.Server{})); err != nil || diff != "" {
		t.Errorf("%q: error %v, (-want +got):\n%s", text, err, diff)
	}
}

const fullConfig = `// Mine.
{"theme": "dark", "mcpServers": {
	"local": {
		"type": "stdio", "command": "npx", "args": ["-y", "${TOKEN}", 8080, "$HOME ${1}"], "cwd": "${UNSET:-/tmp}",
		"env": {"A": "${env:TOKEN}", "B": "${EMPTY:-b}", "C": "${EMPTY}", "D": true, "E": null, "F": "${UNSET:-}"},
		"description": "Files", "tags": ["disk"], "include": ["read_*"], "excludeTools": ["read_a"], "disabledTools": ["read_b"],
		"autoApprove": true, "requireApproval": "read_c", "callTimeout": "5m", "timeout": 60, "alwaysAllow": [], /* theirs */
	},
	"remote": {"type": "sse", "serverUrl": "https://example.com/mcp", "headers": {"Authorization": "Bearer ${TOKEN}"}},
	"off": {"command": "${UNSET}", "disabled": true},
}} // The end.`

func TestConfigGivesTheSameServersHoweverItIsSaved(t *testing.T) {
	t.Setenv("TOKEN", "t0k${EMPTY}")
	t.Setenv("EMPTY", "")
	want := servers{
		"local": {
			Command: "npx", Args: []string{"-y", "t0k${EMPTY}", "8080", "$HOME ${1}"}, Dir: "/tmp",
			Env:         map[string]string{"A": "t0k${EMPTY}", "B": "b", "C": "", "D": "true", "F": ""},
			Description: "Files", Tags: []string{"disk"}, Include: []string{"read_*"}, Exclude: []string{"read_a", "read_b"},
			AutoApprove: []string{"*"}, RequireApproval: []string{"read_c"}, CallTimeout: 5 * time.Minute,
		},
		"remote": {URL: "https://example.com/mcp", SSE: true, Headers: map[string]string{"Authorization": "Bearer t0k${EMPTY}"}},
		"off":    {Disabled: true},
	}
	utf16, _ := textunicode.UTF16(textunicode.LittleEndian, textunicode.UseBOM).NewEncoder().String(fullConfig)
	for _, text := range []string{
		fullConfig, "\uFEFF" + strings.ReplaceAll(fullConfig, "\n", "\r\n"), utf16,
		strings.Replace(fullConfig, "mcpServers", "servers", 1),
		`{"mcp": ` + strings.Replace(fullConfig, "mcpServers", "servers", 1) + "\n}",
	} {
		checkConfig(t, text, want)
	}
}

func TestEditorsServersStartInTheirProject(t *testing.T) {
	home, project := t.TempDir(), t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	const text = `{"servers": {
		"a": {"command": "x", "args": ["${workspaceFolder}${/}${workspaceFolderBasename}${pathSeparator}y"]},
		"b": {"command": "x", "cwd": "sub"}, "c": {"command": "~/x", "cwd": "~"}, "d": {"url": "http://a", "transportType": "sse"}}}`
	for _, tc := range []struct{ root, folder, dir string }{
		{project, ".vscode", project}, {project, ".cursor", project}, {project, "", ""}, {home, ".cursor", ""},
	} {
		path := filepath.Join(tc.root, tc.folder, "mcp.json")
		_ = os.Mkdir(filepath.Dir(path), 0o700)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		got, _ := mcpsource.ReadConfig(path)
		testkit.Equal(t, got["a"].Args, []string{filepath.Join(tc.root, filepath.Base(tc.root), "y")}, "arguments")
		testkit.Equal(t, []string{got["a"].Dir, got["b"].Dir, got["c"].Dir, got["c"].Command},
			[]string{tc.dir, filepath.Join(tc.dir, "sub"), home, home + "/x"}, "paths in "+path)
		testkit.Equal(t, got["d"].SSE, true, "SSE")
	}
}

var flawedEntries = map[string]string{
	`{"command": "x", "env": {"K": "hunter2${UNSET}"}}`:            "the environment variable UNSET is not set",
	`{"command": "x", "env": {"K": "${input:key}"}}`:               "only VS Code can fill in ${input:key}",
	`{"command": "${UNSET:-${OTHER}}"}`:                            "holds another",
	`{"command": "x", "env": ["K=hunter2"]}`:                       `"env" must be an object`,
	`{"command": "x", "env": {"K=hunter2": ""}}`:                   "a name in env",
	`{"command": "x", "env": {"K": "hunter2", "K": "b"}}`:          "given twice",
	`{"command": "x", "args": "--key hunter2"}`:                    `"args" must be a list`,
	`{"command": [["x", "hunter2"]]}`:                              `"command" needs text`,
	`{"command": "x", "command": "y"}`:                             `"command" is given twice`,
	`{"command": "x", "exlude": ["drop"]}`:                         `did you mean "exclude"?`,
	`{"command": "x", "toolFilter": {"deny": ["a"]}}`:              "looks like a guard",
	`{"command": "x", "confirm": true}`:                            "looks like a guard",
	`{"command": "x", "disabled": "maybe"}`:                        "true or false",
	`{"command": "x", "callTimeout": 60}`:                          "with its unit",
	`{"command": "x", "startup_timeout_sec": "soon"}`:              "must be a number above 0",
	`{"command": "x", "envFile": ".env"}`:                          "is not read",
	`{"command": "x", "url": "http://a"}`:                          "either a command or a url",
	`{"url": "a.example/hunter2"}`:                                 "starts with http://",
	`{"url": "http://a", "type": "ws"}`:                            `must be "stdio", "http" or "sse"`,
	`{"url": "http://a", "headers": {"K": "hunter2\nX: y"}}`:       `header "K" holds a line break`,
	`{"url": "http://a", "headers": {"Authorization: hunter2":1}}`: "a name in headers",
	`{"command": "x"}, "bad": {"command": "y"}`:                    `a second server is named "bad"`,
	`{"url": "http://a", "headers": {"K": "Bearer\u00a0hunter2"}}`: "no-break space",
	`{"command": "x", "env": {"K": "$UNSET"}}`:                     "the environment variable UNSET is not set",
	`{"command": "x", "env": {"K": "$hunter2"}}`:                   "write $$ for a plain $",
	`{"command": "x", "env": {"K": "hunter2$PATH"}}`:               "may or may not start a variable",
	`{"command": "x", "env": {"K": "%UNSET%"}}`:                    "the environment variable UNSET is not set",
	`{"command": "x", "env": {"K": "${{ secrets.K }}"}}`:           "only the client that owns this file",
	`{"url": "http://a", "bearer_token_env_var": "hunter2"}`:       "must name an environment variable",
	`{"command": "x", "paused": true}`:                             "looks like a guard",
	`{"command": "x", "enabeld": false}`:                           `did you mean "enabled"?`,
	`{"command": "x", "tools": {"a": {"confirm": true}}}`:          "looks like a guard",
	`{}`:        "no command or url",
	`"hunter2"`: "must be an object",
}

func TestFlawedEntryCostsOnlyThatServer(t *testing.T) {
	for entry, want := range flawedEntries {
		got, err := readConfig(t, "{\"mcpServers\": {\n\"good\": {\"command\": \"x\"},\n\"bad\": "+entry+"}}")
		testkit.Equal(t, []error{err, got["good"].Err}, []error{nil, nil}, "errors for "+entry)
		testkit.Contains(t, got["bad"].Err, "mcp.json:3: ", want)
		lacks(t, got["bad"].Err, "hunter2")
	}
}

func TestUnreadableConfigNamesTheLineAndQuotesNoValue(t *testing.T) {
	for text, want := range map[string]string{
		"{\"mcpServers\": {\n\"s\": {\"env\": {\"K\": hunter2}}}}":         "mcp.json:2: invalid JSON at column 20: text needs plain double quotes",
		"{\"mcpServers\": {\n\"s\": {\"env\": {\"K\": \"C:\\hunter2\"}}}}": `each \ in it written as \\`,
		"{\"mcpServers\": {\n\n":   "mcp.json:3: invalid JSON",
		"":                         "mcp.json: the file is empty",
		"```json\n{}\n```":         "starts with a Markdown fence",
		`{"tools": []}`:            `mcp.json:1: no servers; expected {"mcpServers"`,
		`{"mcpServers": 7}`:        "must be an object",
		strings.Repeat("[", 1<<20): "limit of 100000",
		`{"servers": {` + strings.Repeat(`"s": 0,`, 1001) + "}}": "more servers than the limit of 1000",
	} {
		_, err := readConfig(t, text)
		testkit.Contains(t, err, want)
		lacks(t, err, "hunter2")
	}
}

func FuzzReadConfig(f *testing.F) {
	files := []string{"mcp.json", "mcp.toml", "mcp.yaml"}
	f.Add(fullConfig, uint8(0))
	for entry := range flawedEntries {
		f.Add(`{"servers": {"bad": `+entry+`}}`, uint8(0))
	}
	for _, c := range clientFiles {
		f.Add(c.text, uint8(slices.Index(files, c.file)))
	}
	for guard := range fileGuards {
		f.Add(`{`+guard+`, "servers": {"files": {"command": "x"}}}`, uint8(0))
	}
	f.Fuzz(func(t *testing.T, text string, format uint8) {
		file := files[int(format)%len(files)]
		got, err := readConfigAs(t, file, text)
		errs := []error{err}
		for name, server := range got {
			if errs = append(errs, server.Err); server.Err == nil && !server.Disabled && (server.Command == "") == (server.URL == "") {
				t.Errorf("server %q has no flaw, and not one way to connect", name)
			}
		}
		for _, err := range errs {
			if err != nil && (!strings.Contains(err.Error(), file+":") || strings.ContainsFunc(err.Error(), unicode.IsControl)) {
				t.Errorf("error %q lacks the file or holds a control character", err)
			}
		}
	})
}
