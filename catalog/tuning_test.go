package catalog_test

import (
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

type toolTunings = map[string]catalog.ToolTuning

// The fixtures are files of released versions, which every later release must read. Never edit them.
func TestEachVersionOfTheTuningFileLoadsWholeAndIsWrittenBackUnchanged(t *testing.T) {
	for name, want := range map[string]catalog.Tuning{
		"testdata/tuning-v2.yaml": {
			Preload: map[string]float64{"lexical": 0.35},
			Tools:   toolTunings{"github/search_issues": {Hints: catalog.Hints{Aliases: []string{"find_tickets"}}}},
		},
		"testdata/tuning-v3.yaml": {
			Preload:  map[string]float64{"lexical": 0.35},
			Synonyms: map[string][]string{"issue": {"ticket", "bug report"}},
			Tools: toolTunings{
				"github/*":           {Hints: catalog.Hints{Tags: []string{"code"}, Needs: []string{"sign_in"}}},
				"*/close_*":          {Hints: catalog.Hints{Aliases: []string{"resolve"}}},
				"github/close_issue": {Generated: catalog.Hints{Needs: []string{"github/search_issues"}}},
			},
		},
	} {
		got := testkit.Must(catalog.ReadTuning(name))
		testkit.Equal(t, got, want, name)
		path := tuningPath(t, tuningText(t, name))
		testkit.Check(t, catalog.WriteTuning(path, got))
		testkit.Equal(t, tuningText(t, path), tuningText(t, name), name)
	}
}

func TestOnlyWhatOlderProgramsCannotReadRaisesTheVersionTo3(t *testing.T) {
	for _, c := range []struct {
		add  catalog.Tuning
		want string
	}{
		{catalog.Tuning{Synonyms: map[string][]string{"issue": {"ticket"}}}, "version: 3\nsynonyms:\n  issue: [ticket]\n"},
		{catalog.Tuning{Tools: toolTunings{"*/list": {Hints: catalog.Hints{Tags: []string{"read"}}}}}, "version: 3\n"},
		{catalog.Tuning{Tools: toolTunings{"a": {Generated: catalog.Hints{Needs: []string{"b"}}}}}, "version: 3\n"},
		{catalog.Tuning{Tools: toolTunings{"a": generatedExamples("x")}}, "version: 1\n"},
	} {
		path := tuningPath(t, "version: 1\n")
		testkit.Check(t, catalog.WriteTuning(path, c.add))
		if text := tuningText(t, path); !strings.HasPrefix(text, c.want) {
			t.Errorf("want a file that starts with %q, and got:\n%s", c.want, text)
		}
		testkit.Equal(t, testkit.Must(catalog.ReadTuning(path)), c.add)
	}
}

func TestAPatternWithoutQuotesIsExplained(t *testing.T) {
	_, err := catalog.ParseTuning([]byte("tools:\n  */close_*:\n    tags: [x]\n"))
	testkit.Contains(t, err, `put quotes around a pattern`)
}

func TestAToolGetsTheDataOfEveryKeyThatMatchesIt(t *testing.T) {
	tuning := testkit.Must(catalog.ReadTuning("testdata/tuning-v3.yaml"))
	untuned := mustBuild(t, catalog.NewBuilder().
		Import("github", catalog.Tool{Name: "close_issue", Needs: []string{"jira/close_sprint"}}, catalog.Tool{Name: "sign_in"}).
		Import("jira", catalog.Tool{Name: "close_sprint"}))
	tuned := mustBuild(t, catalog.NewBuilder().Include(untuned).Tune(tuning))

	got := map[string]catalog.Hints{}
	for tool := range tuned.All() {
		got[tool.ID()] = tuned.Named(tool.Definition().Name).Hints()
	}
	testkit.Equal(t, got, map[string]catalog.Hints{
		"github/close_issue": {Tags: []string{"code"}, Aliases: []string{"resolve"}, Needs: []string{"github/sign_in", "jira/close_sprint"}},
		"github/sign_in":     {Tags: []string{"code"}},
		"jira/close_sprint":  {Aliases: []string{"resolve"}},
	})
	testkit.Equal(t, untuned.Lookup("github/sign_in").Hints(), catalog.Hints{}, "the included catalog")
	testkit.Equal(t, tuning.Unmatched(tuned), nil)

	typos := catalog.Tuning{Tools: toolTunings{"gitlab/*": {}, "jira/close": {}, "github/*": {Hints: catalog.Hints{Needs: []string{"signin"}}}}}
	testkit.Equal(t, typos.Unmatched(tuned), []string{"github/signin", "gitlab/*", "jira/close"})
}

func TestCatalogsThatWereTunedApartShareTheirSynonymsAndTheHighestThreshold(t *testing.T) {
	part := func(source, synonym string, threshold float64) *catalog.Catalog {
		return mustBuild(t, catalog.NewBuilder().Import(source, catalog.Tool{Name: "t"}).
			Tune(catalog.Tuning{Synonyms: map[string][]string{"issue": {synonym}}, Preload: map[string]float64{"lexical": threshold}}))
	}
	a, b := part("a", "ticket", 0.7), part("b", "bug", 0.4)
	want := catalog.Tuning{Synonyms: map[string][]string{"issue": {"bug", "ticket"}}, Preload: map[string]float64{"lexical": 0.7}}
	testkit.Equal(t, mustBuild(t, catalog.NewBuilder().Include(a).Include(b)).Tuning(), want, "included")
	testkit.Equal(t, testkit.Must(a.With(b)).Tuning(), want, "layered")

	lower := catalog.Tuning{Preload: map[string]float64{"lexical": 0.2}}
	testkit.Equal(t, mustBuild(t, catalog.NewBuilder().Include(a).Tune(lower)).Tuning().Preload, lower.Preload, "tuned again")
}
