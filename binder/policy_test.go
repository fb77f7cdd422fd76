package binder_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

func always(holds bool) binder.Condition {
	return func(context.Context, binder.Step) (bool, error) { return holds, nil }
}

func TestPatternsPinAndGuard(t *testing.T) {
	r := newRig(t, useAll("delete_file", "delete_dir", "read_file"), say("1"), say("2"))
	r.Stock(r.Tool("delete_file"), r.Tool("delete_dir"), r.Tool("read_file"), r.Tool("other"))
	r.SetPolicy(binder.Policy{
		Pinned: []string{"*_file"},
		When:   map[string]binder.Condition{"app/delete_*": always(false), "app/delete_di?": always(true)},
	})
	r.Tell("go")
	r.SetPolicy(binder.Policy{When: map[string]binder.Condition{"app/delete_*": always(true)}})
	r.Tell("again")
	testkit.Equal(t, r.Ran, []string{"read_file"})
	testkit.Equal(t, r.Declared(), []string{"read_file", "read_file", "delete_dir delete_file"})
}

func TestAConditionThatGuardsNothingIsAnError(t *testing.T) {
	for _, key := range []string{
		"delete_file", "app__delete_file", "App/Delete_File", "app/remove_file", "app/erase_*", "ap/*", "fs/delete_*",
		"app", "app/", "app/delete_.*", "app/{delete,move}_file", "other/[a-z]*", "",
	} {
		r := newRig(t, say("1"))
		r.Stock(r.Tool("delete_file"))
		r.Tell("the policy changes after this")
		r.SetPolicy(binder.Policy{When: map[string]binder.Condition{key: always(false)}})
		testkit.Contains(t, fmt.Sprint(r.Try("go")), fmt.Sprintf("no tool %q to make conditional", key))
	}
}

func TestAGuardedToolThatIsRenamedFailsClosed(t *testing.T) {
	r := newRig(t, say("1"))
	r.SetPolicy(binder.Policy{Pinned: []string{"app/*"}, When: map[string]binder.Condition{"app/risky": always(false)}})
	r.Tell("go")
	r.Stock(r.Tool("perilous"))
	testkit.Contains(t, fmt.Sprint(r.Try("again")), `"app/risky"`, "Policy.Optional")
}

func TestAConditionCanWaitForItsTool(t *testing.T) {
	r := newRig(t, say("1"), say("2"))
	r.Replace(r.Builder().MarkUnavailable("slow"))
	r.SetPolicy(binder.Policy{
		Pinned:   []string{"*"},
		When:     map[string]binder.Condition{"slow/*": always(false), "tenant/wipe": always(false), "app/plugin": always(false)},
		Optional: []string{"app/plugin"},
	})
	r.Tell("go")
	r.Replace(r.Builder(r.Tool("plugin"), r.Tool("a")).Add("slow", r.Tool("x")).Add("tenant", r.Tool("wipe")))
	r.Tell("again")
	testkit.Equal(t, r.Declared(), []string{"", "a"})
}

func TestAStepCanBeBuiltForATest(t *testing.T) {
	tools := newRig(t).Live.Catalog()
	a, b := tools.Lookup("app/a"), tools.Lookup("app/b")
	base := binder.Step{First: true}.WithRan("app/a").WithDeclared(a)
	more := base.WithRan("app/b").WithDeclared(b)
	declared := func(s binder.Step, e *catalog.Entry) bool { _, ok := s.Declared(e); return ok }
	testkit.Equal(t, []bool{base.Ran("app/a"), base.Ran("app/b"), declared(base, a), declared(base, b)}, []bool{true, false, true, false})
	testkit.Equal(t, []bool{more.Ran("app/a"), more.Ran("app/b"), declared(more, a), declared(more, b)}, []bool{true, true, true, true})
}
