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
	r.stock(r.tool("delete_file"), r.tool("delete_dir"), r.tool("read_file"), r.tool("other"))
	r.policy(binder.Policy{
		Pinned: []string{"*_file"},
		When:   map[string]binder.Condition{"app/delete_*": always(false), "app/delete_di?": always(true)},
	})
	r.run("go")
	r.policy(binder.Policy{When: map[string]binder.Condition{"app/delete_*": always(true)}})
	r.run("again")
	testkit.Equal(t, r.ran, []string{"read_file"})
	testkit.Equal(t, r.declared(), []string{"read_file", "read_file", "delete_dir delete_file"})
}

func TestAConditionThatGuardsNothingIsAnError(t *testing.T) {
	for _, key := range []string{
		"delete_file", "app__delete_file", "App/Delete_File", "app/remove_file", "app/erase_*", "ap/*", "fs/delete_*",
		"app", "app/", "app/delete_.*", "app/{delete,move}_file", "other/[a-z]*", "",
	} {
		r := newRig(t, say("1"))
		r.stock(r.tool("delete_file"))
		r.run("the policy changes after this")
		r.policy(binder.Policy{When: map[string]binder.Condition{key: always(false)}})
		testkit.Contains(t, fmt.Sprint(r.try("go")), fmt.Sprintf("no tool %q to make conditional", key))
	}
}

func TestAGuardedToolThatIsRenamedFailsClosed(t *testing.T) {
	r := newRig(t, say("1"))
	r.policy(binder.Policy{Pinned: []string{"app/*"}, When: map[string]binder.Condition{"app/risky": always(false)}})
	r.run("go")
	r.stock(r.tool("perilous"))
	testkit.Contains(t, fmt.Sprint(r.try("again")), `"app/risky"`, "Policy.Optional")
}

func TestAConditionCanWaitForItsTool(t *testing.T) {
	r := newRig(t, say("1"), say("2"))
	r.replace(r.builder().MarkUnavailable("slow"))
	r.policy(binder.Policy{
		Pinned:   []string{"*"},
		When:     map[string]binder.Condition{"slow/*": always(false), "tenant/wipe": always(false), "app/plugin": always(false)},
		Optional: []string{"app/plugin"},
	})
	r.run("go")
	r.replace(r.builder(r.tool("plugin"), r.tool("a")).Add("slow", r.tool("x")).Add("tenant", r.tool("wipe")))
	r.run("again")
	testkit.Equal(t, r.declared(), []string{"", "a"})
}

func TestAStepCanBeBuiltForATest(t *testing.T) {
	tools := newRig(t).live.Catalog()
	a, b := tools.Lookup("app/a"), tools.Lookup("app/b")
	base := binder.Step{First: true}.WithRan("app/a").WithDeclared(a)
	more := base.WithRan("app/b").WithDeclared(b)
	declared := func(s binder.Step, e *catalog.Entry) bool { _, ok := s.Declared(e); return ok }
	testkit.Equal(t, []bool{base.Ran("app/a"), base.Ran("app/b"), declared(base, a), declared(base, b)}, []bool{true, false, true, false})
	testkit.Equal(t, []bool{more.Ran("app/a"), more.Ran("app/b"), declared(more, a), declared(more, b)}, []bool{true, true, true, true})
}
