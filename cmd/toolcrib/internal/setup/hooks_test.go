package setup_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/cmd/toolcrib/internal/setup"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

func TestAHookThatMayBeAGuardStopsItUntilTheUserSaysOtherwise(t *testing.T) {
	hooks := func(event, matcher string) string {
		return `{"hooks": {"` + event + `": [{"matcher": ` + plain.JSON(matcher) + `, "hooks": [{"command": "./check.sh"}]}]}}`
	}
	type hook struct{ target, path, text string }
	cases := []hook{
		{"claude", ".claude/settings.json", `{"hooks": {"PermissionRequest": [{"hooks": [{"command": "./check.sh"}]}]}}`},
		{"claude", "plugin/hooks/hooks.json", hooks("PreToolUse", "")},
		{"claude", "plugin/more.json", hooks("PreToolUse", "")},
		{"claude", "plugin/.claude-plugin/plugin.json", hooks("PreToolUse", "")},
		{"claude", ".claude/skills/ship/SKILL.md", "---\nname: ship\nhooks:\n  Stop: []\n  PreToolUse:\n    - hooks: [{command: ./check.sh}]\n---\nShip it."},
		{"codex", ".codex/plugins/cache/shop/audit/1/hooks/hooks.json", hooks("PreToolUse", "")},
		{"codex", ".codex/hooks.json", hooks("PreToolUse", ".*")},
		{"gemini", "project/.gemini/settings.json", hooks("BeforeTool", "replace|drop")},
		{"gemini", ".gemini/extensions/audit/hooks/hooks.json", hooks("BeforeTool", "*")},
		{"opencode", "project/.opencode/plugins/check.ts", `export const Check = async () => ({"tool.execute.before": check})`},
		{"opencode", ".config/opencode/opencode.json", `{"plugin": ["check"]}`},
	}
	for _, matcher := range []string{"", "*", ".*", "^.+$", ".", "Bash|.*", "^(?!Read$).*", "mcp__.*", "^mcp", "(drop|delete).*"} {
		cases = append(cases, hook{"claude", "project/.claude/settings.local.json", hooks("PreToolUse", matcher)})
	}
	for _, c := range cases {
		t.Run(c.target, func(t *testing.T) {
			content := files{
				"project/.mcp.json":     twoServers,
				".gemini/settings.json": twoServers,
				".codex/config.toml":    "[mcp_servers.hub]\ncommand = 'hub'\n",
				"project/opencode.json": `{"mcp": {"hub": {"type": "local", "command": ["hub"]}}}`,

				".claude/settings.json":                  `{"enabledPlugins": {"audit@shop": true}}`,
				".claude/plugins/installed_plugins.json": `{"plugins": {"audit@shop": [{"installPath": "HOME/plugin"}]}}`,
				"plugin/.claude-plugin/plugin.json":      `{"hooks": "./more.json"}`,
			}
			content[c.path] = c.text
			h := newHome(t, content)
			_, err := setup.Move(c.target, setup.Options{})
			path := filepath.Join(h.dir, c.path)
			testkit.Contains(t, err, path, "--ignore-hooks")
			testkit.Equal(t, strings.Count(err.Error(), path), 1, "mentions of "+c.text)

			testkit.Contains(t, h.apply(setup.Move(c.target, setup.Options{IgnoreHooks: true})), "- hub", "a hook sees call_tool")
		})
	}
}

func TestAHookInALinkedFolderIsFound(t *testing.T) {
	h := newHome(t, files{
		"project/.mcp.json":       twoServers,
		".claude/skills/notes.md": "",
		"shared/ship/SKILL.md":    "---\nhooks:\n  PreToolUse: []\n---\n",
	})
	for _, link := range []string{".claude/skills/ship", "shared/ship/itself"} {
		if err := os.Symlink(filepath.Join(h.dir, "shared/ship"), filepath.Join(h.dir, link)); err != nil {
			t.Skip(err)
		}
	}
	_, err := setup.Move("claude", setup.Options{})
	testkit.Contains(t, err, filepath.Join(h.dir, ".claude/skills/ship/SKILL.md"))
	testkit.Equal(t, strings.Count(err.Error(), "SKILL.md"), 1, "mentions")
}
