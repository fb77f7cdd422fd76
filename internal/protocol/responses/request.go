package responses

import (
	"slices"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/digest"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/protocol"
	"github.com/toolcrib/toolcrib/internal/protocol/fit"
	"github.com/toolcrib/toolcrib/internal/protocol/internal/openai"
)

// positionalContext is the context of a reply that knew which tools had been added.
var positionalContext = digest.Of(string(wire.ModePositional))

// A writer writes one request.
type writer struct {
	*Codec
	protocol.Editor
	tools    fit.Tools
	appTools *protocol.AppTools // nil unless the tools are an app's
	// verbatim says that the app's items keep their bytes, unless our own changes need more of them.
	verbatim bool

	items []string
	added map[string]bool // the tools that items have declared so far
}

func (c *Codec) newWriter(appTools *protocol.AppTools) *writer {
	return &writer{Codec: c, tools: fit.Tools{Rules: openai.SchemaRules(c.wire.Model)}, appTools: appTools, added: map[string]bool{}}
}

func (w *writer) withInstructions(body, system string) string {
	if system == "" {
		return body
	}
	return w.SetString(body, "instructions", system)
}

// withTools declares the hosted tools, and then those of req.
func (w *writer) withTools(body string, hosted []string, req *wire.Request) string {
	tools := w.toolList(hosted, req.Tools)
	switch {
	case len(tools) > 0:
		return w.withAllowed(w.Set(body, "tools", protocol.Array(tools)), hosted, req.Allowed)
	case w.wire.Mode == wire.ModePositional: // the settings are for tools that items declare
		return w.Delete(body, "tools")
	}
	return openai.WithoutTools(&w.Editor, body)
}

func (w *writer) functions(definitions []catalog.Definition) []string {
	tools := make([]string, len(definitions))
	for i, d := range definitions {
		if raw, ok := w.appTools.Written(d.Name); ok {
			tools[i] = raw
		} else { // always with strict, since the API takes its absence for true
			tools[i] = `{"type":"function",` + openai.FunctionMembers(w.tools.Declare(d)) + openai.StrictMember(d) + `}`
		}
	}
	return tools
}

// withAllowed narrows the choice of tool to the hosted and the allowed ones, unless that list is nil.
func (w *writer) withAllowed(body string, hosted, allowed []string) string {
	if allowed == nil {
		return body
	}
	mode, open := openai.AllowedMode(body)
	if !open {
		return body
	}
	var tools []string
	for _, tool := range hosted {
		tools = append(tools, gjson.Get(tool, "{type,name,server_label}").Raw)
	}
	for _, name := range allowed {
		tools = append(tools, `{"type":"function","name":`+plain.JSON(name)+`}`)
	}
	if tools == nil {
		return w.SetString(body, "tool_choice", "none")
	}
	return w.Set(body, "tool_choice", `{"type":"allowed_tools","mode":`+mode+`,"tools":`+protocol.Array(tools)+`}`)
}

func (w *writer) withInput(body string, turns []wire.Turn) string {
	w.items = make([]string, 0, len(turns))
	for _, t := range turns {
		w.addTools(t.Added)
		switch {
		case t.Native.Origin == protocol.AppOrigin || t.Native.Origin == w.origin:
			w.replay(t.Message)
		case t.Role == wire.RoleAssistant:
			w.replay(foreign(t.Message))
		case len(t.Parts) > 0:
			w.items = append(w.items, `{"role":"user","content":`+content(t.Parts)+`}`)
		default:
			w.items = append(w.items, outputItems(t.Results)...)
		}
	}
	return w.Set(body, "input", protocol.Array(w.items))
}

func (w *writer) addTools(definitions []catalog.Definition) {
	if len(definitions) == 0 {
		return
	}
	w.items = append(w.items, `{"type":"additional_tools","role":"developer","tools":`+protocol.Array(w.toolList(nil, definitions))+`}`)
	for _, d := range definitions {
		w.added[d.Name] = true
	}
}

// foreign gives another provider's reply a native form that has just its text and calls.
func foreign(m wire.Message) wire.Message {
	var items []string
	if len(m.Parts) > 0 {
		items = append(items, openai.AssistantText(m.Text()))
	}
	items = append(items, slices.Repeat([]string{`{"type":"function_call"}`}, len(m.Calls))...)
	m.Native = wire.Native{JSON: protocol.Array(items)}
	return m
}

// replay adds the native items of m, which are a JSON list.
func (w *writer) replay(m wire.Message) {
	if list := m.Native.JSON; m.Native.Origin == protocol.AppOrigin && len(m.Calls) == 0 {
		w.items = append(w.items, list[len("["):len(list)-len("]")])
		return
	}
	pending := m.Calls
	for _, v := range gjson.Parse(m.Native.JSON).ForEach {
		item := v.Raw
		if len(pending) > 0 && v.Get("type").Str == "function_call" {
			item, pending = w.call(item, pending[0], m.Native), pending[1:]
		}
		w.items = append(w.items, item)
	}
}

// call returns a function_call item with call as the binder has repaired it.
func (w *writer) call(item string, call wire.Call, native wire.Native) string {
	if !w.verbatim {
		call = protocol.Replayable(&w.tools, call)
		item = w.SetString(item, "call_id", callID(call.ID))
		item = w.SetString(w.SetString(item, "name", call.Name), "arguments", call.Arguments)
	}
	if w.added[call.Name] && gjson.Get(item, "namespace").Str == "" && w.lacksNamespace(native) {
		item = w.SetString(item, "namespace", call.Name)
	}
	return item
}

// lacksNamespace reports whether a reply's call to an added tool must gain the
// namespace that it does not have. Newer models take a call as they made it in
// positional mode. Older ones want a namespace even then: a later model may have
// made the call, or it guessed at a tool that compaction has since declared ahead of it.
func (w *writer) lacksNamespace(native wire.Native) bool {
	return needsNamespace().MatchString(w.wire.Model) || !protocol.SameContext(native, positionalContext)
}

func outputItems(results []wire.Result) []string {
	var items []string
	for _, r := range results {
		items = append(items, `{"type":"function_call_output","call_id":`+plain.JSON(callID(r.CallID))+`,"output":`+content(r.Parts)+`}`)
	}
	return items
}

func content(parts []catalog.Part) string {
	if !openai.HasImage(parts) {
		return plain.JSON(wire.Message{Parts: parts}.Text())
	}
	var list []string
	for _, p := range parts {
		if p.IsImage() {
			list = append(list, `{"type":"input_image","detail":"auto","image_url":`+openai.ImageURL(p)+`}`)
		} else if p.Text != "" {
			list = append(list, `{"type":"input_text","text":`+plain.JSON(p.Text)+`}`)
		}
	}
	return protocol.Array(list)
}
