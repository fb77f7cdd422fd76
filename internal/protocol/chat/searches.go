package chat

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/internal/protocol"
)

// withoutSearches returns turns without the searches that only loaded tools which
// are now declared up front. A small model that sees such a search tends to take
// it for the work itself, and to answer without calling the tool.
func (c *Codec) withoutSearches(turns []wire.Turn) []wire.Turn {
	if !slices.ContainsFunc(turns, func(t wire.Turn) bool { return t.Skippable }) {
		return turns
	}
	kept := make([]wire.Turn, 0, len(turns))
	for len(turns) > 0 {
		n := 1 // the turns of this message, or of this search with its results
		if turns[0].Skippable {
			for n < len(turns) && turns[n].Role == wire.RoleTool {
				n++
			}
		}
		if !turns[0].Skippable || !c.isBare(turns[0].Message) || !rolesStillAlternate(kept, turns[n:]) {
			kept = append(kept, turns[:n]...)
		}
		turns = turns[n:]
	}
	return kept
}

// rolesStillAlternate reports whether after can follow before with no reply
// between them. Many chat templates refuse two user messages in a row.
func rolesStillAlternate(before, after []wire.Turn) bool {
	if len(before) == 0 {
		return false
	}
	last := before[len(before)-1]
	awaitsReply := last.Role != wire.RoleAssistant && len(last.Parts)+len(last.Results) > 0
	return awaitsReply && (len(after) == 0 || after[0].Role == wire.RoleAssistant)
}

// isBare reports whether a reply would be sent as nothing but its calls. Any other
// field may be reasoning or a signature, which the provider expects to get back.
func (c *Codec) isBare(reply wire.Message) bool {
	if reply.Role != wire.RoleAssistant {
		return false
	}
	if !c.takesBack(reply.Native) {
		return true
	}
	message := gjson.Parse(reply.Native.JSON)
	for _, call := range message.Get("tool_calls").Array() {
		if !hasOnly(call, "id", "type", "index", "function") || !hasOnly(call.Get("function"), "name", "arguments") {
			return false
		}
	}
	return hasOnly(message, "role", "channel", "tool_calls")
}

// hasOnly reports whether all the members of object but these are empty or blank.
func hasOnly(object gjson.Result, keys ...string) bool {
	for key, v := range object.ForEach {
		blank := v.Type == gjson.String && strings.TrimSpace(v.Str) == ""
		if protocol.IsSet(v) && !blank && !slices.Contains(keys, key.Str) {
			return false
		}
	}
	return true
}
