package openaiwire

import (
	"regexp"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/calls"
	"github.com/toolcrib/toolcrib/internal/names"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/wire"
)

func (r *responses) body(req *binder.Request) string {
	body := r.base
	if req.System != "" {
		body = wire.SetString(body, "instructions", req.System)
	}
	if req.OnText != nil {
		body = wire.Set(body, "stream", "true")
	} else {
		body = wire.Delete(body, "stream_options")
	}
	body = withTools(body, slices.Concat(r.hosted, responsesTools(req.Tools)), r.wire.Mode == binder.ModePositional)
	turns := req.Turns
	if needsNamespace.MatchString(r.wire.Model) {
		// Even a reply from this mode may lack one: a later model made it, or it
		// guessed at a tool that compaction has since declared ahead of it.
		turns = slices.Clone(turns)
		for i := range turns {
			turns[i].Native.Context = ""
		}
	}
	return wire.Set(wire.Delete(body, "input"), "input", wire.Array(inputItems(turns, r.provider())))
}

// needsNamespace matches the models before gpt-5.6, which refuse any call to an added tool that has no namespace.
var needsNamespace = regexp.MustCompile(`^(o\d|gpt-4|gpt-5(\.[0-5])?($|-))`)

func responsesTools(definitions []catalog.Definition) []string {
	var tools []string
	for _, d := range definitions {
		tools = append(tools, `{"type":"function",`+functionFields(d)+`}`)
	}
	return tools
}

// inputItems translates turns. Those that provider made are replayed whole.
func inputItems(turns []binder.Turn, provider string) []string {
	var items []string
	added := map[string]bool{}
	for _, t := range turns {
		if len(t.Added) > 0 {
			items = append(items, `{"type":"additional_tools","role":"developer","tools":`+wire.Array(responsesTools(t.Added))+`}`)
		}
		for _, d := range t.Added {
			added[d.Name] = true
		}
		switch {
		case t.Native.Origin == provider:
			items = replay(items, t.Message, added)
		case t.Role == binder.RoleAssistant:
			items = replay(items, foreign(t.Message), added)
		case len(t.Parts) > 0:
			items = append(items, `{"role":"user","content":`+responsesContent(t.Parts)+`}`)
		default:
			items = append(items, outputItems(t.Results)...)
		}
	}
	return items
}

// foreign gives another provider's reply a native form that has just its text and calls.
func foreign(m binder.Message) binder.Message {
	var items []string
	if len(m.Parts) > 0 {
		items = append(items, assistantText(m))
	}
	items = append(items, slices.Repeat([]string{`{"type":"function_call"}`}, len(m.Calls))...)
	m.Native = binder.Native{JSON: wire.Array(items)}
	return m
}

// replay appends the native items of m, with its calls as the binder has repaired them.
func replay(items []string, m binder.Message, added map[string]bool) []string {
	pending := m.Calls
	for _, v := range gjson.Parse(m.Native.JSON).ForEach {
		item := v.Raw
		if len(pending) > 0 && v.Get("type").Str == "function_call" {
			call := pending[0]
			pending = pending[1:]
			item = wire.SetString(item, "call_id", responsesID(call.ID))
			item = wire.SetString(wire.SetString(item, "name", call.Name), "arguments", call.Arguments)
			// Some models refuse a call to an added tool without the namespace
			// that they would have given it, had they made the call.
			if added[call.Name] && m.Native.Context != string(binder.ModePositional) && !v.Get("namespace").Exists() {
				item = wire.SetString(item, "namespace", call.Name)
			}
		}
		items = append(items, item)
	}
	return items
}

func responsesID(id string) string {
	if len(id) <= names.MaxLen {
		return id
	}
	return calls.PortableID(id)
}

func outputItems(results []binder.Result) []string {
	var items []string
	for _, r := range results {
		items = append(items, `{"type":"function_call_output","call_id":`+plain.JSON(responsesID(r.CallID))+`,"output":`+responsesContent(r.Parts)+`}`)
	}
	return items
}

func responsesContent(parts []catalog.Part) string {
	if !hasImage(parts) {
		return plain.JSON(binder.Message{Parts: parts}.Text())
	}
	var list []string
	for _, p := range parts {
		if p.IsImage() {
			list = append(list, `{"type":"input_image","detail":"auto","image_url":`+plain.JSON(dataURL(p))+`}`)
		} else {
			list = append(list, `{"type":"input_text","text":`+plain.JSON(p.Text)+`}`)
		}
	}
	return wire.Array(list)
}
