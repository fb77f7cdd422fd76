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
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/protocol"
	"github.com/toolcrib/toolcrib/internal/protocol/responses"
)

// PrepareResponses is [PrepareChat] for the Responses API. req.Input is the
// app's whole history, with each reply's output items appended as they came.
// Store becomes false unless it is set. loop.Model must come from [Responses].
//
// On Azure, the app's client needs APIVersion 2025-03-01-preview or later.
func PrepareResponses(ctx context.Context, loop binder.Loop, state *binder.State, req openai.CreateResponseRequest) (openai.CreateResponseRequest, error) {
	app, _, err := readResponses(req)
	if err != nil {
		return req, fmt.Errorf("openaiwire: %w", err)
	}
	target, err := ownTarget(loop, responses.API, "Responses", req.Model)
	if err != nil {
		return req, err
	}
	loop.System = cmp.Or(req.Instructions, loop.System)
	plan, err := loop.Prepare(ctx, state, app.History)
	if err != nil {
		return req, err
	}
	body, err := responses.New(target).WriteOwnLoop(app, plan)
	if err != nil {
		return req, fmt.Errorf("openaiwire: %w", err)
	}
	req.Input = rawItems(protocol.Elements(gjson.Get(body, "input")))
	req.Instructions, req.Store = plan.System, cmp.Or(req.Store, new(false))
	req.Tools = slices.Clip(req.Tools)
	for _, written := range gjson.Get(body, `tools.#(type=="function")#`).Array() {
		function := functionOf(written)
		tool := openai.NewResponseFunctionTool(function)
		tool.Parameters["strict"] = function.Strict // the SDK leaves out false, and the API takes that for true
		req.Tools = append(req.Tools, tool)
	}
	if req.ToolChoice = toolChoiceOf(body, req.ToolChoice); !gjson.Get(body, "parallel_tool_calls").Exists() {
		req.ParallelToolCalls = nil
	}
	return req, nil
}

// ExecuteResponses is [ExecuteChat] for the Responses API. If the last reply
// has no calls, it returns input as it was.
func ExecuteResponses(ctx context.Context, loop binder.Loop, state *binder.State, input []any, decisions ...binder.Decision) ([]any, error) {
	if _, err := ownTarget(loop, responses.API, "Responses", ""); err != nil {
		return input, err
	}
	app, items, err := readResponses(openai.CreateResponseRequest{Input: input})
	if err != nil {
		return input, fmt.Errorf("openaiwire: %w", err)
	}
	_, calls := repairLastReply(app.History, state)
	repaired, err := responses.StoreCalls(items, calls)
	if err != nil {
		return input, fmt.Errorf("openaiwire: %w", err)
	}
	for i, item := range repaired {
		input[i] = json.RawMessage(item)
	}
	results, err := loop.Execute(ctx, state, app.History, decisions...)
	return append(input, rawItems(responses.WriteResults(results))...), err
}

// readResponses checks and reads an app's request. It also returns the items of its input.
func readResponses(req openai.CreateResponseRequest) (*protocol.AppRequest, []string, error) {
	items, inputErr := itemsOf(req.Input)
	req.Input = nil
	body, encodeErr := encode(req)
	var e protocol.Editor
	whole := e.Set(body, "input", protocol.Array(items))
	if err := errors.Join(inputErr, encodeErr, responses.CheckSettings(body), e.Err()); err != nil {
		return nil, nil, err
	}
	app, err := responses.ReadRequest(whole)
	return app, items, err
}

// itemsOf returns an app's input with its keys sorted, so that an item has the
// same bytes as a struct and as the map that it becomes when saved and loaded.
func itemsOf(input any) ([]string, error) {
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
	items := make([]string, len(list))
	for i, item := range list {
		if item["type"] == "additional_tools" {
			return nil, errors.New("the input declares tools; keep your own items, not those of a prepared request")
		}
		items[i] = plain.JSON(item)
	}
	return items, nil
}

func rawItems(items []string) []any {
	raw := make([]any, len(items))
	for i, item := range items {
		raw[i] = json.RawMessage(item)
	}
	return raw
}
