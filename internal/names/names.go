// Package names holds the rules for wire names, and the names of the library's own tools.
package names

import "strings"

// MaxLen is the length of the longest name that every provider takes.
const MaxLen = 64

// The library's own tools.
const (
	Source       = "toolcrib"
	RequestTools = "request_tools"
	CallTool     = "call_tool"
	CallReadTool = "call_read_tool"
	// Prefix starts the names of the placeholders that a wire declares.
	Prefix = "toolcrib_"
)

// Reserved reports whether only the library may use name.
func Reserved(name string) bool {
	return name == RequestTools || name == CallTool || name == CallReadTool || strings.HasPrefix(name, Prefix)
}

func illegal(r rune) bool {
	return r != '_' && r != '-' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
}

// LegalID reports whether every provider takes id as the ID of a call.
func LegalID(id string) bool {
	return id != "" && len(id) <= MaxLen && !strings.ContainsFunc(id, illegal)
}

// Legal reports whether every provider takes name as the name of a tool.
func Legal(name string) bool { return LegalID(name) && name[0] >= 'A' }

// Scrub joins the runs of legal characters in s with '_'.
func Scrub(s string) string { return strings.Join(strings.FieldsFunc(s, illegal), "_") }
