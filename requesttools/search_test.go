package requesttools_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/requesttools"
	"github.com/toolcrib/toolcrib/selector"
)

func TestAFoundToolIsDeclaredAndRunsInTheSameRun(t *testing.T) {
	c := newChat(t, padded(office(), 200), nil).run("go", search("merge the pull request"), call("merge_pull_request"))
	testkit.Equal(t, c.prompts[0].ToolNames(), []string{"request_tools"})
	testkit.Equal(t, c.prompts[1].ToolNames(), []string{"request_tools", "merge_pull_request"})
	reads(t, c.results()[0], "Loaded: merge_pull_request", "!email") // no schema
	testkit.Equal(t, c.results()[1], "ran merge_pull_request")
}

func TestWhatASearchBindsAndSays(t *testing.T) {
	for name, c := range map[string]struct {
		search bindertest.Reply
		binds  []string
		says   []string
	}{
		"exact names":             {search("list_channels, db/run_query"), []string{"list_channels", "run_query"}, nil},
		"several needs":           {search("creating issues; send message"), []string{"create_issue", "send_message"}, nil},
		"an invented tag":         {search("merge a pull request", "devtools"), []string{"merge_pull_request"}, nil},
		"tags alone":              {bindertest.Use("request_tools", `{"tags":["chat","postgres"]}`), []string{"list_channels", "run_query", "send_message"}, nil},
		"a large group is listed": {search("", "warehouse0001"), nil, []string{"count_bin_10", "count_bin_19", "!count_bin_20"}},
		"better outside the tags": {search("merge a pull request", "slack"), nil, []string{"not loaded", "merge_pull_request"}},
		"no tool serves it":       {search("send gmail email"), nil, []string{"No tool matches", "github", "slack"}},
		"nothing asked":           {search(" "), nil, []string{"operation"}},
		"too long":                {search(strings.Repeat("word ", 5000)), nil, []string{"too long"}},
	} {
		t.Run(name, func(t *testing.T) {
			chat := newChat(t, padded(office(), 30), nil).run("go", c.search)
			loaded := chat.loaded()
			if name == "several needs" {
				loaded = slices.DeleteFunc(loaded, func(name string) bool { return name == "close_issue" }) // a fair second
			}
			testkit.Equal(t, slices.Sorted(slices.Values(loaded)), c.binds)
			reads(t, chat.results()[0], c.says...)
		})
	}
}

func TestMaxPerRequestAndPinsThatTakeNoSlot(t *testing.T) {
	c := newChat(t, padded(office(), 30), &requesttools.Options{MaxPerRequest: 2, Policy: binder.Policy{Pinned: []string{"warehouse0000/count_bin_0"}}})
	c.loop.MaxBound = 2
	c.run("go", search("count the stock in a bin"))
	testkit.Equal(t, c.prompts[0].ToolNames(), []string{"request_tools", "count_bin_0"})
	testkit.Equal(t, len(c.loaded()), 3)
	testkit.Equal(t, c.run("go", search("run_query and send_message")).loaded()[0], "count_bin_0")
	testkit.Equal(t, len(c.loaded()), 3)
}

func TestARepeatChangesNothingAndSaysHowToCall(t *testing.T) {
	for mode, how := range map[binder.Mode]string{binder.ModePositional: "!call_tool", binder.ModeDispatch: "call_tool"} {
		c := newChat(t, office(), nil)
		c.mode = mode
		c.run("go", search("run_query"), search("run_query"))
		reads(t, c.results()[1], "Already loaded: run_query", how)
		changes := slices.DeleteFunc(c.conv.Messages(), func(m binder.Message) bool { return m.Role != binder.RoleChange })
		testkit.Equal(t, len(changes), 2) // the opening, and the first search
	}
}

func TestEndlessSearchingIsCapped(t *testing.T) {
	c := newChat(t, office(), &requesttools.Options{MaxSearches: 3})
	c.loop.MaxSteps = 2000
	testkit.Equal(t, c.try("go", func(bindertest.Prompt) bindertest.Reply { return search("run_query") }), requesttools.ErrSearchLimit)
	testkit.Equal(t, len(c.prompts), 5)
	reads(t, c.results()[3], "No more searches")

	dispatched := bindertest.Use("call_tool", `{"name":"request_tools","arguments":{"operation":"run_query"}}`)
	testkit.Equal(t, newChat(t, office(), nil).try("go", func(bindertest.Prompt) bindertest.Reply { return dispatched }),
		requesttools.ErrSearchLimit)

	// A new message starts the count again, and so does calling a tool.
	s := search("send_message")
	c.run("again", s, s, s, call("send_message"), s, s, s)
	reads(t, strings.Join(c.results()[5:], "\n"), "!No more searches")
}

func TestParallelSearchesGiveTheirUnionInCallOrder(t *testing.T) {
	for range 20 {
		both := search("send_message")
		both.Calls = append(both.Calls, search("create_issue").Calls...)
		testkit.Equal(t, newChat(t, office(), nil).run("go", both).loaded(), []string{"send_message", "create_issue"})
	}
}

func TestAGuessedNameRunsNothingAndGetsAdvice(t *testing.T) {
	c := newChat(t, padded(office(), 500), &requesttools.Options{Policy: without("admin")})
	c.run("go", call("vectorSearch"), call("bot_vectorSearch"), call("nope"), call("drop_database"), search("vectorSearch"), call("vectorSerch"))
	results := c.results()
	reads(t, results[0], "vectorSearch", "request_tools", "!ran ")
	reads(t, results[1], "vectorSearch", "!ran ")
	reads(t, results[5], "vectorSearch", "!ran ")
	testkit.Equal(t, results[3], results[2])
	if len(results[2]) > 200 {
		t.Errorf("the advice is not short: %s", results[2])
	}
}

func TestAHiddenToolIsNowhereAndTakesNoSlot(t *testing.T) {
	c := newChat(t, office().Add("db", tool("describe_database", "Describe a database.")), &requesttools.Options{Policy: without("admin"), MaxPerRequest: 1, Preload: true})
	c.run("Drop a whole database.", search("drop a whole database"), search("", "admin"), search("xyzzy"), call("drop_databse"))
	testkit.Equal(t, c.loaded(), []string{"describe_database"})
	reads(t, fmt.Sprint(c.results(), c.last().Tools[0].Description), "!drop_database", "!admin")
}

func TestSearchEventsLeaveOutTheOperationByDefault(t *testing.T) {
	c := newChat(t, office(), nil).run("go", search("run_query for the private ledger"))
	for _, opts := range []*binder.LogOptions{nil, {Text: true}} {
		var log bytes.Buffer
		for _, e := range c.events {
			binder.LogEvents(slog.New(slog.NewTextHandler(&log, nil)), opts)(t.Context(), e)
		}
		reads(t, log.String(), `"tool search" bound=[db/run_query]`)
		testkit.Equal(t, strings.Contains(log.String(), "private"), opts != nil)
	}
}

func FuzzOperation(f *testing.F) {
	f.Add("create an issue; send_message", "chat")
	f.Add("db/run_query 天气 \x00", "admin")
	tools := requesttools.New(build(f, office()), &requesttools.Options{Policy: without("admin"), Preload: true})
	f.Fuzz(func(t *testing.T, operation, tag string) {
		c := chatWith(t, tools).run("> "+operation, search(operation, tag))
		reads(t, fmt.Sprint(c.results(), c.loaded()), "!drop_database", "!internal error")
	})
}

func TestASearchThatFailsForItsLanguageSaysWhichToUse(t *testing.T) {
	german := func() *catalog.Builder {
		return catalog.NewBuilder().Add("post", tool("nachricht_senden", "Sendet eine Nachricht.")).
			Add("admin", tool("konto_sperren", "Sperrt ein Konto."))
	}
	for _, test := range []struct {
		tools     func() *catalog.Builder
		operation string
		says      []string
	}{
		{office, "Nachricht an einen Kanal schicken", []string{"search again in English"}},
		{office, "チャンネルにメッセージを送る", []string{"search again in English"}},
		{office, "bake a cake for me", []string{"No tool matches", "!search again"}},
		{office, "Pull Request zusammenführen", []string{"merge_pull_request", "!search again"}},
		{german, "write to my colleague", []string{"search again in the language", "Sendet eine Nachricht", "!Konto", "!English"}},
	} {
		opts := &requesttools.Options{Policy: without("admin")}
		reads(t, newChat(t, test.tools(), opts).run("go", search(test.operation)).results()[0], test.says...)
	}
}

// guessing is a ranker that, like a model given a language that it cannot read, finds some tool for any text.
type guessing struct{}

func (g guessing) Index(context.Context, []selector.Document) (selector.Index, error)  { return g, nil }
func (g guessing) Extend(context.Context, []selector.Document) (selector.Index, error) { return g, nil }

func (guessing) Score(_ context.Context, req *selector.Request) (selector.Assessment, error) {
	req.Scores[0][0] = 1
	return selector.Assessment{}, nil
}

func TestAGuessDoesNotHideThatASearchWasInAnotherLanguage(t *testing.T) {
	c := newChat(t, office(), &requesttools.Options{Ranker: guessing{}}).run("go", search("メッセージを送る"))
	reads(t, c.results()[0], "Loaded: ", "search again in English")
}
