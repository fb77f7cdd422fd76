package mcpsource_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/catalog/mcpsource"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

func ownCatalog(t *testing.T, source, name string) *catalog.Catalog {
	t.Helper()
	own, err := catalog.NewBuilder().Add(source, catalog.Func(name, "Tell the time.", func(context.Context, struct{}) (string, error) { return "noon", nil })).Build()
	if err != nil {
		t.Fatal(err)
	}
	return own
}

func mute() mcpsource.Server {
	return (&plug{serve: func(conn io.ReadWriteCloser) { _, _ = io.Copy(io.Discard, conn) }}).server()
}

func TestToolsOfEveryPageSitBesideTheAppsOwn(t *testing.T) {
	server := newServer("a", "b", "c", "d", "e").plug().server()
	server.Tags = []string{"letters"}
	set := connect(t, servers{"s": server, "off": {Command: "unused", Disabled: true}}, &mcpsource.Options{
		Catalog: ownCatalog(t, "app", "now"),
		Tuning:  catalog.Tuning{Tools: map[string]catalog.ToolTuning{"s/e": {Hints: catalog.Hints{Aliases: []string{"fifth"}}}, "app/now": {Hints: catalog.Hints{Tags: []string{"clock"}}}}},
	})
	c := set.Catalog()
	testkit.Equal(t, ids(c), []string{"app/now", "s/a", "s/b", "s/c", "s/d", "s/e"}, "tools")
	testkit.Equal(t, c.Lookup("s/e").Hints(), catalog.Hints{Tags: []string{"letters"}, Aliases: []string{"fifth"}}, "hints")
	testkit.Equal(t, c.Lookup("app/now").HasTag("clock"), true, "tuning of the app's tool")
	testkit.Equal(t, set.Status(), []mcpsource.Status{{Name: "s", Tools: 5}}, "status")
	testkit.Equal(t, text(t, set, "s/e", "{}"), "did e", "result")
}

func TestServerGetsItsOwnNameForAToolWithAnIllegalOne(t *testing.T) {
	name := strings.Repeat("very.long.", 9)
	set := ready(t, newServer(name).plug().server())
	testkit.Equal(t, text(t, set, "s/"+name, ""), "did "+name, "result")
}

func TestApprovalFollowsHintsUnlessTheUserSaysOtherwise(t *testing.T) {
	p := fixed(`{"name":"bare"},{"name":"empty","annotations":{}},{"name":"odd","annotations":{"readOnlyHint":"true","destructiveHint":null}},
		{"name":"read","annotations":{"readOnlyHint":true}},{"name":"add","annotations":{"destructiveHint":false}},
		{"name":"drop/all","annotations":{"readOnlyHint":false,"destructiveHint":true}}`, "")
	oneLine := script(func(req request, announce func()) string { return strings.ReplaceAll(p(req, announce), "\n", "") })
	for _, tc := range []struct{ auto, require, want []string }{
		{want: []string{"bare", "drop/all", "empty", "odd"}},
		{auto: []string{"*"}},
		{auto: []string{"bare", "o*"}, want: []string{"drop/all", "empty"}},
		{auto: []string{"*"}, require: []string{"drop*", "read"}, want: []string{"drop/all", "read"}},
	} {
		server := oneLine.plug().server()
		server.AutoApprove, server.RequireApproval = tc.auto, tc.require
		var guarded, readOnly []string
		for e := range ready(t, server).Catalog().All() {
			if e.NeedsApproval() {
				guarded = append(guarded, e.Name())
			}
			if e.ReadOnly() {
				readOnly = append(readOnly, e.Name())
			}
		}
		testkit.Equal(t, guarded, tc.want, fmt.Sprint("guarded with ", tc))
		testkit.Equal(t, readOnly, []string{"read"}, "read-only")
	}
}

func TestFiltersPickToolsAndReportNamesThatMatchNone(t *testing.T) {
	server := newServer("get_a", "get_b", "get.c", "put").plug().server()
	server.Include, server.Exclude = []string{"get_*", "put"}, []string{"get_b", "pt"}
	set := ready(t, server)
	testkit.Equal(t, ids(set.Catalog()), []string{"s/get_a", "s/put"}, "tools")
	testkit.Equal(t, set.Status()[0].String(),
		`MCP server "s" is ready with 2 tools; "pt" in exclude matches no tool, so all of this server's tools need approval`, "status")

	server.Include = []string{}
	testkit.Equal(t, ready(t, server).Catalog().Len(), 0, "tools of an empty include list")
}

func TestGuardsHoldHoweverTheyAreSpelt(t *testing.T) {
	both, send := []string{"read", "send"}, []string{"send"}
	for settings, want := range map[string]struct{ Tools, Guarded []string }{
		`"needsApproval": true`:                                    {both, both},
		`"requireApproval": "true"`:                                {both, both},
		`"require_approval": "always"`:                             {both, both},
		`"require_approval": "never"`:                              {both, nil},
		`"requireApproval": ["s/send"], "needsApproval": false`:    {both, send},
		`"requireApproval": ["s__send"]`:                           {both, send},
		`"requireApproval": ["sned"], "autoApprove": true`:         {both, both},
		`"exclude": ["other/send"]`:                                {both, both},
		`"exclude": ["drop_*"]`:                                    {both, both},
		`"autoApprove": ["sned"]`:                                  {both, nil},
		`"exclude": ["s/read"]`:                                    {send, nil},
		`"blockedTools": ["read"]`:                                 {send, nil},
		`"allowedTools": ["s/s*"]`:                                 {send, nil},
		`"enabled_tools": ["send", "raed"], "tool_timeout_sec": 1`: {send, nil},
	} {
		all, _ := readConfig(t, `{"servers": {"s": {"command": "x", `+settings+`}}}`)
		server := all["s"]
		server.Command, server.Transport = "", newServer(both...).plug().server().Transport
		var got struct{ Tools, Guarded []string }
		for e := range ready(t, server).Catalog().All() {
			if got.Tools = append(got.Tools, e.Name()); e.NeedsApproval() {
				got.Guarded = append(got.Guarded, e.Name())
			}
		}
		testkit.Equal(t, got, want, settings)
	}
}

func TestAllToolsAreGuardedOnlyWhileAnExcludedNameMatchesNone(t *testing.T) {
	remote := newServer("read")
	server := remote.plug().server()
	server.Exclude = []string{"drop"}
	set := ready(t, server)
	testkit.Equal(t, set.Catalog().Lookup("s/read").NeedsApproval(), true, "guarded")
	remote.add("drop", "", nil)
	eventually(t, "the guard lifts", func() bool { return !set.Catalog().Lookup("s/read").NeedsApproval() })
}

func TestBadToolCostsOnlyItself(t *testing.T) {
	tools := fixed(`null,7,{"name":5},{"name":"bad","inputSchema":{"type":"array"}},{"name":"good","description":[],"title":"Good"}`, "")
	for name, server := range everyWay(t, tools) {
		t.Run(name, func(t *testing.T) {
			set := ready(t, server)
			testkit.Equal(t, ids(set.Catalog()), []string{"s/good"}, "tools")
			testkit.Equal(t, set.Catalog().Lookup("s/good").Definition().Description, "Good", "description")
			testkit.Contains(t, set.Status()[0], `skipped tool "s/bad"`, "no name")
		})
	}
}

func TestSchemaKeepsItsKeyOrderAndDigits(t *testing.T) {
	const schema = `{"type":"object","properties":{"z":{"type":"integer","maximum":9007199254740993},"a":{"type":"string"}}}`
	for name, server := range everyWay(t, fixed(`{"name":"t","inputSchema":`+schema+`}`, "")) {
		testkit.Equal(t, ready(t, server).Catalog().Lookup("s/t").Definition().Schema, schema, name)
	}
}

func TestSourceIsDescribedByTheUserOrElseByItself(t *testing.T) {
	for _, tc := range []struct {
		user, instructions, want string
		info                     mcp.Implementation
	}{
		{user: "Mine", info: mcp.Implementation{Description: "Theirs"}, want: "Mine"},
		{info: mcp.Implementation{Title: "T", Description: "Keeps notes. And more."}, want: "Keeps notes"},
		{info: mcp.Implementation{Name: "n", Title: "Notes\x1b[2J"}, want: "Notes\uFFFD[2J"},
		{instructions: "# Heading\n\nReads mail.\nMore.", info: mcp.Implementation{Name: "n"}, want: "Reads mail"},
		{instructions: strings.Repeat("x", 9999), want: strings.Repeat("x", 160) + "…"},
		{info: mcp.Implementation{Name: "mail-server"}, want: "mail-server"},
		{info: mcp.Implementation{Name: "S"}},
	} {
		server := sdkServer{mcp.NewServer(&tc.info, &mcp.ServerOptions{Instructions: tc.instructions})}.plug().server()
		server.Description = tc.user
		testkit.Equal(t, ready(t, server).Catalog().Sources(nil), []catalog.Source{{Name: "s", Description: tc.want, Instructions: tc.instructions}}, "sources")
	}
}

func TestChangeToOneServerPreparesNoOtherTool(t *testing.T) {
	changing := newServer("a")
	set := connect(t, servers{"changing": changing.plug().server(), "still": newServer("b").plug().server()}, &mcpsource.Options{
		Catalog: ownCatalog(t, "app", "now"),
		Tuning:  catalog.Tuning{Tools: map[string]catalog.ToolTuning{"still/b": {Hints: catalog.Hints{Tags: []string{"t"}}}, "app/now": {Hints: catalog.Hints{Tags: []string{"t"}}}}},
	})
	before := set.Catalog()
	changing.RemoveTools("a")
	eventually(t, "the removal", func() bool { return set.Catalog().Lookup("changing/a") == nil })
	for _, id := range []string{"still/b", "app/now"} {
		testkit.Equal(t, before.Lookup(id) == set.Catalog().Lookup(id), true, id+" is the same entry")
	}
}

func TestRefreshThatChangesOnlyOrderKeepsTheCatalog(t *testing.T) {
	var lists atomic.Int32
	var reports int
	set := connect(t, servers{"s": script(func(request, func()) string {
		if lists.Add(1)%2 == 0 {
			return `{"tools":[{"name":"b"},{"inputSchema":{"properties":{"y":{}, "x":{}},"type":"object"},"name":"a"}]}`
		}
		return `{"tools":[{"name":"a","inputSchema":{"type":"object","properties":{"x":{},"y":{}}}},{"name":"b"}]}`
	}).plug().server()}, &mcpsource.Options{Report: func(mcpsource.Status) { reports++ }})
	before := set.Catalog()
	for range 3 {
		testkit.Equal(t, set.Refresh(t.Context()), nil, "error")
		testkit.Equal(t, set.Catalog() == before, true, "same catalog")
	}
	testkit.Equal(t, lists.Load(), 4, "listings")
	testkit.Equal(t, reports, 1, "reports")
	testkit.Contains(t, set.Refresh(t.Context(), "typo"), `"typo": not in this set`)
}

func TestCachedPagesDoNotHideAChange(t *testing.T) {
	server := sdkServer{mcp.NewServer(&mcp.Implementation{Name: "quiet"}, &mcp.ServerOptions{Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}})}
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			result, err := next(ctx, method, req)
			if page, ok := result.(*mcp.ListToolsResult); ok {
				page.TTLMs = 3_600_000
			}
			return result, err
		}
	})
	set := ready(t, server.plug().server())
	server.add("late", "", nil)
	testkit.Equal(t, set.Refresh(t.Context(), "s"), nil, "error")
	testkit.Equal(t, ids(set.Catalog()), []string{"s/late"}, "tools")
}

func TestChangeAnnouncedByACallIsThereWhenTheCallReturns(t *testing.T) {
	testkit.Bubble(t, func(t *testing.T) { // A call waits only so long for a listing.
		var calls atomic.Int32
		remote := script(func(req request, announce func()) string {
			if req.Method == "tools/list" {
				return fmt.Sprintf(`{"tools":[{"name":"enable","description":"%d"}]}`, calls.Load())
			}
			calls.Add(1)
			announce()
			return `{"content":[]}`
		})
		for name, server := range (servers{"stream": remote.plug().server(), "events": overPipes(t, remote.handler(true))}) {
			set := ready(t, server)
			text(t, set, "s/enable", "{}")
			testkit.Equal(t, set.Catalog().Lookup("s/enable").Definition().Description, fmt.Sprint(calls.Load()), name)
		}
	})
}

func TestServerThatIsDownKeepsItsToolsAndComesBack(t *testing.T) {
	t.Parallel()
	p := newServer("a").plug()
	set := ready(t, p.server())
	entry := set.Catalog().Lookup("s/a")
	p.pull()
	eventually(t, "the outage", func() bool { return set.Status()[0].Err != nil })
	testkit.Equal(t, set.Catalog().Unavailable(nil), []string{"s"}, "unavailable")
	_, err := call(t.Context(), set, "s/a", "{}")
	testkit.Contains(t, err, `"s" is unavailable, so the call was not made`)
	testkit.Equal(t, errors.As(err, new(*catalog.ToolError)), true, "for the model")
	testkit.Contains(t, set.Refresh(t.Context()), `server "s"`)

	p.restore()
	eventually(t, "the reconnection", func() bool { return set.Status()[0].Err == nil })
	testkit.Equal(t, set.Catalog().Lookup("s/a") == entry, true, "same entry")
	testkit.Equal(t, text(t, set, "s/a", "{}"), "did a", "result")
}

func TestServersThatHangCostOneTimeLimitAndOnlyTheirOwnTools(t *testing.T) {
	testkit.Bubble(t, func(t *testing.T) {
		start := time.Now()
		set := connect(t, servers{
			"good": newServer("a").plug().server(), "mute1": mute(), "mute2": mute(),
			"nolist": script(func(request, func()) string { return "" }).plug().server(),
		}, &mcpsource.Options{StartTimeout: 9 * time.Second, ListTimeout: 5 * time.Second})
		testkit.Equal(t, time.Since(start), 9*time.Second, "time on the fake clock")
		testkit.Equal(t, ids(set.Catalog()), []string{"good/a"}, "tools")
		testkit.Equal(t, set.Catalog().Unavailable(nil), []string{"mute1", "mute2", "nolist"}, "unavailable")
		testkit.Contains(t, set.Status(), "no answer within 9s of starting", "listing tools: no answer within 5s")
	})
}

func TestServersOwnLimitForStartingHolds(t *testing.T) {
	testkit.Bubble(t, func(t *testing.T) {
		slow := script(func(request, func()) string { time.Sleep(80 * time.Second); return `{"tools":[{"name":"a"}]}` })
		server := (&plug{serve: func(conn io.ReadWriteCloser) { time.Sleep(50 * time.Second); slow.serve(conn, conn) }}).server()
		server.StartTimeout = 3 * time.Minute
		testkit.Equal(t, ids(ready(t, server).Catalog()), []string{"s/a"}, "tools")
	})
}

func TestConnectEndsWithItsContextButTheSetDoesNot(t *testing.T) {
	testkit.Bubble(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		set, err := mcpsource.Connect(ctx, servers{"s": newServer("a").plug().server()}, nil)
		if err != nil {
			t.Fatal(err)
		}
		defer set.Close()
		_, err = mcpsource.Connect(ctx, servers{"mute": mute()}, nil)
		testkit.Equal(t, errors.Is(err, context.DeadlineExceeded), true, "deadline error")
		testkit.Equal(t, text(t, set, "s/a", "{}"), "did a", "result")
	})
}

func TestBackgroundConnectReturnsWhileServersStart(t *testing.T) {
	set := connect(t, servers{"mute": mute(), "s": newServer("a").plug().server()}, &mcpsource.Options{Background: true, StartTimeout: time.Hour})
	eventually(t, "the quick server", func() bool { return set.Catalog().Len() == 1 })
	testkit.Equal(t, set.Catalog().Unavailable(nil), []string{"mute"}, "unavailable")
	testkit.Contains(t, set.Status()[0], "still connecting")
}

func TestReconnectionBacksOff(t *testing.T) {
	testkit.Bubble(t, func(t *testing.T) {
		var tries, reports atomic.Int32
		connect(t, servers{"s": {Transport: func(context.Context) (mcp.Transport, error) {
			tries.Add(1)
			return nil, io.ErrClosedPipe
		}}}, &mcpsource.Options{Report: func(mcpsource.Status) { reports.Add(1) }})
		time.Sleep(10 * time.Minute)
		if n := tries.Load(); n < 20 || n > 40 {
			t.Errorf("%d tries in ten minutes, want about 28", n)
		}
		testkit.Equal(t, reports.Load(), 1, "reports of the same failure")
	})
}

func TestFloodOfChangesIsListedAtABoundedRate(t *testing.T) {
	testkit.Bubble(t, func(t *testing.T) {
		var lists atomic.Int32
		ready(t, script(func(_ request, announce func()) string {
			lists.Add(1)
			announce()
			announce()
			return `{"tools":[]}`
		}).plug().server())
		time.Sleep(10 * time.Second)
		if n := lists.Load(); n < 40 || n > 56 {
			t.Errorf("%d listings in ten seconds, want 4 a second after a burst of 16", n)
		}
	})
}

func TestPollingFindsAHungServerButSparesABusyOne(t *testing.T) {
	testkit.Bubble(t, func(t *testing.T) {
		var hung atomic.Bool
		set := ready(t, script(func(req request, _ func()) string {
			switch {
			case req.Method == "tools/call":
				time.Sleep(10 * time.Minute)
				return `{"content":[{"type":"text","text":"at last"}]}`
			case hung.Load():
				return ""
			}
			return `{"tools":[{"name":"slow"}]}`
		}).plug().server())
		before := set.Catalog()
		testkit.Equal(t, text(t, set, "s/slow", "{}"), "at last", "result")
		testkit.Equal(t, set.Catalog() == before, true, "same catalog")
		hung.Store(true)
		time.Sleep(2 * time.Minute)
		testkit.Equal(t, set.Catalog().Unavailable(nil), []string{"s"}, "unavailable")
	})
}

func TestEndlessListIsRefused(t *testing.T) {
	t.Parallel()
	many := `{"tools":[` + strings.Repeat(`{"name":"t"},`, 9999) + `{"name":"t"}],"nextCursor":"%sx"}`
	for want, page := range map[string]func(cursor string) string{
		"go round in a loop":   func(string) string { return `{"tools":[],"nextCursor":"again"}` },
		"limit of 50000 tools": func(cursor string) string { return fmt.Sprintf(many, cursor) },
		"no list of tools":     func(string) string { return `{"tools":7}` },
		"limit of 10000 pages": func(cursor string) string {
			var n int
			_, _ = fmt.Sscan(cursor, &n)
			return fmt.Sprintf(`{"tools":[],"nextCursor":"%d"}`, n+1)
		},
	} {
		set := connect(t, servers{"s": script(func(req request, _ func()) string { return page(*cmp.Or(req.Params.Cursor, new(string))) }).plug().server()}, patient())
		testkit.Contains(t, set.Status()[0].Err, want)
		set.Close()
	}
}

func TestFlawedServerIsReportedAndCostsNoOther(t *testing.T) {
	good := newServer("a").plug().server()
	var reported []string
	set := connect(t, servers{
		"": good, "toolcrib": good, "app": good, "good": good,
		"none": {}, "both": {Command: "x", URL: "http://127.0.0.1"}, "config": {Err: errors.New("mcp.json:3: flaw")},
	}, &mcpsource.Options{Catalog: ownCatalog(t, "app", "good__a"), Report: func(s mcpsource.Status) { reported = append(reported, s.String()) }})
	testkit.Equal(t, ids(set.Catalog()), []string{"app/good__a"}, "tools")
	testkit.Equal(t, set.Catalog().Unavailable(nil), []string{"both", "config", "none"}, "unavailable")
	testkit.Contains(t, reported, "needs a name", "is reserved", "has a source of this name", "no command or url", "more than one way", "mcp.json:3: flaw",
		`"good" is ready with 0 tools; catalog: tool "good/a"`)
}

func TestSessionOfTheAppsIsFollowedAndLeftOpen(t *testing.T) {
	testkit.Bubble(t, func(t *testing.T) {
		server := newServer("a", "b", "c")
		var current atomic.Pointer[mcpsource.Set]
		client := mcp.NewClient(&mcp.Implementation{Name: "app"}, &mcp.ClientOptions{
			ToolListChangedHandler: func(ctx context.Context, _ *mcp.ToolListChangedRequest) {
				if set := current.Load(); set != nil {
					_ = set.Refresh(ctx, "s")
				}
			},
		})
		transport, _ := server.plug().server().Transport(t.Context())
		session, err := client.Connect(t.Context(), transport, nil)
		if err != nil {
			t.Fatal(err)
		}
		defer session.Close()
		set := ready(t, mcpsource.Server{Session: session})
		current.Store(set)
		synctest.Wait() // The SDK subscribes to changes in the background.
		server.RemoveTools("b")
		eventually(t, "the removal", func() bool { return slices.Equal(ids(set.Catalog()), []string{"s/a", "s/c"}) })
		testkit.Equal(t, text(t, set, "s/c", "{}"), "did c", "result")
		testkit.Equal(t, set.Catalog().Lookup("s/c").NeedsApproval(), false, "needs approval")
		set.Close()
		_, err = session.CallTool(t.Context(), &mcp.CallToolParams{Name: "a"})
		testkit.Equal(t, err, nil, "error on the app's session")
	})
}

func TestCallsRefreshesAndCloseMayOverlap(t *testing.T) {
	t.Parallel()
	server := newServer("a")
	set := ready(t, server.plug().server())
	var work sync.WaitGroup
	for i := range 8 {
		work.Go(func() {
			for range 5 {
				server.add(fmt.Sprint("t", i), "", nil)
				_, _ = call(t.Context(), set, "s/a", "{}")
				_ = set.Refresh(t.Context())
			}
			set.Close()
		})
	}
	work.Wait()
	testkit.Equal(t, set.Catalog().Unavailable(nil), []string{"s"}, "unavailable")
	_, err := call(t.Context(), set, "s/a", "{}")
	testkit.Contains(t, err, "unavailable")
	testkit.Contains(t, set.Refresh(t.Context()), "closed")
}
