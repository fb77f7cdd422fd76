package selector_test

import (
	"math"
	"slices"
	"testing"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/selector"
)

func confident(matches []selector.Match) []string {
	return names(slices.DeleteFunc(slices.Clone(matches), func(m selector.Match) bool { return !m.Confident }))
}

func TestAFollowUpIsNeverConfident(t *testing.T) {
	s := index(t, build(t, office().
		Add("x", tool("last_week", "Report on the last week.")).
		Add("x", tool("paris", "All about Paris.")).
		Add("x", tool("go_ahead", "Go ahead.")).
		Add("x", tool("run_query", "Run a query.")).
		Add("x", tool("current_day", "Tell the day."))), nil)
	for _, text := range []string{"and for last week?", "What about Paris?", "same for the week before", "Yes, go ahead.", "now in Paris", "delete it"} {
		wantSet(t, text, confident(search(t, s, text)))
	}
	for text, want := range map[string]string{"and the weather?": "get_weather", "What day is it?": "current_day", "now run the query": "run_query"} {
		wantSet(t, text, confident(search(t, s, text)), want)
	}
}

func TestThePreloadThresholdIsACutThroughTheConfidences(t *testing.T) {
	cat := build(t, office())
	const text = "Where are the issues of this repository?"
	var counts []int
	for _, threshold := range []float64{0.05, selector.DefaultPreloadThreshold, 0.9, 1} {
		s, err := selector.New(t.Context(), cat, &selector.Options{PreloadThreshold: threshold})
		testkit.Check(t, err)
		got := search(t, s, text)
		for _, m := range got {
			if m.Confident != (m.Confidence >= threshold) || m.Confidence > 0 && !m.Bound {
				t.Errorf("at a threshold of %v: %+v", threshold, m)
			}
		}
		counts = append(counts, len(confident(got)))
	}
	if counts[1] < 2 || counts[2] >= counts[1] || counts[3] != 0 {
		t.Errorf("rising thresholds left %v confident matches; want several by default, and then fewer", counts)
	}
	for _, threshold := range []float64{-0.1, 1.1, math.NaN()} {
		if _, err := selector.New(t.Context(), cat, &selector.Options{PreloadThreshold: threshold}); err == nil {
			t.Errorf("a threshold of %v was accepted", threshold)
		}
	}
}

func TestARequestAtTheEndOfALongMessageIsConfident(t *testing.T) {
	const message = "Our quarterly planning ran long because finance questioned every estimate. Marketing wants brighter colours. " +
		"Legal worries about trademarks abroad. Nobody agreed on lunch. Anyway, please merge the pull request."
	wantSet(t, "confident", confident(search(t, index(t, build(t, office()), nil), message)), "merge_pull_request")
}

func TestADearRunnerUpMustComeNearerToBePreloaded(t *testing.T) {
	cat := build(t, catalog.NewBuilder().Add("s", costing(900, "best", "")).Add("s", costing(10, "cheap", "")).Add("s", costing(900, "dear", "")))
	ranker := scripted{scores: []float32{10, 7, 7}, strengths: []selector.Strength{selector.Strong, selector.Strong, selector.Strong}}
	got := search(t, index(t, cat, ranker), "widgets")
	wantSet(t, "bound", bound(got), "best", "cheap", "dear")
	wantSet(t, "confident", confident(got), "best", "cheap")
}

func TestExamplesDoNotMakeAToolSurerOfSmallTalk(t *testing.T) {
	const smallTalk = "My friend and I wonder why people sing sad songs"
	tuning := catalog.Tuning{Tools: map[string]catalog.ToolTuning{"outdoors/get_weather": {Generated: catalog.Hints{Examples: []string{
		"my friend asks if it will rain", "is an umbrella needed", "will people need a coat", "how hot is it this weekend",
		"I wonder if it snows", "any storm coming", "should we expect frost", "is it windy outside",
	}}}}}
	s := index(t, build(t, office().Tune(tuning)), nil)
	wantSet(t, smallTalk, confident(search(t, s, smallTalk)))
	wantSet(t, "a request", confident(search(t, s, "what is the weather? Is a storm or frost coming?")), "get_weather")
}
