package textfile_test

import (
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/textfile"
)

func TestYAMLKeepsOrderDigitsAndLines(t *testing.T) {
	const text = "# A comment.\nz: &base {big: 9007199254740993, on: True}\nlist:\n  - .5\n\n  - 007\nmerged: {<<: *base, on: ~}\n"
	testkit.Equal(t, string(testkit.Must(textfile.YAML([]byte(text)))),
		"\n"+`{"z":{"big":9007199254740993,"on":true},`+"\n"+`"list":[`+"\n0.5,\n\n"+`"007"],`+"\n"+`"merged":{"on":null,"big":9007199254740993}}`)
}

func TestYAMLAsWrittenRespellsNothing(t *testing.T) {
	testkit.Equal(t, string(testkit.Must(textfile.YAMLAsWritten([]byte("{a: [True, .5, 1.10], a: ~}")))), `{"a":["True",".5","1.10"],"a":null}`)
}

func TestBadYAMLSaysWhy(t *testing.T) {
	bomb := "a: &a [x, x, x, x, x, x, x, x, x]\n"
	for c := 'b'; c < 'k'; c++ {
		bomb += string(c) + ": &" + string(c) + " [" + strings.Repeat("*"+string(c-1)+", ", 9) + "]\n"
	}
	for text, want := range map[string]string{
		"a:\n\tb: 1":      "line 2 is indented with a tab",
		"a:\u00a01\nb: 2": "line 1 has a no-break space",
		"```\na: 1\n```":  "line 1 is a Markdown fence",
		"a: [":            "invalid YAML: line 1",
		"a: 1\na: 2":      `line 2: the key "a" appears twice`,
		"a: 1\n---\nb: 2": "a second YAML document",
		"a: &a [*a]":      "nested deeper than the limit of 300",
		bomb:              "aliases make the document larger than the limit",
	} {
		_, err := textfile.YAML([]byte(text))
		testkit.Contains(t, err, want)
	}
}
