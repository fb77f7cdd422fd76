package clients

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"testing"

	"github.com/sashabaranov/go-openai"

	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/requesttools/transport"
)

func TestGoOpenAI(t *testing.T) {
	prove(t, appends, func(a *app) string { return runGoOpenAI(a, "gpt-4.1", question) })
}

// TestALiveModel needs a server for Chat Completions that takes any key, such as llama-server.
func TestALiveModel(t *testing.T) {
	url := os.Getenv("TOOLCRIB_MODEL_URL")
	if url == "" {
		t.Skip("set TOOLCRIB_MODEL_URL to a local model's base URL")
	}
	a := &app{T: t, url: url, stream: true, tools: appTools()}
	t.Log(runGoOpenAI(a, "local", "Refund order 7."))
	testkit.Equal(t, a.log, []string{"hook " + wantedTool, "run " + wantedTool}, "what the app did")
}

func runGoOpenAI(a *app, name, text string) string {
	config := openai.DefaultConfig(apiKey)
	config.BaseURL = a.url
	config.HTTPClient = transport.New(nil).Client()
	client := openai.NewClientWithConfig(config)

	request := openai.ChatCompletionRequest{Model: name, MaxCompletionTokens: 100, Messages: []openai.ChatCompletionMessage{{Role: "user", Content: text}}}
	for _, d := range a.tools {
		function := &openai.FunctionDefinition{Name: d.Name, Description: d.Description, Parameters: json.RawMessage(d.Schema)}
		request.Tools = append(request.Tools, openai.Tool{Type: openai.ToolTypeFunction, Function: function})
	}
	for range 4 {
		reply := goOpenAIReply(a, client, request)
		if len(reply.ToolCalls) == 0 {
			return reply.Content
		}
		request.Messages = append(request.Messages, reply)
		for _, call := range reply.ToolCalls {
			request.Messages = append(request.Messages, openai.ChatCompletionMessage{Role: "tool", ToolCallID: call.ID, Content: a.dispatch(call.Function.Name)})
		}
	}
	return "no answer"
}

func goOpenAIReply(a *app, client *openai.Client, request openai.ChatCompletionRequest) openai.ChatCompletionMessage {
	if !a.stream {
		response, err := client.CreateChatCompletion(a.Context(), request)
		a.check(err)
		return response.Choices[0].Message
	}
	stream, err := client.CreateChatCompletionStream(a.Context(), request)
	a.check(err)
	defer stream.Close()
	reply := openai.ChatCompletionMessage{Role: "assistant"}
	for {
		chunk, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return reply
		}
		a.check(err)
		for _, choice := range chunk.Choices {
			reply.Content += choice.Delta.Content
			for _, call := range choice.Delta.ToolCalls {
				if call.Index = nil; call.ID != "" {
					reply.ToolCalls = append(reply.ToolCalls, call)
				} else {
					reply.ToolCalls[len(reply.ToolCalls)-1].Function.Arguments += call.Function.Arguments
				}
			}
		}
	}
}
