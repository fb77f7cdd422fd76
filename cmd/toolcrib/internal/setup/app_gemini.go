package setup

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/toolcrib/toolcrib/internal/lazy"
)

var geminiCLI = &app{
	name: "gemini-cli", title: "Gemini CLI", survey: surveyGeminiCLI, ownKeys: []string{"trust"}, cannotBeAsked: true, matchesParts: true,
	prefix: func(server string) string {
		return "mcp_" + strings.TrimPrefix(notInGeminiNames().ReplaceAllString(server, "_")+"_", "mcp_")
	},
	entry: func(l launch) entry {
		// Gemini CLI keeps a variable that looks like a secret from a server, unless the server's entry names it.
		env := map[string]string{}
		for _, name := range l.variables {
			env[name] = "${" + name + "}"
		}
		return entry{Command: l.command, Args: l.args, Env: env, Trust: l.trusted}
	},
}

var notInGeminiNames = lazy.Regexp(`[^\w.:-]`)

// Gemini CLI tries its rules by priority. A policy file's own, from 0 to 999, is added to that of its tier.
const (
	geminiUserTier  = 4000
	geminiAdminTier = 5000
)

func surveyGeminiCLI(s *survey) {
	own := filepath.Join(cmp.Or(os.Getenv("GEMINI_CLI_HOME"), s.home), ".gemini")
	system := systemFolder("/etc/gemini-cli", "/Library/Application Support/GeminiCli", `C:\ProgramData\gemini-cli`)
	s.addConfigs([]string{filepath.Join(own, "settings.json")}, []string{".gemini/settings.json"}, s.open(own, "projects.json").at("projects"), "mcpServers")
	s.addScope(managed, origin{path: cmp.Or(os.Getenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH"), filepath.Join(system, "settings.json"))}, "mcpServers")
	s.addScope(managed, origin{path: filepath.Join(system, "system-defaults.json")}, "mcpServers")

	enablement := s.open(own, "mcp-server-enablement.json")
	for name, state := range enablement.value.ForEach {
		if at(state, "enabled").Type == gjson.False {
			s.switches = append(s.switches, serverList{origin: origin{path: enablement.path}, setting: "enabled", names: []string{name.Str}})
		}
	}

	s.addGeminiExtensions(filepath.Join(own, "extensions"))

	byPriority := geminiRules{}
	byPriority.addPolicies(s, "", filepath.Join(system, "policies"), geminiAdminTier)
	byPriority.addPolicies(s, "", filepath.Join(own, "policies"), geminiUserTier)
	for _, sc := range s.scopes {
		f := s.open(sc.path)
		byPriority.addSettings(s, sc.origin)
		s.addList(sc.origin, "mcp.excluded", f.at("mcp", "excluded"), false)
		s.addList(sc.origin, "mcp.allowed", f.at("mcp", "allowed"), true)
		s.addHooks(sc.origin, geminiEvents)
		s.addAgents(sc.dir, filepath.Dir(sc.path), "agents")
	}
	for _, priority := range slices.Backward(slices.Sorted(maps.Keys(byPriority))) {
		rules := byPriority[priority]
		slices.SortStableFunc(rules, func(a, b rule) int { return cmp.Compare(b.verdict, a.verdict) })
		for _, r := range rules {
			// Here a * after a server's name does not reach into the name of another, such as files_old.
			server, whole := strings.CutSuffix(strings.TrimPrefix(r.pattern, "mcp_"), "_*")
			if whole && strings.HasPrefix(r.pattern, "mcp_") && (r.verdict == allow || s.hasServer(server)) {
				r.server, r.pattern = server, "*"
			}
			s.rules = append(s.rules, r)
		}
	}
}

// geminiRules are rules under their priority.
type geminiRules map[int][]rule

func (g geminiRules) add(priority int, r rule) { g[priority] = append(g[priority], r) }

func (g geminiRules) addSettings(s *survey, from origin) {
	f := s.open(from.path)
	for _, list := range []struct {
		setting  string
		verdict  verdict
		priority int
	}{{"excludeTools", deny, 400}, {"tools.exclude", deny, 400}, {"tools.confirmationRequired", ask, 350}, {"tools.allowed", allow, 300}, {"tools.core", allow, 250}} {
		for _, text := range texts(f.at(strings.Split(list.setting, ".")...)) {
			name, _, _ := strings.Cut(text, "(") // Arguments count only for the shell.
			if name == "*" || strings.HasPrefix(name, "mcp_") {
				g.add(geminiUserTier+list.priority, rule{origin: from, verdict: list.verdict, pattern: name, written: fmt.Sprintf("%s %q", list.setting, text)})
			} else if list.verdict == deny && name == text {
				s.bareExcludes = append(s.bareExcludes, name)
			}
		}
	}
	if f.at("tools", "core").IsArray() {
		g.add(geminiUserTier+240, rule{origin: from, verdict: deny, pattern: "*", written: "tools.core, which denies all other tools,"})
	}
	for name, server := range f.at("mcpServers").ForEach {
		if r, ok := trustIn(from, name.Str, server); ok {
			g.add(geminiUserTier+200, r)
		}
	}
	for _, name := range texts(f.at("mcp", "allowed")) {
		g.add(geminiUserTier+100, rule{origin: from, verdict: allow, server: name, pattern: "*", written: "mcp.allowed"})
	}
	for setting, tier := range map[string]int{"policyPaths": geminiUserTier, "adminPolicyPaths": geminiAdminTier} {
		for _, path := range texts(f.at(setting)) {
			if rest, ok := strings.CutPrefix(path, "~"); ok {
				path = s.home + rest
			}
			g.addPolicies(s, from.dir, os.ExpandEnv(path), tier)
		}
	}
	if from.dir != "" {
		const workspaceTier = geminiUserTier - 1000
		g.addPolicies(s, from.dir, filepath.Join(filepath.Dir(from.path), "policies"), workspaceTier)
	}
}

// addPolicies reads a policy file, or a folder of them.
func (g geminiRules) addPolicies(s *survey, dir, folder string, tier int) {
	for _, path := range filesIn(folder, ".toml") {
		for i, policy := range s.open(path).at("rule").Array() {
			r := rule{origin: origin{path, dir}, verdict: verdictOf(at(policy, "decision")), server: at(policy, "mcpName").Str, written: fmt.Sprint("number ", i+1)}
			for _, key := range []string{"argsPattern", "commandPrefix", "commandRegex", "toolAnnotations", "subagent", "interactive", "modes"} {
				// An approval that the user has saved lists the default mode and all laxer ones.
				if value := at(policy, key); value.Exists() && (key != "modes" || r.verdict != allow || !slices.Contains(texts(value), "default")) {
					r.condition = key
				}
			}
			names := texts(at(policy, "toolName"))
			if len(names) == 0 && !at(policy, "commandPrefix").Exists() && !at(policy, "commandRegex").Exists() {
				names = []string{"*"}
			}
			for _, name := range names {
				own := r
				if own.pattern = name; strings.HasPrefix(name, "mcp_") {
					own.server = "" // The name is a full one already.
				}
				g.add(tier+int(at(policy, "priority").Int()), own)
			}
		}
	}
}
