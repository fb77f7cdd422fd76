package config

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/lazy"
)

// otherNames lists, for some settings of a server, what other clients call them.
var otherNames = map[string][]string{
	"command":         {"cmd"},
	"env":             {"environment", "envs"},
	"envvars":         {"envkeys"},
	"cwd":             {"workingdirectory"},
	"url":             {"serverurl", "httpurl", "baseurl", "uri"},
	"headers":         {"httpheaders"},
	"type":            {"transport", "transporttype"},
	"enabled":         {"enable", "isenabled", "active", "isactive"},
	"disabled":        {"disable", "isdisabled", "inactive"},
	"include":         {"includetools", "tools", "allowedtools", "enabledtools"},
	"exclude":         {"excludetools", "disabledtools", "blockedtools", "disallowedtools"},
	"requireapproval": {"requiresapproval", "needsapproval", "disabledautoapprovetools"},
}

// settingName returns our folded name for a key in a server's entry.
func settingName(key string) string {
	key = fold(key)
	for name, others := range otherNames {
		if slices.Contains(others, key) {
			return name
		}
	}
	return key
}

// An unknown setting in an entry looks like a guard if its folded key matches
// guardWords and not harmlessWords, which are those of settings that expose no
// tool when they are ignored.
var (
	guardWords = lazy.Regexp(`tools|ap+rov|confirm|allow|deny|denied|block|forbid|exclu|inclu|enabl|disabl|permi|restrict|whitelist|blacklist|filter|readonly|sandbox|` +
		`^(is)?(de|in)?activ|^(is)?(paused|suspended|stopped|hidden|ignored?|skip(ped)?|on|off)$`)
	harmlessWords = lazy.Regexp(`^(alwaysallow|autoap+rov)|timeout|resources|prompts|^supportsparallel`)
	offWords      = lazy.Regexp(`^(false|off|disabled|inactive|paused|stopped)$`)
)

// An entry reads one server of a config, and keeps the first flaw.
type entry struct {
	*config
	Server
	key  string          // of the setting being read, as it is written
	seen map[string]bool // the folded keys of the settings read so far
}

func (c *config) server(n node) *Server {
	e := entry{config: c, seen: map[string]bool{}}
	if n.kind != kindObject {
		e.flaw(n, `a server must be an object, such as {"command": "npx", "args": [...]}`)
	}
	e.setAll(n)
	if root, project := c.workspace(); project && e.Command != "" && !filepath.IsAbs(e.Dir) {
		e.Dir = filepath.Join(root, e.Dir)
	}
	e.Locate = func(err error) error { return c.errorAt(n, "%v", err) }
	return &e.Server
}

func (e *entry) flaw(n node, format string, args ...any) {
	if e.Err == nil {
		e.Err = e.errorAt(n, format, args...)
	}
}

// setAll reads each member of an object as a setting.
func (e *entry) setAll(object node) {
	for _, n := range object.members() {
		e.key = n.name
		key, name := fold(n.name), settingName(n.name)
		switch {
		case n.kind == kindNull:
		case n.kind == kindObject && name == "command": // Zed's older form
			e.Command = e.filePath(n.member("path"))
			e.setAll(n)
		case n.kind == kindObject && (name == "type" || name == "requestoptions"):
			e.setAll(n)
		case e.setConnection(name, n) || e.setGuard(name, n) || e.setDetail(name, n) || e.setOAuth(name, n):
			if e.seen[key] {
				e.flaw(n, "%q is given twice", e.key)
			}
			e.seen[key] = true
		case misspeltGuard(key) != "":
			e.flaw(n, "unknown setting %q; did you mean %q?", e.key, misspeltGuard(key))
		case guardWords().MatchString(key) && !harmlessWords().MatchString(key):
			e.flaw(n, unknownGuard, e.key)
		}
	}
}

// setConnection reads a setting that says how to reach the server. Like the other
// setters, it reports whether it knows the setting.
func (e *entry) setConnection(name string, n node) bool {
	switch name {
	case "command":
		if n.kind == kindList && len(n.items) > 0 { // OpenCode lists the arguments with it
			e.Args = append(e.arguments(n.items[1:]), e.Args...)
			n = n.items[0]
		}
		e.Command = e.filePath(n)
	case "args":
		if n.kind != kindList {
			e.flaw(n, `"args" must be a list, such as ["-y", "package"]`)
		}
		e.Args = append(e.Args, e.arguments(n.items)...)
	case "cwd":
		e.Dir = e.filePath(n)
	case "env":
		e.table(n, &e.Env, e.expand)
	case "envvars":
		for _, variable := range e.list(n) {
			if value, set := e.lookup(variable); set {
				e.put(n, &e.Env, variable, value)
			}
		}
	case "envfile":
		e.flaw(n, `%q is not read; list the variables under "env", as "NAME": "${NAME}"`, e.key)
	case "url":
		if address := strings.TrimSpace(e.expand(n)); address != "" {
			e.URL = address
		}
	case "headers":
		e.table(n, &e.Headers, e.expand)
	case "envhttpheaders":
		e.table(n, &e.Headers, e.namedVariable)
	case "bearertoken":
		e.put(n, &e.Headers, "Authorization", "Bearer "+e.expand(n))
	case "bearertokenenvvar":
		e.put(n, &e.Headers, "Authorization", "Bearer "+e.namedVariable(n))
	case "type":
		switch fold(e.scalar(n)) {
		case "", "stdio", "local", "http", "streamablehttp", "remote":
		case "sse":
			e.SSE = true
		case "builtin", "platform", "inmemory":
			e.Disabled = true // it lives inside the other client
		default:
			e.flaw(n, `%q must be "stdio", "http" or "sse"`, e.key)
		}
	default:
		return false
	}
	return true
}

// setGuard reads a setting that holds back the server or some of its tools.
func (e *entry) setGuard(name string, n node) bool {
	switch name {
	case "disabled":
		e.Disabled = e.flag(n, false) || e.Disabled
	case "enabled":
		e.Disabled = !e.flag(n, true) || e.Disabled
	case "status", "state":
		e.Disabled = offWords().MatchString(fold(n.text)) || e.Disabled
	case "availabletools": // in Goose, an empty list means all
		return n.isEmpty() || e.setGuard("include", n)
	case "include":
		if n.kind == kindObject && fold(e.key) == "tools" {
			e.setEachTool(n)
			break
		}
		if e.Include != nil {
			e.flaw(n, "%q is a second list of tools to include", e.key)
		}
		e.Include = e.tools(n)
	case "exclude":
		e.Exclude = append(e.Exclude, e.tools(n)...)
	case "autoapprove":
		e.AutoApprove = e.tools(n)
	case "requireapproval":
		e.RequireApproval = append(e.RequireApproval, e.tools(n)...)
	case "defaulttoolsapprovalmode":
		e.setApprovalMode("*", n)
	case "trust": // Gemini CLI asks before each call to a server that is not trusted
		if !e.flag(n, false) {
			e.RequireApproval = append(e.RequireApproval, "*")
		}
	default:
		return false
	}
	return true
}

// setEachTool reads an object with a switch or some settings for each tool, as Codex has.
func (e *entry) setEachTool(tools node) {
	for _, tool := range tools.members() {
		settings := tool.members()
		if tool.kind != kindObject {
			settings = []node{tool}
			settings[0].name = "enabled"
		}
		for _, n := range settings {
			switch name := settingName(n.name); {
			case name == "enabled" || name == "disabled":
				if e.flag(n, false) == (name == "disabled") {
					e.Exclude = append(e.Exclude, tool.name)
				}
			case name == "approvalmode":
				e.setApprovalMode(tool.name, n)
			case guardWords().MatchString(name) && !harmlessWords().MatchString(name):
				e.flaw(n, unknownGuard, n.name)
			}
		}
	}
}

// setApprovalMode reads one of Codex's modes. Any that we do not know asks for approval.
func (e *entry) setApprovalMode(tools string, mode node) {
	if !mode.is("auto") && !mode.is("approve") {
		e.RequireApproval = append(e.RequireApproval, tools)
	}
}
