package transport_test

import (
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

func named(names ...string) []tool {
	var tools []tool
	for _, name := range names {
		tools = append(tools, tool{name: name, description: "Works on the project."})
	}
	return tools
}

// served returns 50 tools whose names start with prefix.
func served(prefix string) []tool {
	tools := manyTools(52)[2:]
	for i := range tools {
		tools[i].name = prefix + strings.TrimPrefix(tools[i].name, "site0__")
	}
	return tools
}

func TestAnAgentsOwnToolsStayAndItsServersAreHeldBack(t *testing.T) {
	snake := []string{"list_directory", "read_file", "read_many_files", "replace", "write_file"}
	for name, c := range map[string]struct {
		own    []string
		others []tool
		opts   transport.Options
		want   []string // beside request_tools
	}{
		"mcp__server__tool":          {own: []string{"Bash", "Edit", "Read"}, others: served("mcp__desk__"), want: []string{"Bash", "Edit", "Read"}},
		"mcp_server_tool":            {own: snake, others: served("mcp_desk_"), want: snake},
		"server_tool":                {own: []string{"apply_patch", "bash"}, others: append(served("desk_"), named("docs_a", "docs_b", "docs_c")...), want: []string{"apply_patch", "bash"}},
		"a server named like a verb": {own: []string{"bash", "fetch_a", "fetch_b", "fetch_c", "fetch_d"}, others: served("desk_"), want: []string{"bash", "fetch_a", "fetch_b", "fetch_c", "fetch_d"}},
		"some verbs unknown":         {others: slices.DeleteFunc(served(""), func(t tool) bool { return strings.HasPrefix(t.name, "create") || strings.HasPrefix(t.name, "delete") })},
		"all its own":                {own: []string{"ping"}, others: served("")},
		"too many of its own":        {others: append(served(""), served("mcp__desk__")...)},
		"its own search":             {own: []string{"ToolSearch"}, others: served(""), want: []string{"ToolSearch"}},
		"hide all":                   {own: snake, others: served("mcp_desk_"), opts: transport.Options{Hide: []string{"*"}, Pinned: snake[:1]}, want: snake[:1]},
		"hide all but its search":    {own: []string{"Bash", "ToolSearch"}, others: served("mcp__desk__"), opts: transport.Options{Hide: []string{"*"}}, want: []string{"ToolSearch"}},
		"hide some": {
			own: []string{"a", "b", "mcp__docs__find"}, others: served("mcp__desk__"),
			opts: transport.Options{Hide: []string{"desk/*", "a"}}, want: []string{"b", "mcp__docs__find"},
		},
	} {
		for _, d := range []dialect{chat, responses, anthropic, gemini} {
			a := newApp(t, d, c.opts, alwaysOK)
			a.tools = append(named(c.own...), c.others...)
			a.ask("Hello.")
			testkit.Equal(t, a.callable(0), slices.Sorted(slices.Values(append([]string{"request_tools"}, c.want...))), name)
		}
	}
}

func TestAServersToolHasItsSourceAndCanBeTunedByItsName(t *testing.T) {
	for _, prefix := range []string{"mcp__desk__", "mcp_desk_", "desk_"} {
		tuning := catalog.Tuning{Tools: map[string]catalog.ToolTuning{prefix + "list_recipe": {Hints: catalog.Hints{Examples: []string{"dinner ideas"}}}}}
		a := newApp(t, chat, transport.Options{Tuning: tuning, NoPreload: true}, bindertest.Replies(search("dinner ideas"), bindertest.Say("OK.")))
		a.tools = append(named("bash"), served(prefix)...)
		a.ask("Hello.")
		testkit.Equal(t, eventsOf[requesttools.SearchEvent](a.events)[0].Bound()[0], "desk/list_recipe", prefix)
	}
}

func TestEachReasonForHoldingNothingBackIsTrue(t *testing.T) {
	var deferred []string
	for _, each := range served("mcp__desk__") {
		deferred = append(deferred, `{"defer_loading":true,`+anthropic.toolJSON(each)[1:])
	}
	hello := []string{anthropic.says("Hello.")}
	own := served("")[:30]
	for body, want := range map[string]transport.PassReason{
		anthropic.request(append(named("ToolSearch"), own...), hello, ""):                                                 transport.PassOwnSearch,
		strings.Replace(anthropic.request(own, hello, ""), `"tools": [`, `"tools": [`+strings.Join(deferred, ",")+",", 1): transport.PassOwnSearch,
		anthropic.request(append(named("mcp__desk__a"), own...), hello, ""):                                               transport.PassToolsStay,
		anthropic.request(own[:3], hello, ""):                                                                             transport.PassFewTools,
	} {
		events := new(eventLog)
		sent := testkit.Must(outgoing(transport.New(&transport.Options{OnEvent: events.add}), post(t, nowhere+anthropic.path, body)))
		testkit.Equal(t, sent, body, string(want))
		testkit.Equal(t, eventsOf[transport.PassEvent](events)[0].Reason, want)
	}
}

func TestAToolThatTheAppsOwnSearchLoadedIsInTheList(t *testing.T) {
	const wanted = "mcp__desk__list_recipe"
	for _, s := range []setup{setups["anthropic/positional"], setups["anthropic/deferred"], setups["anthropic/append"]} {
		history := append([]string{s.says("Hello.")}, s.called("c1", "ToolSearch", "{}", "HERE")...)
		body := s.request(append(named("ToolSearch"), served("mcp__desk__")...), history, "")
		body = strings.Replace(body, `"HERE"`, `[{"type":"tool_reference","tool_name":"`+wanted+`"}]`, 1)
		sent := testkit.Must(outgoing(transport.New(&transport.Options{Mode: s.mode}), post(t, nowhere+s.path, body)))
		testkit.Equal(t, gjson.Get(sent, "tools.#.name").Value().([]any)[:3], []any{"request_tools", "ToolSearch", wanted}, string(s.mode))
	}
}

func TestAnAppThatLosesSearchesGetsAllItsTools(t *testing.T) {
	const renamed = `{"tool":"request_tools","error":"It is not there."}`
	thrice := func(arguments string) []string {
		return slices.Concat(chat.called("a", "request_tools", arguments, "?"), chat.called("b", "request_tools", arguments, "?"), chat.called("c", "request_tools", arguments, "?"))
	}
	for name, c := range map[string]struct {
		more    []tool
		history []string
		lost    bool
	}{
		"renamed":                 {history: chat.called("c", "invalid", renamed, "?"), lost: true},
		"renamed to a listed one": {more: named("invalid"), history: chat.called("c", "invalid", renamed, "?"), lost: true},
		"without arguments":       {history: thrice("{}"), lost: true},
		"with arguments":          {history: thrice(operation("list"))},
		"a stand-in since then":   {more: named("request_tools"), history: chat.called("c", "invalid", renamed, "?")},
		"only a word":             {history: chat.called("c", "grep", `{"pattern":"request_tools"}`, "?")},
		"another unknown tool":    {history: chat.called("c", "invalid", `{"tool":"fly"}`, "?")},
	} {
		a := newApp(t, chat, transport.Options{}, alwaysOK)
		a.tools, a.history = slices.Concat(named("grep"), served("desk_"), c.more), append([]string{chat.says("Hello.")}, c.history...)
		a.step()
		testkit.Equal(t, len(a.callable(0)) == len(a.tools), c.lost, name)
		if c.lost {
			testkit.Equal(t, eventsOf[transport.PassEvent](a.events)[0].Reason, transport.PassSearchLost, name)
		}
	}
}

func TestToolsInNamespacesAreFoundAndComeBackThere(t *testing.T) {
	const custom = `{"type":"custom","name":"draw"}`
	namespace := func(name string, members ...string) string {
		return fmt.Sprintf(`{"type":"namespace", "name":%q,"description":"The %s branch.","tools":[%s]}`, "mcp__"+name, name, strings.Join(members, ","))
	}
	var members []string
	for _, each := range served("") {
		members = append(members, responses.toolJSON(each))
	}
	own, recipe, lesson := responses.toolJSON(named("run")[0]), members[30], members[45]
	list := strings.Join([]string{own, namespace("north", members...), namespace("south", append(members, custom)...)}, ",")
	history := slices.Concat([]string{responses.says("Hello.")}, responses.called("c1", "request_tools", operation("mcp__north.list_recipe"), "?"),
		[]string{`{"type":"function_call","call_id":"c2","namespace":"mcp__south","name":"list_lesson","arguments":"{}"}`}, responses.called("c2", "", "", "done")[1:])
	body := fmt.Sprintf(responses.body, list, strings.Join(history, ","), "")

	for mode, want := range map[binder.Mode][]string{
		binder.ModeAppend:     {namespace("south", custom, lesson), own, namespace("north", recipe)},
		binder.ModePositional: {namespace("south", custom), own, namespace("north", recipe), namespace("south", lesson)},
	} {
		sent := testkit.Must(outgoing(transport.New(&transport.Options{Mode: mode, MaxPerRequest: 1, MaxTokens: 1}), post(t, nowhere+responses.path, body)))
		var declared []string
		for _, each := range gjson.Get(sent, "[tools,input.#.tools|@flatten]|@flatten").Array() {
			if each.Get("name").Str != "request_tools" {
				declared = append(declared, each.Raw)
			}
		}
		testkit.Equal(t, declared, want, string(mode))
		testkit.Contains(t, sent, history[3], "north (The north branch)", strings.Trim(plain.JSON("Loaded: mcp__north.list_recipe."), `"`))
	}
}

func TestAnAppWithNamespacesGetsNoCallInOneThatItLacks(t *testing.T) {
	inNamespace := func(name string, tools []tool) string {
		list := gjson.Get(responses.request(tools, nil, ""), "tools").Raw
		return fmt.Sprintf(`{"type":"namespace","name":%q,"description":"Tools.","tools":%s}`, name, list)
	}
	list := strings.Join([]string{responses.toolJSON(named("run")[0]), inNamespace("helpers", named("start")), inNamespace("mcp__desk", served(""))}, ",")
	for _, c := range []struct {
		opts    transport.Options
		mode    binder.Mode
		upFront string
	}{
		{transport.Options{Mode: binder.ModePositional}, binder.ModePositional, `["request_tools","helpers","run"]`},
		{transport.Options{Mode: binder.ModePositional, Hide: []string{"*"}}, binder.ModeAppend, `["request_tools"]`},
		{transport.Options{Mode: binder.ModeAllowed}, binder.ModeAppend, `["request_tools","helpers","run"]`},
	} {
		a := newApp(t, responses, c.opts, alwaysOK)
		a.send(fmt.Sprintf(responses.body, list, a.says("Hello."), ""))
		testkit.Equal(t, eventsOf[transport.RewriteEvent](a.events)[0].Wire.Mode, c.mode, "mode")
		testkit.Equal(t, gjson.GetBytes(a.last().Body, "tools.#.name").Raw, c.upFront, "the request's own list")
	}
}

func TestWhatAnAppsOwnSearchLoadedOnResponsesIsNotAddedAgain(t *testing.T) {
	const ownSearch = `{"type":"tool_search","execution":"client","description":"Finds tools.","parameters":{"type":"object"}},`
	a := newApp(t, responses, transport.Options{Mode: binder.ModePositional}, bindertest.Replies(use("tool_search", `{"query":"money"}`), use(refund.name, "{}"), bindertest.Say("OK.")))
	a.body = strings.Replace(a.body, `"tools": [`, `"tools": [`+ownSearch, 1)
	a.ask("Hello.")
	id := gjson.Get(a.history[len(a.history)-1], `call_id`).Raw
	a.history = append(a.history, `{"type":"tool_search_output","execution":"client","call_id":`+id+`,"tools":[`+a.toolJSON(refund)+`]}`)
	a.step()
	a.step()
	testkit.Equal(t, a.callable(2), []string{refund.name, "request_tools", "tool_search"}, "tools")
	testkit.Equal(t, strings.Contains(string(a.last().Body), "additional_tools"), false, "a tool is added")
}
