// Package transcript reads and copies lists of messages, and fits their content
// to what providers take. It keeps no state.
package transcript

import (
	"slices"

	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/catalog"
)

// LargeBytes is the size from which a result is worth replacing with a note.
const LargeBytes = 1024

// UserText returns a message from the user.
func UserText(text string) wire.Message {
	return wire.Message{Role: wire.RoleUser, Parts: []catalog.Part{catalog.Text(text)}}
}

// LastReply returns the index of the model's last message in history, or -1.
func LastReply(history []wire.Message) int {
	i := len(history) - 1
	for i >= 0 && history[i].Role != wire.RoleAssistant {
		i--
	}
	return i
}

// HasOpening reports whether a history starts with the message that declares its first tools.
func HasOpening(history []wire.Message) bool {
	return len(history) > 0 && history[0].Role == wire.RoleChange
}

// WithoutChanges returns a copy of history without its messages of [wire.RoleChange].
func WithoutChanges(history []wire.Message) []wire.Message {
	return slices.DeleteFunc(slices.Clone(history), func(m wire.Message) bool { return m.Role == wire.RoleChange })
}

// OpenCalls returns the calls of the last reply that have no result. It returns
// none if the user has written since that reply.
func OpenCalls(history []wire.Message) []wire.Call {
	i := LastReply(history)
	if i < 0 {
		return nil
	}
	answered := map[string]bool{}
	for _, m := range history[i+1:] {
		if len(m.Parts) > 0 {
			return nil
		}
		for _, r := range m.Results {
			answered[r.CallID] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(history[i].Calls), func(c wire.Call) bool { return answered[c.ID] })
}

// Clone returns a copy of messages that shares no memory with them.
func Clone(messages []wire.Message) []wire.Message {
	var clones []wire.Message
	for _, m := range messages {
		clones = append(clones, CloneMessage(m))
	}
	return clones
}

// CloneMessage is [Clone] for one message.
func CloneMessage(m wire.Message) wire.Message {
	m.Parts, m.Calls, m.Changes = CloneParts(m.Parts), slices.Clone(m.Calls), slices.Clone(m.Changes)
	m.Results = slices.Clone(m.Results)
	for i := range m.Results {
		m.Results[i].Parts = CloneParts(m.Results[i].Parts)
	}
	return m
}

// CloneParts is [Clone] for parts.
func CloneParts(parts []catalog.Part) []catalog.Part {
	parts = slices.Clone(parts)
	for i := range parts {
		parts[i].Data = slices.Clone(parts[i].Data)
	}
	return parts
}

// MessagesSize returns about how many bytes a provider is sent for messages.
func MessagesSize(messages []wire.Message) int {
	total := 0
	for _, m := range messages {
		size := PartsSize(m.Parts)
		for _, call := range m.Calls {
			size += len(call.Arguments)
		}
		for _, result := range m.Results {
			size += PartsSize(result.Parts)
		}
		total += max(size, len(m.Native.JSON))
	}
	return total
}

// PartsSize returns the number of bytes of text and images in parts.
func PartsSize(parts []catalog.Part) int {
	size := 0
	for _, p := range parts {
		size += len(p.Text) + len(p.Data)
	}
	return size
}
