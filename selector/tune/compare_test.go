package tune_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/tune"
)

func TestTheSignTestCountsEachDistinctCaseOnce(t *testing.T) {
	cat := build(t, office())
	for _, c := range []struct {
		won, lost int
		p         float64
	}{{0, 0, 1}, {5, 0, 0.0625}, {6, 0, 0.03125}, {2, 8, 0.109375}, {3, 3, 1}, {1050, 950, 0.026824}} {
		cases := []tune.Case{ask("neither finds it", "mail/send"), needsNone("hello")}
		for i := range c.won + c.lost {
			next := ask(fmt.Sprint("case ", i), "billing/refund")
			if i < c.won {
				next.Tools = []string{"calendar/book"}
			}
			cases = append(cases, next, next)
		}
		var reports []*tune.Report
		for _, scores := range [][]float32{{1, 0, 0}, {0, 1, 0}} {
			report, err := tune.Evaluate(t.Context(), index(t, cat, fixed{scores: scores}), cases, nil)
			if err != nil {
				t.Fatal(err)
			}
			reports = append(reports, report)
		}
		got, err := tune.Compare(reports[0], reports[1])
		if d := got.Recall; err != nil || len(d.Won) != c.won || len(d.Lost) != c.lost || math.Abs(d.P-c.p) > 1e-5 ||
			d.WithinNoise() != (c.p > 0.05) || math.Abs(d.Change-(reports[1].Recall-reports[0].Recall)) > 1e-9 {
			t.Errorf("%+v: won %d, lost %d, p %v, change %v, error %v", c, len(d.Won), len(d.Lost), d.P, d.Change, err)
		}
		if d := got.Rank; len(d.Won) != c.won || len(d.Lost) != c.lost || math.Abs(d.Change-(reports[1].MRR-reports[0].MRR)) > 1e-9 {
			t.Errorf("%+v: in rank, won %d, lost %d, change %v", c, len(d.Won), len(d.Lost), d.Change)
		}
	}
	if _, err := tune.Compare(evaluate(t, cat, moneyBack[0]), evaluate(t, cat, moneyBack[1])); err == nil {
		t.Error("reports of different cases were compared")
	}
}

// byField is a ranker that scores a tool by how many words of the request are in one of its fields.
type byField struct {
	field selector.Field
	docs  []selector.Document
	// shuns turns it around, so that a tool is found only if that field is empty.
	shuns bool
}

func (r byField) Index(_ context.Context, docs []selector.Document) (selector.Index, error) {
	r.docs = docs
	return r, nil
}
func (r byField) Extend(context.Context, []selector.Document) (selector.Index, error) { return r, nil }
func (r byField) Score(_ context.Context, req *selector.Request) (selector.Assessment, error) {
	for d, doc := range r.docs {
		for word := range strings.FieldsSeq(req.Texts[0]) {
			if !r.shuns && slices.Contains(doc.Text[r.field], word) || r.shuns && len(doc.Text[r.field]) == 0 {
				req.Scores[0][d]++
			}
		}
	}
	return selector.Assessment{}, nil
}

func TestAToolGetsTagsOnlyIfTheyHelpOnHeldOutCases(t *testing.T) {
	cases := slices.Clone(moneyBack)
	for _, thing := range []string{"kettle", "lamp", "chair", "rug", "vase"} {
		cases = append(cases, ask("mail a postcard about the "+thing, "mail/send")) // Its source finds it anyway.
	}
	result := tuned(t, build(t, office()), cases, &tune.Options{Ranker: byField{field: selector.FieldTag}})
	if diff := cmp.Diff([]string{"billing/refund"}, result.Tagged); diff != "" || result.After.Recall != 1 {
		t.Errorf("held-out recall is %v; tagged (-want +got):\n%s", result.After.Recall, diff)
	}
	refund, send := result.Tuning.Tools["billing/refund"].Generated, result.Tuning.Tools["mail/send"].Generated
	if !slices.Contains(refund.Tags, "money") || !slices.Contains(refund.Aliases, "money back") || len(send.Tags) > 0 || len(send.Examples) != 5 {
		t.Errorf("generated %+v and %+v", refund, send)
	}
}

func TestExamplesThatClearlyDoHarmAreWithheld(t *testing.T) {
	result := tuned(t, build(t, office()), politeCases(), &tune.Options{Ranker: byField{field: selector.FieldExample, shuns: true}})
	if !result.Withheld || len(result.Tuning.Tools) > 0 || result.After != result.Before {
		t.Errorf("got %+v", result)
	}
}

func TestExamplesThatOnlyLowerTheRightToolsRanksAreWithheld(t *testing.T) {
	b := catalog.NewBuilder()
	var cases []tune.Case
	for thing := range strings.FieldsSeq("kettle toaster lamp chair table mirror rug clock vase fan") {
		b.Import("", catalog.Tool{Name: "a" + thing, Description: "Polish."}, catalog.Tool{Name: "b" + thing, Description: "Paint."})
		cases = append(cases, ask("first "+thing, "a"+thing), ask("second "+thing, "b"+thing))
	}
	result := tuned(t, build(t, b), cases, &tune.Options{Ranker: swayed{}})
	if !result.Withheld || result.After.MRR != 1 {
		t.Errorf("got %+v", result)
	}
}

// swayed is a ranker that finds the two tools for a thing. It puts the right one first unless the other has an example.
type swayed struct{ byField }

func (r swayed) Index(_ context.Context, docs []selector.Document) (selector.Index, error) {
	r.docs = docs
	return r, nil
}

func (r swayed) Score(_ context.Context, req *selector.Request) (selector.Assessment, error) {
	which, thing, _ := strings.Cut(req.Texts[0], " ")
	for d, doc := range r.docs {
		if name := doc.Tool.Name(); name[1:] == thing {
			req.Scores[0][d] = float32(1 + 2*len(doc.Text[selector.FieldExample]))
			if (name[0] == 'a') == (which == "first") {
				req.Scores[0][d]++
			}
		}
	}
	return selector.Assessment{}, nil
}
