// Package config reads the files in which MCP clients list their servers, into plain
// entries and guards. Its errors give the file and line, and quote no value.
package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/toolcrib/toolcrib/catalog/mcpsource/internal/guard"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/textfile"
)

const (
	maxServers    = 1000
	maxErrorBytes = 2 << 10
)

// A File is what a configuration says.
type File struct {
	Servers map[string]*Server
	// Guards are those outside the servers' entries.
	Guards []guard.Guard
	// Err is about a guard outside the entries that cannot be obeyed.
	Err error
}

// A Server is one entry. Most fields mean what those of mcpsource.Server do.
type Server struct {
	Command string
	Args    []string
	Env     map[string]string
	Dir     string

	URL     string
	SSE     bool
	Headers map[string]string
	Client  Client

	// Supply holds the arguments that are not the model's to set.
	Supply map[string]string

	Description                  string
	Tags                         []string
	Include, Exclude             []string
	AutoApprove, RequireApproval []string
	StartTimeout, CallTimeout    time.Duration

	Disabled bool
	Err      error

	// Expanded has the values of the variables that the entry used.
	Expanded []string
	// Locate puts the entry's file and line before an error.
	Locate func(error) error
}

// A Client has the fields of mcpsource.OAuthClient.
type Client struct {
	ID, Secret  string
	Scopes      []string
	RedirectURL string
}

// Read reads the file at path. The error is for a file that cannot be read at all.
func Read(path string) (*File, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	return (&config{path: path, text: text}).read()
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

func (c *config) read() (*File, error) {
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
	return c.withGuards(servers)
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
