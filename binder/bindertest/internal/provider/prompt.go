package provider

import (
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/binder/bindertest/internal/scripted"
)

// promptBuilder assembles a Prompt from a request's parts, in order.
type promptBuilder struct {
	system   []string
	Messages []scripted.Message
	texts    [][]string // the text parts of each message

	offered []scripted.Tool
	Live    map[string]int // name to index in offered
}

// Offer makes t callable, or redefines it.
func (b *promptBuilder) Offer(t scripted.Tool) {
	if i, ok := b.Live[t.Name]; ok {
		b.offered[i] = t
		return
	}
	if b.Live == nil {
		b.Live = map[string]int{}
	}
	b.Live[t.Name] = len(b.offered)
	b.offered = append(b.offered, t)
}

func (b *promptBuilder) withdraw(name string) { delete(b.Live, name) }

// Add appends a message, or folds it into the turn that it continues.
func (b *promptBuilder) Add(m scripted.Message) {
	switch {
	case m.Role == scripted.RoleSystem && len(b.Messages) == 0:
		b.system = append(b.system, m.Text)
	case m.Role == scripted.RoleAssistant || m.Role == scripted.RoleTool:
		b.Extend(m)
	default:
		b.start(m)
	}
}

func (b *promptBuilder) start(m scripted.Message) {
	b.Messages = append(b.Messages, m)
	b.texts = append(b.texts, []string{m.Text})
}

// Extend folds m into the last message if that has the same role.
func (b *promptBuilder) Extend(m scripted.Message) {
	i := len(b.Messages) - 1
	if i < 0 || b.Messages[i].Role != m.Role {
		b.start(m)
		return
	}
	last := &b.Messages[i]
	last.Calls = append(last.Calls, m.Calls...)
	last.Results = append(last.Results, m.Results...)
	last.Images += m.Images
	b.texts[i] = append(b.texts[i], m.Text)
}

// Prompt returns what has been assembled.
func (b *promptBuilder) Prompt() scripted.Prompt {
	p := scripted.Prompt{System: joinText(b.system), Messages: b.Messages}
	for i := range p.Messages {
		p.Messages[i].Text = joinText(b.texts[i])
	}
	for i, t := range b.offered {
		if at, ok := b.Live[t.Name]; ok && at == i {
			p.Tools = append(p.Tools, t)
		}
	}
	return p
}

func joinText(parts []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(s string) bool { return s == "" }), "\n")
}
