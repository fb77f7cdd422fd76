package mcpsource_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/toolcrib/toolcrib/catalog/mcpsource"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

// clientFiles describe the same two servers, each in one client's way.
var clientFiles = []struct{ client, file, text string }{
	{"a plugin", "mcp.json", `{"$schema": "x", "local": {"command": "run", "args": ["1.10"], "env": {"KEY": "${KEY}"}},
		"remote": {"type": "http", "url": "http://a", "headers": {"Authorization": "Bearer ${KEY}"}}}`},
	{"Gemini CLI", "mcp.json", `{"tools": {"sandbox": true, "allowed": ["a"], "core": ["b"]}, "security": {"folderTrust": {"enabled": true}}, "extensions": {"disabled": ["e"]},
		"mcp": {"allowed": ["local", "remote"]}, "mcpServers": {"local": {"command": "run", "args": ["1.10"], "env": {"KEY": "$KEY"}, "trust": true},
		"remote": {"httpUrl": "http://a", "headers": {"Authorization": "Bearer $KEY"}}}}`},
	{"VS Code", "mcp.json", `{"editor.minimap.enabled": false, "files.exclude": {"a": true}, "chat.mcp.discovery.enabled": false, "chat.mcp.enabled": true, "mcp": {"inputs": [], "servers": {
		"local": {"command": "run", "args": [1.10], "env": {"KEY": "${env:KEY}"}}, "remote": {"url": "http://a", "headers": {"Authorization": "Bearer ${env:KEY}"}}}}}`},
	{"Zed", "mcp.json", `{"file_scan_exclusions": ["a"], "agent": {"always_allow_tool_actions": false, "enabled": true, "tool_permissions": {"default": "allow"}}, "context_servers": {
		"local": {"source": "custom", "command": {"path": "run", "args": ["1.10"], "env": {"KEY": "k3y"}}, "settings": {}},
		"remote": {"enabled": true, "url": "http://a", "headers": {"Authorization": "Bearer k3y"}}}}`},
	{"OpenCode", "mcp.json", `{"tools": {"write": false, "read": true}, "permission": {"bash": {"rm *": "deny"}}, "mcp": {
		"local": {"type": "local", "command": ["run", "1.10"], "environment": {"KEY": "{env:KEY}"}},
		"remote": {"type": "remote", "url": "http://a", "headers": {"Authorization": "Bearer {env:KEY}"}}}}`},
	{"Cherry Studio", "mcp.json", `{"mcpServers": {"local": {"isActive": true, "baseUrl": "", "command": "run", "args": ["1.10"], "env": {"KEY": "%KEY%"}},
		"remote": {"type": "streamableHttp", "baseUrl": "http://a", "headers": {"Authorization": "Bearer k3y"}}}}`},
	{"Codex", "mcp.toml", `approval_policy = "on-request"
sandbox_mode = "read-only"
[tools]
web_search = false
[projects."/a"]
trust_level = "trusted"
[mcp_servers.local]
command = "run"
args = ["1.10"]
env_vars = ["KEY", "UNSET"]
[mcp_servers.remote]
url = "http://a"
bearer_token_env_var = "KEY"`},
	{"Goose", "mcp.yaml", `GOOSE_MODE: auto
extensions:
  local: {type: stdio, enabled: true, cmd: run, args: [1.10], envs: {}, env_keys: [KEY], available_tools: [], timeout: 300}
  remote: {type: streamable_http, uri: "http://a", headers: {Authorization: "Bearer ${KEY}"}}`},
	{"Continue", "mcp.yaml", `common: &common {command: other, env: {KEY: k3y}}
mcpServers:
  - {<<: *common, name: local, command: run, args: ["1.10"]}
  - {name: remote, url: "http://a", requestOptions: {headers: {Authorization: Bearer k3y}}}`},
}

func TestEachClientsFileGivesTheSameServers(t *testing.T) {
	t.Setenv("KEY", "k3y")
	want := servers{
		"local":  {Command: "run", Args: []string{"1.10"}, Env: map[string]string{"KEY": "k3y"}},
		"remote": {URL: "http://a", Headers: map[string]string{"Authorization": "Bearer k3y"}},
	}
	for _, c := range clientFiles {
		for _, text := range []string{c.text, "\uFEFF" + strings.ReplaceAll(c.text, "\n", "\r\n")} {
			got, err := readConfigAs(t, c.file, text)
			if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(mcpsource.Server{})); err != nil || diff != "" {
				t.Errorf("%s: error %v, (-want +got):\n%s", c.client, err, diff)
			}
		}
	}
}

func TestDollarIsAVariableOnlyWhereItPlainlyIs(t *testing.T) {
	t.Setenv("KEY", "k3y")
	for written, want := range map[string]string{
		"$KEY": "k3y", "a:$KEY/b": "a:k3y/b", "$env:KEY": "k3y", "$$KEY": "$KEY", "a$$KEY": "a$KEY",
		"pa$sword": "pa$sword", "pa$$word": "pa$$word", "$2b$10$abc": "$2b$10$abc", "5$": "5$", "?$filter=a%C3%A9": "?$filter=a%C3%A9",
	} {
		checkConfig(t, fmt.Sprintf(`{"s": {"command": "x", "args": [%q, "-c", "$KEY"], "env": {"K": %[1]q}}}`, written),
			servers{"s": {Command: "x", Args: []string{want, "-c", "$KEY"}, Env: map[string]string{"K": want}}})
	}
}

// guarded connects the servers of a file to stand-ins, whose tools are their arguments
// or else drop and list. It says which tools there are. One that needs approval ends
// in "?". Statuses with a fault follow.
func guarded(t *testing.T, text string) string {
	t.Helper()
	all, err := readConfig(t, text)
	if err != nil {
		return err.Error()
	}
	for name, server := range all {
		tools := []string{"drop", "list"}
		if server.Args != nil {
			tools = server.Args
		}
		server.Command, server.Transport = "", newServer(tools...).plug().server().Transport
		all[name] = server
	}
	set := connect(t, all, nil)
	defer set.Close()
	var words []string
	for e := range set.Catalog().All() {
		if words = append(words, e.ID()); e.NeedsApproval() {
			words[len(words)-1] += "?"
		}
	}
	for _, status := range set.Status() {
		if status.Err != nil || status.Problems != nil {
			words = append(words, "|", status.String())
		}
	}
	return strings.Join(words, " ")
}

const (
	onlyFiles   = "files/drop files/list"
	noProdDrop  = "files/drop files/list prod/list"
	askProdDrop = "files/drop files/list prod/drop? prod/list"
	askAll      = "files/drop? files/list? prod/drop? prod/list?"
	everything  = "files/drop files/list prod/drop prod/list"
)

// fileGuards maps a setting at the top of a file to the tools that it leaves.
var fileGuards = map[string]string{
	`"disabled": true`:                                                    "",
	`"chat.mcp.access": "none"`:                                           "",
	`"admin": {"mcp": {"enabled": false}}`:                                "",
	`"mcp": {"excluded": ["prod"]}`:                                       onlyFiles,
	`"mcp": {"allowed": ["files"]}`:                                       onlyFiles,
	`"excludeMCPServers": ["P*"]`:                                         onlyFiles,
	`"deniedMcpServers": [{"serverName": "prod"}]`:                        onlyFiles,
	`"disabledMcpjsonServers": ["prod", "other"]`:                         onlyFiles,
	`"disabledServers": ["ｐｒｏｄ"]`:                                         onlyFiles,
	`"exclude": ["prod"]`:                                                 onlyFiles,
	`"permissions": {"deny": ["mcp__prod", "Drop", "Bash(rm *)"]}`:        onlyFiles,
	`"tools": {"pro*": false, "drop": false}`:                             onlyFiles,
	`"exclude": ["drop"]`:                                                 "files/list prod/list",
	`"excludeTools": ["drop", "run_shell_command"]`:                       "files/list prod/list",
	`"permissions": {"deny": ["mcp__*__drop"]}`:                           "files/list prod/list",
	`"tools": {"exclude": ["prod__drop"]}`:                                noProdDrop,
	`"amp.tools.disable": ["mcp_prod_d*"]`:                                noProdDrop,
	`"permission": {"prod_drop": "deny"}`:                                 noProdDrop,
	`"requireApproval": true`:                                             askAll,
	`"GOOSE_MODE": "approve"`:                                             askAll,
	`"requireApproval": ["prod/drop"]`:                                    askProdDrop,
	`"permissions": {"ask": ["mcp__prod__drop"], "allow": ["mcp__prod"]}`: askProdDrop,
	`"autoApprove": true, "allowedTools": []`:                             everything,

	`"agent": {"tool_permissions": {"tools": {"mcp:prod:drop": {"default": "confirm"}}}}`:                       askProdDrop,
	`"agent": {"profiles": {"write": {"context_servers": {"prod": {"tools": {"drop": false, "list": true}}}}}}`: noProdDrop,
	`"agent": {"default_profile": "p", "profiles": {"p": {"enable_all_context_servers": false}}}`:               "",
}

const twoServers = `, "mcpServers": {"files": {"command": "x"}, "prod": {"command": "x"}}}`

func TestGuardsAtTheTopOfAFileAreObeyed(t *testing.T) {
	for guard, want := range fileGuards {
		testkit.Equal(t, guarded(t, "{"+guard+twoServers), want, guard)
	}
	here, _ := os.Getwd()
	folder, _ := json.Marshal(here)
	testkit.Equal(t, guarded(t, `{"projects": {"/other": {"disabledMcpServers": ["files"]}, `+string(folder)+`: {"disabledMcpServers": ["prod"]}}`+twoServers),
		onlyFiles, "a project's switches")
	testkit.Equal(t, guarded(t, `{"exclude": ["drop"], "requireApproval": true, "files": {"command": "x"}}`), "files/list?",
		"a file with no wrapper")
}

func TestGuardThatCannotBeObeyedFailsClosedAndSaysWhy(t *testing.T) {
	for guard, want := range map[string][2]string{
		`"exlude": ["drop"]`:                           {"", `"exlude" looks like a guard`},
		`"toolFilter": {"deny": ["a"]}`:                {"", `"toolFilter" looks like a guard`},
		`"mcp": {"blocked": ["prod"]}`:                 {"", `"mcp.blocked" looks like a guard`},
		`"myDisabledThings": ["prod"]`:                 {"", `"myDisabledThings" looks like a guard`},
		`"includeTools": ["list"]`:                     {"", "move it into each entry"},
		`"mcp": {"allowed": []}`:                       {"", "allows no server"},
		`"exclude": {"drop": true}`:                    {"", `"exclude" needs text`},
		`"mcp": {"excluded": ["prdo"]}`:                {askAll, `"prdo" in "mcp.excluded" matches no server`},
		`"excludeTools": ["dorp"]`:                     {askAll, `"dorp" in excludeTools matches no tool`},
		`"exclude": ["remove"]`:                        {askAll, `"remove" in exclude matches no tool of any server`},
		`"excludeTools": ["remove_*"]`:                 {askAll, `"remove_*" in excludeTools matches no tool of any server`},
		`"tools": {"prod_remove": false}`:              {"files/drop files/list prod/drop? prod/list?", `"prod_remove" in tools matches no tool`},
		`"permissions": {"deny": ["mcp__prdo__drop"]}`: {"files/drop? files/list prod/drop? prod/list", `"prdo" in "permissions.deny" matches no server`},
		`"permissions": {"ask": ["mcp__staging"]}`:     {askAll, `"staging" in "permissions.ask" matches no server`},
		`"requireApproval": ["prod/remove"]`:           {"files/drop files/list prod/drop? prod/list?", `"prod/remove" in requireApproval matches no tool`},
	} {
		tools, faults, _ := strings.Cut(guarded(t, "{"+guard+twoServers), "|")
		testkit.Equal(t, strings.TrimSpace(tools), want[0], guard)
		testkit.Contains(t, faults, want[1])
	}
}

func TestAGuardAtTheTopNeedsToMatchOnlyOneServer(t *testing.T) {
	const a = `"a": {"command": "x", "args": ["drop", "list"]}`
	testkit.Equal(t, guarded(t, `{"exclude": ["drop"], "servers": {`+a+`, "b": {"command": "x", "args": ["drops"]}}}`), "a/list b/drops",
		"a like name on another server")
	for name, want := range map[string]string{"remove": "a/drop? a/list?", "flawed/remove": "a/drop a/list"} {
		tools, _, _ := strings.Cut(guarded(t, `{"exclude": ["`+name+`"], "servers": {`+a+`, "flawed": {}}}`), " |")
		testkit.Equal(t, tools, want, name+" while a server is down")
	}
}

func TestOtherClientsSwitchesInAnEntryAreObeyed(t *testing.T) {
	for settings, want := range map[string]string{
		`"isActive": false`: "", `"active": false`: "", `"status": "disabled"`: "", `"type": "builtin"`: "",
		`"trust": false`: "s/drop? s/list?", `"default_tools_approval_mode": "prompt"`: "s/drop? s/list?",
		`"disabledAutoApproveTools": ["drop"]`: "s/drop? s/list", `"tools": {"drop": {"approval_mode": "prompt"}}`: "s/drop? s/list",
		`"tools": {"drop": false, "list": true}`: "s/list", `"tools": {"drop": {"enabled": false}}`: "s/list", `"available_tools": ["list"]`: "s/list",
	} {
		testkit.Equal(t, guarded(t, `{"servers": {"s": {"command": "x", `+settings+`}}}`), want, settings)
	}
}

func TestBrokenTOMLOrYAMLSaysWhyAndQuotesNoValue(t *testing.T) {
	for _, c := range [][3]string{
		{"a.toml", "[mcp_servers.s]\ncommand = hunter2", "a.toml:2: invalid TOML"},
		{"a.toml", "[mcp_servers.s]\n[mcp_servers.s]", "given twice"},
		{"a.toml", strings.Repeat("a.", 1<<20), "limit of 1 MiB"},
		{"a.toml", strings.Repeat("a = 1\n", 10_001), "limit of 10000"},
		{"a.conf", "[mcp_servers.s]\ncommand = 'x'", "needs the extension .toml"},
		{"a.yaml", "servers:\n  s: {command: *hunter2}", "invalid YAML"},
		{"a.yaml", "servers: {}\n---\ndisabled: true", "a second YAML document"},
		{"a.yaml", "servers: &a [*a, *a]", "nested deeper than the limit"},
		{"a.yaml", "servers:\n  - command: hunter2", `a.yaml:2: each server in the list "servers" needs a "name"`},
	} {
		_, err := readConfigAs(t, c[0], c[1])
		testkit.Contains(t, err, c[2])
		lacks(t, err, "hunter2")
	}
}

func TestEachClientsTimeLimitsAreRead(t *testing.T) {
	for setting, want := range map[string]time.Duration{
		"startup_timeout_sec = 2.5": 2500 * time.Millisecond, "startup_timeout_ms = 90000": 90 * time.Second, `startTimeout = "2m"`: 2 * time.Minute,
		"timeout = 120000": 2 * time.Minute, "timeout = 300": 0,
	} {
		got, err := readConfigAs(t, "a.toml", "[mcp_servers.s]\ncommand = 'x'\ntool_timeout_sec = 7\n"+setting)
		testkit.Check(t, errors.Join(err, got["s"].Err))
		testkit.Equal(t, []time.Duration{got["s"].StartTimeout, got["s"].CallTimeout}, []time.Duration{want, 7 * time.Second}, setting)
	}
}

func TestEachClientsOAuthClientIsRead(t *testing.T) {
	want := servers{"s": {URL: "http://a", OAuthClient: mcpsource.OAuthClient{ID: "i", Scopes: []string{"a", "b"}, RedirectURL: "http://localhost:7/callback"}}}
	for _, settings := range []string{
		`"oauth": {"clientId": "i", "scopes": "a b", "callbackPort": 7}`,
		`"oauth": {"enabled": true, "clientId": "i", "scopes": ["a", "b"], "redirectUri": "http://localhost:7/callback"}`,
		`"auth": {"CLIENT_ID": "i", "callback_port": 7}, "scopes": ["a", "b"]`,
	} {
		checkConfig(t, `{"s": {"url": "http://a", `+settings+`}}`, want)
	}
}
