package catalog_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/toolcrib/toolcrib/catalog"
)

// The fixture is a version 1 file, which every later release must read. Never edit it.
func tuningFixture(tb testing.TB) string {
	tb.Helper()
	return tuningText(tb, "testdata/tuning-v1.yaml")
}

func tuningText(tb testing.TB, path string) string {
	tb.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	return string(data)
}

func tuningPath(tb testing.TB, text string) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), "tuning.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		tb.Fatal(err)
	}
	return path
}

func generatedExamples(examples ...string) catalog.ToolTuning {
	return catalog.ToolTuning{Generated: catalog.Hints{Examples: examples}}
}

func TestVersion1TuningReadsTheSameHoweverItWasSaved(t *testing.T) {
	want := catalog.Tuning{Tools: map[string]catalog.ToolTuning{
		"github/search_issues": {
			Hints: catalog.Hints{
				Tags: []string{"bugs", "tracker"}, Aliases: []string{"find_tickets"},
				Examples: []string{"Which open bugs mention login?", "status: open"},
			},
			Generated: catalog.Hints{Tags: []string{"crash"}, Aliases: []string{"open tickets"}, Examples: []string{"any tickets about the crash"}},
		},
		"weather": generatedExamples("今天北京天气"),
	}}
	clean := tuningFixture(t)
	for name, text := range map[string]string{
		"clean":            clean,
		"byte-order mark":  "\uFEFF" + clean,
		"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"blank lines":      strings.ReplaceAll(clean, "\n", "\n\n"),
		"document markers": "---\n" + clean + "---\n",
		"quoted version":   strings.Replace(clean, "version: 1", `version: "1"`, 1),
		"a lone item":      strings.Replace(clean, "[find_tickets]", "find_tickets", 1),
	} {
		got, err := catalog.ReadTuning(tuningPath(t, text))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: error %v, diff (-want +got):\n%s", name, err, diff)
		}
	}
}

func TestBadTuningNamesFileLineAndCauseAndIsNotOverwritten(t *testing.T) {
	for text, want := range map[string]string{
		"rules: {}\nversion: 4\n":                      "tuning.yaml:2: version 4 is newer",
		"version: one\n":                               `tuning.yaml:1: "one" is not a version`,
		"version: 1\ntool: {}\n":                       `tuning.yaml:2: unknown key "tool"`,
		"tools:\n  a:\n    tag: [x]\n":                 `tuning.yaml:3: unknown key "tag"`,
		"tools:\n  a:\n    generated:\n      x: [y]\n": `tuning.yaml:4: unknown key "x"`,
		"tools:\n  a:\n  b:\n  a:\n":                   `tuning.yaml:4: "a" is already on line 2`,
		"tools:\n  a:\n    tags: x, y\n":               "tuning.yaml:3: tags must be a list",
		"tools:\n  a:\n    examples:\n    - is: it\n":  "tuning.yaml:4: each of the examples must be text",
		"tools:\n  - a\n":                              "tuning.yaml:2: expected tool IDs",
		"tools:\n\ta:\n":                               "indent with spaces",
		"tools:\n  a: &x {}\n  b: *x\n":                "tuning.yaml:3: a YAML alias",
		"tools: {}\n---\ntools: {}\n":                  "tuning.yaml:2: a second YAML document",
		`{"tools": [{"name": "a"}]}`:                   "tuning.yaml:1: expected tool IDs",
	} {
		path := tuningPath(t, text)
		if _, err := catalog.ReadTuning(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got error %v, want %q", text, err, want)
		}
		if err := catalog.WriteTuning(path, catalog.Tuning{Tools: map[string]catalog.ToolTuning{"a": generatedExamples("x")}}); err == nil || tuningText(t, path) != text {
			t.Errorf("%q: writing over it gave error %v and text %q", text, err, tuningText(t, path))
		}
	}
}

func TestRewritingTuningKeepsWhatPeopleWrote(t *testing.T) {
	const want = `# Owned by the platform team.
version: 1
tools:
  # People say "ticket", and the tool does not.
  github/search_issues:
    tags: [bugs, tracker, triage] # used as filters too
    aliases: [find_tickets]
    examples:
      - Which open bugs mention login?
      - "status: open"
    # odd, but real
    generated:
      examples:
        - new
  mail/send:
    generated:
      examples:
        - 'to: Ann # now'
        - "true"
# The end.
`
	before := strings.Replace(tuningFixture(t), "about the crash", "about the crash # odd, but real", 1)
	for _, eol := range []string{"\n", "\r\n"} {
		path := tuningPath(t, strings.ReplaceAll(before, "\n", eol))
		for range 2 {
			err := catalog.WriteTuning(path, catalog.Tuning{Tools: map[string]catalog.ToolTuning{
				"github/search_issues": {Hints: catalog.Hints{Tags: []string{"bugs", "triage"}}, Generated: catalog.Hints{Examples: []string{"new"}}},
				"mail/send":            generatedExamples("to: Ann # now", "true"),
			}})
			if diff := cmp.Diff(strings.ReplaceAll(want, "\n", eol), tuningText(t, path)); err != nil || diff != "" {
				t.Fatalf("error %v, diff (-want +got):\n%s", err, diff)
			}
		}
	}
}

var commentedTunings = []string{
	"# mine\n",
	"tools: # mine\n",
	"tools: {} # mine\n",
	"tools:\n  a: # mine\n",
	"tools:\n  a: {tags: [x]} # mine\n",
	"tools:\n  a:\n    generated: # mine\n      tags: [x]\n",
	"tools:\n  a:\n    generated:\n      tags: [x]\n    # mine\n",
	"tools:\n  b:\n    generated:\n      # mine\n      tags: [x]\n",
	"tools:\n  a:\n    tags: &shared [x] # mine\n  b:\n    tags: *shared\n",
	"tools:\n  a:\n    tags: [ # mine\n      x]\n",
	"--- # mine\ntools:\n",
	"---\n# mine\n",
}

func TestCommentsSurviveWhereverTheyStand(t *testing.T) {
	for _, text := range commentedTunings {
		path := tuningPath(t, text)
		err := catalog.WriteTuning(path, catalog.Tuning{Tools: map[string]catalog.ToolTuning{"a": generatedExamples("new")}})
		if got := tuningText(t, path); err != nil || strings.Count(got, "# mine") != 1 || !strings.Contains(got, "- new") || !strings.Contains(got, "version: 1") {
			t.Errorf("%q: error %v, text:\n%s", text, err, got)
		}
	}
}

func TestRewritingTuningKeepsLinksAndPermissions(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs symbolic links and permission bits")
	}
	target, link := tuningPath(t, "version: 1\n"), filepath.Join(t.TempDir(), "link.yaml")
	if err := os.Symlink(target, link); err != nil {
		t.Fatal(err)
	}
	if err := catalog.WriteTuning(link, catalog.Tuning{Tools: map[string]catalog.ToolTuning{"a": generatedExamples("new")}}); err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(target); err != nil || info.Mode().Perm() != 0o600 || !strings.Contains(tuningText(t, target), "new") {
		t.Errorf("the target is %v (%v) and holds %q", info, err, tuningText(t, target))
	}
}

func FuzzTuningFile(f *testing.F) {
	f.Add("version: 2\npreload:\n  lexical: 0.35 # low\n", "x")
	f.Add(tuningFixture(f), "a: b\n\x1b[2J")
	for _, text := range commentedTunings {
		f.Add(text, "null")
	}
	f.Fuzz(func(t *testing.T, text, example string) {
		before, err := catalog.ParseTuning([]byte(text))
		if err != nil {
			return
		}
		path, example := tuningPath(t, text), "x"+strings.ToValidUTF8(example, "")
		if err := catalog.WriteTuning(path, catalog.Tuning{Tools: map[string]catalog.ToolTuning{"a": generatedExamples(example)}}); err != nil {
			if tuningText(t, path) != text {
				t.Fatalf("a failed write (%v) changed the file", err)
			}
			return
		}
		after, err := catalog.ReadTuning(path)
		if err != nil || !cmp.Equal(after.Tools["a"].Generated.Examples, []string{example}) {
			t.Fatalf("read back %v, %v", after, err)
		}
		for id, tool := range before.Tools {
			if diff := cmp.Diff(tool.Hints, after.Tools[id].Hints); diff != "" {
				t.Fatalf("%s changed (-before +after):\n%s", id, diff)
			}
		}
	})
}
