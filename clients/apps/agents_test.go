package apps

import (
	"fmt"
	"path/filepath"

	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/internal/plain"
)

var agents = []app{
	claudeCode("claude", false), claudeCode("claude-deferring", true),
	codex("codex", "local-model", false), codex("codex-deferring", "gpt-5.5", true),
	geminiCLI(), openCode(),
}

// call returns a call whose arguments have a path in the place of %s.
func call(name, arguments, path string) bindertest.Call {
	return bindertest.Call{Name: name, Arguments: fmt.Sprintf(arguments, plain.JSON(path))}
}

// oneRunEach starts a program for each prompt, which comes last. All but the first go on with the conversation.
func oneRunEach(first, next []string) func(*run, []string) {
	return func(r *run, prompts []string) {
		line := first
		for _, prompt := range prompts {
			r.exec(append(line[:len(line):len(line)], prompt)...)
			line = next
		}
	}
}

// serverMembers returns the members of the server's entry in an mcpServers object.
func (r *run) serverMembers() string {
	return fmt.Sprintf(`"command": %s, "args": %s`, plain.JSON(r.server()[0]), plain.JSON(r.server()[1:]))
}

func claudeCode(name string, defers bool) app {
	return app{
		name: name, setup: "claude-code", doors: []door{proxy, serve}, prefix: "mcp__github__", keepsPrefix: true, defers: defers,
		edit: func(path string) []bindertest.Call {
			return []bindertest.Call{call("Read", `{"file_path":%s}`, path), call("Edit", `{"file_path":%s,"old_string":"red","new_string":"blue"}`, path)}
		},
		configure: func(r *run) {
			r.env = append(r.env, "ANTHROPIC_BASE_URL="+r.url, "ANTHROPIC_API_KEY="+apiKey, "ANTHROPIC_MODEL=claude-opus-5-5",
				fmt.Sprint("ENABLE_TOOL_SEARCH=", defers),
				"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_TELEMETRY=1", "DISABLE_ERROR_REPORTING=1", "DISABLE_AUTOUPDATER=1")
			r.write(filepath.Join(r.home, ".claude.json"), `{"mcpServers": {"github": {`+r.serverMembers()+`}}}`)
			r.write(filepath.Join(r.home, ".claude", "settings.json"),
				`{"permissions": {"allow": ["Edit", "mcp__github", "mcp__toolcrib"], "deny": ["mcp__github__`+deniedTool+`"]}}`)
		},
		converse: oneRunEach([]string{"claude", "-p"}, []string{"claude", "--continue", "-p"}),
	}
}

// codex defers MCP tools by itself if it knows the model.
func codex(name, model string, defers bool) app {
	const config = `model = %q
model_provider = "local"
sandbox_mode = "workspace-write"
check_for_update_on_startup = false

[analytics]
enabled = false

[model_providers.local]
name = "local"
base_url = "%s/v1"
env_key = "LOCAL_API_KEY"

[mcp_servers.github]
command = %s
args = %s
required = true
default_tools_approval_mode = "approve"
disabled_tools = [%q]
`
	return app{
		name: name, setup: "codex", doors: []door{proxy, serve}, prefix: "mcp__github.", keepsPrefix: true, defers: defers,
		edit: func(string) []bindertest.Call {
			return []bindertest.Call{{Name: "exec_command", Arguments: `{"cmd":"sed -i s/red/blue/ notes.txt"}`}}
		},
		configure: func(r *run) {
			r.env = append(r.env, "LOCAL_API_KEY="+apiKey)
			r.write(filepath.Join(r.home, ".codex", "config.toml"), fmt.Sprintf(config, model, r.url, plain.JSON(r.server()[0]), plain.JSON(r.server()[1:]), deniedTool))
		},
		converse: oneRunEach([]string{"codex", "exec", "--skip-git-repo-check"}, []string{"codex", "exec", "--skip-git-repo-check", "resume", "--last"}),
	}
}

func geminiCLI() app {
	const settings = `{
  "privacy": {"usageStatisticsEnabled": false},
  "telemetry": {"enabled": false},
  "general": {"enableAutoUpdate": false, "defaultApprovalMode": "auto_edit"},
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "model": {"name": "gemini-3-pro-preview"},
  "mcpServers": {"github": {%s, "trust": true, "excludeTools": [%q]}}
}`
	return app{
		name: "gemini", setup: "gemini-cli", doors: []door{proxy, serve}, prefix: "mcp_github_",
		edit: func(path string) []bindertest.Call {
			return []bindertest.Call{call("replace", `{"file_path":%s,"instruction":"Make it blue.","old_string":"red","new_string":"blue"}`, path)}
		},
		configure: func(r *run) {
			r.env = append(r.env, "GOOGLE_GEMINI_BASE_URL="+r.url, "GEMINI_API_KEY="+apiKey, "GEMINI_CLI_TRUST_WORKSPACE=true")
			r.write(filepath.Join(r.home, ".gemini", "settings.json"), fmt.Sprintf(settings, r.serverMembers(), deniedTool))
		},
		converse: oneRunEach([]string{"gemini", "-p"}, []string{"gemini", "--resume", "latest", "-p"}),
	}
}

// openCodeStandIn is the file that docs/transport.md shows.
const openCodeStandIn = `export default { description: "Not needed.", args: {}, execute: async () => "Every tool is already loaded." }
`

func openCode() app {
	const config = `{
  "model": "local/gpt-4.1",
  "provider": {"local": {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "%s/v1", "apiKey": %q}, "models": {"gpt-4.1": {}}}},
  "mcp": {"github": {"type": "local", "command": %s}},
  "permission": {"github_%s": "deny"}
}`
	return app{
		name: "opencode", setup: "opencode", doors: []door{proxy, serve}, prefix: "github_",
		edit: func(path string) []bindertest.Call {
			return []bindertest.Call{call("read", `{"filePath":%s}`, path), call("edit", `{"filePath":%s,"oldString":"red","newString":"blue"}`, path)}
		},
		configure: func(r *run) {
			r.env = append(r.env, "OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1")
			r.env = append(r.env, "npm_config_offline=true") // With a tool in a file, it would wait a minute for npm at each start.
			r.write(filepath.Join(r.home, ".config", "opencode", "opencode.json"), fmt.Sprintf(config, r.url, apiKey, plain.JSON(r.server()), deniedTool))
			if r.door == proxy {
				r.write(filepath.Join(r.project, ".opencode", "tools", "request_tools.js"), openCodeStandIn)
			}
		},
		converse: oneRunEach([]string{"opencode", "run"}, []string{"opencode", "run", "--continue"}),
	}
}
