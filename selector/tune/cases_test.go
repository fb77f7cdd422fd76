package tune_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/toolcrib/toolcrib/selector/tune"
)

const (
	firstCase  = `{"query": "send a note", "tools": ["mail/send"]}`
	secondCase = `{"id": 7, "query": "café", "tools": ["a", "b"], "tags": ["food"]}`
)

var sameCases = cmp.Options{cmpopts.IgnoreFields(tune.Case{}, "Origin", "Columns"), cmpopts.EquateEmpty()}

func readCases(t *testing.T, text string) ([]tune.Case, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "cases.jsonl")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return tune.ReadCases(path)
}

func TestCasesReadTheSameHoweverTheyWereSaved(t *testing.T) {
	want := []tune.Case{
		{Query: "send a note", Tools: []string{"mail/send"}},
		{Query: "café", Tools: []string{"a", "b"}, Tags: []string{"food"}},
	}
	for name, text := range map[string]string{
		"clean":           firstCase + "\n" + secondCase + "\n",
		"Windows":         "\uFEFF" + firstCase + "\r\n" + secondCase,
		"blank lines":     "\n" + firstCase + "\n \t\n" + secondCase + "\n\n",
		"trailing commas": firstCase + ",\n" + secondCase + ",\n",
		"array":           "[\n" + firstCase + ",\n" + secondCase + "\n]\n",
		"indented":        strings.ReplaceAll(firstCase+"\n"+secondCase, ", ", ",\n  "),
	} {
		got, err := readCases(t, text)
		if diff := cmp.Diff(want, got, sameCases); err != nil || diff != "" {
			t.Errorf("%s: error %v, diff (-want +got):\n%s", name, err, diff)
		}
	}
}

func TestABadCaseIsReportedWithItsFileAndLine(t *testing.T) {
	for line, want := range map[string]string{
		`{"query": "x", "tools": ["a"]`:  "the file ends",
		`{"query": "x" "tools": ["a"]}`:  "invalid JSON",
		`{"query": "x", "tools": "a"}`:   `"tools" cannot be a JSON string`,
		`{"query": "x", "tool": ["a"]}`:  `no "tools"`,
		`{"query": " ", "tools": ["a"]}`: `no "query"`,
		`"x"`:                            "a JSON string is not a case",
		`]`:                              "invalid JSON",
		"query,tools":                    "invalid JSON",
	} {
		if _, err := readCases(t, firstCase+"\n\n"+line+"\n"); err == nil || !strings.Contains(err.Error(), "cases.jsonl:3: "+want) {
			t.Errorf("%s: got error %v, want %q on line 3", line, err, want)
		}
	}
	if _, err := readCases(t, "\n"); err == nil || !strings.Contains(err.Error(), "no cases") {
		t.Errorf("an empty file gave error %v", err)
	}
}

func FuzzCasesFile(f *testing.F) {
	f.Add(firstCase + "\r\n" + secondCase)
	f.Add("[" + firstCase + "," + secondCase + "]")
	f.Add("Title\nquery;tools;tags\r\n\"a;b\";x, y;t\nhi;none\n")
	f.Fuzz(func(t *testing.T, text string) {
		cases, err := readCases(t, text)
		if err != nil {
			if !strings.Contains(err.Error(), "cases.jsonl:") {
				t.Fatalf("the error does not name the file: %v", err)
			}
			return
		}
		encoded, err := json.Marshal(cases)
		if err != nil {
			t.Fatal(err)
		}
		again, err := readCases(t, string(encoded))
		if diff := cmp.Diff(cases, again, sameCases); err != nil || diff != "" {
			t.Fatalf("error %v, diff after a round trip:\n%s", err, diff)
		}
	})
}
