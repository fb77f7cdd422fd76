package suite_test

import (
	"testing"

	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/testserver"
)

func TestRulesOfHostedToolsAndPlatforms(t *testing.T) {
	inline := claude(tool("a"), user, from("system", define("b"))).withBeta(inlineBeta).plus(`"anthropic_version":"vertex-2023-10-16"`)
	const fetch = `{"type":"web_fetch_20250910","name":"web_fetch","url_sources":{"client_tool_results":{"type":"only","tools":[{"type":"tool_reference","name":"a"}]}}}`
	searching := gemini(declaration("a"), geminiUser).set(`"tools":[`, `"tools":[{"googleSearch":{}},`)
	shown := searching.plus(`"toolConfig":{"includeServerSideToolInvocations":true}`)
	testRules(t, []rule{
		{"inline tools on Vertex AI", inline.set(`"anthropic_version":"vertex-2023-10-16",`, ""), inline.at(claudeOnCloud + "claude-opus-5-5:rawPredict"), "only by reference"},
		{"a source of URLs that is not declared", claude(list(tool("a"), fetch), user), claude(list(tool("b"), fetch), user), "url_sources"},
		{"hosted tools beside functions", shown, searching, "include_server_side_tool_invocations"},
		{"that setting on Vertex AI", searching.at(cloudPath), shown.at(cloudPath), "Unknown name"},
	})
}

func TestOnlyItsTokenResumesATurn(t *testing.T) {
	// The schema that testserver checks against is older than resumption.
	s := bindertest.NewServer(always(bindertest.Reply{Text: "Half", Fault: bindertest.FaultPause}), nil)
	defer s.Close()
	enabled := func(token string, messages ...string) request {
		return claude("", messages...).withBeta("resumption-2026-10-08").plus(`"resumption":{"type":"enabled","token":` + token + `}`)
	}
	_, body := accept(t, s, enabled("null", user))
	token := body.Get("stop_details.resumption.token").Raw
	accept(t, s, enabled(token, user, assistant))
	for sent, want := range map[string]string{"null": "resumption_token_required", `"other"`: "resumption_token_invalid"} {
		_, body := post(t, s, enabled(sent, user, assistant))
		testkit.Equal(t, body.Get("error.details.error_code").Str, want)
	}
}

func TestAScriptSeesAndCallsFunctionsInNamespaces(t *testing.T) {
	namespace := func(name string, tools ...string) string {
		return `{"type":"namespace","name":"` + name + `","description":"Some tools.","tools":[` + list(tools...) + `]}`
	}
	s := testserver.Start(t, always(bindertest.Use("crm.a", "{}")), nil)
	crm := namespace("crm", function("a"), `{"defer_loading":true,`+function("b")[1:])
	x, body := accept(t, s, responses(crm, user, additional(namespace("mail", function("a")))))
	testkit.Equal(t, x.Prompt.ToolNames(), []string{"crm.a", "mail.a"})
	call := body.Get("output.0")
	testkit.Equal(t, call.Get("[namespace,name]").Raw, `["crm","a"]`)

	x, _ = accept(t, s, responses(crm, user, call.Raw, functionOutput(call.Get("call_id").Str)))
	testkit.Equal(t, x.Prompt.Messages[1].Calls[0].Name, "crm.a")
	refuse(t, s, responses(namespace("crm"), user), "at least one tool")
	refuse(t, s, responses(list(crm, crm), user), "unique")
}
