package bindertest_test

import (
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testenv/testserver"
)

const claudeOnCloud = "/v1/projects/p/locations/global/publishers/anthropic/models/"

func TestCloudPathsNameTheModel(t *testing.T) {
	s := testserver.Start(t, sayOK, nil)
	_, body := accept(t, s, chat("", user).set(`"model":"gpt-4.1",`, "").at("/openai/deployments/mine/chat/completions?api-version=2024-10-21"))
	equal(t, "Azure's deployment", "mine", body.Get("model").Str)

	const version = `"anthropic_version":"vertex-2023-10-16",`
	onCloud := claude("", user).set(`"model":"claude-opus-5-5",`, version).at(claudeOnCloud + "claude-opus-5-5@default:rawPredict")
	_, body = accept(t, s, onCloud)
	equal(t, "Claude on Google Cloud", "claude-opus-5-5@default", body.Get("model").Str)
	refuse(t, s, onCloud.set(version, ""), "anthropic_version")
}

func TestCountingTokensDoesNotReachTheScript(t *testing.T) {
	onAnthropic := claude(tool("a"), user)
	counted := onAnthropic.set(`"max_tokens":100,`, "")
	onResponses, onGemini := responses(function("a"), user), gemini(declaration("a"), geminiUser)
	for _, c := range []struct{ count, send request }{
		{counted.at(anthropicPath + "/count_tokens?beta=true"), onAnthropic},
		{counted.at(claudeOnCloud + "count-tokens:rawPredict"), onAnthropic},
		{onResponses.at(responsesPath + "/input_tokens"), onResponses},
		{onGemini.at(strings.Replace(geminiPath, "generateContent", "countTokens", 1)), onGemini},
	} {
		s := testserver.Start(t, bindertest.Replies(bindertest.Say("Only once.")), nil)
		_, body := accept(t, s, c.count)
		x, _ := accept(t, s, c.send)
		equal(t, c.count.path, x.Usage.Input, int(body.Get("[input_tokens,totalTokens].0").Int()))
	}
}

func TestAllowedToolsNarrowThePromptAndKeepTheCache(t *testing.T) {
	const (
		onResponses = `"tool_choice":{"type":"allowed_tools","mode":"auto","tools":[{"type":"function","name":"b"}]}`
		onChat      = `"tool_choice":{"type":"allowed_tools","allowed_tools":{"mode":"auto","tools":[{"type":"function","function":{"name":"b"}}]}}`
	)
	for choice, r := range map[string]request{
		onResponses: responses(list(function("a"), function("b")), user, additional(function("late"))),
		onChat:      chat(list(chatTool("a"), chatTool("b")), user),
	} {
		s := testserver.Start(t, sayOK, nil)
		first, _ := accept(t, s, r)
		narrowed, _ := accept(t, s, r.plus(choice))
		equal(t, "callable", []string{"b"}, narrowed.Prompt.ToolNames())
		equal(t, "cached", first.Usage.Input, narrowed.Usage.CacheRead)
		none, _ := accept(t, s, r.plus(`"tool_choice":"none"`))
		equal(t, "callable with none", nil, none.Prompt.ToolNames())

		refuse(t, s, r.plus(choice).set(`"b"`, `"late"`), "not among the top-level tools")
		refuse(t, s, r.plus(choice).set(`"auto"`, `"none"`), "'auto' or 'required'")
		refuse(t, s, r.plus(strings.NewReplacer(onChat, onResponses, onResponses, onChat).Replace(choice)), "allowed_tools")
	}
}

func TestModelCallsOnlyAllowedTools(t *testing.T) {
	model := bindertest.NewModel(sayOK)
	tools := []catalog.Definition{{Name: "a", Schema: "{}"}, {Name: "b", Schema: "{}"}}
	_, err := model.Generate(t.Context(), &binder.Request{Tools: tools, Allowed: []string{"b"}})
	check(t, err)
	equal(t, "callable", []string{"b"}, model.Prompts()[0].ToolNames())
}

func TestAForcedToolMustBeDeclared(t *testing.T) {
	testRules(t, []rule{
		edit("Responses", responses(function("a"), user).plus(`"tool_choice":{"type":"function","name":"a"}`), `"a"`, `"z"`, "not found"),
		edit("Chat", chat(chatTool("a"), user).plus(`"tool_choice":{"type":"function","function":{"name":"a"}}`), `"a"`, `"z"`, "not found"),
		edit("Anthropic", claude(tool("a"), user).plus(`"tool_choice":{"type":"tool","name":"a"}`), `"a"`, `"z"`, "not found"),
	})
}

func TestResponsesAreStoredUnlessTheRequestSaysNo(t *testing.T) {
	s := testserver.Start(t, thinkAndCall, nil)
	_, body := accept(t, s, responses(function("a"), user).plus(`"store":false`))
	continued := responses(function("a"), functionOutput("c1")).plus(`"previous_response_id":` + body.Get("id").Raw)
	refuse(t, s, continued, "not found")

	_, body = accept(t, s, responses(function("a"), user))
	whole, _ := accept(t, s, responses(function("a"), user, functionCall("c1"), functionOutput("c1")))
	x, _ := accept(t, s, continued)
	equal(t, "after the previous response", whole.Prompt, x.Prompt)
	x, _ = accept(t, s, responses(function("a"), user,
		`{"type":"reasoning","summary":[],"id":`+body.Get("output.0.id").Raw+`}`,
		`{"type":"item_reference","id":`+body.Get("output.1.id").Raw+`}`, functionOutput("c1")))
	equal(t, "with references", whole.Prompt, x.Prompt)
}
