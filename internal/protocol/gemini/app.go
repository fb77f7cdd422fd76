package gemini

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/portable"
	"github.com/toolcrib/toolcrib/internal/protocol"
)

// Google's servers take every field in camel case or in snake case, and apps use both.
var (
	functionCall         = spellings{"functionCall", "function_call"}
	functionResponse     = spellings{"functionResponse", "function_response"}
	functionDeclarations = spellings{"functionDeclarations", "function_declarations"}
	jsonSchema           = spellings{"parametersJsonSchema", "parameters_json_schema"}
	toolConfig           = spellings{"toolConfig", "tool_config"}
	callingConfig        = spellings{"functionCallingConfig", "function_calling_config"}
	allowedNames         = spellings{"allowedFunctionNames", "allowed_function_names"}
	systemInstruction    = spellings{"systemInstruction", "system_instruction"}
	cachedContent        = spellings{"cachedContent", "cached_content"}
)

type spellings [2]string

// key returns the spelling that object uses.
func (s spellings) key(object gjson.Result) string {
	if object.Get(s[0]).Type != gjson.Null {
		return s[0]
	}
	return s[1]
}

// in returns the field of object.
func (s spellings) in(object gjson.Result) gjson.Result { return object.Get(s.key(object)) }

// ReadRequest reads a request that an app wrote. The model is named in the path, not in the body.
//
// Gemini's calls need no IDs, and may repeat them. Each call in the history gets one
// of its own, which its result has too. Those IDs are never written.
func ReadRequest(body string) (*protocol.AppRequest, error) {
	app, contents, err := protocol.SplitRequest(body, "contents")
	if err != nil {
		return nil, err
	}
	settings := gjson.Parse(app.Settings)
	switch {
	case protocol.IsSet(cachedContent.in(settings)):
		return nil, protocol.ErrServerHistory
	case !contents.IsArray():
		return nil, errors.New("the request has no list of contents")
	case protocol.IsSet(settings.Get("tools")):
		return nil, errors.New("the request's tools are not a list")
	}
	app.System = systemInstruction.in(settings).Raw
	for _, name := range allowedNames.in(callingConfig.in(toolConfig.in(settings))).Array() {
		app.Chosen = append(app.Chosen, name.Str)
	}
	h := historyReader{ids: portable.CallIDs{}, answered: map[string]bool{}}
	for _, content := range contents.ForEach {
		if !content.IsObject() {
			return nil, errors.New("one of the request's contents is not an object")
		}
		h.add(content)
	}
	h.endModelTurn()
	app.History = h.messages
	return app, nil
}

// A historyReader turns an app's contents into messages.
type historyReader struct {
	messages []wire.Message
	ids      portable.CallIDs
	// waiting has the IDs that we gave the calls of the model's latest turn, in order.
	// Each is listed under its call's name and ID, and under the name alone.
	waiting  map[sentCall][]string
	answered map[string]bool
	// turn is the model's turn so far, and turnJSON has its contents. An app that
	// streams may keep each event as a content of its own.
	turn     wire.Message
	turnJSON []string
}

func (h *historyReader) add(content gjson.Result) {
	parts := content.Get("parts").Array()
	if content.Get("role").Str == "model" {
		h.addModelParts(parts)
		h.turnJSON = append(h.turnJSON, content.Raw)
		return
	}
	h.endModelTurn()
	m := wire.Message{Role: wire.RoleUser, Native: wire.Native{Origin: protocol.AppOrigin, JSON: content.Raw}}
	for _, part := range parts {
		if result := functionResponse.in(part); result.IsObject() {
			m.Role, m.Results = wire.RoleTool, append(m.Results, h.result(result))
		} else {
			m.Parts = appendText(m.Parts, part)
		}
	}
	h.messages = append(h.messages, m)
}

func (h *historyReader) addModelParts(parts []gjson.Result) {
	if h.turnJSON == nil {
		h.waiting = map[sentCall][]string{}
	}
	for _, part := range parts {
		function := functionCall.in(part)
		if !function.IsObject() {
			h.turn.Parts = appendText(h.turn.Parts, part)
			continue
		}
		sent := sentCall{id: function.Get("id").Str, name: function.Get("name").Str}
		call := wire.Call{ID: h.ids.Claim(sent.id), Name: sent.name, Arguments: portable.Arguments(function.Get("args").Raw)}
		h.turn.Calls = append(h.turn.Calls, call)
		for _, key := range sent.keys() {
			h.waiting[key] = append(h.waiting[key], call.ID)
		}
	}
}

func (h *historyReader) endModelTurn() {
	if h.turnJSON == nil {
		return
	}
	h.turn.Role = wire.RoleAssistant
	h.turn.Native = wire.Native{Origin: protocol.AppOrigin, JSON: strings.Join(h.turnJSON, ",")}
	h.messages = append(h.messages, h.turn)
	h.turn, h.turnJSON = wire.Message{}, nil
}

func (h *historyReader) result(function gjson.Result) wire.Result {
	response := function.Get("response")
	return wire.Result{
		CallID:  h.pair(sentCall{id: function.Get("id").Str, name: function.Get("name").Str}),
		Parts:   []catalog.Part{catalog.Text(response.Raw)},
		IsError: response.Get("error").Exists(),
	}
}

// pair returns our ID for the call that a result answers: the first waiting call of
// its name and ID, or else the first of its name. A result without a call gets a new ID.
func (h *historyReader) pair(result sentCall) string {
	for _, key := range result.keys() {
		for len(h.waiting[key]) > 0 {
			id := h.waiting[key][0]
			h.waiting[key] = h.waiting[key][1:]
			if !h.answered[id] {
				h.answered[id] = true
				return id
			}
		}
	}
	return h.ids.Claim("")
}

// keys returns where to look for a call in [historyReader.waiting], the closest match first.
func (c sentCall) keys() []sentCall { return []sentCall{c, {name: c.name}} }

func appendText(parts []catalog.Part, part gjson.Result) []catalog.Part {
	if text := part.Get("text").Str; text != "" && !part.Get("thought").Bool() {
		return append(parts, catalog.Text(text))
	}
	return parts
}

// ReplaceResult implements [protocol.Rewriter].
func (c *Codec) ReplaceResult(m wire.Message, r wire.Result) (wire.Message, error) {
	var edit protocol.Editor
	var parts []string
	results := m.Results // those whose parts are still to come
	for _, part := range gjson.Get(m.Native.JSON, "parts").Array() {
		raw := part.Raw
		if len(results) > 0 && functionResponse.in(part).IsObject() {
			if key := functionResponse.key(part); results[0].CallID == r.CallID {
				raw = edit.Set(edit.Delete(raw, key+".parts"), key+".response", responseOf(r))
			}
			results = results[1:]
		}
		parts = append(parts, raw)
	}
	native := edit.Set(m.Native.JSON, "parts", protocol.Array(parts))
	if err := edit.Err(); err != nil {
		return m, err
	}
	return protocol.WithResult(m, r, native)
}

// Rewrite implements [protocol.Rewriter].
func (c *Codec) Rewrite(app *protocol.AppRequest, tools *protocol.AppTools, plan *wire.Request) (protocol.Rewritten, error) {
	w := writer{Codec: c, appTools: tools}
	body := w.request(app.Settings, tools.Kept(), plan)
	if err := w.Err(); err != nil {
		return protocol.Rewritten{}, fmt.Errorf("writing the request: %w", err)
	}
	return protocol.Rewritten{Body: body}, nil
}
