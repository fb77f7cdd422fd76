package tune_test

import (
	"testing"

	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/selector/tune"
)

func TestAnAppendedCaseTakesTheFormOfItsFile(t *testing.T) {
	c := tune.Case{Query: `say "hi"`, Tools: []string{"a", "b"}}
	const old, line, cell = `{"query": "x", "tools": []}`, `{"query":"say \"hi\"","tools":["a","b"]}`, `"say ""hi"""`
	for _, tt := range []struct{ path, before, after string }{
		{"new.jsonl", "", line + "\n"},
		{"new.json", "", "[\n  " + line + "\n]\n"},
		{"new.CSV", "", "query,tools,tags\n" + cell + `,"a, b",` + "\n"},
		{"new.tsv", "\n", "query\ttools\ttags\n" + cell + "\ta, b\t\n"},
		{"unended.jsonl", old, old + "\n" + line + "\n"},
		{"lines.json", old + "\r\n", old + "\r\n" + line + "\r\n"},
		{"array.jsonl", "[\n  " + old + "\n]", "[\n  " + old + ",\n  " + line + "\n]"},
		{"header.csv", "tools,query", "tools,query\n" + `"a, b",` + cell + "\n"},
		{"excel.csv", "Title;;\r\nTools;Notes;Query\r\nnone;;x\r\n", "Title;;\r\nTools;Notes;Query\r\nnone;;x\r\na, b;;" + cell + "\r\n"},
		{"mac.csv", "query;tools\rx;none\r", "query;tools\rx;none\r" + cell + ";a, b\r"},
	} {
		testkit.Equal(t, string(testkit.Must(tune.AppendCase(tt.path, []byte(tt.before), c))), tt.after, tt.path)
	}
}

func TestAppendedCellsStayText(t *testing.T) {
	for row, c := range map[string]tune.Case{
		`" =1+1",none`:    {Query: "=1+1", Tools: []string{}},
		`x,"[""none""]"`:  {Query: "x", Tools: []string{"none"}},
		`x,"[""a,b""]"`:   {Query: "x", Tools: []string{"a,b"}},
		"\"x\ny\",a or b": {Query: "x\ny", Tools: []string{"a or b"}},
	} {
		testkit.Equal(t, string(testkit.Must(tune.AppendCase("c.csv", []byte("query,tools\n"), c))), "query,tools\n"+row+"\n")
	}
}

func TestACaseThatDoesNotSuitItsFileIsRefused(t *testing.T) {
	const table = "query,tools\n"
	for _, tt := range []struct {
		text string
		c    tune.Case
		want string
	}{
		{table, tune.Case{Turns: []tune.Turn{{User: "hi"}}}, "a table cannot hold a task"},
		{table, tune.Case{Query: "x", Tools: []string{"a"}, Tags: []string{"t"}}, `no column "tags"`},
		{table, tune.Case{Query: "query", Tools: []string{"tools"}}, "would not read back"},
		{table, tune.Case{Tools: []string{"a"}}, `no "query"`},
		{`{"query": `, tune.Case{Query: "x", Tools: []string{"a"}}, "c:1: the file ends in the middle"},
	} {
		_, err := tune.AppendCase("c", []byte(tt.text), tt.c)
		testkit.Contains(t, err, tt.want)
	}
}
