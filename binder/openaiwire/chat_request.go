package openaiwire

import (
	"strings"

	"github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/calls"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/wire"
)

// Text that the model reads.
const (
	textNoOutput   = "(no output)"
	textImagesOnly = "(The images follow.)"
	textImagesOf   = "[Images from a tool, not from the user] Call "
)

const signaturePath = "tool_calls.0.extra_content.google.thought_signature"

func (c *chat) body(req *binder.Request) string {
	var tools, messages []string
	for _, d := range req.Tools {
		tools = append(tools, `{"type":"function","function":{`+functionFields(d)+`}}`)
	}
	if req.System != "" {
		messages = append(messages, `{"role":"system","content":`+plain.JSON(req.System)+`}`)
	}
	// A provider gets its own call IDs back as they were; some encode data in them.
	native := true
	id := func(id string) string {
		if native {
			return id
		}
		return calls.PortableID(id)
	}
	for _, t := range req.Turns {
		if t.Role == binder.RoleAssistant {
			native = t.Native.Origin == c.provider()
			messages = append(messages, c.reply(t.Message, native, id))
			continue
		}
		for _, m := range chatMessages(t.Message, id) {
			messages = append(messages, chatJSON(m))
		}
	}
	body := withTools(c.base, tools, false)
	if req.OnText != nil {
		body = wire.Set(wire.Set(body, "stream", "true"), "stream_options.include_usage", "true")
	} else {
		body = wire.Delete(body, "stream_options")
	}
	return wire.Set(wire.Delete(body, "messages"), "messages", wire.Array(messages))
}

// reply returns an assistant's message: whole to the provider that made it, and as text and calls to any other.
func (c *chat) reply(m binder.Message, native bool, id func(string) string) string {
	message := m.Native.JSON
	if !native {
		message = assistantText(m)
	}
	if len(m.Calls) > 0 {
		given := gjson.Get(message, "tool_calls").Array()
		list := make([]string, len(m.Calls))
		for i, call := range m.Calls {
			item := "{}"
			if i < len(given) && given[i].IsObject() {
				item = given[i].Raw
			}
			item = wire.SetString(wire.SetString(item, "id", id(call.ID)), "type", "function")
			list[i] = wire.SetString(wire.SetString(item, "function.name", call.Name), "function.arguments", call.Arguments)
		}
		message = wire.Set(message, "tool_calls", wire.Array(list))
	}
	// What these models demand of every earlier turn, also of another model's.
	switch model := strings.ToLower(c.wire.Model); {
	case strings.Contains(model, "deepseek") && gjson.Get(message, "reasoning_content").Type != gjson.String:
		message = wire.SetString(message, "reasoning_content", "")
	case strings.Contains(model, "gemini") && len(m.Calls) > 0 && (!native || m.Native.Context != c.wire.Model) && !gjson.Get(message, signaturePath).Exists():
		message = wire.SetString(message, signaturePath, "skip_thought_signature_validator")
	}
	return message
}

// chatMessages translates any message but an assistant's. A tool message holds
// only text, so the images of results follow in a user's.
func chatMessages(m binder.Message, id func(string) string) []openai.ChatCompletionMessage {
	var messages []openai.ChatCompletionMessage
	parts := m.Parts
	for _, r := range m.Results {
		text := r.Text()
		if text == "" {
			text = textImagesOnly
		}
		messages = append(messages, openai.ChatCompletionMessage{Role: openai.ChatMessageRoleTool, ToolCallID: id(r.CallID), Content: text})
		if hasImage(r.Parts) {
			parts = append(parts, catalog.Text(textImagesOf+plain.JSON(id(r.CallID))+":"))
		}
		for _, p := range r.Parts {
			if p.IsImage() {
				parts = append(parts, p)
			}
		}
	}
	if len(parts) == 0 {
		return messages
	}
	user := openai.ChatCompletionMessage{Role: openai.ChatMessageRoleUser}
	if !hasImage(parts) {
		user.Content = m.Text()
		return append(messages, user)
	}
	for _, p := range parts {
		part := openai.ChatMessagePart{Type: openai.ChatMessagePartTypeText, Text: p.Text}
		if p.IsImage() {
			part = openai.ChatMessagePart{Type: openai.ChatMessagePartTypeImageURL, ImageURL: &openai.ChatMessageImageURL{URL: dataURL(p)}}
		}
		user.MultiContent = append(user.MultiContent, part)
	}
	return append(messages, user)
}

// chatJSON encodes a message of chatMessages. Its own MarshalJSON would scan the text twice more.
func chatJSON(m openai.ChatCompletionMessage) string {
	content := plain.JSON(m.Content)
	if m.MultiContent != nil {
		content = plain.JSON(m.MultiContent)
	}
	if m.ToolCallID != "" {
		return `{"role":"tool","tool_call_id":` + plain.JSON(m.ToolCallID) + `,"content":` + content + `}`
	}
	return `{"role":"user","content":` + content + `}`
}
