package catalog_test

import (
	"context"
	"encoding/json"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

func TestASlipWithOneReadingIsCorrected(t *testing.T) {
	tool := catalog.Tool{Name: "t", Schema: []byte(`{"properties":{
		"n":{"type":"integer","maximum":10}, "id":{"type":"integer"}, "on":{"type":"boolean"}, "text":{"type":"string"},
		"ids":{"type":"array","items":{"type":"integer"}}, "row":{"$ref":"#/$defs/row"}, "level":{"enum":[1,2]},
		"size":{"anyOf":[{"const":"auto"},{"type":"number"}]}, "either":{"type":["string","integer"]},
		"word":{"pattern":"^[a-z]+$"}, "state":{"type":"string","enum":["open"]},
		"shape":{"oneOf":[{"properties":{"v":{"type":"string"}},"required":["a"]},{"properties":{"v":{"type":"integer"}},"required":["b"]}]}},
		"$defs":{"row":{"type":"object","required":["n","page"],"properties":{"n":{"type":"integer"},"page":{"type":["integer","null"]},"ids":{"$ref":"#/properties/ids"}}}}}`)}
	tool.Handler = func(_ context.Context, arguments json.RawMessage) (catalog.Result, error) {
		return catalog.TextResult(string(arguments)), nil
	}
	e := testkit.Must(catalog.NewBuilder().Import("", tool).Build()).Lookup("t")
	for arguments, want := range map[string]string{
		`{"n":"3","on":"True","text":"3"}`:                      `{"n":3,"on":true,"text":"3"}`,
		`{"n":" 3.0 ","id":"1234567890123456789"}`:              `{"n":3,"id":1234567890123456789}`,
		`{"ids":"[1, \"2\"]"}`:                                  `{"ids":[1,2]}`,
		`{"row":"{\"n\":\"1\",\"page\":\"\",\"ids\":\"[3]\"}"}`: `{"row":{"n":1,"page":null,"ids":[3]}}`,
		`{"level":"2","size":"1.5","either":"4"}`:               `{"level":2,"size":1.5,"either":"4"}`,
		`{"n":"","ids":"","word":"","state":"","text":""}`:      `{"text":""}`,

		`{"n":"11"}`:                  "at '/n': maximum: got 11, want 10",
		`{"n":"2.5"}`:                 "at '/n': got number, want integer",
		`{"n":"007"}`:                 "at '/n': got string, want integer",
		`{"on":"1"}`:                  "at '/on': got string, want boolean",
		`{"ids":"1,2"}`:               "at '/ids': got string, want array",
		`{"ids":[""]}`:                "at '/ids/0': got string, want integer",
		`{"word":"3"}`:                "at '/word': '3' does not match pattern '^[a-z]+$'",
		`{"row":{"n":"","page":1}}`:   "at '/row/n': got string, want integer",
		`{"row":"{\"n\":1,\"n\":2}"}`: `the key "n" appears twice`,
		`{"n":"1e99999999"}`:          "the number 1e99999999 is out of range",
		`{"shape":{"v":"3"}}`:         "at '/shape': missing property 'a'; at '/shape': missing property 'b'; at '/shape/v': got string, want integer",
		`{"ids":"` + strings.Repeat("[", 1e5) + `"}`: "at '/ids': got string, want array",
	} {
		got := outcome(t, e, arguments)
		if corrected, err := e.Correct([]byte(arguments)); err == nil {
			testkit.Equal(t, string(corrected), got, "what the approver is shown")
			testkit.Equal(t, outcome(t, e, got), got, "corrected twice")
		}
		testkit.Equal(t, got, want, arguments[:min(len(arguments), 60)])
	}
}

func TestAnEmptyStringLeavesOutAnOptionalFieldThatCannotReadIt(t *testing.T) {
	type input struct {
		Since time.Time  `json:"since,omitzero"`
		Host  netip.Addr `json:"host,omitzero"`
		Size  int        `json:"size,omitempty" jsonschema:"default=20"`
	}
	testkit.Equal(t, outcome(t, entryFor[input](t), `{"since":"","host":"","size":""}`), `{"size":20}`)
}
