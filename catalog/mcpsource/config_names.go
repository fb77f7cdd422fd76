package mcpsource

import (
	"regexp"
	"slices"
	"strings"
)

// maxSharedNames bounds the names in a file's guards, times the number of its servers.
const maxSharedNames = 100_000

// A scope says what the names in a guard at the top of a file may refer to.
type scope int

const (
	serversTools scope = iota // tools of the file's servers
	anyTools                  // those, or another client's own tools
	fullNames                 // the same, but a server's tool always has the server's name before it
)

// exclude and requireApproval pick the list of a server that a guard adds to.
func exclude(s *Server) *[]string         { return &s.Exclude }
func requireApproval(s *Server) *[]string { return &s.RequireApproval }

func (g *fileGuards) overLimit() bool { return g.names*max(len(g.servers), 1) > maxSharedNames }

// holdBack adds the tools that a guard at the top of the file names to each server's list.
func (g *fileGuards) holdBack(list func(*Server) *[]string, patterns []string, names scope) {
	for _, pattern := range patterns {
		if g.names++; g.overLimit() {
			return
		}
		pattern, _, _ = strings.Cut(pattern, "(") // a rule about some arguments holds for the whole tool
		origin := fileName{setting: g.key, text: pattern, optional: names == anyTools && clientsOwnTool.MatchString(pattern)}
		claimed := false
		for name, server := range g.servers {
			tools, sure := toolsOf(name, pattern, names == fullNames)
			*list(server) = append(*list(server), tools...)
			if claimed = claimed || sure; !sure {
				server.share(origin, tools...)
			}
		}
		if claimed {
			continue
		}
		if named := serverInName.FindStringSubmatch(pattern); named != nil {
			g.noSuchServer(node{}, named[1])
		} else if names != fullNames {
			for _, server := range g.servers {
				*list(server) = append(*list(server), pattern)
				server.share(origin, pattern)
			}
		}
	}
}

// share notes the patterns in a server's lists that come from one name at the top of the file.
func (s *Server) share(origin fileName, patterns ...string) {
	for _, pattern := range patterns {
		if s.shared == nil {
			s.shared = map[string][]fileName{}
		}
		s.shared[pattern] = append(s.shared[pattern], origin)
	}
}

var (
	// serverInName captures the server in a name that can only be an MCP tool's.
	serverInName = regexp.MustCompile(`^mcp(?:__|:)([^*:]+?)(?:__|:|$)`)
	// clientsOwnTool matches the names of Gemini CLI's and Amp's built-in tools.
	clientsOwnTool = regexp.MustCompile(`^(builtin:.*|[A-Z]\w+Tool|run_shell_command|read_file|read_many_files|write_file|replace|list_directory|` +
		`glob|grep_search|search_file_content|web_fetch|google_web_search|save_memory|write_todos|ask_user)$`)
)

var notInToolNames = regexp.MustCompile(`[^\w-]`)

// toolsOf returns what a pattern says of one server's tools, if it starts with that
// server's name in any client's way. It is sure if the pattern can mean nothing
// else. If spans is set, a * may stand for some of the server's name too.
func toolsOf(server, pattern string, spans bool) (tools []string, sure bool) {
	spellings := slices.Compact([]string{server, notInToolNames.ReplaceAllString(server, "_")})
	forms := []string{"mcp__%__", "mcp:%:", "@%/", "%/", "%__", "mcp_%_", "%_"}
	for _, form := range forms {
		for _, name := range spellings {
			if pattern == "mcp__"+name || pattern == "@"+name {
				return []string{"*"}, true
			}
			prefix := strings.Replace(form, "%", name, 1)
			if tool, ok := strings.CutPrefix(pattern, prefix); ok {
				// With a single _, it may be a tool whose own name starts like the server's.
				return []string{tool}, !strings.HasSuffix(form, "%_")
			}
		}
	}
	if spans || strings.HasPrefix(pattern, "mcp_") {
		for _, form := range forms {
			for _, name := range spellings {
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
