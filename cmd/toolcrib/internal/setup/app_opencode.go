package setup

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

var openCode = &app{
	name: "opencode", title: "OpenCode", survey: surveyOpenCode, cannotBeAsked: true,
	prefix: func(server string) string { return sanitized(server) + "_" },
	entry: func(l launch) entry {
		return entry{Type: "local", Command: append([]string{l.command}, l.args...), TimeoutMS: callSeconds * 1000}
	},
	advice: "OpenCode keeps no list of its projects, so the rules of other projects were not read. Run this in each one that has some.",
}

// surveyOpenCode reads an app in which the last rule that matches decides, and a tool that none matches may run.
func surveyOpenCode(s *survey) {
	own := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(s.home, ".config")), "opencode")
	user := []string{filepath.Join(own, "config.json"), filepath.Join(own, "opencode.json"), filepath.Join(own, "opencode.jsonc")}
	if path := os.Getenv("OPENCODE_CONFIG"); filepath.IsAbs(path) {
		user = append(user, path)
	}
	if dir := os.Getenv("OPENCODE_CONFIG_DIR"); filepath.IsAbs(dir) {
		user = append(user, filepath.Join(dir, "opencode.json"), filepath.Join(dir, "opencode.jsonc"))
	}
	s.addConfigs(user, []string{"opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"}, gjson.Result{}, "mcp")
	system := systemFolder("/etc/opencode", "/Library/Application Support/opencode", filepath.Join(os.Getenv("ProgramData"), "opencode"))
	for _, name := range []string{"opencode.json", "opencode.jsonc"} {
		s.addScope(managed, origin{path: filepath.Join(system, name)}, "mcp")
	}

	environment := origin{path: "the environment"}
	for _, section := range []string{"tools", "permission"} {
		for _, sc := range s.scopes {
			s.addOpenCodeRules(sc.origin, section, s.open(sc.path).at(section))
		}
		s.addOpenCodeRules(environment, section, gjson.Get(os.Getenv("OPENCODE_CONFIG_CONTENT"), section))
	}
	s.addOpenCodeRules(environment, "OPENCODE_PERMISSION", gjson.Parse(os.Getenv("OPENCODE_PERMISSION")))
	slices.Reverse(s.rules)
	s.rules = append(s.rules, rule{origin: origin{path: "OpenCode"}, verdict: allow, pattern: "*", written: "the default"})

	for _, sc := range s.scopes {
		f := s.open(sc.path)
		s.mentions = append(s.mentions,
			mention{origin: sc.origin, what: "an agent's own list of tools", text: f.value.Get("[agent.@values.#.[tools,permission],mode.@values.#.[tools,permission]]").Raw},
			mention{origin: sc.origin, what: "a list of permissions in a newer form", text: f.at("permissions").Raw})
		if len(f.at("plugin").Array()) > 0 {
			s.mentions = append(s.mentions, mention{origin: sc.origin, what: "a plugin", matcher: "*"})
		}
		if filepath.Base(sc.path) == "opencode.json" && (sc.dir == "" || filepath.Dir(sc.path) != sc.dir) {
			s.addAgents(sc.dir, filepath.Dir(sc.path), "agent")
			s.addAgents(sc.dir, filepath.Dir(sc.path), "agents")
			s.addUnreadHooks(sc.dir, filepath.Join(filepath.Dir(sc.path), "plugin"), openCodeHook(), ".js", ".ts")
			s.addUnreadHooks(sc.dir, filepath.Join(filepath.Dir(sc.path), "plugins"), openCodeHook(), ".js", ".ts")
		}
	}
}

// addOpenCodeRules reads one verdict for all tools, or an object with one for each pattern.
func (s *survey) addOpenCodeRules(from origin, section string, rules gjson.Result) {
	for name, value := range rules.ForEach {
		if value.IsObject() {
			value = at(value, "*") // The keys are patterns of what a tool is used on, which for an MCP tool is always this.
		}
		pattern := cmp.Or(name.Str, "*")
		r := rule{origin: from, verdict: verdictOf(value), pattern: strings.ReplaceAll(pattern, "?", "*"), written: fmt.Sprintf("%s %q", section, pattern)}
		if r.pattern != pattern {
			r.condition = "a ? in its pattern"
		}
		if value.Type == gjson.Null {
			continue
		}
		// OpenCode merges its files as objects, so a pattern that comes again keeps its place, and the later rules
		// still override it. A denial goes last all the same, which is never laxer.
		place := len(s.rules)
		for i, earlier := range s.rules {
			if earlier.pattern == r.pattern && r.verdict != deny {
				place = i + 1
			}
		}
		s.rules = slices.Insert(s.rules, place, r)
	}
}
