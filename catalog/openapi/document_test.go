package openapi_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/catalog/openapi"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

var searchOnly = &openapi.Options{SearchOnly: true}

const shop = v3 + `
info: {title: Pet shop}
paths:
  /pets:
    get: {operationId: list, summary: List pets, description: 'See [paging](https://example.com/paging).', tags: [Pets]}
    post: {operationId: same, deprecated: true}
  /pets/{id}:
    head: {}
    delete: {operationId: same}
`

func TestOperationsBecomeTools(t *testing.T) {
	c := parse(t, shop, searchOnly)
	var got []string
	for e := range c.All() {
		got = append(got, fmt.Sprintln(e.ID(), e.ReadOnly(), e.NeedsApproval(), e.Hints().Tags, e.Definition().Description))
	}
	testkit.Equal(t, got, []string{
		"api/head_pets_by_id true false [] HEAD /pets/{id}\n",
		"api/list true false [Pets] List pets. See paging.\n",
		"api/same_delete_pets_by_id false true [] DELETE /pets/{id}\n",
		"api/same_post_pets false true [] POST /pets This operation is deprecated.\n",
	}, "tools")
	testkit.Equal(t, c.Sources(nil), []catalog.Source{{Name: "api", Description: "Pet shop"}}, "sources")
}

func TestEditChangesAndDropsTools(t *testing.T) {
	c := parse(t, shop, &openapi.Options{SearchOnly: true, Edit: func(method, _ string, tool *catalog.Tool) bool {
		tool.NeedsApproval = true
		return method == http.MethodGet
	}})
	if c.Len() != 1 || !lookup(t, c, "list").NeedsApproval() {
		t.Errorf("%d tools", c.Len())
	}
}

func TestAFlawCostsOnlyItsOperation(t *testing.T) {
	s := newServer(t, nil)
	body := func(schema string) string {
		return "requestBody: {content: {application/json: {schema: " + schema + "}}}"
	}
	for members, want := range map[string]string{
		body("{$ref: '#/components/schemas/Gone'}"):   "points to nothing",
		body("{$ref: '" + s.URL + "/pet.json'}"):      "is never fetched",
		body("{properties: {a: {$ref: 'pet.yaml'}}}"): "is never fetched",
		body("{$ref: '#/components/schemas/Loop'}"):   "inherits from itself",
		body("{properties: {a: {type: strnig}}}"):     "unknown type",
		body("[1]"): "is not a schema",
		"parameters: [{$ref: '#/components/schemas/Loop'}]":                          "go round in a circle",
		"parameters: [{name: a, in: qurey}]":                                         `POST /bad: parameter "a": "qurey" is not a place`,
		"parameters: [{name: a, in: header, style: form}]":                           "cannot be used in the header",
		"parameters: [{name: 'a: b', in: header}]":                                   "does not allow this name",
		"requestBody: {content: {application/xml: {schema: {properties: {a: {}}}}}}": "cannot be written as",
	} {
		c := parse(t, v3+`
components: {schemas: {Loop: {$ref: '#/components/schemas/Loop'}}}
paths:
  /good: {get: {operationId: good, responses: {200: {$ref: '#/nowhere'}}}}
  /bad: {post: {operationId: bad, `+members+`}}`, searchOnly)
		lookup(t, c, "good")
		testkit.Equal(t, c.Len(), 1, "tools")
		testkit.Contains(t, fmt.Sprint(c.Skipped()), want)
	}
	testkit.Equal(t, len(s.take()), 0, "references fetched")
}

func TestBadDocumentsNameTheCause(t *testing.T) {
	aliases := v3 + "\na0: &a0 [x, x]\n"
	for i := range 40 {
		aliases += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for text, want := range map[string]string{
		"":                            "not an OpenAPI document",
		`{"tools": []}`:               "not an OpenAPI document",
		"{\n\"openapi\": ":            "document:2: invalid JSON",
		v3 + "\npaths:\n\t/a: {}":     "line 3",
		v3 + "\npaths: {}\npaths: {}": `line 3: the key "paths" appears twice`,
		shop + "---\n" + shop:         "a second YAML document",
		v3 + "\npaths: {}":            "no operations",
		"openapi: 4.0.0":              "not Swagger 2 or OpenAPI 3",
		v3 + "\na: &a [*a]":           "nested deeper than the limit",
		aliases:                       "aliases make the document larger",
		strings.Repeat("[", 400) + strings.Repeat("]", 400): "nested deeper than the limit",
	} {
		_, err := openapi.Parse("api", []byte(text), searchOnly)
		testkit.Contains(t, fmt.Sprint(err), want)
	}
}

// withBody returns a catalog with a tool whose body is the schema Body, among these schemas.
func withBody(tb testing.TB, version, schemas string, budget int) *catalog.Catalog {
	tb.Helper()
	document := oneOperation(version, "post /p", "requestBody: {required: true, content: {application/json: {schema: {$ref: '#/S/Body'}}}}")
	return parse(tb, document+"S: {"+schemas+"}", &openapi.Options{SearchOnly: true, SchemaBudget: budget})
}

func TestSchemasMeanWhatTheDocumentSays(t *testing.T) {
	for _, test := range []struct {
		version, schemas string
		valid, invalid   []string
	}{
		{v3, "Body: {properties: {a: {type: string, enum: [x], nullable: true}, b: {nullable: true, oneOf: [{type: string}]}}, required: [a, b]}",
			[]string{`{"a":null,"b":null}`, `{"a":"x","b":""}`}, []string{`{"a":"y","b":null}`, `{"a":null,"b":1}`}},
		{v3, "Body: {allOf: [{$ref: '#/S/Base'}, {required: [id, a], properties: {a: {maximum: 9}}}]}, Base: {properties: {id: {readOnly: true}, a: {type: integer, maximum: 5}}}",
			[]string{`{"a":5}`}, []string{`{}`, `{"a":6}`, `{"a":"x"}`, `{"a":1,"id":1}`}},
		{v3, "Body: {properties: {a: {type: integer, minimum: '0', exclusiveMinimum: 'true', maximum: 9007199254740993}, b: {type: string, enum: [1, 2024-01-02, 007, no]}}}",
			[]string{`{"a":9007199254740993}`, `{"b":"1"}`, `{"b":"2024-01-02"}`, `{"b":"007"}`, `{"b":"no"}`}, []string{`{"a":0}`, `{"a":9007199254740994}`, `{"b":1}`}},
		{v3, "Body: {properties: {name: {type: string}, children: {type: array, items: {$ref: '#/S/Body'}}}, required: [name]}",
			[]string{`{"name":"a","children":[{"name":"b","children":[{"name":"c"}]}]}`}, []string{`{"name":"a","children":[{"name":"b","children":[{"name":1}]}]}`}},
		{v3, "Body: {oneOf: [{$ref: '#/S/Cat'}], discriminator: {propertyName: kind}, required: [kind]}, Cat: {allOf: [{$ref: '#/S/Body'}, {required: [lives]}]}",
			[]string{`{"body":{"kind":"Cat","lives":9}}`}, []string{`{"body":{"kind":"Cat"}}`}},
		{v3, "Base: &base {type: object, properties: {a: {type: string}}}, Body: {<<: *base, additionalProperties: {type: integer}}",
			[]string{`{"body":{"a":"x","more":1}}`}, []string{`{"body":{"more":"x"}}`, `{"body":{"a":1}}`}},
		{v3, "Body: {properties: {a: {minimum: 5, allOf: [{minimum: 0, exclusiveMinimum: true}]}}}", []string{`{"a":5}`}, []string{`{"a":4}`}},
		{v3, `Body: {properties: {a: {pattern: '\p{Print}+'}, b: {pattern: '/^b$/'}, c: {pattern: '^c$'}, port: {type: string, format: int-or-string}}}`,
			[]string{`{"a":"x","b":"b","c":"c","port":8080}`, `{"port":"http"}`}, []string{`{"c":"x"}`, `{"port":true}`}},
		{v31, "Body: {$ref: '#card'}, Card: {$anchor: card, properties: {a: {type: integer}}}", []string{`{"a":1}`}, []string{`{"a":"x"}`}},
		{v3, "Body: {oneOf: [{$ref: '#/S/Card'}, {$ref: '#/S/Bank'}, {$ref: '#/S/Cash'}], discriminator: {propertyName: kind, mapping: {cc: '#/S/Card'}}}, " +
			"Card: {required: [number]}, Bank: {required: [iban]}, Cash: {properties: {kind: {enum: [notes]}}}",
			[]string{`{"body":{"kind":"cc","number":1}}`, `{"body":{"kind":"Bank","iban":1}}`, `{"body":{"kind":"notes"}}`},
			[]string{`{"body":{"kind":"Card","number":1}}`, `{"body":{"kind":"cc","iban":1}}`, `{"body":{"number":1}}`}},
		{v3, "Body: {properties: {a: {minimum: .5}}}", []string{`{"a":0.5}`}, []string{`{"a":0.4}`}},
		{v31, "Body: {allOf: [{if: {required: [a]}, then: {required: [b]}}, {if: {required: [c]}, else: {required: [d]}}]}",
			[]string{`{"body":{"c":1}}`, `{"body":{"a":1,"b":1,"d":1}}`}, []string{`{"body":{"a":1,"b":1}}`, `{"body":{"a":1,"c":1}}`}},
		{v31, "Body: {properties: {a: {$ref: '#/S/A', maxLength: 1}, b: {const: 1}, c: {prefixItems: [{type: string}], items: false}}, required: [a]}, A: {type: [string, 'null']}",
			[]string{`{"a":null,"b":1,"c":["x"]}`}, []string{`{"a":"xx"}`, `{"a":"","b":2}`, `{"a":"","c":["x",1]}`}},
	} {
		// Whatever the model is shown, the same arguments pass.
		for _, budget := range []int{0, 1} {
			tool := lookup(t, withBody(t, test.version, test.schemas, budget), "op")
			for _, arguments := range test.valid {
				if err := tool.Validate(json.RawMessage(arguments)); err != nil {
					t.Errorf("%s refuses %s: %v", test.schemas, arguments, err)
				}
			}
			for _, arguments := range test.invalid {
				if tool.Validate(json.RawMessage(arguments)) == nil {
					t.Errorf("%s takes %s", test.schemas, arguments)
				}
			}
		}
	}
}

func TestALargeSchemaIsCutForTheModelAndCheckedInFull(t *testing.T) {
	// Written out, this schema would have 2 to the power of 30 properties.
	schemas := "Body: {$ref: '#/S/L0'}, L30: {type: integer}"
	for i := range 30 {
		schemas += fmt.Sprintf(", L%d: {type: object, properties: {a: {$ref: '#/S/L%d'}, b: {$ref: '#/S/L%[2]d'}}}", i, i+1)
	}
	c := withBody(t, v3, schemas, 2000)
	var file bytes.Buffer
	if err := c.Export(&file); err != nil {
		t.Fatal(err)
	}
	again, err := catalog.NewBuilder().ImportJSON(file.Bytes(), nil).Build()
	if err != nil {
		t.Fatal(err)
	}
	nested := func(leaf string) []byte { return []byte(strings.Repeat(`{"a":`, 30) + leaf + strings.Repeat("}", 30)) }
	for _, e := range []*catalog.Entry{lookup(t, c, "op"), lookup(t, again, "op")} {
		shown := e.Definition().Schema
		testkit.Contains(t, shown, "not shown")
		if len(shown) > 2000 || e.Validate(nested("1")) != nil || e.Validate(nested(`"x"`)) == nil {
			t.Errorf("%d bytes are shown; an integer gives %v, and a string %v", len(shown), e.Validate(nested("1")), e.Validate(nested(`"x"`)))
		}
	}
}

func FuzzDocumentAndArguments(f *testing.F) {
	f.Add(shop, `{"id":"a"}`)
	f.Add(oneOperation(v2, "post /p/{a}", "parameters: [{name: f, in: formData, type: file}, {name: h, in: header}]"), `{"a":"..","f":"data:;base64,AA","h":[1]}`)
	f.Add(oneOperation(v31, "put /{a}.{b}", "requestBody: {content: {multipart/form-data: {schema: {$ref: '#/S'}}}}")+
		"S: {allOf: [{properties: {s: {items: {$ref: '#/S'}}}}]}", `{"a":1,"b":{"c":2},"s":[{}]}`)
	f.Fuzz(func(t *testing.T, document, arguments string) {
		client := &http.Client{Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
			if r.URL.Host != "127.0.0.1" || !strings.HasPrefix(r.URL.RequestURI(), "/base/") {
				t.Errorf("a request went to %s", r.URL)
			}
			return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
		})}
		c, _ := openapi.Parse("api", []byte(document), &openapi.Options{BaseURL: "http://127.0.0.1/base", Client: client})
		for e := range c.All() {
			if !json.Valid([]byte(e.Definition().Schema)) {
				t.Errorf("the schema %s is not JSON", e.Definition().Schema)
			}
			_, _ = e.Call(t.Context(), []byte(arguments))
		}
	})
}

func TestTheMethodsThatOpenAPI32Adds(t *testing.T) {
	s := newServer(t, nil)
	c := parse(t, `
openapi: 3.2.0
paths:
  /files/{id}:
    parameters: [{name: id, in: path, schema: {type: string}}]
    query: {}
    additionalOperations: {COPY: {}, GET: {}, NOT A METHOD: {}}
`, &openapi.Options{BaseURL: s.URL})
	for _, method := range []string{"COPY", "QUERY"} {
		e := lookup(t, c, strings.ToLower(method)+"_files_by_id")
		testkit.Equal(t, e.NeedsApproval(), true, "needs approval")
		if _, err := call(t, e, `{"id":"7"}`); err != nil {
			t.Fatal(err)
		}
		request := s.take()[0]
		testkit.Equal(t, request.Method+" "+request.URL.Path, method+" /files/7", "request")
	}
	testkit.Equal(t, c.Len(), 2, "tools")
	testkit.Contains(t, fmt.Sprint(c.Skipped()), `belongs under "get"`)
	testkit.Contains(t, fmt.Sprint(c.Skipped()), "does not allow this name for a method")
}

func TestABaseWithADiscriminatorTakesTheFieldsOfItsSubtypes(t *testing.T) {
	const schemas = `{Pet: {required: [kind], properties: {kind: {type: string}}, discriminator: %s},
  Dog: {allOf: [{$ref: '%[2]s/Pet'}, {required: [bark], properties: {bark: {type: string}}}]},
  Pup: {allOf: [{$ref: '%[2]s/Dog'}], properties: {weeks: {type: integer}, mother: {$ref: '%[2]s/Pet'}}}}`
	s := newServer(t, nil)
	for document, dog := range map[string]string{
		oneOperation(v2, "post /p", "parameters: [{in: body, required: true, schema: {$ref: '#/definitions/Pet'}}]") +
			"definitions: " + fmt.Sprintf(schemas, "kind", "#/definitions"): `"Dog"`,
		oneOperation(v3, "post /p", "requestBody: {required: true, content: {application/json: {schema: {$ref: '#/components/schemas/Pet'}}}}") +
			"components: {schemas: " + fmt.Sprintf(schemas, "{propertyName: kind, mapping: {hound: Dog}}", "#/components/schemas") + "}": `"hound"`,
	} {
		const pup = `{"kind":"Pup","bark":"yip","weeks":3,"mother":{"kind":%s,"bark":"woof"}}`
		testkit.Equal(t, s.send(t, document, fmt.Sprintf(pup, dog)).body, fmt.Sprintf(pup, dog))
		tool := lookup(t, parse(t, document, searchOnly), "op")
		testkit.Equal(t, gjson.Get(tool.Definition().Schema, "properties.bark.description").Str, "Required if kind is "+dog+` or "Pup", and only then.`)
		testkit.Contains(t, tool.Validate([]byte(`{"kind":"Cat"}`)), "must be one of")
	}
}

func TestADocumentInSeveralFiles(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"api/paths/empty.yaml": "",
		"outside.yaml":         "get: {}",
		"api/api.yaml":         v3 + "\npaths: {$ref: ./paths/all.yml}\ncomponents: {schemas: {$ref: 'the%20models.json'}}",
		"api/paths/all.yml": "/hives: {post: {$ref: '#/x-add'}}\n/up: {$ref: ../../outside.yaml}\n/empty: {$ref: empty.yaml}\n/gone: {$ref: gone.yaml}\n/env: {$ref: ../.env}\n" +
			"x-add: {operationId: add, requestBody: {required: true, content: {application/json: {schema: {$ref: '../api.yaml#/components/schemas/Hive'}}}}}",
		"api/the models.json": "\ufeff" + `{"Hive": {"properties": {"queen": {"oneOf": [{"$ref": "bees/queen.yaml"}],
			"discriminator": {"propertyName": "kind", "mapping": {"royal": "./bees/queen.yaml"}}}}}}`,
		"api/bees/queen.yaml": "properties: {age: {type: integer}, mother: {$ref: '#'}}",
	} {
		path := filepath.Join(dir, name)
		testkit.Check(t, os.MkdirAll(filepath.Dir(path), 0o700))
		testkit.Check(t, os.WriteFile(path, []byte(text), 0o600))
	}
	c := testkit.Must(openapi.Load("api", filepath.Join(dir, "api/api.yaml"), searchOnly))
	tool := lookup(t, c, "add")
	testkit.Check(t, tool.Validate([]byte(`{"queen":{"kind":"royal","mother":{"age":2}}}`)))
	testkit.Contains(t, tool.Validate([]byte(`{"queen":{"kind":"royal","mother":{"age":"old"}}}`)), "/queen/mother/age")
	testkit.Equal(t, c.Len(), 1, "tools")
	testkit.Contains(t, c.Skipped(), "outside the document's folder", "paths/gone.yaml", "an empty file", "not .json, .yaml or .yml")
}

func TestLinksAndReturnedFieldsAreSearchData(t *testing.T) {
	c := parse(t, v3+`
paths:
  /pets:
    get:
      operationId: pets/list
      responses:
        200:
          content: {application/json: {schema: {properties: {next: {}, data: {items: {properties: {age: {}, id: {}}}}}}}}
          links: {a: {operationId: show}, b: {operationRef: '#/paths/~1pets~1%7Bid%7D/delete'}, c: {operationId: gone}}
    post: {responses: {201: {links: {a: {operationId: show}}}}}
  /pets/{id}: {get: {operationId: show}, delete: {operationId: remove}}`, searchOnly)
	testkit.Equal(t, lookup(t, c, "pets/list").Returns(), []string{"data.id", "next", "data", "data.age"})
	for _, name := range []string{"show", "remove"} {
		testkit.Equal(t, lookup(t, c, name).Hints().Needs, []string{"api/pets/list"}, name)
	}
}
