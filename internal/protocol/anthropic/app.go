package anthropic

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/protocol"
)

const thinkingBindingBeta = "thinking-binding-controls-2026-08-01"

// ReadRequest reads an app's request. Each of its messages becomes one of the
// history. A user's message with results has [wire.RoleTool], and any text of it is in Parts.
func ReadRequest(body string) (*protocol.AppRequest, error) {
	app, messages, err := protocol.SplitRequest(body, "messages")
	if err != nil {
		return nil, err
	}
	if protocol.IsSet(gjson.Get(app.Settings, "thread")) {
		return nil, fmt.Errorf("%w: the request sets thread", protocol.ErrServerHistory)
	}
	if !messages.IsArray() {
		return nil, errors.New("the messages are not a list")
	}
	for _, message := range messages.ForEach {
		if !message.IsObject() {
			return nil, errors.New("a message is not an object")
		}
		m := readMessage(message)
		app.History = append(app.History, m)
		if m.Role == wire.RoleTool {
			app.Referenced = append(app.Referenced, referencesIn(message)...)
		}
		app.NeedsAppend = app.NeedsAppend || hasBlock(message.Raw, "compaction")
		if m.Role == wire.RoleUser && len(m.Parts) == 0 {
			// A system message may add or remove tools by name. They must be declared ahead of it.
			for _, name := range message.Get("content.#.tool.name").Array() {
				app.Chosen, app.NeedsAppend = append(app.Chosen, name.Str), true
			}
		}
	}
	settings := gjson.Parse(app.Settings)
	app.System = settings.Get("system").Raw
	if name := settings.Get("tool_choice.name").Str; name != "" {
		app.Chosen = append(app.Chosen, name)
	}
	app.NeedsAppend = app.NeedsAppend || serverCutsHistory(settings)
	return app, nil
}

// serverCutsHistory reports whether settings let the server clear results or compact the history.
func serverCutsHistory(settings gjson.Result) bool {
	return protocol.IsSet(settings.Get("compaction")) || slices.ContainsFunc(settings.Get("context_management.edits.#.type").Array(), func(edit gjson.Result) bool {
		return strings.HasPrefix(edit.Str, "clear_tool_uses") || strings.HasPrefix(edit.Str, "compact")
	})
}

// hasBlock reports whether an app's message has a block of this type.
func hasBlock(message, kind string) bool {
	// Most messages lack the very word, which is much quicker to find out.
	return strings.Contains(message, kind) && gjson.Get(message, `content.#(type=="`+kind+`")`).Exists()
}

func readMessage(message gjson.Result) wire.Message {
	m := wire.Message{Role: wire.RoleUser, Native: wire.Native{Origin: protocol.AppOrigin, JSON: message.Raw}}
	var role string
	var content gjson.Result
	for key, v := range message.ForEach {
		switch key.Str {
		case "role":
			role = v.Str
		case "content":
			content = v
		}
	}
	if role == "system" {
		return m
	}
	m.Parts, m.Calls, m.Results = readContent(content)
	if role == "assistant" {
		m.Role, m.Results = wire.RoleAssistant, nil
	} else if m.Calls = nil; m.Results != nil {
		m.Role = wire.RoleTool
	}
	return m
}

// readContent reads the content of a message or a result, which is a string or a list of blocks.
func readContent(content gjson.Result) (parts []catalog.Part, calls []wire.Call, results []wire.Result) {
	if content.Str != "" {
		return []catalog.Part{catalog.Text(content.Str)}, nil, nil
	}
	if !content.IsArray() {
		return nil, nil, nil
	}
	for _, v := range content.ForEach {
		switch b := readBlock(v); b.kind {
		case "text", "image", "document":
			parts = append(parts, catalog.Text(b.text))
		case "tool_use":
			calls = append(calls, b.call)
		case "tool_result":
			said, _, _ := readContent(b.content)
			results = append(results, wire.Result{CallID: b.answers, Parts: said, IsError: b.isError})
		}
	}
	return parts, calls, results
}

// ReadTools reads [protocol.AppRequest.Tools]. It takes the cache markers off
// them, and keeps the first, which has the longest lifetime.
func ReadTools(list string) (*protocol.AppTools, error) {
	return protocol.ReadMarkedTools(list, func(tools *protocol.AppTools, tool gjson.Result, raw string) error {
		members := tool.Map()
		name := members["name"].Str
		if kind := members["type"].Str; kind != "" && kind != "custom" || members["defer_loading"].Bool() {
			tools.AddOther(name, raw)
			tools.Required = append(tools.Required, referencesIn(tool.Get("url_sources"))...)
			return nil
		}
		d := catalog.Definition{Name: name, Description: members["description"].Str, Schema: members["input_schema"].Raw, Strict: members["strict"].Bool()}
		return tools.AddFunction(d, raw)
	})
}

// referencesIn returns the tools that v refers to, at any depth.
func referencesIn(v gjson.Result) (names []string) {
	if v.Type != gjson.JSON || !strings.Contains(v.Raw, "tool_reference") {
		return nil
	}
	if v.Get("type").Str == "tool_reference" {
		return []string{cmp.Or(v.Get("tool_name").Str, v.Get("name").Str)}
	}
	for _, member := range v.ForEach {
		names = append(names, referencesIn(member)...)
	}
	return names
}

// ReplaceResult implements [protocol.Rewriter].
func (c *Codec) ReplaceResult(m wire.Message, r wire.Result) (wire.Message, error) {
	var e protocol.Editor
	native := withResult(&e, m.Native.JSON, r.CallID, []string{textBlock(r.Text())}, r.IsError)
	if e.Err() != nil {
		return m, e.Err()
	}
	return protocol.WithResult(m, r, native)
}

// withResult returns an app's message with other content in its result for a
// call. A cache marker inside the old content moves to the result itself.
func withResult(e *protocol.Editor, message, callID string, content []string, isError bool) string {
	blocks := protocol.Elements(gjson.Get(message, "content"))
	for i, block := range blocks {
		if gjson.Get(block, "tool_use_id").Str != callID {
			continue
		}
		if marker := gjson.Get(block, "content.#.cache_control|0"); marker.IsObject() {
			block = e.Set(block, "cache_control", marker.Raw)
		}
		if block = e.Set(block, "content", protocol.Array(content)); isError {
			blocks[i] = e.Set(block, "is_error", "true")
		} else {
			blocks[i] = e.Delete(block, "is_error")
		}
	}
	return e.Set(message, "content", protocol.Array(blocks))
}

// addWritten adds an app's own message, in which results may have to load deferred tools.
func (w *writer) addWritten(t wire.Turn) {
	m := message{role: "user", written: t.Native.JSON}
	switch {
	case t.Role == wire.RoleAssistant:
		m.role = "assistant"
	case t.Role == wire.RoleUser && len(t.Parts) == 0:
		m.role = gjson.Get(m.written, "role").Str
	}
	for _, r := range t.Results {
		if tools := t.References[r.CallID]; len(tools) > 0 {
			m.written = withResult(&w.Editor, m.written, r.CallID, w.references(tools), false)
		}
	}
	w.messages = append(w.messages, m)
}

// Rewrite implements [protocol.Rewriter]. It sets no cache breakpoint of its own.
// The app's marker on its tools goes on the last tool that is declared up front.
func (c *Codec) Rewrite(app *protocol.AppRequest, tools *protocol.AppTools, plan *wire.Request) (protocol.Rewritten, error) {
	w := c.newWriter(tools)
	w.tracksPrefix = false // an app keeps no record to compare it with
	if tools != nil {
		w.marker = tools.CacheMarker
	}
	w.translate(plan)
	body, betas := app.Settings, c.Betas()
	if c.bound {
		if forgiving := w.withStaleThinkingDropped(body); forgiving != body {
			body, betas = forgiving, append(betas, thinkingBindingBeta)
		}
	}
	body = w.withMessages(w.withTools(body, w.marked(w.eager)), w.messages)
	return protocol.Rewritten{Body: body, Betas: betas}, w.Err()
}

// DropStaleThinking is for a request that is not rewritten, though earlier ones may have been. It returns body,
// from which app was read. If the history has thinking that is bound to what came before it, the request also
// asks the provider to drop any that is stale.
func (c *Codec) DropStaleThinking(app *protocol.AppRequest, body string) (protocol.Rewritten, error) {
	w, out := c.newWriter(nil), protocol.Rewritten{Body: body}
	for _, m := range app.History {
		w.addWritten(wire.Turn{Message: m})
	}
	if c.bound && slices.ContainsFunc(w.messages, message.hasThinking) {
		if out.Body = w.withStaleThinkingDropped(body); out.Body != body {
			out.Betas = []string{thinkingBindingBeta}
		}
	}
	return out, w.Err()
}

// withStaleThinkingDropped asks the provider to drop, rather than refuse, thinking
// that is bound to another prefix. An app that changes its tools or trims a search
// changes what we wrote earlier, and only the provider can tell that it has.
func (w *writer) withStaleThinkingDropped(settings string) string {
	const dropBlock = `{"prefix_mismatch_behavior":"drop_block"}`
	thinking := gjson.Get(settings, "thinking")
	switch {
	case thinking.Get("block_binding").IsObject():
		return settings
	case thinking.IsObject():
		if kind := thinking.Get("type").Str; kind != "adaptive" && kind != "enabled" {
			return settings // The other types take no more fields.
		}
		return w.Set(settings, "thinking.block_binding", dropBlock)
	case w.thinksByDefault || slices.ContainsFunc(w.messages, message.hasThinking):
		// Where it can be, this is set from the first request, since a change of the setting costs the cache.
		return w.Set(settings, "thinking", `{"type":"adaptive","block_binding":`+dropBlock+`}`)
	}
	return settings
}

func (m message) hasThinking() bool {
	return m.role == "assistant" && (hasBlock(m.written, "thinking") || hasBlock(m.written, "redacted_thinking"))
}
