package clients

import (
	"context"
	"testing"

	"github.com/cloudwego/eino-ext/components/model/openai"
	"github.com/cloudwego/eino/adk"
	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/components/tool/utils"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/schema"
	"github.com/eino-contrib/jsonschema"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/requesttools/transport"
)

func TestEino(t *testing.T) {
	prove(t, appends, func(a *app) string {
		modelConfig, agentConfig := einoConfigs(a, "gpt-4.1")
		modelConfig.HTTPClient = transport.New(nil).Client()
		addStandIn(a, agentConfig)
		return newEinoAgent(a, modelConfig, agentConfig).ask(question)
	})
}

// addStandIn keeps eino from ending the run when the model searches. UnknownToolsHandler would do that too, but its
// results are not among the run's events, and so are missing from a history that an app builds from those.
func addStandIn(a *app, agentConfig *adk.ChatModelAgentConfig) {
	standIn := transport.StandIn()
	search, err := utils.InferTool(standIn.Name, standIn.Description, func(ctx context.Context, _ struct{}) (string, error) {
		result, err := standIn.Handler(ctx, nil)
		return result.Parts[0].Text, err
	})
	agentConfig.ToolsConfig.Tools = append(agentConfig.ToolsConfig.Tools, search)
	a.check(err)
}

type einoTool struct {
	*app
	info *schema.ToolInfo
}

func (t einoTool) Info(context.Context) (*schema.ToolInfo, error) { return t.info, nil }

func (t einoTool) InvokableRun(context.Context, string, ...tool.Option) (string, error) {
	return t.run(t.info.Name), nil
}

func newEinoTool(a *app, d catalog.Definition) einoTool {
	parameters := new(jsonschema.Schema)
	a.decode(d.Schema, parameters)
	return einoTool{a, &schema.ToolInfo{Name: d.Name, Desc: d.Description, ParamsOneOf: schema.NewParamsOneOfByJSONSchema(parameters)}}
}

// einoConfigs returns an agent that sends all its tools, and has a hook before each call.
func einoConfigs(a *app, name string) (*openai.ChatModelConfig, *adk.ChatModelAgentConfig) {
	agent := &adk.ChatModelAgentConfig{Name: "agent", Description: "An agent."}
	for _, d := range a.tools {
		agent.ToolsConfig.Tools = append(agent.ToolsConfig.Tools, newEinoTool(a, d))
	}
	hook := func(next compose.InvokableToolEndpoint) compose.InvokableToolEndpoint {
		return func(ctx context.Context, input *compose.ToolInput) (*compose.ToolOutput, error) {
			a.hook(input.Name)
			return next(ctx, input)
		}
	}
	agent.ToolsConfig.ToolCallMiddlewares = []compose.ToolMiddleware{{Invokable: hook}}
	return &openai.ChatModelConfig{BaseURL: a.url, APIKey: apiKey, Model: name}, agent
}

// An einoAgent holds one conversation.
type einoAgent struct {
	*app
	runner  *adk.Runner
	history []*schema.Message
}

func newEinoAgent(a *app, modelConfig *openai.ChatModelConfig, config *adk.ChatModelAgentConfig) *einoAgent {
	var err error
	config.Model, err = openai.NewChatModel(a.Context(), modelConfig)
	a.check(err)
	agent, err := adk.NewChatModelAgent(a.Context(), config)
	a.check(err)
	return &einoAgent{app: a, runner: adk.NewRunner(a.Context(), adk.RunnerConfig{Agent: agent, EnableStreaming: a.stream})}
}

func (e *einoAgent) ask(text string) string {
	e.history = append(e.history, schema.UserMessage(text))
	events := e.runner.Run(e.Context(), e.history)
	for event, more := events.Next(); more; event, more = events.Next() {
		e.check(event.Err)
		message, _, err := adk.GetMessage(event)
		e.check(err)
		if message != nil {
			e.history = append(e.history, message)
		}
	}
	return e.history[len(e.history)-1].Content
}
