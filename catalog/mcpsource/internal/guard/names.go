package guard

import (
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/lazy"
)

var notInToolNames = lazy.Regexp(`[^\w-]`)

// toolsOf returns what a pattern says of one source's tools, if it starts with that
// source's name in any client's way. It is sure if the pattern can mean nothing
// else. If spans is set, a * may stand for some of the source's name too.
func toolsOf(source, pattern string, spans bool) (tools []string, sure bool) {
	names := spellings(source)
	forms := []string{"mcp__%__", "mcp:%:", "@%/", "toolcrib:%/", "%/", "%__", "mcp_%_", "%_"}
	for _, form := range forms {
		for _, name := range names {
			if pattern == "mcp__"+name || pattern == "@"+name {
				return []string{"*"}, true
			}
			prefix := strings.Replace(form, "%", name, 1)
			if tool, ok := strings.CutPrefix(pattern, prefix); ok {
				// With a single _, it may be a tool whose own name starts like the source's.
				return []string{tool}, !strings.HasSuffix(form, "%_")
			}
		}
	}
	if spans || strings.HasPrefix(pattern, "mcp_") {
		for _, form := range forms {
			for _, name := range names {
				tools = append(tools, afterPrefix(pattern, strings.Replace(form, "%", name, 1))...)
			}
		}
	}
	// A rest that starts with _ is half of a separator, and no tool's name.
	tools = slices.DeleteFunc(tools, func(tool string) bool { return tool == "" || tool[0] == '_' })
	slices.Sort(tools)
	return slices.Compact(tools), false
}

// afterPrefix returns patterns for what may follow prefix in a name that matches
// pattern, where * matches any text.
func afterPrefix(pattern, prefix string) []string {
	rests := []string{pattern}
	for i := range len(prefix) {
		var next []string
		for _, rest := range rests {
			literal := strings.TrimLeft(rest, "*")
			if literal != rest {
				next = append(next, rest) // the * takes this byte
			}
			if literal != "" && literal[0] == prefix[i] {
				next = append(next, literal[1:])
			}
		}
		slices.Sort(next)
		rests = slices.Compact(next)
	}
	return rests
}

// spellings returns a tool's or source's name, and the one that other clients write in their rules if that differs.
func spellings(name string) []string {
	if !notInToolNames().MatchString(name) {
		return []string{name}
	}
	return []string{name, notInToolNames().ReplaceAllString(name, "_")}
}
