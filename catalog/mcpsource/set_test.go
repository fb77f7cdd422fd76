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
		Tuning:  catalog.Tuning{"s/e": {Hints: catalog.Hints{Aliases: []string{"fifth"}}}, "app/now": {Hints: catalog.Hints{Tags: []string{"clock"}}}},
	})
	c := set.Catalog()
	equal(t, "tools", []string{"app/now", "s/a", "s/b", "s/c", "s/d", "s/e"}, ids(c))
	equal(t, "hints", catalog.Hints{Tags: []string{"letters"}, Aliases: []string{"fifth"}}, c.Lookup("s/e").Hints())
	equal(t, "tuning of the app's tool", true, c.Lookup("app/now").HasTag("clock"))
	equal(t, "status", []mcpsource.Status{{Name: "s", Tools: 5}}, set.Status())
	equal(t, "result", "did e", text(t, set, "s/e", "{}"))
}

func TestServerGetsItsOwnNameForAToolWithAnIllegalOne(t *testing.T) {
	name := strings.Repeat("very.long.", 9)
	set := ready(t, newServer(name).plug().server())
	equal(t, "result", "did "+name, text(t, set, "s/"+name, ""))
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
		equal(t, fmt.Sprint("guarded with ", tc), tc.want, guarded)
		equal(t, "read-only", []string{"read"}, readOnly)
	}
}

func TestFiltersPickToolsAndReportNamesThatMatchNone(t *testing.T) {
	server := newServer("get_a", "get_b", "get.c", "put").plug().server()
	server.Include, server.Exclude = []string{"get_*", "put"}, []string{"get_b", "pt"}
	set := ready(t, server)
	equal(t, "tools", []string{"s/get_a", "s/put"}, ids(set.Catalog()))
	equal(t, "status", `MCP server "s" is ready with 2 tools; "pt" in exclude matches no tool, so all of this server's tools need approval`, set.Status()[0].String())

	server.Include = []string{}
	equal(t, "tools of an empty include list", 0, ready(t, server).Catalog().Len())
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
		`"exclude": ["drop_*"], "autoApprove": ["sned"]`:           {both, nil},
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
		equal(t, settings, want, got)
	}
}

func TestAllToolsAreGuardedOnlyWhileAnExcludedNameMatchesNone(t *testing.T) {
	remote := newServer("read")
	server := remote.plug().server()
	server.Exclude = []string{"drop"}
	set := ready(t, server)
	equal(t, "guarded", true, set.Catalog().Lookup("s/read").NeedsApproval())
	remote.add("drop", "", nil)
	eventually(t, "the guard lifts", func() bool { return !set.Catalog().Lookup("s/read").NeedsApproval() })
}

func TestBadToolCostsOnlyItself(t *testing.T) {
	tools := fixed(`null,7,{"name":5},{"name":"bad","inputSchema":{"type":"array"}},{"name":"good","description":[],"title":"Good"}`, "")
	for name, server := range everyWay(t, tools) {
		t.Run(name, func(t *testing.T) {
			set := ready(t, server)
			equal(t, "tools", []string{"s/good"}, ids(set.Catalog()))
			equal(t, "description", "Good", set.Catalog().Lookup("s/good").Definition().Description)
			contains(t, set.Status()[0], `skipped tool "s/bad"`, "no name")
		})
	}
}

func TestSchemaKeepsItsKeyOrderAndDigits(t *testing.T) {
	const schema = `{"type":"object","properties":{"z":{"type":"integer","maximum":9007199254740993},"a":{"type":"string"}}}`
	for name, server := range everyWay(t, fixed(`{"name":"t","inputSchema":`+schema+`}`, "")) {
		equal(t, name, schema, ready(t, server).Catalog().Lookup("s/t").Definition().Schema)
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
		equal(t, "sources", []catalog.Source{{Name: "s", Description: tc.want}}, ready(t, server).Catalog().Sources(nil))
	}
}

func TestChangeToOneServerPreparesNoOtherTool(t *testing.T) {
	changing := newServer("a")
	set := connect(t, servers{"changing": changing.plug().server(), "still": newServer("b").plug().server()}, &mcpsource.Options{
		Catalog: ownCatalog(t, "app", "now"),
		Tuning:  catalog.Tuning{"still/b": {Hints: catalog.Hints{Tags: []string{"t"}}}, "app/now": {Hints: catalog.Hints{Tags: []string{"t"}}}},
	})
	before := set.Catalog()
	changing.RemoveTools("a")
	eventually(t, "the removal", func() bool { return set.Catalog().Lookup("changing/a") == nil })
	for _, id := range []string{"still/b", "app/now"} {
		equal(t, id+" is the same entry", true, before.Lookup(id) == set.Catalog().Lookup(id))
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
		equal(t, "error", nil, set.Refresh(t.Context()))
		equal(t, "same catalog", true, set.Catalog() == before)
	}
	equal(t, "listings", 4, lists.Load())
	equal(t, "reports", 1, reports)
	contains(t, set.Refresh(t.Context(), "typo"), `"typo": not in this set`)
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
	equal(t, "error", nil, set.Refresh(t.Context(), "s"))
	equal(t, "tools", []string{"s/late"}, ids(set.Catalog()))
}

func TestChangeAnnouncedByACallIsThereWhenTheCallReturns(t *testing.T) {
	var calls atomic.Int32
	for name, server := range everyWay(t, func(req request, announce func()) string {
		if req.Method == "tools/list" {
			return fmt.Sprintf(`{"tools":[{"name":"enable","description":"%d"}]}`, calls.Load())
		}
		calls.Add(1)
		announce()
		return `{"content":[]}`
	}) {
		if name != "json" { // which has no room for a notification
			set := ready(t, server)
			text(t, set, "s/enable", "{}")
			equal(t, name, fmt.Sprint(calls.Load()), set.Catalog().Lookup("s/enable").Definition().Description)
		}
	}
}

func TestServerThatIsDownKeepsItsToolsAndComesBack(t *testing.T) {
	p := newServer("a").plug()
	set := ready(t, p.server())
	entry := set.Catalog().Lookup("s/a")
	p.pull()
	eventually(t, "the outage", func() bool { return set.Status()[0].Err != nil })
	equal(t, "unavailable", []string{"s"}, set.Catalog().Unavailable(nil))
	_, err := call(t.Context(), set, "s/a", "{}")
	contains(t, err, `"s" is unavailable, so the call was not made`)
	equal(t, "for the model", true, errors.As(err, new(*catalog.ToolError)))
	contains(t, set.Refresh(t.Context()), `server "s"`)

	p.restore()
	eventually(t, "the reconnection", func() bool { return set.Status()[0].Err == nil })
	equal(t, "same entry", true, set.Catalog().Lookup("s/a") == entry)
	equal(t, "result", "did a", text(t, set, "s/a", "{}"))
}

func TestServersThatHangCostOneTimeLimitAndOnlyTheirOwnTools(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		set := connect(t, servers{
			"good": newServer("a").plug().server(), "mute1": mute(), "mute2": mute(),
			"nolist": script(func(request, func()) string { return "" }).plug().server(),
		}, &mcpsource.Options{StartTimeout: 9 * time.Second, ListTimeout: 5 * time.Second})
		equal(t, "time on the fake clock", 9*time.Second, time.Since(start))
		equal(t, "tools", []string{"good/a"}, ids(set.Catalog()))
		equal(t, "unavailable", []string{"mute1", "mute2", "nolist"}, set.Catalog().Unavailable(nil))
		contains(t, set.Status(), "no answer within 9s of starting", "listing tools: no answer within 5s")
	})
}

func TestConnectEndsWithItsContextButTheSetDoesNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		set, err := mcpsource.Connect(ctx, servers{"s": newServer("a").plug().server()}, nil)
		if err != nil {
			t.Fatal(err)
		}
		defer set.Close()
		_, err = mcpsource.Connect(ctx, servers{"mute": mute()}, nil)
		equal(t, "deadline error", true, errors.Is(err, context.DeadlineExceeded))
		equal(t, "result", "did a", text(t, set, "s/a", "{}"))
	})
}

func TestBackgroundConnectReturnsWhileServersStart(t *testing.T) {
	set := connect(t, servers{"mute": mute(), "s": newServer("a").plug().server()}, &mcpsource.Options{Background: true, StartTimeout: time.Hour})
	eventually(t, "the quick server", func() bool { return set.Catalog().Len() == 1 })
	equal(t, "unavailable", []string{"mute"}, set.Catalog().Unavailable(nil))
	contains(t, set.Status()[0], "still connecting")
}

func TestReconnectionBacksOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var tries, reports atomic.Int32
		connect(t, servers{"s": {Transport: func(context.Context) (mcp.Transport, error) {
			tries.Add(1)
			return nil, io.ErrClosedPipe
		}}}, &mcpsource.Options{Report: func(mcpsource.Status) { reports.Add(1) }})
		time.Sleep(10 * time.Minute)
		if n := tries.Load(); n < 20 || n > 40 {
			t.Errorf("%d tries in ten minutes, want about 28", n)
		}
		equal(t, "reports of the same failure", 1, reports.Load())
	})
}

func TestFloodOfChangesIsListedAtABoundedRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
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
	synctest.Test(t, func(t *testing.T) {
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
		equal(t, "result", "at last", text(t, set, "s/slow", "{}"))
		equal(t, "same catalog", true, set.Catalog() == before)
		hung.Store(true)
		time.Sleep(2 * time.Minute)
		equal(t, "unavailable", []string{"s"}, set.Catalog().Unavailable(nil))
	})
}

func TestEndlessListIsRefused(t *testing.T) {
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
		set := connect(t, servers{"s": script(func(req request, _ func()) string { return page(*cmp.Or(req.Params.Cursor, new(string))) }).plug().server()}, &mcpsource.Options{ListTimeout: time.Hour})
		contains(t, set.Status()[0].Err, want)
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
	equal(t, "tools", []string{"app/good__a"}, ids(set.Catalog()))
	equal(t, "unavailable", []string{"both", "config", "none"}, set.Catalog().Unavailable(nil))
	contains(t, reported, "needs a name", "is reserved", "has a source of this name", "no command or url", "more than one way", "mcp.json:3: flaw",
		`"good" is ready with 0 tools; catalog: tool "good/a"`)
}

func TestSessionOfTheAppsIsFollowedAndLeftOpen(t *testing.T) {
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
	server.RemoveTools("b")
	eventually(t, "the removal", func() bool { return slices.Equal(ids(set.Catalog()), []string{"s/a", "s/c"}) })
	equal(t, "result", "did c", text(t, set, "s/c", "{}"))
	equal(t, "needs approval", false, set.Catalog().Lookup("s/c").NeedsApproval())
	set.Close()
	_, err = session.CallTool(t.Context(), &mcp.CallToolParams{Name: "a"})
	equal(t, "error on the app's session", nil, err)
}

func TestCallsRefreshesAndCloseMayOverlap(t *testing.T) {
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
	equal(t, "unavailable", []string{"s"}, set.Catalog().Unavailable(nil))
	_, err := call(t.Context(), set, "s/a", "{}")
	contains(t, err, "unavailable")
	contains(t, set.Refresh(t.Context()), "closed")
}
