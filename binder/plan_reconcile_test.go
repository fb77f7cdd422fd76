package binder_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/testagent"
)

func TestAToolBoundInOneStepRunsInTheNext(t *testing.T) {
	r := newRig(t, load("b", "a"), use("a", "{}"), use("load", `{"unbind":["b"]}`), say("done"))
	reply, err := r.Run(t.Context(), &r.Conv, "go")
	testkit.Equal(t, err, nil)
	testkit.Equal(t, r.Declared(), []string{"", "b a", "b a", "a"})
	testkit.Equal(t, r.Ran, []string{"a"})
	testkit.Equal(t, reply.Text, "done")
	testkit.Equal(t, reply.Steps, 4)

	var history []string
	for _, m := range r.Conv.Messages() {
		entry := string(m.Role)
		for _, c := range m.Changes {
			entry += fmt.Sprintf(" %s:%s", c.Kind, c.Definition.Name)
		}
		history = append(history, entry)
	}
	testkit.Equal(t, history, []string{
		"change add:load", "user", "assistant", "tool", "change add:b add:a", "assistant", "tool", "assistant", "tool", "change remove:b", "assistant",
	})
}

func TestBindingOutsideACallIsAnError(t *testing.T) {
	testkit.Equal(t, binder.Bind(t.Context(), "app/a"), binder.ErrNotInCall)
	r := newRig(t, use("keep", "{}"), say("done"))
	var kept context.Context
	r.Stock(r.Tool("a"), toolFunc("keep", func(ctx context.Context) (string, error) { kept = ctx; return "", nil }))
	r.Pin("keep")
	r.Tell("go")
	testkit.Contains(t, fmt.Sprint(binder.Bind(kept, "app/a")), "the call has ended")
}

func TestAFailedCallBindsNothing(t *testing.T) {
	r := newRig(t, load("a", "missing"), use("fail", "{}"), say("done"))
	r.Stock(r.Tool("a"), toolFunc("fail", func(ctx context.Context) (string, error) {
		return "", errors.Join(binder.Bind(ctx, "app/a"), errors.New("late failure"))
	}))
	r.Pin("fail")
	r.Tell("go")
	testkit.Equal(t, r.Declared(), []string{"fail", "fail", "fail"})
	testkit.Contains(t, testagent.EventsOf[binder.CallEvent](r.Agent)[0].Err.Error(), `no visible tool "app/missing"`)
}

func TestAHandlerCanBindAToolThatItJustAdded(t *testing.T) {
	r := newRig(t, use("install", "{}"), use("plugin", "{}"), say("done"))
	r.Stock(toolFunc("install", func(ctx context.Context) (string, error) {
		r.Stock(r.Tool("plugin"))
		return "", binder.Bind(ctx, "app/plugin")
	}))
	r.Pin("install")
	r.Tell("go")
	testkit.Equal(t, r.Ran, []string{"plugin"})
}

func TestAConditionalToolCannotBeHadBeforeItsCondition(t *testing.T) {
	r := newRig(t, load("b"), use("b", "{}"), use("a", "{}"), use("b", "{}"), say("done"), say("later"))
	r.SetPolicy(binder.Policy{Pinned: ids("a"), When: map[string]binder.Condition{
		"app/b": func(_ context.Context, step binder.Step) (bool, error) { return step.Ran("app/a"), nil },
	}})
	r.Tell("go")
	r.Conv.Compact(binder.Compaction{Summary: "so far"})
	r.Tell("again")
	testkit.Equal(t, r.Declared(), []string{"a", "a", "a", "a b", "a b", "a b"})
	testkit.Equal(t, r.Ran, []string{"a", "b"})
}

func TestAMisspeltPinOrConditionIsAnError(t *testing.T) {
	r := newRig(t)
	r.SetPolicy(binder.Policy{When: map[string]binder.Condition{"app/riskey": nil}})
	testkit.Contains(t, fmt.Sprint(r.Try("go")), `"app/riskey"`, `did you mean "app/risky"`)
	r.Tools = binder.Tools{Catalog: r.Live.Catalog(), Policy: binder.Policy{Pinned: []string{"nothing/like_it"}}}
	testkit.Contains(t, fmt.Sprint(r.Try("go")), `no tool "nothing/like_it"`)
}

func TestAMessageAndItsToolArriveTogetherInMidRun(t *testing.T) {
	r := newRig(t, use("slow", "{}"), use("reply_to_user", "{}"), say("done"))
	more := make(chan binder.Input, 1)
	r.Stock(r.Tool("reply_to_user"), toolFunc("slow", func(context.Context) (string, error) {
		more <- binder.Input{Parts: []catalog.Part{catalog.Text("also say hi")}, Bind: ids("reply_to_user")}
		return "slow done", nil
	}))
	r.Pin("slow")
	_, err := r.Send(t.Context(), &r.Conv, binder.Input{Parts: []catalog.Part{catalog.Text("go")}, More: more})
	testkit.Equal(t, err, nil)
	testkit.Equal(t, r.Declared(), []string{"slow", "slow reply_to_user", "slow reply_to_user"})
	testkit.Equal(t, r.Scripted.Prompts()[1].Messages[3].Text, "also say hi")
	testkit.Equal(t, r.Ran, []string{"reply_to_user"})
}

func TestAMessageThatArrivesDuringTheLastReplyIsAnswered(t *testing.T) {
	r := newRig(t, say("first"), say("second"))
	more := make(chan binder.Input, 2)
	more <- binder.Input{Parts: []catalog.Part{catalog.Text("and this")}}
	close(more)
	reply, err := r.Send(t.Context(), &r.Conv, binder.Input{Parts: []catalog.Part{catalog.Text("go")}, More: more})
	testkit.Equal(t, err, nil)
	testkit.Equal(t, reply.Text, "second")
}

func TestAnInputThatCannotBeAppliedComesBack(t *testing.T) {
	r := newRig(t, say("first"))
	more := make(chan binder.Input, 1)
	sent := binder.Input{Parts: []catalog.Part{catalog.Text("mine")}, Bind: ids("missing")}
	more <- sent
	_, err := r.Send(t.Context(), &r.Conv, binder.Input{Parts: []catalog.Part{catalog.Text("go")}, More: more})
	failed, ok := errors.AsType[*binder.InputError](err)
	if !ok {
		t.Fatalf("got %v", err)
	}
	testkit.Equal(t, failed.Inputs, []binder.Input{sent})

	// So does one that the provider rejects, which would fail every later request.
	r = newRig(t, say("first"), bindertest.Reply{Fault: bindertest.FaultRejected}, say("second"))
	r.NoRecovery = true
	sent.Bind = ids("a")
	more <- sent
	_, err = r.Send(t.Context(), &r.Conv, binder.Input{Parts: []catalog.Part{catalog.Text("go")}, More: more})
	if failed, ok = errors.AsType[*binder.InputError](err); !ok {
		t.Fatalf("got %v", err)
	}
	testkit.Equal(t, failed.Inputs, []binder.Input{sent})
	r.Tell("again")
	testkit.Lacks(t, fmt.Sprint(r.LastPrompt().Messages, r.Conv.Bound()), "mine", "app/a")
}

func TestANilFilterShowsNothing(t *testing.T) {
	r := newRig(t)
	byRole := map[string]catalog.Filter{}
	r.SetPolicy(binder.Policy{Visible: func(context.Context) (catalog.Filter, error) { return byRole["stranger"], nil }})
	testkit.Contains(t, fmt.Sprint(r.Try("go")), "nil filter")
}

func TestAReplacedCatalogUpdatesRemovesAndRestores(t *testing.T) {
	r := newRig(t, load("a", "b"), say("1"), say("2"), say("3"))
	r.Tell("go")
	reworded := r.Tool("a")
	reworded.Description = "new words"
	r.Stock(reworded)
	r.Tell("go")
	testkit.Equal(t, r.LastPrompt().Tools[1].Description, "new words")
	r.Stock(reworded, r.Tool("b"))
	r.Tell("go")
	testkit.Equal(t, r.Declared(), []string{"", "a b", "a", "a b"})
	testkit.Equal(t, len(testagent.EventsOf[binder.CacheBreakEvent](r.Agent)), 0)
}

func TestAVisibilityErrorLeavesTheHistoryUntouched(t *testing.T) {
	r := newRig(t, load("a"), say("1"), say("2"))
	var failure error
	r.SetPolicy(binder.Policy{Visible: func(context.Context) (catalog.Filter, error) { return showAll, failure }})
	r.Tell("go")
	before := r.Conv.Messages()
	failure = errors.New("directory is down")
	testkit.Equal(t, r.Try("more"), failure)
	testkit.Equal(t, r.Conv.Messages(), before)
	failure = nil
	r.Tell("more")
	testkit.Equal(t, r.Declared(), []string{"", "a", "a"})
}

func TestAnUnavailableSourceKeepsItsDeclarationsAndRefusesCalls(t *testing.T) {
	r := newRig(t, say("1"), use("srv__x", "{}"), say("2"), use("srv__x", "{}"), say("3"), use("srv__x", "{}"), say("4"))
	up := func() *catalog.Builder { return r.Builder().Import("srv", r.Tool("x")) }
	r.Replace(up())
	r.SetPolicy(binder.Policy{Pinned: []string{"srv/x"}})
	r.Tell("go")
	r.Replace(up().MarkUnavailable("srv"))
	r.Tell("while it is down")
	testkit.Contains(t, r.Scripted.Prompts()[1].Messages[3].Text, "unavailable", `"srv"`)
	r.Replace(r.Builder().MarkUnavailable("srv"))
	r.Tell("while it has listed nothing")
	testkit.Equal(t, r.Ran, nil)
	r.Replace(up())
	r.Tell("when it is back")
	testkit.Equal(t, r.Ran, []string{"x"})
	for _, e := range testagent.EventsOf[binder.ChangeEvent](r.Agent)[2:] {
		testkit.Equal(t, e.Kind, binder.ChangeNotice)
	}
}

func TestEvictionTakesTheLeastRecentlyUsedAndNeverAPin(t *testing.T) {
	r := newRig(t, load("a", "b", "c"), use("a", "{}"), load("d"), load("risky", "grave", "b", "c"), say("done"))
	r.MaxBound = 3
	r.Tell("go")
	testkit.Equal(t, r.Declared(), []string{"", "a b c", "a b c", "a c d", "c risky grave b"}) // those just bound all stay
	testkit.Equal(t, r.LastPrompt().ToolNames()[0], "load")
}

// limited is a model whose wire takes only so many tools.
type limited struct {
	*bindertest.Model
	max    int
	hosted []string
}

func (l limited) Wire() (binder.Wire, error) {
	w, err := l.Model.Wire()
	w.MaxTools, w.Hosted = l.max, l.hosted
	return w, err
}

func TestAToolWithAHostedToolsNameIsNeverDeclared(t *testing.T) {
	r := newRig(t, load("a"), say("done"))
	r.Model = limited{r.Scripted, 0, []string{"a", "b"}}
	r.Pin("b", "c")
	r.Tell("go")
	testkit.Equal(t, r.Declared(), []string{"c", "c"})
}

func TestAWiresLimitAlwaysEvicts(t *testing.T) {
	r := newRig(t, load("a", "b"), load("c"), load("d", "risky", "grave"), say("done"))
	r.Model = limited{r.Scripted, 3, nil}
	r.Tell("go")
	testkit.Equal(t, r.Declared(), []string{"", "a b", "b c", "d risky"})
	r.Pin("a", "b", "c")
	testkit.Contains(t, fmt.Sprint(r.Try("go")), "4 tools are pinned")
}

func TestAFailedRequestLeavesNoChangeMisplaced(t *testing.T) {
	r := newRig(t, load("a"), bindertest.Reply{Fault: bindertest.FaultServerError}, say("done"))
	reply, err := r.Run(t.Context(), &r.Conv, "go")
	if _, ok := errors.AsType[*binder.ModelError](err); !ok || reply.Steps != 1 {
		t.Fatalf("got %v after %d steps", err, reply.Steps)
	}
	r.Restart()
	r.Tell("are you there?")
	var roles []binder.Role
	for _, m := range r.Conv.Messages()[3:] {
		roles = append(roles, m.Role)
	}
	testkit.Equal(t, roles, []binder.Role{binder.RoleTool, binder.RoleUser, binder.RoleChange, binder.RoleAssistant})
}

func TestEachCacheBreakIsReportedOnceWithItsReason(t *testing.T) {
	r := newRig(t, load("a"), bindertest.Reply{Fault: bindertest.FaultServerError}, say("1"), say("2"), say("3"), say("4"), say("5"))
	r.Scripted.Mode = binder.ModeAppend
	if r.Try("go") == nil {
		t.Fatal("no error")
	}
	testkit.Equal(t, r.Resume(), nil)
	r.Conv.Compact(binder.Compaction{Keep: 100}) // which drops nothing
	r.System = "new"
	r.Tell("go")
	r.Conv.Compact(binder.Compaction{Keep: 2})
	r.Tell("go")
	r.Scripted.Mode = binder.ModeDispatch
	r.Tell("go")
	r.Tell("go")
	testkit.Equal(t, testagent.EventsOf[binder.CacheBreakEvent](r.Agent), []binder.CacheBreakEvent{
		{Reason: binder.BreakTools}, {Reason: binder.BreakSystem}, {Reason: binder.BreakHistory}, {Reason: binder.BreakModel},
	})
}
