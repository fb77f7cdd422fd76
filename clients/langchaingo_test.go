package clients

import (
	"context"
	"testing"

	"github.com/tmc/langchaingo/agents"
	"github.com/tmc/langchaingo/callbacks"
	"github.com/tmc/langchaingo/chains"
	"github.com/tmc/langchaingo/llms/openai"
	"github.com/tmc/langchaingo/schema"
	"github.com/tmc/langchaingo/tools"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/requesttools/transport"
)

func TestLangChainGo(t *testing.T) {
	prove(t, appends, func(a *app) string {
		llm, err := openai.New(
			openai.WithHTTPClient(transport.New(nil).Client()),
			openai.WithBaseURL(a.url), openai.WithToken(apiKey), openai.WithModel("gpt-4.1"),
		)
		a.check(err)
		var all []tools.Tool
		for _, d := range a.tools {
			all = append(all, langChainTool{a, d})
		}
		hooks := agents.WithCallbacksHandler(langChainHooks{app: a})
		var options []chains.ChainCallOption
		if a.stream {
			options = append(options, chains.WithStreamingFunc(func(context.Context, []byte) error { return nil }))
		}
		answer, err := chains.Run(a.Context(), agents.NewExecutor(agents.NewOpenAIFunctionsAgent(llm, all), hooks), question, options...)
		a.check(err)
		return answer
	})
}

type langChainTool struct {
	app        *app
	definition catalog.Definition
}

func (t langChainTool) Name() string        { return t.definition.Name }
func (t langChainTool) Description() string { return t.definition.Description }

func (t langChainTool) Call(context.Context, string) (string, error) { return t.app.run(t.Name()), nil }

type langChainHooks struct {
	callbacks.SimpleHandler
	app *app
}

func (h langChainHooks) HandleAgentAction(_ context.Context, action schema.AgentAction) {
	h.app.hook(action.Tool)
}
