package suite_test

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"google.golang.org/genai"

	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/testserver"
)

const (
	geminiPath = "/v1beta/models/gemini-3.6-flash:generateContent"
	cloudPath  = "/v1beta1/projects/p/locations/global/publishers/google/models/gemini-3.6-flash:generateContent"

	skipSignature = "skip_thought_signature_validator"
	geminiUser    = `{"role":"user","parts":[{"text":"Hello there."}]}`
)

func gemini(declarations string, contents ...string) request {
	return request{path: geminiPath, body: `{"tools":[{"functionDeclarations":[` + declarations + `]}],"contents":[` + list(contents...) + `]}`}
}

// at returns r for another path.
func (r request) at(path string) request {
	r.path = path
	return r
}

// onModel returns a Gemini request for another model.
func (r request) onModel(name string) request {
	return r.at(strings.Replace(r.path, "gemini-3.6-flash", name, 1))
}

func declaration(name string) string {
	return `{"name":"` + name + `","description":"Does it.","parametersJsonSchema":{"type":"object"}}`
}

func parts(role string, items ...string) string {
	return `{"role":"` + role + `","parts":[` + list(items...) + `]}`
}

func geminiCall(id string) string {
	return `{"functionCall":{"id":"` + id + `","name":"a","args":{}}}`
}

func signed(part string) string { return `{"thoughtSignature":"` + skipSignature + `",` + part[1:] }

func geminiResult(id string) string {
	return `{"functionResponse":{"id":"` + id + `","name":"a","response":{"output":"done"}}}`
}

func callingConfig(mode, names string) string {
	return `"toolConfig":{"functionCallingConfig":{"mode":"` + mode + `","allowedFunctionNames":[` + names + `]}}`
}

func geminiRules() []rule {
	const schema = `"parametersJsonSchema":{"type":"object"}`
	calls, results := parts("model", signed(geminiCall("c1")), geminiCall("c2")), parts("user", geminiResult("c1"), geminiResult("c2"))
	loop := gemini(list(declaration("a"), declaration("_b.c:d-e")), geminiUser, calls, results)
	unsigned := loop.set(signed(geminiCall("c1")), geminiCall("c1"))
	subset := loop.set(schema, `"parameters":{"type":"OBJECT","properties":{"const":{"type":"STRING"}}}`)
	image := loop.set(`"response"`, `"parts":[{"inlineData":{"mimeType":"image/png","data":"AAAA"}}],"response"`)
	return []rule{
		edit("broken JSON", loop, `"tools"`, `tools`, "not valid JSON"),
		edit("unknown field", loop, `"tools"`, `"messages"`, `Unknown name "messages"`),
		edit("strict", loop, schema, schema+`,"strict":true`, `Unknown name "strict"`),
		edit("name that starts with a digit", loop, `"_b`, `"1b`, "Invalid function name"),
		edit("long name", loop, `"_b`, `"`+strings.Repeat("b", 128), "Invalid function name"),
		edit("duplicate tool", loop, "_b.c:d-e", "a", "declared twice"),
		edit("no root type", loop, `{"type":"object"}`, `{}`, "type 'object'"),
		edit("both schemas", loop, schema, schema+`,"parameters":{}`, "both"),
		edit("JSON Schema as parameters", subset, `"type":"STRING"`, `"const":"x"`, `Unknown name "const"`),
		edit("unknown role", loop, `"model"`, `"assistant"`, "invalid role"),
		edit("no parts", loop, `{"text":"Hello there."}`, "", "must not be empty"),
		edit("empty part", loop, `{"text":"Hello there."}`, "{}", "required oneof"),
		edit("call first", loop, geminiUser+",", "", "after a user turn"),
		edit("arguments in a string", loop, `"args":{}`, `"args":"{}"`, "expected an object"),
		edit("result that is no object", loop, `{"output":"done"}`, `"done"`, "expected an object"),
		edit("too few results", loop, ","+geminiResult("c2"), "", "number of function response parts"),
		edit("results in two contents", loop, results, list(parts("user", geminiResult("c1")), parts("user", geminiResult("c2"))), "number of function response parts"),
		edit("no results", loop, ","+results, "", "no tool result"),
		edit("result with another id", loop, geminiResult("c2"), geminiResult("c3"), "no tool call awaits"),
		edit("result with another name", loop, `"a","response"`, `"z","response"`, "no tool call awaits"),
		edit("result from the model", loop, results, parts("model", geminiResult("c1")), "role user"),
		edit("made-up signature", loop.set(skipSignature, base64.StdEncoding.EncodeToString([]byte(skipSignature))), `"c2t`, `"AAA`, "Corrupted"),
		{"no signature", unsigned.onModel("gemini-2.5-pro"), unsigned, "missing a thought_signature"},
		{"no signature since the user spoke", unsigned.set(results, list(results, geminiUser)), unsigned, "missing a thought_signature"},
		{"ids on Google Cloud", loop.at(cloudPath), loop.at(cloudPath).onModel("gemini-2.5-pro"), `Unknown name "id"`},
		{"image in a result before Gemini 3", image, image.onModel("gemini-2.5-pro"), "Multimodal"},
		{"513 tools", gemini(repeat(512, declaration), geminiUser), gemini(repeat(513, declaration), geminiUser), "At most 512"},
		{"allowed tool that is not declared", loop.plus(callingConfig("ANY", `"a"`)), loop.plus(callingConfig("ANY", `"z"`)), "not found"},
		{"allowed tools in AUTO", loop.plus(callingConfig("VALIDATED", `"a"`)), loop.plus(callingConfig("AUTO", `"a"`)), "only when"},
		{"made-up continuation", loop, loop.plus(`"continuationToken":"AAAA"`), "continuation"},
		{"no contents", loop, gemini(""), "not specified"},
	}
}

func TestGeminiRulesBite(t *testing.T) { testRules(t, geminiRules()) }

func TestGeminiSignatureHoldsForItsCallAndRoute(t *testing.T) {
	_, body := accept(t, testserver.Start(t, thinkAndCall, nil), gemini(declaration("a"), geminiUser))
	turn := body.Get("candidates.0.content")
	signature := turn.Get("parts.1.thoughtSignature").Str
	replay := gemini(list(declaration("a"), declaration("added")), geminiUser, turn.Raw, parts("user", geminiResult("c1")))
	s := testserver.Start(t, sayOK, nil)

	accept(t, s, replay)
	accept(t, s, replay.set(signature, strings.NewReplacer("+", "-", "/", "_", "=", "").Replace(signature)))
	refuse(t, s, replay.at(cloudPath), "Corrupted")
	refuse(t, s, replay.set(`"id":"c1","name":"a"}`, `"id":"c1","name":"added"}`), "Corrupted")
}

func TestGeminiPromptPairsResultsWithoutIDs(t *testing.T) {
	const body = `{"system_instruction":{"parts":{"text":"Be brief."}},
		"tools":[{"function_declarations":[{"name":"a","parameters_json_schema":{"type":"object"}}]}],
		"contents":[{"parts":[{"text":"Look."},{"inline_data":{"mime_type":"image/png","data":"AAAA"}}]},
		{"role":"model","parts":[{"text":"Hm.","thought":true},{"function_call":{"name":"a"}},{"function_call":{"name":"b","args":{"n":1}}}]},
		{"role":"user","parts":[{"function_response":{"name":"b","response":{"error":"no"}}},{"function_response":{"name":"a","response":{"n":2}}}]}]}`
	x, _ := accept(t, testserver.Start(t, sayOK, nil), request{path: geminiPath, body: body}.onModel("gemini-2.5-pro"))
	const first, second = "contents[1].parts[1]", "contents[1].parts[2]"
	testkit.Equal(t, x.Prompt, bindertest.Prompt{
		System: "Be brief.",
		Tools:  []bindertest.Tool{{Name: "a", Schema: []byte(`{"type":"object"}`)}},
		Messages: []bindertest.Message{
			{Role: bindertest.RoleUser, Text: "Look.", Images: 1},
			{Role: bindertest.RoleAssistant, Calls: []bindertest.Call{{ID: first, Name: "a", Arguments: "{}"}, {ID: second, Name: "b", Arguments: `{"n":1}`}}},
			{Role: bindertest.RoleTool, Results: []bindertest.Result{{CallID: second, Name: "b", Text: "no", IsError: true}, {CallID: first, Name: "a", Text: `{"n":2}`}}},
		},
	}, "prompt")
}

func TestGeminiKeepsOnlyTheSystemTextCachedWhenToolsChange(t *testing.T) {
	s := testserver.Start(t, sayOK, nil)
	first := gemini(list(declaration("a"), declaration("b")), geminiUser).plus(`"systemInstruction":{"parts":[{"text":"Be brief."}]}`)
	x, _ := accept(t, s, first)

	narrowed, body := accept(t, s, first.plus(callingConfig("VALIDATED", `"b"`)))
	testkit.Equal(t, narrowed.Prompt.ToolNames(), []string{"b"}, "narrowed tools")
	testkit.Equal(t, body.Get("usageMetadata.cachedContentTokenCount").Int(), int64(x.Usage.Input), "cached after narrowing")
	changed, _ := accept(t, s, first.set(`"b"`, `"c"`))
	testkit.Equal(t, changed.Usage.CacheRead, 3, "cached after a change")
}

func TestGeminiStreamsAnArrayWithoutAltSSE(t *testing.T) {
	r := gemini("", geminiUser).at(strings.Replace(geminiPath, ":generate", ":streamGenerate", 1))
	_, body := accept(t, testserver.Start(t, sayOK, nil), r)
	testkit.Equal(t, gjson.Valid(body.Raw), true, "valid JSON")
	testkit.Equal(t, body.Get("#.candidates.0.content.parts.0.text").Raw, `["O","K.",""]`, "texts")
}

// The SDK's own chat keeps the history, so this shows that what the server writes, it takes back.
func TestGeminiSDKHoldsAChat(t *testing.T) {
	for _, backend := range []genai.Backend{genai.BackendGeminiAPI, genai.BackendVertexAI} {
		for _, stream := range []bool{false, true} {
			s := testserver.Start(t, bindertest.Replies(
				thinkAndCall(bindertest.Prompt{}),
				bindertest.Reply{Text: "All ", Fault: bindertest.FaultPause}, bindertest.Say("done."), bindertest.Say("Bye."),
			), nil)
			client, err := genai.NewClient(t.Context(), &genai.ClientConfig{Backend: backend, APIKey: "none", HTTPOptions: genai.HTTPOptions{BaseURL: s.URL}})
			testkit.Check(t, err)
			chat, err := client.Chats.Create(t.Context(), "gemini-3.6-flash", nil, nil)
			testkit.Check(t, err)
			send := func(part *genai.Part) {
				if !stream {
					_, err := chat.Send(t.Context(), part)
					testkit.Check(t, err)
					return
				}
				for _, err := range chat.SendStream(t.Context(), part) {
					testkit.Check(t, err)
				}
			}
			send(genai.NewPartFromText("Go."))
			send(genai.NewPartFromFunctionResponse("a", map[string]any{"output": "done"}))
			send(genai.NewPartFromText("Thanks."))

			messages := s.Exchanges()[3].Prompt.Messages
			testkit.Equal(t, messages[2].Results, []bindertest.Result{{CallID: "c1", Name: "a", Text: "done"}}, "result")
			testkit.Equal(t, strings.ReplaceAll(messages[3].Text, "\n", ""), "All done.", "continued text")
		}
	}
}

// Gemini accepted these requests, so the rules must too. Their signatures are not ours.
func TestRecordedGeminiRequestsAreAccepted(t *testing.T) {
	files, err := filepath.Glob(filepath.Join(testkit.Shared(t), "wire", "recorded-gemini", "*.json"))
	testkit.Check(t, err)
	if len(files) == 0 {
		t.Fatal("no recordings")
	}
	signature := regexp.MustCompile(`("thoughtSignature":")[^"]+`)
	for _, file := range files {
		data, err := os.ReadFile(file)
		testkit.Check(t, err)
		s := testserver.Start(t, sayOK, nil)
		for _, recorded := range gjson.ParseBytes(data).Array() {
			accept(t, s, request{path: recorded.Get("path").Str, body: signature.ReplaceAllString(recorded.Get("request|@ugly").Raw, "${1}"+skipSignature)})
		}
	}
}
