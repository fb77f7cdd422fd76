package recovery_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/binder/internal/plan"
	"github.com/toolcrib/toolcrib/binder/internal/recovery"
	"github.com/toolcrib/toolcrib/binder/internal/transcript"
	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

// A bench is a recoverer and a planner for one history, with the pinned tools a, b and c.
type bench struct {
	recovery.Recoverer
	planner plan.Planner
	offer   plan.Offer
	history []wire.Message
}

func newBench(history ...wire.Message) *bench {
	b, memory, tools := &bench{history: history}, new(plan.Memory), catalog.NewBuilder()
	for _, name := range []string{"a", "b", "c"} {
		tools.Add("app", catalog.Func(name, "", func(context.Context, struct{}) (string, error) { return "", nil }))
	}
	b.offer = plan.Offer{Catalog: testkit.Must(tools.Build()), Pinned: []string{"app/a", "app/b", "app/c"}}
	b.Recoverer = recovery.Recoverer{Wire: wire.Wire{Mode: wire.ModeAppend}, Log: new(recovery.Log), Bindings: &memory.Bindings, Cache: &memory.Cache, MaySkip: true}
	b.planner = plan.Planner{Wire: b.Wire, Memory: memory, Omitter: &b.Recoverer}
	return b
}

func (b *bench) draft() plan.Draft {
	d := testkit.Must(b.planner.Draft(b.history, b.offer, false))
	b.planner.RecordRequest(d)
	return d
}

func (b *bench) refuse(t *testing.T, cause wire.Cause, blame *wire.Blame) error {
	// The words contradict every cause but one, and must count for nothing.
	refusal := &wire.ModelError{Fault: wire.FaultRejected, Cause: cause, Blame: blame, Err: errors.New("invalid schema for function 'c'")}
	return b.LeaveOutMore(t.Context(), b.draft(), refusal)
}

func step(id, arguments, result string) []wire.Message {
	return []wire.Message{
		{Role: wire.RoleAssistant, Calls: []wire.Call{{ID: id, Name: "a", Arguments: arguments}}},
		{Role: wire.RoleTool, Results: []wire.Result{{CallID: id, Parts: []catalog.Part{catalog.Text(result)}}}},
	}
}

func TestTheCauseAndTheBlameDecideWhatIsLeftOut(t *testing.T) {
	images := wire.Message{Role: wire.RoleUser, Parts: []catalog.Part{catalog.Image("image/png", []byte{1}), catalog.Image("image/png", []byte{2})}}
	for _, c := range []struct {
		cause wire.Cause
		blame *wire.Blame
		want  recovery.Report
	}{
		{wire.CauseSchema, &wire.Blame{Names: []string{"the", "b"}}, recovery.Report{Tools: []string{"app/b"}}},
		{wire.CauseTools, &wire.Blame{Position: 1, HasPosition: true}, recovery.Report{Tools: []string{"app/b"}}},
		{wire.CauseTools, nil, recovery.Report{Tools: []string{"app/a"}}},
		{"", nil, recovery.Report{Tools: []string{"app/a", "app/b", "app/c"}}},
		{wire.CauseImage, nil, recovery.Report{Images: 2}},
		{wire.CauseImageCount, nil, recovery.Report{Images: 1}},
		{wire.CauseContextFull, nil, recovery.Report{Results: []string{"1"}}},
	} {
		b := newBench(slices.Concat([]wire.Message{transcript.UserText("go")}, step("1", "{}", strings.Repeat("x", 2000)), step("2", "{}", "ok"), []wire.Message{images})...)
		testkit.Check(t, b.refuse(t, c.cause, c.blame))
		report, _ := b.Confirm()
		report.Err = nil
		testkit.Equal(t, report, c.want, string(c.cause))
	}
}

func TestATroubleOutsideTheConversationIsNotRecoveredFrom(t *testing.T) {
	b := newBench(transcript.UserText("go"))
	testkit.Contains(t, b.refuse(t, wire.CauseOutside, nil), "request rejected")
	testkit.Equal(t, len(b.draft().Request.Tools), 3)
}

func TestWhatAnAttemptLeftOutComesBackWithoutAReplyOrWithAnotherModel(t *testing.T) {
	for name, undo := range map[string]func(*bench){
		"no reply":      func(b *bench) { b.Log.Abandon(b.Cache) },
		"another model": func(b *bench) { b.Confirm(); b.Log.UseModel(wire.Wire{Model: "other"}) },
	} {
		b := newBench(transcript.UserText("go"))
		testkit.Check(t, b.refuse(t, "", nil))
		testkit.Equal(t, len(b.draft().Request.Tools), 0, name)
		undo(b)
		testkit.Equal(t, len(b.draft().Request.Tools), 3, name)
	}
}

func TestTheCallsOfSkippedMessagesAreListedInBrief(t *testing.T) {
	long := `{"text":"` + strings.Repeat("é", 500) + `!", "to":["x"]}`
	b := newBench(slices.Concat([]wire.Message{transcript.UserText("the task")}, step("1", long, "a \"b\"\nc"), step("2", long, "a \"b\"\nc"), step("3", "{}", "ok"))...)
	for range 2 {
		testkit.Check(t, b.refuse(t, wire.CauseContextFull, nil))
	}
	turns := b.draft().Request.Turns
	testkit.Contains(t, turns[0].Text(), `a {"text":"`+strings.Repeat("é", 30)+"…"+strings.Repeat("é", 14)+`!","to":["x"]} gave "a \"b\" c" (2 times)`)
	testkit.Equal(t, turns[1].Text(), "the task")
}
