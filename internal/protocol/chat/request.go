package chat

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/protocol"
	"github.com/toolcrib/toolcrib/internal/protocol/fit"
	"github.com/toolcrib/toolcrib/internal/protocol/internal/openai"
)

const signaturePath = "tool_calls.0.extra_content.google.thought_signature"

// A writer writes one request.
type writer struct {
	*Codec
	protocol.Editor
	tools    fit.Tools
	appTools *protocol.AppTools // nil unless the tools are an app's
	// ownLoop says that the app's messages are to be mended like the Loop's, and
	// that go-openai's types will carry them. Those drop empty and unknown fields.
	ownLoop bool

	messages    []string
	ownReply    bool // the last reply was this server's, or the app's
	afterResult bool // the last message is a result
}

func (c *Codec) newWriter(appTools *protocol.AppTools) *writer {
	return &writer{Codec: c, tools: fit.Tools{Rules: openai.SchemaRules(c.wire.Model)}, appTools: appTools, ownReply: true}
}

func (w *writer) withTools(body string, req *wire.Request) string {
	tools := append([]string(nil), w.appTools.Kept()...)
	for _, d := range req.Tools {
		tools = append(tools, w.function(d))
	}
	if len(tools) == 0 {
		return openai.WithoutTools(&w.Editor, body)
	}
	return w.Set(w.withAllowed(body, req.Allowed), "tools", protocol.Array(tools))
}

func (w *writer) function(d catalog.Definition) string {
	if raw, ok := w.appTools.Written(d.Name); ok {
		return raw
	}
	members := openai.FunctionMembers(w.tools.Declare(d))
	if !w.mistral {
		members += openai.StrictMember(d)
	}
	return `{"type":"function","function":{` + members + `}}`
}

// withAllowed narrows the choice of tool to the allowed ones, unless that list is nil.
func (w *writer) withAllowed(body string, allowed []string) string {
	if allowed == nil {
		return body
	}
	mode, open := openai.AllowedMode(body)
	if !open {
		return body
	}
	if len(allowed) == 0 {
		return w.SetString(body, "tool_choice", "none")
	}
	tools := make([]string, len(allowed))
	for i, name := range allowed {
		tools[i] = `{"type":"function","function":{"name":` + plain.JSON(name) + `}}`
	}
	return w.Set(body, "tool_choice", `{"type":"allowed_tools","allowed_tools":{"mode":`+mode+`,"tools":`+protocol.Array(tools)+`}}`)
}

func (w *writer) withMessages(body, system string, turns []wire.Turn) string {
	w.addTurns(system, turns)
	return w.Set(body, "messages", protocol.Array(w.messages))
}

func (w *writer) addTurns(system string, turns []wire.Turn) {
	w.messages = make([]string, 0, len(turns)+1)
	if system != "" {
		w.add(`{"role":"system","content":` + plain.JSON(system) + `}`)
	}
	for _, t := range turns {
		switch {
		case t.Native.Origin == protocol.AppOrigin && !w.ownLoop:
			w.add(t.Native.JSON)
			w.afterResult = t.Role == wire.RoleTool
		case t.Role == wire.RoleAssistant:
			w.addReply(t.Message)
		case t.Native.Origin == protocol.AppOrigin:
			w.addMended(t.Message)
		default:
			w.addResultsAndParts(t.Message)
		}
	}
	w.endUnsignedStep()
}

func (w *writer) add(message string) {
	w.messages, w.afterResult = append(w.messages, message), false
}

func (w *writer) addResult(message string) {
	w.messages, w.afterResult = append(w.messages, message), true
}

func (w *writer) addUser(message string) {
	if w.mistral && w.afterResult {
		w.add(openai.AssistantText(textAfterResults))
	}
	w.add(message)
}

// endUnsignedStep follows results with a user's message where the calls cannot
// carry even a stand-in for their signature. Gemini checks only the calls since
// the user last wrote.
func (w *writer) endUnsignedStep() {
	if w.ownLoop && w.signatureRequired && w.afterResult {
		w.add(userMessage([]catalog.Part{catalog.Text(textGoOn)}))
	}
}

// addMended adds an app's message that is not a reply.
func (w *writer) addMended(m wire.Message) {
	if m.Role != wire.RoleTool {
		w.addUser(m.Native.JSON)
		return
	}
	message := m.Native.JSON
	if id := w.callID(m.Results[0].CallID, w.ownReply); id != m.Results[0].CallID {
		message = w.SetString(message, "tool_call_id", id)
	}
	if len(m.Results[0].Parts) == 0 {
		message = w.SetString(message, "content", textNoOutput)
	}
	w.addResult(message)
}

// addReply adds an assistant's message: whole for the server that made it, and as text and calls for any other.
func (w *writer) addReply(m wire.Message) {
	w.endUnsignedStep()
	message := m.Native.JSON
	if w.ownReply = w.takesBack(m.Native); !w.ownReply {
		message = openai.AssistantText(m.Text())
	}
	if strings.Contains(message, `"channel"`) {
		message = w.Delete(message, "channel") // Groq writes it, and refuses it as input
	}
	if len(m.Calls) > 0 {
		message = w.withCalls(message, m.Calls)
	}
	if w.deepSeek {
		message = w.withReasoning(message)
	}
	if w.gemini && len(m.Calls) > 0 && !gjson.Get(message, signaturePath).Exists() {
		if madeByThisModel := w.ownReply && protocol.SameContext(m.Native, w.context); !madeByThisModel {
			message = w.SetString(message, signaturePath, protocol.SkipSignature)
		}
	}
	w.add(message)
}

// withCalls returns a reply with its calls as the binder has repaired them, and their other fields as they were.
func (w *writer) withCalls(message string, calls []wire.Call) string {
	written := gjson.Get(message, "tool_calls")
	given := written.Array()
	list := make([]string, len(calls))
	for i, call := range calls {
		item := "{}"
		if i < len(given) && given[i].IsObject() {
			item = given[i].Raw
		}
		call = protocol.Replayable(&w.tools, call)
		item = w.SetString(w.SetString(item, "id", w.callID(call.ID, w.ownReply)), "type", "function")
		if !gjson.Get(item, "function").IsObject() {
			item = w.Set(item, "function", "{}")
		}
		list[i] = w.SetString(w.SetString(item, "function.name", call.Name), "function.arguments", call.Arguments)
	}
	if repaired := protocol.Array(list); repaired != written.Raw {
		return w.Set(message, "tool_calls", repaired)
	}
	return message
}

// withReasoning returns a reply that has reasoning_content, though it may say nothing.
func (w *writer) withReasoning(message string) string {
	switch {
	case gjson.Get(message, "reasoning_content").Type == gjson.String:
		return message
	case w.ownLoop:
		return w.SetString(message, "reasoning_content", " ")
	}
	return w.SetString(message, "reasoning_content", "")
}

// addResultsAndParts adds any message of ours but a reply. A tool message holds
// only text, so the images of results follow in a user's.
func (w *writer) addResultsAndParts(m wire.Message) {
	parts := append([]catalog.Part(nil), m.Parts...)
	for _, r := range m.Results {
		id, text := plain.JSON(w.callID(r.CallID, w.ownReply)), r.Text()
		if text == "" {
			text = textImagesOnly
		}
		w.addResult(`{"role":"tool","tool_call_id":` + id + `,"content":` + plain.JSON(text) + `}`)
		if openai.HasImage(r.Parts) {
			parts = append(parts, catalog.Text(textImagesOf+id+":"))
		}
		for _, p := range r.Parts {
			if p.IsImage() {
				parts = append(parts, p)
			}
		}
	}
	if len(parts) > 0 {
		w.addUser(userMessage(parts))
	}
}

func userMessage(parts []catalog.Part) string {
	if !openai.HasImage(parts) {
		return `{"role":"user","content":` + plain.JSON(wire.Message{Parts: parts}.Text()) + `}`
	}
	var content []string
	for _, p := range parts {
		if p.IsImage() {
			content = append(content, `{"type":"image_url","image_url":{"url":`+openai.ImageURL(p)+`}}`)
		} else if p.Text != "" {
			content = append(content, `{"type":"text","text":`+plain.JSON(p.Text)+`}`)
		}
	}
	return `{"role":"user","content":` + protocol.Array(content) + `}`
}
