// Package scripted declares what a script reads and what it answers, which package bindertest
// exports under the same names. They are declared here so that its providers can use them.
package scripted

import "encoding/json"

// A Prompt is a request as the model sees it, the same on every wire.
// It and its parts are plain values, safe for concurrent reads.
type Prompt struct {
	// Tools are the functions that are callable at the end of the request, in the order in
	// which they became so. Additions, removals and references have been applied as the
	// provider would apply them, and so has a choice of allowed tools or of none. Hosted
	// tools are left out.
	Tools []Tool
	// System is the system text that precedes the messages.
	System string
	// Messages leave out reasoning and tool changes.
	Messages []Message
}

// ToolNames returns the names of the callable tools, in order.
func (p Prompt) ToolNames() []string {
	var names []string
	for _, t := range p.Tools {
		names = append(names, t.Name)
	}
	return names
}

// A Tool is a function's definition in a [Prompt].
type Tool struct {
	Name        string
	Description string
	Schema      json.RawMessage
}

// A Role says whom a [Message] is from.
type Role string

// The roles of messages.
const (
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	RoleTool      Role = "tool"   // the results of one turn's calls
	RoleSystem    Role = "system" // system or developer text after the conversation's start
)

// A Message is one message in a [Prompt]. However a wire divides them, an assistant's turn
// is one Message, and so are the results of its calls.
type Message struct {
	Role    Role
	Text    string // text parts, joined by newlines
	Calls   []Call
	Results []Result
	Images  int // how many, apart from those in Results
}

// A Result is the answer to a [Call] in a [Prompt].
type Result struct {
	CallID  string
	Name    string // of the tool that was called
	Text    string
	Images  int
	IsError bool // always false on the OpenAI wires, which have no such flag
}
