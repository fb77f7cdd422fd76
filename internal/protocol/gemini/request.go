package gemini

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/portable"
	"github.com/toolcrib/toolcrib/internal/protocol"
	"github.com/toolcrib/toolcrib/internal/protocol/fit"
)

// A writer writes one request.
type writer struct {
	*Codec
	protocol.Editor
	appTools *protocol.AppTools // nil unless an app's request is rewritten

	contents []string
	// modelParts is the model's turn so far. Replies that follow one another make one turn.
	modelParts []string
	// sent holds the calls of the history as they went out, by the binder's ID.
	sent map[string]sentCall
}

// A sentCall is what a result must repeat of its call. The id may be empty.
type sentCall struct{ id, name string }

// request returns settings with the system text, tools and turns of req. The
// tools in kept, which are not functions, follow the functions.
func (w *writer) request(settings string, kept []string, req *wire.Request) string {
	body := settings
	if strings.TrimSpace(req.System) != "" {
		body = w.Set(body, "systemInstruction", `{"parts":[`+textPart(req.System)+`]}`)
	}
	body = w.withTools(body, kept, req.Tools)
	w.sent = map[string]sentCall{}
	for _, turn := range req.Turns {
		w.turn(turn.Message)
	}
	w.endModelTurn()
	return w.Set(body, "contents", protocol.Array(w.contents))
}

func (w *writer) withTools(body string, kept []string, functions []catalog.Definition) string {
	if len(functions) == 0 {
		// Gemini refuses a way of calling functions where there are none.
		body = w.Delete(body, "toolConfig.functionCallingConfig", "tool_config.function_calling_config")
		if len(kept) == 0 {
			return w.Delete(body, "tools")
		}
		return w.Set(body, "tools", protocol.Array(kept))
	}
	declarations := make([]string, len(functions))
	for i, d := range functions {
		declarations[i] = w.declaration(d)
	}
	tool := `{"functionDeclarations":` + protocol.Array(declarations) + `}`
	return w.Set(body, "tools", protocol.Array(slices.Concat([]string{tool}, kept)))
}

func (w *writer) declaration(d catalog.Definition) string {
	if raw, ok := w.appTools.Written(d.Name); ok {
		return raw
	}
	d.Strict = false // Gemini has no strict form of a function
	d = (&fit.Tools{Rules: fit.Rules{Enums: true}}).Declare(d)
	text := `{"name":` + plain.JSON(d.Name)
	if d.Description != "" {
		text += `,"description":` + plain.JSON(d.Description)
	}
	return text + `,"parametersJsonSchema":` + d.Schema + `}`
}

func (w *writer) turn(m wire.Message) {
	switch {
	case m.Native.Origin == protocol.AppOrigin:
		w.endModelTurn()
		w.contents = append(w.contents, m.Native.JSON)
	case m.Role == wire.RoleAssistant:
		w.modelParts = append(w.modelParts, w.replay(m)...)
	default:
		results, images := w.results(m.Results)
		w.addUser(results) // all of a turn's results go in one content, with nothing else
		w.addUser(append(images, partsOf(m.Parts)...))
	}
}

func (w *writer) addUser(parts []string) {
	if len(parts) > 0 {
		w.endModelTurn()
		w.contents = append(w.contents, content("user", parts))
	}
}

func (w *writer) endModelTurn() {
	if len(w.modelParts) == 0 {
		return
	}
	if len(w.contents) == 0 {
		w.contents = append(w.contents, content("user", []string{textPart(textOpening)}))
	}
	w.contents, w.modelParts = append(w.contents, content("model", w.modelParts)), nil
}

// replay returns the parts of a reply. This model's own go back as they came, with
// their signatures. Any other is written anew from its text and calls.
func (w *writer) replay(m wire.Message) []string {
	var parts []string
	written := 0 // how many of m.Calls are in parts
	if m.Native.Origin != w.origin {
		parts = partsOf(m.Parts)
	} else {
		for _, part := range gjson.Parse(m.Native.JSON).ForEach {
			switch {
			case !part.Get("functionCall").Exists():
				parts = append(parts, part.Raw)
			case written < len(m.Calls):
				parts = append(parts, w.callPart(part, m.Calls[written], written == 0))
				written++
			}
		}
	}
	for ; written < len(m.Calls); written++ {
		call := m.Calls[written]
		part := `{"functionCall":{"name":` + plain.JSON(call.Name) + `,"args":` + argumentsOf(call) + `}}`
		parts = append(parts, w.callPart(gjson.Parse(part), call, written == 0))
	}
	return parts
}

// callPart returns the part that replays call. The part keeps the name and the ID
// that the model gave it, even if the binder knows the call by others.
func (w *writer) callPart(part gjson.Result, call wire.Call, first bool) string {
	raw, function := part.Raw, part.Get("functionCall")
	sent := sentCall{id: function.Get("id").Str, name: function.Get("name").Str}
	signed := part.Get("thoughtSignature").Str != ""
	if sent.name == "" || !protocol.SameArguments(function.Get("args").Raw, call.Arguments) {
		// The binder mended the call, so the signature may no longer hold.
		sent.name, signed = call.Name, false
		raw = w.SetString(w.Delete(raw, "thoughtSignature"), "functionCall.name", call.Name)
		raw = w.Set(raw, "functionCall.args", argumentsOf(call))
	}
	if sent.id == "" && w.takesOurIDs {
		sent.id = portable.CallID(call.ID)
		raw = w.SetString(raw, "functionCall.id", sent.id)
	}
	if first && !signed && w.checksSignatures {
		raw = w.SetString(raw, "thoughtSignature", protocol.SkipSignature)
	}
	w.sent[call.ID] = sent
	return raw
}

func argumentsOf(call wire.Call) string {
	return strings.TrimSpace(portable.Arguments(call.Arguments))
}

// results returns a part for each result, and the parts that must follow in a
// user's message because this model takes no images in a result.
func (w *writer) results(results []wire.Result) (parts, following []string) {
	for _, r := range results {
		call := w.sent[r.CallID]
		fields := `"name":` + plain.JSON(call.name) + `,"response":` + responseOf(r)
		if call.id != "" {
			fields = `"id":` + plain.JSON(call.id) + "," + fields
		}
		switch images := imagesOf(r.Parts); {
		case len(images) == 0:
		case w.takesImageResults:
			fields += `,"parts":` + protocol.Array(images)
		default:
			following = append(append(following, textPart(fmt.Sprintf(textImagesOf, plain.JSON(call.name)))), images...)
		}
		parts = append(parts, `{"functionResponse":{`+fields+`}}`)
	}
	return parts, following
}

// responseOf returns a result's text as the object that Gemini wants. Text that
// is JSON stays a string, since Gemini gives keys such as "$ref" a meaning.
func responseOf(r wire.Result) string {
	if r.IsError {
		return `{"error":` + plain.JSON(r.Text()) + `}`
	}
	return `{"output":` + plain.JSON(r.Text()) + `}`
}

func content(role string, parts []string) string {
	return `{"role":"` + role + `","parts":` + protocol.Array(parts) + `}`
}

func partsOf(parts []catalog.Part) []string {
	var out []string
	for _, p := range parts {
		if p.IsImage() {
			out = append(out, imagePart(p))
		} else if p.Text != "" {
			out = append(out, textPart(p.Text))
		}
	}
	return out
}

func imagesOf(parts []catalog.Part) []string {
	var out []string
	for _, p := range parts {
		if p.IsImage() {
			out = append(out, imagePart(p))
		}
	}
	return out
}

func textPart(text string) string { return `{"text":` + plain.JSON(text) + `}` }

func imagePart(p catalog.Part) string {
	return `{"inlineData":{"mimeType":` + plain.JSON(p.MediaType) + `,"data":"` + base64.StdEncoding.EncodeToString(p.Data) + `"}}`
}
