package anthropicwire

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/calls"
	"github.com/toolcrib/toolcrib/internal/digest"
	"github.com/toolcrib/toolcrib/internal/names"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/wire"
)

// The cache is lost when a request gains its first deferred or late tool, or
// gains one with no tool up front. These hold those places from the start.
var (
	deferredPlaceholder = placeholder("deferred")
	eagerPlaceholder    = placeholder("unused")
)

func placeholder(name string) catalog.Definition {
	return catalog.Definition{Name: names.Prefix + name, Description: "Never call this.", Schema: `{"type":"object","properties":{}}`}
}

// A prompt is a request in the provider's form, without cache markers.
type prompt struct {
	*model
	system          string
	tools, deferred []string
	turns           []message
	// prefix covers all that a thinking block at this point would be bound to.
	prefix digest.Sum
}

type message struct {
	role   string
	blocks []string
}

func (m *model) translate(req *binder.Request) *prompt {
	p := &prompt{model: m, system: req.System, tools: slices.Clone(m.hosted)}
	eager, deferred := req.Tools, req.Deferred
	if m.wire.Mode == binder.ModePositional || m.wire.Mode == binder.ModeDeferred {
		deferred = append([]catalog.Definition{deferredPlaceholder}, deferred...)
		if len(eager)+len(m.hosted) == 0 {
			eager = []catalog.Definition{eagerPlaceholder}
		}
	}
	for _, d := range eager {
		p.tools = append(p.tools, definition(d))
	}
	loadable := map[string]string{}
	for _, d := range deferred {
		loadable[d.Name] = wire.Set(definition(d), "defer_loading", "true")
		p.deferred = append(p.deferred, loadable[d.Name])
	}
	p.note(m.wire.Model, p.system, wire.Array(p.tools))

	for _, t := range req.Turns {
		if t.Role == binder.RoleAssistant {
			p.add("assistant", p.replay(t.Message)...)
			continue
		}
		for _, r := range t.Results {
			content := blocks(r.Parts)
			for _, name := range t.References[r.CallID] {
				content = append(content, `{"type":"tool_reference","tool_name":"`+name+`"}`)
				p.note(loadable[name])
			}
			p.add("user", result(r, content))
		}
		p.add("user", blocks(t.Parts)...)
		for _, name := range t.Removed {
			p.add("system", `{"type":"tool_removal","tool":{"type":"tool_reference","name":"`+name+`"}}`)
		}
		for _, d := range t.Added {
			p.add("system", `{"type":"tool_addition","tool":{"type":"tool_definition","definition":`+definition(d)+`}}`)
		}
	}
	return p
}

func (p *prompt) note(texts ...string) {
	if p.bound {
		p.prefix.Add(texts...)
	}
}

// add appends blocks, to the last message if it has this role.
func (p *prompt) add(role string, blocks ...string) {
	if len(blocks) == 0 {
		return
	}
	if len(p.turns) == 0 || p.turns[len(p.turns)-1].role != role {
		p.turns = append(p.turns, message{role: role})
		p.note(role)
	}
	last := &p.turns[len(p.turns)-1]
	last.blocks = append(last.blocks, blocks...)
	p.note(blocks...)
}

// replay returns the blocks of a reply. Our own are whole, but for thinking
// that is bound to a prefix which has since changed: that would be refused.
func (p *prompt) replay(m binder.Message) []string {
	var out []string
	pending := m.Calls
	use := func(block string) string {
		call := pending[0]
		pending = pending[1:]
		block = wire.SetString(wire.SetString(block, "id", calls.PortableID(call.ID)), "name", call.Name)
		return wire.Set(block, "input", strings.TrimSpace(call.Arguments))
	}
	if m.Native.Origin != p.provider {
		out = blocks(m.Parts)
	} else {
		for _, block := range gjson.Parse(m.Native.JSON).ForEach {
			switch kind := block.Get("type").Str; {
			case kind == "tool_use" && len(pending) > 0:
				out = append(out, use(block.Raw))
			case p.bound && isThinking(kind) && m.Native.Context != p.prefix.String():
			default:
				out = append(out, block.Raw)
			}
		}
	}
	for len(pending) > 0 {
		out = append(out, use(`{"type":"tool_use"}`))
	}
	return out
}

func definition(d catalog.Definition) string {
	text := `{"name":"` + d.Name + `"`
	if d.Description != "" {
		text += `,"description":` + plain.JSON(d.Description)
	}
	if d.Strict {
		text += `,"strict":true`
	}
	return text + `,"input_schema":` + d.Schema + `}`
}

func blocks(parts []catalog.Part) []string {
	var out []string
	for _, p := range parts {
		if p.IsImage() {
			out = append(out, `{"type":"image","source":{"type":"base64","media_type":`+plain.JSON(p.MediaType)+`,"data":"`+base64.StdEncoding.EncodeToString(p.Data)+`"}}`)
		} else {
			out = append(out, `{"type":"text","text":`+plain.JSON(p.Text)+`}`)
		}
	}
	return out
}

func result(r binder.Result, content []string) string {
	text := `{"type":"tool_result","tool_use_id":"` + calls.PortableID(r.CallID) + `"`
	if r.IsError {
		text += `,"is_error":true`
	}
	return text + `,"content":` + wire.Array(content) + `}`
}

// body returns the request. paused holds the blocks of a reply that is to be continued.
//
// It uses up to four cache breakpoints: after the tools and system text, which
// other conversations share; on the last two user messages, because a read
// looks back only 20 blocks; and at the very end, if anything follows those.
func (p *prompt) body(paused []string) string {
	body, tools := p.base, p.tools
	if strings.TrimSpace(p.system) != "" {
		body = wire.Set(body, "system", wire.Array(p.marked(blocks([]catalog.Part{catalog.Text(p.system)}))))
	} else {
		tools = p.marked(tools)
	}
	if len(tools) > 0 {
		body = wire.Set(body, "tools", wire.Array(slices.Concat(tools, p.deferred)))
	} else {
		body = wire.Delete(body, "tool_choice")
	}
	turns := p.turns
	if len(paused) > 0 {
		turns = append(slices.Clip(turns), message{"assistant", paused})
	}
	if p.marker != "" && len(turns) > 0 && turns[len(turns)-1].role != "user" {
		body = wire.Set(body, "cache_control", p.marker)
	}
	messages := make([]string, len(turns))
	users := 0
	for i, m := range slices.Backward(turns) {
		if m.role == "user" {
			if users++; users <= 2 {
				m.blocks = p.marked(m.blocks)
			}
		}
		messages[i] = `{"role":"` + m.role + `","content":` + wire.Array(m.blocks) + `}`
	}
	return wire.Set(body, "messages", wire.Array(messages))
}

// marked returns blocks with a cache breakpoint on the last.
func (p *prompt) marked(blocks []string) []string {
	if p.marker == "" || len(blocks) == 0 {
		return blocks
	}
	last := len(blocks) - 1
	return append(blocks[:last:last], wire.Set(blocks[last], "cache_control", p.marker))
}
