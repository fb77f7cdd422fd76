package openaiwire_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/sashabaranov/go-openai"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/openaiwire"
	"github.com/toolcrib/toolcrib/internal/testkit/canned"
)

func chatReply(message, finish string) string {
	return `{"choices":[{"message":` + message + `,"finish_reason":"` + finish + `"}]}`
}

func chatStream(finish string, deltas ...string) string {
	var events []string
	for _, delta := range deltas {
		events = append(events, `{"choices":[{"delta":`+delta+`}]}`)
	}
	return canned.Stream(append(events, `{"choices":[{"delta":{},"finish_reason":"`+finish+`"}]}`, "[DONE]")...)
}

// chatProbe answers with first and then with chatDone. It streams if first is a stream.
func chatProbe(t *testing.T, model, first string) (*probe, *canned.Client) {
	t.Helper()
	client := canned.New(first, chatDone)
	return newProbe(t, openaiwire.Chat(cannedConfig(client), model, nil), !strings.HasPrefix(first, "{")), client
}

func TestChatReplaysWhatTheSDKWouldDrop(t *testing.T) {
	const signature = `{"google":{"thought_signature":"sig"}}`
	for name, first := range map[string]string{
		"whole": chatReply(`{"role":"assistant","reasoning":"Hm, so.","reasoning_content":"","details":[{"n":1},{"n":9007199254740993}],`+
			`"tool_calls":[{"id":"functions.f:0","type":"function","function":{"name":"f","arguments":""},"extra_content":`+signature+`}]}`, "tool_calls"),
		"streamed": chatStream("tool_calls",
			`{"role":"assistant","reasoning":"Hm,","reasoning_content":"","details":[{"n":1}]}`,
			`{"role":"assistant","reasoning":" so.","reasoning_content":null,"details":[{"n":9007199254740993}]}`,
			`{"tool_calls":[{"index":0,"id":"functions.f:0","function":{"name":"f"},"extra_content":`+signature+`}]}`),
	} {
		t.Run(name, func(t *testing.T) {
			p, client := chatProbe(t, "local", first)
			p.run(t)
			p.wantCalls(t, "f{}")
			wantSent(t, client, map[string]string{
				"messages.1.role": `"assistant"`, "messages.1.reasoning": `"Hm, so."`, "messages.1.reasoning_content": `""`,
				"messages.1.details":      `[{"n":1},{"n":9007199254740993}]`,
				"messages.1.tool_calls.0": `{"id":"functions.f:0","type":"function","function":{"name":"f","arguments":"{}"},"extra_content":` + signature + `}`,
				"messages.2":              `{"role":"tool","tool_call_id":"functions.f:0","content":"(no output)"}`,
			})
		})
	}
}

func TestChatRepairsCallsBeforeReplayingThem(t *testing.T) {
	p, client := chatProbe(t, "local", chatReply(`{"tool_calls":[
		{"function":{"name":"f","arguments":{"z":1}}},
		{"id":"","function":{"name":"f","arguments":"{\"z\":"}},
		{"id":"x","function":{"name":"g"}}]}`, "stop"))
	p.run(t)
	p.wantCalls(t, `f{"z":1}`, "g{}")
	const ids = `["call_1","call_2","x"]`
	wantSent(t, client, map[string]string{
		"messages.1.tool_calls.#.function.arguments": `["{\"z\":1}","{}","{}"]`,
		"messages.1.tool_calls.#.type":               `["function","function","function"]`,
		"messages.1.tool_calls.#.id":                 ids, "messages.#.tool_call_id": ids, "messages.1.role": `"assistant"`,
	})
}

func TestChatMatchesStreamedCallsByIndexThenID(t *testing.T) {
	f1, f2, g := `f{"z":1}`, `f{"z":2}`, `g{}`
	for name, c := range map[string]struct{ deltas, want []string }{
		"interleaved": {[]string{
			`{"index":0,"id":"a","function":{"name":"f","arguments":"{\"z\""}}`, `{"index":1,"id":"b","function":{"name":"f","arguments":"{\"z\""}}`,
			`{"index":0,"function":{"arguments":":1}"}}`, `{"index":1,"function":{"arguments":":2}"}}`,
		}, []string{f1, f2}},
		"no index": {[]string{
			`{"id":"a","function":{"name":"f","arguments":"{\"z\""}}`, `{"id":"b","function":{"name":"f","arguments":"{\"z\""}}`,
			`{"function":{"arguments":":2}"}}`, `{"id":"a","function":{"arguments":":1}"}}`,
		}, []string{f1, f2}},
		"one index for all": {[]string{
			`{"index":0,"id":"a","function":{"name":"f","arguments":"{\"z\":1}"}}`, `{"index":0,"id":"b","function":{"name":"f"}}`,
			`{"index":0,"function":{"arguments":"{\"z\":2}"}}`,
		}, []string{f1, f2}},
		"neither index nor ID": {[]string{
			`{"id":"","function":{"name":"f","arguments":"{\"z\":1}"}}`, `{"id":"","function":{"name":"f","arguments":"{\"z\":2}"}}`, `{"function":{"name":"g"}}`,
		}, []string{f1, f2, g}},
		"the name in every delta": {[]string{
			`{"index":0,"id":"a","function":{"name":"f"}}`, `{"index":0,"function":{"name":"f","arguments":"{\"z\""}}`,
			`{"index":0,"function":{"name":"f","arguments":":1}"}}`, `{"index":0,"function":{"name":"f","arguments":""}}`,
		}, []string{f1}},
		"a new ID in every delta": {[]string{
			`{"index":0,"id":"a","function":{"name":"f"}}`, `{"index":0,"id":"b","function":{"arguments":"{\"z\":1}"}}`,
		}, []string{f1}},
		"the name in pieces is not the tool that it starts with": {[]string{
			`{"index":0,"id":"a","function":{"name":"f"}}`, `{"index":0,"function":{"name":"g"}}`, `{"index":0,"function":{"arguments":"{}"}}`,
		}, nil},
		"a call sent twice does not run twice": {[]string{
			`{"index":0,"id":"a","function":{"name":"g","arguments":"{}"}}`, `{"index":0,"id":"a","function":{"name":"g","arguments":"{}"}}`,
		}, []string{g}},
		"arguments as an object": {[]string{`{"index":5,"id":"a","function":{"name":"f","arguments":{"z":1}}}`}, []string{f1}},
	} {
		t.Run(name, func(t *testing.T) {
			var deltas []string
			for _, d := range c.deltas {
				deltas = append(deltas, `{"tool_calls":[`+d+`]}`)
			}
			p, _ := chatProbe(t, "local", chatStream("tool_calls", deltas...))
			p.run(t)
			p.wantCalls(t, c.want...)
		})
	}
}

func TestChatReadsStreamsAsServersWriteThem(t *testing.T) {
	plain := chatStream("stop", `{"content":"Do"}`, `{"content":"ne."}`)
	for name, body := range map[string]string{
		"plain":              plain,
		"CRLF":               strings.ReplaceAll(plain, "\n", "\r\n"),
		"no space":           strings.ReplaceAll(plain, "data: ", "data:"),
		"many comments":      strings.Repeat(": waiting\n\n", 1000) + "data:\n\n" + plain,
		"no end":             strings.TrimSuffix(plain, "\n\ndata: [DONE]\n\n"),
		"no choices first":   canned.Stream(`{"choices":[],"prompt_filter_results":[],"error":null}`) + plain,
		"parts and then not": chatStream("stop", `{"content":[{"type":"thinking","thinking":[]},{"type":"text","text":"Do"}]}`, `{"content":"ne."}`),
		"not a stream":       chatDone,
	} {
		t.Run(name, func(t *testing.T) {
			p := newProbe(t, openaiwire.Chat(cannedConfig(canned.New(body)), "local", nil), true)
			if reply := p.run(t); reply.Text != "Done." || p.streamed != "Done." {
				t.Errorf("the reply is %q, and %q was streamed", reply.Text, p.streamed)
			}
		})
	}
}

func TestChatLeavesOutAnEmptyListOfCalls(t *testing.T) {
	for _, first := range []string{chatReply(`{"content":"Hi.","tool_calls":[]}`, "stop"), chatStream("stop", `{"content":"Hi.","tool_calls":[]}`)} {
		p, client := chatProbe(t, "local", first)
		p.run(t)
		p.run(t)
		wantSent(t, client, map[string]string{"messages.1.content": `"Hi."`, "messages.1.tool_calls": ""})
	}
}

func TestChatFinishReasonThatSpoilsAReplyRunsNoCall(t *testing.T) {
	const message = `{"tool_calls":[{"id":"a","function":{"name":"f","arguments":""}}]}`
	for finish, want := range map[string]binder.Fault{
		"length": binder.FaultTruncated, "model_length": binder.FaultTruncated, "content_filter": binder.FaultRefused,
		"error": binder.FaultUnavailable, "abort": binder.FaultUnavailable, "insufficient_system_resource": binder.FaultUnavailable,
		"function_call_filter: MALFORMED_FUNCTION_CALL": binder.FaultMalformed,
	} {
		for _, first := range []string{chatReply(message, finish), chatStream(finish, message)} {
			p, _ := chatProbe(t, "local", first)
			_, err := p.loop.Run(t.Context(), &p.conv, "Go.")
			if e, ok := errors.AsType[*binder.ModelError](err); !ok || e.Fault != want {
				t.Errorf("%s: error = %v, want %q", finish, err, want)
			}
			p.wantCalls(t)
		}
	}
}

func TestChatGivesAnotherModelsTurnsWhatTheNextOneDemands(t *testing.T) {
	const signature = "messages.1.tool_calls.0.extra_content.google.thought_signature"
	p, client := chatProbe(t, "first", chatReply(`{"tool_calls":[{"id":"a","function":{"name":"f"}}]}`, "tool_calls"))
	p.run(t)
	for model, want := range map[string]map[string]string{
		"first":               {"messages.1.reasoning_content": "", signature: ""},
		"DeepSeek-V4":         {"messages.1.reasoning_content": `""`, "messages.3.reasoning_content": `""`, signature: ""},
		"google/gemini-3-pro": {"messages.1.reasoning_content": "", signature: `"skip_thought_signature_validator"`},
	} {
		p.loop.Model = openaiwire.Chat(cannedConfig(client), model, nil)
		p.run(t)
		wantSent(t, client, want)
	}
}

func TestChatCountsThinkingThatIsOnlyInTheTotal(t *testing.T) {
	p, _ := chatProbe(t, "gemini-3-pro", strings.TrimSuffix(chatDone, "}")+
		`,"usage":{"prompt_tokens":35,"completion_tokens":12,"total_tokens":109,"prompt_tokens_details":{"cached_tokens":20,"cache_write_tokens":5}}}`)
	if got, want := p.run(t).Usage, (binder.Usage{Input: 35, CacheRead: 20, CacheWrite: 5, Output: 74}); got != want {
		t.Errorf("usage = %+v, want %+v", got, want)
	}
}

func TestChatMendsSettingsForReasoningModels(t *testing.T) {
	for model, want := range map[string]map[string]string{
		"gpt-4.1":     {"max_tokens": "50", "max_completion_tokens": "", "reasoning_effort": ""},
		"o3":          {"max_tokens": "", "max_completion_tokens": "50", "reasoning_effort": ""},
		"gpt-5.5":     {"max_tokens": "", "max_completion_tokens": "50", "reasoning_effort": ""},
		"gpt-5.6-sol": {"max_tokens": "", "max_completion_tokens": "50", "reasoning_effort": `"none"`},
		"gpt-6-luna":  {"max_tokens": "", "max_completion_tokens": "50", "reasoning_effort": `"none"`},
	} {
		client := canned.New(chatDone)
		opts := &openaiwire.ChatOptions{Request: openai.ChatCompletionRequest{MaxTokens: 50}} //nolint:staticcheck // users still set it
		newProbe(t, openaiwire.Chat(cannedConfig(client), model, opts), false).run(t)
		wantSent(t, client, want)
	}
}
