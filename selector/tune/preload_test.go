package tune_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/tune"
)

func needsNone(query string) tune.Case { return tune.Case{Query: query, Tools: []string{}} }

func TestPreloadIsMeasuredAndCasesWithNoToolCountNowhereElse(t *testing.T) {
	cat := build(t, office())
	needy := []tune.Case{
		ask("Refund the payment.", "billing/refund"),
		ask("Book a meeting room and tell Sam.", "calendar/book", "mail/send"),
		{Query: "do it", Tags: []string{"refund"}, Tools: []string{"billing/refund"}}, // A user's message has no tags.
		ask("Send a message.", "mail/send"),
	}
	report := evaluate(t, cat, append(needy, needsNone("Tell me a joke."), needsNone("What is a payment refund?"))...)
	want := tune.PreloadMetrics{PreloadAll: 0.5, PreloadMean: 0.75, NoToolCases: 2, FalsePreload: 0.5}
	if diff := cmp.Diff(want, report.PreloadMetrics) + cmp.Diff(evaluate(t, cat, needy...).Metrics, report.Metrics); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestCasesThatAllNeedNoToolHaveNoRecallAndTeachNothing(t *testing.T) {
	cat, joke := build(t, office()), needsNone("Tell me a joke.")
	report := evaluate(t, cat, joke)
	if report.Metrics != (tune.Metrics{}) || report.Require(0) != nil || report.Require(0.5) == nil {
		t.Errorf("got %+v; want zeros, and no recall that can be required", report.Metrics)
	}
	if _, err := tune.Tune(t.Context(), cat, []tune.Case{joke}, nil); err == nil {
		t.Error("Tune had nothing to learn from, and did not say so")
	}
	if diff := cmp.Diff(tuned(t, cat, moneyBack, nil).Tuning, tuned(t, cat, append([]tune.Case{joke}, moneyBack...), nil).Tuning); diff != "" {
		t.Errorf("a case with no tool changed the tuning:\n%s", diff)
	}
}

func TestOnlyAnEmptyListSaysThatACaseNeedsNoTool(t *testing.T) {
	for line, valid := range map[string]bool{
		`{"query": "hi", "tools": []}`: true, `{"query": "hi", "tools": null}`: false, `{"query": "hi", "tool": []}`: false,
	} {
		path := filepath.Join(t.TempDir(), "cases.jsonl")
		if err := os.WriteFile(path, []byte(line), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := tune.ReadCases(path); (err == nil) != valid {
			t.Errorf("%s: %v", line, err)
		}
	}
}

func TestALongQueryIsReadAsFarAsPreloadReadsIt(t *testing.T) {
	padding := strings.Repeat("é ", selector.MaxQueryBytes)
	report := evaluate(t, build(t, office()),
		ask("Refund the payment. "+padding, "billing/refund"),
		tune.Case{Query: padding + "Send a message.", Tags: []string{"billing"}, Tools: []string{"mail/send"}})
	if report.Recall != 0.5 || report.PreloadAll != 0.5 {
		t.Errorf("got %+v and %+v; want the first case found and the second missed", report.Metrics, report.PreloadMetrics)
	}
}
