package integration_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/catalog/openapi"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/requesttools"
)

// asModel returns a function that makes one call as a model does, and gives what the model reads.
func asModel(t *testing.T, c *catalog.Catalog) func(tool, arguments string) string {
	t.Helper()
	testkit.Equal(t, fmt.Sprint(c.Skipped()), "[]", "operations that are no tools")
	var read string
	loop := binder.Loop{
		Tools:   requesttools.New(c, nil),
		Approve: func(context.Context, binder.Invocation) (bool, error) { return true, nil },
		OnEvent: func(_ context.Context, event binder.Event) {
			if ended, ok := event.(binder.CallEvent); ok {
				if read = ended.Result.Text(); ended.Result.IsError {
					read = "error: " + read
				}
			}
		},
	}
	return func(tool, arguments string) string {
		if e := c.Lookup("api/" + tool); e != nil {
			tool = e.Definition().Name
		}
		testkit.Must(loop.Call(t.Context(), binder.Call{Name: tool, Arguments: arguments}, nil))
		return read
	}
}

// startAPI runs a server until the test ends, and returns the loopback address that it prints first.
func startAPI(t *testing.T, program string, arguments ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, arguments...)
	cmd.Stderr = os.Stderr
	output := testkit.Must(cmd.StdoutPipe())
	testkit.Check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	address := regexp.MustCompile(`127\.0\.0\.1:\d+`)
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if found := address.FindString(lines.Text()); found != "" {
			go func() { _, _ = io.Copy(io.Discard, output) }()
			return "http://" + found
		}
	}
	t.Fatal(program, "printed no address")
	return ""
}

// checkWhatIsCutCanBeAskedFor asks for each part that the tools' schemas do not show.
func checkWhatIsCutCanBeAskedFor(t *testing.T, c *catalog.Catalog) {
	t.Helper()
	var cutIn func(schema gjson.Result, path string) []string
	cutIn = func(schema gjson.Result, path string) (paths []string) {
		if strings.Contains(schema.Get("description").Str, "Details not shown") {
			return []string{path}
		}
		for name, property := range schema.Get("properties").ForEach {
			paths = append(paths, cutIn(property, strings.TrimPrefix(path+"."+name.Str, "."))...)
		}
		for _, inner := range schema.Get("[items,additionalProperties,anyOf,allOf].@flatten").Array() {
			paths = append(paths, cutIn(inner, path)...)
		}
		return paths
	}
	tools, asked := 0, 0
	for e := range c.All() {
		d := e.Definition()
		if len(d.Schema) > 8<<10 {
			t.Errorf("%s shows %d bytes", e.ID(), len(d.Schema))
		}
		paths := cutIn(gjson.Parse(d.Schema), "")
		tools += min(len(paths), 1)
		for _, path := range paths[:min(len(paths), 3)] {
			asked++
			testkit.Contains(t, e.Details(d.Name+" "+path), "Schema of "+plain.JSON(path))
		}
	}
	t.Logf("%d of %d tools have parts cut; %d parts were asked for", tools, c.Len(), asked)
}

func TestOpenAPIKubernetes(t *testing.T) {
	s := newRecordingAPI(t)
	c := testkit.Must(openapi.Load("api", pathIn(t, kubernetesVariable), &openapi.Options{BaseURL: s.URL}))
	call := asModel(t, c)
	checkWhatIsCutCanBeAskedFor(t, c)
	const service = `{"metadata":{"name":"web"},"spec":{"ports":[{"port":80,"targetPort":8080},{"port":81,"targetPort":"admin"}]}}`
	const deployment = "/apis/apps/v1/namespaces/prod/deployments/web"
	s.reply(http.StatusOK, `{"kind": "Status", "status": "Success"}`)
	for _, test := range []struct{ tool, arguments, want string }{
		{"listCoreV1NamespacedPod", `{"namespace":"prod","labelSelector":"app in (a,b)","limit":5}`,
			"GET /api/v1/namespaces/prod/pods?labelSelector=app%20in%20%28a%2Cb%29&limit=5  "},
		{"createCoreV1NamespacedService", `{"namespace":"prod",` + service[1:], "POST /api/v1/namespaces/prod/services application/json " + service},
		{"patchAppsV1NamespacedDeployment", `{"namespace":"prod","name":"web","body":{"spec":{"replicas":0,"paused":null}}}`,
			"PATCH " + deployment + ` application/merge-patch+json {"spec":{"replicas":0,"paused":null}}`},
		{"patchAppsV1NamespacedDeployment", `{"namespace":"prod","name":"web","body":[{"op":"remove","path":"/spec/paused"}]}`,
			"PATCH " + deployment + ` application/json-patch+json [{"op":"remove","path":"/spec/paused"}]`},
	} {
		testkit.Equal(t, call(test.tool, test.arguments), `{"kind":"Status","status":"Success"}`)
		r := s.take(t)
		testkit.Equal(t, r.Method+" "+r.RequestURI+" "+r.Header.Get("Content-Type")+" "+r.body, test.want)
	}
	testkit.Contains(t, call("request_tools", `{"operation":"api__createAppsV1NamespacedDeployment spec.template.spec.containers.readinessProbe"}`),
		`"httpGet"`, `"initialDelaySeconds"`)
	s.reply(http.StatusNotFound, `{"kind":"Status","message":"pods \"web\" not found"}`)
	testkit.Contains(t, call("deleteCoreV1NamespacedPod", `{"namespace":"prod","name":"web"}`), "error: HTTP 404", "not found")
}

func TestOpenAPITwilio(t *testing.T) {
	s := newRecordingAPI(t)
	c := testkit.Must(openapi.Load("api", pathIn(t, twilioVariable), &openapi.Options{BaseURL: s.URL}))
	checkWhatIsCutCanBeAskedFor(t, c)
	account := "AC" + strings.Repeat("0", 32)
	call := asModel(t, testkit.Must(catalog.NewBuilder().Include(c).Supply("api", "AccountSid", catalog.Constant(account)).Build()))

	s.reply(http.StatusCreated, `{"account_sid": "`+account+`", "body": "Gr\u00fc\u00dfe", "error_code": null}`)
	read := call("CreateMessage", `{"body":{"To":"+15550100","Body":"Grüße & more","MediaUrl":["https://example.com/a","https://example.com/b"]}}`)
	testkit.Contains(t, read, "HTTP 201", `{"account_sid":"[hidden]","body":"Grüße","error_code":null}`)
	r := s.take(t)
	testkit.Equal(t, r.URL.Path, "/2010-04-01/Accounts/"+account+"/Messages.json")
	testkit.Equal(t, testkit.Must(url.ParseQuery(r.body)),
		url.Values{"To": {"+15550100"}, "Body": {"Grüße & more"}, "MediaUrl": {"https://example.com/a", "https://example.com/b"}})

	s.reply(http.StatusBadRequest, `{"code":20001,"message":"Invalid date for `+account+`"}`)
	testkit.Contains(t, call("ListMessage", `{"DateSent_gt":"2026-01-01","DateSent_lt":"2026-02-01"}`), "error: HTTP 400", "Invalid date for [hidden]")
	testkit.Equal(t, s.take(t).URL.Query(), url.Values{"DateSent>": {"2026-01-01"}, "DateSent<": {"2026-02-01"}})
}

// Stripe's own mock reads each request as Stripe does, checks it against the document, and answers with a sample.
func TestOpenAPIStripe(t *testing.T) {
	path := pathIn(t, stripeVariable)
	address := startAPI(t, pathIn(t, stripeMockVariable), "-http-addr", "127.0.0.1:0", "-https-addr", "127.0.0.1:0")
	opts := &openapi.Options{BaseURL: address, Headers: map[string]string{"Authorization": "Bearer sk_test_123"}}
	c := testkit.Must(openapi.Load("api", path, opts))
	call := asModel(t, c)
	checkWhatIsCutCanBeAskedFor(t, c)

	testkit.Contains(t, call("request_tools", `{"operation":"api__PostCheckoutSessions line_items"}`), `"price_data"`, `"unit_amount"`)
	testkit.Contains(t, call("PostCheckoutSessions", `{"mode":"subscription","client_reference_id":"é&1",
		"line_items":[{"quantity":2,"price_data":{"currency":"eur","unit_amount":500,"product_data":{"name":"Tea"}}}]}`),
		`"mode":"subscription"`, `"client_reference_id":"é&1"`, "are left out")
	testkit.Contains(t, call("PostCustomers", `{"name":"Ann","balance":0,"address":{"city":"Köln"}}`), `"name":"Ann"`, `"balance":0`)
	testkit.Contains(t, call("PostCustomerSessions", `{"components":{}}`), "error: HTTP 400", "'components' is required")

	accepted, uncalled := 0, 0
	for e := range c.All() {
		for _, everything := range []bool{false, true} {
			arguments := gjson.Parse(sampleValue(gjson.Parse(e.Definition().Schema), everything)).Map()
			delete(arguments, "expand") // The mock checks its items against the reply's fields.
			var members []string
			for name, value := range arguments {
				members = append(members, plain.JSON(name)+":"+strings.ReplaceAll(value.Raw, anyText, `"a"`))
			}
			text := []byte("{" + strings.Join(members, ",") + "}")
			if e.Validate(text) != nil {
				uncalled++
				continue
			}
			result := testkit.Must(e.Call(t.Context(), text))
			switch reply := (binder.Result{Parts: result.Parts}).Text(); {
			case !result.IsError:
				accepted++
			case strings.Contains(string(text), "{}") && strings.Contains(reply, "is required"): // A form cannot hold an empty object.
				uncalled++
			default:
				t.Errorf("%s with %.200s: %.300s", e.ID(), text, reply)
			}
		}
	}
	if t.Logf("%d tools, %d requests accepted, %d samples that were no valid request", c.Len(), accepted, uncalled); uncalled > accepted/10 {
		t.Error("too few samples were valid")
	}
}

func TestOpenAPIFastAPI(t *testing.T) {
	address := startAPI(t, pathIn(t, "TOOLCRIB_PYTHON"), filepath.Join("testdata", "fastapi_app.py"))
	resp, err := http.Get(address + "/openapi.json")
	testkit.Check(t, err)
	defer resp.Body.Close()
	c := testkit.Must(openapi.Parse("api", testkit.Must(io.ReadAll(resp.Body)), &openapi.Options{BaseURL: address}))
	key := "right-key"
	call := asModel(t, testkit.Must(catalog.NewBuilder().Include(c).Supply("api", "api_key", func(context.Context) (any, error) { return key, nil }).Build()))

	const order = `{"payment":{"kind":"sepa","iban":"DE1"},"note":"晴れ"}`
	testkit.Equal(t, call("order", order), `{"paid_by":"Bank","note":"晴れ"}`)
	testkit.Equal(t, call("show", `{"id":7,"tags":["a b","c,d"]}`), `{"id":7,"tags":["a b","c,d"],"version":"2"}`)
	testkit.Equal(t, call("upload", `{"title":"none","cover":null}`), `["none"]`)
	testkit.Equal(t, call("upload", `{"title":"two","cover":"data:image/jpeg;name=a.jpg;base64,/9j/","more":["hi"]}`),
		`["two","a.jpg image/jpeg ffd8ff","more application/octet-stream 6869"]`)
	testkit.Contains(t, call("show", `{"id":404}`), "error: HTTP 404", "no such order")
	key = "wrong-key"
	testkit.Contains(t, call("order", order), "error: HTTP 401", "unknown key [hidden]")
}
