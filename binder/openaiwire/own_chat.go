package openaiwire

import (
	"context"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/protocol/chat"
)

// PrepareChat returns req with the tools, and any notices, that the model should
// now have. Send the result, and go on appending to your own messages, which it
// leaves as they are. loop.Model must come from [Chat].
//
// go-openai's Chat types drop some fields, such as Gemini's signatures, so PrepareChat closes an unsigned Gemini 3 step
// with a short user message. It also applies DeepSeek's and Mistral's rules.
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
	prepared.Messages = nil
	settings, settingsErr := plain.Marshal(prepared)
	history, known, err := readChat(req.Messages)
	if err := errors.Join(modelErr, settingsErr, err); err != nil {
		return req, fmt.Errorf("openaiwire: %w", err)
	}
	plan, err := loop.Prepare(ctx, state, history)
	if err != nil {
		return req, err
	}
	body, messages, err := codec.WriteOwnLoop(settings, plan)
	if err == nil {
		prepared.Messages, err = known.decode(messages)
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
	history, known, err := readChat(messages)
	if err != nil {
		return messages, fmt.Errorf("openaiwire: %w", err)
	}
	at, calls := repairLastReply(history, state)
	for i, call := range calls {
		stored := &messages[at].ToolCalls[i]
		stored.ID, stored.Function.Arguments = call.ID, call.Arguments
	}
	results, err := loop.Execute(ctx, state, history, decisions...)
	if err != nil {
		return messages, err
	}
	answers, err := known.decode(chat.WriteResults(results))
	return append(messages, answers...), err
}

// readChat hands an app's messages to the codec, which works on JSON. It encodes
// each by itself, because to encode the list would scan every one a second time.
func readChat(messages []openai.ChatCompletionMessage) ([]binder.Message, knownMessages, error) {
	history, known := make([]binder.Message, len(messages)), make(knownMessages, len(messages))
	for i := range messages {
		encoded, err := messages[i].MarshalJSON()
		if err != nil {
			return nil, nil, err
		}
		history[i] = readMessage(&messages[i], string(encoded))
		known[history[i].Native.JSON] = &messages[i]
	}
	return history, known, nil
}

// readMessage returns what the codec would read from a message's JSON, and a test holds the two together. It takes
// the fields from m, which spares the parsing, unless m has parts or invalid UTF-8, which encoding changes.
func readMessage(m *openai.ChatCompletionMessage, encoded string) binder.Message {
	verbatim := m.MultiContent == nil && utf8.ValidString(m.Content) && utf8.ValidString(m.ToolCallID)
	var calls []binder.Call
	for _, call := range m.ToolCalls {
		c := binder.Call{ID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments}
		verbatim = verbatim && utf8.ValidString(c.ID) && utf8.ValidString(c.Name) && utf8.ValidString(c.Arguments)
		calls = append(calls, c)
	}
	if !verbatim {
		return chat.ReadMessage(gjson.Parse(encoded))
	}
	var parts []catalog.Part
	if m.Content != "" {
		parts = append(parts, catalog.Text(m.Content))
	}
	return chat.AppMessage(encoded, m.Role, m.ToolCallID, parts, calls)
}

// knownMessages are an app's messages, by their JSON.
type knownMessages map[string]*openai.ChatCompletionMessage

// decode returns the messages with this JSON. The codec leaves most as they were, and those need no decoding.
func (known knownMessages) decode(list []string) ([]openai.ChatCompletionMessage, error) {
	messages := make([]openai.ChatCompletionMessage, len(list))
	for i, encoded := range list {
		if message := known[encoded]; message != nil {
			messages[i] = *message
		} else if err := messages[i].UnmarshalJSON([]byte(encoded)); err != nil {
			return nil, err
		}
	}
	return messages, nil
}
