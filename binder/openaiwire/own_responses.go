package openaiwire

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/calls"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/wire"
)

// PrepareResponses is [PrepareChat] for the Responses API. req.Input is the
// app's whole history, with each reply's output items appended as they came.
// Store becomes false unless it is set. loop.Model must come from [Responses].
func PrepareResponses(ctx context.Context, loop binder.Loop, state *binder.State, req openai.CreateResponseRequest) (openai.CreateResponseRequest, error) {
	settings := req
	settings.Input = nil
	body, err := plain.Marshal(settings)
	items, inputErr := itemsOf(req.Input)
	if err := errors.Join(err, inputErr, checkResponsesBody(body)); err != nil {
		return req, fmt.Errorf("openaiwire: %w", err)
	}
	if err := checkAPI(loop, apiResponses, "Responses"); err != nil {
		return req, err
	}
	loop.System = cmp.Or(req.Instructions, loop.System)
	planned, err := loop.Prepare(ctx, state, responsesHistory(items))
	if err != nil {
		return req, err
	}
	for i, t := range planned.Turns {
		planned.Turns[i].Calls = slices.Clone(t.Calls)
		for j, call := range t.Calls {
			call.Name, call.Arguments = calls.Replayable(call.Name, call.Arguments)
			planned.Turns[i].Calls[j] = call
		}
	}
	req.Input, req.Instructions, req.Store = rawItems(inputItems(planned.Turns, appProvider)), planned.System, cmp.Or(req.Store, new(false))
	req.Tools = slices.Clip(req.Tools)
	for _, d := range planned.Tools {
		tool := openai.NewResponseFunctionTool(openai.FunctionDefinition{Name: d.Name, Description: d.Description, Parameters: json.RawMessage(d.Schema)})
		tool.Parameters["strict"] = d.Strict
		req.Tools = append(req.Tools, tool)
	}
	return req, nil
}

// ExecuteResponses is [ExecuteChat] for the Responses API. If the last reply
// has no calls, it returns input as it was.
func ExecuteResponses(ctx context.Context, loop binder.Loop, state *binder.State, input []any, decisions ...binder.Decision) ([]any, error) {
	if err := checkAPI(loop, apiResponses, "Responses"); err != nil {
		return input, err
	}
	items, err := itemsOf(input)
	if err != nil {
		return input, fmt.Errorf("openaiwire: %w", err)
	}
	last := len(items)
	for last > 0 && isSystem(items[last-1].Get("role").Str) {
		last--
	}
	for last > 0 && roleOf(items[last-1]) == binder.RoleAssistant {
		last--
	}
	taken := calls.IDs{}
	for i, item := range items {
		if item.Get("type").Str != "function_call" {
			continue
		}
		given := item.Get("call_id").Str
		if id := responsesID(taken.Claim(given)); id != given && i >= last {
			raw := wire.SetString(item.Raw, "call_id", id)
			items[i], input[i] = gjson.Parse(raw), json.RawMessage(raw)
		}
	}
	results, err := loop.Execute(ctx, state, responsesHistory(items), decisions...)
	return append(input, rawItems(outputItems(results))...), err
}

func rawItems(items []string) []any {
	raw := make([]any, len(items))
	for i, item := range items {
		raw[i] = json.RawMessage(item)
	}
	return raw
}

// itemsOf returns an app's input with its keys sorted, so that an item has the
// same bytes as a struct and as the map that it becomes when saved and loaded.
func itemsOf(input any) ([]gjson.Result, error) {
	if text, ok := input.(string); ok {
		input = []openai.ResponseInputMessage{{Role: openai.ChatMessageRoleUser, Content: text}}
	}
	text, err := plain.Marshal(input)
	if err != nil {
		return nil, err
	}
	dec := json.NewDecoder(strings.NewReader(text))
	dec.UseNumber()
	var list []map[string]any
	if err := dec.Decode(&list); err != nil {
		return nil, errors.New("the input is neither a string nor a list of items")
	}
	items := make([]gjson.Result, len(list))
	for i, item := range list {
		if item["type"] == "additional_tools" {
			return nil, errors.New("the input declares tools; keep your own items, not those of a prepared request")
		}
		items[i] = gjson.Parse(plain.JSON(item))
	}
	return items, nil
}

func roleOf(item gjson.Result) binder.Role {
	switch role := item.Get("role").Str; {
	case item.Get("type").Str == "function_call_output":
		return binder.RoleTool
	case role != "" && role != openai.ChatMessageRoleAssistant:
		return binder.RoleUser
	}
	return binder.RoleAssistant
}

// responsesHistory translates an app's items: a reply's become one message, and any other its own.
func responsesHistory(items []gjson.Result) []binder.Message {
	var history []binder.Message
	for len(items) > 0 {
		item, n := items[0], 1
		m := binder.Message{Role: roleOf(item), Native: binder.Native{JSON: "[" + item.Raw + "]"}}
		switch {
		case m.Role == binder.RoleAssistant:
			for n < len(items) && roleOf(items[n]) == binder.RoleAssistant {
				n++
			}
			m = replyOf(items[:n])
		case m.Role == binder.RoleTool:
			m.Results = []binder.Result{{CallID: item.Get("call_id").Str, Parts: []catalog.Part{catalog.Text(contentText(item.Get("output")))}}}
		case item.Get("role").Str == openai.ChatMessageRoleUser:
			m.Parts = []catalog.Part{catalog.Text(contentText(item.Get("content")))}
		}
		m.Native.Origin = appProvider
		history, items = append(history, m), items[n:]
	}
	return history
}
