package catalog_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/toolcrib/toolcrib/catalog"
)

var repairs = []struct{ name, given, wire, valid, invalid string }{
	{"empty", `{}`, `{"type":"object","properties":{}}`, `{"x":1}`, `[]`},
	{"no root type, keys kept in order", `{"$schema":"http://json-schema.org/draft-07/schema#", "properties": {"z": {"type":"string"}, "a": true}}`,
		`{"properties":{"z":{"type":"string"},"a":{}},"type":"object"}`, `{"z":""}`, `{"z":1}`},
	{"root oneOf", `{"oneOf":[{"properties":{"k":{"const":"a"},"x":{}},"required":["x"]},{"properties":{"k":{"const":"b"},"y":{}},"required":["y"]}]}`,
		`{"type":"object","properties":{"k":{"anyOf":[{"const":"a"},{"const":"b"}]},"x":{},"y":{}}}`, `{"k":"a","x":1}`, `{"x":1,"y":1}`},
	{"root allOf and $ref", `{"allOf":[{"$ref":"#/$defs/a"}],"$defs":{"a":{"properties":{"x":{"type":"integer"}},"required":["x"]}}}`,
		`{"$defs":{"a":{"properties":{"x":{"type":"integer"}},"required":["x"]}},"type":"object","properties":{"x":{"type":"integer"}},"required":["x"]}`, `{"x":1}`, `{}`},
	{"other languages' types", `{"type":"dict","properties":{"f":{"type":"float"},"v":{"type":"any"},"l":{"type":"list"},"s":"str"}}`,
		`{"type":"object","properties":{"f":{"type":"number"},"v":{},"l":{"type":"array","items":{}},"s":{"type":"string"}}}`, `{"f":1.5,"v":[]}`, `{"s":1}`},
	{"older drafts", `{"type":"object","properties":{"n":{"minimum":0,"exclusiveMinimum":true,"required":true},"t":{"items":[{"type":"string"}],"additionalItems":false}}}`,
		`{"type":"object","properties":{"n":{"exclusiveMinimum":0},"t":{"items":false,"prefixItems":[{"type":"string"}]}},"required":["n"]}`, `{"n":1,"t":["a"]}`, `{"n":0}`},
	{"schema given as properties", `{"type":"object","properties":{"type":"object","properties":{"q":{"type":"string"}},"required":["q"]}}`,
		`{"type":"object","properties":{"q":{"type":"string"}},"required":["q"]}`, `{"q":""}`, `{}`},
	{"properties named like keywords", `{"type":"object","properties":{"type":{"type":"string"},"properties":{"type":"object"},"required":{"type":"boolean"}}}`,
		`{"type":"object","properties":{"type":{"type":"string"},"properties":{"type":"object"},"required":{"type":"boolean"}}}`, `{"type":""}`, `{"required":1}`},
	{"malformed annotations", `{"type":"object","required":null,"properties":{"a":{"description":null,"examples":"x","maxLength":"2"}}}`,
		`{"type":"object","properties":{"a":{"maxLength":2}}}`, `{"a":"xx"}`, `{"a":"xxx"}`},
	{"a reference into a root branch", `{"anyOf":[{"properties":{"id":{"type":"string"}}},{"properties":{"to":{"$ref":"#/anyOf/0/properties/id"}}}]}`,
		`{"type":"object","properties":{"id":{"type":"string"},"to":{"$ref":"#/$defs/root_anyOf/anyOf/0/properties/id"}},"$defs":{"root_anyOf":` +
			`{"anyOf":[{"properties":{"id":{"type":"string"}}},{"properties":{"to":{"$ref":"#/$defs/root_anyOf/anyOf/0/properties/id"}}}]}}}`, `{"to":"a"}`, `{"id":1,"to":1}`},
	{"a key in another case", `{"type":"object","properties":{"amount":{"maximum":100},"data":{}}}`,
		`{"type":"object","properties":{"amount":{"maximum":100},"data":{}}}`, `{"data":{"Amount":1000}}`, `{"amount":5,"Amount":1000}`},
	{"look-ahead", `{"type":"object","properties":{"p":{"pattern":"^(?!/).+"}}}`, `{"type":"object","properties":{"p":{"pattern":"^(?!/).+"}}}`, `{"p":"a"}`, `{"p":"/a"}`},
}

func TestSchemasAreRepairedWithoutWeakeningValidation(t *testing.T) {
	for _, c := range repairs {
		t.Run(c.name, func(t *testing.T) {
			e := mustBuild(t, catalog.NewBuilder().Add("", rawTool("t", c.given))).Lookup("t")
			if diff := cmp.Diff(c.wire, e.Definition().Schema); diff != "" {
				t.Error(diff)
			}
			if err := e.Validate([]byte(c.valid)); err != nil {
				t.Errorf("%s: %v", c.valid, err)
			}
			if e.Validate([]byte(c.invalid)) == nil {
				t.Errorf("%s passed", c.invalid)
			}
		})
	}
}

func TestAFlawedImportCostsOnlyThatTool(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a $ref was fetched") }))
	defer server.Close()
	file := filepath.Join(t.TempDir(), "schema.json")
	if err := os.WriteFile(file, []byte("{}"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ schema, want string }{
		{`{"properties":{"a":{"$ref":"` + server.URL + `"}}}`, "never fetched"},
		{`{"properties":{"a":{"$ref":"file:///` + strings.TrimPrefix(filepath.ToSlash(file), "/") + `"}}}`, "never fetched"},
		{`{"properties":{"a":{"$ref":"#/$defs/missing"}}}`, "not found"},
		{`{"properties":{"a":{"type":"colour"}}}`, `properties: a: unknown type "colour"`},
		{`{"properties":{"a":{"minimum":"low"}}}`, "minimum: must be a number"},
		{`{"properties":{"a":{"pattern":"("}}}`, "pattern"},
		{`{"anyOf":[` + strings.Repeat("{},", 5000) + `{}]}`, "more properties and subschemas"},
		{`{"type":"string"}`, "root must be an object"},
		{strings.Repeat(`{"not":`, 200) + "{}" + strings.Repeat("}", 200), "nested deeper"},
		{`{"title":"` + strings.Repeat("x", 1<<20) + `"}`, "larger than the limit"},
	} {
		cat := mustBuild(t, catalog.NewBuilder().Import("s", rawTool("bad", c.schema), rawTool("good", "")))
		if skipped := cat.Skipped(); cat.Len() != 1 || len(skipped) != 1 || skipped[0].ToolID != "s/bad" || !strings.Contains(skipped[0].Error(), c.want) {
			t.Errorf("%.60s: got %d tools and %v, want %q", c.schema, cat.Len(), skipped, c.want)
		}
	}
}

func TestArgumentsThatWouldTakeExponentialTimeAreRefused(t *testing.T) {
	bomb := `"d0":{}`
	for i := range 40 {
		bomb += fmt.Sprintf(`,"d%d":{"allOf":[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[2]d"}]}`, i+1, i)
	}
	branch := func(op string) string {
		return `{"properties":{"op":{"const":"` + op + `"},"args":{"items":{"$ref":"#"}}},"required":["op"]}`
	}
	filter := func(depth int) []byte {
		return []byte(strings.Repeat(`{"op":"and","args":[`, depth) + strings.Repeat("]}", depth))
	}
	c := mustBuild(t, catalog.NewBuilder().
		Add("", rawTool("bomb", `{"$ref":"#/$defs/d40","$defs":{`+bomb+`}}`)).
		Add("", rawTool("filter", `{"oneOf":[`+branch("and")+","+branch("or")+","+branch("not")+`]}`)))
	if err := c.Lookup("filter").Validate(filter(6)); err != nil {
		t.Error(err)
	}
	for e := range c.All() {
		if err := e.Validate(filter(40)); !strings.Contains(fmt.Sprint(err), "too much work") {
			t.Errorf("%s: %v", e.ID(), err)
		}
	}
}

func TestCyclicReferencesEnd(t *testing.T) {
	e := mustBuild(t, catalog.NewBuilder().Add("", rawTool("t", `{"properties":{"x":{"$ref":"#/$defs/a"}},"$defs":{"a":{"$ref":"#/$defs/b"},"b":{"$ref":"#/$defs/a"}}}`))).Lookup("t")
	if e.Validate([]byte(`{}`)) != nil || e.Validate([]byte(`{"x":1}`)) == nil {
		t.Error("want the cycle to fail only the arguments that reach it")
	}
}

func TestValidationErrorsSayWhereAndWhy(t *testing.T) {
	e := entryFor[issueQuery](t)
	for arguments, want := range map[string]string{
		`{"state":"ajar","page":{}}`:                  "at '/page': missing property 'size'; at '/state': value must be one of 'open', 'closed'",
		`{"state":"open","b":1,"a":2}`:                "additional properties 'a', 'b' not allowed",
		`{"state":"ajar","state":"open"}`:             `the key "state" appears twice`,
		`{"state":"open","page":{"size":1e99999999}}`: "the number 1e99999999 is out of range",
		`{"state":`:              "the input is not valid JSON",
		`"open"`:                 "the input is not a JSON object",
		strings.Repeat("[", 1e6): "the input is nested deeper than the limit of 100",
	} {
		if got := fmt.Sprint(e.Validate([]byte(arguments))); got != want {
			t.Errorf("%.50s: got %q, want %q", arguments, got, want)
		}
	}
}

func TestNullsAndWholeNumbersReachARawHandlerAsTheSchemaMeansThem(t *testing.T) {
	tool := catalog.Tool{Name: "t", Schema: []byte(`{"required":["id"],"properties":{
		"id":{"type":"integer"}, "cursor":{"type":"string"}, "rate":{"type":"number"}, "free":{},
		"owner":{"type":["string","null"]}, "page":{"anyOf":[{"type":"integer"},{"type":"null"}]},
		"rows":{"items":{"$ref":"#/$defs/row"}}, "counts":{"additionalProperties":{"type":"integer"}}},
		"$defs":{"row":{"properties":{"n":{"type":"integer"}}}}}`)}
	tool.Handler = func(_ context.Context, arguments json.RawMessage) (catalog.Result, error) {
		return catalog.TextResult(string(arguments)), nil
	}
	e := mustBuild(t, catalog.NewBuilder().Import("", tool)).Lookup("t")
	for arguments, want := range map[string]string{
		`{ "id": 1, "rate": 2.0, "free": 3.0, "owner": null }`: `{ "id": 1, "rate": 2.0, "free": 3.0, "owner": null }`,
		`{"id":5.0,"page":1e2,"counts":{"a":-0}}`:              `{"id":5,"page":100,"counts":{"a":0}}`,
		`{"id":1234567890123456789.0}`:                         `{"id":1234567890123456789}`,
		`{"id":1,"cursor":null,"owner":null,"free":null}`:      `{"id":1,"owner":null,"free":null}`,
		`{"id":1,"rows":[{"n":null},{"n":2.0}]}`:               `{"id":1,"rows":[{},{"n":2}]}`,
		`{"id":null}`:                                          "at '/id': got null, want integer",
		`{"id":5.5,"cursor":null}`:                             "at '/id': got number, want integer",
		`{"id":1,"counts":{"a":null}}`:                         "at '/counts/a': got null, want integer",
	} {
		if diff := cmp.Diff(want, outcome(t, e, arguments)); diff != "" {
			t.Errorf("%s: %s", arguments, diff)
		}
	}
}

// checkPortable fails unless every provider would take e's definition.
func checkPortable(t *testing.T, e *catalog.Entry) {
	t.Helper()
	d := e.Definition()
	var root map[string]json.RawMessage
	if err := json.Unmarshal([]byte(d.Schema), &root); err != nil || !legalName.MatchString(d.Name) || string(root["type"]) != `"object"` ||
		root["properties"] == nil || root["oneOf"] != nil || root["anyOf"] != nil || root["allOf"] != nil {
		t.Fatalf("%s: providers would refuse %+v (%v)", e.ID(), d, err)
	}
	doc, err := jsonschema.UnmarshalJSON(strings.NewReader(d.Schema))
	c := jsonschema.NewCompiler()
	c.UseLoader(jsonschema.SchemeURLLoader{})
	c.UseRegexpEngine(func(string) (jsonschema.Regexp, error) { return legalName, nil })
	if err == nil {
		err = c.AddResource("tool:///schema", doc)
	}
	if err == nil {
		_, err = c.Compile("tool:///schema")
	}
	if err != nil {
		t.Fatalf("%s: %s is no 2020-12 schema: %v", e.ID(), d.Schema, err)
	}
}

func FuzzSchema(f *testing.F) {
	for _, c := range repairs {
		f.Add(c.given, c.valid)
	}
	f.Fuzz(func(t *testing.T, schema, arguments string) {
		c := mustBuild(t, catalog.NewBuilder().Import("", rawTool("t", schema)))
		if c.Len()+len(c.Skipped()) != 1 {
			t.Fatal("the tool is neither loaded nor reported")
		}
		for e := range c.All() {
			checkPortable(t, e)
			if e.Validate([]byte(arguments)) == nil && !json.Valid([]byte(arguments)) {
				t.Fatalf("%q passed", arguments)
			}
		}
	})
}
