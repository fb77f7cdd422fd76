package transport_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/requesttools"
	"github.com/toolcrib/toolcrib/requesttools/transport"
)

// keepsCache fails unless each request read all of the one before it from the provider's cache.
func keepsCache(t *testing.T, exchanges []bindertest.Exchange) {
	t.Helper()
	for i, e := range exchanges[1:] {
		if before := exchanges[i].Usage.Input; e.Usage.CacheRead < before {
			t.Errorf("request %d read %d tokens from the cache, and the one before had %d", i+1, e.Usage.CacheRead, before)
		}
	}
}

func TestTheModelFindsAndCallsAnAppsTools(t *testing.T) {
	eachSetup(t, func(t *testing.T, s setup) {
		a := newApp(t, s.dialect, transport.Options{Mode: s.mode}, bindertest.Replies(
			search("get the weather forecast"), use(weather.name, "{}"), bindertest.Say("Yes."),
			search("refund an order"), use(refund.name, "{}"), bindertest.Say("Done."),
		))
		a.ask("Will I need an umbrella?")
		a.ask("Then I want my money back.")

		testkit.Equal(t, a.callable(0), []string{"request_tools"}, "tools at first")
		testkit.Equal(t, a.callable(1), []string{"request_tools", weather.name}, "tools after one search")
		testkit.Equal(t, a.callable(5), []string{refund.name, "request_tools", weather.name}, "tools at the end")
		sent := string(a.last().Body)
		if strings.Contains(sent, "unknown tool") || !strings.Contains(sent, refund.name+".") {
			t.Errorf("the search's result has not taken the place of the app's:\n%s", sent)
		}
		for _, kept := range []string{a.history[0], strings.TrimSuffix(s.toolJSON(refund), "}")} {
			if !strings.Contains(sent, kept) {
				t.Errorf("the app's bytes %s are not in\n%s", kept, sent)
			}
		}
		if s.mode != binder.ModeAppend {
			keepsCache(t, a.server.Exchanges())
		}
	})
}

func TestPreloadSavesTheSearchAndKeepsTheCache(t *testing.T) {
	eachSetup(t, func(t *testing.T, s setup) {
		a := newApp(t, s.dialect, transport.Options{Mode: s.mode}, alwaysOK)
		a.ask("Get the weather forecast for a city: Oslo.")
		a.ask("Refund an order to the customer.")

		testkit.Equal(t, a.callable(0), []string{"request_tools", weather.name}, "tools at first")
		testkit.Equal(t, slices.Contains(a.callable(1), refund.name), s.mode != binder.ModeDeferred, "the second is preloaded")
		if s.mode != binder.ModeAppend {
			keepsCache(t, a.server.Exchanges())
		}
	})
	a := newApp(t, chat, transport.Options{NoPreload: true}, alwaysOK)
	a.ask("Get the weather forecast for a city: Oslo.")
	testkit.Equal(t, a.callable(0), []string{"request_tools"}, "tools without preload")
}

func TestPinnedForcedAndCalledToolsAreDeclared(t *testing.T) {
	eachSetup(t, func(t *testing.T, s setup) {
		pins := []string{refund.name, "site0/list_invoice", "site1__*ive_survey", "not_in_this_request"}
		a := newApp(t, s.dialect, transport.Options{Mode: s.mode, Pinned: pins}, alwaysOK)
		a.history = append([]string{s.says("Hello.")}, s.called("c1", "site2__delete_parcel", "{}", "done")...)
		a.ask("Thanks.")
		testkit.Equal(t, a.callable(0), []string{refund.name, "request_tools", "site0__list_invoice", "site1__archive_survey", "site2__delete_parcel"},
			"tools")

		a.settings = fmt.Sprintf(s.force, plain.JSON(weather.name))
		a.ask("Go on.")
		testkit.Equal(t, slices.Contains(a.callable(1), weather.name), true, "the forced tool is callable")
	})
}

func TestTheModeSuitsTheHostAndModel(t *testing.T) {
	const vertex = "https://us-east5-aiplatform.googleapis.com/v1/projects/p/locations/us-east5/publishers"
	for _, c := range []struct {
		dialect
		url, model, settings string
		want                 binder.Wire
	}{
		{responses, "https://api.openai.com/v1/responses", `"gpt-5.6"`, "", binder.Wire{Model: "gpt-5.6", Mode: binder.ModePositional}},
		{responses, "https://api.openai.com/v1/responses", `"gpt-5.6"`, `,"truncation":"auto"`, binder.Wire{Model: "gpt-5.6", Mode: binder.ModeAppend}},
		{responses, "https://x.openai.azure.com/openai/v1/responses", `"mine"`, "", binder.Wire{Model: "mine", Mode: binder.ModeAppend}},
		{chat, "https://x.openai.azure.com/openai/deployments/mine/chat/completions?api-version=1", "null", "", binder.Wire{Model: "mine", Mode: binder.ModeAppend}},
		{anthropic, "https://api.anthropic.com/v1/messages?beta=true", `"claude-opus-5-5"`, "", binder.Wire{Model: "claude-opus-5-5", Mode: binder.ModePositional}},
		{anthropic, vertex + "/anthropic/models/claude-sonnet-4-5@20250929:streamRawPredict", "null", "", binder.Wire{Model: "claude-sonnet-4-5@20250929", Mode: binder.ModeDeferred}},
		{anthropic, nowhere + "/v1/projects/p/locations/global/publishers/anthropic/models/claude-opus-5-5:rawPredict", "null", "", binder.Wire{Model: "claude-opus-5-5", Mode: binder.ModeDeferred}},
		{gemini, vertex + "/google/models/gemini-3-pro:streamGenerateContent?alt=sse", "", "", binder.Wire{Model: "gemini-3-pro", Mode: binder.ModeAppend}},
	} {
		body := c.request(manyTools(200), []string{c.says("Hello.")}, c.settings)
		if model := gjson.Get(body, "model"); model.Exists() {
			body = strings.Replace(body, model.Raw, c.model, 1)
		}
		events := new(eventLog)
		testkit.Must(outgoing(transport.New(&transport.Options{OnEvent: events.add}), post(t, c.url, body))) // It sends nothing.
		wire := eventsOf[transport.RewriteEvent](events)[0].Wire
		testkit.Equal(t, binder.Wire{Model: wire.Model, Mode: wire.Mode}, c.want, c.url)
	}
}

func TestTheAgentsSDKGetsNoToolInANamespace(t *testing.T) {
	events := new(eventLog)
	req := post(t, "https://api.openai.com/v1/responses", responses.request(manyTools(200), nil, ""))
	req.Header.Set("User-Agent", "Agents/Python 0.30.0")
	testkit.Must(outgoing(transport.New(&transport.Options{OnEvent: events.add}), req)) // It sends nothing.
	testkit.Equal(t, eventsOf[transport.RewriteEvent](events)[0].Wire.Mode, binder.ModeAppend, "mode")
}

func TestTokensAreCountedForTheRequestThatWouldBeSent(t *testing.T) {
	for _, c := range []struct {
		dialect
		countPath, envelope, count string
	}{
		{anthropic, "/v1/messages/count_tokens", "%s", "input_tokens"},
		{responses, "/v1/responses/input_tokens", "%s", "input_tokens"},
		{gemini, "/v1beta/models/gemini-3-pro:countTokens", `{"generateContentRequest":%s}`, "totalTokens"},
		{gemini, "/v1/projects/p/locations/l/publishers/google/models/gemini-3-pro:countTokens", "%s", "totalTokens"},
	} {
		a := newApp(t, c.dialect, transport.Options{}, alwaysOK)
		a.history = append([]string{c.says("Hello.")}, c.called("c1", "request_tools", operation("refund an order"), "?")...)
		a.path = c.countPath
		body := strings.NewReplacer(`"max_tokens":2048,`, "", `"store":false, "include":["reasoning.encrypted_content"],`, "").Replace(a.pending())
		counted := gjson.Get(a.send(fmt.Sprintf(c.envelope, body)), c.count).Int()
		testkit.Equal(t, len(a.events.all), 1, "events of a count")
		a.path = c.path
		a.step()
		testkit.Equal(t, int(counted), a.last().Usage.Input, c.countPath)
	}
}

func TestEveryToolKeepsTheAppsNameAndCanBeReached(t *testing.T) {
	odd := []tool{
		{name: "maps.geo:locate", description: "Turn an address into coordinates."},
		{name: strings.Repeat("long_", 20) + "name", description: "Measure a giraffe."},
		{name: "9lives", description: "Count the lives of a cat."},
		{name: "mcp__toolcrib__inspect", description: "Inspect a workshop."},
		{name: "shop__refund_order", description: "Give a voucher for a purchase."},
		{name: "broken", description: "Calibrate a telescope.", schema: `{"type":"object","properties":{"a":{"$ref":"#/nowhere"}}}`},
		{name: "scalar", description: "Whistle a tune.", schema: `{"type":"string"}`},
		{name: "wordy", description: "Translate hieroglyphs. " + strings.Repeat("Really. ", 9000)},
	}
	always := []tool{{name: "call_tool", description: "The app's own."}, {name: "has space", description: "Nobody takes this."}}
	tools := slices.Concat(manyTools(200), odd, always)
	through := transport.New(nil)
	for _, want := range append(odd, refund) {
		history := append([]string{gemini.says("Hello.")}, gemini.called("c1", "request_tools", operation(plain.Cut(want.description, 23)), "?")...)
		sent := testkit.Must(outgoing(through, post(t, nowhere+gemini.path, gemini.request(tools, history, ""))))
		for _, declared := range append(always, want) {
			if !strings.Contains(sent, gemini.toolJSON(declared)) {
				t.Errorf("after a search for %s, %s is not declared as the app wrote it", want.name, declared.name)
			}
		}
		if result := gjson.Get(sent, "contents.2").Raw; !strings.Contains(result, want.name) || strings.Contains(sent, weather.name) {
			t.Errorf("a search for %s has the result %s", want.name, result)
		}
	}
}

func TestGroupsAndTuningGoByID(t *testing.T) {
	byUnderscore := func(name string) (string, string) { return "all", strings.ReplaceAll(name, "__", "_") }
	for id, group := range map[string]func(string) (string, string){"shop/refund_order": nil, "all/mcp_shop_refund_order": byUnderscore} {
		tuning := catalog.Tuning{Tools: map[string]catalog.ToolTuning{id: {Hints: catalog.Hints{Examples: []string{"reimburse the buyer"}}}}}
		a := newApp(t, chat, transport.Options{Tuning: tuning, Group: group, NoPreload: true}, bindertest.Replies(search("reimburse the buyer"), bindertest.Say("OK.")))
		a.ask("Hello.")
		testkit.Equal(t, eventsOf[requesttools.SearchEvent](a.events)[0].Bound(), []string{id}, "bound")
		source, _, _ := strings.Cut(id, "/")
		if description := a.last().Prompt.Tools[0].Description; !strings.Contains(description, "Groups: "+source) {
			t.Errorf("the group %s is not in %q", source, description)
		}
	}
}

func TestHostedAndDeferredToolsAndCacheMarkersStay(t *testing.T) {
	const hosted, marker = `{"type":"web_search_20250305", "name":"web_search"}`, `{"type":"ephemeral","ttl":"1h"}`
	const deferred = `{"name":"later", "input_schema":{"type":"object"},"defer_loading":true}`
	a := newApp(t, anthropic, transport.Options{}, alwaysOK)
	body := strings.NewReplacer(
		`"tools": [`, `"tools": [`+hosted+","+deferred+",",
		`{"name":"site3__update_lesson"`, `{"cache_control":`+marker+`,"name":"site3__update_lesson"`,
		`{"name":"site1__update_lesson"`, `{"cache_control":`+marker+`,"name":"site1__update_lesson"`,
	).Replace(a.request(a.tools, []string{a.says("Hello.")}, ""))
	a.send(body)
	sent := string(a.last().Body)
	testkit.Equal(t, strings.Contains(sent, hosted) && strings.Contains(sent, deferred), true, "hosted and deferred tools stay")
	testkit.Equal(t, gjson.Get(sent, "tools.#.cache_control").Raw, "["+marker+"]", "markers")
}

func TestAToolThatAHostedOneNamesStays(t *testing.T) {
	fetch := `{"type":"web_fetch_20260318","name":"web_fetch","url_sources":{"client_tool_results":{"type":"only",` +
		`"tools":[{"type":"tool_reference","name":"` + refund.name + `"}]}}}`
	a := newApp(t, anthropic, transport.Options{}, alwaysOK)
	a.send(strings.Replace(a.request(a.tools, []string{a.says("Hello.")}, ""), `"tools": [`, `"tools": [`+fetch+",", 1))
	testkit.Equal(t, gjson.GetBytes(a.last().Body, `tools.#(name=="`+refund.name+`")`).Raw, a.toolJSON(refund), "tools")
}

func TestAGatewaysCacheMarkerOnAChatToolStays(t *testing.T) {
	const marker = `{"type":"ephemeral","ttl":"1h"}`
	tools := manyTools(200)
	last := chat.toolJSON(tools[199])
	body := chat.request(tools, []string{chat.says(refund.description)}, "")
	body = strings.Replace(body, last, `{"cache_control":`+marker+","+last[1:], 1)
	sent := testkit.Must(outgoing(transport.New(nil), post(t, nowhere+chat.path, body)))
	testkit.Equal(t, gjson.Get(sent, "tools.#(cache_control)#.[function.name,cache_control]").Raw, `[["`+refund.name+`",`+marker+"]]",
		"the marked tools")
}

func TestTheStandInIsReplaced(t *testing.T) {
	standIn := transport.StandIn()
	a := newApp(t, chat, transport.Options{}, bindertest.Replies(search("refund an order"), bindertest.Say("OK."), bindertest.Say("OK.")))
	a.ask("Hello.")
	without := string(a.last().Body)
	working := a.last().Prompt.Tools[0]

	answer := testkit.Must(standIn.Handler(t.Context(), json.RawMessage("{}"))).Parts[0].Text
	sentWith := func(description, schema string) (body, sent string) {
		body = a.request(append(manyTools(200), tool{standIn.Name, description, schema}), a.history[:3], "")
		body = strings.Replace(body, "unknown tool", answer, 1)
		return body, testkit.Must(outgoing(a.transport, post(t, a.server.URL+a.path, body)))
	}
	for name, c := range map[string][2]string{
		"from StandIn":              {standIn.Description, string(standIn.Schema)},
		"of the second release":     {standIn.Description, string(working.Schema)},
		"described as the real one": {working.Description, `{"type":"object"}`},
	} {
		_, sent := sentWith(c[0], c[1])
		testkit.Equal(t, sent, without, "the request with the stand-in "+name)
	}
	body, sent := sentWith("Lädt die Werkzeuge für eine Aufgabe.", string(working.Schema))
	testkit.Equal(t, sent, body, "the request with a working search that is described otherwise")
}

func TestAModelThatOnlySearchesIsToldToStopAndTheAppDecides(t *testing.T) {
	a := newApp(t, chat, transport.Options{}, func(bindertest.Prompt) bindertest.Reply { return search("fly to the moon") })
	a.history = []string{a.says("Hello.")}
	for range 10 {
		a.step()
	}
	messages := a.last().Prompt.Messages
	if got := messages[len(messages)-1].Results[0].Text; !strings.Contains(got, "No more searches") {
		t.Errorf("the last result is %q", got)
	}
}

func TestAModelsMistakeInASearchIsExplained(t *testing.T) {
	for _, arguments := range []string{"{}", `{"operation":7}`, operation(strings.Repeat("word ", 5000))} {
		a := newApp(t, anthropic, transport.Options{}, bindertest.Replies(use("request_tools", arguments), bindertest.Say("OK.")))
		a.ask("Hello.")
		if result := a.last().Prompt.Messages[2].Results[0]; !result.IsError || !strings.Contains(result.Text, "operation") {
			t.Errorf("%.40s has the result %+v", arguments, result)
		}
	}
}
