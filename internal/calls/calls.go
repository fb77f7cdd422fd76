// Package calls makes a model's tool calls fit to send back to any provider.
package calls

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/toolcrib/toolcrib/internal/digest"
	"github.com/toolcrib/toolcrib/internal/names"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/schema"
)

// IDs is the set of call IDs in a conversation.
type IDs map[string]bool

// Claim adds id to the set and returns it, or a new one if id is empty or taken.
func (taken IDs) Claim(id string) string {
	id = plain.Valid(id)
	for n := len(taken) + 1; id == "" || taken[id]; n++ {
		id = "call_" + strconv.Itoa(n)
	}
	taken[id] = true
	return id
}

// PortableID maps an ID that some provider would refuse to one that none does.
func PortableID(id string) string {
	const chatLimit = 40
	if names.LegalID(id) && len(id) <= chatLimit {
		return id
	}
	return "call_" + digest.Of(id)
}

// Arguments reads empty arguments as an empty object.
func Arguments(text string) string {
	if trimmed := strings.TrimSpace(text); trimmed == "" || trimmed == "null" {
		return "{}"
	}
	return plain.Valid(text)
}

// Replayable returns a call's name and arguments in a form that providers take
// back: they refuse a history that holds an illegal name or broken JSON.
func Replayable(name, arguments string) (string, string) {
	if !names.LegalID(name) {
		name = cmp.Or(plain.Cut(names.Scrub(name), names.MaxLen), "unnamed")
	}
	if _, err := schema.ParseObject(arguments); err != nil {
		arguments = "{}"
	}
	return name, arguments
}
