// Package portable knows the names, call IDs and image types that every provider takes, and the names of the library's own tools.
package portable

import (
	"strings"

	"github.com/toolcrib/toolcrib/internal/lazy"
)

// MaxNameLen is the length of the longest name that every provider takes.
const MaxNameLen = 64

// The library's own tools.
const (
	OwnSource    = "toolcrib"
	RequestTools = "request_tools"
	CallTool     = "call_tool"
	CallReadTool = "call_read_tool"
	// PlaceholderPrefix starts the names of the placeholders that a wire declares.
	PlaceholderPrefix = "toolcrib_"
)

// ReservedName reports whether only the library may use name.
func ReservedName(name string) bool {
	return name == RequestTools || name == CallTool || name == CallReadTool || strings.HasPrefix(name, PlaceholderPrefix)
}

func illegal(r rune) bool {
	return r != '_' && r != '-' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
}

// LegalID reports whether every provider takes id as the ID of a call.
func LegalID(id string) bool {
	return id != "" && len(id) <= MaxNameLen && !strings.ContainsFunc(id, illegal)
}

// LegalName reports whether every provider takes name as the name of a tool.
func LegalName(name string) bool { return LegalID(name) && name[0] >= 'A' }

// ScrubName joins the runs of legal characters in s with '_'.
func ScrubName(s string) string { return strings.Join(strings.FieldsFunc(s, illegal), "_") }

var clientsOwnTool = lazy.Regexp(`^(builtin:.*|[A-Z]\w+Tool|run_shell_command|read_file|read_many_files|write_file|replace|list_directory|` +
	`glob|grep_search|search_file_content|web_fetch|google_web_search|save_memory|write_todos|ask_user)$`)

// IsClientsOwnTool reports whether a name is that of a built-in tool of Gemini CLI or Amp, which looks like a server's.
func IsClientsOwnTool(name string) bool { return clientsOwnTool().MatchString(name) }
