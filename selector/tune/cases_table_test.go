package tune_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/toolcrib/toolcrib/selector/tune"
)

func TestATableReadsTheSameHoweverItWasSaved(t *testing.T) {
	want := []tune.Case{
		{Query: `say "hi", please`, Tools: []string{"a", "b"}, Tags: []string{"café"}},
		{Query: "thanks", Tools: []string{}},
	}
	const query = `"say ""hi"", please"`
	const clean = "query,tools,tags\n" + query + ",\"a,b\",café\nthanks,none,\n"
	for name, text := range map[string]string{
		"clean":         clean,
		"Windows":       "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"old Mac":       strings.ReplaceAll(clean, "\n", "\r"),
		"tabs":          "query\ttools\ttags\n" + query + "\ta, b\tcafé\nthanks\tNone\n",
		"unquoted tabs": "query\ttools\ttags\nsay \"hi\", please\ta, b\tcafé\nthanks\tNone\n",
		"semicolons":    "sep=;\nquery;tools;tags\n" + query + ";a,b;café\nthanks;none;\n",
		"a title":       "[draft] Cases for a 5\" screen,,\n,,\n" + clean + ",,\n\n",
		"joined files":  strings.Replace(clean, "thanks", "query,tools,tags\nthanks", 1),
		"other columns": "Tags, Notes, Tool , QUERY,,\ncafé, x, \"a\nb\", " + query + ",,\n,, none , thanks ,,\n",
		"JSON lists":    "query,tools,tags\n" + query + `,"[""a"", ""b""]",café` + "\nthanks,[],\n",
	} {
		got, err := readCases(t, text)
		if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(tune.Case{}, "Origin", "Columns")); err != nil || diff != "" {
			t.Errorf("%s: error %v, diff (-want +got):\n%s", name, err, diff)
		}
	}
}

func TestAnAmbiguousTableIsRefusedWithItsLineAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"query,tools\n\"two\nlines\",a\nhello,\n": `:4: the tools cell of "hello" is empty`,
		"query,tools\nhello\n":                    `:2: the tools cell of "hello" is empty`,
		"query,tools\nhello, world,a\n":           ":2: the row has more cells than the header",
		"query,tools\n\"open,a\nnext,b\n":         `:2: extraneous or missing "`,
		"query\ttools\n\"open\ta\nnext\tb\n":      `:2: extraneous or missing "`,
		"query,tools\n,a\n":                       `:2: no "query"`,
		"query,tool,tools\nx,a,b\n":               `:1: two columns are named "tools"`,
		"request,tools\nx,a\n":                    `:1: neither a table whose header has the columns "query" and "tools"`,
		"query,tools\n":                           ": no cases",
	} {
		if _, err := readCases(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got error %v, want %q", text, err, want)
		}
	}
}
