package anthropicwire_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/anthropicwire"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/canned"
)

type params = anthropic.BetaMessageNewParams

const (
	opus     = "claude-opus-5-5"
	text     = `{"type":"text","text":"Done."}`
	thinking = `{"type":"thinking","thinking":"","signature":"sig"}`
)

func whole(stop string, blocks ...string) string {
	return `{"content":[` + strings.Join(blocks, ",") + `],"stop_reason":"` + stop + `"}`
}

// streamed sends each block whole in its first event.
func streamed(stop string, blocks ...string) string {
	events := []string{`{"type":"message_start","message":{"content":[],"usage":{}}}`}
	for i, block := range blocks {
		index := `"index":` + string(rune('0'+i))
		events = append(events, `{"type":"content_block_start",`+index+`,"content_block":`+block+`}`, `{"type":"content_block_stop",`+index+`}`)
	}
	return canned.Stream(append(events, `{"type":"message_delta","delta":{"stop_reason":"`+stop+`"},"usage":{}}`, `{"type":"message_stop"}`)...)
}

func connect(client *canned.Client, name string, opts *anthropicwire.Options) binder.Model {
	return anthropicwire.New(anthropic.NewClient(
		option.WithoutEnvironmentDefaults(), option.WithAPIKey("key"), option.WithBaseURL(canned.URL), option.WithHTTPClient(client),
	), name, opts)
}

func run(t *testing.T, loop binder.Loop, conv *binder.Conversation) binder.Reply {
	t.Helper()
	reply, err := loop.Run(t.Context(), conv, "Go.")
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

// sent runs one message with these options, and returns the client that took it.
func sent(t *testing.T, name string, opts *anthropicwire.Options) *canned.Client {
	t.Helper()
	client := canned.New(whole("end_turn", text))
	run(t, binder.Loop{Model: connect(client, name, opts)}, new(binder.Conversation))
	return client
}

func TestDefaultModeFollowsTheModel(t *testing.T) {
	for mode, names := range map[binder.Mode][]string{
		binder.ModePositional: {
			"claude-opus-4-8", "claude-opus-5", "claude-opus-5-20260601", "claude-opus-5-5", "claude-opus-5-6", "claude-sonnet-5-5",
			"claude-sonnet-5-6", "claude-haiku-5-5", "claude-fable-5", "claude-fable-5-2", "claude-mythos-5-1", "claude-mythos-5-2",
		},
		binder.ModeDeferred: {
			"claude-sonnet-5", "claude-sonnet-5-20260601", "claude-sonnet-4-6", "claude-haiku-4-5-20251001", "claude-opus-4-7",
			"claude-opus-5-10", "claude-opus-6", "claude-opus-5-5@20261001",
		},
		binder.ModeAppend: {
			"claude-sonnet-4-20250514", "claude-opus-4-1", "claude-3-5-haiku-latest", "us.anthropic.claude-opus-5-5-v1:0",
			"anthropic/claude-opus-5.5", "claude-next", "deepseek-v4",
		},
	} {
		for _, name := range names {
			wire, err := connect(canned.New(), name, nil).Wire()
			if err != nil || wire.Mode != mode {
				t.Errorf("%s: mode %s, %v; want %s", name, wire.Mode, err, mode)
			}
		}
	}
}

func TestBetaHeaderIsSentOnlyInPositionalMode(t *testing.T) {
	const inline = "inline-tools-2026-09-15"
	for _, c := range []struct {
		opts anthropicwire.Options
		want string
	}{
		{anthropicwire.Options{}, inline},
		{anthropicwire.Options{Mode: binder.ModeDeferred}, ""},
		{anthropicwire.Options{Request: params{Betas: []anthropic.AnthropicBeta{"mine"}}}, "mine," + inline},
		{anthropicwire.Options{Request: params{Betas: []anthropic.AnthropicBeta{inline}}}, inline},
	} {
		testkit.Equal(t, sent(t, opus, &c.opts).Requests[0].Header.Get("Anthropic-Beta"), c.want, "header")
	}
}

func TestRequestSettingsAndHostedToolsAreSent(t *testing.T) {
	request := params{
		WorkspaceID:  anthropic.String("w"),
		Thinking:     anthropic.BetaThinkingConfigParamUnion{OfAdaptive: &anthropic.BetaThinkingConfigAdaptiveParam{}},
		CacheControl: anthropic.BetaCacheControlEphemeralParam{TTL: "1h"},
		Tools: []anthropic.BetaToolUnionParam{{OfWebSearchTool20250305: &anthropic.BetaWebSearchTool20250305Param{
			CacheControl: anthropic.NewBetaCacheControlEphemeralParam(),
		}}},
	}
	request.SetExtraFields(map[string]any{"new": true})
	client := sent(t, opus, &anthropicwire.Options{Request: request})
	testkit.Equal(t, client.Sent("[max_tokens,thinking.type,new]"), `[8192,"adaptive",true]`, "settings")
	testkit.Equal(t, client.Sent("tools.#.name"), `["web_search","toolcrib_deferred"]`, "tools")
	testkit.Equal(t, client.Sent("[tools.0.cache_control.ttl,messages.0.content.0.cache_control.ttl]"), `["1h","1h"]`, "lifetimes")
	testkit.Equal(t, client.Requests[0].Header.Get("Anthropic-Workspace-Id"), "w", "workspace")
}

func TestCachingIsOnUnlessTurnedOff(t *testing.T) {
	for off, want := range map[bool]int{false: 2, true: 0} {
		testkit.Equal(t, strings.Count(sent(t, opus, &anthropicwire.Options{NoCache: off}).Sent("@this"), "cache_control"), want, "markers")
	}
}

func TestStrictIsSentOnlyForAToolThatAsksForIt(t *testing.T) {
	client := canned.New(whole("end_turn", text))
	_, err := connect(client, "local", nil).Generate(t.Context(), &binder.Request{Tools: []catalog.Definition{
		{Name: "f", Schema: `{"type":"object"}`}, {Name: "g", Schema: `{"type":"object"}`, Strict: true},
	}})
	if err != nil {
		t.Fatal(err)
	}
	testkit.Equal(t, []string{client.Sent("tools.0.strict"), client.Sent("tools.1.strict")}, []string{"", "true"}, "strict")
}

func TestSettingsThatCannotWorkAreRefusedBeforeAnyRequest(t *testing.T) {
	extra := func(key string, value any) (p params) {
		p.SetExtraFields(map[string]any{key: value})
		return p
	}
	tool := func(tool anthropic.BetaToolUnionParam) params {
		return params{Tools: []anthropic.BetaToolUnionParam{tool}}
	}
	for want, opts := range map[string]anthropicwire.Options{
		`mode "other"`:            {Mode: "other"},
		"sets messages":           {Request: params{Messages: []anthropic.BetaMessageParam{anthropic.NewBetaUserMessage()}}},
		"sets system":             {Request: params{System: []anthropic.BetaTextBlockParam{{Text: "Be brief."}}}},
		"sets context_management": {Request: extra("context_management", map[string]any{})},
		"sets stream":             {Request: extra("stream", true)},
		`tool "f"`:                {Request: tool(anthropic.BetaToolUnionParam{OfTool: &anthropic.BetaToolParam{Name: "f"}})},
		`tool "bash"`:             {Request: tool(anthropic.BetaToolUnionParam{OfBashTool20250124: &anthropic.BetaToolBash20250124Param{}})},
		`tool "wait"`:             {Request: extra("tools", []any{map[string]any{"type": "wait_20261101", "name": "wait"}})},
		`tool "web_search"`:       {Request: tool(anthropic.BetaToolUnionParam{OfWebSearchTool20250305: &anthropic.BetaWebSearchTool20250305Param{DeferLoading: anthropic.Bool(true)}})},
	} {
		client := canned.New("{}")
		_, err := binder.Loop{Model: connect(client, opus, &opts)}.Run(t.Context(), new(binder.Conversation), "Go.")
		if err == nil || !strings.Contains(err.Error(), want) || len(client.Requests) > 0 {
			t.Errorf("error = %v after %d requests, want one about %q and none", err, len(client.Requests), want)
		}
	}
}

func TestBlocksAreReplayedWhole(t *testing.T) {
	blocks := []string{
		thinking, `{"type":"redacted_thinking","data":"secret"}`,
		`{"type":"server_tool_use","id":"srvtoolu_1","name":"web_search","input":{"query":"q"}}`,
		`{"type":"from_next_year","n":9007199254740993}`,
		`{"type":"text","text":"Looking.","new":true}`,
	}
	const blank = `{"type":"text","text":"\n"}` // which the provider writes, and then refuses
	for _, form := range []func(string, ...string) string{whole, streamed} {
		client := canned.New(form("end_turn", append(blocks, blank)...))
		loop := binder.Loop{Model: connect(client, opus, nil)}
		if !strings.HasPrefix(form(""), "{") {
			loop.OnText = func(context.Context, string) {}
		}
		var conv binder.Conversation
		run(t, loop, &conv)
		run(t, loop, &conv)
		testkit.Equal(t, client.Sent("messages.1.content"), "["+strings.Join(blocks, ",")+"]", "blocks")
	}
}

func TestCallsOfAModelThatGaveWayToAFallbackAreDropped(t *testing.T) {
	call := func(kind, id string) string { return `{"type":"` + kind + `","id":"` + id + `","name":"f","input":{}}` }
	const result = `{"type":"web_search_tool_result","tool_use_id":"answered","content":[]}`
	client := canned.New(whole("tool_use",
		thinking, text, call("server_tool_use", "answered"), result, call("server_tool_use", "open"), call("tool_use", "declined"),
		`{"type":"fallback"}`, thinking, call("tool_use", "kept"),
	), whole("end_turn", text))
	run(t, binder.Loop{Model: connect(client, opus, nil)}, new(binder.Conversation))
	testkit.Equal(t, client.Sent("messages.1.content.#.type"),
		`["text","server_tool_use","web_search_tool_result","fallback","thinking","tool_use"]`, "blocks")
	testkit.Equal(t, client.Sent("messages.2.content.#.tool_use_id"), `["kept"]`, "results")
}

func TestThinkingGoesOnlyToAModelThatCanVerifyIt(t *testing.T) {
	for _, c := range []struct {
		from, to string
		replayed bool
	}{
		{opus, opus, true},
		{"claude-sonnet-4-5", "claude-opus-4-8", true},
		{"claude-sonnet-4-5", opus, false},
		{opus, "claude-sonnet-5-5", false},
		{"deepseek-v4", "deepseek-v4", true},
		{"deepseek-v4", "claude-sonnet-4-5", false},
		{"claude-sonnet-4-5", "deepseek-v4", false},
	} {
		client := canned.New(whole("end_turn", thinking, text))
		var conv binder.Conversation
		run(t, binder.Loop{Model: connect(client, c.from, nil)}, &conv)
		run(t, binder.Loop{Model: connect(client, c.to, nil)}, &conv)
		testkit.Equal(t, client.Sent("messages.1.content.0") == thinking, c.replayed, c.from+" to "+c.to)
	}
}

func TestReplyThatMayBeVeryLongIsStreamed(t *testing.T) {
	client := canned.New(streamed("end_turn", text))
	reply := run(t, binder.Loop{Model: connect(client, opus, &anthropicwire.Options{Request: params{MaxTokens: 100_000}})}, new(binder.Conversation))
	testkit.Equal(t, reply.Text+client.Sent("stream"), "Done.true", "reply and request")
}

func TestStopReasonsBecomeFaults(t *testing.T) {
	for stop, want := range map[string]binder.Fault{
		"refusal": binder.FaultRefused, "max_tokens": binder.FaultTruncated, "model_context_window_exceeded": binder.FaultTruncated,
		"stop_sequence": binder.FaultTruncated, "": binder.FaultMalformed, "end_turn": binder.FaultMalformed,
	} {
		_, err := connect(canned.New(whole(stop, `{"type":"tool_use","id":"c","name":"f","input":{}}`)), opus, nil).Generate(t.Context(), new(binder.Request))
		if e, ok := errors.AsType[*binder.ModelError](err); !ok || e.Fault != want {
			t.Errorf("%q: error = %v, want %q", stop, err, want)
		}
	}
}

func TestErrorResponseUnwrapsToTheSDKsError(t *testing.T) {
	client := &canned.Client{Responses: []canned.Response{{Status: 404, Body: `{"type":"error","error":{"type":"not_found_error"}}`}}}
	_, err := connect(client, opus, nil).Generate(t.Context(), new(binder.Request))
	if e, ok := errors.AsType[*anthropic.Error](err); !ok || e.StatusCode != 404 {
		t.Errorf("error = %#v", err)
	}
}

func TestVertexIsNotSentInlineTools(t *testing.T) {
	for base, want := range map[string]binder.Mode{
		"https://us-east5-aiplatform.googleapis.com/": binder.ModeDeferred,
		"https://aiplatform.eu.rep.googleapis.com/":   binder.ModeDeferred,
		"https://claude.googleapis.com/v1/projects/p": binder.ModePositional,
	} {
		client := canned.New()
		sdk := anthropic.NewClient(option.WithoutEnvironmentDefaults(), option.WithBaseURL(base), option.WithHTTPClient(client))
		testkit.Equal(t, testkit.Must(anthropicwire.New(sdk, opus, nil).Wire()).Mode, want, base)
		testkit.Equal(t, len(client.Requests), 0, "requests")
	}
}

func TestResumptionCarriesItsToken(t *testing.T) {
	stopped := func(stop, resumption string) string {
		return `{"content":[` + text + `],"stop_reason":"` + stop + `","stop_details":{"resumption":` + resumption + `}}`
	}
	client := canned.New(
		stopped("pause_turn", `{"type":"available","token":"one"}`),
		stopped("max_tokens", `{"type":"available","token":"two"}`),
		stopped("pause_turn", `{"type":"unavailable"}`),
		whole("end_turn", text),
	)
	var request params
	request.SetExtraFields(map[string]any{"resumption": map[string]any{"type": "enabled"}})
	reply := run(t, binder.Loop{Model: connect(client, opus, &anthropicwire.Options{Request: request})}, new(binder.Conversation))
	testkit.Equal(t, reply.Text, strings.Repeat("Done.", 4))
	var got []string
	for _, req := range client.Requests {
		got = append(got, req.Body.Get("resumption").Raw)
	}
	testkit.Equal(t, got, []string{`{"type":"enabled"}`, `{"type":"enabled","token":"one"}`, `{"type":"enabled","token":"two"}`, ""})
}

func TestATurnThatMeetsItsLimitsIsResumedAsOneReply(t *testing.T) {
	for _, onText := range []func(context.Context, string){nil, func(context.Context, string) {}} {
		// The schema that testserver checks against is older than resumption.
		server := bindertest.NewServer(bindertest.Replies(
			bindertest.Reply{Text: "One, two", Think: true, Fault: bindertest.FaultTokenLimit},
			bindertest.Reply{Text: " two,", Fault: bindertest.FaultServerTimeout},
			bindertest.Say(" three."),
		), nil)
		t.Cleanup(server.Close)
		request := params{Betas: []anthropic.AnthropicBeta{"resumption-2026-10-08"}}
		request.SetExtraFields(map[string]any{"resumption": map[string]any{"type": "enabled"}})
		client := anthropic.NewClient(option.WithoutEnvironmentDefaults(), option.WithAPIKey("key"), option.WithBaseURL(server.URL))
		loop := binder.Loop{Model: anthropicwire.New(client, opus, &anthropicwire.Options{Request: request}), OnText: onText}
		testkit.Equal(t, run(t, loop, new(binder.Conversation)).Text, "One, two, three.")
	}
}

func TestOnlyTheImageThatTheProviderPointsAtIsLeftOut(t *testing.T) {
	const refusal = `{"type":"error","error":{"type":"invalid_request_error","message":"No.",
		"details":{"error_code":"media_processing_failed","paths":["messages.0.content.1"]}}}`
	client := &canned.Client{Responses: []canned.Response{{Status: 400, Body: refusal}, {Body: whole("end_turn", text)}}}
	loop := binder.Loop{Model: connect(client, opus, nil)}
	pictures := []catalog.Part{canned.Picture(1), canned.Picture(2), canned.Picture(3)}
	testkit.Must(loop.Send(t.Context(), new(binder.Conversation), binder.Input{Parts: pictures}))
	testkit.Equal(t, client.Sent("messages.0.content.#.type"), `["image","text","image"]`)
}
