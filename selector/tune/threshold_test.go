package tune_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/tune"
)

// wary is a named ranker that puts the first tool first. Its confidence is 0.3 for a request that says "please",
// and 0.1 for any other.
type wary struct {
	name     string
	degraded error
}

func (w wary) Name() string                                                        { return w.name }
func (w wary) Index(context.Context, []selector.Document) (selector.Index, error)  { return w, nil }
func (w wary) Extend(context.Context, []selector.Document) (selector.Index, error) { return w, nil }
func (w wary) Score(_ context.Context, req *selector.Request) (selector.Assessment, error) {
	req.Scores[0][0] = 1
	return selector.Assessment{Degraded: w.degraded, Confidence: func(int, int) float64 {
		if strings.Contains(req.Texts[0], "please") {
			return 0.3
		}
		return 0.1
	}}, nil
}

func politeCases() (cases []tune.Case) {
	for thing := range strings.FieldsSeq("kettle toaster lamp chair table mirror rug clock vase fan") {
		cases = append(cases, ask("repay the "+thing+" please", "billing/refund"), needsNone("describe a "+thing))
	}
	return cases
}

func TestTheThresholdIsSetForOneRankerAndAnOptionWins(t *testing.T) {
	existing := catalog.Tuning{Preload: map[string]float64{"lexical": 0.8}}
	result := tuned(t, build(t, office()), politeCases(), &tune.Options{Ranker: wary{name: "wary"}, Existing: existing})
	if result.PreloadThreshold != 0.3 || result.PreloadBefore.PreloadAll != 0 || result.PreloadAfter.PreloadAll != 1 || result.PreloadAfter.FalsePreload != 0 {
		t.Errorf("got %+v", result)
	}
	if len(result.Gone) > 0 || len(existing.Preload) != 1 {
		t.Errorf("gone are %q, and the caller's tuning is now %v", result.Gone, existing)
	}

	// The threshold follows the tools into another catalog, and stays when a tenant's are added.
	cat := build(t, catalog.NewBuilder().Include(build(t, office().Tune(result.Tuning))))
	own := build(t, catalog.NewBuilder().Import("own", catalog.Tool{Name: "zip"}))
	for _, c := range []struct {
		opts      selector.Options
		threshold float64
		preloaded bool
	}{
		{selector.Options{Ranker: wary{name: "wary"}}, 0.3, true},
		{selector.Options{Ranker: wary{name: "wary"}, PreloadThreshold: 0.5}, 0.5, false},
		{selector.Options{Ranker: wary{name: "wary", degraded: errors.New("down")}}, 0.3, false},
		{selector.Options{Ranker: wary{name: "other"}}, 0.5, false},
		{selector.Options{}, 0.8, false},
	} {
		sel, err := selector.New(t.Context(), cat, &c.opts)
		if err == nil {
			sel, err = sel.With(t.Context(), own)
		}
		if err != nil {
			t.Fatal(err)
		}
		found, err := sel.Select(t.Context(), selector.Query{Text: "a xylophone, a tuba or a harp would please my uncle"})
		if preloaded := len(found.Matches) > 0 && found.Matches[0].Confident; err != nil || preloaded != c.preloaded || sel.PreloadThreshold() != c.threshold {
			t.Errorf("%+v: threshold %v, preloaded %v, error %v", c.opts, sel.PreloadThreshold(), preloaded, err)
		}
	}
}

func TestAReportKnowsPreloadAtOtherThresholds(t *testing.T) {
	report := testkit.Must(tune.Evaluate(t.Context(), index(t, build(t, office()), wary{}), politeCases(), nil))
	testkit.Equal(t, report.PreloadAt(report.PreloadThreshold), report.PreloadMetrics)
	testkit.Equal(t, report.PreloadAt(0.2), tune.PreloadMetrics{PreloadAll: 1, PreloadMean: 1, NoToolCases: 10})
	testkit.Equal(t, report.PreloadAt(0.05).FalsePreload, 1)
}

func TestNoThresholdIsSetWithoutBothKindsOfCaseAndANamedRanker(t *testing.T) {
	for _, result := range []*tune.Result{
		tuned(t, build(t, office()), politeCases(), &tune.Options{Ranker: wary{}}),
		tuned(t, build(t, office()), politeCases()[:1], &tune.Options{Ranker: wary{name: "wary"}}),
	} {
		if _, set := result.Tuning.Preload["lexical"]; set || result.PreloadThreshold != selector.DefaultPreloadThreshold {
			t.Errorf("got %+v", result)
		}
	}
}
