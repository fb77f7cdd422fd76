package transport

import (
	"slices"
	"strings"

	"github.com/tidwall/match"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/lazy"
	"github.com/toolcrib/toolcrib/internal/protocol"
)

// An agent has a few tools of its own, such as those that read and edit files, and many from its servers. Its prompt
// takes its own for granted, so they stay declared. This file tells the two apart, by their names.

const (
	// maxOwnTools is the most tools that can be an agent's own. Coding agents have 10 to 30. An app that has more
	// needs discovery for them.
	maxOwnTools = 48
	// maxUnprefixed is that limit where only a common prefix sets the servers' tools apart, which is weaker evidence.
	maxUnprefixed = 24
	// minPrefixed is how many names must start with one word for that to be a server's name.
	minPrefixed = 3
)

var (
	// commonVerbs start the names of many tools, and of no server.
	commonVerbs = []string{"add", "create", "delete", "fetch", "find", "get", "list", "read", "remove", "search", "send", "set", "update", "write"}
	// toolSearch matches the names that apps give to a tool search of their own.
	toolSearch = lazy.Regexp(`(?i)^(tool_?search|search_?tools)`)
)

// A function is one of an app's, with the group and name that make its ID. Its group is its server, if it has one.
type function struct {
	catalog.Definition
	group, name string
}

func (f function) id() string { return strings.TrimPrefix(f.group+"/"+f.name, "/") }

// functionsOf returns the functions that may be held back, in the order of their names. groupOf may be nil.
func functionsOf(tools *protocol.AppTools, groupOf func(appName string) (group, name string)) []function {
	var functions []function
	for _, d := range tools.Functions {
		if isSearchTool(d) {
			continue
		}
		f := function{Definition: d}
		switch space, name := tools.NamespaceOf(d.Name); {
		case groupOf != nil:
			f.group, f.name = groupOf(d.Name)
		case space != nil:
			f.group, f.name = strings.Trim(strings.TrimPrefix(space.Name, "mcp__"), "_"), name
		default:
			f.group, f.name = markedGroup(d.Name)
		}
		functions = append(functions, f)
	}
	slices.SortFunc(functions, func(a, b function) int { return strings.Compare(a.Name, b.Name) })
	if groupOf != nil {
		return functions
	}
	if tools.HasNamespaces() {
		ungroupOwnNamespaces(functions)
	}
	if own := ungrouped(functions); len(own) == len(functions) || len(own) > maxOwnTools {
		groupByPrefix(own)
	}
	return functions
}

// ungroupOwnNamespaces is for an app that marks the namespaces of its servers with "mcp__". Its other tools are then
// its own, in a namespace or not, if they are few enough.
func ungroupOwnNamespaces(functions []function) {
	var unmarked []*function
	for i, f := range functions {
		if !strings.HasPrefix(f.Name, "mcp__") {
			unmarked = append(unmarked, &functions[i])
		}
	}
	if len(unmarked) < len(functions) && len(unmarked) <= maxOwnTools {
		for _, f := range unmarked {
			f.group, f.name = "", f.Name
		}
	}
}

// markedGroup reads the names that say which server they are from: mcp__server__tool, mcp_server_tool and server__tool.
func markedGroup(appName string) (group, name string) {
	for _, form := range [][2]string{{"mcp__", "__"}, {"", "__"}, {"mcp_", "_"}} {
		rest, marked := strings.CutPrefix(appName, form[0])
		if group, name, _ = strings.Cut(rest, form[1]); marked && group != "" && name != "" {
			return group, name
		}
	}
	return "", appName
}

func ungrouped(functions []function) []*function {
	var rest []*function
	for i := range functions {
		if functions[i].group == "" {
			rest = append(rest, &functions[i])
		}
	}
	return rest
}

// groupByPrefix reads names as server_tool, if that leaves only a few, as an agent's own would be. It changes nothing
// in a list where many names start with a common verb, since the other prefixes are then likely to be verbs too.
func groupByPrefix(functions []*function) {
	byPrefix := map[string][]*function{}
	for _, f := range functions {
		if prefix, rest, _ := strings.Cut(f.Name, "_"); prefix != "" && rest != "" {
			byPrefix[prefix] = append(byPrefix[prefix], f)
		}
	}
	var served []*function
	ledByVerb := 0
	for prefix, members := range byPrefix {
		switch {
		case len(members) < minPrefixed:
		case slices.Contains(commonVerbs, strings.ToLower(prefix)):
			ledByVerb += len(members)
		default:
			served = append(served, members...)
		}
	}
	if own := len(functions) - len(served); own > 0 && own <= maxUnprefixed && 2*ledByVerb < len(served) {
		for _, f := range served {
			f.group, f.name, _ = strings.Cut(f.Name, "_")
		}
	}
}

// hasOwnSearch reports whether the app finds tools by itself.
func hasOwnSearch(tools *protocol.AppTools) bool {
	return tools.Defers || slices.ContainsFunc(tools.Functions, func(d catalog.Definition) bool { return toolSearch().MatchString(d.Name) })
}

// staying returns the names of the functions that are declared in every request.
func staying(functions []function, tools *protocol.AppTools, opts *Options) []string {
	own := len(ungrouped(functions))
	isAgent := own <= maxOwnTools && (own < len(functions) || hasOwnSearch(tools))
	names := slices.Clone(tools.Required)
	for _, f := range functions {
		stays := isAgent && f.group == ""
		if len(opts.Hide) > 0 {
			stays = !f.matches(opts.Hide)
		}
		if stays || f.matches(opts.Pinned) || toolSearch().MatchString(f.Name) {
			names = append(names, f.Name)
		}
	}
	return names
}

// unmatchedKeys returns the keys of Pinned and Hide that match no function.
func unmatchedKeys(functions []function, opts *Options) []string {
	return slices.DeleteFunc(slices.Concat(opts.Pinned, opts.Hide), func(key string) bool {
		return slices.ContainsFunc(functions, func(f function) bool { return f.matches([]string{key}) })
	})
}

// matches reports whether any of keys is f's name, its ID, or a pattern for either.
func (f function) matches(keys []string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return match.Match(f.Name, key) || match.Match(f.id(), key) })
}
