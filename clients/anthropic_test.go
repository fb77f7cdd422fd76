package clients

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/toolrunner"

	"github.com/toolcrib/toolcrib/requesttools/transport"
)

func TestAnthropicToolRunner(t *testing.T) {
	for mode, name := range map[string]anthropic.Model{"positional": "claude-opus-5-5", "deferred": "claude-sonnet-4-6"} {
		t.Run(mode, func(t *testing.T) {
			prove(t, keepsCache, func(a *app) string { return runAnthropic(a, name) })
		})
	}
}

func runAnthropic(a *app, name anthropic.Model) string {
	client := anthropic.NewClient(
		option.WithMiddleware(transport.New(nil).Middleware),
		option.WithBaseURL(a.url), option.WithAPIKey(apiKey),
	)
	var tools []anthropic.BetaTool
	for _, d := range a.tools {
		tool, err := toolrunner.NewBetaToolFromBytes(d.Name, d.Description, []byte(d.Schema),
			func(context.Context, json.RawMessage) (anthropic.BetaToolResultBlockParamContentUnion, error) {
				return anthropic.BetaToolResultBlockParamContentUnion{OfText: &anthropic.BetaTextBlockParam{Text: a.run(d.Name)}}, nil
			})
		a.check(err)
		tools = append(tools, tool)
	}
	request := anthropic.BetaMessageNewParams{
		Model: name, MaxTokens: 2048, CacheControl: anthropic.NewBetaCacheControlEphemeralParam(),
		Messages: []anthropic.BetaMessageParam{anthropic.NewBetaUserMessage(anthropic.NewBetaTextBlock(question))},
	}
	params := anthropic.BetaToolRunnerParams{BetaMessageNewParams: request, DisableThread: true}

	// The runner shows each reply before it runs the calls, which is where an app approves them.
	var answer string
	review := func(reply *anthropic.BetaMessage) {
		for _, block := range reply.Content {
			if answer = block.Text; block.Type == "tool_use" {
				a.hook(block.Name)
			}
		}
	}
	if !a.stream {
		for reply, err := range client.Beta.Messages.NewToolRunner(tools, params).All(a.Context()) {
			a.check(err)
			review(reply)
		}
		return answer
	}
	for events, err := range client.Beta.Messages.NewToolRunnerStreaming(tools, params).AllStreaming(a.Context()) {
		a.check(err)
		var reply anthropic.BetaMessage
		for event, err := range events {
			a.check(err)
			a.check(reply.Accumulate(event))
		}
		review(&reply)
	}
	return answer
}
