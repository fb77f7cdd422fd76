package mcpsource

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/textfile"
)

// Limits on a configuration file.
const (
	maxServers = 1000
	// maxBrackets bounds nesting, which the parser follows on the stack.
	maxBrackets = 100_000
)

// ReadConfig reads the JSON file in which MCP clients list their servers, under
// "mcpServers" or, as VS Code has it, "servers". Comments and trailing commas
// are allowed, and settings that belong to other clients are ignored.
//
// In commands, arguments, directories, URLs and the values of env and headers,
// ${VAR} and ${env:VAR} stand for a variable of the app's environment, and
// ${VAR:-default} gives a value for when it is unset or empty.
//
// The error is for a file that cannot be read at all. An entry that is flawed,
// or needs a variable that is not set, is returned with [Server.Err] set. Errors
// give the file and line, and quote no value.
func ReadConfig(path string) (map[string]Server, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, fmt.Errorf("mcpsource: %w", err)
	}
	servers, err := (&config{path, text}).read()
	if err != nil {
		return nil, fmt.Errorf("mcpsource: %w", err)
	}
	return servers, nil
}

type config struct {
	path string
	text []byte
}

func (c *config) errorAt(v hujson.Value, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", c.path, textfile.Line(c.text, v.StartOffset), plain.Short(fmt.Sprintf(format, args...), maxErrorBytes))
}

func (c *config) read() (map[string]Server, error) {
	if bytes.Count(c.text, []byte("{"))+bytes.Count(c.text, []byte("[")) > maxBrackets {
		return nil, fmt.Errorf("%s: more objects and arrays than the limit of %d", c.path, maxBrackets)
	}
	root, err := hujson.Parse(append(c.text, '\n')) // the parser wants a last comment ended
	if err != nil {
		return nil, c.syntaxError(err)
	}
	lists := serverLists(root)
	for _, m := range membersOf(root) {
		if nameOf(m) == "mcp" { // VS Code's settings.json
			lists = append(lists, serverLists(m.Value)...)
		}
	}
	if len(lists) == 0 {
		return nil, c.errorAt(root, `no servers; expected {"mcpServers": {"name": {"command": ...}}}`)
	}
	servers, count := map[string]Server{}, 0
	for _, list := range lists {
		if list.Value.Value.Kind() != '{' {
			return nil, c.errorAt(list.Value, "%q must be an object with a member for each server", nameOf(list))
		}
		for _, m := range membersOf(list.Value) {
			if count++; count > maxServers {
				return nil, c.errorAt(m.Name, "more servers than the limit of %d", maxServers)
			}
			name := nameOf(m)
			if _, twice := servers[name]; twice {
				servers[name] = Server{Err: c.errorAt(m.Name, "a second server is named %q; rename or remove one", name)}
			} else {
				servers[name] = c.server(m)
			}
		}
	}
	return servers, nil
}

func serverLists(v hujson.Value) (lists []hujson.ObjectMember) {
	for _, m := range membersOf(v) {
		if key := fold(nameOf(m)); key == "mcpservers" || key == "servers" {
			lists = append(lists, m)
		}
	}
	return lists
}

// syntaxError rewords the parser's error, which may quote a secret.
func (c *config) syntaxError(err error) error {
	var line, column int
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &line, &column)
	cause := errors.Unwrap(err).Error()
	if strings.HasPrefix(cause, "invalid literal") {
		cause = `text needs plain double quotes around it, on one line, and each \ in it written as \\`
	}
	line = min(line, textfile.Line(c.text, len(c.text)))
	return fmt.Errorf("%s:%d: invalid JSON at column %d: %s", c.path, line, column, plain.Line(cause))
}

func membersOf(v hujson.Value) []hujson.ObjectMember {
	if object, ok := v.Value.(*hujson.Object); ok {
		return object.Members
	}
	return nil
}

func nameOf(m hujson.ObjectMember) string { return m.Name.Value.(hujson.Literal).String() }

// fold makes mcpServers, mcp_servers and MCPServers one key.
func fold(key string) string {
	return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(strings.TrimSpace(key), "_", ""), "-", ""))
}
