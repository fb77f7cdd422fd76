package mcpsource

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/toolcrib/toolcrib/catalog/mcpsource/internal/config"
	"github.com/toolcrib/toolcrib/catalog/mcpsource/internal/guard"
)

// ReadConfig reads the file in which an MCP client lists its servers. It knows the
// layouts of Claude, Cursor, VS Code, Gemini CLI, Zed, OpenCode, Codex, Goose and
// Continue. A file named .toml or .yaml is read as such, and any other as JSON
// that may have comments and trailing commas.
//
// A setting that switches a server or a tool off, or asks for approval, is obeyed
// whether it is in a server's entry or at the top of the file. One that looks like
// such a guard, but is not understood, is a flaw. Other settings that belong to
// other clients are ignored.
//
// Each server carries the guards at the top of the file to its [Set], where they
// cover the whole catalog. A file that has such guards and no server gives one
// disabled entry, with no name, to carry them.
//
// The error is for a file that cannot be read at all. An entry that is flawed,
// or needs a variable that is not set, is returned with [Server.Err] set. Errors
// give the file and, except for an entry in TOML, the line. They quote no value.
//
// # Settings
//
// docs/mcp.md has the usual ones. Servers in a project's .vscode, .cursor or .zed folder start in that project. env_vars
// names variables of the app's to pass on, and bearer_token_env_var and env_http_headers take headers from variables.
// startup_timeout_sec and tool_timeout_sec are time limits, and a timeout above 30000 lengthens the start, in milliseconds.
// A type is optional; see [Server.SSE].
//
// # Variables
//
// These are replaced in a command, an argument, cwd, a URL, and the value of a variable or header:
//
//   - ${VAR}, ${env:VAR} and {env:VAR} are a variable of the app's environment, which must be set.
//   - $VAR, $env:VAR and %VAR% are the same, except in an argument that is a script or has several words.
//   - ${VAR:-default} is the variable, or the default if it is unset or empty.
//   - ${workspaceFolder} and ${CLAUDE_PLUGIN_ROOT} are the file's folder, or its parent if that is .vscode, .cursor or .zed.
//   - ${workspaceFolderBasename}, ${userHome} and ${/} are that folder's name, the home directory and the path separator.
//   - $$ is a plain $.
//
// Forms that only their own client can fill in, such as VS Code's ${input:…} and envFile, are flaws.
//
// # Guards at the top of the file
//
//   - exclude, excludeTools, tools.exclude and permissions.deny leave the named tools out.
//   - requireApproval and permissions.ask make them need approval.
//   - mcp.excluded, disabledMcpServers and deniedMcpServers leave the named servers out.
//   - mcp.allowed and allowedMcpServers leave all other servers out.
//   - A GOOSE_MODE of approve or chat makes every tool need approval.
//   - disabled and mcp.enabled switch every server off.
//   - OpenCode's tools and permission, and Zed's tool_permissions and default profile, leave tools out or make them need approval.
//
// Of the projects in ~/.claude.json, only the working directory's disabledMcpServers is read.
func ReadConfig(path string) (map[string]Server, error) {
	file, err := config.Read(path)
	if err != nil {
		return nil, fmt.Errorf("mcpsource: %w", err)
	}
	servers := make(map[string]Server, len(file.Servers))
	var guards *guard.File
	if len(file.Guards) > 0 || file.Err != nil {
		guards = &guard.File{Guards: file.Guards, Servers: slices.Sorted(maps.Keys(file.Servers)), Err: file.Err}
		if len(file.Servers) == 0 {
			servers[""] = Server{Disabled: true, file: guards}
		}
	}
	for name, e := range file.Servers {
		server := Server{
			Command: e.Command, Args: e.Args, Env: e.Env, Dir: e.Dir,
			URL: e.URL, SSE: e.SSE, Headers: e.Headers, OAuthClient: OAuthClient(e.Client),
			Description: e.Description, Tags: e.Tags, StartTimeout: e.StartTimeout, CallTimeout: e.CallTimeout,
			Include: e.Include, Exclude: e.Exclude, AutoApprove: e.AutoApprove, RequireApproval: e.RequireApproval,
			Disabled: e.Disabled, expanded: e.Expanded, constants: e.Supply, file: guards,
		}
		flaw := e.Err
		if err := server.check(); flaw == nil && err != nil {
			flaw = e.Locate(err)
		}
		if !server.Disabled {
			server.Err = cmp.Or(flaw, file.Err) // a guard that cannot be obeyed may have been meant for any server
		}
		servers[name] = server
	}
	return servers, nil
}
