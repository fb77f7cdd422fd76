package config

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/lazy"
)

// scalar returns a string, or a number or boolean as it is written.
func (e *entry) scalar(n node) string {
	if n.kind != kindScalar {
		e.flaw(n, "%q needs text here, in quotes", e.key)
	}
	return n.text
}

func (e *entry) flag(n node, otherwise bool) bool {
	if n.is("true") || n.is("false") {
		return n.is("true")
	}
	e.flaw(n, "%q must be true or false", e.key)
	return otherwise
}

// list reads a list of names. It takes a lone name as a list of one.
func (e *entry) list(n node) []string {
	names := []string{}
	for _, element := range n.elements() {
		names = append(names, strings.TrimSpace(e.scalar(element)))
	}
	return names
}

// tools reads a list of tools, where true means all and false none.
func (e *entry) tools(n node) []string {
	switch {
	case n.is("true") || n.is("always"):
		return []string{"*"}
	case n.is("false") || n.is("never"):
		return []string{}
	}
	return e.list(n)
}

// table adds the members of an object to a map.
func (e *entry) table(n node, into *map[string]string, read func(node) string) {
	if n.kind != kindObject {
		e.flaw(n, `%q must be an object, such as {"NAME": "value"}`, e.key)
	}
	for _, m := range n.members() {
		if m.kind != kindNull {
			e.put(m, into, m.name, read(m))
		}
	}
}

func (e *entry) put(at node, into *map[string]string, name, value string) {
	if *into == nil {
		*into = map[string]string{}
	}
	if _, twice := (*into)[name]; twice {
		e.flaw(at, "a name is given twice in %q", e.key)
	}
	(*into)[name] = value
}

var (
	// scriptFlag matches the flags after which a shell or interpreter takes a script.
	scriptFlag = lazy.Regexp(`(?i)^(-[eilux]*c|/c|-command|--eval)$`)
	// oneValue matches the arguments in which $VAR can hardly be part of a script.
	oneValue = lazy.Regexp(`(?i)^\S*$|^[\w-]+: *(\w+ )?\$\w+$`)
)

// arguments reads a command's arguments. In a script, $VAR is left for the shell.
func (e *entry) arguments(list []node) []string {
	args := make([]string, len(list))
	for i, n := range list {
		script := i > 0 && scriptFlag().MatchString(list[i-1].text) || !oneValue().MatchString(n.text)
		args[i] = e.substitute(n, !script)
	}
	return args
}

// filePath reads a path, which may start with ~.
func (e *entry) filePath(n node) string {
	path := strings.TrimSpace(e.expand(n))
	if rest, ok := strings.CutPrefix(path, "~"); ok && (rest == "" || os.IsPathSeparator(rest[0])) {
		return e.home(n) + rest
	}
	return path
}

func (e *entry) home(n node) string {
	home, err := os.UserHomeDir()
	if err != nil {
		e.flaw(n, "%q needs the home directory: %v", e.key, err)
	}
	return home
}

// reference matches each way in which clients write a variable. Its groups are
// named by the constants below.
var reference = lazy.Regexp(`\$\{(?:(env|input|config|command):)?(/|[A-Za-z_][\w.-]*?)(:-[^}]*)?\}` +
	`|\{env:(\w+)\}|\$env:(\w+)|\$(\$?_*[A-Za-z]\w*)|%([A-Z_][A-Z0-9_]{2,})%|(\$\{\{|\{file:)`)

const (
	groupKind, groupName, groupDefault = 1, 2, 3 // ${kind:name:-default}
	groupOpenCode                      = 4       // {env:NAME}
	groupPowerShell                    = 5       // $env:NAME
	groupBare                          = 6       // $NAME, or $$NAME to keep it as text
	groupWindows                       = 7       // %NAME%
	groupForeign                       = 8       // the start of a form that only its own client can fill in
)

func (e *entry) expand(n node) string { return e.substitute(n, true) }

// substitute fills in the references in a text. The forms that a shell has too are
// filled in only if shellForms is set.
func (e *entry) substitute(n node, shellForms bool) string {
	text := e.scalar(n)
	var b strings.Builder
	done := 0
	for _, at := range reference().FindAllStringSubmatchIndex(text, -1) {
		group := func(i int) string { return text[max(at[2*i], 0):max(at[2*i+1], 0)] }
		value := group(0)
		switch {
		case group(groupName) != "":
			value = e.braced(n, group(groupKind), group(groupName), group(groupDefault))
		case group(groupOpenCode) != "":
			value = e.required(n, group(groupOpenCode))
		case group(groupForeign) != "":
			e.flaw(n, "only the client that owns this file can fill in %s...; write ${VAR} to use an environment variable", value)
		case !shellForms:
		case group(groupPowerShell) != "":
			value = e.required(n, group(groupPowerShell))
		case group(groupBare) != "":
			value = e.bare(n, text[:at[0]], group(groupBare), text[at[1]:])
		default:
			if _, set := os.LookupEnv(group(groupWindows)); set || value == text {
				value = e.required(n, group(groupWindows))
			}
		}
		b.WriteString(text[done:at[0]] + value)
		done = at[1]
	}
	return b.String() + text[done:]
}

// braced returns the value of ${kind:name:-default}.
func (e *entry) braced(n node, kind, name, fallback string) string {
	switch {
	case kind != "" && kind != "env":
		e.flaw(n, "only VS Code can fill in ${%s:%s}; write ${VAR} to use an environment variable", kind, name)
	case kind == "" && (name == "workspaceFolder" || name == "CLAUDE_PLUGIN_ROOT" && os.Getenv(name) == ""):
		root, _ := e.workspace()
		return root
	case kind == "" && name == "workspaceFolderBasename":
		root, _ := e.workspace()
		return filepath.Base(root)
	case kind == "" && (name == "/" || name == "pathSeparator"):
		return string(filepath.Separator)
	case kind == "" && name == "userHome":
		return e.home(n)
	case strings.Contains(fallback, "${"):
		e.flaw(n, "the default of ${%s} holds another ${...}, which is not supported", name)
	case fallback == "":
		return e.required(n, name)
	}
	value, _ := e.lookup(name)
	return cmp.Or(value, strings.TrimPrefix(fallback, ":-"))
}

// bare returns the value of $name, which stands between before and after. A password
// may hold a $ too, so one that is not plainly a reference stays, or is a flaw.
func (e *entry) bare(n node, before, name, after string) string {
	name, doubled := strings.CutPrefix(name, "$")
	_, set := os.LookupEnv(name)
	inWord := before != "" && wordEnd().MatchString(before[len(before)-1:])
	capitals := name == strings.ToUpper(name)
	alone := after == "" && (before == "" || strings.HasSuffix(before, " "))
	switch meant := set || !inWord && (capitals || alone); {
	case doubled && !meant:
		return "$$" + name
	case doubled || !meant:
		return "$" + name
	case inWord:
		e.flaw(n, "a $ inside a word of %q may or may not start a variable; write ${VAR} for a variable, or $$ for a plain $", e.key)
	case !set && !capitals:
		e.flaw(n, "a word of %q starts with $ but names no variable that is set; set it, or write $$ for a plain $", e.key)
	case !set:
		e.flaw(n, "the environment variable %s is not set; set it, or write $$ for a plain $", name)
	}
	value, _ := e.lookup(name)
	return value
}

var wordEnd = lazy.Regexp(`[A-Za-z0-9]`)

// namedVariable returns the value of the variable that n names.
func (e *entry) namedVariable(n node) string {
	value, set := e.lookup(e.scalar(n))
	switch {
	case set:
	case variableName().MatchString(n.text):
		e.flaw(n, "the environment variable %s, which %q names, is not set", n.text, e.key)
	default: // it may be the token itself, and so is not quoted
		e.flaw(n, "%q must name an environment variable that is set", e.key)
	}
	return value
}

var variableName = lazy.Regexp(`^[A-Z_]+$`)

func (e *entry) required(n node, name string) string {
	value, set := e.lookup(name)
	if !set {
		e.flaw(n, "the environment variable %s is not set; set it, or write ${%[1]s:-default}", name)
	}
	return value
}

// lookup reads a variable, and notes its value as one that may be a secret.
func (e *entry) lookup(name string) (value string, set bool) {
	if value, set = os.LookupEnv(name); value != "" && !slices.Contains(e.Expanded, value) {
		e.Expanded = append(e.Expanded, value)
	}
	return value, set
}
