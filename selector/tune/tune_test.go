package tune_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/tune"
)

func build(t *testing.T, b *catalog.Builder) *catalog.Catalog {
	t.Helper()
	cat, err := b.Build()
	if err != nil {
		t.Fatal(err)
	}
	return cat
}

func index(t *testing.T, cat *catalog.Catalog, ranker selector.Ranker) *selector.Selector {
	t.Helper()
	sel, err := selector.New(t.Context(), cat, &selector.Options{Ranker: ranker})
	if err != nil {
		t.Fatal(err)
	}
	return sel
}

func evaluate(t *testing.T, cat *catalog.Catalog, cases ...tune.Case) *tune.Report {
	t.Helper()
	report, err := tune.Evaluate(t.Context(), index(t, cat, nil), cases, nil)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func tuned(t *testing.T, cat *catalog.Catalog, cases []tune.Case, opts *tune.Options) *tune.Result {
	t.Helper()
	result, err := tune.Tune(t.Context(), cat, cases, opts)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func ask(query string, tools ...string) tune.Case { return tune.Case{Query: query, Tools: tools} }

func office() *catalog.Builder {
	return catalog.NewBuilder().
		Import("billing", catalog.Tool{Name: "refund", Description: "Refund a payment."}).
		Import("mail", catalog.Tool{Name: "send", Description: "Send a message."}).
		Import("calendar", catalog.Tool{Name: "book", Description: "Book a meeting room."})
}

var moneyBack = []tune.Case{
	ask("give the customer their money back", "billing/refund"),
	ask("she wants her money back", "billing/refund"),
	ask("money back for the broken kettle", "billing/refund"),
	ask("get him his money back today", "billing/refund"),
}

// fixed is a ranker that gives every query the same scores.
type fixed struct {
	scores   []float32
	degraded error
}

func (f fixed) Index(context.Context, []selector.Document) (selector.Index, error)  { return f, nil }
func (f fixed) Extend(context.Context, []selector.Document) (selector.Index, error) { return f, nil }
func (f fixed) Score(_ context.Context, req *selector.Request) (selector.Assessment, error) {
	copy(req.Scores[0], f.scores)
	return selector.Assessment{Degraded: f.degraded}, nil
}

func TestMetricsMissesAndConfusionsFollowTheirDefinitions(t *testing.T) {
	b := catalog.NewBuilder()
	for _, name := range strings.Fields("a b c d e f g") {
		b.Import("", catalog.Tool{Name: name})
	}
	sel := index(t, build(t, b), fixed{scores: []float32{10, 9, 0.4, 0.3, 0.2, 0.1, 0}}) // a and b are bound
	cases := []tune.Case{ask("one", "a", "a"), ask("two", "c"), ask("three", "f", "b"), ask("four", "g"), ask("five", "c")}
	steps := 0
	report, err := tune.Evaluate(t.Context(), sel, cases, &tune.Options{Progress: func(done, total int) { steps += total / done }})
	if err != nil {
		t.Fatal(err)
	}
	second := 1 / math.Log2(3)
	want := tune.Metrics{
		Cases: 5, Recall: 3.5 / 5, Hit: 4.0 / 5, MRR: (1 + 2.0/3 + 0.5) / 5, NDCG: (1 + 0.5 + 0.5 + second/(1+second)) / 5,
		BoundRecall: 1.5 / 5, BoundMean: 2,
	}
	if diff := cmp.Diff(want, report.Metrics, cmpopts.EquateApprox(0, 1e-9)); diff != "" || steps != 5+2+1+1+1 {
		t.Errorf("%d steps; metrics (-want +got):\n%s", steps, diff)
	}
	var misses []string
	for _, m := range report.Misses {
		misses = append(misses, fmt.Sprint(m.Case.Origin, " ", m.Want.Tool.ID(), " ", m.Rank, len(m.Ahead), len(m.Ahead[0].Why) > 0))
	}
	if diff := cmp.Diff([]string{"case 3 f 6 4 true", "case 4 g 0 5 true"}, misses); diff != "" {
		t.Errorf("misses (-want +got):\n%s", diff)
	}
	if got := report.Confusions[0]; got != (tune.Confusion{Want: "c", Got: "a", Cases: 2, Example: "two"}) {
		t.Errorf("the commonest confusion is %v", got)
	}
	if err := report.Require(0.7); err != nil {
		t.Errorf("recall that equals the minimum failed: %v", err)
	}
	if err := report.Require(0.71); err == nil || !strings.Contains(err.Error(), `case 4: "four" missed "g" and found "a"`) {
		t.Errorf("recall below the minimum gave %v", err)
	}
	if report.Require(math.NaN()) == nil {
		t.Error("a minimum that is not a number passed")
	}
}

func TestACasesTagsNarrowTheSearch(t *testing.T) {
	c := tune.Case{Query: "refund a payment", Tools: []string{"billing/refund"}, Tags: []string{"mail"}}
	if got := evaluate(t, build(t, office()), c).Recall; got != 0 {
		t.Errorf("recall is %v, though the tag rules the tool out", got)
	}
}

func TestAnUnknownToolSuggestsTheNearest(t *testing.T) {
	cases := []tune.Case{ask("x", "mail/send"), {Query: "x", Tools: []string{"refnud"}, Origin: "cases.jsonl:9"}}
	_, err := tune.Evaluate(t.Context(), index(t, build(t, office()), nil), cases, nil)
	if want := `cases.jsonl:9: unknown tool "refnud"; did you mean "billing/refund"?`; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestAFallbackIsNotMeasuredAsIfItWereTheRanker(t *testing.T) {
	down := errors.New("the embedder is down")
	if _, err := tune.Evaluate(t.Context(), index(t, build(t, office()), fixed{degraded: down}), moneyBack, nil); !errors.Is(err, down) {
		t.Errorf("got %v", err)
	}
}

func TestTuningFindsToolsForRequestsThatItNeverSaw(t *testing.T) {
	cat := build(t, office())
	result := tuned(t, cat, moneyBack, nil)
	if result.Before.Recall != 0 || result.After.Recall != 1 || result.After.Cases != len(moneyBack) {
		t.Errorf("before %+v, after %+v", result.Before, result.After)
	}
	if got := result.Tuning.Tools["billing/refund"].Generated; len(got.Examples) != len(moneyBack) || len(got.Tags) > 0 {
		t.Errorf("generated %+v", got)
	}
	if diff := cmp.Diff([]string{"calendar/book", "mail/send"}, result.Uncovered); diff != "" {
		t.Errorf("uncovered (-want +got):\n%s", diff)
	}
	after := build(t, office().Tune(result.Tuning).Tune(catalog.Tuning{Tools: map[string]catalog.ToolTuning{"billing/refund": {Generated: catalog.Hints{Tags: []string{"money"}}}}}))
	if before := cat.Lookup("billing/refund").Definition(); before != after.Lookup("billing/refund").Definition() {
		t.Error("tuning changed a definition")
	}
	report := evaluate(t, after, moneyBack[0], tune.Case{Query: "send a message", Tags: []string{"money"}, Tools: []string{"mail/send"}})
	if report.Recall != 1 || report.Seen != 1 {
		t.Errorf("a generated tag must not filter, and a taught case is seen: %+v", report)
	}
	if _, err := tune.Tune(t.Context(), after, moneyBack, nil); err == nil {
		t.Error("a catalog that has seen the cases was accepted")
	}
}

func TestNeitherARepeatNorAnEarlierRunGivesAHeldOutCaseAway(t *testing.T) {
	cases := []tune.Case{
		ask("chargeback 10001", "billing/refund"), ask("Chargeback 20002!", "billing/refund"), ask("CHARGEBACK", "billing/refund"),
		ask("huddle", "calendar/book"), ask("ping", "mail/send"),
	}
	first := tuned(t, build(t, office()), cases, nil)
	second := tuned(t, build(t, office()), cases, &tune.Options{Existing: first.Tuning})
	if diff := cmp.Diff(first, second, cmpopts.EquateEmpty()); second.After.Recall != 0 || diff != "" {
		t.Errorf("held-out recall is %v; the runs differ by:\n%s", second.After.Recall, diff)
	}
}

func TestTuningKeepsPeoplesHintsAndFlagsToolsThatAreGone(t *testing.T) {
	existing := catalog.Tuning{Tools: map[string]catalog.ToolTuning{
		"billing/refund": {Hints: catalog.Hints{Tags: []string{"money"}}},
		"fax/send":       {Generated: catalog.Hints{Examples: []string{"fax it"}}},
	}}
	result := tuned(t, build(t, office()), moneyBack, &tune.Options{Existing: existing})
	if !cmp.Equal(result.Gone, []string{"fax/send"}) || !cmp.Equal(result.Tuning.Tools["fax/send"], existing.Tools["fax/send"]) ||
		!cmp.Equal(result.Tuning.Tools["billing/refund"].Hints, existing.Tools["billing/refund"].Hints) || result.Before.Recall != 1 {
		t.Errorf("got %+v", result)
	}
}

func TestTuningDoesNotDependOnTheOrderOfCases(t *testing.T) {
	cases := append(slices.Clone(moneyBack), ask("drop her a line", "mail/send"), ask("drop me a note", "mail/send"))
	forward := tuned(t, build(t, office()), cases, nil)
	slices.Reverse(cases)
	if diff := cmp.Diff(forward, tuned(t, build(t, office()), cases, nil), sameCases); diff != "" {
		t.Error(diff)
	}
}

func TestEachToolLearnsItsOwnClauseWithoutItsValues(t *testing.T) {
	c := ask("Refund card 4111111111111111 now\x1b. Then message ann@example.com about https://example.com/x?key=abc", "billing/refund", "mail/send")
	tuning := tuned(t, build(t, office()), []tune.Case{c}, nil).Tuning
	refund, send := tuning.Tools["billing/refund"].Generated.Examples[0], tuning.Tools["mail/send"].Generated.Examples[0]
	if !strings.HasPrefix(refund, "Refund card … now\uFFFD") || strings.Contains(refund, "message") || !strings.HasSuffix(send, "message … about …") {
		t.Errorf("the examples are %q and %q", refund, send)
	}
}

func TestARareWordingSurvivesAFloodOfCommonOnes(t *testing.T) {
	cases := []tune.Case{ask("zap the chargeback", "billing/refund")}
	for i := range 300 {
		cases = append(cases, ask(fmt.Sprintf("money back%s", strings.Repeat("!", i%200)), "billing/refund"))
	}
	examples := tuned(t, build(t, office()), cases, nil).Tuning.Tools["billing/refund"].Generated.Examples
	if len(examples) > 100 || !slices.Contains(examples, "zap the chargeback") {
		t.Errorf("got %d examples: %q", len(examples), examples)
	}
}

func TestCheckFindsTheToolsThatWillBeHardToSelect(t *testing.T) {
	b := office().Import("sms",
		catalog.Tool{Name: "send", Description: "Sends messages."},
		catalog.Tool{Name: "blank", Description: " "},
		catalog.Tool{Name: "vague", Description: "Do it."},
		catalog.Tool{Name: "big", Description: "Upload.", Schema: []byte(`{"description":"` + strings.Repeat("long ", 200) + `"}`)},
	)
	got, err := tune.Check(t.Context(), index(t, build(t, b), nil), nil)
	if err != nil {
		t.Fatal(err)
	}
	want := &tune.Findings{
		Tools:       7,
		Duplicates:  []tune.Duplicate{{Tools: [2]string{"mail/send", "sms/send"}, Similarity: 1}},
		Undescribed: []string{"sms/blank"},
		Unfindable:  []string{"sms/vague"},
	}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(tune.Findings{}, "Tokens", "Largest")); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if big := got.Largest[0]; big.Tool != "sms/big" || big.Tokens < 250 || got.Tokens <= big.Tokens {
		t.Errorf("the largest is %+v, of %d tokens", big, got.Tokens)
	}
}

func TestExamplesKeepOnlyPlainWordsAndTheCatalogsOwn(t *testing.T) {
	cat := build(t, office().Import("", catalog.Tool{Name: "s3_put", Description: "Upload 345 Node.js files."}))
	for query, want := range map[string]string{
		"mail josé@example.com, иван@почта.рф or @ann": "mail … … or …",
		"mail 用户@例子.中国":                                "mail …",
		"try Passw0rd or hunter2 on INV123":            "try … or … on …",
		"see www.acme.com/reset?t=abcdef or acme.com":  "see … or …",
		"ring 612 345 678 or ٦١٢٣٤٥":                   "ring … … … or …",
		"open /home/ann/notes with token=abcdef":       "open … with …",
		"退款订单INV123，谢谢":                                "退款订单…谢谢",
		"don't re-send (node.js) to S3, José!":         "don't re-send (node.js) to S3, José!",
	} {
		got := tuned(t, cat, []tune.Case{ask(query, "mail/send")}, nil).Tuning.Tools["mail/send"].Generated.Examples
		if !slices.Equal(got, []string{want}) {
			t.Errorf("%q became %q, want %q", query, got, want)
		}
	}
}

func TestSeenCasesCannotCarryTheGate(t *testing.T) {
	cat := build(t, office().Tune(tuned(t, build(t, office()), moneyBack, nil).Tuning))
	found, missed := ask("send a message", "mail/send"), ask("huddle", "calendar/book")
	for _, c := range []struct {
		more []tune.Case
		min  float64
		want string
	}{
		{nil, 0, "<nil>"},
		{nil, 0.5, "all 4 cases are among their tools' examples"},
		{[]tune.Case{found, missed}, 0.8, "only thanks to 4 cases that are among their tools' examples; on the other 2 it is 0.5000"},
		{[]tune.Case{found, missed}, 0.5, "<nil>"},
	} {
		if got := fmt.Sprint(evaluate(t, cat, slices.Concat(moneyBack, c.more)...).Require(c.min)); !strings.Contains(got, c.want) {
			t.Errorf("requiring %v with %d new cases gave %s, want %s", c.min, len(c.more), got, c.want)
		}
	}
}
