package anthropic

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/protocol"
)

// markedUserMessages is how many of the last user messages get a cache
// breakpoint. One is too few, because a read looks back only 20 blocks.
const markedUserMessages = 2

// cachedBody returns the Loop's request. paused holds the blocks of a reply that is to be continued.
//
// It uses up to four cache breakpoints: after the tools and system text, which
// other conversations share; on the last two user messages; and at the very end,
// if anything follows those.
func (w *writer) cachedBody(settings, system string, paused []string) string {
	body, eager := settings, w.eager
	if strings.TrimSpace(system) != "" {
		body = w.Set(body, "system", protocol.Array(w.marked([]string{textBlock(system)})))
	} else {
		eager = w.marked(eager)
	}
	body = w.withTools(body, eager)
	messages := slices.Clone(w.messages)
	if len(paused) > 0 {
		messages = append(messages, message{role: "assistant", blocks: paused})
	}
	last := len(messages) - 1
	if len(paused) > 0 && gjson.Get(settings, "resumption.token").Exists() {
		last-- // A request with a token must otherwise repeat the one that was paused.
	}
	if w.marker != "" && last >= 0 && messages[last].role != "user" {
		body = w.Set(body, "cache_control", w.marker)
	}
	for i, users := len(messages)-1, 0; i >= 0 && users < markedUserMessages; i-- {
		if messages[i].role == "user" {
			messages[i].blocks = w.marked(messages[i].blocks)
			users++
		}
	}
	return w.withMessages(body, messages)
}

// marked returns blocks with a cache breakpoint on the last.
func (w *writer) marked(blocks []string) []string {
	if w.marker == "" || len(blocks) == 0 {
		return blocks
	}
	last := len(blocks) - 1
	return append(blocks[:last:last], w.Set(blocks[last], "cache_control", w.marker))
}

func (w *writer) withTools(body string, eager []string) string {
	if len(eager) == 0 {
		return w.Delete(body, "tools", "tool_choice")
	}
	return w.Set(body, "tools", protocol.Array(slices.Concat(eager, w.deferred)))
}

func (w *writer) withMessages(body string, messages []message) string {
	list := make([]string, len(messages))
	for i, m := range messages {
		list[i] = w.messageJSON(m)
	}
	return w.Set(body, "messages", protocol.Array(list))
}

func (w *writer) messageJSON(m message) string {
	if m.written == "" {
		return `{"role":"` + m.role + `","content":` + protocol.Array(m.blocks) + `}`
	}
	if len(m.blocks) == 0 {
		return m.written
	}
	content := gjson.Get(m.written, "content")
	own := protocol.Elements(content)
	if content.Str != "" {
		own = []string{`{"type":"text","text":` + content.Raw + `}`}
	}
	return w.Set(m.written, "content", protocol.Array(append(own, m.blocks...)))
}
