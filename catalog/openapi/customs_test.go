package openapi_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/catalog/openapi"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

// These tests are about what documents write by custom, where the specification is silent or says otherwise.

func TestAnAddressIsWhatItsAuthorMeant(t *testing.T) {
	s := newServer(t, nil)
	for _, c := range []struct{ route, parameter, arguments, want string }{
		{"/{+v}/x", "name: v, in: path", `{"v":"a b/c?"}`, "/a%20b/c%3F/x"},
		{"/{v+}", "name: v+, in: path", `{"v":"a/b"}`, "/a/b"},
		{"/{v}", "name: v, in: path, allowReserved: true", `{"v":"a/b"}`, "/a/b"},
		{"/{v}", "name: v, in: path, schema: {pattern: 'shelves/[^/]+'}", `{"v":"shelves/b"}`, "/shelves/b"},
		{"/{v}", "name: v, in: path", `{"v":"a/b"}`, "/a%2Fb"},
		{"/p?q={v}&fixed=1&n={n}", "name: v, in: path, required: true", `{"q":"a&b"}`, "/p?fixed=1&q=a%26b"},
		{"/p", "name: v, in: query, schema: {type: array, items: {type: string}, enum: [a, b]}", `{"v":["b"]}`, "/p?v=b"},
	} {
		document := oneOperation(v3, "get "+c.route, "parameters: [{"+c.parameter+"}]")
		testkit.Equal(t, s.send(t, document, c.arguments).RequestURI, c.want, c.route, c.parameter)
	}
}

func TestAVariableThatIsOnlyPartOfAQuerysValueIsAFlaw(t *testing.T) {
	c := parse(t, oneOperation(v3, "get /p?fixed=1&file={v}.json", ""), &openapi.Options{SearchOnly: true})
	testkit.Contains(t, fmt.Sprint(c.Skipped()), "a brace in the path")
}

func TestAnArgumentOfSeveralSegmentsCannotClimb(t *testing.T) {
	s := newServer(t, nil)
	_, err := call(t, lookup(t, parse(t, oneOperation(v3, "get /files/{+v}", ""), &openapi.Options{BaseURL: s.URL}), "op"), `{"v":"a/../../admin"}`)
	if err == nil || len(s.take()) > 0 {
		t.Errorf("the call was sent, with the error %v", err)
	}
}

func TestTheDefaultOfAcceptIsSent(t *testing.T) {
	document := oneOperation(v2, "get /p", "produces: [application/json], parameters: [{name: Accept, in: header, type: string, default: application/vnd.v2+json}]")
	testkit.Equal(t, newServer(t, nil).send(t, document, "{}").Header.Get("Accept"), "application/vnd.v2+json")
}

func jsonBody(schema string) string {
	return oneOperation(v31, "post /p", "requestBody: {required: true, content: {application/json: {schema: "+schema+"}}}")
}

func TestAlternativesMayOverlapUnlessTheyChooseAmongProperties(t *testing.T) {
	s := newServer(t, nil)
	testkit.Equal(t, s.send(t, jsonBody("{oneOf: [{properties: {a: {}}}, {properties: {b: {}}}]}"), `{"body":{"a":1}}`).body, `{"a":1}`)
	exclusive := lookup(t, parse(t, jsonBody("{oneOf: [{required: [a]}, {required: [b]}]}"), &openapi.Options{BaseURL: s.URL}), "op")
	if exclusive.Validate([]byte(`{"body":{"a":1,"b":2}}`)) == nil {
		t.Error("both properties are taken")
	}
}

func TestACredentialThatIsNullableOrInAnAlternativeIsTheAppsToSupply(t *testing.T) {
	s := newServer(t, nil)
	for schema, arguments := range map[string]string{
		"{properties: {q: {}, api_key: {anyOf: [{type: string}, {type: 'null'}]}}}":                              `{"q":1}`,
		"{oneOf: [{required: [api_key], properties: {q: {}, api_key: {type: string}}}, {required: [other, q]}]}": `{"body":{"q":1}}`,
	} {
		c := parse(t, jsonBody(schema), &openapi.Options{BaseURL: s.URL})
		testkit.Lacks(t, lookup(t, c, "op").Definition().Schema, "api_key")
		c = testkit.Must(catalog.NewBuilder().Include(c).Supply("api", "api_key", catalog.Constant("k3y")).Build())
		testkit.Must(call(t, lookup(t, c, "op"), arguments))
		testkit.Equal(t, s.take()[0].body, `{"q":1,"api_key":"k3y"}`, schema)
	}
	list := jsonBody("{type: array, items: {properties: {api_key: {type: string}}}}")
	testkit.Equal(t, s.send(t, list, `{"body":[{}]}`).body, "[{}]")
}

func TestSubtypesAreFoundBesideTheirBaseInAnotherFile(t *testing.T) {
	folder := t.TempDir()
	for name, text := range map[string]string{
		"api.yaml":  jsonBody("{$ref: 'pets.yaml#/Pet'}"),
		"pets.yaml": "Pet: {properties: {kind: {type: string}}, discriminator: {propertyName: kind}}\nCat: {allOf: [{$ref: '#/Pet'}, {properties: {lives: {}}}]}",
	} {
		testkit.Check(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	c := testkit.Must(openapi.Load("api", filepath.Join(folder, "api.yaml"), &openapi.Options{SearchOnly: true}))
	testkit.Contains(t, lookup(t, c, "op").Definition().Schema, `"enum":["Pet","Cat"]`, `"lives"`)
}
