package openaiwire_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/sashabaranov/go-openai"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/binder/openaiwire"
	"github.com/toolcrib/toolcrib/internal/testkit/canned"
	"github.com/toolcrib/toolcrib/internal/testkit/testserver"
)

func TestStoreAndStrictAreFalseUnlessAskedFor(t *testing.T) {
	for _, store := range []bool{false, true} {
		chatOptions, responsesOptions := new(openaiwire.ChatOptions), new(openaiwire.ResponsesOptions)
		if store {
			chatOptions.Request.Store, responsesOptions.Request.Store = true, new(true)
		}
		client := canned.New(chatDone, responsesDone)
		newProbe(t, openaiwire.Chat(cannedConfig(client), "m", chatOptions), false).run(t)
		wantSent(t, client, map[string]string{
			"store":                   map[bool]string{true: "true"}[store], // false is the default there, and some servers refuse the field
			"tools.#.function.strict": "[false,true]", "tools.1.function.parameters.type": `"object"`,
		})
		newProbe(t, openaiwire.Responses(cannedConfig(client), "m", responsesOptions), false).run(t)
		wantSent(t, client, map[string]string{"store": strconv.FormatBool(store), "tools.#.strict": "[false,true]"})
	}
}

func TestExtraBodySetsAndRemovesFieldsAndLeavesSchemasAlone(t *testing.T) {
	extra := map[string]any{"prompt_cache_key": "k", "a.b": int64(9007199254740993), "store": nil}
	want := func(schemaPath string) map[string]string {
		return map[string]string{"prompt_cache_key": `"k"`, `a\.b`: "9007199254740993", "store": "", "user": `"u"`, schemaPath: probeSchema}
	}
	for _, stream := range []bool{false, true} {
		client := canned.New(chatDone, responsesDone)
		newProbe(t, openaiwire.Chat(cannedConfig(client), "m", &openaiwire.ChatOptions{Request: openai.ChatCompletionRequest{User: "u"}, ExtraBody: extra}), stream).run(t)
		wantSent(t, client, want("tools.0.function.parameters"))
		newProbe(t, openaiwire.Responses(cannedConfig(client), "m", &openaiwire.ResponsesOptions{Request: openai.CreateResponseRequest{User: "u", ExtraBody: extra}}), stream).run(t)
		wantSent(t, client, want("tools.0.parameters"))
	}
}

func TestToolSettingsAreLeftOutWhileThereAreNoTools(t *testing.T) {
	client := canned.New(chatDone)
	p := newProbe(t, openaiwire.Chat(cannedConfig(client), "m", &openaiwire.ChatOptions{Request: openai.ChatCompletionRequest{
		ToolChoice: "auto", ParallelToolCalls: false, StreamOptions: &openai.StreamOptions{IncludeUsage: true},
	}}), false)
	p.run(t)
	wantSent(t, client, map[string]string{"tool_choice": `"auto"`, "parallel_tool_calls": "false", "stream_options": ""})
	p.loop.Tools = nil
	p.run(t)
	wantSent(t, client, map[string]string{"tool_choice": "", "parallel_tool_calls": "", "tools": ""})
}

func TestHostedToolsComeFirstInEveryMode(t *testing.T) {
	for mode, want := range map[binder.Mode]string{
		binder.ModePositional: `["web_search"]`,
		binder.ModeAppend:     `["web_search","function","function"]`,
		binder.ModeDispatch:   `["web_search","function","function","function"]`,
	} {
		client := canned.New(responsesDone)
		request := openai.CreateResponseRequest{Tools: []openai.ResponseTool{{Type: "web_search"}}}
		newProbe(t, openaiwire.Responses(cannedConfig(client), "m", &openaiwire.ResponsesOptions{Mode: mode, Request: request}), false).run(t)
		wantSent(t, client, map[string]string{"tools.#.type": want, "tools.0": `{"type":"web_search"}`})
	}
}

func TestDefaultModeIsPositionalOnlyAtOpenAI(t *testing.T) {
	anyProvider := cmpopts.IgnoreFields(binder.Wire{}, "Provider")
	for url, want := range map[string]binder.Mode{
		"https://api.openai.com/v1":         binder.ModePositional,
		"https://eu.api.openai.com/v1":      binder.ModePositional,
		"https://api.openai.com.example/v1": binder.ModeAppend,
		"https://example.openai.azure.com":  binder.ModeAppend,
		"http://localhost:8080/v1":          binder.ModeAppend,
	} {
		config := cannedConfig(canned.New())
		config.BaseURL = url
		if got, err := openaiwire.Responses(config, "m", nil).Wire(); err != nil || !cmp.Equal(got, binder.Wire{API: "responses", Model: "m", Mode: want}, anyProvider) {
			t.Errorf("Responses at %s: %+v, %v; want the mode %s", url, got, err, want)
		}
		if got, err := openaiwire.Chat(config, "m", nil).Wire(); err != nil || !cmp.Equal(got, binder.Wire{API: "chat", Model: "m", Mode: binder.ModeAppend, MaxTools: 128}, anyProvider) {
			t.Errorf("Chat at %s: %+v, %v", url, got, err)
		}
	}
}

func TestChatRefusesSettingsThatCannotWork(t *testing.T) {
	type request = openai.ChatCompletionRequest
	for want, opts := range map[string]openaiwire.ChatOptions{
		`mode "positional"`: {Mode: binder.ModePositional},
		`mode "deferred"`:   {Mode: binder.ModeDeferred},
		"sets messages":     {Request: request{Messages: []openai.ChatCompletionMessage{{Role: "user"}}}},
		"sets tools":        {Request: request{Tools: []openai.Tool{{Type: "function"}}}},
		"sets stream":       {Request: request{Stream: true}},
		"sets n":            {Request: request{N: 2}},
		"sets functions":    {ExtraBody: map[string]any{"functions": []string{"f"}}},
		"unsupported type":  {ExtraBody: map[string]any{"x": make(chan int)}},
	} {
		wantRefused(t, want, func(c openai.ClientConfig) binder.Model { return openaiwire.Chat(c, "m", &opts) })
	}
	for _, model := range []string{"gpt-6-astra", "gpt-6.1-sol", "gpt-6.1-terra", "gpt-6.2-sol", "gpt-6.2-astra", "gpt-6.2-sol-2026-12-01"} {
		wantRefused(t, "Responses API", func(c openai.ClientConfig) binder.Model { return openaiwire.Chat(c, model, nil) })
	}
	wantRefused(t, "no name", func(c openai.ClientConfig) binder.Model { return openaiwire.Chat(c, "", nil) })
	wantRefused(t, "BaseURL", func(c openai.ClientConfig) binder.Model {
		c.BaseURL = "localhost:8080"
		return openaiwire.Chat(c, "m", nil)
	})
}

func TestResponsesRefusesSettingsThatCannotWork(t *testing.T) {
	for want, request := range map[string]openai.CreateResponseRequest{
		"sets input":                {Input: "Hi."},
		"sets instructions":         {Instructions: "Be brief."},
		"sets previous_response_id": {PreviousResponseID: "resp_1"},
		"sets conversation":         {ExtraBody: map[string]any{"conversation": "conv_1"}},
		"sets context_management":   {ContextManagement: []any{"compaction"}},
		"sets prompt":               {Prompt: &openai.ResponsePrompt{ID: "p"}},
		"sets background":           {Background: true},
		"sets truncation":           {Truncation: "auto"},
		"sets allowed_tools":        {ToolChoice: map[string]any{"type": "allowed_tools"}},
		`type "function"`:           {Tools: []openai.ResponseTool{openai.NewResponseFunctionTool(openai.FunctionDefinition{Name: "f"})}},
		`type "tool_search"`:        {Tools: []openai.ResponseTool{{Type: "tool_search"}}},
		`type "shell"`:              {Tools: []openai.ResponseTool{{Type: "shell"}}},
	} {
		wantRefused(t, want, func(c openai.ClientConfig) binder.Model {
			return openaiwire.Responses(c, "m", &openaiwire.ResponsesOptions{Request: request})
		})
	}
	wantRefused(t, `mode "deferred"`, func(c openai.ClientConfig) binder.Model {
		return openaiwire.Responses(c, "m", &openaiwire.ResponsesOptions{Mode: binder.ModeDeferred})
	})
}

func TestAzureConfigSetsThePathAndKey(t *testing.T) {
	server := testserver.Start(t, func(bindertest.Prompt) bindertest.Reply { return bindertest.Say("Hi.") }, nil)
	config := openai.DefaultAzureConfig("key", server.URL)
	config.AzureModelMapperFunc = func(model string) string { return "my-" + model }
	for path, model := range map[string]binder.Model{
		"/openai/deployments/my-gpt-4.1/chat/completions": openaiwire.Chat(config, "gpt-4.1", nil),
		"/openai/responses": openaiwire.Responses(config, "gpt-4.1", nil),
	} {
		for stream, accept := range map[bool]string{false: "application/json", true: "text/event-stream"} {
			newProbe(t, model, stream).run(t)
			all := server.Exchanges()
			if x := all[len(all)-1]; x.Path != path || x.Header.Get("Api-Key") != "key" || x.Header.Get("Accept") != accept {
				t.Errorf("got %s with %v, want %s", x.Path, x.Header, path)
			}
		}
	}
}

func TestResponsesOnAzureUsesAVersionThatHasIt(t *testing.T) {
	for given, want := range map[string]string{
		openai.DefaultAzureConfig("", "").APIVersion: "2025-03-01-preview", "2024-10-21": "2025-03-01-preview",
		"2026-01-01": "2026-01-01", "preview": "preview",
	} {
		client := canned.New(responsesDone)
		config := openai.DefaultAzureConfig("key", canned.URL)
		config.APIVersion, config.HTTPClient = given, client
		newProbe(t, openaiwire.Responses(config, "m", nil), false).run(t)
		if got := client.Requests[0].URL.Query().Get("api-version"); got != want {
			t.Errorf("%s is sent as %s, want %s", given, got, want)
		}
	}
}

func TestOwnHTTPClientDecidesOnRedirectsWithinTheOrigin(t *testing.T) {
	mux := http.NewServeMux()
	mux.Handle("/chat/completions", http.RedirectHandler("/moved", http.StatusPermanentRedirect))
	mux.HandleFunc("/moved", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"choices":[{"message":{"role":"assistant","content":"Hi."},"finish_reason":"stop"}]}`)
	})
	moved := httptest.NewServer(mux)
	defer moved.Close()
	config := openai.DefaultConfig("key")
	config.BaseURL = moved.URL
	if reply := newProbe(t, openaiwire.Chat(config, "m", nil), false).run(t); reply.Text != "Hi." {
		t.Errorf("reply = %q", reply.Text)
	}

	errStay := errors.New("no redirects")
	config.HTTPClient = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return errStay }}
	p := newProbe(t, openaiwire.Chat(config, "m", &openaiwire.ChatOptions{MaxRetries: -1}), false)
	if _, err := p.loop.Run(t.Context(), &p.conv, "Go."); !errors.Is(err, errStay) {
		t.Errorf("error = %v, want the client's", err)
	}
}

func TestErrorResponseUnwrapsToTheSDKsError(t *testing.T) {
	client := &canned.Client{Responses: []canned.Response{{Status: 400, Body: `{"error":{"message":"No.","code":"context_length_exceeded"}}`}}}
	_, err := openaiwire.Responses(cannedConfig(client), "m", nil).Generate(t.Context(), new(binder.Request))
	if e, ok := errors.AsType[*openai.APIError](err); !ok || e.Code != "context_length_exceeded" {
		t.Errorf("error = %#v", err)
	}
}
