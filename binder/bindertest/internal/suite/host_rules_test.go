package suite_test

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/testserver"
)

// withProperty gives the request's first tool one property.
func (r request) withProperty(key, schema string) request {
	return r.set(`{"type":"object"}`, `{"type":"object","properties":{"`+key+`":`+schema+`}}`)
}

func TestChatHostsHaveRulesOfTheirOwn(t *testing.T) {
	const store, noEffort = `"store":false`, `"reasoning_effort":"none"`
	r := chat(chatTool("a"), user)
	strict := r.set(`"name"`, `"strict":false,"name"`)
	afterResult := chat(chatTool("a"), user, chatCalls("abcdefghi"), chatResult("abcdefghi"), user)
	channel := chat("", user, `{"role":"assistant","content":"Hi.","channel":"final"}`, user)
	testRules(t, []rule{
		{"store on Gemini", r.plus(store), r.plus(store).model("gemini-2.5-pro"), `"store"`},
		{"store on Mistral", r.model("mistral-large"), r.plus(store).model("mistral-large"), "store"},
		{"strict on Mistral", strict, strict.model("devstral-2"), "strict"},
		{"user after tool on Mistral", afterResult, afterResult.model("ministral-8b"), "after role 'tool'"},
		{"channel on Groq", channel, channel.model("openai/gpt-oss-20b"), "'channel'"},
		{"tools on gpt-6-astra", r.plus(noEffort).model("gpt-6-luna"), r.plus(noEffort).model("gpt-6-astra"), "/v1/responses"},
		{"tools on gpt-6.1", chat("", user).model("gpt-6.1-terra"), r.plus(noEffort).model("gpt-6.1-terra"), "/v1/responses"},
		{"tools on gpt-6.2", chat("", user).model("gpt-6.2-sol"), r.plus(noEffort).model("gpt-6.2-sol"), "/v1/responses"},
	})
	accept(t, testserver.Start(t, sayOK, nil), strict.at("/Ollama"+chatPath).plus(store).model("mistral"))
}

func TestGroqRepeatsTheChannelInEachDelta(t *testing.T) {
	req := chatRequest()
	req.Model = "openai/gpt-oss-20b"
	chunks, err := openAIClient(testserver.Start(t, sayOK, nil).URL).CreateChatCompletionStream(t.Context(), req)
	testkit.Check(t, err)
	var channels []string
	testkit.Check(t, drain(chunks.RecvRaw, func(chunk []byte) { channels = append(channels, gjson.GetBytes(chunk, "choices.0.delta.channel").Str) }))
	testkit.Check(t, chunks.Close())
	testkit.Equal(t, channels, []string{"final", "final", "final", "final"}, "channels")
}

func TestAzureResponsesNeedsARecentVersion(t *testing.T) {
	at := func(version string) request {
		return responses("", user).at("/openai/responses?api-version=" + version)
	}
	testRules(t, []rule{
		{"dated", at("2025-03-01-preview"), at("2023-05-15"), "api-version"},
		{"undated", at("preview"), at("2025-01-01-preview"), "api-version"},
	})
}

func TestSchemasThatProvidersRefuse(t *testing.T) {
	onResponses := responses("", user, additional(function("a"))).withProperty("pattern", `{"items":{"pattern":"^\\(?=[a-z]\\\\p{2}"}}`)
	onChat := chat(chatTool("a"), user).withProperty("x", `{"pattern":"^(?!a)"}`)
	onAnthropic := claude(tool("a"), user).withProperty("a.b-c", `{"properties":{"$nested":{}}}`)
	onGemini := gemini(declaration("a"), geminiUser).withProperty("enum", `{"anyOf":[{"enum":["x"]}],"default":{"enum":[1]}}`)
	numbers := chat(chatTool("a"), user).withProperty("x", `{"enum":[1]}`)
	testRules(t, []rule{
		edit("lookahead", onResponses, `\\(?=`, `(?=`, "not a 'regex'"),
		edit("lookbehind", onResponses, `\\(?=`, `(?<!`, "not a 'regex'"),
		edit("Unicode class", onResponses, `\\\\p{2}`, `\\p{L}`, "not a 'regex'"),
		{"lookaround on OpenAI's Chat only", onChat.model("qwen3"), onChat, "not a 'regex'"},
		edit("illegal key", onAnthropic, "a.b-c", "$top", "Property keys"),
		edit("long key", onAnthropic, "a.b-c", strings.Repeat("a", 65), "Property keys"),
		edit("empty enum value", onGemini, `["x"]`, `["x",""]`, "cannot be empty"),
		edit("enum value that is no string", onGemini, `["x"]`, `[true]`, "TYPE_STRING"),
		{"enum on Gemini's Chat only", numbers, numbers.model("gemini-2.5-pro"), "TYPE_STRING"},
	})
}

func TestAnthropicsRulesForImages(t *testing.T) {
	tall := func(height int) string {
		var file bytes.Buffer
		testkit.Check(t, png.Encode(&file, image.NewGray(image.Rect(0, 0, 1, height))))
		return anthropicImage(base64.StdEncoding.EncodeToString(file.Bytes()))
	}
	showing := func(n, height int) request {
		return claude("", from("user", repeat(n, func(string) string { return tall(height) })))
	}
	result := claude(tool("a"), user, from("assistant", toolUse("c1")), from("user", toolResult("c1", text("Look."), tall(1))))
	testRules(t, []rule{
		{"one large image", showing(1, 8000), showing(1, 8001), "8000 pixels"},
		{"many images", showing(20, 2001), showing(21, 2001), "2000 pixels"},
		{"many large images", showing(21, 2000), showing(21, 2001), "many-image"},
		edit("image in an error", result, `"tool_use_id"`, `"is_error":true,"tool_use_id"`, "must be type `text`"),
	})
}
