package mcpsource

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/textfile"
)

const maxServers = 1000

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
// ${VAR}, ${env:VAR} and $VAR stand for a variable of the app's environment, and
// ${VAR:-default} gives a value for when it is unset or empty.
//
// The error is for a file that cannot be read at all. An entry that is flawed,
// or needs a variable that is not set, is returned with [Server.Err] set. Errors
// give the file and, except for an entry in TOML, the line. They quote no value.
func ReadConfig(path string) (map[string]Server, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, fmt.Errorf("mcpsource: %w", err)
	}
	servers, err := (&config{path: path, text: text}).read()
	if err != nil {
		return nil, fmt.Errorf("mcpsource: %w", err)
	}
	return servers, nil
}

// A config is a file that is being read.
type config struct {
	path string
	text []byte

	listed   bool      // it has a list of servers, which may be empty
	entries  []node    // one for each server, under its name
	settings []setting // everything outside the lists of servers
}

// A setting is a value outside the servers' entries.
type setting struct {
	node
	path string // the keys that lead to it, as in "mcp.excluded"
}

func (c *config) errorAt(n node, format string, args ...any) error {
	place := c.path
	if n.offset > 0 {
		place = fmt.Sprintf("%s:%d", c.path, textfile.Line(c.text, n.offset-1))
	}
	return fmt.Errorf("%s: %s", place, plain.Short(fmt.Sprintf(format, args...), maxErrorBytes))
}

func (c *config) read() (map[string]Server, error) {
	root, err := c.parse()
	if err != nil {
		return nil, err
	}
	if err := c.gather(root, ""); err != nil {
		return nil, err
	}
	if !c.listed {
		// A plugin's file has no wrapper.
		if c.settings = nil; !c.gatherMixed(root, "") {
			return nil, c.errorAt(root, `no servers; expected {"mcpServers": {"name": {"command": ...}}}`)
		}
	}
	if len(c.entries) > maxServers {
		return nil, c.errorAt(c.entries[maxServers], "more servers than the limit of %d", maxServers)
	}

	servers := map[string]*Server{}
	for _, n := range c.entries {
		if _, twice := servers[n.name]; twice {
			servers[n.name] = &Server{Err: c.errorAt(n, "a second server is named %q; rename or remove one", n.name)}
		} else {
			servers[n.name] = c.server(n)
		}
	}
	if err := c.applyGuards(servers); err != nil {
		return nil, err
	}
	all := make(map[string]Server, len(servers))
	for name, server := range servers {
		if server.Disabled {
			server.Err = nil
		}
		all[name] = *server
	}
	return all, nil
}

// gather sorts the members of an object into entries and settings.
func (c *config) gather(object node, prefix string) error {
	for _, m := range object.members() {
		path := prefix + m.name
		var err error
		switch fold(path) {
		case "mcpservers", "servers", "contextservers", "mcpmcpservers", "ampmcpservers", "customizationsvscodemcpservers", "settingsmcpservers":
			err = c.gatherList(m)
		case "extensions": // Goose's servers, but something else to other clients
			if slices.ContainsFunc(m.members(), looksLikeServer) {
				err = c.gatherList(m)
			}
		case "mcp": // OpenCode's servers, or other clients' settings
			if m.member("servers").kind == kindObject || !c.gatherMixed(m, path+".") {
				err = c.gatherSection(m, path)
			}
		case "customizations", "customizationsvscode", "customizationsvscodemcp", "settings", "settingsmcp":
			err = c.gatherSection(m, path)
		default:
			c.settings = append(c.settings, setting{m, path})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *config) gatherSection(section node, path string) error {
	if section.kind != kindObject {
		c.settings = append(c.settings, setting{section, path})
	}
	return c.gather(section, path+".")
}

// gatherList takes an object with a member for each server, or a list of servers
// that each give their name.
func (c *config) gatherList(list node) error {
	c.listed = true
	if list.kind == kindScalar || list.kind == kindOther {
		return c.errorAt(list, "%q must be an object with a member for each server", list.name)
	}
	for _, n := range list.items {
		if list.kind == kindList {
			if n.name = n.member("name").text; n.name == "" {
				return c.errorAt(n, `each server in the list %q needs a "name"`, list.name)
			}
		}
		c.entries = append(c.entries, n)
	}
	return nil
}

// gatherMixed takes an object whose members are servers, with perhaps some settings
// among them. If it holds no server, it takes nothing and returns false.
func (c *config) gatherMixed(object node, prefix string) bool {
	if !slices.ContainsFunc(object.members(), looksLikeServer) {
		return false
	}
	c.listed = true
	for _, m := range object.members() {
		if path := prefix + m.name; looksLikeServer(m) || m.kind == kindObject && !isGuard(fold(path)) {
			c.entries = append(c.entries, m)
		} else {
			c.settings = append(c.settings, setting{m, path})
		}
	}
	return true
}

func looksLikeServer(n node) bool {
	return slices.ContainsFunc(n.members(), func(m node) bool {
		key := settingName(m.name)
		return key == "url" && m.kind == kindScalar || key == "command" && (m.kind != kindObject || m.member("path").kind == kindScalar)
	})
}

// workspace returns the folder that the file belongs to, and whether that is an
// editor's project, in which its servers start. ~/.cursor/mcp.json has none,
// because there "." must not come to mean the whole home directory.
func (c *config) workspace() (dir string, project bool) {
	dir = filepath.Dir(c.path)
	if abs, err := filepath.Abs(dir); err == nil {
		dir = abs
	}
	if !slices.Contains([]string{".vscode", ".cursor", ".zed"}, filepath.Base(dir)) {
		return dir, false
	}
	dir = filepath.Dir(dir)
	home, _ := os.UserHomeDir()
	return dir, dir != filepath.Clean(home)
}
