package chat

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/protocol"
	"github.com/toolcrib/toolcrib/internal/protocol/internal/openai"
)

// ReadRequest reads an app's request. Each of its messages becomes one of the history.
func ReadRequest(body string) (*protocol.AppRequest, error) {
	app, messages, err := protocol.SplitRequest(body, "messages")
	if err != nil {
		return nil, err
	}
	if messages.Exists() && !messages.IsArray() {
		return nil, errors.New("the messages are not a list")
	}
	for _, message := range messages.ForEach {
		if !message.IsObject() {
			return nil, errors.New("a message is not an object")
		}
		app.History = append(app.History, ReadMessage(message))
	}
	choice := gjson.Get(app.Settings, "tool_choice")
	for _, tool := range append(choice.Get("allowed_tools.tools").Array(), choice) {
		if name := tool.Get("function.name").Str; name != "" {
			app.Chosen = append(app.Chosen, name)
		}
	}
	return app, nil
}

// ReadMessage reads one of an app's messages, which must be a valid JSON object.
func ReadMessage(message gjson.Result) wire.Message {
	var role, callID string
	var content, calls gjson.Result
	for key, v := range message.ForEach {
		switch key.Str {
		case "role":
			role = v.Str
		case "content":
			content = v
		case "tool_calls":
			calls = v
		case "tool_call_id":
			callID = v.Str
		}
	}
	return AppMessage(message.Raw, role, callID, readParts(content), readCalls(calls))
}

// AppMessage is [ReadMessage] for a caller that has the fields of the message at hand, beside its JSON.
func AppMessage(written, role, callID string, parts []catalog.Part, calls []wire.Call) wire.Message {
	m := wire.Message{Role: wire.RoleUser, Native: wire.Native{Origin: protocol.AppOrigin, JSON: written}}
	switch role {
	case "assistant":
		m.Role, m.Parts, m.Calls = wire.RoleAssistant, parts, calls
	case "tool":
		m.Role, m.Results = wire.RoleTool, []wire.Result{{CallID: callID, Parts: parts}}
	case "system", "developer":
	default:
		m.Parts = parts
	}
	return m
}

func readParts(content gjson.Result) []catalog.Part {
	if content.Str != "" {
		return []catalog.Part{catalog.Text(content.Str)}
	}
	var parts []catalog.Part
	if content.IsArray() {
		for _, part := range content.ForEach {
			// An image has its empty text too, since the anchors in saved states count that.
			parts = append(parts, catalog.Text(part.Get("text").Str))
			if url := part.Get("image_url.url").Str; url != "" {
				parts = append(parts, openai.AppImage(url))
			}
		}
	}
	return parts
}

// ReadTools reads [protocol.AppRequest.Tools]. Gateways to Claude take a cache_control on a tool.
// It takes those markers off, and keeps the first, which has the longest lifetime.
func ReadTools(list string) (*protocol.AppTools, error) {
	return protocol.ReadMarkedTools(list, func(tools *protocol.AppTools, tool gjson.Result, raw string) error {
		function := tool.Get("function")
		if !function.IsObject() || tool.Get("defer_loading").Bool() || function.Get("defer_loading").Bool() {
			tools.AddOther(cmp.Or(function.Get("name").Str, tool.Get("custom.name").Str), raw)
			return nil
		}
		return tools.AddFunction(openai.ReadFunction(function), raw)
	})
}

// ReplaceResult implements [protocol.Rewriter].
func (c *Codec) ReplaceResult(m wire.Message, r wire.Result) (wire.Message, error) {
	var e protocol.Editor
	native := e.Set(m.Native.JSON, "content", openai.WithText(gjson.Get(m.Native.JSON, "content"), "text", r.Text()))
	if e.Err() != nil {
		return m, e.Err()
	}
	return protocol.WithResult(m, r, native)
}

// Rewrite implements [protocol.Rewriter]. The app's marker on its tools goes on the last tool that is declared.
func (c *Codec) Rewrite(app *protocol.AppRequest, tools *protocol.AppTools, plan *wire.Request) (protocol.Rewritten, error) {
	w := c.newWriter(tools)
	body := w.withTools(app.Settings, plan)
	if count := len(tools.Kept()) + len(plan.Tools); count > 0 && tools != nil && tools.CacheMarker != "" {
		body = w.Set(body, fmt.Sprintf("tools.%d.cache_control", count-1), tools.CacheMarker)
	}
	body = w.withMessages(body, plan.System, plan.Turns)
	return protocol.Rewritten{Body: body}, w.Err()
}

// WriteOwnLoop is [Codec.Rewrite] for an app that takes its tools from the binder
// and sends with go-openai. Its messages get the repairs that the Loop's do. They
// are returned apart from the rest of the body, so that nobody need parse them out of it.
func (c *Codec) WriteOwnLoop(settings string, plan *wire.Request) (body string, messages []string, _ error) {
	w := c.newWriter(nil)
	w.ownLoop = true
	body = w.withTools(settings, plan)
	w.addTurns(plan.System, c.withoutSearches(plan.Turns))
	return body, w.messages, w.Err()
}

// WriteResults returns the messages that an app's own loop appends for results.
// Their call IDs are the app's, which only a request may have to change.
func WriteResults(results []wire.Result) []string {
	w := new(Codec).newWriter(nil)
	w.addResultsAndParts(wire.Message{Results: results})
	return w.messages
}
