package setup_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/catalog/mcpsource"
	"github.com/toolcrib/toolcrib/cmd/toolcrib/internal/private"
	"github.com/toolcrib/toolcrib/cmd/toolcrib/internal/setup"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

// files are texts under their paths in a home folder, whose folder "project" is the working directory.
// In a text, HOME/ stands for the start of a path in the home folder.
type files = map[string]string

type home struct {
	*testing.T
	dir string
}

func newHome(t *testing.T, content files) home {
	h := home{t, testkit.Must(filepath.EvalSymlinks(t.TempDir()))}
	for _, name := range []string{"HOME", "USERPROFILE", "AppData"} {
		t.Setenv(name, h.dir)
	}
	for _, name := range []string{"XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR", "OPENCODE_CONFIG_CONTENT", "OPENCODE_PERMISSION"} {
		t.Setenv(name, "")
	}
	h.write("project/.git", "")
	for name, text := range content {
		h.write(name, strings.ReplaceAll(text, "HOME/", filepath.ToSlash(h.dir)+"/"))
	}
	t.Chdir(filepath.Join(h.dir, "project"))
	return h
}

func (h home) write(name, text string) {
	testkit.Check(h, os.MkdirAll(filepath.Dir(filepath.Join(h.dir, name)), 0o700))
	testkit.Check(h, os.WriteFile(filepath.Join(h.dir, name), []byte(text), 0o600))
}

func (h home) read(name string) string {
	return string(testkit.Must(os.ReadFile(filepath.Join(h.dir, name))))
}

func (h home) all() files {
	all := files{}
	testkit.Check(h, fs.WalkDir(os.DirFS(h.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			all[name] = h.read(name)
		}
		return err
	}))
	return all
}

// move returns what the user is shown.
func (h home) move(target string, keep ...string) string {
	h.Helper()
	return h.apply(setup.Move(target, setup.Options{Command: "toolcrib", Keep: keep}))
}

func (h home) apply(plan *setup.Plan, err error) string {
	h.Helper()
	testkit.Check(h, err)
	testkit.Check(h, plan.Apply())
	return strings.Join(append(plan.Changes, plan.Notes...), "\n")
}

func (h home) serversFiles() []string {
	return testkit.Must(filepath.Glob(testkit.Must(private.Path("setup", "*", "servers.json"))))
}

// guards describes each server that has moved, as serve reads it.
func (h home) guards() map[string]string {
	all := map[string]string{}
	for _, path := range h.serversFiles() {
		for name, server := range testkit.Must(mcpsource.ReadConfig(path)) {
			testkit.Check(h, server.Err)
			var words []string
			for i, list := range [][]string{server.Include, server.Exclude, server.RequireApproval, server.AutoApprove} {
				if len(list) > 0 {
					words = append(words, fmt.Sprint([]string{"only", "deny", "ask", "allow"}[i], slices.Compact(list)))
				}
			}
			all[name] = strings.Join(words, " ")
		}
	}
	return all
}

const twoServers = `{"mcpServers": {"hub": {"command": "hub"}, "my.files": {"command": "files"}}}`

func TestRulesBecomeGuards(t *testing.T) {
	for name, c := range map[string]struct {
		target string
		files  files
		guards map[string]string
		shown  []string
	}{
		"Claude Code's three scopes": {"claude-code", files{
			".claude.json": `{"mcpServers": {"mine": {"type": "http", "url": "http://127.0.0.1:1"}, "off": {"command": "x"}, "twice": {"command": "x"}}, "projects": {
				"HOME/project": {"mcpServers": {"local": {"command": "x"}}},
				"HOME/other": {"mcpServers": {"twice": {"command": "y"}, "theirs": {"command": "x"}}, "disabledMcpServers": ["off"]}}}`,
			".claude/settings.json":               `{"permissions": {"allow": ["Bash(ls)", "mcp__*", "mcp__hub", "mcp__local__drop"], "deny": ["WebFetch", "mcp__*__wipe"]}}`,
			"project/.mcp.json":                   twoServers,
			"project/.claude/settings.json":       `{"permissions": {"deny": ["mcp__hub__delete_*", "mcp__local__drop"], "ask": ["mcp__my_files"]}}`,
			"project/.claude/settings.local.json": `{"permissions": {"allow": ["mcp__my_files__read", "mcp__mine__send"]}}`,
			"other/.claude/settings.json":         `{"permissions": {"deny": ["mcp__mine__drop", "mcp__hub__merge"]}}`,
		}, map[string]string{"hub": "deny[delete_*] allow[*]", "my.files": "ask[*]", "local": "deny[drop]", "mine": "deny[drop]"},
			[]string{"+ toolcrib:", "+ toolcrib-project:", "+ toolcrib-user:", `"alwaysLoad":true`, "every server: deny mcp__*__wipe", "off stays", "twice stays", `"mcp__mine__send" in`, "toolcrib login"}},

		"a file of Claude Code's": {".mcp.json", files{
			".claude.json":                  `{"mcpServers": {"mine": {"command": "x"}}}`,
			"project/.mcp.json":             twoServers,
			"project/.claude/settings.json": `{"permissions": {"deny": ["mcp__hub__drop"]}, "disabledMcpjsonServers": ["my.files"]}`,
		}, map[string]string{"hub": "deny[drop]"}, nil},

		"Codex": {"codex", files{".codex/config.toml": `
			[mcp_servers.hub]
			url = "http://127.0.0.1:1"
			bearer_token_env_var = "HUB_TOKEN"
			disabled_tools = ["drop"]
			default_tools_approval_mode = "prompt"
			omit_tools_from = ["deferred"]
			tools.list.approval_mode = "approve"
			[mcp_servers.files]
			command = "files"
			env_vars = ["FILES_ROOT"]
			required = true
			default_tools_approval_mode = "approve"
			[mcp_servers.files.tools.write]
			approval_mode = "auto"
			[mcp_servers.off]
			command = "x"
			enabled = false`,
		}, map[string]string{"hub": "deny[drop] ask[*] allow[list]", "files": "ask[write] allow[*]"},
			[]string{`"--allow","hub/list"`, `"required":true,"env_vars":["FILES_ROOT","HUB_TOKEN"]`, `"omit_tools_from":["deferred"]`, "off stays"}},

		"Gemini CLI": {"gemini", files{
			".gemini/settings.json": `{"mcpServers": {"hub": {"command": "hub", "trust": true, "excludeTools": ["merge"]}, "hub_old": {"command": "x", "trust": false}, "Off": {"command": "x"}},
				"tools": {"exclude": ["run_shell_command(rm)", "wipe", "mcp_hub_drop"], "confirmationRequired": ["mcp_hub_send"]}}`,
			".gemini/mcp-server-enablement.json": `{"off": {"enabled": false}}`,
			".gemini/policies/mine.toml": `rule = [
				{toolName = "run_shell_command", commandPrefix = "rm", decision = "deny", priority = 100},
				{toolName = "mcp_hub_*", decision = "allow", priority = 1},
				{mcpName = "hub_old", toolName = ["get"], decision = "allow", priority = 950, modes = ["default", "yolo"]},
				{mcpName = "hub_old", toolName = "put", decision = "allow", priority = 950, argsPattern = "safe"},
				{mcpName = "hub_old", decision = "deny", priority = 500}]`,
		}, map[string]string{"hub": "deny[merge drop] ask[send] allow[*]", "hub_old": "only[get] allow[get]"},
			[]string{"every server: excludeTools wipe", "Off stays", "number 4 in", "will be refused"}},

		"OpenCode": {"opencode", files{
			".config/opencode/opencode.jsonc": `{"tools": {"hub_merge": false}, "permission": {"bash": {"rm *": "deny"}}} // mine`,
			"project/opencode.json": `{"mcp": {"hub": {"type": "local", "command": ["hub", "{env:HUB_TOKEN}"]}, "files": {"type": "local", "command": ["files"]}},
				"permission": {"files_*": "ask", "files_read_*": "allow", "files_drop": {"*": "deny"}}}`,
		}, map[string]string{"hub": "deny[merge] allow[*]", "files": "deny[drop] ask[*] allow[read_*]"}, []string{`"--allow","files/read_*"`, `"type":"local"`}},

		"OpenCode, which goes on asking": {"opencode", files{
			"project/opencode.json": `{"mcp": {"hub": {"type": "local", "command": ["hub"]}}, "permission": {"*": "ask", "hub_get": "allow"}}`,
		}, map[string]string{"hub": "allow[get]"}, nil},

		"Gemini CLI's own spellings": {"gemini", files{
			".gemini/settings.json": `{"mcpServers": {"my.files": {"command": "x", "env": {"KEY": "$HUB_TOKEN"}}, "mcp_git": {"command": "x"}, "my hub": {"command": "x"}},
				"tools": {"exclude": ["mcp_my.files_drop", "mcp_git_push", "mcp_git_reset_*", "mcp_my_hub_*"]}}`,
		}, map[string]string{"my.files": "deny[drop]", "mcp_git": "deny[push reset_*]", "my hub": "deny[*]"}, []string{`"env":{"HUB_TOKEN":"${HUB_TOKEN}"}`}},

		"OpenCode, where a project repeats a pattern": {"opencode", files{
			".config/opencode/opencode.json": `{"permission": {"*": "allow", "hub_drop": "deny"}}`,
			"project/opencode.json":          `{"mcp": {"hub": {"type": "local", "command": ["hub"]}}, "permission": {"*": "allow"}}`,
		}, map[string]string{"hub": "deny[drop] allow[*]"}, nil},

		"OpenCode, where one project asks about a server that all share": {"opencode", files{
			".config/opencode/opencode.json": `{"mcp": {"hub": {"type": "local", "command": ["hub"]}}, "permission": {"hub_drop": "deny", "hub_send": "ask"}}`,
			"project/opencode.json":          `{"permission": {"*": "ask"}}`,
		}, map[string]string{"hub": "deny[drop] ask[send]"}, nil},

		"hooks that go on working": {"claude", files{
			"project/.mcp.json": `{"mcpServers": {"hub": {"command": "hub"}}}`,
			".claude/settings.json": `{"hooks": {"PreToolUse": [{"matcher": "^(Edit|Write).*$"}, {"matcher": "Notebook.*|mcp__other__.*"}, {"matcher": "Bash|drop"}], "PostToolUse": [{}]},
				"enabledPlugins": {"off@shop": false}}`,
			".claude/plugins/installed_plugins.json": `{"plugins": {"off@shop": [{"installPath": "HOME/off"}]}}`,
			"off/hooks/hooks.json":                   `{"hooks": {"PreToolUse": [{}]}}`,
		}, map[string]string{"hub": ""}, nil},
		"hooks for Gemini CLI's own tools": {"gemini", files{
			".gemini/settings.json": `{"mcpServers": {"hub": {"command": "hub"}}, "hooks": {"BeforeTool": [{"matcher": "run_shell_command|replace"}]}}`,
		}, map[string]string{"hub": ""}, nil},

		"any file": {"../desktop.json", files{
			"desktop.json": `{"theme": "dark", "mcpServers": {"hub": {"command": "hub", "alwaysAllow": ["get"], "disabledTools": ["drop"]}, "off": {"command": "x", "disabled": true}}}`,
		}, map[string]string{"hub": "deny[drop] allow[get]"}, []string{"other files were not read"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("HUB_TOKEN", "hunter2")
			h := newHome(t, c.files)
			before := h.all()
			shown := h.move(c.target)
			testkit.Contains(t, shown, c.shown...)
			testkit.Equal(t, h.guards(), c.guards)
			testkit.Equal(t, strings.Contains(shown+plain.JSON(h.all()), "hunter2"), false, "a variable was filled in")

			moved := h.all()
			h.move(c.target)
			testkit.Equal(t, h.all(), moved, "after a second run")
			h.apply(setup.Undo(c.target))
			testkit.Equal(t, h.all(), before, "after the undo")
		})
	}
}

func TestWhatCannotBeCarriedOverStopsIt(t *testing.T) {
	const openCode = `{"mcp": {"hub": {"type": "local", "command": ["hub"]}}, `
	for want, c := range map[string]struct{ target, path, text string }{
		"the call's arguments":   {"claude", ".claude/settings.json", `{"permissions": {"deny": ["mcp__hub__merge(branch:main)"]}}`},
		"a PreToolUse hook":      {"claude", ".claude/settings.json", `{"hooks": {"PreToolUse": [{"matcher": "Bash|mcp__hub__.*"}]}}`},
		"PreToolUse hook in":     {"claude", ".claude/settings.json", `{"hooks": {"PreToolUse": [{"matcher": "Bash|.*delete.*"}]}}`},
		"BeforeTool hook in":     {"gemini", ".gemini/settings.json", `{"mcpServers": {"hub": {"command": "hub"}}, "hooks": {"BeforeTool": [{"hooks": [{"command": "! grep mcp_hub_drop"}]}]}}`},
		"PermissionRequest hook": {"claude", ".claude/settings.json", `{"hooks": {"PermissionRequest": [{"matcher": "^(?!.*toolcrib)"}]}}`},
		"an agent's own list":    {"claude", "project/.claude/agents/review.md", "---\ndisallowedTools: Write, mcp__hub\n---\nReview it."},
		"from starting":          {"claude", ".claude/settings.json", `{"allowedMcpServers": [{"serverName": "hub"}]}`},
		"command or URL":         {"claude", ".claude/settings.json", `{"deniedMcpServers": [{"serverCommand": ["hub"]}]}`},
		"invalid JSON at line":   {"claude", ".claude/settings.json", `{"permissions": {"deny": [`},
		"headersHelper":          {"claude", "project/.mcp.json", `{"mcpServers": {"hub": {"url": "http://127.0.0.1:1", "headersHelper": "sign"}}}`},
		"toolFilter":             {"claude", "project/.mcp.json", `{"mcpServers": {"hub": {"command": "hub", "toolFilter": "a"}}}`},
		"argsPattern":            {"gemini", ".gemini/policies/a.toml", `rule = [{mcpName = "hub", argsPattern = "main", decision = "deny"}]`},
		"with its exception":     {"opencode", "project/opencode.json", openCode + `"permission": {"hub_del*": "deny", "hub_delete_tag": "allow"}}`},
		"toolcrib's own tools":   {"opencode", "project/opencode.json", openCode + `"permission": {"*": "deny", "hub_get": "allow"}}`},
		"tools of the server":    {"opencode", "project/opencode.json", openCode + `"agent": {"plan": {"tools": {"hub*": false}}}}`},
		"as a table of its own":  {"codex", ".codex/config.toml", `mcp_servers = {hub = {command = "hub"}}`},
		"found no MCP servers":   {"codex", ".codex/config.toml", `model = "m"`},
		"neither a file nor":     {"emacs", "notes", ""},
	} {
		t.Run(want, func(t *testing.T) {
			h := newHome(t, files{"project/.mcp.json": twoServers, ".gemini/settings.json": twoServers})
			h.write(c.path, c.text)
			_, err := setup.Move(c.target, setup.Options{IgnoreHooks: true})
			testkit.Contains(t, err, want)
		})
	}
}

func TestClaudeCodeAllowsToolcribOnlyIfItAllowedEveryServer(t *testing.T) {
	for allowed, want := range map[string]string{
		`"mcp__hub", "mcp__my_files__*"`:    `"mcp__toolcrib",` + "\n  ",
		`"mcp__hub", "mcp__my_files__read"`: "",
	} {
		const path, form = "project/.claude/settings.json", "{\"permissions\": {\"ask\": [\"mcp__hub__merge\"], \"allow\": [\n  %s\n]}}"
		h := newHome(t, files{"project/.mcp.json": twoServers, path: fmt.Sprintf(form, allowed)})
		before := h.all()
		h.move("claude")
		testkit.Equal(t, h.read(path), fmt.Sprintf(form, want+allowed))
		h.apply(setup.Undo("claude"))
		testkit.Equal(t, h.all(), before, "after the undo")
	}
}

func TestAServerThatIsKeptStopsNothing(t *testing.T) {
	h := newHome(t, files{"project/.mcp.json": twoServers, ".claude/settings.json": `{"hooks": {"PreToolUse": [{"matcher": "mcp__hub__.*"}]}}`})
	_, err := setup.Move("claude", setup.Options{Keep: []string{"hbu"}})
	testkit.Contains(t, err, `--keep names "hbu"`)
	h.move("claude", "hub")
	testkit.Equal(t, h.guards(), map[string]string{"my.files": ""})
	testkit.Contains(t, h.read("project/.mcp.json"), `"hub": {"command": "hub"}`)
}

// ourEntry matches the settings of toolcrib's entry in either format.
var ourEntry = regexp.MustCompile(`\{"command":"toolcrib".*\]\}|(?s)command = "toolcrib".*900`)

func TestTheRestOfAFileStaysAsItWas(t *testing.T) {
	for name, c := range map[string]struct{ before, after string }{
		"comments.json": {
			"\ufeff// top\r\n{\r\n\t\"mcpServers\": {\r\n\t\t// about a\r\n\t\t\"a\": {\r\n\t\t\t\"command\": \"a\" // inside\r\n\t\t},\r\n\t\t\"off\":{\"command\":\"\\u0078\", \"disabled\":true} , \"b\": {\"command\": \"b\"} // about b\r\n\t},\r\n\t\"n\": 1.0,\r\n}",
			"\ufeff// top\r\n{\r\n\t\"mcpServers\": {\r\n\t\t// about a\r\n\t\t\"off\":{\"command\":\"\\u0078\", \"disabled\":true} ,  // about b\r\n\t\t\"toolcrib\": ENTRY\r\n\t},\r\n\t\"n\": 1.0,\r\n}"},
		"plugin.json": {`{"a":{"command":"a"},}`, `{ "toolcrib": ENTRY,}`},
		"config.toml": {
			"model  =  'm' # why\n\n# about a\n[mcp_servers.\"a\"]\ncommand = \"a\"\nargs = [\n  \"\"\"\n[not.a.table]\"\"\", # inside\n]\n\n[tui]\nx = 1\n[mcp_servers.a.env]\nK = \"v\"\n[mcp_servers]\nb = {command = \"b\"}\n# end",
			"model  =  'm' # why\n\n# about a\n[tui]\nx = 1\n[mcp_servers]\n# end\n\n[mcp_servers.toolcrib]\nENTRY\n"},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t, files{"project/" + name: c.before})
			servers := testkit.Must(mcpsource.ReadConfig(name))
			h.move(name)
			after := h.read("project/" + name)
			testkit.Equal(t, ourEntry.ReplaceAllString(after, "ENTRY"), c.after)
			testkit.Equal(t, testkit.Must(mcpsource.ReadConfig(h.serversFiles()[0]))["a"].Args, servers["a"].Args, "moved")

			// An undo keeps what has changed since.
			h.write("project/"+name, after+"\n\n\n")
			h.apply(setup.Undo(name))
			restored := testkit.Must(mcpsource.ReadConfig(name))
			testkit.Equal(t, len(restored), len(servers), "servers")
			for name, server := range servers {
				testkit.Equal(t, fmt.Sprint(restored[name].Command, restored[name].Args, restored[name].Env), fmt.Sprint(server.Command, server.Args, server.Env), name)
			}
		})
	}
}

func TestAnEditorsServersStayInTheirProject(t *testing.T) {
	h := newHome(t, files{"project/.vscode/mcp.json": `{"servers": {"a": {"command": "a", "args": ["${workspaceFolder}"]}}}`})
	h.move(".vscode/mcp.json")
	moved, project := testkit.Must(mcpsource.ReadConfig(h.serversFiles()[0]))["a"], filepath.Join(h.dir, "project")
	testkit.Equal(t, []string{moved.Dir, moved.Args[0]}, []string{project, project})
}

func TestASecondRunBringsWhatIsNewAndKeepsTheUsersEdits(t *testing.T) {
	h := newHome(t, files{"project/.mcp.json": twoServers})
	h.move("claude")
	path := h.serversFiles()[0]
	edited := strings.Replace(string(testkit.Must(os.ReadFile(path))), `"command": "hub"`, `"command": "hub", /* mine */ "exclude": ["merge"]`, 1)
	testkit.Check(t, os.WriteFile(path, []byte(edited), 0o600))
	h.write("project/.mcp.json", strings.Replace(h.read("project/.mcp.json"), `"toolcrib":`, `"new": {"command": "new"}, "toolcrib":`, 1))
	h.write(".claude/settings.json", `{"permissions": {"deny": ["mcp__hub__drop", "mcp__new__drop"]}}`)
	h.move("claude")
	testkit.Equal(t, h.guards(), map[string]string{"hub": "deny[merge drop]", "my.files": "", "new": "deny[drop]"})

	testkit.Contains(t, h.apply(setup.Undo("claude")), "will be kept as")
	testkit.Equal(t, slices.Sorted(maps.Keys(testkit.Must(mcpsource.ReadConfig(".mcp.json")))), []string{"hub", "my.files", "new"})
	testkit.Contains(t, h.all(), "/* mine */")
}

func TestServersAreNotLostWithToolcribsEntry(t *testing.T) {
	h := newHome(t, files{"project/.mcp.json": twoServers})
	h.move("claude")
	h.write("project/.mcp.json", `{"mcpServers": {"new": {"command": "new"}}}`)
	_, err := setup.Move("claude", setup.Options{})
	testkit.Contains(t, err, "--undo first")
	h.apply(setup.Undo("claude"))
	h.move("claude")
	testkit.Equal(t, h.guards(), map[string]string{"hub": "", "my.files": "", "new": ""})
}

func TestASecondRunSaysWhatTheEntryGetsWrong(t *testing.T) {
	const path = ".config/opencode/opencode.json"
	h := newHome(t, files{"project/opencode.json": `{"mcp": {"hub": {"command": ["hub"]}}}`, path: `{"permission": {"hub_*": "ask", "hub_get": "allow"}}`,
		".codex/config.toml": "[mcp_servers.a]\ncommand = 'a'\n"})
	h.move("opencode")
	h.write(path, `{"permission": {"hub_*": "ask", "hub_get": "ask"}}`)
	_, err := setup.Move("opencode", setup.Options{})
	testkit.Contains(t, err, "lifted by --allow hub/get")

	h.apply(setup.Undo("opencode"))
	h.write(path, `{"permission": {"hub_*": "deny", "hub_get": "allow", "hub_put": "allow"}}`)
	h.move("opencode")
	h.write(path, `{"permission": {"hub_*": "deny", "hub_get": "allow"}}`)
	_, err = setup.Move("opencode", setup.Options{})
	testkit.Contains(t, err, `OpenCode denies "put"`)

	h.move("codex")
	h.write(".codex/config.toml", h.read(".codex/config.toml")+"[mcp_servers.b]\ncommand = 'b'\nenv_vars = ['B_KEY']\n")
	testkit.Contains(t, h.move("codex"), "will not pass B_KEY on")
}

func TestAFileThatChangesMeanwhileIsLeftAlone(t *testing.T) {
	h := newHome(t, files{"project/.mcp.json": twoServers})
	plan := testkit.Must(setup.Move("claude", setup.Options{}))
	h.write("project/.mcp.json", twoServers+"\n")
	testkit.Contains(t, plan.Apply(), "has changed meanwhile")
	testkit.Equal(t, h.read("project/.mcp.json"), twoServers+"\n")
}
