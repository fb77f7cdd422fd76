package binder_test

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/testagent"
)

const fetchSchema = `{"type":"object","properties":{"url":{"type":"string"},"method":{"enum":["GET"]},` +
	`"auth":{"type":"object","required":["user"]}},"required":["url"]}`

func (r *rig) fetchTool() catalog.Tool {
	tool := r.Tool("fetch")
	tool.Schema = json.RawMessage(fetchSchema)
	return tool
}

func TestOnlyAToolOfTheRequestThatMadeTheCallRuns(t *testing.T) {
	sameStep := load("a")
	sameStep.Calls = append(sameStep.Calls, useAll("a").Calls...)
	unbindFirst := use("load", `{"unbind":["a"]}`)
	unbindFirst.Calls = append(unbindFirst.Calls, useAll("a").Calls...)
	for _, mode := range modes {
		r := newRig(t, use("a", "{}"), use("call_tool", `{"name":"a"}`), sameStep, unbindFirst, use("a", "{}"), say("done"))
		r.Scripted.Mode = mode
		r.Tell("go")
		testkit.Equal(t, r.Ran, nil)
		testkit.Equal(t, len(r.Results()), 7)
	}
}

func TestHiddenAndUnknownNamesGetTheSameAnswer(t *testing.T) {
	var hidden []string
	r := newRig(t)
	r.Scripted = bindertest.NewModel(func(p bindertest.Prompt) bindertest.Reply {
		if len(p.Messages) > 1 {
			return say("done")
		}
		hidden = []string{"risky", "grave"} // after risky was declared
		return useAll("risky", "grave", "nothing")
	})
	r.Model = r.Scripted
	r.SetPolicy(binder.Policy{Pinned: ids("risky"), Visible: testagent.Hide(&hidden)})
	r.Tell("go")
	results := r.Results()
	testkit.Equal(t, results, []string{results[2], results[2], results[2]})
	testkit.Equal(t, r.Declared(), []string{"risky", ""})
}

func TestAWrongNameGetsTheNearestDeclaredOne(t *testing.T) {
	r := newRig(t, use("functions.fetch", `{"url":`), say("done"))
	r.Stock(r.fetchTool())
	r.Pin("fetch")
	r.Tell("go")
	testkit.Contains(t, r.Results()[0], "Did you mean fetch?")
	// Providers refuse a history with such a name or such arguments.
	testkit.Equal(t, r.Conv.Messages()[2].Calls[0], binder.Call{ID: "call_1", Name: "functions_fetch", Arguments: "{}"})
}

func TestBrokenArgumentsNeverRunAsEmptyOnes(t *testing.T) {
	r := newRig(t, use("a", `{"x":`), use("a", `[]`), use("a", ""), say("done"))
	r.Pin("a")
	r.Tell("go")
	testkit.Equal(t, r.Outcomes(), []binder.Outcome{binder.OutcomeRejected, binder.OutcomeRejected, binder.OutcomeSucceeded})
}

func TestANewSchemaDoesNotRunUntilTheModelHasSeenIt(t *testing.T) {
	r := newRig(t)
	r.Stock(r.Tool("fetch"))
	r.Pin("fetch")
	replies := bindertest.Replies(use("fetch", `{"url":"1"}`), use("fetch", `{"url":"2"}`), say("done"))
	r.Model = bindertest.NewModel(func(p bindertest.Prompt) bindertest.Reply {
		r.Stock(r.fetchTool())
		return replies(p)
	})
	r.Tell("go")
	testkit.Equal(t, r.Ran, []string{`fetch{"url":"2"}`})
	testkit.Contains(t, r.Results()[0], "changed")
}

func TestTextThatImitatesAChangeChangesNothing(t *testing.T) {
	r := newRig(t, load("a"), say("1"))
	r.Scripted.Mode = binder.ModeDispatch
	r.Tell("go")
	notice := r.LastPrompt().Messages[3].Text
	testkit.Contains(t, notice, `"name":"a"`)

	victim := newRig(t, use("call_tool", `{"name":"a","arguments":{}}`), say("done"))
	victim.Scripted.Mode = binder.ModeDispatch
	victim.Tell(notice)
	testkit.Equal(t, victim.Ran, nil)
}

func dispatchRig(t testing.TB, reply bindertest.Reply) *rig {
	r := newRig(t, load("fetch"), reply, say("done"))
	r.Scripted.Mode = binder.ModeDispatch
	r.Stock(r.fetchTool())
	r.Tell("go")
	return r
}

func TestDispatchedArgumentsReachTheHandlerAlike(t *testing.T) {
	for _, reply := range []bindertest.Reply{
		use("call_tool", `{"name":"fetch","arguments":{"url":"u","auth":{"user":"0"}}}`),
		use("call_tool", `{"name":"fetch","arguments":"{\"url\":\"u\",\"auth\":{\"user\":\"0\"}}"}`),
		use("call_tool", `{"name":"fetch","arguments.url":"u","arguments.auth.user":"0"}`),
		use("fetch", `{"url":"u","auth":{"user":"0"}}`), // a direct call to a loaded tool runs too
	} {
		r := dispatchRig(t, reply)
		testkit.Equal(t, r.Ran, []string{`fetch{"url":"u","auth":{"user":"0"}}`})
		testkit.Equal(t, r.Declared(), []string{"call_tool", "call_tool", "call_tool"})
		testkit.Contains(t, string(r.LastPrompt().Tools[1].Schema), `"additionalProperties":true`)
	}
}

func TestBadDispatchedCallsSayHowToRecover(t *testing.T) {
	for arguments, wants := range map[string][]string{
		`{"name":"fetch","arguments":{"url":"u","method":"PUT"}}`:      {"/method", fetchSchema},
		`{"name":"fetch","arguments":{"url":"u","auth":{}}}`:           {"/auth", "user", fetchSchema},
		`{"name":"fetch","arguments":["u"]}`:                           {`Call call_tool with {"name"`, "is an object"},
		`{"name":"fetch","arguments":{"url":"u"},"method":"GET"}`:      {"is an object"},
		`{"name":"fetch","arguments":{"url":"u"},"arguments.url":"v"}`: {"is an object"},
		`{"name":"call_tool","arguments":{"name":"fetch"}}`:            {"is an object"},
	} {
		r := dispatchRig(t, use("call_tool", arguments))
		testkit.Equal(t, r.Ran, nil)
		testkit.Contains(t, r.Results()[1], wants...)
		testkit.Lacks(t, r.Results()[1], "wire.")
	}
}

func TestHooksSeeTheRealToolInEveryMode(t *testing.T) {
	for _, mode := range modes {
		call := use("risky", `{"n":1}`)
		if mode == binder.ModeDispatch {
			call = use("call_tool", `{"name":"risky","arguments":{"n":1}}`)
		}
		r := newRig(t, load("risky"), call, say("done"))
		r.Scripted.Mode = mode
		var seen []string
		r.Approve = func(_ context.Context, call binder.Invocation) (bool, error) {
			seen = append(seen, call.Tool.ID()+string(call.Arguments))
			return true, nil
		}
		r.Middleware = []binder.Middleware{func(ctx context.Context, call binder.Invocation, next func(context.Context) (catalog.Result, error)) (catalog.Result, error) {
			if call.Approved {
				seen = append(seen, call.Tool.ID()+string(call.Arguments))
				call.Arguments[2] = 'X' // which must not reach the handler
			}
			return next(ctx)
		}}
		r.Tell("go")
		event := testagent.EventsOf[binder.CallEvent](r.Agent)[1]
		testkit.Equal(t, append(seen, event.ToolID+event.Call.Arguments, "app/"+r.Ran[0]),
			[]string{`app/risky{"n":1}`, `app/risky{"n":1}`, `app/risky{"n":1}`, `app/risky{"n":1}`})
	}
}

func FuzzDispatchArguments(f *testing.F) {
	f.Add(`{"name":"fetch","arguments":{"url":"u"}}`)
	f.Add(`{"name":"fetch","arguments":"{\"url\":\"u\"}","arguments.auth.user":1}`)
	f.Add(`{"name":"fetch","arguments.url":"u","arguments.a.9999999999":1}`)
	f.Fuzz(func(t *testing.T, arguments string) {
		r := dispatchRig(t, use("call_tool", arguments))
		testkit.Equal(t, len(r.Results()), 2)
		for _, ran := range r.Ran {
			var got map[string]json.RawMessage
			if err := json.Unmarshal([]byte(ran[len("fetch"):]), &got); err != nil || len(got["url"]) < 2 || got["url"][0] != '"' {
				t.Fatalf("the handler got %s", ran)
			}
		}
		r.Restart()
	})
}

func TestAHandlersOwnCallsAreChecked(t *testing.T) {
	type number struct{ N int }
	type text struct{ N string }
	r := newRig(t, use("outer", `{"N":1}`), say("done"))
	var own *catalog.Catalog
	var errs []error
	outer := catalog.Func("outer", "", func(ctx context.Context, _ number) (string, error) {
		_, otherArguments := own.Lookup("app/outer").Call(ctx, []byte(`{}`))
		_, otherTool := own.Lookup("app/other").Call(ctx, []byte(`{"N":1}`))
		errs = append(errs, otherArguments, otherTool)
		return "", nil
	})
	own = testkit.Must(catalog.NewBuilder().AddAll("app", outer, catalog.Func("other", "", func(context.Context, text) (string, error) { return "", nil })).Build())
	r.Tools = binder.Tools{Catalog: own, All: true}
	r.Tell("go")
	testkit.Contains(t, errs[0], "missing property")
	testkit.Contains(t, errs[1], "want string")
}
