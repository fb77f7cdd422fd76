package loop_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/sashabaranov/go-openai"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/anthropicwire"
	"github.com/toolcrib/toolcrib/binder/openaiwire"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/testagent"
)

// canned is an HTTP client that answers at once, so that only our side is timed.
type canned func(request string) string

func (c canned) Do(req *http.Request) (*http.Response, error) {
	var tail strings.Builder
	if _, err := io.CopyN(io.Discard, req.Body, max(req.ContentLength-2000, 0)); err != nil {
		return nil, err
	}
	if _, err := io.Copy(&tail, req.Body); err != nil {
		return nil, err
	}
	header := http.Header{"Content-Type": {"application/json"}}
	return &http.Response{StatusCode: http.StatusOK, Header: header, Body: io.NopCloser(strings.NewReader(c(tail.String())))}, nil
}

// cannedModels call tool "a" when the user's last words are "use", and otherwise answer.
func cannedModels() []binder.Model {
	either := func(call, text string) canned {
		return func(request string) string {
			if strings.LastIndex(request, `"use"`) > max(strings.LastIndex(request, "Line"), strings.LastIndex(request, "timed")) {
				return call
			}
			return text
		}
	}
	responses, chat := openai.DefaultConfig(""), openai.DefaultConfig("")
	responses.HTTPClient = either(
		`{"output":[{"type":"function_call","call_id":"c","name":"a","arguments":"{}"}]}`,
		`{"output":[{"type":"message","role":"assistant","content":[{"type":"output_text","text":"Done."}]}]}`)
	chat.HTTPClient = either(
		`{"choices":[{"finish_reason":"tool_calls","message":{"tool_calls":[{"id":"c","type":"function","function":{"name":"a","arguments":"{}"}}]}}]}`,
		`{"choices":[{"finish_reason":"stop","message":{"content":"Done."}}]}`)
	claude := anthropic.NewClient(option.WithAPIKey("none"), option.WithHTTPClient(either(
		`{"stop_reason":"tool_use","content":[{"type":"tool_use","id":"c","name":"a","input":{}}]}`,
		`{"stop_reason":"end_turn","content":[{"type":"text","text":"Done."}]}`)))
	return []binder.Model{openaiwire.Responses(responses, "gpt-5.6", nil), openaiwire.Chat(chat, "local", nil), anthropicwire.New(claude, "claude-opus-5-5", nil)}
}

// longRig has a history of n messages, in which each result is 1 KB.
func longRig(b *testing.B, model binder.Model, n int) *rig {
	r := newRig(b)
	r.Model, r.OnEvent = model, nil
	r.Stock(toolFunc("a", func(context.Context) (string, error) { return strings.Repeat("Line of a tool's output.\n", 40), nil }))
	r.Pin("a")
	for range n / 4 {
		r.Tell("use")
	}
	testkit.Equal(b, len(r.Conv.Messages()), n+1)
	return r
}

func BenchmarkRequest(b *testing.B) {
	for _, model := range cannedModels() {
		wire, _ := model.Wire()
		for _, n := range []int{100, 1000} {
			b.Run(fmt.Sprintf("%s/messages=%d", wire.API, n), func(b *testing.B) {
				r := longRig(b, model, n)
				start := r.Conv
				for b.Loop() {
					r.Conv = start
					r.Tell("timed")
				}
			})
		}
	}
}

func BenchmarkOwnLoopRequest(b *testing.B) {
	for _, n := range []int{100, 1000} {
		var messages []openai.ChatCompletionMessage
		var input []any
		for i := range n / 2 {
			id, output := fmt.Sprint("c", i), strings.Repeat("Line of a tool's output.\n", 20)
			messages = append(messages,
				openai.ChatCompletionMessage{Role: "assistant", ToolCalls: []openai.ToolCall{{ID: id, Type: openai.ToolTypeFunction, Function: openai.FunctionCall{Name: "a", Arguments: "{}"}}}},
				openai.ChatCompletionMessage{Role: "tool", ToolCallID: id, Content: output})
			input = append(input,
				map[string]any{"type": "function_call", "call_id": id, "name": "a", "arguments": "{}"},
				openai.ResponseFunctionCallOutput{Type: "function_call_output", CallID: id, Output: output})
		}
		models, r := cannedModels(), newRig(b)
		var state binder.State
		b.Run(fmt.Sprint("responses/messages=", n), func(b *testing.B) {
			for r.Model = models[0]; b.Loop(); {
				if _, err := openaiwire.PrepareResponses(b.Context(), r.Loop, &state, openai.CreateResponseRequest{Input: input}); err != nil {
					b.Fatal(err)
				}
			}
		})
		b.Run(fmt.Sprint("chat/messages=", n), func(b *testing.B) {
			for r.Model = models[1]; b.Loop(); {
				if _, err := openaiwire.PrepareChat(b.Context(), r.Loop, &state, openai.ChatCompletionRequest{Messages: messages}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkSaveAndLoad(b *testing.B) {
	for _, n := range []int{100, 1000} {
		conv := longRig(b, cannedModels()[0], n).Conv
		data := testagent.Marshal(b, conv)
		b.Run(fmt.Sprint("save/messages=", n), func(b *testing.B) {
			for b.Loop() {
				testagent.Marshal(b, conv)
			}
		})
		b.Run(fmt.Sprint("load/messages=", n), func(b *testing.B) {
			for b.Loop() {
				if err := json.Unmarshal(data, new(binder.Conversation)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// BenchmarkGate checks, validates and runs one call.
func BenchmarkGate(b *testing.B) {
	for _, n := range []int{10, 100} {
		b.Run(fmt.Sprint("items=", n), func(b *testing.B) {
			r := newRig(b)
			r.OnEvent = nil
			r.Stock(catalog.Func("a", "", func(_ context.Context, in struct{ Items []struct{ SKU string } }) (int, error) {
				return len(in.Items), nil
			}))
			r.Pin("a")
			var prepared binder.State
			if _, err := r.Prepare(b.Context(), &prepared, nil); err != nil {
				b.Fatal(err)
			}
			arguments := `{"Items":[` + strings.Repeat(`{"SKU":"A-100"},`, n-1) + `{"SKU":"B-200"}]}`
			history := []binder.Message{{Role: binder.RoleAssistant, Calls: []binder.Call{{ID: "c", Name: "a", Arguments: arguments}}}}
			for b.Loop() {
				state := prepared
				if results, err := r.Execute(b.Context(), &state, history); err != nil || results[0].IsError {
					b.Fatal(results, err)
				}
			}
		})
	}
}
