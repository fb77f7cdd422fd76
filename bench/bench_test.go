package main

import (
	"encoding/xml"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/tune"
)

func output(t *testing.T, args ...string) string {
	t.Helper()
	var out strings.Builder
	if err := command(t.Context(), args, &out, io.Discard); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func wantRows(t *testing.T, got string, rows ...string) {
	t.Helper()
	for _, row := range rows {
		if !strings.Contains(got, row) {
			t.Errorf("no row %q in:\n%s", row, got)
		}
	}
}

func TestToolsHaveTheArticlesSizes(t *testing.T) {
	check := func(what string, characters int, want float64) {
		if got := float64(characters) / 4; math.Abs(got-want) > want/100 {
			t.Errorf("%s: %.0f estimated tokens, want %.0f within 1%%", what, got, want)
		}
	}
	for size, want := range map[int]float64{8: 282, 96: 3428, 256: 9148} {
		characters := 0
		for e := range testkit.Must(articleCatalog(size)).All() {
			d := e.Definition()
			characters += len(d.Name + d.Description + d.Schema)
		}
		check(number(size)+" tools", characters, want)
	}
	check(recipeName, len(recipeName+recipeDescription+recipeSchema), 144)
}

func TestStandInKnowsOnlyWhatItWasShown(t *testing.T) {
	const text = `Has "Dana" filed 2 reports on the crash in acme/shop yet?`
	script := standIn(testkit.Must(articleWorkload(8, []prompt{{text, "github/search_issues"}})))
	search := func(operation string) bindertest.Reply {
		return bindertest.Use("request_tools", plain.JSON(searchArguments{operation}))
	}
	for name, c := range map[string]struct {
		results []string
		want    bindertest.Reply
	}{
		"first, the message":        {nil, search(text)},
		"after a miss, reworded":    {[]string{"Loaded: search_issues_v2."}, search("Has filed reports on the crash")},
		"a name that it was shown":  {[]string{"Near, not loaded: search_issues."}, search("search_issues")},
		"after two misses, no more": {[]string{"No tool matches.", "No tool matches."}, bindertest.Say(finalAnswer)},
	} {
		p := bindertest.Prompt{Messages: []bindertest.Message{{Role: bindertest.RoleUser, Text: text}}}
		for _, result := range c.results {
			p.Messages = append(p.Messages, bindertest.Message{Role: bindertest.RoleTool, Results: []bindertest.Result{{Name: "request_tools", Text: result}}})
		}
		if diff := cmp.Diff(c.want, script(p)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestOfflineTablesAndChartRepeatExactly(t *testing.T) {
	if testing.Short() {
		t.Skip("runs every offline benchmark twice")
	}
	svg := filepath.Join(t.TempDir(), "tokens.svg")
	tables := output(t, "-svg", svg)
	drawn := testkit.Must(os.ReadFile(svg))
	if err := xml.Unmarshal(drawn, new(struct{})); err != nil {
		t.Errorf("the chart is not XML: %v", err)
	}
	if diff := cmp.Diff(tables, output(t, "-svg", svg)); diff != "" {
		t.Errorf("tables (-first +second):\n%s", diff)
	}
	if !slices.Equal(drawn, testkit.Must(os.ReadFile(svg))) {
		t.Error("the chart differs between runs")
	}
}

func serve(t *testing.T, script bindertest.Script) string {
	server := bindertest.NewServer(script, nil)
	t.Cleanup(server.Close)
	return server.URL
}

func TestLiveScoresToolChoiceOnEveryWire(t *testing.T) {
	url := serve(t, standIn(testkit.Must(articleWorkload(64, articlePrompts))))
	for _, p := range providers {
		args := []string{"live", "-url", url, "-wire", p.wire, "-model", p.model}
		wantRows(t, output(t, args...),
			"| everything | 8 of 8 | 6 of 6 | 6 of 6 | 0 of 8 | 14 |", "| defaults | 8 of 8 | 6 of 6 | 6 of 6 | 0 of 8 | 20 |")
		wantRows(t, output(t, append(args, "-brief")...),
			"| everything | 8 of 8 | 6 of 6 | 6 of 6 | 0 of 8 | 8 |", "| defaults | 8 of 8 | 6 of 6 | 6 of 6 | 0 of 8 | 14 |")
	}
}

func TestLiveCountsAModelThatGivesUpOrLoops(t *testing.T) {
	for row, reply := range map[string]bindertest.Reply{
		"| everything | 2 of 8 | 0 of 6 | 0 of 6 | 0 of 8 | 8 |":  bindertest.Say("I cannot."),
		"| everything | 1 of 8 | 1 of 6 | 1 of 6 | 8 of 8 | 32 |": bindertest.Use("run_query", `{"sql":"select 1"}`),
	} {
		url := serve(t, func(bindertest.Prompt) bindertest.Reply { return reply })
		wantRows(t, output(t, "live", "-url", url, "-model", "m", "-arms", "everything"), row)
	}
}

func TestLiveCacheReportsTheServersCount(t *testing.T) {
	url := serve(t, func(bindertest.Prompt) bindertest.Reply { return bindertest.Say("OK") })
	cached := map[string][]bool{}
	for line := range strings.Lines(output(t, "live-cache", "-url", url, "-model", "m")) {
		if cells := strings.Split(line, " | "); len(cells) == 5 && cells[0] != "| Mode" {
			cached[cells[0]] = append(cached[cells[0]], cells[3] != "0")
		}
	}
	if diff := cmp.Diff(map[string][]bool{"| append": {false, false}, "| dispatch": {true, true}}, cached); diff != "" {
		t.Errorf("requests with a cache hit (-want +got):\n%s", diff)
	}
}

// writeSet writes the article's tools as a labelled set, in a folder of sets.
func writeSet(t *testing.T, prompts []prompt) (sets string, cat *catalog.Catalog, cases []tune.Case) {
	sets = t.TempDir()
	dir := filepath.Join(sets, "small")
	var tools, lines strings.Builder
	if err := testkit.Must(articleCatalog(32)).Export(&tools); err != nil {
		t.Fatal(err)
	}
	for _, p := range prompts {
		lines.WriteString(plain.JSON(tune.Case{Query: p.text, Tools: []string{p.tool}}) + "\n")
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{"tools.json": tools.String(), "cases.jsonl": lines.String()} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	cat, cases, err := readSet(dir)
	if err != nil {
		t.Fatal(err)
	}
	return sets, cat, cases
}

func TestEveryRankerFindsAPlainRequestAndMissesAMislabelledOne(t *testing.T) {
	sets, _, _ := writeSet(t, []prompt{{"post a slack message", "slack/post_message"}, {"warehouse bin", "slack/post_message"}})
	got := output(t, "selection", "-sets", sets)
	for _, c := range contestants {
		wantRows(t, got, "| "+c.name+" | 50.0 | 50.0 | 1.00× |")
	}
}

func TestRecallAgreesWithTheLibrarysOwn(t *testing.T) {
	_, cat, cases := writeSet(t, append(slices.Clone(heldOutPrompts[:16]), prompt{"warehouse bin", "slack/post_message"}))
	want := testkit.Must(tune.Evaluate(t.Context(), testkit.Must(selector.New(t.Context(), cat, nil)), cases, nil)).Recall
	if got := testkit.Must(measure(t.Context(), contestants[0], cat, cases)).recall; math.Abs(got-want) > 1e-9 {
		t.Errorf("recall is %v, and tune.Evaluate says %v", got, want)
	}
}

func TestBadArgumentsAreNamed(t *testing.T) {
	refuses := serve(t, func(bindertest.Prompt) bindertest.Reply {
		return bindertest.Reply{Fault: bindertest.FaultRejected, Text: "no such model"}
	})
	live := []string{"live", "-url", refuses, "-model", "m"}
	for want, args := range map[string][]string{
		`unexpected argument "lvie"`: {"lvie"},
		"github.json":                {"-data", t.TempDir()},
		"-sets is required":          {"selection"},
		"has a cases.jsonl":          {"selection", "-sets", t.TempDir()},
		"-url and -model":            {"live"},
		`unknown arm "all"`:          append(live, "-arms", "all"),
		`unknown wire "grpc"`:        append(live, "-wire", "grpc"),
		"-tools must be at least 8":  append(live, "-tools", "3"),
		"no such model":              live,
	} {
		if err := command(t.Context(), args, io.Discard, io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want an error with %q", args, err, want)
		}
	}
}
