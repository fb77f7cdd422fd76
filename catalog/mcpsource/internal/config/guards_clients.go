package config

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/toolcrib/toolcrib/catalog/mcpsource/internal/guard"
)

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
		g.holdBack(guard.Exclude, []string{tools}, guard.FullNames)
	case verdict.is("ask") || verdict.is("confirm"):
		g.holdBack(guard.RequireApproval, []string{tools}, guard.FullNames)
	}
}

// obeyZedRules takes a rule about some of a tool's arguments as one about the whole tool.
func (g *fileGuards) obeyZedRules(tool node) {
	g.obeyVerdict(tool.name, tool.member("default"))
	if !tool.member("alwaysdeny").isEmpty() {
		g.holdBack(guard.Exclude, []string{tool.name}, guard.FullNames)
	}
	if !tool.member("alwaysconfirm").isEmpty() {
		g.holdBack(guard.RequireApproval, []string{tool.name}, guard.FullNames)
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
