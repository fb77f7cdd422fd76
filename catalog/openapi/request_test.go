package openapi_test

import (
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/catalog/openapi"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

func TestParameterStyles(t *testing.T) {
	s := newServer(t, nil)
	values := []string{`"a b"`, `["x","y,z"]`, `{"k":1,"m":true}`}
	for declaration, want := range map[string][3]string{
		"in: path":                                   {"/p/a%20b", "/p/x,y%2Cz", "/p/k,1,m,true"},
		"in: path, explode: true":                    {"/p/a%20b", "/p/x,y%2Cz", "/p/k=1,m=true"},
		"in: path, style: label":                     {"/p/.a%20b", "/p/.x,y%2Cz", "/p/.k,1,m,true"},
		"in: path, style: label, explode: true":      {"/p/.a%20b", "/p/.x.y%2Cz", "/p/.k=1.m=true"},
		"in: path, style: matrix":                    {"/p/;v=a%20b", "/p/;v=x,y%2Cz", "/p/;v=k,1,m,true"},
		"in: path, style: matrix, explode: true":     {"/p/;v=a%20b", "/p/;v=x;v=y%2Cz", "/p/;k=1;m=true"},
		"in: query":                                  {"/p?v=a%20b", "/p?v=x&v=y%2Cz", "/p?k=1&m=true"},
		"in: query, explode: 'false'":                {"/p?v=a%20b", "/p?v=x,y%2Cz", "/p?v=k,1,m,true"},
		"in: query, allowReserved: true":             {"/p?v=a%20b", "/p?v=x&v=y,z", "/p?k=1&m=true"},
		"in: query, style: spaceDelimited":           {"/p?v=a%20b", "/p?v=x%20y%2Cz", "/p?v=k%201%20m%20true"},
		"in: query, style: pipeDelimited":            {"/p?v=a%20b", "/p?v=x%7Cy%2Cz", "/p?v=k%7C1%7Cm%7Ctrue"},
		"in: query, style: deepObject":               {"/p?v=a%20b", "/p?v%5B0%5D=x&v%5B1%5D=y%2Cz", "/p?v%5Bk%5D=1&v%5Bm%5D=true"},
		"in: query, content: {application/json: {}}": {"/p?v=%22a%20b%22", "/p?v=%5B%22x%22%2C%22y%2Cz%22%5D", "/p?v=%7B%22k%22%3A1%2C%22m%22%3Atrue%7D"},
		"in: header":                                 {"/p a b", "/p x,y,z", "/p k,1,m,true"},
		"in: cookie, explode: false":                 {"/p v=a%20b", "/p v=x,y%2Cz", "/p v=k,1,m,true"},
	} {
		route := "get /p"
		if strings.Contains(declaration, "path") {
			route += "/{v}"
		}
		for i, value := range values {
			r := s.send(t, oneOperation(v3, route, "parameters: [{name: v, schema: {}, "+declaration+"}]"), `{"v":`+value+`}`)
			testkit.Equal(t, strings.TrimSpace(r.RequestURI+" "+r.Header.Get("V")+r.Header.Get("Cookie")), want[i], declaration+" with "+value)
		}
	}
}

func TestSwaggerCollectionFormats(t *testing.T) {
	s := newServer(t, nil)
	for format, want := range map[string]string{"null": "v=1,2", "csv": "v=1,2", "ssv": "v=1%202", "tsv": "v=1%092", "pipes": "v=1%7C2", "multi": "v=1&v=2"} {
		parameters := "parameters: [{name: v, in: %s, type: array, items: {type: integer}, collectionFormat: " + format + "}]"
		testkit.Equal(t, s.send(t, oneOperation(v2, "get /p", fmt.Sprintf(parameters, "query")), `{"v":[1,2]}`).URL.RawQuery, want,
			format+" in a query")
		testkit.Equal(t, s.send(t, oneOperation(v2, "post /p", fmt.Sprintf(parameters, "formData")), `{"v":[1,2]}`).body, want,
			format+" in a form")
	}
}

func TestNumbersKeepTheirValue(t *testing.T) {
	s := newServer(t, nil)
	document := oneOperation(v3, "get /p", "parameters: [{name: v, in: query, schema: {type: number, nullable: true}}]")
	for value, want := range map[string]string{"9007199254740993": "v=9007199254740993", "5.0": "v=5", "1e3": "v=1000", "0.25": "v=0.25", "null": ""} {
		testkit.Equal(t, s.send(t, document, `{"v":`+value+`}`).URL.RawQuery, want, value)
	}
}

func TestBodies(t *testing.T) {
	s := newServer(t, nil)
	const pet = "{schema: {type: object, required: [name], properties: {name: {type: string}, id: {type: integer}}}}"
	const optional = "{schema: {properties: {name: {type: string, nullable: true}}}}"
	for _, test := range []struct{ body, arguments, want string }{
		{"required: true, content: {application/xml: " + pet + ", application/json: " + pet + "}",
			`{"name":"<é>","id":9007199254740993}`, `application/json {"name":"<é>","id":9007199254740993}`},
		{"content: {application/json: " + pet + "}", `{"body":{"name":"a"}}`, `application/json {"name":"a"}`},
		{"content: {application/json: " + pet + "}", `{}`, " "},
		{"content: {application/merge-patch+json: " + optional + "}", `{"name":null}`, `application/merge-patch+json {"name":null}`},
		{"content: {application/json: " + optional + "}", `{}`, " "},
		{"required: true, content: {'*/*': " + optional + "}", `{}`, "application/json {}"},
		{"content: {application/json: {schema: {type: array}}}", `{"body":[1, 2]}`, "application/json [1,2]"},
		{"content: {text/markdown: {schema: {type: string}}}", `{"body":"# Hi"}`, "text/markdown # Hi"},
		{"content: {application/octet-stream: {}}", `{"body":"data:image/png;base64,AAE="}`, "application/octet-stream \x00\x01"},
		{"content: {'image/*': {schema: {type: string, format: binary}}}", `{"body":"data:image/png;base64,AAE="}`, "image/png \x00\x01"},
		{"content: {image/jpeg: {schema: {type: string, format: byte}}}", `{"body":"AAE="}`, "image/jpeg AAE="},
		{"content: {image/png: {}, image/jpeg: {}}", `{"body":"data:image/jpeg;base64,AAE="}`, "image/jpeg \x00\x01"},
		{"content: {application/octet-stream: {schema: {type: object}}}", `{"body":"data:;base64,AAE="}`, "application/octet-stream \x00\x01"},
		{"required: true, content: {message/rfc822: " + pet + "}", `{"name":"a"}`, `application/json {"name":"a"}`},
		{"required: true, content: {application/yaml: " + pet + "}", `{"name":"a"}`, `application/yaml {"name":"a"}`},
		{"required: true, content: {application/json-patch+json: " + pet + ", application/json: " + pet + "}", `{"name":"a"}`, `application/json {"name":"a"}`},
		{"content: {application/x-www-form-urlencoded: " + optional + "}", `{}`, "application/x-www-form-urlencoded "},
		{"content: {application/x-www-form-urlencoded: {schema: {properties: {a: {}}}, encoding: {a: {style: deepObject}}}}", `{"a":[]}`, "application/x-www-form-urlencoded a="},
		{"content: {application/x-www-form-urlencoded: {schema: {properties: {a: {}, b: {}, c: {}, d: {}}}, encoding: {c: {style: deepObject}}}}",
			`{"a":"x&y=z","b":[1,2],"c":{"k":[{"m":1}]},"d":{"k":1}}`,
			"application/x-www-form-urlencoded a=x%26y%3Dz&b=1&b=2&c%5Bk%5D%5B0%5D%5Bm%5D=1&d=%7B%22k%22%3A1%7D"},
	} {
		r := s.send(t, oneOperation(v3, "post /p", "requestBody: {"+test.body+"}"), test.arguments)
		testkit.Equal(t, r.Header.Get("Content-Type")+" "+r.body, test.want, test.body)
	}
}

func TestMultipartForms(t *testing.T) {
	s := newServer(t, nil)
	const file = `"file":"data:text/csv;name=\"../a.csv\";base64,YSxi"`
	for _, test := range []struct {
		document, arguments string
		want                []string
	}{
		{
			oneOperation(v3, "post /p", "requestBody: {content: {multipart/form-data: {schema: {properties: "+
				"{file: {type: string, format: binary}, more: {type: array, items: {format: binary}}, tags: {}, meta: {}}}}}}"),
			`{` + file + `,"more":["/etc/hosts"],"tags":["x",2],"meta":{"k":1}}`,
			[]string{"file|a.csv|text/csv|a,b", "more|more|application/octet-stream|/etc/hosts", "tags|||x", "tags|||2", `meta||application/json|{"k":1}`},
		},
		{
			oneOperation(v31, "post /p", "requestBody: {content: {multipart/form-data: {encoding: {photo: {contentType: 'image/png, image/jpeg'}}, schema: {properties: "+
				"{file: {anyOf: [{items: {contentMediaType: application/octet-stream}}, {type: 'null'}]}, photo: {}, any: {}, link: {type: string}}}}}}"),
			`{"file":["text"],"photo":"data:image/jpeg;base64,YQ==","any":"data:text/csv;base64,YQ==","link":"data:;base64,YQ=="}`,
			[]string{"file|file|application/octet-stream|text", "photo|photo|image/jpeg|a", "any|any|text/csv|a", "link|||data:;base64,YQ=="},
		},
		{
			oneOperation(v3, "post /p", "requestBody: {content: {multipart/form-data: {schema: {type: string, format: binary}}}}"),
			`{` + file + `}`, []string{"file|a.csv|text/csv|a,b"},
		},
		{
			oneOperation(v2, "post /p", "parameters: [{name: file, in: formData, type: file}, {name: tags, in: formData, type: array}]"),
			`{` + file + `,"tags":["x y",2]}`,
			[]string{"file|a.csv|text/csv|a,b", "tags|||x y,2"},
		},
	} {
		r := s.send(t, test.document, test.arguments)
		_, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
		var got []string
		for parts := multipart.NewReader(strings.NewReader(r.body), parameters["boundary"]); ; {
			part, err := parts.NextPart()
			if err != nil {
				break
			}
			data, _ := io.ReadAll(part)
			got = append(got, strings.Join([]string{part.FormName(), part.FileName(), part.Header.Get("Content-Type"), string(data)}, "|"))
		}
		testkit.Equal(t, got, test.want, "parts")
	}
}

func TestAFileIsNeverGivenAnotherType(t *testing.T) {
	s := newServer(t, nil)
	c := parse(t, oneOperation(v3, "put /p", "requestBody: {content: {image/png: {}}}"), &openapi.Options{BaseURL: s.URL})
	_, err := call(t, lookup(t, c, "op"), `{"body":"data:image/jpeg;base64,AAE="}`)
	testkit.Contains(t, err, "must be one of: image/png")
}

func TestAPatchIsLabelledByItsForm(t *testing.T) {
	s := newServer(t, nil)
	document := oneOperation(v2, "patch /p",
		"consumes: [application/json-patch+json, application/merge-patch+json], parameters: [{in: body, required: true, schema: {type: object}}]")
	for body, want := range map[string]string{`{"a":1}`: "application/merge-patch+json", `[{"op":"remove","path":"/a"}]`: "application/json-patch+json"} {
		r := s.send(t, document, `{"body":`+body+`}`)
		testkit.Equal(t, r.Header.Get("Content-Type")+r.body, want+body)
	}
}

func TestQueriesAsServersReadThem(t *testing.T) {
	s := newServer(t, nil)
	document := oneOperation(v3, "get /p", "parameters: [{name: paging, in: query}, {name: q, in: query, allowReserved: true}, "+
		"{name: Day, in: query, description: A day.}, {name: Day<, in: query, description: A day.}, {name: Day>, in: query, description: A day.}]")
	for arguments, want := range map[string]string{
		`{"paging":{"page":0,"sort":["a,asc","b"]}}`: "page=0&sort=a%2Casc&sort=b",
		`{"q":"a%2Fb/50%"}`:                          "q=a%2Fb/50%25",
		`{"Day_lt":2,"Day_gt":1}`:                    "Day%3C=2&Day%3E=1",
	} {
		testkit.Equal(t, s.send(t, document, arguments).URL.RawQuery, want)
	}
	testkit.Contains(t, lookup(t, parse(t, document, searchOnly), "op").Definition().Schema, `\"Day<\" in the query. A day.`)
}

func TestAnArgumentThatLostASignKeepsItsNameInItsDescription(t *testing.T) {
	document := oneOperation(v3, "get /p", "parameters: [{name: 'a~', in: query, description: D}, {name: 名, in: query, description: D}]")
	testkit.Contains(t, lookup(t, parse(t, document, &openapi.Options{SearchOnly: true}), "op").Definition().Schema, `\"a~\" in the query`, `\"名\" in the query`)
}

func TestKeysWithAForeignPatternAreLeftToTheServer(t *testing.T) {
	const labels = `{type: object, additionalProperties: false, patternProperties: {'\p{Print}+': {type: string}}}`
	document := oneOperation(v31, "post /p", "requestBody: {required: true, content: {application/json: {schema: "+labels+"}}}")
	testkit.Equal(t, newServer(t, nil).send(t, document, `{"body":{"a":"b"}}`).body, `{"a":"b"}`)
}

func TestADataURLNeedNotBeInBase64(t *testing.T) {
	document := oneOperation(v3, "put /p", "requestBody: {content: {'*/*': {schema: {type: string, format: binary}}}}")
	for given, want := range map[string]string{"data:text/csv,a%20b,c": "text/csv a b,c", "data: an event, as text": "text/plain data: an event, as text"} {
		r := newServer(t, nil).send(t, document, `{"body":"`+given+`"}`)
		testkit.Equal(t, r.Header.Get("Content-Type")+" "+r.body, want)
	}
}

func TestWhatAWriteActsOnIsNeverLeftToADefault(t *testing.T) {
	for _, route := range []string{"delete /p/{id}/", "post /p/{id}:cancel", "delete /p/{id}.json"} {
		c := parse(t, oneOperation(v2, route, "parameters: [{name: id, in: path, default: 1}]"), &openapi.Options{SearchOnly: true})
		testkit.Contains(t, lookup(t, c, "op").Validate([]byte("{}")), "id")
	}
}

func TestDefaultsThatAServerNeedsAreSent(t *testing.T) {
	s := newServer(t, nil)
	document := oneOperation(v2, "post /{user}/{id}", `parameters: [{name: user, in: path, default: me}, {name: id, in: path, default: 1},
  {name: v, in: query, required: true, default: 2}, {name: page, in: query, default: 1}, {name: Version, in: header, default: new},
  {name: grant, in: formData, required: true, default: code}]`)
	for arguments, want := range map[string]string{
		`{"id":7}`: "/me/7?v=2 new grant=code",
		`{"id":7,"user":"ann","v":3,"Version":"old","grant":"key"}`: "/ann/7?v=3 old grant=key",
	} {
		r := s.send(t, document, arguments)
		testkit.Equal(t, r.RequestURI+" "+r.Header.Get("Version")+" "+r.body, want)
	}
	testkit.Contains(t, lookup(t, parse(t, document, searchOnly), "op").Validate([]byte("{}")), "missing property 'id'")
}

func TestClashingNamesReachTheirOwnPlaces(t *testing.T) {
	r := newServer(t, nil).send(t, oneOperation(v3, "put /p/{id}",
		"parameters: [{name: id, in: query}, {name: id, in: header}, {name: id, in: path}, {name: 'page[size]', in: query}, {name: $top, in: query}], "+
			"requestBody: {content: {application/json: {schema: {properties: {id: {}}}}}}"),
		`{"id":1,"query_id":2,"header_id":3,"body_id":4,"page_size":5,"top":6}`)
	testkit.Equal(t, r.RequestURI+" "+r.Header.Get("Id")+" "+r.body, `/p/1?id=2&page%5Bsize%5D=5&%24top=6 3 {"id":4}`, "request")
}

func TestArgumentsStayInTheirPlace(t *testing.T) {
	s := newServer(t, nil)
	document := oneOperation(v3, "get /files/{name}/info",
		"parameters: [{name: q, in: query, allowReserved: true}, {name: filter, in: query}, {name: X-Note, in: header}]")
	for name, want := range map[string]string{
		"a/b": "a%2Fb", "a?b#c": "a%3Fb%23c", "//other.invalid": "%2F%2Fother.invalid", "x:delete": "x%3Adelete", "a..b": "a..b", "50%": "50%25",
	} {
		testkit.Equal(t, s.send(t, document, fmt.Sprintf(`{"name":%q,"q":"1&b=2#"}`, name)).RequestURI, "/files/"+want+"/info?q=1%26b%3D2%23",
			name)
	}
	tool := lookup(t, parse(t, document, &openapi.Options{BaseURL: s.URL + "?tenant=7"}), "op")
	for _, arguments := range []string{
		`{"name":""}`, `{"name":"."}`, `{"name":".."}`, `{"name":"/"}`, `{"name":"a/../../b"}`, `{"name":"..\\b"}`, `{"name":"%2e%2e"}`, `{"name":"..;x"}`,
		`{"name":"a","X-Note":"x\r\nAdmin: 1"}`,
		`{"name":"a","filter":{"tenant":8}}`, `{"name":"a","filter":{"q":1}}`, `{"name":"a","filter":{"api_key":1}}`, `{"name":"a","filter":{"_method":"DELETE"}}`,
	} {
		if _, err := call(t, tool, arguments); !errors.As(err, new(*catalog.ToolError)) || len(s.take()) > 0 {
			t.Errorf("%s was sent, with the error %v", arguments, err)
		}
	}
}

func TestAnArgumentCannotGrowWithoutBound(t *testing.T) {
	document := oneOperation(v3, "get /p", "parameters: [{name: v, in: query, style: deepObject}]")
	tool := lookup(t, parse(t, document, &openapi.Options{BaseURL: newServer(t, nil).URL}), "op")
	_, err := call(t, tool, `{"v":{"`+strings.Repeat("k", 100_000)+`":[`+strings.Repeat("1,", 1000)+`1]}}`)
	testkit.Contains(t, fmt.Sprint(err), "larger than the limit of 16 MiB")
}

func TestBaseURLs(t *testing.T) {
	s := newServer(t, nil)
	host := strings.TrimPrefix(s.URL, "http://")
	for _, test := range []struct{ head, base, want string }{
		{v3 + "\nservers: [{url: 'http://{host}/{v}/', variables: {host: {default: '" + host + "'}, v: {default: 2}}}]", "", "/2/p?fixed"},
		{v3 + "\nservers: [{url: 'https://api.invalid/v1'}]", s.URL, "/p?fixed"},
		{v3 + "\nservers: [{url: /v1}]", s.URL, "/v1/p?fixed"},
		{v3 + "\nservers: [{url: /v1}]", s.URL + "/v2/?key=k", "/v2/p?key=k&fixed"},
		{v2 + "\nhost: '" + host + "'\nschemes: [http]\nbasePath: /v1", "", "/v1/p?fixed"},
	} {
		c := parse(t, oneOperation(test.head, "get /p?fixed#variant", ""), &openapi.Options{BaseURL: test.base})
		if _, err := call(t, lookup(t, c, "op"), "{}"); err != nil {
			t.Fatal(err)
		}
		testkit.Equal(t, s.take()[0].RequestURI, test.want, test.head)
	}
	if _, err := openapi.Parse("api", []byte(oneOperation(v3, "get /p", "")), nil); !errors.Is(err, openapi.ErrNoBaseURL) {
		t.Errorf("without a server: %v", err)
	}
}
