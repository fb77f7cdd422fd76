package suite_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/testserver"
)

// A rule pairs a request that is refused with a close one that is accepted.
type rule struct {
	name      string
	good, bad request
	want      string
}

// edit makes a rule whose bad request is one edit away from the good one.
func edit(name string, good request, old, replacement, want string) rule {
	return rule{name, good, good.set(old, replacement), want}
}

func testRules(t *testing.T, rules []rule) {
	for _, r := range rules {
		t.Run(r.name, func(t *testing.T) {
			s := testserver.Start(t, sayOK, nil)
			accept(t, s, r.good)
			refuse(t, s, r.bad, r.want)
		})
	}
}

// commonRules hold on every wire. The request declares a and b, and answers calls c1 and c2.
func commonRules(r request) []rule {
	const schema = `{"type":"object"}`
	return []rule{
		edit("broken JSON", r, `"model"`, `model`, "not valid JSON"),
		edit("no model", r, `"model"`, `"other"`, "model"),
		edit("dotted name", r, `"b"`, `"b.c"`, "does not match"),
		edit("long name", r, `"b"`, `"`+strings.Repeat("b", 129)+`"`, "does not match"),
		edit("duplicate tool", r, `"b"`, `"a"`, "declared twice"),
		edit("no root type", r, schema, `{}`, "type 'object'"),
		edit("root oneOf", r, schema, `{"type":"object","oneOf":[{}]}`, "oneOf"),
		edit("root anyOf", r, schema, `{"type":"object","anyOf":[{}]}`, "anyOf"),
		edit("root allOf", r, schema, `{"type":"object","allOf":[{}]}`, "allOf"),
		edit("duplicate call id", r, `"c2"`, `"c1"`, "used twice"),
		edit("empty call id", r, `"c1"`, `""`, "call id"),
		edit("result without a call", r, `"c1"`, `"c3"`, "no tool call awaits"),
		edit("unknown role", r, `"user"`, `"robot"`, "invalid role"),
	}
}

func responsesRules() []rule {
	loop := responses(list(function("a"), function("b")), user,
		functionCall("c1"), functionCall("c2"), functionOutput("c1"), functionOutput("c2"), additional(function("c")))
	foreign := responses("", user, additional(function("a")), functionCall("c1"), functionOutput("c1"))
	return append(commonRules(loop),
		edit("call without a result", loop, list(functionOutput("c2"), additional(function("c"))), user, "no tool result"),
		edit("second result", loop, functionOutput("c2"), functionOutput("c1"), "no tool call awaits"),
		edit("tools amid results", loop, functionOutput("c2"), list(additional(function("d")), functionOutput("c2")), "no tool result"),
		edit("tools from the user", loop, `"developer"`, `"user"`, "role 'developer'"),
		edit("duplicate in an item", loop, function("c"), list(function("c"), function("c")), "declared twice"),
		edit("long name in an item", loop, `"c"`, `"`+strings.Repeat("c", 65)+`"`, "{1,64}"),
		edit("long call id", loop, `"c1"`, `"`+strings.Repeat("c", 65)+`"`, "1 to 64"),
		edit("no output", loop, `,"output":"done"`, ``, ".output"),
		edit("no content", loop, `,"content":"Hello there."`, ``, ".content"),
		edit("object arguments", loop, `"{}"`, `{}`, "expected a string"),
		edit("output-only field", loop, `"call_id"`, `"created_by":"x","call_id"`, "created_by"),
		rule{"no input", loop, responses(""), "'input'"},
		rule{"stored response", loop, loop.plus(`"previous_response_id":"resp_1"`), "not found"},
		rule{"foreign call without a namespace on an older model", foreign, foreign.model("gpt-5.5"), "Missing namespace"},
	)
}

func chatRules() []rule {
	loop := chat(list(chatTool("a"), chatTool("b")), user, chatCalls("c1", "c2"), chatResult("c1"), chatResult("c2"))
	deepSeek := loop.model("deepseek-v4-flash").set(`"tool_calls"`, `"reasoning_content":"","tool_calls"`)
	const skip = `"extra_content":{"google":{"thought_signature":"skip_thought_signature_validator"}},`
	gemini := loop.model("gemini-3-pro").set(`"id"`, skip+`"id"`)
	noEffort := `"reasoning_effort":"none"`
	return append(commonRules(loop),
		edit("call without a result", loop, ","+chatResult("c2"), "", "no tool result"),
		edit("message amid results", loop, chatResult("c2"), list(user, chatResult("c2")), "no tool result"),
		edit("65 characters in a name", loop, `"b"`, `"`+strings.Repeat("b", 65)+`"`, "{1,64}"),
		edit("empty arguments", loop, `"{}"`, `""`, "valid JSON"),
		edit("cut arguments", loop, `"{}"`, `"{"`, "valid JSON"),
		edit("object arguments", loop, `"{}"`, `{}`, "valid JSON"),
		edit("result without content", loop, `,"content":"done"`, "", ".content"),
		edit("image in a result", loop, `"done"`, `[{"type":"image_url","image_url":{"url":"data:,"}}]`, "only text"),
		edit("empty assistant message", chat("", user, assistant, user), `"Hello to you."`, "null", ".content"),
		edit("empty list of calls", chat("", user, assistant, user), `"Hello to you."`, `"","tool_calls":[]`, "empty array"),
		edit("DeepSeek without reasoning", deepSeek, `"reasoning_content":"",`, "", "reasoning_content"),
		edit("Gemini 3 with an altered signature", gemini, "skip_", "", "Corrupted"),
		rule{"Gemini 3 without a signature", loop.model("gemini-2.5-pro"), loop.model("gemini-3-pro"), "thought_signature"},
		edit("Gemini 3 without a signature since the user spoke", loop.model("gemini-3-pro").set(chatResult("c2"), list(chatResult("c2"), user)), ","+user, "", "thought_signature"),
		rule{"129 tools", chat(repeat(128, chatTool), user), chat(repeat(129, chatTool), user), "at most 128"},
		rule{"tools with default reasoning", loop.model("gpt-6-sol").plus(noEffort), loop.model("gpt-6-sol"), "reasoning_effort"},
		rule{"tools with reasoning", loop.model("gpt-5.6"), loop.model("gpt-5.6").plus(`"reasoning_effort":"low"`), "reasoning_effort"},
		rule{"stream options without a stream", loop, loop.plus(`"stream_options":{"include_usage":true}`), "stream_options"},
		rule{"no messages", loop, chat(""), "'messages'"},
	)
}

func anthropicRules() []rule {
	calls, first, second := from("assistant", toolUse("c1"), toolUse("c2")), toolResult("c1", text("done")), toolResult("c2", text("done"))
	results, adds := from("user", first, second), from("system", define("c"))
	loop := claude(list(tool("a"), tool("b")), user, calls, results)
	inline := claude(tool("a"), user, adds, assistant, user)
	removal := claude(tool("a"), user, from("system", change("removal", "a")))
	search := claude(list(tool("a"), deferred("b")), user, from("assistant", toolUse("c1")), from("user", toolResult("c1", reference("b")), text("Found.")))
	four := claude("", from("user", repeat(4, func(s string) string { return marked(text(s)) })))
	const olderBeta = "mid-conversation-tool-changes-2026-07-01"
	return append(commonRules(loop),
		edit("no max_tokens", loop, `"max_tokens":100,`, "", "max_tokens"),
		edit("illegal call id", loop, `"c1"`, `"c:1"`, "does not match"),
		edit("call without a result", loop, ","+second, "", "no tool result"),
		edit("result a turn late", loop, results, list(from("user", first), assistant, from("user", second)), "no tool result"),
		edit("text before results", loop, first, list(text("Here."), first), "no tool result"),
		edit("input that is no object", loop, `"input":{}`, `"input":"{}"`, "should be an object"),
		edit("empty error", loop, `"content":[`+text("done")+`]`, `"is_error":true`, "is_error"),
		edit("empty text in a result", loop, text("done"), text(""), "non-whitespace"),
		edit("blank text", loop, user, from("user", text(" ")), "non-whitespace"),
		edit("empty content", inline, assistant, from("assistant"), "non-empty content"),
		edit("change before a result", loop, results, list(adds, results), "directly follow a user"),
		edit("change amid results", loop, results, list(from("user", first), adds), "no tool result"),
		edit("system message first", inline, list(user, adds), adds, "directly follow a user"),
		edit("system message after the assistant", inline, list(adds, assistant), list(assistant, adds, assistant), "directly follow a user"),
		edit("system message between users", inline, list(adds, assistant), adds, "must be last"),
		edit("change in a user message", inline, `"system"`, `"user"`, "only allowed"),
		edit("change with clear_at", inline, `"system"`, `"system","clear_at":"never"`, "clear_at"),
		edit("bad inline definition", inline, `"c"`, `"c.d"`, "does not match"),
		edit("removal of an unknown tool", removal, change("removal", "a"), change("removal", "z"), "not found"),
		edit("addition of an unknown tool", removal, change("removal", "a"), change("addition", "z"), "not found"),
		edit("unresolved reference", search, ","+deferred("b"), "", "not found"),
		edit("reference beside text", search, reference("b"), list(reference("b"), text("Found.")), "cannot be mixed"),
		edit("all tools deferred", search, tool("a"), deferred("a"), "All tools cannot be deferred"),
		edit("marker on a deferred tool", search, deferred("b"), marked(deferred("b")), "cannot have cache_control"),
		edit("too many deferred tools", search, deferred("b"), list(deferred("b"), repeat(10_000, deferred)), "At most 10000"),
		rule{"five breakpoints", four, four.plus(marker), "Found 5"},
		rule{"no beta header", removal.withBeta("other, " + olderBeta), removal.withBeta(""), "anthropic-beta"},
		rule{"definition under the older beta", inline, inline.withBeta(olderBeta), inlineBeta},
		rule{"inline tools on Sonnet 5", inline.model("claude-sonnet-5-5"), inline.model("claude-sonnet-5"), "does not support"},
		rule{"inline tools on Haiku 4.5", inline.model("claude-haiku-5-5"), inline.model("claude-haiku-4-5-20251001"), "does not support"},
		rule{"inline tools on Opus 4.7", inline.model("claude-opus-4-8"), inline.model("claude-opus-4-7"), "does not support"},
		rule{"deferred tools before 4.5", search.model("claude-sonnet-4-5"), search.model("claude-sonnet-4-20250514"), "defer_loading"},
		rule{"no messages", loop, claude(""), "at least one message"},
	)
}

func TestResponsesRulesBite(t *testing.T) { testRules(t, responsesRules()) }
func TestChatRulesBite(t *testing.T)      { testRules(t, chatRules()) }
func TestAnthropicRulesBite(t *testing.T) { testRules(t, anthropicRules()) }

func TestErrorsHaveTheProvidersShape(t *testing.T) {
	s := testserver.Start(t, sayOK, nil)
	const fields = "[type,error.type,error.code,error.details.error_code]"
	_, body := post(t, s, claude(tool("a"), user, from("system", change("removal", "z"))))
	testkit.Equal(t, body.Get(fields).Raw, `["error","invalid_request_error","tool_reference_unresolved"]`, "Anthropic")
	_, body = post(t, s, chat(repeat(129, chatTool), user))
	testkit.Equal(t, body.Get(fields).Raw, `["invalid_request_error","array_above_max_length"]`, "OpenAI")
	x, _ := post(t, s, request{path: "/v1/embeddings", body: "{}"})
	testkit.Equal(t, x.Status, http.StatusNotFound, "unknown path")
	x, _ = post(t, s, request{path: anthropicPath, body: strings.Repeat(" ", 32<<20+1)})
	testkit.Equal(t, x.Status, http.StatusRequestEntityTooLarge, "large body")
}

func thinkAndCall(bindertest.Prompt) bindertest.Reply {
	return bindertest.Reply{Think: true, Calls: []bindertest.Call{{ID: "c1", Name: "a", Arguments: "{}"}}}
}

func TestResponsesItemsMustBeReplayedWhole(t *testing.T) {
	maker, other := testserver.Start(t, thinkAndCall, nil), testserver.Start(t, sayOK, nil)
	_, body := accept(t, maker, responses("", user, additional(function("a"))))
	reasoning, call := body.Get("output.0"), body.Get("output.1")
	replay := responses("", user, additional(function("a")), reasoning.Raw, call.Raw, functionOutput("c1"))
	dropped := replay.set(`"namespace":"a",`, "")

	accept(t, other, replay)
	accept(t, other, replay.set(reasoning.Raw+",", ""))
	refuse(t, other, dropped, "Missing namespace")
	refuse(t, maker, dropped.set(`"id":`+call.Get("id").Raw+",", ""), "Missing namespace")
	refuse(t, other, replay.set(reasoning.Get("encrypted_content").Str, "foreign"), "could not be verified")
	refuse(t, other, replay.set("Working", "Altered"), "could not be verified")
	refuse(t, other, replay.set(reasoning.Get("encrypted_content").Raw, "null"), "not found")
	refuse(t, other, replay.set(reasoning.Raw, list(reasoning.Raw, user)), "required following item")
}

func TestGeminiSignatureVerifiesOnAnotherServer(t *testing.T) {
	_, body := accept(t, testserver.Start(t, thinkAndCall, nil), chat(chatTool("a"), user).model("gemini-3-pro"))
	accept(t, testserver.Start(t, sayOK, nil), chat(chatTool("a"), user, body.Get("choices.0.message").Raw, chatResult("c1")).model("gemini-3-pro"))
}

func TestThinkingIsBoundToWhatCameBefore(t *testing.T) {
	const system = `"system":"Be brief."`
	tools, results := list(tool("a"), deferred("b"), deferred("c")), from("user", toolResult("c1", text("done")))
	adds := from("system", change("addition", "b"))
	_, body := accept(t, testserver.Start(t, thinkAndCall, nil), claude(tools, user, adds).plus(system))
	thinking := body.Get("content.0").Raw
	replay := claude(tools, user, adds, from("assistant", thinking, toolUse("c1")), results).plus(system)
	s := testserver.Start(t, sayOK, nil)

	for name, r := range map[string]request{
		"unchanged":             replay,
		"a marker":              replay.set(user, from("user", marked(text("Hello there.")))),
		"another deferred tool": replay.set(deferred("c"), deferred("d")),
		"a later change":        replay.set(results, list(results, from("system", define("e")))),
		"tool choice":           replay.plus(`"tool_choice":{"type":"none"}`),
	} {
		t.Run("survives "+name, func(t *testing.T) { accept(t, s, r) })
	}
	for name, r := range map[string]request{
		"system text":       replay.set("Be brief.", "Be long."),
		"tools":             replay.set(tool("a"), list(tool("a"), tool("z"))),
		"a referenced tool": replay.set(deferred("b"), strings.Replace(deferred("b"), "Does", "Did", 1)),
		"history":           replay.set("Hello there.", "A summary."),
	} {
		t.Run("breaks on edited "+name, func(t *testing.T) {
			refuse(t, s, r, "bound to a different conversation")
			accept(t, s, r.set(thinking+",", ""))
			accept(t, s, r.model("claude-opus-5"))
			accept(t, s, r.withBeta(inlineBeta+",thinking-binding-controls-2026-08-01").
				plus(`"thinking":{"type":"adaptive","block_binding":{"prefix_mismatch_behavior":"drop_block"}}`))
		})
	}
	refuse(t, s, replay.model("claude-opus-5").set("Working", "Altered"), "Invalid signature")
	refuse(t, s, replay.set(body.Get("content.0.signature").Str, "foreign"), "Invalid signature")
	refuse(t, s, replay.set(thinking, marked(thinking)), "cannot have cache_control")
}

func TestStrippingEarlierThinkingLeavesLaterThinkingValid(t *testing.T) {
	s := testserver.Start(t, always(bindertest.Reply{Think: true, Text: "OK."}), nil)
	turn := func(history ...string) (thinking, message string) {
		_, body := accept(t, s, claude("", history...))
		thinking = body.Get("content.0").Raw
		return thinking, from("assistant", thinking, text("OK."))
	}
	thinking, first := turn(user)
	_, second := turn(user, first, user)
	accept(t, s, claude("", user, first, user, second, user).set(thinking+",", ""))
}

func TestSchemaViolationNamesItsPlace(t *testing.T) {
	testkit.Shared(t)
	s := testserver.Start(t, sayOK, nil)
	refuse(t, s, responses("", user, additional(function("a"))).set(`,"strict":false`, ""), "/input/1/tools/0': missing property 'strict'")
	refuse(t, s, chat(chatTool("a"), user).set(`{"type":"object"}`, "null"), "/tools/0/function/parameters")
	refuse(t, s, claude("", user).plus(`"temperature":1`), "temperature")
	refuse(t, s, claude("", from("user", `{"type":"text","text":"Hi.","extra":1}`)), "/messages/0/content/0': additional properties 'extra'")
}

func TestMissingSchemaIsReported(t *testing.T) {
	refuse(t, testserver.Start(t, sayOK, &bindertest.ServerOptions{SchemaDir: t.TempDir()}), chat("", user), "SchemaDir")
}

// The real providers accepted these requests, so the rules must too. Only reasoning is left
// out, since its signatures are not ours.
func TestRecordedRequestsAreAccepted(t *testing.T) {
	files, err := filepath.Glob(filepath.Join(testkit.Shared(t), "wire", "recorded", "*.json"))
	testkit.Check(t, err)
	if len(files) == 0 {
		t.Fatal("no recordings")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			data, err := os.ReadFile(file)
			testkit.Check(t, err)
			s := testserver.Start(t, sayOK, nil)
			for _, recorded := range gjson.ParseBytes(data).Array() {
				r := request{recorded.Get("path").Str, inlineBeta, recorded.Get("request|@ugly").Raw}
				for _, item := range gjson.Get(r.body, `input.#(type=="reasoning")#`).Array() {
					r = r.set(item.Raw+",", "")
				}
				x, _ := accept(t, s, r)
				if recorded.Get("response.usage.cache_read_input_tokens").Int() > 0 && x.Usage.CacheRead == 0 {
					t.Error("the provider read from its cache, and the server did not")
				}
			}
		})
	}
}

func FuzzServerAnswersOrRejects(f *testing.F) {
	paths := []string{responsesPath, chatPath, anthropicPath, geminiPath}
	for i, rules := range [][]rule{responsesRules(), chatRules(), anthropicRules(), geminiRules()} {
		for _, r := range rules {
			if len(r.bad.body) < 2000 {
				f.Add(uint8(i), r.bad.body)
			}
		}
	}
	f.Fuzz(func(t *testing.T, wire uint8, body string) {
		s := bindertest.NewServer(thinkAndCall, nil)
		defer s.Close()
		x, _ := post(t, s, request{paths[int(wire)%len(paths)], inlineBeta, body})
		if (x.Status == http.StatusOK) != (x.Rejection == "") {
			t.Errorf("status %d with rejection %q", x.Status, x.Rejection)
		}
	})
}
