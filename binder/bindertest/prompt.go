package bindertest

import (
	"encoding/json"
	"slices"
	"strings"
)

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

// promptBuilder assembles a Prompt from a request's parts, in order.
type promptBuilder struct {
	system   []string
	messages []Message
	texts    [][]string // the text parts of each message

	offered []Tool
	live    map[string]int // name to index in offered
}

// offer makes t callable, or redefines it.
func (b *promptBuilder) offer(t Tool) {
	if i, ok := b.live[t.Name]; ok {
		b.offered[i] = t
		return
	}
	if b.live == nil {
		b.live = map[string]int{}
	}
	b.live[t.Name] = len(b.offered)
	b.offered = append(b.offered, t)
}

func (b *promptBuilder) withdraw(name string) { delete(b.live, name) }

// add appends a message, or folds it into the turn that it continues.
func (b *promptBuilder) add(m Message) {
	switch {
	case m.Role == RoleSystem && len(b.messages) == 0:
		b.system = append(b.system, m.Text)
	case m.Role == RoleAssistant || m.Role == RoleTool:
		b.extend(m)
	default:
		b.start(m)
	}
}

func (b *promptBuilder) start(m Message) {
	b.messages = append(b.messages, m)
	b.texts = append(b.texts, []string{m.Text})
}

// extend folds m into the last message if that has the same role.
func (b *promptBuilder) extend(m Message) {
	i := len(b.messages) - 1
	if i < 0 || b.messages[i].Role != m.Role {
		b.start(m)
		return
	}
	last := &b.messages[i]
	last.Calls = append(last.Calls, m.Calls...)
	last.Results = append(last.Results, m.Results...)
	last.Images += m.Images
	b.texts[i] = append(b.texts[i], m.Text)
}

func (b *promptBuilder) prompt() Prompt {
	p := Prompt{System: joinText(b.system), Messages: b.messages}
	for i := range p.Messages {
		p.Messages[i].Text = joinText(b.texts[i])
	}
	for i, t := range b.offered {
		if at, ok := b.live[t.Name]; ok && at == i {
			p.Tools = append(p.Tools, t)
		}
	}
	return p
}

func joinText(parts []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(s string) bool { return s == "" }), "\n")
}
