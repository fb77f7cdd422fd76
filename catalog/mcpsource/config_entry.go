package mcpsource

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"
	"github.com/tailscale/hujson"
)

// guards are the settings whose misspelling would silently expose a tool.
var guards = []string{"disabled", "include", "exclude", "includeTools", "excludeTools", "disabledTools", "requireApproval", "needsApproval"}

// An unknown setting looks like a guard if its folded key matches guardWords and
// not harmlessWords: those of settings that, if ignored, expose no tool.
var (
	guardWords    = regexp.MustCompile(`tools|ap+rov|confirm|allow|deny|denied|block|forbid|exclu|inclu|enabl|disabl|permi|restrict|whitelist|blacklist|filter|readonly|sandbox`)
	harmlessWords = regexp.MustCompile(`^(alwaysallow|autoap+rov)|timeout|resources|prompts`)
)

// An entry reads one server of a config, and keeps the first flaw.
type entry struct {
	*config
	Server
	key string // of the setting being read
}

func (c *config) server(m hujson.ObjectMember) Server {
	e := entry{config: c}
	if m.Value.Value.Kind() != '{' {
		e.flaw(m.Value, `a server must be an object, such as {"command": "npx", "args": [...]}`)
	}
	seen := map[string]bool{}
	for _, setting := range membersOf(m.Value) {
		e.key = nameOf(setting)
		key := fold(e.key)
		if setting.Value.Value.Kind() != 'n' && e.set(key, setting.Value) {
			if seen[key] {
				e.flaw(setting.Name, "%q is given twice", e.key)
			}
			seen[key] = true
		}
	}
	if root, project := c.workspace(); project && e.Command != "" && !filepath.IsAbs(e.Dir) {
		e.Dir = filepath.Join(root, e.Dir)
	}
	if e.Err == nil {
		if err := e.check(); err != nil {
			e.flaw(m.Name, "%v", err)
		}
	}
	if e.Disabled {
		e.Err = nil
	}
	return e.Server
}

func (e *entry) flaw(v hujson.Value, format string, args ...any) {
	if e.Err == nil {
		e.Err = e.errorAt(v, format, args...)
	}
}

// set reads one setting, under any name that clients give it, and reports whether it is ours.
func (e *entry) set(key string, v hujson.Value) bool {
	switch key {
	case "command":
		e.Command = e.filePath(v)
	case "args":
		if v.Value.Kind() != '[' {
			e.flaw(v, `"args" must be a list, such as ["-y", "package"]`)
		}
		e.Args = e.list(v, e.expand)
	case "env":
		e.Env = e.table(v)
	case "cwd":
		e.Dir = e.filePath(v)
	case "url", "serverurl", "httpurl":
		e.URL = strings.TrimSpace(e.expand(v))
	case "headers":
		e.Headers = e.table(v)
	case "type", "transport", "transporttype":
		kind := fold(e.scalar(v))
		if e.SSE = kind == "sse"; !slices.Contains([]string{"", "stdio", "local", "http", "streamablehttp", "remote", "sse"}, kind) {
			e.flaw(v, `%q must be "stdio", "http" or "sse"`, e.key)
		}
	case "envfile":
		e.flaw(v, `%q is not read; list the variables under "env", as "NAME": "${NAME}"`, e.key)
	case "disabled":
		e.Disabled = e.flag(v, false) || e.Disabled
	case "enabled":
		e.Disabled = !e.flag(v, true) || e.Disabled
	case "description":
		e.Description = e.scalar(v)
	case "tags":
		e.Tags = e.list(v, e.scalar)
	case "include", "includetools", "tools", "allowedtools", "enabledtools":
		if e.Include != nil {
			e.flaw(v, "%q is a second list of tools to include", e.key)
		}
		e.Include = e.tools(v)
	case "exclude", "excludetools", "disabledtools", "blockedtools", "disallowedtools":
		e.Exclude = append(e.Exclude, e.tools(v)...)
	case "autoapprove":
		e.AutoApprove = e.tools(v)
	case "requireapproval", "requiresapproval", "needsapproval":
		e.RequireApproval = append(e.RequireApproval, e.tools(v)...)
	case "calltimeout":
		var err error
		if e.CallTimeout, err = time.ParseDuration(e.scalar(v)); err != nil || e.CallTimeout <= 0 {
			e.flaw(v, `%q must be a time with its unit, such as "90s" or "5m"`, e.key)
		}
	default:
		for _, guard := range guards {
			if len(key) <= len(guard)+2 && levenshtein.ComputeDistance(key, fold(guard)) <= 2 {
				e.flaw(v, "unknown setting %q; did you mean %q?", e.key, guard)
			}
		}
		if guardWords.MatchString(key) && !harmlessWords.MatchString(key) {
			e.flaw(v, `unknown setting %q looks like a guard, and would guard nothing; use "include", "exclude" or "requireApproval", or remove it`, e.key)
		}
		return false
	}
	return true
}

// scalar returns a string, or a number or boolean as it is written.
func (e *entry) scalar(v hujson.Value) string {
	literal, ok := v.Value.(hujson.Literal)
	if !ok || literal.Kind() == 'n' {
		e.flaw(v, "%q needs text here", e.key)
		return ""
	}
	return literal.String()
}

func (e *entry) flag(v hujson.Value, otherwise bool) bool {
	switch strings.ToLower(e.scalar(v)) {
	case "true":
		return true
	case "false":
		return false
	}
	e.flaw(v, "%q must be true or false", e.key)
	return otherwise
}

// list takes a lone value as a list of one.
func (e *entry) list(v hujson.Value, read func(hujson.Value) string) []string {
	array, ok := v.Value.(*hujson.Array)
	if !ok {
		return []string{read(v)}
	}
	items := make([]string, len(array.Elements))
	for i, element := range array.Elements {
		items[i] = read(element)
	}
	return items
}

// tools reads a list of tools, where true means all and false none.
func (e *entry) tools(v hujson.Value) []string {
	if literal, ok := v.Value.(hujson.Literal); ok {
		switch fold(literal.String()) {
		case "true", "always":
			return []string{"*"}
		case "false", "never":
			return []string{}
		}
	}
	return e.list(v, func(v hujson.Value) string { return strings.TrimSpace(e.scalar(v)) })
}

func (e *entry) table(v hujson.Value) map[string]string {
	if v.Value.Kind() != '{' {
		e.flaw(v, `%q must be an object, such as {"NAME": "value"}`, e.key)
	}
	table := map[string]string{}
	for _, m := range membersOf(v) {
		if m.Value.Value.Kind() == 'n' {
			continue
		}
		if _, twice := table[nameOf(m)]; twice {
			e.flaw(m.Name, "a name is given twice in %q", e.key)
		}
		table[nameOf(m)] = e.expand(m.Value)
	}
	return table
}

// reference matches ${/}, ${name}, ${kind:name} and either with :-default. Other
// uses of $, as in a shell script, stay as they are.
var reference = regexp.MustCompile(`\$\{(?:(env|input|config|command):)?(/|[A-Za-z_][\w.-]*?)(:-[^}]*)?\}`)

func (e *entry) expand(v hujson.Value) string {
	return reference.ReplaceAllStringFunc(e.scalar(v), func(match string) string {
		groups := reference.FindStringSubmatch(match)
		kind, name, fallback := groups[1], groups[2], groups[3]
		value, set := os.LookupEnv(name)
		switch {
		case kind != "" && kind != "env":
			e.flaw(v, "only VS Code can fill in ${%s:%s}; write ${VAR} to use an environment variable", kind, name)
		case kind == "" && name == "workspaceFolder":
			root, _ := e.workspace()
			return root
		case kind == "" && name == "workspaceFolderBasename":
			root, _ := e.workspace()
			return filepath.Base(root)
		case kind == "" && (name == "/" || name == "pathSeparator"):
			return string(filepath.Separator)
		case kind == "" && name == "userHome":
			return e.home(v)
		case strings.Contains(fallback, "${"):
			e.flaw(v, "the default of ${%s} holds another ${...}, which is not supported", name)
		case !set && fallback == "":
			e.flaw(v, "the environment variable %s is not set; set it, or write ${%[1]s:-default}", name)
		}
		if value != "" {
			e.expanded = append(e.expanded, value)
		}
		return cmp.Or(value, strings.TrimPrefix(fallback, ":-"))
	})
}

// filePath reads a path, which may start with ~.
func (e *entry) filePath(v hujson.Value) string {
	path := strings.TrimSpace(e.expand(v))
	if rest, ok := strings.CutPrefix(path, "~"); ok && (rest == "" || os.IsPathSeparator(rest[0])) {
		return e.home(v) + rest
	}
	return path
}

func (e *entry) home(v hujson.Value) string {
	home, err := os.UserHomeDir()
	if err != nil {
		e.flaw(v, "%q needs the home directory: %v", e.key, err)
	}
	return home
}

// workspace returns the folder that the file belongs to, and whether that is an
// editor's project, in which its servers start. ~/.cursor/mcp.json has none:
// there, "." must not come to mean the whole home directory.
func (c *config) workspace() (dir string, project bool) {
	dir = filepath.Dir(c.path)
	if abs, err := filepath.Abs(dir); err == nil {
		dir = abs
	}
	if base := filepath.Base(dir); base != ".vscode" && base != ".cursor" {
		return dir, false
	}
	dir = filepath.Dir(dir)
	home, _ := os.UserHomeDir()
	return dir, dir != filepath.Clean(home)
}
