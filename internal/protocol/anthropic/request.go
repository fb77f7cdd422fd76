package anthropic

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/digest"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/portable"
	"github.com/toolcrib/toolcrib/internal/protocol"
	"github.com/toolcrib/toolcrib/internal/protocol/fit"
)

// The cache is lost when a request gains its first deferred or late tool, or
// gains one with no tool up front. These hold those places from the start.
var (
	deferredPlaceholder = placeholder("deferred")
	eagerPlaceholder    = placeholder("unused")
)

func placeholder(name string) catalog.Definition {
	return catalog.Definition{Name: portable.PlaceholderPrefix + name, Description: textPlaceholder, Schema: `{"type":"object","properties":{}}`}
}

// A writer writes one request. It first translates the tools and turns, without cache markers.
type writer struct {
	*Codec
	protocol.Editor
	tools  fit.Tools
	given  *protocol.AppTools // the user's hosted tools, or all of an app's
	images images
	marker string // the value of cache_control, or ""

	eager, deferred []string
	loadable        map[string]string // the deferred tools, by name
	messages        []message
	// prefix covers all that a thinking block at this point would be bound to.
	// It is kept only if tracksPrefix.
	prefix       digest.Sum
	tracksPrefix bool
}

type message struct {
	role string
	// written is an app's own JSON for the message, or "".
	written string
	// blocks are its content, or what we add to the app's.
	blocks []string
}

func (c *Codec) newWriter(given *protocol.AppTools) *writer {
	rules := fit.ForModel(c.wire.Model)
	rules.Keys = true
	return &writer{Codec: c, tools: fit.Tools{Rules: rules}, given: given, loadable: map[string]string{}, tracksPrefix: c.bound}
}

func (w *writer) translate(req *wire.Request) {
	w.declare(req)
	w.note(w.wire.Model, req.System, protocol.Array(w.eager))
	w.images = imagesOf(req.Turns)
	w.messages = make([]message, 0, len(req.Turns))
	for _, t := range req.Turns {
		switch {
		case t.Native.Origin == protocol.AppOrigin:
			w.addWritten(t)
		case t.Role == wire.RoleAssistant:
			w.add("assistant", w.replay(t.Message)...)
		default:
			w.addResults(t)
			w.add("user", w.blocks(t.Parts)...)
			w.addChanges(t)
		}
	}
}

// declare translates the tools that go ahead of the messages.
func (w *writer) declare(req *wire.Request) {
	for _, tool := range w.given.Kept() {
		if gjson.Get(tool, "defer_loading").Bool() {
			w.deferred = append(w.deferred, tool)
		} else {
			w.eager = append(w.eager, tool)
		}
	}
	for _, d := range req.Tools {
		w.eager = append(w.eager, w.definition(d))
	}
	deferred := req.Deferred
	if w.wire.Mode == wire.ModePositional || w.wire.Mode == wire.ModeDeferred {
		deferred = append([]catalog.Definition{deferredPlaceholder}, deferred...)
	}
	for _, d := range deferred {
		w.loadable[d.Name] = w.Set(w.definition(d), "defer_loading", "true")
		w.deferred = append(w.deferred, w.loadable[d.Name])
	}
	if len(w.eager) == 0 && len(w.deferred) > 0 {
		w.eager = []string{w.definition(eagerPlaceholder)}
	}
}

func (w *writer) definition(d catalog.Definition) string {
	if raw, ok := w.given.Written(d.Name); ok {
		return raw
	}
	text := `{"name":"` + d.Name + `"`
	if d.Description != "" {
		text += `,"description":` + plain.JSON(d.Description)
	}
	if d.Strict {
		text += `,"strict":true`
	}
	return text + `,"input_schema":` + w.tools.Declare(d).Schema + `}`
}

func (w *writer) note(texts ...string) {
	if w.tracksPrefix {
		w.prefix.Add(texts...)
	}
}

// add appends blocks, to the last message if it has this role.
func (w *writer) add(role string, blocks ...string) {
	if len(blocks) == 0 {
		return
	}
	at := len(w.messages) - 1
	for role == "user" && at > 0 && w.messages[at].role == "system" && w.messages[at].written != "" {
		at-- // only a reply may follow an app's system message
	}
	if at < 0 || w.messages[at].role != role {
		at, w.messages = len(w.messages), append(w.messages, message{role: role})
		w.note(role)
	}
	w.messages[at].blocks = append(w.messages[at].blocks, blocks...)
	w.note(blocks...)
}

// addResults adds the results of a turn. A result that reports an error may hold
// only text, so its images follow the last result.
func (w *writer) addResults(t wire.Turn) {
	var after []string
	for _, r := range t.Results {
		id := portable.CallID(r.CallID)
		var content, moved []string
		for i, block := range w.blocks(r.Parts) {
			if r.IsError && r.Parts[i].IsImage() {
				moved = append(moved, block)
			} else {
				content = append(content, block)
			}
		}
		if moved != nil {
			after = slices.Concat(after, []string{textBlock(fmt.Sprintf(textImagesOf, id))}, moved)
			if content == nil {
				content = []string{textBlock(textImagesOnly)}
			}
		}
		result := `{"type":"tool_result","tool_use_id":"` + id + `"`
		if r.IsError {
			result += `,"is_error":true`
		}
		content = append(content, w.references(t.References[r.CallID])...)
		w.add("user", result+`,"content":`+protocol.Array(content)+`}`)
	}
	w.add("user", after...)
}

// references returns the blocks with which a result loads deferred tools.
func (w *writer) references(tools []string) []string {
	var blocks []string
	for _, name := range tools {
		blocks = append(blocks, `{"type":"tool_reference","tool_name":`+plain.JSON(name)+`}`)
		w.note(w.loadable[name])
	}
	return blocks
}

func (w *writer) addChanges(t wire.Turn) {
	for _, name := range t.Removed {
		w.add("system", `{"type":"tool_removal","tool":{"type":"tool_reference","name":`+plain.JSON(name)+`}}`)
	}
	for _, d := range t.Added {
		w.add("system", `{"type":"tool_addition","tool":{"type":"tool_definition","definition":`+w.definition(d)+`}}`)
	}
}

// replay returns the blocks of a reply. Our own are whole, but for thinking
// that is bound to a prefix which has since changed: that would be refused.
func (w *writer) replay(m wire.Message) []string {
	var blocks []string
	pending := m.Calls
	if m.Native.Origin != w.origin {
		blocks = w.blocks(m.Parts)
	} else {
		for _, block := range gjson.Parse(m.Native.JSON).ForEach {
			switch kind := block.Get("type").Str; {
			case kind == "tool_use" && len(pending) > 0:
				blocks, pending = append(blocks, w.toolUse(block.Raw, pending[0])), pending[1:]
			case isThinking(kind) && w.bound && !protocol.SameContext(m.Native, w.prefix.String()):
			default:
				blocks = append(blocks, block.Raw)
			}
		}
	}
	for _, call := range pending {
		blocks = append(blocks, w.toolUse(`{"type":"tool_use"}`, call))
	}
	return blocks
}

// toolUse returns a tool_use block with call as the binder has repaired it.
func (w *writer) toolUse(block string, call wire.Call) string {
	call = protocol.Replayable(&w.tools, call)
	block = w.SetString(w.SetString(block, "id", portable.CallID(call.ID)), "name", call.Name)
	return w.Set(block, "input", strings.TrimSpace(call.Arguments))
}

// blocks returns one block for each of parts.
func (w *writer) blocks(parts []catalog.Part) []string {
	blocks := make([]string, len(parts))
	for i, p := range parts {
		if p.IsImage() {
			blocks[i] = w.images.next(p)
		} else {
			blocks[i] = textBlock(p.Text)
		}
	}
	return blocks
}

func textBlock(text string) string { return `{"type":"text","text":` + plain.JSON(text) + `}` }

func isThinking(kind string) bool { return kind == "thinking" || kind == "redacted_thinking" }
