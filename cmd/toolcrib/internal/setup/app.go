package setup

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/toolcrib/toolcrib/internal/lazy"
)

// An app is an MCP client, as far as a move must know it.
type app struct {
	// name is for the command line, and title for sentences.
	name, title string
	survey      func(*survey)
	// prefix returns how the app's names for a server's tools start.
	prefix func(server string) string
	// entry returns the app's entry for toolcrib.
	entry func(launch) entry
	// ownKeys are settings of a server that mean nothing behind toolcrib, or that survey has read as rules.
	ownKeys []string
	// cannotBeAsked says that the app has no elicitation, so that a call which needs approval is refused.
	cannotBeAsked bool
	// matchesParts says that a hook's matcher of plain words, such as "drop|delete", also picks the names that contain one.
	matchesParts bool
	// advice is what the user should know afterwards. ENTRY stands for the name of toolcrib's entry.
	advice string
}

// A launch is how toolcrib is to be started.
type launch struct {
	command string
	args    []string
	// variables are those of the environment that the servers' entries refer to.
	variables []string
	// trusted says that the app allowed every tool of the servers.
	trusted bool
	// required says that the app was not to start without one of the servers.
	required bool
}

// An entry has the settings of every app's entry for toolcrib.
type entry struct {
	Type    string            `json:"type,omitempty"`
	Command any               `json:"command"` // OpenCode takes a list, and the others a string.
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`

	AlwaysLoad bool `json:"alwaysLoad,omitempty"`
	Trust      bool `json:"trust,omitempty"`
	TimeoutMS  int  `json:"timeout,omitempty"`

	Required       bool     `json:"required,omitempty"`
	EnvVars        []string `json:"env_vars,omitempty"`
	OmitToolsFrom  []string `json:"omit_tools_from,omitempty"`
	ApprovalMode   string   `json:"default_tools_approval_mode,omitempty"`
	TimeoutSeconds int      `json:"tool_timeout_sec,omitempty"`
}

// callSeconds is how long an app should wait for a call: the ten minutes of an approval, and the five of the tool.
const callSeconds = 15 * 60

var apps = []*app{claudeCode, codex, geminiCLI, openCode}

// notInNames matches the characters that apps replace in the name of a server or tool.
var notInNames = lazy.Regexp(`[^\w-]`)

func sanitized(name string) string { return notInNames().ReplaceAllString(name, "_") }

func doubleUnderscores(server string) string { return "mcp__" + sanitized(server) + "__" }

// surveyOf finds the app that target names or belongs to, and reads its files.
func surveyOf(target string) (*app, *survey, error) {
	var a *app
	var given string
	dir, err := os.Getwd()
	if err != nil {
		return nil, nil, err
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved // Apps know a project by this name.
	}
	name := strings.ToLower(target)
	if i := slices.IndexFunc(apps, func(a *app) bool { return name == a.name || strings.HasPrefix(a.name, name+"-") }); i >= 0 {
		a = apps[i]
	} else if given, err = fileNamed(target); err != nil {
		return nil, nil, err
	} else {
		a, dir = ownerOf(given)
	}
	s, err := newSurvey(dir, given)
	if err != nil {
		return nil, nil, err
	}
	a.survey(s)
	return a, s, s.err
}

// fileNamed returns the absolute path of a file that the user has named.
func fileNamed(target string) (string, error) {
	if info, err := os.Stat(target); err != nil || info.IsDir() {
		return "", fmt.Errorf("%q is neither a file nor one of claude-code, codex, gemini-cli and opencode", target)
	}
	if ending := strings.ToLower(filepath.Ext(target)); ending == ".yaml" || ending == ".yml" {
		return "", fmt.Errorf("%s is YAML, and only JSON and TOML can be edited; give a copy of it to toolcrib serve --mcp", target)
	}
	path, err := filepath.Abs(target)
	if err != nil {
		return "", err
	}
	dir, err := filepath.EvalSymlinks(filepath.Dir(path))
	return filepath.Join(dir, filepath.Base(path)), err
}

// ownerOf returns the app that a file belongs to, whose other files may have rules, and the file's project.
func ownerOf(path string) (a *app, project string) {
	project, name := filepath.Dir(path), filepath.Base(path)
	folder := filepath.Base(project)
	if slices.Contains([]string{".codex", ".gemini", ".opencode", ".vscode", ".cursor", ".zed"}, folder) {
		project = filepath.Dir(project)
	}
	switch {
	case name == ".mcp.json" || name == ".claude.json":
		return claudeCode, project
	case strings.EqualFold(filepath.Ext(name), ".toml"):
		return codex, project
	case folder == ".gemini":
		return geminiCLI, project
	case name == "opencode.json" || name == "opencode.jsonc":
		return openCode, project
	}
	return anyClient, project
}

// anyClient is the owner of any other file. The file's guards need no translation, since the servers' new file starts
// as a copy of it, which mcpsource reads. Only what allows a tool does.
var anyClient = &app{
	name: "client", title: "the client", prefix: doubleUnderscores,
	entry:  func(l launch) entry { return entry{Command: l.command, Args: l.args} },
	advice: "Rules that the client keeps in other files were not read. Add them to the servers' entries as exclude or requireApproval.",
	survey: func(s *survey) {
		f, from := s.open(s.given), origin{path: s.given}
		var list []string // A plugin's file has its servers at the top.
		for _, keys := range [][]string{{"mcp"}, {"mcp", "servers"}, {"amp.mcpServers"}, {"context_servers"}, {"mcp_servers"}, {"servers"}, {"mcpServers"}} {
			if f.at(keys...).IsObject() {
				list = keys
			}
		}
		s.addScope("file", from, list...)
		s.addClaudeRules(from, "allow", allow)
		for name, server := range f.at(list...).ForEach {
			if r, ok := trustIn(from, name.Str, server); ok {
				s.rules = append(s.rules, r)
			}
			for _, tool := range texts(at(server, "alwaysAllow")) {
				s.rules = append(s.rules, rule{origin: from, verdict: allow, server: name.Str, pattern: tool, written: "alwaysAllow"})
			}
		}
	},
}

// trustIn returns the rule that "trust": true in a server's entry stands for, and whether the entry has that.
func trustIn(from origin, name string, server gjson.Result) (rule, bool) {
	return rule{origin: from, verdict: allow, server: name, pattern: "*", written: "trust"}, at(server, "trust").Bool()
}
