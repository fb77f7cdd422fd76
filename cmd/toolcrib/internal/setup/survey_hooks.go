package setup

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/lazy"
	"github.com/toolcrib/toolcrib/internal/textfile"
)

// The events whose hooks run before a tool, and so may refuse it. Codex has those of Claude Code.
var (
	claudeEvents = []string{"PreToolUse", "PermissionRequest"}
	geminiEvents = []string{"BeforeTool"}
)

// addHooks notes a file's hooks for these events.
func (s *survey) addHooks(from origin, events []string) {
	s.addHooksIn(from, s.open(from.path).value, events)
}

// addHooksIn reads an object that has a list for each event, at its top or under "hooks".
func (s *survey) addHooksIn(from origin, hooks gjson.Result, events []string) {
	for _, event := range events {
		for _, hook := range append(at(hooks, event).Array(), at(hooks, "hooks", event).Array()...) {
			matcher := at(hook, "matcher")
			text := strings.Replace(hook.Raw, matcher.Raw, "", 1)
			s.mentions = append(s.mentions, mention{from, "a " + event + " hook", text, cmp.Or(strings.TrimSpace(matcher.Str), "*")})
		}
	}
}

// addClaudePlugins notes the hooks of the plugins that a settings file switches on.
func (s *survey) addClaudePlugins(settings origin, installed *file) {
	for name, enabled := range s.open(settings.path).at("enabledPlugins").ForEach {
		if enabled.Type == gjson.False {
			continue
		}
		for _, install := range installed.at("plugins", name.Str).Array() {
			in := func(path string) origin {
				return origin{filepath.Join(at(install, "installPath").Str, path), settings.dir}
			}
			s.addHooks(in("hooks/hooks.json"), claudeEvents)
			manifest := in(".claude-plugin/plugin.json")
			for _, more := range s.open(manifest.path).at("hooks").Array() {
				if more.Type == gjson.String {
					s.addHooks(in(more.Str), claudeEvents)
				} else {
					s.addHooksIn(manifest, more, claudeEvents)
				}
			}
		}
	}
}

// addGeminiExtensions notes the hooks of the extensions in a folder.
func (s *survey) addGeminiExtensions(folder string) {
	entries, _ := os.ReadDir(folder) // The app cannot read a folder that we cannot.
	for _, entry := range entries {
		s.addHooks(origin{path: filepath.Join(folder, entry.Name(), "hooks", "hooks.json")}, geminiEvents)
	}
}

// addUnreadHooks notes the files in a folder that have hooks in a form that we do not read, such as a script.
// Each counts as a hook for every tool.
func (s *survey) addUnreadHooks(dir, folder string, hasHook *regexp.Regexp, endings ...string) {
	for _, ending := range endings {
		for _, path := range filesIn(folder, ending) {
			text, err := textfile.Read(path)
			if s.err = cmp.Or(s.err, err); hasHook.Match(text) {
				s.mentions = append(s.mentions, mention{origin: origin{path, dir}, what: "a hook", matcher: "*"})
			}
		}
	}
}

var (
	openCodeHook = lazy.Regexp(`tool\.execute\.before|permission\.ask`)
	// frontMatterHook finds one among the settings at the top of an agent's, skill's or command's file.
	frontMatterHook = lazy.Regexp(`(?m)^hooks:.*\n(?:\s.*\n)*?\s+(?:` + strings.Join(claudeEvents, "|") + `):`)
)

// addClaudeFolder notes what the agents, skills and commands in a .claude folder say of tools.
func (s *survey) addClaudeFolder(dir, folder string) {
	s.addAgents(dir, folder, "agents")
	for _, kind := range []string{"agents", "skills", "commands"} {
		s.addUnreadHooks(dir, filepath.Join(folder, kind), frontMatterHook(), ".md")
	}
}
