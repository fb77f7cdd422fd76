package transport_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/requesttools/transport"
)

// The provider is strict, so each request that succeeds was valid, signed thinking included.
func TestAnAppThatShrinksHasAllItsFewToolsDeclared(t *testing.T) {
	eachSetup(t, func(t *testing.T, s setup) {
		for _, searches := range []bool{false, true} {
			replies := []bindertest.Reply{use(weather.name, "{}"), bindertest.Say("Rain."), bindertest.Say("OK.")}
			want := []string{refund.name, weather.name}
			if searches {
				replies, want = slices.Insert(replies, 0, search("list an invoice")), slices.Insert(want, 1, "request_tools")
			}
			a := newApp(t, s.dialect, transport.Options{Mode: s.mode}, bindertest.Replies(replies...))
			a.ask("Get the weather forecast for a city: Oslo.")
			a.tools = a.tools[:2]
			a.ask("Thanks.")
			testkit.Equal(t, a.callable(len(replies)-1), want, fmt.Sprint("tools, with a search ", searches))
		}
	})
}

func TestAnAppThatTakesAllItsToolsAwayGetsNone(t *testing.T) {
	for _, list := range []string{`"tools": [],`, ""} {
		a := newApp(t, anthropic, transport.Options{}, bindertest.Replies(search("refund an order"), bindertest.Say("OK.")))
		a.history = []string{a.says("Hello.")}
		a.step()
		a.send(strings.Replace(a.request(nil, a.history, ""), `"tools": [],`, list, 1))
		testkit.Equal(t, a.callable(1), nil, "tools")
	}
}

func TestFewToolsPassThroughUnchangedUnlessThinkingMayBeStale(t *testing.T) {
	const thought = `{"role":"assistant","content":[{"type":"thinking","thinking":"","signature":"x"},{"type":"text","text":"Hi."}]}`
	hello := anthropic.says("Hello.")
	thinking := anthropic.request(manyTools(2), []string{hello, thought, hello}, "")
	for name, body := range map[string]string{
		"no thinking":      anthropic.request(manyTools(2), []string{hello}, ""),
		"unbound thinking": strings.Replace(thinking, "claude-opus-5-5", "claude-opus-4-5", 1),
		"the app's choice": anthropic.request(manyTools(2), []string{hello, thought, hello}, `,"thinking":{"type":"adaptive","block_binding":{}}`),
	} {
		testkit.Equal(t, testkit.Must(outgoing(transport.New(nil), post(t, nowhere+anthropic.path, body))), body, name)
	}
	const setting = `,"thinking":{"type":"adaptive","block_binding":{"prefix_mismatch_behavior":"drop_block"}}`
	sent := testkit.Must(outgoing(transport.New(nil), post(t, nowhere+anthropic.path, thinking)))
	testkit.Equal(t, sent, strings.TrimSuffix(thinking, "}")+setting+"}", "bound thinking")
}

func TestAToolThatTheAppRemovesByNameStaysRemoved(t *testing.T) {
	a := newApp(t, anthropic, transport.Options{}, alwaysOK)
	a.ask("Hello.")
	removal := `{"role":"system","content":[{"type":"tool_removal","tool":{"type":"tool_reference","name":"` + refund.name + `"}}]}`
	a.history = append(a.history, a.says("Go on."), removal)

	req := post(t, a.server.URL+a.path, a.pending())
	req.Header.Set("Anthropic-Beta", "inline-tools-2026-09-15")
	resp, err := a.transport.Client().Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	testkit.Equal(t, resp.Status, "200 OK", "status")
	testkit.Equal(t, a.callable(1), []string{"request_tools"}, "tools")
}

func TestChatKeepsTheLatestToolsOfAConversationThatHasCalledTooMany(t *testing.T) {
	a := newApp(t, chat, transport.Options{}, alwaysOK)
	a.tools, a.history = manyTools(500), []string{a.says("Hello.")}
	for i, tool := range a.tools {
		a.history = append(a.history, a.called(fmt.Sprint("c", i), tool.name, "{}", "done")...)
	}
	a.settings = fmt.Sprintf(a.force, `"`+weather.name+`"`)
	a.step()
	want := []string{"request_tools", weather.name}
	for _, tool := range a.tools[500-126:] {
		want = append(want, tool.name)
	}
	slices.Sort(want)
	testkit.Equal(t, a.callable(0), want, "tools")
}
