package mcpsource

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

const unknownGuard = `unknown setting %q looks like a guard, and would guard nothing; use "disabled", "include", "exclude" or "requireApproval" in a server's entry, or remove it`

// misspeltGuard returns the guard that an unknown folded key nearly spells, if any.
func misspeltGuard(key string) string {
	for _, guard := range []string{"disabled", "enabled", "isActive", "include", "exclude", "includeTools", "excludeTools", "disabledTools", "requireApproval", "needsApproval"} {
		if nearly(key, guard) {
			return guard
		}
	}
	return ""
}

// A file may hold all of a client's settings, many of which switch off something
// other than MCP. So outside the entries, an unknown key looks like a guard only if
// it has a word of guardWords, and all of its other words are about servers and tools.
var (
	onlyGuardWords = regexp.MustCompile(`^(mcp|context|servers?|tools?|names?|list(ed)?|all|global|default|require[sd]?|needs?|is|only|always|ask|` +
		`ap+rovals?|confirm(ation)?|(dis)?allow(ed)?|deny|denied|block(ed)?|forbid(den)?|(ex|in)clude[ds]?|(en|dis)abled?|permissions?|` +
		`restrict(ed|ions?)?|white|black|filters?|read|(in)?active|paused|hidden|ignored?|skip(ped)?)+$`)
	// harmlessSettings allow things, or concern a client's own tools.
	harmlessSettings = regexp.MustCompile(`^(mcp)?(alwaysallow|toolsallowed|permissions?allow(ed(tools)?)?)$`)
	// sections hold settings that may be guards.
	sections = regexp.MustCompile(`^(tools|permissions?|admin|mcp|agent|agenttoolpermissions|projects)$`)
	// clientPrefix starts some clients' keys, as in "chat.mcp.enabled".
	clientPrefix = regexp.MustCompile(`^(amp|chat|admin|settings)\.`)
)

// isGuard reports whether a folded path outside the entries may be a guard.
func isGuard(path string) bool {
	return sections.MatchString(path) || misspeltGuard(path) != "" ||
		onlyGuardWords.MatchString(path) && guardWords.MatchString(path) && !harmlessSettings.MatchString(path)
}

// fileGuards applies the guards outside a file's entries to its servers.
type fileGuards struct {
	entry   // reads the values, and keeps the first flaw
	servers map[string]*Server
	names   int // of tools and servers in the guards so far
}

// applyGuards obeys the guards among the file's settings. One that cannot be
// obeyed is a flaw of every server, since it may have been meant for any of them.
func (c *config) applyGuards(servers map[string]*Server) error {
	g := fileGuards{entry: entry{config: c}, servers: servers}
	for _, s := range c.settings {
		g.apply(s)
	}
	if g.overLimit() {
		return c.errorAt(node{}, "the guards at the top of the file, counted once for each server, are more than the limit of %d", maxSharedNames)
	}
	for _, server := range servers {
		server.Err = cmp.Or(server.Err, g.Err)
		server.Disabled = server.Disabled || g.Disabled
	}
	return nil
}

func (g *fileGuards) apply(s setting) {
	g.key = s.path
	key := fold(clientPrefix.ReplaceAllString(s.path, ""))
	if s.kind == kindNull || g.applyToServers(key, s.node) || g.applyToTools(key, s.node) {
		return
	}
	switch {
	case s.kind == kindObject && sections.MatchString(key):
		for _, m := range s.members() {
			g.applyInSection(key, setting{m, s.path + "." + m.name})
		}
	case s.isEmpty() || s.kind == kindScalar && sections.MatchString(key):
	case isGuard(key) && key != "projects" && key != "agent",
		guardWords.MatchString(key) && g.namesAServer(s.node) && !harmlessWords.MatchString(key):
		g.flaw(s.node, unknownGuard, s.path)
	}
}

// applyToServers obeys a setting that switches servers off, and reports whether it is one.
func (g *fileGuards) applyToServers(key string, n node) bool {
	switch key {
	case "disabled", "mcpdisabled", "disablemcp", "disableai":
		if n.kind == kindList {
			g.disable(n, true)
		} else {
			g.Disabled = g.flag(n, false) || g.Disabled
		}
	case "enabled", "mcpenabled", "enablemcp":
		g.Disabled = !g.flag(n, true) || g.Disabled
	case "mcp", "mcpaccess":
		g.Disabled = g.Disabled || n.is("false") || n.is("none")
		return n.kind != kindObject
	case "mcpexcluded", "excludemcpservers", "disabledmcpservers", "disabledservers", "deniedmcpservers":
		g.disable(n, true)
	case "disabledmcpjsonservers": // these are usually in another file
		g.disable(n, false)
	case "enabledmcpjsonservers":
	case "mcpallowed", "allowmcpservers", "allowedmcpservers":
		allowed := g.serverNames(n)
		if len(allowed) == 0 {
			g.flaw(n, "%q is empty, so it allows no server; name the servers in it, or remove it", g.key)
			break
		}
		for name, server := range g.servers {
			server.Disabled = server.Disabled || !matchesServer(allowed, name)
		}
	default:
		return false
	}
	return true
}

// serverNames reads a list of names, or of objects that each have a serverName.
func (g *fileGuards) serverNames(list node) (names []string) {
	for _, n := range list.elements() {
		if name := n.member("servername"); name.kind != kindNull {
			n = name
		}
		if g.names++; !g.overLimit() {
			names = append(names, strings.TrimSpace(g.scalar(n)))
		}
	}
	return names
}

func matchesServer(patterns []string, server string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return slices.ContainsFunc(afterPrefix(caseless(pattern), caseless(server)), func(rest string) bool { return strings.Trim(rest, "*") == "" })
	})
}

func caseless(name string) string { return strings.ToLower(norm.NFKC.String(name)) }

// disable switches off the servers in a list.
func (g *fileGuards) disable(list node, report bool) {
	for _, pattern := range g.serverNames(list) {
		matched := false
		for name, server := range g.servers {
			if matchesServer([]string{pattern}, name) {
				server.Disabled, matched = true, true
			}
		}
		if !matched && report {
			g.noSuchServer(list, pattern)
		}
	}
}

// noSuchServer reports a guard's name for a server that the file lacks. That may be
// in another file, so only a server whose name it nearly spells is stopped.
func (g *fileGuards) noSuchServer(at node, written string) {
	problem := g.errorAt(at, "%q in %q matches no server", written, g.key)
	for name, server := range g.servers {
		if nearly(written, name) && server.Err == nil {
			server.Err = g.errorAt(at, "%q in %q matches no server; did you mean %q?", written, g.key, name)
		} else if len(server.problems) < maxProblems {
			server.problems = append(server.problems, problem)
		}
	}
}

func (g *fileGuards) namesAServer(list node) bool {
	return list.kind != kindObject && slices.ContainsFunc(list.elements(), func(n node) bool { return g.servers[n.text] != nil })
}

// applyToTools obeys a setting that holds tools back, and reports whether it is one.
func (g *fileGuards) applyToTools(key string, n node) bool {
	switch name := settingName(strings.TrimPrefix(key, "mcp")); {
	case key == "excludetools" || key == "toolsexclude" || key == "toolsdisable":
		g.holdBack(exclude, g.tools(n), anyTools)
	case key == "toolsconfirmationrequired":
		g.holdBack(requireApproval, g.tools(n), anyTools)
	case name == "exclude":
		for _, text := range g.tools(n) {
			if server := g.servers[text]; server != nil {
				server.Disabled = true
			} else {
				g.holdBack(exclude, []string{text}, serversTools)
			}
		}
	case name == "requireapproval":
		g.holdBack(requireApproval, g.tools(n), serversTools)
	case key == "goosemode":
		if n.is("approve") || n.is("chat") {
			g.holdBack(requireApproval, []string{"*"}, serversTools)
		}
	case key == "permissionsdeny":
		g.holdBack(exclude, g.tools(n), fullNames)
	case key == "permissionsask":
		g.holdBack(requireApproval, g.tools(n), fullNames)
	case (key == "permission" || key == "agenttoolpermissionsdefault") && n.kind == kindScalar:
		g.obeyVerdict("*", n)
	case key == "agenttoolpermissionstools":
		for _, tool := range n.members() {
			g.obeyZedRules(tool)
		}
	case key == "tools" && slices.ContainsFunc(n.elements(), func(n node) bool { return n.is("*") }):
	case name == "include" && n.kind != kindObject && !n.isEmpty():
		g.flaw(n, `%q outside a server's entry is not obeyed; move it into each entry as "include", or remove it`, g.key)
	default:
		return false
	}
	return true
}

// applyInSection reads one member of a section, which for some clients is a tool's name.
func (g *fileGuards) applyInSection(section string, s setting) {
	switch {
	case section == "projects": // Claude Code keeps its switches for each folder
		if here, err := os.Getwd(); err == nil && filepath.Clean(s.name) == here {
			g.key = "disabledMcpServers"
			g.disable(s.member("disabledmcpservers"), false)
		}
	case section == "agent" && fold(s.name) == "profiles":
		g.obeyZedProfile(s.node)
	case section == "permission": // OpenCode
		g.obeyVerdict(s.name, s.node)
		for _, rule := range s.members() {
			g.obeyVerdict(s.name, rule)
		}
	case section == "tools" && (s.is("true") || s.is("false")) && !isGuard(fold(s.name)): // OpenCode
		g.obeyVerdict(s.name, s.node)
	default:
		g.apply(s)
	}
}

// obeyVerdict reads another client's word on some tools. One that allows them lifts no guard.
func (g *fileGuards) obeyVerdict(tools string, verdict node) {
	switch {
	case verdict.is("deny") || verdict.is("false"):
		g.holdBack(exclude, []string{tools}, fullNames)
	case verdict.is("ask") || verdict.is("confirm"):
		g.holdBack(requireApproval, []string{tools}, fullNames)
	}
}

// obeyZedRules takes a rule about some of a tool's arguments as one about the whole tool.
func (g *fileGuards) obeyZedRules(tool node) {
	g.obeyVerdict(tool.name, tool.member("default"))
	if !tool.member("alwaysdeny").isEmpty() {
		g.holdBack(exclude, []string{tool.name}, fullNames)
	}
	if !tool.member("alwaysconfirm").isEmpty() {
		g.holdBack(requireApproval, []string{tool.name}, fullNames)
	}
}

// obeyZedProfile obeys the switches in the profile that Zed starts with.
func (g *fileGuards) obeyZedProfile(profiles node) {
	chosen := "write"
	for _, s := range g.settings {
		if s.path == "agent" {
			chosen = cmp.Or(fold(s.member("defaultprofile").text), chosen)
		}
	}
	profile := profiles.member(chosen)
	switches := map[string]node{}
	for _, n := range profile.member("contextservers").members() {
		switches[n.name] = n.member("tools")
	}
	for name, server := range g.servers {
		on := []string{}
		for _, tool := range switches[name].members() {
			if tool.is("true") {
				on = append(on, tool.name)
			} else {
				server.Exclude = append(server.Exclude, tool.name)
			}
		}
		if profile.member("enableallcontextservers").is("false") {
			server.Include = slices.DeleteFunc(on, func(tool string) bool { return server.Include != nil && !slices.Contains(server.Include, tool) })
		}
	}
}
