package config

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/toolcrib/toolcrib/catalog/mcpsource/internal/guard"
	"github.com/toolcrib/toolcrib/internal/lazy"
)

const unknownGuard = `unknown setting %q looks like a guard, and would guard nothing; use "disabled", "include", "exclude" or "requireApproval" in a server's entry, or remove it`

// misspeltGuard returns the guard that an unknown folded key nearly spells, if any.
func misspeltGuard(key string) string {
	for _, known := range []string{"disabled", "enabled", "isActive", "include", "exclude", "includeTools", "excludeTools", "disabledTools", "requireApproval", "needsApproval"} {
		if nearly(key, fold(known)) {
			return known
		}
	}
	return ""
}

// nearly reports whether written could be a slip of the hand for key.
func nearly(written, key string) bool {
	const maxSlips = 2
	return max(len(written)-len(key), len(key)-len(written)) <= maxSlips && levenshtein.ComputeDistance(written, key) <= maxSlips
}

// A file may hold all of a client's settings, many of which switch off something
// other than MCP. So outside the entries, an unknown key looks like a guard only if
// it has a word of guardWords, and all of its other words are about servers and tools.
var (
	onlyGuardWords = lazy.Regexp(`^(mcp|context|servers?|tools?|names?|list(ed)?|all|global|default|require[sd]?|needs?|is|only|always|ask|` +
		`ap+rovals?|confirm(ation)?|(dis)?allow(ed)?|deny|denied|block(ed)?|forbid(den)?|(ex|in)clude[ds]?|(en|dis)abled?|permissions?|` +
		`restrict(ed|ions?)?|white|black|filters?|read|(in)?active|paused|hidden|ignored?|skip(ped)?)+$`)
	// harmlessSettings allow things, or concern a client's own tools.
	harmlessSettings = lazy.Regexp(`^(mcp)?(alwaysallow|toolsallowed|permissions?allow(ed(tools)?)?)$`)
	// sections hold settings that may be guards.
	sections = lazy.Regexp(`^(tools|permissions?|admin|mcp|agent|agenttoolpermissions|projects)$`)
	// clientPrefix starts some clients' keys, as in "chat.mcp.enabled".
	clientPrefix = lazy.Regexp(`^(amp|chat|admin|settings)\.`)
)

// isGuard reports whether a folded path outside the entries may be a guard.
func isGuard(path string) bool {
	return sections().MatchString(path) || misspeltGuard(path) != "" ||
		onlyGuardWords().MatchString(path) && guardWords().MatchString(path) && !harmlessSettings().MatchString(path)
}

// maxSharedNames bounds the names in a file's guards, times the number of its servers.
const maxSharedNames = 100_000

// fileGuards reads the guards outside a file's entries.
type fileGuards struct {
	entry   // reads the values, and keeps the first flaw
	servers map[string]*Server
	guards  []guard.Guard
	names   int // of tools and servers in the guards so far
}

// withGuards switches off the servers that the file's settings say to, and gathers its other guards.
func (c *config) withGuards(servers map[string]*Server) (*File, error) {
	g := fileGuards{entry: entry{config: c}, servers: servers}
	for _, s := range c.settings {
		g.apply(s)
	}
	if g.overLimit() {
		return nil, c.errorAt(node{}, "the guards at the top of the file, counted once for each server, are more than the limit of %d", maxSharedNames)
	}
	for _, server := range servers {
		server.Disabled = server.Disabled || g.Disabled
	}
	return &File{Servers: servers, Guards: g.guards, Err: g.Err}, nil
}

func (g *fileGuards) overLimit() bool { return g.names*max(len(g.servers), 1) > maxSharedNames }

// holdBack adds a guard for each pattern.
func (g *fileGuards) holdBack(effect guard.Effect, patterns []string, scope guard.Scope) {
	for _, pattern := range patterns {
		if g.names++; g.overLimit() {
			return
		}
		g.guards = append(g.guards, guard.Guard{Effect: effect, Pattern: pattern, Scope: scope, Setting: g.key})
	}
}

func (g *fileGuards) apply(s setting) {
	g.key = s.path
	key := fold(clientPrefix().ReplaceAllString(s.path, ""))
	if s.kind == kindNull || g.applyToServers(key, s.node) || g.applyToTools(key, s.node) {
		return
	}
	switch {
	case s.kind == kindObject && sections().MatchString(key):
		for _, m := range s.members() {
			g.applyInSection(key, setting{m, s.path + "." + m.name})
		}
	case s.isEmpty() || s.kind == kindScalar && sections().MatchString(key):
	case isGuard(key) && key != "projects" && key != "agent",
		guardWords().MatchString(key) && g.namesAServer(s.node) && !harmlessWords().MatchString(key):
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
	return slices.ContainsFunc(patterns, func(pattern string) bool { return guard.NamesSource(pattern, server) })
}

// disable switches off the servers in a list. Unless they are usually in another
// file, their names are guards, which may also be meant for other sources.
func (g *fileGuards) disable(list node, areGuards bool) {
	patterns := g.serverNames(list)
	for name, server := range g.servers {
		server.Disabled = server.Disabled || matchesServer(patterns, name)
	}
	if areGuards {
		g.holdBack(guard.Exclude, patterns, guard.Sources)
	}
}

func (g *fileGuards) namesAServer(list node) bool {
	return list.kind != kindObject && slices.ContainsFunc(list.elements(), func(n node) bool { return g.servers[n.text] != nil })
}

// applyToTools obeys a setting that holds tools back, and reports whether it is one.
func (g *fileGuards) applyToTools(key string, n node) bool {
	switch name := settingName(strings.TrimPrefix(key, "mcp")); {
	case key == "excludetools" || key == "toolsexclude" || key == "toolsdisable":
		g.holdBack(guard.Exclude, g.tools(n), guard.AnyTools)
	case key == "toolsconfirmationrequired":
		g.holdBack(guard.RequireApproval, g.tools(n), guard.AnyTools)
	case name == "exclude":
		for _, text := range g.tools(n) {
			if server := g.servers[text]; server != nil {
				server.Disabled = true
			} else {
				g.holdBack(guard.Exclude, []string{text}, guard.OurTools)
			}
		}
	case name == "requireapproval":
		g.holdBack(guard.RequireApproval, g.tools(n), guard.OurTools)
	case key == "goosemode":
		if n.is("approve") || n.is("chat") {
			g.holdBack(guard.RequireApproval, []string{"*"}, guard.OurTools)
		}
	case key == "permissionsdeny":
		g.holdBack(guard.Exclude, g.tools(n), guard.FullNames)
	case key == "permissionsask":
		g.holdBack(guard.RequireApproval, g.tools(n), guard.FullNames)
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
