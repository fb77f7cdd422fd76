package wire

import (
	"strings"

	"github.com/toolcrib/toolcrib/catalog"
)

// A Role says what a [Message] holds.
type Role string

// The roles.
const (
	// RoleUser is for a message from the user, which has Parts.
	RoleUser Role = "user"
	// RoleAssistant is for the model's reply, which has Parts, Calls and Native.
	RoleAssistant Role = "assistant"
	// RoleTool is for Results, one for each call of the message before.
	RoleTool Role = "tool"
	// RoleChange is for Changes. At the head of a history, they are the tools that it opens with.
	RoleChange Role = "change"
)

// A Message is one entry of a history. It is data, and never holds code.
type Message struct {
	Role    Role           `json:"role"`
	Parts   []catalog.Part `json:"parts,omitempty"`
	Calls   []Call         `json:"calls,omitempty"`
	Results []Result       `json:"results,omitempty"`
	Changes []Change       `json:"changes,omitempty"`
	Native  Native         `json:"native,omitzero"`
}

// Text returns the message's text parts, joined.
func (m Message) Text() string { return textOf(m.Parts) }

// A Call is a model's request to run a tool.
type Call struct {
	ID string `json:"id"`
	// Name is a wire name.
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// A Result answers a [Call].
type Result struct {
	CallID  string         `json:"call_id"`
	Parts   []catalog.Part `json:"parts"`
	IsError bool           `json:"is_error,omitempty"`
}

// Text returns the result's text parts, joined.
func (r Result) Text() string { return textOf(r.Parts) }

// A ChangeKind says what a [Change] does.
type ChangeKind string

// The kinds of change.
const (
	// ChangeAdd declares a tool, or replaces the definition that has the same name.
	ChangeAdd ChangeKind = "add"
	// ChangeRemove takes a tool away.
	ChangeRemove ChangeKind = "remove"
	// ChangeNotice replaces the standing news of the tools' sources.
	ChangeNotice ChangeKind = "notice"
	// ChangeNote says something once: that the provider refused a tool, or that a result came late.
	ChangeNote ChangeKind = "note"
)

// A Change is something that the model is told about its tools.
type Change struct {
	Kind   ChangeKind `json:"kind"`
	ToolID string     `json:"tool,omitempty"`
	// Definition is whole in an addition, and only a name in a removal.
	Definition catalog.Definition `json:"definition,omitzero"`
	// Fixed marks a tool that is the toolset's own, such as request_tools.
	Fixed bool `json:"fixed,omitempty"`
	// Cause is the ID of the call whose handler bound the tool, if one did.
	Cause string `json:"cause,omitempty"`
	// Notice is the toolset's new notice, or the text of a note.
	Notice string `json:"notice,omitempty"`
}

// Native is a reply as its provider wrote it, with the reasoning, signatures
// and unknown fields that only that provider can take back.
type Native struct {
	// Origin names who can take it back.
	Origin string `json:"origin"`
	JSON   string `json:"json"`
	// Context is a fingerprint of whatever, in the request that the reply
	// answered, the provider tied parts of the reply to. The wire replays the reply
	// unchanged while a request has the same fingerprint, and mends it otherwise.
	Context string `json:"context,omitempty"`
}

func textOf(parts []catalog.Part) string {
	if len(parts) == 1 {
		return parts[0].Text
	}
	var texts []string
	for _, p := range parts {
		if !p.IsImage() {
			texts = append(texts, p.Text)
		}
	}
	return strings.Join(texts, "\n")
}
