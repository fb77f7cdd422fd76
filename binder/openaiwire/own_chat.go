package openaiwire

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/sashabaranov/go-openai"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/calls"
	"github.com/toolcrib/toolcrib/internal/digest"
)

// appProvider marks the messages of a history that stand for an app's own.
const appProvider = "app"

// checkAPI makes sure that loop plans for the API that the app is about to call.
func checkAPI(loop binder.Loop, api, constructor string) error {
	if loop.Model == nil {
		return fmt.Errorf("openaiwire: set Loop.Model to openaiwire.%s(...), which decides how tool changes travel", constructor)
	}
	w, err := loop.Model.Wire()
	if err == nil && w.API != api {
		err = fmt.Errorf("openaiwire: Loop.Model is for the %s API; use openaiwire.%s", w.API, constructor)
	}
	return err
}

// PrepareChat returns req with the tools, and any notices, that the model should
// now have. Send the result, and go on appending to your own messages, which it
// leaves as they are. loop.Model must come from [Chat].
func PrepareChat(ctx context.Context, loop binder.Loop, state *binder.State, req openai.ChatCompletionRequest) (openai.ChatCompletionRequest, error) {
	if err := checkAPI(loop, apiChat, "Chat"); err != nil {
		return req, err
	}
	if len(req.Tools)+len(req.Functions) > 0 { //nolint:staticcheck // refusing the deprecated field
		return req, errors.New("openaiwire: the request has tools of its own; put them in the catalog with FromFunctions, and pin those that are always needed")
	}
	prepared, err := mendChatRequest(req)
	if err != nil {
		return req, fmt.Errorf("openaiwire: %w", err)
	}
	history := chatHistory(req.Messages)
	planned, err := loop.Prepare(ctx, state, history)
	if err != nil {
		return req, err
	}
	for _, d := range planned.Tools {
		prepared.Tools = append(prepared.Tools, openai.Tool{Type: openai.ToolTypeFunction, Function: &openai.FunctionDefinition{
			Name: d.Name, Description: d.Description, Parameters: json.RawMessage(d.Schema), Strict: d.Strict,
		}})
	}
	prepared.Messages = make([]openai.ChatCompletionMessage, 0, len(planned.Turns)+1)
	if planned.System != "" {
		prepared.Messages = append(prepared.Messages, openai.ChatCompletionMessage{Role: openai.ChatMessageRoleSystem, Content: planned.System})
	}
	for _, t := range planned.Turns {
		if i, err := strconv.Atoi(t.Native.Context); err == nil {
			prepared.Messages = append(prepared.Messages, replayable(req.Messages[i]))
		} else {
			prepared.Messages = append(prepared.Messages, chatMessages(t.Message, sameID)...)
		}
	}
	return prepared, nil
}

// ExecuteChat runs the calls of the reply at the end of messages, and returns
// messages with their results appended. It gives an ID, in place, to a call
// that has none or a repeated one. On an error, [binder.ErrPaused] included, it
// returns messages without results; see [binder.Loop.Execute].
func ExecuteChat(ctx context.Context, loop binder.Loop, state *binder.State, messages []openai.ChatCompletionMessage, decisions ...binder.Decision) ([]openai.ChatCompletionMessage, error) {
	if err := checkAPI(loop, apiChat, "Chat"); err != nil {
		return messages, err
	}
	last := len(messages) - 1
	for last > 0 && isSystem(messages[last].Role) {
		last--
	}
	taken := calls.IDs{}
	for i, m := range messages {
		for j, call := range m.ToolCalls {
			if id := taken.Claim(call.ID); id != call.ID && i == last {
				m.ToolCalls[j].ID = id
			}
		}
	}
	results, err := loop.Execute(ctx, state, chatHistory(messages), decisions...)
	return append(messages, chatMessages(binder.Message{Results: results}, sameID)...), err
}

func isSystem(role string) bool {
	return role == openai.ChatMessageRoleSystem || role == openai.ChatMessageRoleDeveloper
}

func sameID(id string) string { return id }

// chatHistory translates an app's messages one for one. Each notes its index.
func chatHistory(messages []openai.ChatCompletionMessage) []binder.Message {
	history := make([]binder.Message, len(messages))
	for i, from := range messages {
		var parts []catalog.Part
		if from.Content != "" {
			parts = append(parts, catalog.Text(from.Content))
		}
		rest := from.Name + from.ReasoningContent // what only the cache cares about
		for _, p := range from.MultiContent {
			if parts = append(parts, catalog.Text(p.Text)); p.ImageURL != nil {
				rest = digest.Of(rest, p.ImageURL.URL)
			}
		}
		m := binder.Message{Role: binder.RoleUser, Parts: parts}
		switch role := from.Role; {
		case role == openai.ChatMessageRoleAssistant:
			m.Role = binder.RoleAssistant
			for _, call := range from.ToolCalls {
				m.Calls = append(m.Calls, binder.Call{ID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments})
			}
		case role == openai.ChatMessageRoleTool:
			m = binder.Message{Role: binder.RoleTool, Results: []binder.Result{{CallID: from.ToolCallID, Parts: parts}}}
		case isSystem(role):
			m.Parts, rest = nil, rest+m.Text()
		}
		m.Native = binder.Native{Origin: appProvider, JSON: rest, Context: strconv.Itoa(i)}
		history[i] = m
	}
	return history
}

// replayable returns m without what would make a server refuse it, or the SDK leave a field out.
func replayable(m openai.ChatCompletionMessage) openai.ChatCompletionMessage {
	if m.Role == openai.ChatMessageRoleTool && m.Content == "" && len(m.MultiContent) == 0 {
		m.Content, m.MultiContent = textNoOutput, nil
	}
	m.ToolCalls = slices.Clone(m.ToolCalls)
	for i := range m.ToolCalls {
		call := &m.ToolCalls[i]
		call.Type = openai.ToolTypeFunction
		call.Function.Name, call.Function.Arguments = calls.Replayable(call.Function.Name, call.Function.Arguments)
	}
	return m
}
