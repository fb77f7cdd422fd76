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
// ${VAR}, ${env:VAR} and $VAR stand for a variable of the app's environment, and
// ${VAR:-default} gives a value for when it is unset or empty.
//
// The error is for a file that cannot be read at all. An entry that is flawed,
// or needs a variable that is not set, is returned with [Server.Err] set. Errors
// give the file and, except for an entry in TOML, the line. They quote no value.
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
