package setup

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"
)

var codex = &app{
	name: "codex", title: "Codex", survey: surveyCodex, prefix: doubleUnderscores, ownKeys: []string{"omit_tools_from"},
	entry: func(l launch) entry {
		// Codex would ask before every call_tool, whatever it runs. toolcrib asks by the tool's own hints, as Codex did.
		return entry{
			Command: l.command, Args: l.args, Required: l.required, EnvVars: l.variables,
			OmitToolsFrom: []string{"deferred"}, ApprovalMode: "approve", TimeoutSeconds: callSeconds,
		}
	},
}

// surveyCodex reads an app whose rules are all in its servers' entries. mcpsource reads those that restrict a tool.
func surveyCodex(s *survey) {
	own := cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(s.home, ".codex"))
	user := s.open(own, "config.toml")
	s.addConfigs([]string{user.path}, []string{".codex/config.toml"}, user.at("projects"), "mcp_servers")
	for _, sc := range s.scopes {
		for name, server := range s.open(sc.path).at(sc.list...).ForEach {
			for tool, settings := range at(server, "tools").ForEach {
				s.addApprovalMode(sc.origin, name.Str, tool.Str, at(settings, "approval_mode"), at(server, "default_tools_approval_mode"))
			}
			s.addApprovalMode(sc.origin, name.Str, "*", at(server, "default_tools_approval_mode"), gjson.Result{})
		}
		s.addHooks(sc.origin, claudeEvents)
		s.addHooks(origin{filepath.Join(filepath.Dir(sc.path), "hooks.json"), sc.dir}, claudeEvents)
	}
	for _, path := range filesIn(filepath.Join(own, "plugins", "cache"), "hooks.json") {
		s.addHooks(origin{path: path}, claudeEvents)
	}

	// A profile, an agent or an administrator can change a server's entry, which must then stay.
	for profile := range user.at("profiles").ForEach {
		s.addScope(managed, origin{path: user.path}, "profiles", profile.Str, "mcp_servers")
	}
	system := systemFolder("/etc/codex", "/etc/codex", filepath.Join(os.Getenv("ProgramData"), "OpenAI", "Codex"))
	profiles, _ := filepath.Glob(filepath.Join(own, "*.config.toml")) // It fails only for a folder with a strange name.
	for _, path := range slices.Concat(profiles, filesIn(filepath.Join(own, "agents"), ".toml"), filesIn(system, ".toml")) {
		s.addScope(managed, origin{path: path}, "mcp_servers")
	}
}

// addApprovalMode reads the mode of some tools. "auto" is toolcrib's default, and so needs a rule only as an exception to "approve".
func (s *survey) addApprovalMode(from origin, server, tools string, mode, otherwise gjson.Result) {
	r := rule{origin: from, verdict: ask, server: server, pattern: tools, written: "the approval mode " + mode.Raw}
	if mode.Str == "approve" {
		r.verdict = allow
	}
	if mode.Exists() && (mode.Str != "auto" || otherwise.Str == "approve") {
		s.rules = append(s.rules, r)
	}
}
