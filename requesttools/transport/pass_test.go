package transport_test

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/requesttools/transport"
)

const allLoaded = "Every tool is already loaded. Call one, or answer without."

func TestFlawedOptionsCostNoRequest(t *testing.T) {
	for want, opts := range map[string]transport.Options{
		"dispatch mode is not offered":  {Mode: binder.ModeDispatch},
		`no mode "apend"`:               {Mode: "apend"},
		`cannot do the mode "deferred"`: {Mode: binder.ModeDeferred},
		"negative":                      {MaxPerRequest: -1},
		"between 0 and 1":               {PreloadThreshold: 50},
	} {
		events, body := new(eventLog), chat.request(manyTools(200), nil, "")
		opts.OnEvent = events.add
		testkit.Equal(t, testkit.Must(outgoing(transport.New(&opts), post(t, nowhere+chat.path, body))), body, want)
		testkit.Contains(t, eventsOf[transport.PassEvent](events)[0], string(transport.PassFailed), want)
	}
}

// The provider is strict, so the request that passes through is valid, signed thinking included.
func TestAfterAFailureAConversationGoesOnWithEveryTool(t *testing.T) {
	eachSetup(t, func(t *testing.T, s setup) {
		a := newApp(t, s.dialect, transport.Options{Mode: s.mode}, bindertest.Replies(search("refund an order"), use(refund.name, "{}"), bindertest.Say("OK.")))
		a.tools, a.history = manyTools(100), []string{a.says("Hello.")}
		a.step()
		a.step()
		a.transport = transport.New(&transport.Options{OnEvent: a.events.add, Group: func(string) (string, string) { panic("a bug") }})
		a.step()

		testkit.Equal(t, len(a.callable(2)), 100, "tools")
		testkit.Contains(t, eventsOf[transport.PassEvent](a.events)[0], "a bug")
		testkit.Contains(t, string(a.last().Body), allLoaded, `"done"`)
		testkit.Equal(t, strings.Contains(string(a.last().Body), "unknown tool"), false, "the model is told that its search failed")
	})
}

func TestARequestWithoutToolsDoesNotSayThatASearchFailed(t *testing.T) {
	history := slices.Concat(responses.called("c1", "request_tools", operation("refund"), "no"), responses.called("c1", refund.name, "{}", "no"))
	body := `{"model": "gpt-5.5", "input": [` + strings.Join(history, ", ") + `]}`
	sent := testkit.Must(outgoing(transport.New(nil), post(t, nowhere+"/v1/responses/compact", body)))
	testkit.Equal(t, sent, strings.Replace(body, `"no"`, `"The search was done, and its tools were loaded."`, 1), "body")
}

func TestASearchIsAnsweredInAChainOfStoredResponses(t *testing.T) {
	const reply = `{"id":"r1","status":"completed","output":[{"type":"function_call","call_id":"s","name":"request_tools","arguments":"{}"},` +
		`{"type":"function_call","call_id":"w","name":"weather__get_forecast","arguments":"{}"}]}`
	stored := func(history []string, settings string) string {
		return strings.Replace(responses.request(manyTools(200), history, settings), `"store":false,`, "", 1)
	}
	through := transport.New(nil)
	resp, err := through.Middleware(post(t, nowhere+responses.path, stored([]string{responses.says("Hello.")}, "")), func(*http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(reply))}, nil
	})
	testkit.Check(t, err)
	testkit.Must(io.ReadAll(resp.Body))
	testkit.Check(t, resp.Body.Close())

	for _, c := range []struct {
		previous, call, answer string
		replaced               bool
	}{
		{"r1", "s", "Das kenne ich nicht.", true},
		{"r1", "w", "Rain.", false},
		{"another", "s", "Rain.", false},
		{"another", "s", "Error: unknown tool", true},
		{"another", "s", `Tool "request_tools" not found.`, true},
		{"another", "s", "main.go:7: unknown tool request_tools", false},
	} {
		body := stored(responses.called(c.call, "", "", c.answer)[1:], `,"previous_response_id":"`+c.previous+`"`)
		want := body
		if c.replaced {
			want = strings.Replace(body, plain.JSON(c.answer), plain.JSON(allLoaded), 1)
		}
		testkit.Equal(t, testkit.Must(outgoing(through, post(t, nowhere+responses.path, body))), want, c.answer)
	}
}

func TestARequestThatIsRefusedForWhatWeAddedIsSentAsItCame(t *testing.T) {
	history := slices.Concat([]string{anthropic.says("Hello.")}, anthropic.called("c1", weather.name, "{}", "Rain."))
	body := anthropic.request(manyTools(200), history, "")
	for complaint, wantRequests := range map[string]int{
		"Unexpected value inline-tools-2026-09-15 in the anthropic-beta header": 2,
		"thinking.block_binding: Extra inputs are not permitted":                2,
		"max_tokens is too large": 1,
	} {
		var sent []string
		resp, err := transport.New(&transport.Options{OnEvent: new(eventLog).add}).Middleware(post(t, nowhere+anthropic.path, body), func(req *http.Request) (*http.Response, error) {
			sent = append(sent, string(testkit.Must(io.ReadAll(req.Body))))
			answer := `{"error":{"type":"invalid_request_error","message":"` + complaint + `"}}`
			return &http.Response{StatusCode: http.StatusBadRequest, Body: io.NopCloser(strings.NewReader(answer))}, nil
		})
		testkit.Check(t, err)
		testkit.Equal(t, gjson.GetBytes(testkit.Must(io.ReadAll(resp.Body)), "error.message").Str, complaint, "what the app reads")
		testkit.Check(t, resp.Body.Close())
		testkit.Equal(t, sent[1:], []string{body}[:wantRequests-1], complaint)
	}
}

func TestAnAppMayReferToStoredItemsIfItSendsItsCalls(t *testing.T) {
	for stored, wantTools := range map[string]int{"reasoning": 2, "function_call": 200} {
		a := newApp(t, responses, transport.Options{Mode: binder.ModePositional, MaxTokens: 1}, bindertest.Replies(search("refund an order"), bindertest.Say("OK.")))
		a.body = strings.Replace(a.body, `"store":false,`, "", 1)
		a.history = []string{a.says("Hello.")}
		a.step()
		for i, item := range a.history {
			if gjson.Get(item, "type").Str == stored {
				a.history[i] = `{"type":"item_reference","id":` + gjson.Get(item, "id").Raw + `}`
			}
		}
		a.step()
		testkit.Equal(t, len(a.callable(1)), wantTools, "tools, with a stored "+stored)
	}
}
