package tune_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/tune"
)

func turn(user string, tools ...string) tune.Turn {
	t := tune.Turn{User: user}
	for _, id := range tools {
		t.Calls = append(t.Calls, tune.Call{Tool: id})
	}
	return t
}

func task(turns ...tune.Turn) tune.Case { return tune.Case{Turns: turns} }

func officeWithALedger() *catalog.Builder {
	return office().Import("ledger", catalog.Tool{Name: "unlock", Description: "Unlock the ledger."}).
		Import("notes", catalog.Tool{Name: "delete_draft", Description: "Delete a draft."})
}

func TestATaskIsReplayedAndEachSearchIsListedWithItsCause(t *testing.T) {
	report := evaluate(t, build(t, officeWithALedger()),
		task(turn("Hello."), turn("Refund the payment.", "billing/refund"), turn("Thanks. Once more.", "billing/refund")),
		task(turn("Book a meeting room.", "ledger/unlock", "calendar/book")),
	)
	testkit.Equal(t, []float64{float64(report.Tasks), report.NoSearch, report.SearchesMean}, []float64{2, 2.0 / 3, 0.5})
	if report.TokensMean <= 0 || report.Cases != 0 || len(report.PreloadMisses) != 1 {
		t.Fatalf("got %+v", report)
	}
	miss := report.PreloadMisses[0]
	testkit.Equal(t, fmt.Sprint(miss.Case.Origin, " ", miss.Turn, " ", miss.Tool.ID()), "case 2 1 ledger/unlock")
	testkit.Contains(t, miss.Cause, "no other tool is known to need it")
}

func TestAPreloadMissSaysWhichLimitKeptTheToolOut(t *testing.T) {
	large := catalog.Tool{Name: "print_poster", Description: "Print a poster." + strings.Repeat(" ", 20_000)}
	cat := build(t, office().Import("print", large))
	for query, want := range map[string]string{"Print a poster.": "budget", "Hello.": "does not match"} {
		misses := evaluate(t, cat, ask(query, "print/print_poster")).PreloadMisses
		if len(misses) != 1 || !strings.Contains(misses[0].Cause, want) {
			t.Errorf("%q: want a cause with %q, and got %+v", query, want, misses)
		}
	}
}

func TestARunnerUpIsNotBlamedOnAMatchThatWasNotPreloadedEither(t *testing.T) {
	sel := index(t, build(t, office()), unsure{fixed{scores: []float32{10, 9.9, 0}}})
	report := testkit.Must(tune.Evaluate(t.Context(), sel, []tune.Case{ask("hm", "calendar/book")}, nil))
	testkit.Equal(t, report.PreloadMisses[0].Cause, "the message does not clearly ask for any tool")
}

// unsure is a ranker that has no confidence in its scores.
type unsure struct{ fixed }

func (u unsure) Index(context.Context, []selector.Document) (selector.Index, error) { return u, nil }

func (u unsure) Score(ctx context.Context, req *selector.Request) (selector.Assessment, error) {
	_, err := u.fixed.Score(ctx, req)
	return selector.Assessment{Confidence: func(_, _ int) float64 { return 0 }}, err
}

func TestEitherOfTwoAlternativesIsRight(t *testing.T) {
	report := evaluate(t, build(t, office()),
		ask("Refund a payment.", "mail/send or billing/refund"),
		ask("Refund a payment, and send a message.", "mail/send or billing/refund"),
		task(turn("Refund the payment.", "mail/send or billing/refund")),
	)
	testkit.Equal(t, []float64{report.Recall, report.MRR, report.NDCG, report.PreloadAll, report.NoSearch}, []float64{1, 1, 1, 1, 1})
	testkit.Equal(t, len(report.Misses)+len(report.Confusions)+len(report.PreloadMisses), 0)
}

func TestTuningLearnsNeedsFromTasksButNoneThatDeletes(t *testing.T) {
	var tasks []tune.Case
	for i := range 5 {
		tasks = append(tasks, task(turn(fmt.Sprintf("Refund payment %d.", i), "notes/delete_draft", "ledger/unlock", "billing/refund")))
	}
	tasks = append(tasks, task(turn("Book a room, and send a message.", "calendar/book", "mail/send"))) // Once is no habit.
	cat, examples := build(t, officeWithALedger()), catalog.Hints{Examples: []string{"money back"}}
	result := tuned(t, cat, tasks, &tune.Options{Existing: catalog.Tuning{Tools: map[string]catalog.ToolTuning{"billing/refund": {Generated: examples}}}})

	examples.Needs = []string{"ledger/unlock"}
	testkit.Equal(t, result.Tuning.Tools, map[string]catalog.ToolTuning{"billing/refund": {Generated: examples}})
	if result.TasksAfter.SearchesMean >= result.TasksBefore.SearchesMean {
		t.Errorf("held-out tasks went from %+v to %+v", result.TasksBefore, result.TasksAfter)
	}
	again := tuned(t, cat, moneyBack, &tune.Options{Existing: result.Tuning})
	testkit.Equal(t, again.Tuning.Tools["billing/refund"].Generated.Needs, examples.Needs, "needs after tuning on single requests")
}

func TestTasksAreReadFromACasesFile(t *testing.T) {
	read := func(text string) ([]tune.Case, error) {
		path := filepath.Join(t.TempDir(), "tasks.jsonl")
		testkit.Check(t, os.WriteFile(path, []byte(text), 0o600))
		return tune.ReadCases(path)
	}
	cases := testkit.Must(read(`{"turns": [{"user": "Hi", "calls": [{"tool": "a/b", "result": "ok"}], "reply": "Done"}]}`))
	testkit.Equal(t, cases[0].Turns, []tune.Turn{{User: "Hi", Calls: []tune.Call{{Tool: "a/b"}}, Reply: "Done"}})
	for text, want := range map[string]string{
		`{"turns": []}`:              "tasks.jsonl:1: a task with no turns",
		`{"turns": [{"calls": []}]}`: `turn 1 has no "user"`,
		`{"turns": [{"user": "Hi", "calls": [{"name": "b"}]}]}`: `a call in turn 1 has no "tool"`,
		`{"turns": [{"user": "Hi"}], "query": "Hi"}`:            "a line of its own",
	} {
		_, err := read(text)
		testkit.Contains(t, err, want)
	}
}

func TestOneToolMayMeetSeveralNeeds(t *testing.T) {
	report := evaluate(t, build(t, office()), ask("Refund a payment.", "billing/refund", "mail/send or billing/refund"))
	testkit.Equal(t, []float64{report.Recall, report.BoundRecall, report.NDCG, report.PreloadAll}, []float64{1, 1, 1, 1})
}
