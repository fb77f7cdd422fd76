package protocol_test

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/protocol"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

const malformed = "malformed"

// gather returns what fragments add up to, or the word malformed.
func gather(fragments ...string) string {
	var arguments protocol.Arguments
	for _, fragment := range fragments {
		arguments.Add(fragment)
	}
	text, err := arguments.Text()
	if err != nil {
		return malformed
	}
	return text
}

func TestArgumentsTellAServersRepeatFromAModelsMistake(t *testing.T) {
	for name, c := range map[string]struct {
		fragments []string
		want      string
	}{
		"none":                            {nil, ""},
		"nested under the same key":       {[]string{`{"a":`, `{"a":1}`, `}`}, `{"a":{"a":1}}`},
		"repeated with other spacing":     {[]string{`{"a": 1, "b": 2}`, `{"b":2,"a":1}`}, `{"a": 1, "b": 2}`},
		"repeated within one fragment":    {[]string{`{"a":1}{"a":1}`}, `{"a":1}`},
		"a placeholder at the end":        {[]string{`{"a":1}`, `{}`}, `{"a":1}`},
		"null first":                      {[]string{`null`, `{"a":1}`}, `{"a":1}`},
		"only encoded twice":              {[]string{`"{\"a\":1}"`}, `{"a":1}`},
		"a start, then the whole":         {[]string{`{"a": "x`, `{"a":"xy"}`}, `{"a":"xy"}`},
		"a start, then all again":         {[]string{`{"a":`, `1,`, `{"a"`, `:1,"b":2}`}, `{"a":1,"b":2}`},
		"two that differ":                 {[]string{`{"a":1}`, `{"a":2}`}, malformed},
		"long numbers that differ":        {[]string{`{"a":9007199254740993}`, `{"a":9007199254740992}`}, malformed},
		"a start, then something else":    {[]string{`{"a":1`, `{"a":5}`}, malformed},
		"the whole, then a start":         {[]string{`{"a":1}`, `{"a":`}, malformed},
		"the model leaves it open":        {[]string{`{"a":`, `{"b":1`, `}`}, `{"a":{"b":1}`},
		"the model closes it twice":       {[]string{`{"a":1}`, `}`}, `{"a":1}}`},
		"the model writes a list":         {[]string{`[1,`, `2]`}, `[1,2]`},
		"the model writes a plain string": {[]string{`"a"`}, `"a"`},
	} {
		testkit.Equal(t, gather(c.fragments...), c.want, name)
	}
}

func TestArgumentsSurviveEveryWayOfRepeatingThem(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, whole := range []string{`{"n":5}`, `{"a": {"a": {"a": "}{\"a\":"}}, "list": [{}, {"a": 1}]}`, `{"text":"a \\ b \" {}"}`} {
		for range 200 {
			var pieces, snapshots []string
			for at := 0; at < len(whole); {
				next := min(at+1+random.IntN(8), len(whole))
				pieces, snapshots, at = append(pieces, whole[at:next]), append(snapshots, whole[:next]), next
			}
			for how, fragments := range map[string][]string{
				"plainly":             pieces,
				"after a placeholder": slices.Concat([]string{"{}"}, pieces),
				"twice":               slices.Concat(pieces, pieces),
				"then whole":          slices.Concat(pieces, []string{whole}),
				"then encoded":        slices.Concat(pieces, []string{plain.JSON(whole)}),
				"as snapshots":        snapshots,
				"as snapshots, twice": slices.Concat([]string{"{}"}, snapshots, []string{whole}),
			} {
				if got := gather(fragments...); got != whole {
					t.Fatalf("sent %s as %q, the arguments are %s", how, fragments, got)
				}
			}
		}
	}
}

// FuzzArguments checks that arguments are what was sent, or else one valid object.
func FuzzArguments(f *testing.F) {
	f.Add(`{}|{"a":|{"a":1}|"{\"a\":1}"`)
	f.Fuzz(func(t *testing.T, sent string) {
		fragments := strings.Split(sent, "|")
		got := gather(fragments...)
		if got != strings.Join(fragments, "") && got != malformed && got != "" && !json.Valid([]byte(got)) {
			t.Errorf("%q became %q", fragments, got)
		}
	})
}
