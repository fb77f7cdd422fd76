package openaiwire

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/protocol"
	"github.com/toolcrib/toolcrib/internal/protocol/chat"
)

// PrepareChat returns req with the tools, and any notices, that the model should
// now have. Send the result, and go on appending to your own messages, which it
// leaves as they are. loop.Model must come from [Chat].
func PrepareChat(ctx context.Context, loop binder.Loop, state *binder.State, req openai.ChatCompletionRequest) (openai.ChatCompletionRequest, error) {
	target, err := ownTarget(loop, chat.API, "Chat", req.Model)
	if err != nil {
		return req, err
	}
	if len(req.Tools)+len(req.Functions) > 0 { //nolint:staticcheck // refusing the deprecated field
		return req, errors.New("openaiwire: the request has tools of its own; put them in the catalog with FromFunctions, and pin those that are always needed")
	}
	codec := chat.New(target)
	prepared, modelErr := suitModel(codec, req)
	app, known, err := readChat(prepared)
	if err := errors.Join(modelErr, err); err != nil {
		return req, fmt.Errorf("openaiwire: %w", err)
	}
	plan, err := loop.Prepare(ctx, state, app.History)
	if err != nil {
		return req, err
	}
	body, err := codec.WriteOwnLoop(app, plan)
	if err == nil {
		prepared.Messages, err = known.decode(gjson.Get(body, "messages").Raw)
	}
	if err != nil {
		return req, fmt.Errorf("openaiwire: %w", err)
	}
	for _, tool := range gjson.Get(body, "tools").Array() {
		prepared.Tools = append(prepared.Tools, openai.Tool{Type: openai.ToolTypeFunction, Function: new(functionOf(tool.Get("function")))})
	}
	if prepared.ToolChoice = toolChoiceOf(body, req.ToolChoice); !gjson.Get(body, "parallel_tool_calls").Exists() {
		prepared.ParallelToolCalls = nil
	}
	return prepared, nil
}

// ExecuteChat runs the calls of the reply at the end of messages, and returns
// messages with their results appended. It repairs those calls in place: one
// with no ID or a repeated one gets an ID, and an argument that was renamed for
// the provider gets its name back. On an error, [binder.ErrPaused] included, it
// returns messages without results; see [binder.Loop.Execute].
func ExecuteChat(ctx context.Context, loop binder.Loop, state *binder.State, messages []openai.ChatCompletionMessage, decisions ...binder.Decision) ([]openai.ChatCompletionMessage, error) {
	if _, err := ownTarget(loop, chat.API, "Chat", ""); err != nil {
		return messages, err
	}
	app, known, err := readChat(openai.ChatCompletionRequest{Messages: messages})
	if err != nil {
		return messages, fmt.Errorf("openaiwire: %w", err)
	}
	at, calls := repairLastReply(app.History, state)
	for i, call := range calls {
		stored := &messages[at].ToolCalls[i]
		stored.ID, stored.Function.Arguments = call.ID, call.Arguments
	}
	results, err := loop.Execute(ctx, state, app.History, decisions...)
	if err != nil {
		return messages, err
	}
	answers, err := known.decode(chat.WriteResults(results))
	return append(messages, answers...), err
}

// readChat hands an app's request to the codec, which works on JSON.
func readChat(req openai.ChatCompletionRequest) (*protocol.AppRequest, knownMessages, error) {
	body, err := plain.Marshal(req)
	if err != nil {
		return nil, nil, err
	}
	known := make(knownMessages, len(req.Messages))
	for i, message := range gjson.Get(body, "messages").Array() {
		known[message.Raw] = &req.Messages[i]
	}
	app, err := chat.ReadRequest(body)
	return app, known, err
}

// knownMessages are an app's messages, by their JSON.
type knownMessages map[string]*openai.ChatCompletionMessage

// decode returns the messages of a JSON list. The codec leaves most as they were, and those need no decoding.
func (known knownMessages) decode(list string) (messages []openai.ChatCompletionMessage, _ error) {
	for _, item := range gjson.Parse(list).ForEach {
		message := known[item.Raw]
		if message == nil {
			message = new(openai.ChatCompletionMessage)
			if err := json.Unmarshal([]byte(item.Raw), message); err != nil {
				return nil, err
			}
		}
		messages = append(messages, *message)
	}
	return messages, nil
}
