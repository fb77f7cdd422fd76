package binder

import (
	"errors"
	"math"
	"slices"

	"github.com/toolcrib/toolcrib/catalog"
)

func userText(text string) Message {
	return Message{Role: RoleUser, Parts: []catalog.Part{catalog.Text(text)}}
}

// lastReply returns the index of the model's last message in history, or -1.
func lastReply(history []Message) int {
	i := len(history) - 1
	for i >= 0 && history[i].Role != RoleAssistant {
		i--
	}
	return i
}

func cloneMessage(m Message) Message {
	m.Parts, m.Calls, m.Changes = cloneParts(m.Parts), slices.Clone(m.Calls), slices.Clone(m.Changes)
	m.Results = slices.Clone(m.Results)
	for i := range m.Results {
		m.Results[i].Parts = cloneParts(m.Results[i].Parts)
	}
	return m
}

func cloneMessages(messages []Message) []Message {
	var clones []Message
	for _, m := range messages {
		clones = append(clones, cloneMessage(m))
	}
	return clones
}

func cloneParts(parts []catalog.Part) []catalog.Part {
	parts = slices.Clone(parts)
	for i := range parts {
		parts[i].Data = slices.Clone(parts[i].Data)
	}
	return parts
}

// toolRoom returns how many of a toolset's tools one request can declare.
func toolRoom(w Wire) int {
	switch {
	case w.MaxTools <= 0:
		return math.MaxInt
	case w.Mode == ModeDispatch && w.MaxTools > 1:
		return w.MaxTools - 1 // One place is call_tool's.
	}
	return w.MaxTools
}

func hasFault(err error, fault Fault) bool {
	failed, ok := errors.AsType[*ModelError](err)
	return ok && failed.Fault == fault
}
