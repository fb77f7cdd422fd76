package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/testkit"
)

func TestSetupKeepsADeniedToolDenied(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	sh.must(os.Mkdir(filepath.Join(sh.dir, ".claude"), 0o700))
	sh.write(".claude/settings.json", `{"permissions": {"deny": ["mcp__notes__read"], "allow": ["mcp__notes__write"]},
		"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "./audit.sh"}]}]}}`)
	before := sh.read("mcp.json")
	sh.write(".mcp.json", before)

	_, log := sh.run(exitFailure, "setup claude-code")
	testkit.Contains(t, log, "a PreToolUse hook in", "--ignore-hooks")
	shown, _ := sh.run(0, "setup claude-code --ignore-hooks --dry-run")
	testkit.Contains(t, shown, "- notes", "+ toolcrib", "notes: exclude read", "Nothing was changed")
	testkit.Equal(t, sh.read(".mcp.json"), before, "after a dry run")

	sh.run(0, "setup claude-code --ignore-hooks")
	s := sh.serve(nil, "--mcp", gjson.Get(sh.read(".mcp.json"), "mcpServers.toolcrib.args.2").Str)
	s.awaitReady()
	testkit.Contains(t, s.use("notes__read")+s.use("notes__write"), "No such tool", "written")
	testkit.Equal(t, strings.Contains(s.search("read the note"), "notes__read"), false, "found")

	sh.run(0, "setup claude-code --undo")
	testkit.Equal(t, sh.read(".mcp.json"), before, "after the undo")
}
