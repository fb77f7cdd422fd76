package mcpserve_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/requesttools/mcpserve"
)

func TestSearchThenCall(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		client := w.connect(t, serve(newShop(), binder.Policy{Pinned: []string{"shop/wait", "shop/w*"}}, nil), nil)
		list := []string{"request_tools", "wait", "call_read_tool", "call_tool"}
		testkit.Equal(t, listedNames(t, client), list, "list")
		testkit.Contains(t, call(t, client, "request_tools", `{"operation":"repeat the arguments"}`),
			"through call_read_tool", `{"name":"echo","callThrough":"call_read_tool","description":"Repeat the arguments.","inputSchema":{`)
		testkit.Contains(t, call(t, client, "request_tools", `{"operation":"refund an order"}`), "through call_tool", `"required":["order"]`)
		testkit.Equal(t, listedNames(t, client), list, "list after a search")

		for _, through := range []string{"call_tool", "call_read_tool"} {
			testkit.Equal(t, call(t, client, through, `{"name":"echo","arguments":{"n":9007199254740993}}`), `{"n":9007199254740993}`, through)
		}
		testkit.Equal(t, textOf(client.CallTool(t.Context(), &mcp.CallToolParams{Name: "echo"})), "{}", "by its own name")
	})
}

func TestTheGateRejects(t *testing.T) {
	s := newShop()
	client := way{revision: newRevision}.connect(t, serve(s, binder.Policy{}, nil), answering("accept", func(q string) { t.Error("asked:", q) }))
	for _, c := range [][3]string{
		{"call_read_tool", `{"name":"refund","arguments":{"order":"1"}}`, "error: Not run: this tool is not read-only"},
		{"call_read_tool", `{"name":"call_tool","arguments":{"name":"refund","arguments":{"order":"1"}}}`, "error: Call call_tool with"},
		{"call_tool", `{"name":"refund","arguments":{}}`, "error: Not run, invalid arguments"},
		{"call_tool", `{"name":"refund","arguments":{"order":"1","order":"2"}}`, "error: Not run, invalid arguments"},
		{"call_tool", `{"name":"refund","arguments":{"order":"1"},"approved":true}`, "error: Call call_tool with"},
		{"call_tool", `[]`, "error: Call call_tool with"},
		{"call_tool", `{"name":"nothing","arguments":{}}`, "error: No such tool"},
		{"refund", `{}`, "error: Not run, invalid arguments"},
		{"nothing", `{}`, `protocol: calling "tools/call": No such tool`},
	} {
		testkit.Contains(t, call(t, client, c[0], c[1]), c[2])
	}
	testkit.Equal(t, s.refunds.Load(), 0, "refunds")
}

func TestEachCallerSeesOnlyTheirOwn(t *testing.T) {
	const clients = 200
	b := catalog.NewBuilder().Include(newShop().Catalog())
	for i := range clients {
		user := fmt.Sprintf("u%03d", i)
		diary := returning("diary_"+user, catalog.TextResult("secret of "+user), nil)
		diary.NeedsApproval = true
		b.Add(user, diary)
	}
	policy := binder.Policy{Pinned: []string{"*/diary_*"}, Visible: func(ctx context.Context) (catalog.Filter, error) {
		return func(e *catalog.Entry) bool { return e.Source() == "shop" || e.Source() == userOf(ctx) }, nil
	}}
	url := listen(t, withUsers(serve(testkit.Must(b.Build()), policy, nil).Handler(nil)))

	var connected, done sync.WaitGroup
	connected.Add(clients)
	for i := range clients {
		done.Go(func() {
			user, other := fmt.Sprintf("u%03d", i), fmt.Sprintf("u%03d", (i+1)%clients)
			// Half speak each revision, and half of those refuse.
			w, action, want := way{revision: []string{newRevision, oldRevision}[i%2]}, "accept", "secret of "+user
			if i%4 > 1 {
				action, want = "decline", "error: Not run: approval was refused."
			}
			client := w.dial(t, bearer(user).at(url), answering(action, func(question string) { testkit.Contains(t, question, "diary_"+user) }))
			connected.Done()
			connected.Wait()

			testkit.Equal(t, listedNames(t, client), []string{"request_tools", "diary_" + user, "call_read_tool", "call_tool"}, "list")
			testkit.Equal(t, call(t, client, "echo", `{"i":"`+user+`"}`), user+`{"i":"`+user+`"}`, "echo")
			testkit.Equal(t, call(t, client, "diary_"+user, `{}`), want, "own diary")
			testkit.Equal(t, call(t, client, "diary_"+other, `{}`)[:40], call(t, client, "diary_uxyz", `{}`)[:40], "hidden and unknown")
			description := testkit.Must(client.ListTools(t.Context(), nil)).Tools[0].Description
			if found := description + call(t, client, "request_tools", `{"operation":"diary_`+other+`"}`); strings.Contains(found, other) {
				t.Errorf("%s was told of %s: %s", user, other, found)
			}
		})
	}
	done.Wait()
}

func TestMiddlewareEventsAndTraceAreTheLoops(t *testing.T) {
	var mu sync.Mutex
	var seen []string
	note := func(text string) { mu.Lock(); defer mu.Unlock(); seen = append(seen, text) }
	type spanKey struct{}
	client := way{revision: newRevision}.connect(t, serve(newShop(), binder.Policy{}, &mcpserve.Options{
		Middleware: []binder.Middleware{func(ctx context.Context, call binder.Invocation, next func(context.Context) (catalog.Result, error)) (catalog.Result, error) {
			note(fmt.Sprint("middleware ", call.Tool.ID(), " ", ctx.Value(spanKey{})))
			return next(ctx)
		}},
		OnEvent: func(_ context.Context, event binder.Event) { note(fmt.Sprintf("%T", event)) },
		Trace: func(ctx context.Context, _ binder.Event) (context.Context, func(binder.Event)) {
			return context.WithValue(ctx, spanKey{}, "traced"), nil
		},
	}), nil)
	call(t, client, "request_tools", `{"operation":"echo"}`)
	call(t, client, "call_tool", `{"name":"echo","arguments":{}}`)
	testkit.Contains(t, strings.Join(seen, ", "),
		"binder.CallStartEvent, middleware toolcrib/request_tools traced, discovery.SearchEvent, binder.CallEvent",
		"binder.CallStartEvent, middleware shop/echo traced, binder.CallEvent")
}

func TestAnAppsErrorsReachTheAppAndNotTheClient(t *testing.T) {
	failures := make(chan error, 3)
	opts := &mcpserve.Options{OnEvent: func(_ context.Context, event binder.Event) {
		switch e := event.(type) {
		case mcpserve.ErrorEvent:
			failures <- e.Err
		case binder.CallEvent:
			failures <- e.Err
		}
	}}
	secret, w := errors.New("password hunter2"), way{revision: newRevision}
	client := w.connect(t, serve(newShop(returning("broken", catalog.Result{}, secret)), binder.Policy{}, opts), nil)
	testkit.Equal(t, call(t, client, "broken", "{}"), "error: The tool failed with an internal error.", "a handler's")

	blind := binder.Policy{Visible: func(context.Context) (catalog.Filter, error) { return nil, secret }}
	client = w.connect(t, serve(newShop(), blind, opts), nil)
	testkit.Equal(t, call(t, client, "echo", "{}"), `protocol: calling "tools/call": The server failed with an internal error.`,
		"a policy's")
	_, err := client.ListTools(t.Context(), nil)
	testkit.Equal(t, fmt.Sprint(err), `calling "tools/list": The server failed with an internal error.`, "in a list")
	for range cap(failures) {
		testkit.Equal(t, errors.Is(<-failures, secret), true, "reported")
	}
}

func TestProgressCancellationAndTheLimitOfCalls(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		s, reports := newShop(), make(chan *mcp.ProgressNotificationParams, 1)
		client := w.connect(t, serve(s, binder.Policy{}, &mcpserve.Options{MaxCalls: 1, OnEvent: func(context.Context, binder.Event) {}}), &mcp.ClientOptions{
			ProgressNotificationHandler: func(_ context.Context, req *mcp.ProgressNotificationClientRequest) { reports <- req.Params },
		})
		ctx, cancel := context.WithCancel(t.Context())
		wait := params("call_tool", `{"name":"wait","arguments":{}}`)
		wait.SetProgressToken("mine")
		go func() { _, _ = client.CallTool(ctx, wait) }()
		report := <-reports
		testkit.Equal(t, fmt.Sprint(report.ProgressToken, " ", report.Progress, report.Total, " ", report.Message), "mine 1 2 halfway",
			"report")
		testkit.Contains(t, call(t, client, "echo", "{}"), "error: Not run: the server is at its limit")
		cancel()
		<-s.cancelled
	})
}

func TestACallThatIsCancelledWhileItIsHeldBackDoesNotRun(t *testing.T) {
	for _, revision := range []string{newRevision, oldRevision} {
		testkit.Bubble(t, func(t *testing.T) {
			s := newShop()
			server := serve(s, binder.Policy{}, &mcpserve.Options{Approve: func(context.Context, binder.Invocation) (bool, error) {
				t.Error("the call went on")
				return true, nil
			}})
			server.SDK().AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
				return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
					if method == "tools/call" {
						<-ctx.Done()
					}
					return next(ctx, method, req)
				}
			})
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			_, _ = way{revision: revision}.connect(t, server, nil).CallTool(ctx, params("call_tool", refundOne))
			synctest.Wait()
			testkit.Equal(t, s.refunds.Load(), 0, "refunds")
		})
	}
}

func TestACallThatTimesOutHasAnUnknownOutcome(t *testing.T) {
	testkit.Bubble(t, func(t *testing.T) {
		opts := &mcpserve.Options{OnEvent: func(context.Context, binder.Event) {}}
		client := way{revision: newRevision}.connect(t, serve(newShop(), binder.Policy{}, opts), nil)
		testkit.Contains(t, call(t, client, "wait", "{}"), "error: Outcome unknown")
	})
}

func TestRunCancelsItsCallsWhenItEnds(t *testing.T) {
	s, ended := newShop(), make(chan error)
	near, far := mcp.NewInMemoryTransports()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		ended <- serve(s, binder.Policy{}, &mcpserve.Options{OnEvent: func(context.Context, binder.Event) {}}).Run(ctx, far)
	}()
	go call(t, way{revision: oldRevision}.dial(t, near, nil), "wait", "{}")
	<-s.waiting
	cancel()
	testkit.Equal(t, errors.Is(<-ended, context.Canceled), true, "cancelled")
}

func TestToolsChangedTellsTheClient(t *testing.T) {
	for _, w := range []way{{false, oldRevision}, {false, newRevision}, {true, newRevision}} {
		s, changed := newShop(), make(chan struct{}, 1)
		server := serve(s, binder.Policy{Pinned: []string{"shop/late"}, Optional: []string{"shop/late"}}, nil)
		client := w.connect(t, server, &mcp.ClientOptions{ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) {
			select {
			case changed <- struct{}{}:
			default:
			}
		}})
		s.stock(s.refund(), returning("late", catalog.Result{}, nil))
		for len(changed) == 0 { // The client subscribes in the background.
			server.ToolsChanged()
			time.Sleep(30 * time.Millisecond)
		}
		testkit.Equal(t, listedNames(t, client), []string{"request_tools", "late", "call_read_tool", "call_tool"}, "list")
	}
}

func TestAClientHearsNothingBeforeItSpeaks(t *testing.T) {
	testkit.Bubble(t, func(t *testing.T) {
		server := serve(newShop(), binder.Policy{}, nil)
		near, far := mcp.NewInMemoryTransports()
		go func() { _ = server.Run(t.Context(), far) }()
		client := testkit.Must(near.Connect(t.Context()))
		defer client.Close()
		synctest.Wait()
		server.ToolsChanged()
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if message, err := client.Read(ctx); err == nil {
			t.Errorf("the client was sent %+v", message)
		}
	})
}

func TestNewRefusesFlawedOptions(t *testing.T) {
	for want, opts := range map[string]*mcpserve.Options{
		"negative":          {MaxCalls: -1},
		"at least 32 bytes": {Replicas: &mcpserve.Replicas{Key: []byte("short")}},
		"Spend is nil":      {Replicas: &mcpserve.Replicas{Key: make([]byte, 32)}},
	} {
		_, err := mcpserve.New(binder.Tools{}, opts)
		testkit.Contains(t, fmt.Sprint(err), want)
	}
}

func TestASourcesInstructionsComeWithItsTools(t *testing.T) {
	tools := testkit.Must(catalog.NewBuilder().Include(newShop().Catalog()).Instruct("shop", "Amounts are in pence.").MarkUnavailable("down").Build())
	w := way{revision: newRevision}
	testkit.Contains(t, call(t, w.connect(t, serve(tools, binder.Policy{}, nil), nil), "request_tools", `{"operation":"refund"}`), "in pence")
	pinned := testkit.Must(w.connect(t, serve(tools, binder.Policy{Pinned: []string{"shop/refund"}}, nil), nil).ListTools(t.Context(), nil)).Tools[1]
	testkit.Contains(t, pinned.Description, "Refund an order.", "in pence")
	testkit.Equal(t, strings.Contains(pinned.Description, "down"), false, "passing news in the list")
}
