package setup

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/plain"
)

var claudeCode = &app{
	name: "claude-code", title: "Claude Code", survey: surveyClaudeCode, prefix: doubleUnderscores,
	entry: func(l launch) entry { return entry{Type: "stdio", Command: l.command, Args: l.args, AlwaysLoad: true} },
	advice: `Claude Code asks before each use of toolcrib's own tools. To leave the asking to toolcrib, which runs read-only and ` +
		`non-destructive tools unasked, add "mcp__ENTRY" to permissions.allow. claude -p needs that too.`,
}

// surveyClaudeCode reads an app that keeps its servers in .claude.json and .mcp.json, and its rules in settings files.
func surveyClaudeCode(s *survey) {
	state := s.open(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), s.home), ".claude.json")
	if filepath.Base(s.given) == ".claude.json" {
		state = s.open(s.given)
	}
	own := cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(s.home, ".claude"))
	system := systemFolder("/etc/claude-code", "/Library/Application Support/ClaudeCode", `C:\Program Files\ClaudeCode`)
	settings := []origin{{path: filepath.Join(system, "managed-settings.json")}, {path: filepath.Join(own, "settings.json")}}
	for _, path := range filesIn(filepath.Join(system, "managed-settings.d"), ".json") {
		settings = append(settings, origin{path: path})
	}
	s.addClaudeFolder("", own)

	s.addConfigs([]string{state.path}, []string{".mcp.json"}, state.at("projects"), "mcpServers")
	for key, project := range state.at("projects").ForEach {
		from := origin{state.path, filepath.Clean(key.Str)}
		s.addScope("local", from, "projects", key.Str, "mcpServers")
		for _, setting := range []string{"disabledMcpServers", "disabledMcpjsonServers"} {
			s.addList(from, setting, at(project, setting), false)
		}
	}
	for _, dir := range s.projects(state.at("projects")) {
		// Claude Code reads no rules in .mcp.json, but toolcrib does.
		for _, name := range []string{".claude/settings.json", ".claude/settings.local.json", ".mcp.json"} {
			settings = append(settings, origin{filepath.Join(dir, name), dir})
		}
		s.addClaudeFolder(dir, filepath.Join(dir, ".claude"))
	}

	for _, from := range settings {
		s.addClaudeRules(from, "deny", deny)
		s.addClaudeRules(from, "ask", ask)
		s.addClaudeRules(from, "allow", allow)
		s.addList(from, "disabledMcpjsonServers", s.open(from.path).at("disabledMcpjsonServers"), false)
		s.addClaudeList(from, "deniedMcpServers", false)
		s.addClaudeList(from, "allowedMcpServers", true)
		s.addHooks(from, claudeEvents)
		s.addClaudePlugins(from, s.open(own, "plugins", "installed_plugins.json"))
	}
	// The strictest rule wins, whichever file it is in.
	slices.SortStableFunc(s.rules, func(a, b rule) int { return cmp.Compare(b.verdict, a.verdict) })
}

// addClaudeRules reads one list of permissions, such as ["Bash(ls)", "mcp__files", "mcp__github__delete_*"].
func (s *survey) addClaudeRules(from origin, list string, v verdict) {
	for _, text := range texts(s.open(from.path).at("permissions", list)) {
		r := rule{origin: from, verdict: v, written: list + " " + plain.JSON(text)}
		name, arguments, _ := strings.Cut(strings.TrimSpace(text), "(")
		if r.pattern = name; strings.Trim(arguments, "*)") != "" {
			r.condition = "the call's arguments"
		}
		server, isMCP := strings.CutPrefix(name, "mcp__")
		server, _, namesTool := strings.Cut(server, "__")
		if isMCP && !namesTool && !strings.HasSuffix(name, "*") {
			r.pattern += "__*"
		}
		// A rule allows something only if it spells out its server.
		if v != allow || isMCP && !strings.Contains(server, "*") {
			s.rules = append(s.rules, r)
		}
	}
}

// addClaudeList reads a list whose items each pick servers by their name, command or URL.
func (s *survey) addClaudeList(from origin, setting string, exhaustive bool) {
	list := s.open(from.path).at(setting)
	names := list.Get("#.serverName")
	s.addList(from, setting, names, exhaustive)
	if len(names.Array()) < len(list.Array()) {
		s.rules = append(s.rules, rule{origin: from, verdict: deny, server: "*", pattern: "*", written: setting, condition: "a server's command or URL"})
	}
}
