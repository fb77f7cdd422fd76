package portable

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/toolcrib/toolcrib/internal/digest"
	"github.com/toolcrib/toolcrib/internal/plain"
)

// CallIDs is the set of call IDs in a conversation.
type CallIDs map[string]bool

// Claim adds id to the set and returns it, or a new one if id is empty or taken.
func (taken CallIDs) Claim(id string) string {
	id = plain.Valid(id)
	for n := len(taken) + 1; id == "" || taken[id]; n++ {
		id = "call_" + strconv.Itoa(n)
	}
	taken[id] = true
	return id
}

// CallID maps an ID that some provider would refuse to one that none does.
func CallID(id string) string {
	const chatLimit = 40
	if LegalID(id) && len(id) <= chatLimit {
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
	if !LegalID(name) {
		name = cmp.Or(plain.Cut(ScrubName(name), MaxNameLen), "unnamed")
	}
	if _, err := plain.ParseObject(arguments); err != nil {
		arguments = "{}"
	}
	return name, arguments
}
