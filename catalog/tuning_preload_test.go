package catalog_test

import (
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/toolcrib/toolcrib/catalog"
)

func withThresholds(tb testing.TB, text string, thresholds map[string]float64) (catalog.Tuning, string) {
	tb.Helper()
	path := tuningPath(tb, text)
	tuning, err := catalog.ReadTuning(path)
	if err != nil {
		tb.Fatal(err)
	}
	tuning.Preload = thresholds
	if err := catalog.WriteTuning(path, tuning); err != nil {
		tb.Fatal(err)
	}
	return tuning, tuningText(tb, path)
}

func TestOnlyAThresholdRaisesTheVersionAndNothingElseChanges(t *testing.T) {
	v1 := tuningFixture(t)
	if _, text := withThresholds(t, v1, nil); text != v1 {
		t.Errorf("a file with no threshold became:\n%s", text)
	}
	want, v2 := withThresholds(t, v1, map[string]float64{"lexical": 0.35})
	if diff := cmp.Diff(strings.Replace(v1, "version: 1\n", "version: 2\npreload:\n  lexical: 0.35\n", 1), v2); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if got, err := catalog.ParseTuning([]byte(v2)); err != nil || !cmp.Equal(want, got) {
		t.Errorf("it reads back as %v, error %v", got, err)
	}
	_, text := withThresholds(t, strings.Replace(v2, "0.35\n", "0.35 # mine\n  bleve: 1\n", 1), map[string]float64{"lexical": 0.7, "hybrid m at h:1": 0.6})
	if !strings.Contains(text, "preload:\n  lexical: 0.7 # mine\n  bleve: 1\n  hybrid m at h:1: 0.6\ntools:") {
		t.Errorf("a second run gave:\n%s", text)
	}
}

func TestABadThresholdIsRefused(t *testing.T) {
	for _, section := range []string{"0.5", "{lexical: 0}", "{lexical: 50}", "{lexical: .nan}", "{lexical: NaN}", "{lexical: '0,5'}", "{lexical: [1]}", "{lexical: }"} {
		if _, err := catalog.ParseTuning([]byte("version: 2\npreload: " + section)); err == nil || !strings.Contains(err.Error(), ":2: ") {
			t.Errorf("%s gave error %v", section, err)
		}
	}
	bad := catalog.Tuning{Preload: map[string]float64{"lexical": math.NaN()}}
	if err := catalog.WriteTuning(tuningPath(t, ""), bad); err == nil || !strings.Contains(err.Error(), "above 0") {
		t.Errorf("writing gave error %v", err)
	}
}
