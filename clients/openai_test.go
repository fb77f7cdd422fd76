package clients

import (
	"encoding/json"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/requesttools/transport"
)

func TestOpenAIChat(t *testing.T) {
	prove(t, appends, func(a *app) string {
		client := openai.NewClient(
			option.WithMiddleware(transport.New(nil).Middleware),
			option.WithBaseURL(a.url), option.WithAPIKey(apiKey),
		)
		params := openai.ChatCompletionNewParams{Model: "gpt-4.1", Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage(question)}}
		for _, d := range a.tools {
			function := openai.FunctionDefinitionParam{Name: d.Name, Description: openai.String(d.Description), Parameters: a.schemaOf(d)}
			params.Tools = append(params.Tools, openai.ChatCompletionFunctionTool(function))
		}
		for {
			reply := openAIChatReply(a, client, params)
			if len(reply.ToolCalls) == 0 {
				return reply.Content
			}
			params.Messages = append(params.Messages, reply.ToParam())
			for _, call := range reply.ToolCalls {
				params.Messages = append(params.Messages, openai.ToolMessage(a.dispatch(call.Function.Name), call.ID))
			}
		}
	})
}

func openAIChatReply(a *app, client openai.Client, params openai.ChatCompletionNewParams) openai.ChatCompletionMessage {
	if !a.stream {
		completion, err := client.Chat.Completions.New(a.Context(), params)
		a.check(err)
		return completion.Choices[0].Message
	}
	stream := client.Chat.Completions.NewStreaming(a.Context(), params)
	defer stream.Close()
	var whole openai.ChatCompletionAccumulator
	for stream.Next() {
		whole.AddChunk(stream.Current())
	}
	a.check(stream.Err())
	return whole.Choices[0].Message
}

func TestOpenAIResponses(t *testing.T) {
	prove(t, keepsCache, func(a *app) string {
		// This mode is the default only at api.openai.com.
		discovery := transport.New(&transport.Options{Mode: binder.ModePositional})
		client := openai.NewClient(option.WithHTTPClient(discovery.Client()), option.WithBaseURL(a.url), option.WithAPIKey(apiKey))
		params := responses.ResponseNewParams{Model: "gpt-5.6"}
		input := &params.Input.OfInputItemList
		*input = append(*input, responses.ResponseInputItemParamOfMessage(question, responses.EasyInputMessageRoleUser))
		for _, d := range a.tools {
			function := responses.FunctionToolParam{Name: d.Name, Description: openai.String(d.Description), Parameters: a.schemaOf(d), Strict: openai.Bool(false)}
			params.Tools = append(params.Tools, responses.ToolUnionParam{OfFunction: &function})
		}
		for {
			reply := openAIResponse(a, client, params)
			if text := reply.OutputText(); text != "" {
				return text
			}
			for _, item := range reply.Output {
				*input = append(*input, param.Override[responses.ResponseInputItemUnionParam](json.RawMessage(item.RawJSON())))
				if item.Type == "function_call" {
					result := map[string]string{"type": "function_call_output", "call_id": item.CallID, "output": a.dispatch(item.Name)}
					*input = append(*input, param.Override[responses.ResponseInputItemUnionParam](result))
				}
			}
		}
	})
}

func openAIResponse(a *app, client openai.Client, params responses.ResponseNewParams) (whole responses.Response) {
	if !a.stream {
		response, err := client.Responses.New(a.Context(), params)
		a.check(err)
		return *response
	}
	stream := client.Responses.NewStreaming(a.Context(), params)
	defer stream.Close()
	for stream.Next() {
		if event := stream.Current(); event.Type == "response.completed" {
			whole = event.Response
		}
	}
	a.check(stream.Err())
	return whole
}
