package responses

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/protocol"
	"github.com/toolcrib/toolcrib/internal/protocol/internal/openai"
)

// clientOutputs are the types of item, besides function_call_output, in which an app answers a call.
var clientOutputs = []string{"custom_tool_call_output", "computer_call_output", "local_shell_call_output", "apply_patch_call_output"}

// ReadRequest reads an app's request. The items of a reply become one message of
// the history, and any other item its own. The native form of each is a list of items.
//
// With [protocol.ErrServerHistory] it still returns the request, with the part of the history that the body has.
func ReadRequest(body string) (*protocol.AppRequest, error) {
	app, input, err := protocol.SplitRequest(body, "input")
	if err != nil {
		return nil, err
	}
	var stored error
	for _, field := range []string{"previous_response_id", "conversation"} {
		if protocol.IsSet(gjson.Get(app.Settings, field)) {
			stored = fmt.Errorf("%w: the request sets %s", protocol.ErrServerHistory, field)
		}
	}
	if input.Type == gjson.String {
		input = gjson.Parse(`[{"role":"user","content":` + input.Raw + `}]`)
	}
	if input.Exists() && !input.IsArray() {
		return nil, errors.New("the input is neither a string nor a list of items")
	}
	// Where the request declares no namespace, a call goes by its name alone, whatever else it carries.
	hasNamespaces := sync.OnceValue(func() bool { return gjson.Get(app.Tools, `#(type=="namespace")`).Exists() })
	var items []item
	refers := false
	for _, v := range input.ForEach {
		it := readItem(v)
		if it.raw == "" {
			return nil, errors.New("an item of the input is not an object")
		}
		if it.kind == "item_reference" || it.kind == "" && it.role == "" && v.Get("id").Exists() {
			refers = true
		}
		switch it.kind {
		case "function_call":
			if name := qualified(v, it.call.Name); name != it.call.Name && hasNamespaces() {
				it.call.Name = name
			}
		case "tool_search_output", "additional_tools":
			app.Referenced = append(app.Referenced, namesIn(v.Get("tools"))...)
		}
		items = append(items, it)
		app.NeedsAppend = app.NeedsAppend || it.kind == "compaction"
	}
	if refers && stored == nil {
		if stored = protocol.ErrStoredItems; !callsArePaired(items) {
			stored = fmt.Errorf("%w: the input refers to a stored call or result", protocol.ErrServerHistory)
		}
	}
	app.History = historyOf(items)
	settings := gjson.Parse(app.Settings)
	app.System = settings.Get("instructions").Raw
	choice := settings.Get("tool_choice")
	for _, tool := range append(choice.Get("tools").Array(), choice) {
		if tool.Get("type").Str == "function" {
			app.Chosen = append(app.Chosen, qualified(tool, tool.Get("name").Str))
		}
	}
	serverCuts := settings.Get("truncation").Str == "auto" || protocol.IsSet(settings.Get("context_management"))
	app.NeedsAppend = app.NeedsAppend || serverCuts || app.Chosen != nil
	return app, stored
}

// callsArePaired reports whether items have the result of each of their calls, and the call of each of their results.
func callsArePaired(items []item) bool {
	open := map[string]bool{}
	for _, it := range items {
		switch {
		case it.isCall():
			open[it.call.ID] = true
		case it.kind == "function_call_output":
			if !open[it.call.ID] {
				return false
			}
			delete(open, it.call.ID)
		}
	}
	return len(open) == 0
}

func historyOf(items []item) []wire.Message {
	history := make([]wire.Message, 0, len(items))
	for len(items) > 0 {
		first, n := items[0], 1
		m := wire.Message{Role: first.author()}
		switch {
		case m.Role == wire.RoleAssistant:
			for n < len(items) && items[n].author() == wire.RoleAssistant {
				n++
			}
			m = replyOf(items[:n])
		case m.Role == wire.RoleTool:
			m.Results = []wire.Result{{CallID: first.call.ID, Parts: first.parts()}}
		case first.role == "user":
			m.Parts = first.parts()
		}
		m.Native = wire.Native{Origin: protocol.AppOrigin, JSON: listOf(items[:n])}
		history, items = append(history, m), items[n:]
	}
	return history
}

// parts returns the text and images of a user's item, or of a result.
func (it item) parts() []catalog.Part {
	parts := []catalog.Part{catalog.Text(openai.ContentText(it.content))}
	if it.content.IsArray() {
		for _, url := range it.content.Get("#.image_url").Array() {
			parts = append(parts, openai.AppImage(url.Str))
		}
	}
	return parts
}

// author returns the role of the message that an item belongs to.
func (it item) author() wire.Role {
	switch {
	case it.kind == "function_call_output":
		return wire.RoleTool
	case it.role != "" && it.role != "assistant", slices.Contains(clientOutputs, it.kind):
		return wire.RoleUser
	}
	return wire.RoleAssistant
}

// ReplaceResult implements [protocol.Rewriter].
func (c *Codec) ReplaceResult(m wire.Message, r wire.Result) (wire.Message, error) {
	var e protocol.Editor
	output := gjson.Get(m.Native.JSON, "0")
	edited := e.Set(output.Raw, "output", openai.WithText(output.Get("output"), "input_text", r.Text()))
	if e.Err() != nil {
		return m, e.Err()
	}
	return protocol.WithResult(m, r, "["+edited+"]")
}

// Rewrite implements [protocol.Rewriter]. A call to an added tool gains the
// namespace that many clients drop.
func (c *Codec) Rewrite(app *protocol.AppRequest, tools *protocol.AppTools, plan *wire.Request) (protocol.Rewritten, error) {
	w := c.newWriter(tools)
	w.verbatim = true
	body := w.withInput(w.withTools(app.Settings, tools.Kept(), plan), plan.Turns)
	return protocol.Rewritten{Body: body}, w.Err()
}

// WriteOwnLoop is [Codec.Rewrite] for an app that takes its functions from the
// binder, so that its own tools are all hosted. Its calls get the repairs that the Loop's do.
func (c *Codec) WriteOwnLoop(app *protocol.AppRequest, plan *wire.Request) (string, error) {
	w := c.newWriter(nil)
	body := w.withTools(w.withInstructions(app.Settings, plan.System), protocol.Elements(gjson.Parse(app.Tools)), plan)
	body = w.withInput(body, plan.Turns)
	return body, w.Err()
}

// WriteResults returns the items that an app's own loop appends for results.
func WriteResults(results []wire.Result) []string { return outputItems(results) }

// StoreCalls writes the repaired calls of an app's last reply into its items, and
// into calls the IDs that it had to shorten. It returns the items that changed, by index.
func StoreCalls(items []string, calls []wire.Call) (map[int]string, error) {
	var e protocol.Editor
	changed := map[int]string{}
	for i := len(items) - 1; i >= 0 && len(calls) > 0; i-- {
		it := readItem(gjson.Parse(items[i]))
		if it.kind != "function_call" {
			continue
		}
		call := &calls[len(calls)-1]
		calls = calls[:len(calls)-1]
		if call.ID = callID(call.ID); *call != it.call {
			changed[i] = e.SetString(e.SetString(items[i], "call_id", call.ID), "arguments", call.Arguments)
		}
	}
	return changed, e.Err()
}
