package requesttools_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"weak"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/requesttools"
	"github.com/toolcrib/toolcrib/selector"
)

func TestTheOverviewFitsItsBudgetAndCountsTheRest(t *testing.T) {
	reads(t, newChat(t, office(), nil).run("go").last().Tools[0].Description, "github", "Code and issues", "slack", "!postgres")
	description := newChat(t, padded(office(), 5000), nil).run("go").last().Tools[0].Description
	reads(t, description, "github", "warehouse0001", " more")
	if len(description) > 1000 {
		t.Errorf("the description has %d bytes", len(description))
	}
}

func TestLaterSourcesAreAnnouncedAndTheFirstDescriptionStays(t *testing.T) {
	live := catalog.NewLive(build(t, office()))
	c := chatWith(t, requesttools.New(live, nil)).run("one")
	live.Replace(build(t, office().Add("db", tool("explain_query", "Explain a query."))))
	testkit.Equal(t, len(c.run("two").last().Messages), 3) // a new tool alone is no news

	live.Replace(build(t, office().Add("maps", tool("find_route", "Find a route.")).MarkUnavailable("slack")))
	c.run("three", search("find a route; send a message"))
	reads(t, c.prompts[2].Messages[5].Text, "maps", "unavailable", `"slack"`)
	reads(t, c.results()[0], "Unavailable", "slack")
	testkit.Equal(t, c.loaded(), []string{"find_route"})
	testkit.Equal(t, c.last().Tools[0], c.prompts[0].Tools[0])
	testkit.Equal(t, c.last().System, "")
}

func TestPreloadSavesTheRoundTripAndLeavesAHaikuAlone(t *testing.T) {
	opts := &requesttools.Options{Preload: true}
	c := newChat(t, padded(office(), 50), opts).run("Merge the pull request.", call("merge_pull_request"))
	testkit.Equal(t, c.results(), []string{"ran merge_pull_request"})
	testkit.Equal(t, c.run("Now run a SQL query for the orders placed on Monday.").loaded(),
		[]string{"merge_pull_request", "close_issue", "create_issue", "run_query"})
	testkit.Equal(t, newChat(t, padded(office(), 50), opts).run("Write a haiku about compilers.").loaded(), nil)
}

func TestAutomaticSendsASmallCatalogDirectly(t *testing.T) {
	opts := &requesttools.Options{Automatic: true, Policy: without("admin")}
	live := catalog.NewLive(build(t, office()))
	tools := requesttools.New(live, opts)
	small := chatWith(t, tools).run("go", call("run_query"))
	testkit.Equal(t, len(small.last().Tools), 7)
	testkit.Equal(t, slices.Contains(small.last().ToolNames(), "request_tools"), false)
	testkit.Equal(t, small.results(), []string{"ran run_query"})

	// The first request's choice holds, in both directions, until no wire could take it.
	live.Replace(build(t, padded(office(), 80)))
	large := chatWith(t, tools).run("go")
	testkit.Equal(t, large.last().ToolNames(), []string{"request_tools"})
	testkit.Equal(t, len(small.run("go").last().Tools), 87)
	live.Replace(build(t, office()))
	large.conv.Compact(binder.Compaction{Summary: "so far"})
	testkit.Equal(t, large.run("go").last().ToolNames(), []string{"request_tools"})
	live.Replace(build(t, padded(office(), 500)))
	testkit.Equal(t, small.run("go").last().ToolNames(), []string{"request_tools"})
}

func TestAutomaticSendsMoreDirectlyWhenASearchWouldRepeatALongPrompt(t *testing.T) {
	c := newChat(t, padded(office(), 50), &requesttools.Options{Automatic: true})
	testkit.Equal(t, len(c.run("go").last().Tools), 1)
	c.conv, c.loop.System = binder.Conversation{}, strings.Repeat("Be careful. ", 2000)
	testkit.Equal(t, len(c.run("go").last().Tools), 58)
}

func TestLoadedToolsSurviveARestartAndCompaction(t *testing.T) {
	opts := &requesttools.Options{Policy: binder.Policy{Pinned: []string{"slack/send_message"}}}
	first := newChat(t, office(), opts).run("go", search("run_query"))
	saved, err := json.Marshal(first.conv)
	testkit.Equal(t, err, nil)

	second := newChat(t, office(), opts)
	testkit.Equal(t, json.Unmarshal(saved, &second.conv), nil)
	second.conv.Compact(binder.Compaction{Summary: "so far"})
	second.run("go on", call("run_query"))
	testkit.Equal(t, second.last().ToolNames(), []string{"request_tools", "send_message", "run_query"})
	testkit.Equal(t, second.results(), []string{"ran run_query"})
}

// counting is the lexical ranker, and counts the tools that it indexes from scratch.
type counting struct{ tools *atomic.Int64 }

func (c counting) Index(ctx context.Context, docs []selector.Document) (selector.Index, error) {
	c.tools.Add(int64(len(docs)))
	return selector.Lexical().Index(ctx, docs)
}

func TestTenantsWithTheSameSourceNameGetTheirOwnTools(t *testing.T) {
	var indexed atomic.Int64
	live := catalog.NewLive(build(t, office()))
	shared := requesttools.New(live, &requesttools.Options{Ranker: counting{&indexed}})
	acme := shared.With(build(t, catalog.NewBuilder().Add("crm", tool("find_lead", "Find a customer lead."))))
	globex := shared.With(build(t, catalog.NewBuilder().Add("crm", tool("find_account", "Find a customer account."))))

	a := chatWith(t, acme).run("go", search("find a customer"), search("run_query"), call("find_account"))
	g := chatWith(t, globex).run("go", search("find a customer"), call("find_account"))
	reads(t, fmt.Sprint(a.loaded(), a.results()), "find_lead", "run_query", "!find_account")
	reads(t, fmt.Sprint(g.loaded(), g.results()), "ran find_account", "!find_lead")
	reads(t, fmt.Sprint(chatWith(t, shared).run("go", search("crm")).results()), "!find_")
	testkit.Equal(t, indexed.Load(), 8)

	live.Replace(build(t, office().Add("maps", tool("find_route", "Find a route."))))
	reads(t, fmt.Sprint(a.run("go", search("find_route")).loaded()), "find_lead", "find_route")
}

func TestFlawedSetUpIsAClearError(t *testing.T) {
	cat := build(t, office())
	for want, tools := range map[string]*requesttools.Toolset{
		"no catalog":                  requesttools.New(nil, nil),
		"negative":                    requesttools.New(cat, &requesttools.Options{MaxPerRequest: -1}),
		`did you mean "db/run_query"`: requesttools.New(cat, &requesttools.Options{Policy: binder.Policy{Pinned: []string{"run_query"}}}),
		`already has a source "db"`:   requesttools.New(cat, nil).With(build(t, catalog.NewBuilder().Add("db", tool("mine", "")))),
	} {
		reads(t, fmt.Sprint(chatWith(t, tools).try("go", nil)), want)
	}
}

func TestAnAbandonedToolsetStopsWatching(t *testing.T) {
	var indexed atomic.Int64
	cat := build(t, office())
	live := catalog.NewLive(cat)
	requesttools.New(live, &requesttools.Options{Ranker: counting{&indexed}})
	for range 1000 {
		runtime.GC()
		runtime.Gosched()
		before := indexed.Load()
		if live.Replace(cat); indexed.Load() == before {
			return
		}
	}
	t.Error("it still indexes each replacement")
}

// brokenModel is a ranker whose index is never completed.
type brokenModel struct{ err error }

func (b brokenModel) Index(ctx context.Context, docs []selector.Document) (selector.Index, error) {
	index, err := selector.Lexical().Index(ctx, docs)
	return unfinished{index, b.err}, err
}

type unfinished struct {
	selector.Index
	err error
}

func (u unfinished) Wait(context.Context) error { return u.err }

func TestWaitSaysWhyTheIndexIsNotReady(t *testing.T) {
	cat, damaged := build(t, office()), errors.New("the model is damaged")
	testkit.Equal(t, requesttools.New(cat, nil).Wait(t.Context()), nil)
	testkit.Equal(t, requesttools.New(cat, &requesttools.Options{Ranker: brokenModel{damaged}}).Wait(t.Context()), damaged)
	reads(t, fmt.Sprint(requesttools.New(nil, nil).With(cat).Wait(t.Context())), "no catalog")
}

// offline is a ranker that cannot index until it is switched on.
type offline struct{ online *atomic.Bool }

func (o offline) Index(ctx context.Context, docs []selector.Document) (selector.Index, error) {
	if !o.online.Load() {
		return nil, errors.New("no network")
	}
	return selector.Lexical().Index(ctx, docs)
}

func TestWaitTriesAgainAfterIndexingFailed(t *testing.T) {
	var online atomic.Bool
	tools := requesttools.New(build(t, office()), &requesttools.Options{Ranker: offline{&online}})
	reads(t, fmt.Sprint(tools.Wait(t.Context())), "no network")
	online.Store(true)
	testkit.Equal(t, tools.Wait(t.Context()), nil)
	testkit.Equal(t, chatWith(t, tools).run("go", search("run_query")).loaded(), []string{"run_query"})
}

func TestIdleTenantsKeepNoReplacedCatalog(t *testing.T) {
	live := catalog.NewLive(build(t, office()))
	old := weak.Make(live.Catalog())
	tenant := requesttools.New(live, nil).With(build(t, catalog.NewBuilder().Add("crm", tool("find_lead", "Find a lead."))))
	team := tenant.With(build(t, catalog.NewBuilder().Add("wiki", tool("find_page", "Find a page."))))
	testkit.Equal(t, team.Wait(t.Context()), nil)

	live.Replace(build(t, office()))
	heap()
	if old.Value() != nil {
		t.Error("the old catalog is still in memory")
	}
	testkit.Equal(t, chatWith(t, team).run("go", search("find_lead, find_page")).loaded(), []string{"find_lead", "find_page"})
}
