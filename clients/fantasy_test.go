package clients

import (
	"context"
	"testing"

	"charm.land/fantasy"
	"charm.land/fantasy/providers/openai"

	"github.com/toolcrib/toolcrib/requesttools/transport"
)

func TestFantasy(t *testing.T) {
	prove(t, appends, func(a *app) string {
		provider, err := openai.New(
			openai.WithHTTPClient(transport.New(nil).Client()),
			openai.WithBaseURL(a.url), openai.WithAPIKey(apiKey),
		)
		a.check(err)
		model, err := provider.LanguageModel(a.Context(), "gpt-4.1")
		a.check(err)

		type input struct {
			ID string `json:"id"`
		}
		var tools []fantasy.AgentTool
		for _, d := range a.tools {
			tools = append(tools, fantasy.NewAgentTool(d.Name, d.Description, func(context.Context, input, fantasy.ToolCall) (fantasy.ToolResponse, error) {
				if !a.stream {
					a.hook(d.Name) // Without a stream, fantasy's apps ask for approval inside the tool.
				}
				return fantasy.NewTextResponse(a.run(d.Name)), nil
			}))
		}
		agent := fantasy.NewAgent(model, fantasy.WithTools(tools...))

		var result *fantasy.AgentResult
		if a.stream {
			result, err = agent.Stream(a.Context(), fantasy.AgentStreamCall{Prompt: question, OnToolCall: func(call fantasy.ToolCallContent) error {
				a.hook(call.ToolName)
				return nil
			}})
		} else {
			result, err = agent.Generate(a.Context(), fantasy.AgentCall{Prompt: question})
		}
		a.check(err)
		return result.Response.Content.Text()
	})
}
