package integration_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/getkin/kin-openapi/openapi2"
	"github.com/getkin/kin-openapi/openapi2conv"
	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/catalog/openapi"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/selector"
)

// These variables hold the paths of real documents, and of Stripe's mock server. .ci/install says where each comes from.
const (
	githubVariable     = "TOOLCRIB_GITHUB_OPENAPI"
	dockerVariable     = "TOOLCRIB_DOCKER_SWAGGER"
	kubernetesVariable = "TOOLCRIB_KUBERNETES_SWAGGER"
	twilioVariable     = "TOOLCRIB_TWILIO_OPENAPI"
	stripeVariable     = "TOOLCRIB_STRIPE_OPENAPI"
	stripeMockVariable = "TOOLCRIB_STRIPE_MOCK"
)

func pathIn(tb testing.TB, variable string) string {
	tb.Helper()
	path := os.Getenv(variable)
	if path == "" {
		tb.Skip("set " + variable + " to run this test")
	}
	return path
}

// An apiRequest is one request as an API saw it.
type apiRequest struct {
	*http.Request
	body string
}

// A recordingAPI is a local server that keeps the last request that it got.
type recordingAPI struct {
	*httptest.Server
	last   atomic.Pointer[apiRequest]
	answer atomic.Pointer[apiReply]
}

type apiReply struct {
	status int
	body   string
}

func newRecordingAPI(t *testing.T) *recordingAPI {
	t.Helper()
	s := new(recordingAPI)
	s.reply(http.StatusOK, "{}")
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.last.Store(&apiRequest{r, string(testkit.Must(io.ReadAll(r.Body)))})
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(s.answer.Load().status)
		_, _ = io.WriteString(w, s.answer.Load().body)
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *recordingAPI) reply(status int, body string) { s.answer.Store(&apiReply{status, body}) }

func (s *recordingAPI) take(t *testing.T) apiRequest {
	t.Helper()
	r := s.last.Swap(nil)
	if r == nil {
		t.Fatal("no request arrived")
	}
	return *r
}

func TestOpenAPISpotify(t *testing.T) {
	path := filepath.Join(testkit.Shared(t), "data/openapi/spotify/openapi.json")
	// The document quotes its booleans and numbers, which the validator's loader refuses.
	quoted := regexp.MustCompile(`("(?:required|explode|nullable|deprecated|additionalProperties|default|minimum|maximum|m..Items)": )"(true|false|-?[0-9.]+)"`)
	repaired := quoted.ReplaceAll(testkit.Must(os.ReadFile(path)), []byte("$1$2"))
	checkEveryOperation(t, path, testkit.Must(openapi3.NewLoader().LoadFromData(repaired)))
}

func TestOpenAPIGitHub(t *testing.T) {
	path := pathIn(t, githubVariable)
	checkEveryOperation(t, path, testkit.Must(openapi3.NewLoader().LoadFromFile(path)))
}

func TestOpenAPIDocker(t *testing.T) {
	path := pathIn(t, dockerVariable)
	// The validator reads Swagger only as JSON, whose keys must be strings.
	quoted := regexp.MustCompile(`(?m)^( +)(\d+):`).ReplaceAll(testkit.Must(os.ReadFile(path)), []byte(`$1"$2":`))
	var tree map[string]any
	var swagger openapi2.T
	if err := cmp.Or(yaml.Unmarshal(quoted, &tree), json.Unmarshal([]byte(plain.JSON(tree)), &swagger)); err != nil {
		t.Fatal(err)
	}
	checkEveryOperation(t, path, testkit.Must(openapi2conv.ToV3(&swagger)))
}

// checkEveryOperation calls each tool with its required arguments and then with
// all of them. kin-openapi, which has read the document by itself, checks each request.
func checkEveryOperation(t *testing.T, path string, reference *openapi3.T) {
	t.Helper()
	s := newRecordingAPI(t)
	routes := map[string]*routers.Route{}
	c := testkit.Must(openapi.Load("api", path, &openapi.Options{BaseURL: s.URL + "/base", Edit: func(method, path string, tool *catalog.Tool) bool {
		for argument := range tool.Supplied {
			tool.Supplied[argument] = catalog.Constant("a credential")
		}
		item := reference.Paths.Value(path)
		routes[tool.Name] = &routers.Route{Spec: reference, Path: path, PathItem: item, Method: method, Operation: item.GetOperation(method)}
		return true
	}}))
	operations := 0
	for _, item := range reference.Paths.Map() {
		operations += len(item.Operations())
	}
	if c.Len() != operations {
		t.Errorf("%d tools of %d operations; skipped %v", c.Len(), operations, c.Skipped())
	}

	checked, cut, largest := 0, 0, 0
	var uncalled []string
	for e := range c.All() {
		shown := e.Definition().Schema
		if largest = max(largest, len(shown)); strings.Contains(shown, "not shown") {
			cut++
		}
		before := checked
		for _, everything := range []bool{false, true} {
			arguments := []byte(sampleValue(gjson.Parse(shown), everything))
			if e.Validate(arguments) != nil {
				continue // The sampler does not solve patterns or choices that exclude each other.
			}
			testkit.Must(e.Call(t.Context(), arguments))
			checked++
			if err := validateRequest(t, s.take(t), routes[e.Name()]); err != nil {
				t.Errorf("%s with %.300s: %.300s", e.ID(), arguments, err)
			}
		}
		if checked == before {
			uncalled = append(uncalled, e.Name())
		}
	}
	t.Logf("%d tools, %d requests checked, %d schemas with fields cut, the largest of %d bytes; not called: %v", c.Len(), checked, cut, largest, uncalled)
	if len(uncalled) > c.Len()/50 {
		t.Errorf("%d tools were not called", len(uncalled))
	}
}

func validateRequest(t *testing.T, r apiRequest, route *routers.Route) error {
	t.Helper()
	variable := regexp.MustCompile(`\\\{([^}]+)\\\}`)
	template := regexp.QuoteMeta(route.Path)
	match := regexp.MustCompile("^/base" + variable.ReplaceAllString(template, "([^/]+)") + "$").FindStringSubmatch(r.URL.EscapedPath())
	if match == nil || r.Method != route.Method {
		return fmt.Errorf("%s %s is not %s %s", r.Method, r.URL, route.Method, route.Path)
	}
	inPath := map[string]string{}
	for i, name := range variable.FindAllStringSubmatch(template, -1) {
		inPath[name[1]] = testkit.Must(url.PathUnescape(match[i+1]))
	}
	request := r.Clone(t.Context())
	request.Body = io.NopCloser(strings.NewReader(r.body))
	// Credentials are the app's to add, and Docker declares them as required headers.
	request.Header.Set("X-Registry-Auth", "e30=")
	contentType := request.Header.Get("Content-Type")
	return openapi3filter.ValidateRequest(t.Context(), &openapi3filter.RequestValidationInput{
		Request: request, PathParams: inPath, Route: route,
		Options: &openapi3filter.Options{
			AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, SkipSettingDefaults: true,
			ExcludeRequestBody: contentType != "" && openapi3filter.RegisteredBodyDecoder(contentType) == nil,
		},
	})
}

// anyText is the sample of a string that has no rules.
const anyText = `"é /&?=#"`

var samplesByFormat = map[string]string{
	"date-time": "2026-01-02T03:04:05Z", "date": "2026-01-02", "uri": "https://example.com/a", "email": "a@example.com", "byte": "AAE=",
}

// sampleValue returns a value for a schema, as a model that reads the schema might write it.
func sampleValue(schema gjson.Result, everything bool) string {
	o := schema.Map()
	if branch := schema.Get("[oneOf,anyOf].@flatten").Array(); len(branch) > 0 {
		// The validator reads a query's value as a list if the schema allows one.
		if len(branch) > 1 && (branch[0].Get("type").Str == "null" || branch[1].Get("type").Str == "array") {
			branch = branch[1:]
		}
		chosen := branch[0].Map()
		delete(o, "oneOf")
		delete(o, "anyOf")
		maps.Copy(o, chosen)
		merged := map[string]json.RawMessage{"required": []byte(plain.JSON(gjson.Parse("[" + schema.Raw + "," + branch[0].Raw + "]").Get("#.required|@flatten").Value()))}
		for key, value := range o {
			if key != "required" {
				merged[key] = []byte(value.Raw)
			}
		}
		return sampleValue(gjson.Parse(plain.JSON(merged)), everything)
	}
	if o["enum"].Exists() {
		return o["enum"].Get("0").Raw
	}
	kind := "string"
	if types := o["type"].Array(); len(types) > 0 {
		kind = types[0].Str
	} else if o["properties"].Exists() {
		kind = "object"
	}
	switch kind {
	case "object":
		members := map[string]json.RawMessage{}
		for _, name := range o["required"].Array() {
			members[name.Str] = []byte(`"a"`)
		}
		for name, property := range o["properties"].ForEach {
			if everything || members[name.Str] != nil {
				members[name.Str] = []byte(sampleValue(property, everything))
			}
		}
		return plain.JSON(members)
	case "array":
		return "[" + strings.Join(slices.Repeat([]string{sampleValue(o["items"], everything)}, max(1, int(o["minItems"].Int()))), ",") + "]"
	case "integer", "number":
		return fmt.Sprint(max(1, o["minimum"].Int()))
	case "boolean":
		return "true"
	}
	if text, known := samplesByFormat[o["format"].Str]; known {
		return plain.JSON(text)
	}
	if o["pattern"].Exists() || o["minLength"].Exists() {
		return plain.JSON(strings.Repeat("a", max(1, int(o["minLength"].Int()))))
	}
	return anyText
}

func BenchmarkOpenAPILoadAndIndex(b *testing.B) {
	for name, variable := range map[string]string{"GitHub": githubVariable, "Docker": dockerVariable, "Kubernetes": kubernetesVariable, "Stripe": stripeVariable} {
		b.Run(name, func(b *testing.B) {
			path := pathIn(b, variable)
			b.ReportAllocs()
			for b.Loop() {
				testkit.Must(selector.New(b.Context(), testkit.Must(openapi.Load("api", path, &openapi.Options{SearchOnly: true})), nil))
			}
		})
	}
}
