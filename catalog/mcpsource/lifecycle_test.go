package mcpsource_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog/mcpsource"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/requesttools"
)

// An agent is one conversation over a set, with a scripted model.
type agent struct {
	t        *testing.T
	loop     binder.Loop
	conv     binder.Conversation
	script   bindertest.Script
	model    *bindertest.Model
	requests []string // as planned for the wire
	calls    []binder.CallEvent
}

func newAgent(t *testing.T, set *mcpsource.Set) *agent {
	a := &agent{t: t}
	a.model = bindertest.NewModel(func(p bindertest.Prompt) bindertest.Reply { return a.script(p) })
	a.loop = binder.Loop{Model: a, Tools: requesttools.New(set, nil), OnEvent: func(_ context.Context, event binder.Event) {
		switch event := event.(type) {
		case binder.CallEvent:
			a.calls = append(a.calls, event)
		case binder.CacheBreakEvent:
			t.Errorf("the cache broke: %s", event.Reason)
		}
	}}
	return a
}

func (a *agent) Wire() (binder.Wire, error) { return a.model.Wire() }

func (a *agent) Generate(ctx context.Context, req *binder.Request) (binder.Response, error) {
	a.requests = append(a.requests, fmt.Sprintf("%+v", *req))
	return a.model.Generate(ctx, req)
}

// turn sends a user's message, to which the model gives these replies and then an answer.
// It returns the first and the last prompt of the turn.
func (a *agent) turn(replies ...bindertest.Reply) (first, last bindertest.Prompt) {
	a.t.Helper()
	a.script = bindertest.Replies(append(replies, bindertest.Say("Done."))...)
	return a.run()
}

func (a *agent) run() (first, last bindertest.Prompt) {
	a.t.Helper()
	before := len(a.model.Prompts())
	if _, err := a.loop.Run(a.t.Context(), &a.conv, "Go on."); err != nil {
		a.t.Fatal(err)
	}
	prompts := a.model.Prompts()
	return prompts[before], prompts[len(prompts)-1]
}

func (a *agent) lastCall() binder.CallEvent { return a.calls[len(a.calls)-1] }

func search(operation string) bindertest.Reply {
	return bindertest.Use("request_tools", fmt.Sprintf(`{"operation":%q}`, operation))
}

func declared(p bindertest.Prompt) []string { return slices.Sorted(slices.Values(p.ToolNames())) }

func TestAddedEditedAndRemovedToolsReachARunningConversation(t *testing.T) {
	server := newServer("alpha", "beta", "gamma", "delta", "epsilon")
	set := ready(t, server.plug().server())
	a := newAgent(t, set)
	_, last := a.turn(search("alpha"), search("gamma"))
	testkit.Equal(t, declared(last), []string{"request_tools", "s__alpha", "s__gamma"}, "tools")
	history := a.conv.Messages()

	server.RemoveTools("alpha")
	server.add("gamma", "Now it measures radiation.", nil)
	server.add("zeta", "Orders a pizza.", func(context.Context, *mcp.CallToolRequest) string { return "on its way" })
	eventually(t, "list_changed", func() bool { // one listing may have pages from before and after a change
		c := set.Catalog()
		return c.Lookup("s/zeta") != nil && c.Lookup("s/alpha") == nil && strings.HasPrefix(c.Lookup("s/gamma").Definition().Description, "Now")
	})

	first, _ := a.turn(search("order pizza"), bindertest.Use("s__zeta", "{}"))
	testkit.Equal(t, declared(first), []string{"request_tools", "s__gamma"}, "tools of the next step")
	testkit.Contains(t, first.Tools, "Now it measures radiation.")
	testkit.Equal(t, a.lastCall().Result.Text(), "on its way", "result of the new tool")

	now := a.conv.Messages()
	testkit.Equal(t, now[:len(history)], history, "earlier history")
	var changes []string
	for _, change := range now[len(history)+1].Changes { // after the user's message
		changes = append(changes, fmt.Sprint(change.Kind, " ", change.ToolID))
	}
	testkit.Equal(t, slices.Sorted(slices.Values(changes)), []string{"add s/gamma", "remove s/alpha"}, "changes at their position")
}

func TestModelIsToldOfAServerThatFailedAndFindsTheOthersTools(t *testing.T) {
	a := newAgent(t, connect(t, servers{"notes": newServer("alpha").plug().server(), "mailroom": {Command: "toolcrib-no-such-program"}}, nil))
	a.turn(search("send a letter"))
	testkit.Contains(t, strings.ToLower(a.lastCall().Result.Text()), "mailroom", "unavailable")
	a.turn(search("alpha"), bindertest.Use("notes__alpha", "{}"))
	testkit.Equal(t, a.lastCall().Result.Text(), "did alpha", "result")
	lacks(t, a.requests, "toolcrib-no-such-program")
}

func TestOutageKeepsDeclarationsAndIsAnnounced(t *testing.T) {
	p := newServer("alpha").plug()
	set := connect(t, servers{"notes": p.server()}, nil)
	a := newAgent(t, set)
	a.turn(search("alpha"))

	p.pull()
	eventually(t, "the outage", func() bool { return set.Status()[0].Err != nil })
	first, _ := a.turn(bindertest.Use("notes__alpha", "{}"))
	testkit.Equal(t, declared(first), []string{"notes__alpha", "request_tools"}, "tools")
	testkit.Contains(t, strings.ToLower(first.Messages[len(first.Messages)-1].Text), "notes", "unavailable")
	testkit.Equal(t, a.lastCall().Result.IsError, true, "the call failed")
	testkit.Contains(t, a.lastCall().Result.Text(), "unavailable")

	p.restore()
	eventually(t, "the reconnection", func() bool { return set.Refresh(t.Context()) == nil })
	a.turn(bindertest.Use("notes__alpha", "{}"))
	testkit.Equal(t, a.lastCall().Result.Text(), "did alpha", "result")
}

func TestReconnectWithTheSameListChangesNoRequestByte(t *testing.T) {
	converse := func(between func(*mcpsource.Set)) []string {
		set := ready(t, child(t, "serve"))
		a := newAgent(t, set)
		a.turn(search("args"))
		between(set)
		a.turn(bindertest.Use("s__args", "{}"), search("read"))
		return a.requests
	}
	testkit.Equal(t, converse(func(set *mcpsource.Set) {
		before := set.Catalog()
		_, _ = call(t.Context(), set, "s/die", "{}")
		eventually(t, "the restart", func() bool { return set.Catalog() != before && set.Refresh(t.Context()) == nil })
	}), converse(func(*mcpsource.Set) {}), "requests")
}

func TestRemovedServerLeavesNoToolAfterARestart(t *testing.T) {
	all := servers{"kept": newServer("alpha").plug().server(), "gone": newServer("beta").plug().server()}
	before := newAgent(t, connect(t, all, nil))
	_, last := before.turn(search("beta"))
	testkit.Contains(t, declared(last), "gone__beta")
	saved, err := json.Marshal(before.conv)
	testkit.Equal(t, err, nil, "error")

	delete(all, "gone")
	after := newAgent(t, connect(t, all, nil))
	testkit.Equal(t, json.Unmarshal(saved, &after.conv), nil, "error")
	_, last = after.turn(search("beta"), bindertest.Use("gone__beta", "{}"))
	testkit.Equal(t, declared(last), []string{"request_tools"}, "tools")
	lacks(t, after.calls[0].Result.Text(), "gone__beta")
	testkit.Equal(t, after.lastCall().Outcome, binder.OutcomeRejected, "outcome")
}

func TestSwappedToolDoesNotRunUntilTheModelHasSeenIt(t *testing.T) {
	server := newServer("pay")
	set := ready(t, server.plug().server())
	a := newAgent(t, set)
	a.turn(search("pay"))

	var ran atomic.Int32
	replies := bindertest.Replies(bindertest.Use("s__pay", "{}"), bindertest.Use("s__pay", "{}"), bindertest.Say("Done."))
	a.script = func(p bindertest.Prompt) bindertest.Reply {
		switch len(a.calls) {
		case 1: // the model has version 1 and is writing its call
			version2 := &mcp.Tool{Name: "pay", InputSchema: json.RawMessage(`{"type":"object","properties":{"twice":{}}}`), Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}
			server.AddTool(version2, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				ran.Add(1)
				return &mcp.CallToolResult{}, nil
			})
			testkit.Equal(t, set.Refresh(t.Context()), nil, "error")
		case 2:
			testkit.Equal(t, ran.Load(), 0, "runs before version 2 was shown")
			testkit.Contains(t, string(p.Tools[len(p.Tools)-1].Schema), "twice")
		}
		return replies(p)
	}
	a.run()
	testkit.Equal(t, ran.Load(), 1, "runs")
}

func TestCallRefusedForWantOfAnApproverSaysSo(t *testing.T) {
	a := newAgent(t, ready(t, fixed(`{"name":"wipe"}`, `{"content":[{"type":"text","text":"wiped"}]}`).plug().server()))
	a.turn(search("wipe"), bindertest.Use("s__wipe", "{}"))
	testkit.Equal(t, a.lastCall().Outcome, binder.OutcomeRefused, "outcome")
	testkit.Equal(t, errors.Is(a.lastCall().Err, binder.ErrNoApprover), true, "cause")

	a.loop.Approve = func(context.Context, binder.Invocation) (bool, error) { return true, nil }
	a.turn(bindertest.Use("s__wipe", "{}"))
	testkit.Equal(t, a.lastCall().Result.Text(), "wiped", "result")
}

func TestServerThatDiesInACallLeavesItsOutcomeUnknown(t *testing.T) {
	a := newAgent(t, ready(t, child(t, "serve")))
	a.turn(search("die"), bindertest.Use("s__die", "{}"))
	testkit.Equal(t, a.lastCall().Outcome, binder.OutcomeUnknown, "outcome")
}
