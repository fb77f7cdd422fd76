package suite_test

import (
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/testserver"
)

const claudeOnCloud = "/v1/projects/p/locations/global/publishers/anthropic/models/"

func TestCloudPathsNameTheModel(t *testing.T) {
	s := testserver.Start(t, sayOK, nil)
	_, body := accept(t, s, chat("", user).set(`"model":"gpt-4.1",`, "").at("/openai/deployments/mine/chat/completions?api-version=2024-10-21"))
	testkit.Equal(t, body.Get("model").Str, "mine", "Azure's deployment")

	const version = `"anthropic_version":"vertex-2023-10-16",`
	onCloud := claude("", user).set(`"model":"claude-opus-5-5",`, version).at(claudeOnCloud + "claude-opus-5-5@default:rawPredict")
	_, body = accept(t, s, onCloud)
	testkit.Equal(t, body.Get("model").Str, "claude-opus-5-5@default", "Claude on Google Cloud")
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
		testkit.Equal(t, int(body.Get("[input_tokens,totalTokens].0").Int()), x.Usage.Input, c.count.path)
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
		testkit.Equal(t, narrowed.Prompt.ToolNames(), []string{"b"}, "callable")
		testkit.Equal(t, narrowed.Usage.CacheRead, first.Usage.Input, "cached")
		none, _ := accept(t, s, r.plus(`"tool_choice":"none"`))
		testkit.Equal(t, none.Prompt.ToolNames(), nil, "callable with none")

		refuse(t, s, r.plus(choice).set(`"b"`, `"late"`), "not among the top-level tools")
		refuse(t, s, r.plus(choice).set(`"auto"`, `"none"`), "'auto' or 'required'")
		refuse(t, s, r.plus(strings.NewReplacer(onChat, onResponses, onResponses, onChat).Replace(choice)), "allowed_tools")
	}
}

func TestModelCallsOnlyAllowedTools(t *testing.T) {
	model := bindertest.NewModel(sayOK)
	tools := []catalog.Definition{{Name: "a", Schema: "{}"}, {Name: "b", Schema: "{}"}}
	_, err := model.Generate(t.Context(), &binder.Request{Tools: tools, Allowed: []string{"b"}})
	testkit.Check(t, err)
	testkit.Equal(t, model.Prompts()[0].ToolNames(), []string{"b"}, "callable")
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
	testkit.Equal(t, x.Prompt, whole.Prompt, "after the previous response")
	x, _ = accept(t, s, responses(function("a"), user,
		`{"type":"reasoning","summary":[],"id":`+body.Get("output.0.id").Raw+`}`,
		`{"type":"item_reference","id":`+body.Get("output.1.id").Raw+`}`, functionOutput("c1")))
	testkit.Equal(t, x.Prompt, whole.Prompt, "with references")
}
