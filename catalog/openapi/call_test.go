package openapi_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/catalog/openapi"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

const readAndWrite = v3 + `
paths:
  /p:
    get: {operationId: read, responses: {200: {headers: {X-Total: {}, Set-Cookie: {}}, content: {text/csv: {}, application/json: {}}}}}
    post: {operationId: write, parameters: [{name: Idempotency-Key, in: header}]}
`

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestWhatTheModelReads(t *testing.T) {
	for _, test := range []struct {
		status       int
		header       http.Header
		body, want   string
		wantsIsError bool
	}{
		{200, http.Header{"Content-Type": {"application/json"}}, "{\n \"id\": 9007199254740993 }", `{"id":9007199254740993}`, false},
		{200, http.Header{"Content-Type": {"text/plain; charset=iso-8859-1"}}, "caf\xe9", "café", false},
		{200, http.Header{"X-Total": {"9"}, "Set-Cookie": {"a=b"}, "Server": {"x"}}, "rows", "HTTP 200 OK\nX-Total: 9\nrows", false},
		{200, http.Header{"Content-Type": {"application/zip"}}, "\x00\xff", `[2 bytes of type "application/zip" are left out, because they cannot be shown.]`, false},
		{200, http.Header{"Content-Length": {"99"}}, "ro", "HTTP 200 OK\nThe body broke off before its end.\nro", true},
		{200, http.Header{"Content-Type": {"application/json"}}, `{"sky": "\u6674\u308c"}`, `{"sky":"晴れ"}`, false},
		{204, nil, "", "HTTP 204 No Content", false},
		{422, nil, "name is taken", "HTTP 422 Unprocessable Entity\nname is taken", true},
		{429, http.Header{"Retry-After": {"3"}}, strings.Repeat("x", 9000), "HTTP 429 Too Many Requests\nRetry-After: 3\n" + strings.Repeat("x", 8192) + "…", true},
	} {
		s := newServer(t, func(w http.ResponseWriter, _ *http.Request) {
			for name, values := range test.header {
				w.Header()[name] = values
			}
			w.WriteHeader(test.status)
			_, _ = io.WriteString(w, test.body)
		})
		result, err := call(t, lookup(t, parse(t, readAndWrite, &openapi.Options{BaseURL: s.URL}), "read"), "{}")
		testkit.Equal(t, err, nil, "error")
		testkit.Equal(t, textOf(result), test.want, "text")
		testkit.Equal(t, result.IsError, test.wantsIsError, "failure")
		testkit.Equal(t, s.take()[0].Header.Get("Accept"), "application/json, */*;q=0.5", "Accept")
	}
}

func TestAnImageIsShown(t *testing.T) {
	const png = "\x89PNG\r\n\x1a\nrest"
	s := newServer(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, png) })
	result, _ := call(t, lookup(t, parse(t, readAndWrite, &openapi.Options{BaseURL: s.URL}), "read"), "{}")
	testkit.Equal(t, result.Parts, []catalog.Part{catalog.Image("image/png", []byte(png))}, "parts")
}

func TestLinesOfJSONAreReadWithoutEscapes(t *testing.T) {
	s := newServer(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/x-ndjson")
		fmt.Fprint(w, `["\u6674"]`+"\n"+`"\u96e8"`)
	})
	tool := lookup(t, parse(t, oneOperation(v3, "get /p", ""), &openapi.Options{BaseURL: s.URL}), "op")
	testkit.Equal(t, textOf(testkit.Must(call(t, tool, "{}"))), "[\"晴\"]\n\"雨\"")
}

func TestCredentialsAreNotArguments(t *testing.T) {
	document := oneOperation(v3, "get /p", `parameters: [{name: q, in: query}, {name: page_token, in: query}, {name: sig, in: query},
  {name: access_token, in: query}, {name: Authorization, in: header}, {name: X-Registry-Auth, in: header}, {name: x-tenant, in: header},
  {name: Host, in: header}, {name: X-HTTP-Method-Override, in: header}, {name: JSESSIONID, in: cookie}]`) +
		"components: {securitySchemes: {key: {type: apiKey, in: query, name: sig}}}"
	tool := lookup(t, parse(t, document, &openapi.Options{SearchOnly: true, Headers: map[string]string{"X-Tenant": ""}}), "op")
	testkit.Equal(t, tool.Definition().Schema, `{"type":"object","properties":{"q":{},"page_token":{}},"additionalProperties":false}`,
		"schema")
}

func TestCredentialsThatNoSchemeNamesAreNotArguments(t *testing.T) {
	for parameter, offered := range map[string]bool{
		"in: header, name: X-Vault-Token":                                      false,
		"in: header, name: X-Goog-Key":                                         false,
		"in: header, name: DD-APPLICATION-KEY":                                 false,
		"in: header, name: X-Hub-Signature":                                    false,
		"in: header, name: X-GitHub-OTP":                                       false,
		"in: cookie, name: connect.sid":                                        false,
		"in: header, name: X-Shop, description: Your API key.":                 false,
		"in: header, name: X-Shop, schema: {format: password}":                 false,
		"in: query, name: token, description: Authentication token. See above": false,
		"in: query, name: key, description: The Maps API key for your project": false,
		"in: query, name: subscription-key":                                    false,

		"in: header, name: Idempotency-Key":                                true,
		"in: header, name: x-ms-continuation-token":                        true,
		"in: header, name: X-Format":                                       true,
		"in: query, name: key, description: The key of the entry.":         true,
		"in: query, name: token, description: The token of the next page.": true,
		"in: query, name: key_id, description: The API key to revoke.":     true,
		"in: query, name: owner, description: Who made the API key.":       true,
		"in: query, name: label, description: API key label to filter by.": true,
	} {
		c := parse(t, oneOperation(v3, "get /p", "parameters: [{"+parameter+"}]"), &openapi.Options{SearchOnly: true})
		testkit.Equal(t, !strings.Contains(lookup(t, c, "op").Definition().Schema, `"properties":{}`), offered, parameter+" is offered")
	}
}

func TestCredentialsAreSentAndNeverShown(t *testing.T) {
	type userKey struct{}
	for _, status := range []int{http.StatusOK, http.StatusUnauthorized} {
		s := newServer(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Link", r.RequestURI)
			w.WriteHeader(status)
			fmt.Fprintln(w, r.RequestURI, r.Header.Get("Authorization"), r.Header.Get("X-Api-Key"))
			if status != http.StatusOK {
				fmt.Fprintln(w, r.Header.Get("X-Signature"))
			}
		})
		tool := lookup(t, parse(t, readAndWrite, &openapi.Options{
			BaseURL: s.URL + "?api_key=hunter2-url",
			Headers: map[string]string{"X-Api-Key": "hunter2-fixed"},
			HeadersFunc: func(ctx context.Context) (map[string]string, error) {
				return map[string]string{"Authorization": fmt.Sprint("Bearer ", ctx.Value(userKey{}))}, nil
			},
			Client: &http.Client{Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
				if r.Context().Value(userKey{}) == nil {
					return nil, fmt.Errorf("cannot sign %s", r.URL)
				}
				r = r.Clone(r.Context())
				r.Header.Set("X-Signature", "hunter2-transport")
				return s.Client().Transport.RoundTrip(r)
			})},
		}), "read")
		result, err := tool.Call(context.WithValue(t.Context(), userKey{}, "hunter2-ann"), []byte("{}"))
		testkit.Equal(t, s.take()[0].Header.Get("Authorization"), "Bearer hunter2-ann", "the caller's credentials")
		_, lost := tool.Call(t.Context(), []byte("{}"))
		if shown := fmt.Sprint(textOf(result), err, lost); strings.Contains(shown, "hunter2") || !strings.Contains(shown, "[hidden]") || lost == nil {
			t.Error(shown)
		}
	}
}

func TestACredentialInABodyIsTheAppsToSupply(t *testing.T) {
	s := newServer(t, func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprint(w, "neither ", r.Header.Get("X-Api-Key"), " nor k3y fits lab123")
	})
	const form = "schema: {required: [key, q], properties: {key: {type: string, description: Your API key.}, q: {}, access_token: {type: string}}}"
	for required, arguments := range map[string]string{"true": `{"q":1}`, "false": `{"body":{"q":1}}`} {
		document := oneOperation(v3, "post /p", "requestBody: {required: "+required+", content: {application/json: {"+form+"}}}")
		c := parse(t, document, &openapi.Options{BaseURL: s.URL, Headers: map[string]string{"X-Api-Key": "ab123"}})
		if shown := lookup(t, c, "op").Definition().Schema; strings.Contains(shown, "key") || !strings.Contains(shown, "access_token") {
			t.Errorf("the model is shown %s", shown)
		}
		c = testkit.Must(catalog.NewBuilder().Include(c).Supply("api", "key", catalog.Constant("k3y")).Build())
		result := testkit.Must(call(t, lookup(t, c, "op"), arguments))
		testkit.Contains(t, s.take()[0].body, `"key":"k3y"`, `"q":1`)
		testkit.Contains(t, textOf(result), "neither [hidden] nor [hidden] fits lab123")
	}
}

func TestACredentialInASwaggerFormIsTheAppsToSupply(t *testing.T) {
	s := newServer(t, nil)
	document := oneOperation(v2, "post /p", "parameters: [{name: q, in: formData}, {name: access_token, in: formData, required: true}]")
	c := parse(t, document, &openapi.Options{BaseURL: s.URL})
	testkit.Lacks(t, lookup(t, c, "op").Definition().Schema, "access_token")
	c = testkit.Must(catalog.NewBuilder().Include(c).Supply("api", "access_token", catalog.Constant("k3y")).Build())
	testkit.Must(call(t, lookup(t, c, "op"), `{"q":"a"}`))
	testkit.Equal(t, s.take()[0].body, "q=a&access_token=k3y")
}

func TestAnArgumentInBothPathAndBodyIsSuppliedInBoth(t *testing.T) {
	s := newServer(t, nil)
	for required, arguments := range map[string]string{"true": `{"q":1}`, "false": `{"body":{"q":1}}`} {
		document := oneOperation(v3, "put /{tenant}", `requestBody: {required: `+required+`, content: {application/json: {schema: {required: [q], properties: {q: {}, tenant: {}}}}}}`)
		c := parse(t, document, &openapi.Options{BaseURL: s.URL})
		tool := lookup(t, testkit.Must(catalog.NewBuilder().Include(c).Supply("api", "tenant", catalog.Constant("acme")).Build()), "op")
		testkit.Lacks(t, tool.Definition().Schema, "tenant")
		testkit.Must(call(t, tool, arguments))
		r := s.take()[0]
		testkit.Equal(t, r.RequestURI+" "+r.body, `/acme {"q":1,"tenant":"acme"}`)
	}
}

func TestRedirects(t *testing.T) {
	other := newServer(t, nil)
	for _, test := range []struct {
		tool, to string
		status   int
		requests int
		isError  bool
	}{
		{"read", "/moved", http.StatusFound, 2, false},
		{"read", other.URL, http.StatusFound, 1, true},
		{"write", other.URL, http.StatusTemporaryRedirect, 1, true},
		{"write", "/moved", http.StatusTemporaryRedirect, 2, false},
		{"write", "/moved", http.StatusSeeOther, 1, false},
	} {
		s := newServer(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/p" {
				http.Redirect(w, r, test.to, test.status)
			}
		})
		result, err := call(t, lookup(t, parse(t, readAndWrite, &openapi.Options{BaseURL: s.URL}), test.tool), "{}")
		if err != nil || result.IsError != test.isError || len(s.take()) != test.requests || len(other.take()) > 0 {
			t.Errorf("%+v: %v, %v", test, result, err)
		}
	}
}

func TestALostWriteIsUnknownAndNotSentAgain(t *testing.T) {
	for name, fail := range map[string]func(http.ResponseWriter){
		"a broken connection": func(http.ResponseWriter) { panic(http.ErrAbortHandler) },
		"a gateway's timeout": func(w http.ResponseWriter) { w.WriteHeader(http.StatusGatewayTimeout) },
	} {
		s := newServer(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost {
				fail(w)
			}
		})
		c := parse(t, readAndWrite, &openapi.Options{BaseURL: s.URL, Client: s.Client()})
		// Go resends only on a connection that has been used before.
		if _, err := call(t, lookup(t, c, "read"), "{}"); err != nil {
			t.Fatal(err)
		}
		_, err := call(t, lookup(t, c, "write"), `{"Idempotency-Key":"k"}`)
		requests := s.take()
		testkit.Equal(t, errors.Is(err, catalog.ErrOutcomeUnknown), true, name+" has an unknown outcome")
		testkit.Equal(t, len(requests), 2, "requests")
		testkit.Equal(t, requests[1].Header.Get("Idempotency-Key"), "k", "key")
	}
}

func TestAWriteThatMayHaveActedIsNoFailure(t *testing.T) {
	for status, unknown := range map[int]bool{301: true, 302: true, 500: true, 503: true, 524: true, 400: false, 409: false, 429: false, 501: false} {
		s := newServer(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/orders/17")
			w.WriteHeader(status)
			_, _ = io.WriteString(w, "the reason")
		})
		result, err := call(t, lookup(t, parse(t, readAndWrite, &openapi.Options{BaseURL: s.URL}), "write"), "{}")
		testkit.Equal(t, errors.Is(err, catalog.ErrOutcomeUnknown), unknown, fmt.Sprint(status, " is unknown"))
		testkit.Equal(t, result.IsError, !unknown, fmt.Sprint(status, " is a failure"))
		read := textOf(result)
		if forModel, ok := errors.AsType[*catalog.ToolError](err); ok {
			read = forModel.Error()
		}
		testkit.Contains(t, read, fmt.Sprint("HTTP ", status), "/orders/17", "the reason")
	}
}

func TestCredentialsStayAtTheirOrigin(t *testing.T) {
	home, other := newServer(t, nil), newServer(t, nil)
	paths := fmt.Sprintf(`
security: [{key: []}]
paths:
  /home: {get: {operationId: home, servers: [{url: '%s/v2'}]}}
  /open: {get: {operationId: open, servers: [{url: '%s'}], security: []}}
  /closed: {servers: [{url: '%[2]s'}], get: {operationId: closed}}`, home.URL, other.URL)
	document := v3 + "\nservers: [{url: '" + home.URL + "'}]" + paths
	opts := &openapi.Options{
		Headers:     map[string]string{"X-Key": "fixed"},
		HeadersFunc: func(context.Context) (map[string]string, error) { return map[string]string{"X-User": "ann"}, nil },
	}
	c := parse(t, document, opts)
	sentTo := func(s *server, tool string) string {
		testkit.Must(call(t, lookup(t, c, tool), "{}"))
		header := s.take()[0].Header
		return header.Get("X-Key") + header.Get("X-User")
	}
	testkit.Equal(t, sentTo(home, "home"), "fixedann", "at home")
	testkit.Equal(t, sentTo(other, "open"), "", "elsewhere")
	testkit.Contains(t, c.Skipped(), `"api/closed"`, "credentials may not go")

	c = parse(t, document, &openapi.Options{Client: &http.Client{Transport: roundTripper(http.DefaultTransport.RoundTrip)}})
	testkit.Equal(t, len(c.Skipped()), 2, "skipped, since a transport may add credentials")
	testkit.Equal(t, len(parse(t, v3+paths, opts).Skipped()), 2, "skipped, since the API's origin is in doubt")
	testkit.Equal(t, parse(t, document, nil).Len(), 3, "tools without credentials")
}

func TestAWriteThatNeverLeftChangedNothing(t *testing.T) {
	refusing := &http.Client{Transport: &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
		return nil, &net.OpError{Op: "dial", Err: errors.New("connection refused")}
	}}}
	c := parse(t, readAndWrite, &openapi.Options{BaseURL: "http://127.0.0.1", Client: refusing})
	_, err := call(t, lookup(t, c, "write"), "{}")
	forModel, ok := errors.AsType[*catalog.ToolError](err)
	if !ok || errors.Is(err, catalog.ErrOutcomeUnknown) {
		t.Fatal(err)
	}
	testkit.Contains(t, forModel.Error(), "nothing was changed")
	testkit.Contains(t, err.Error(), "connection refused")
}

func BenchmarkCall(b *testing.B) {
	answer := roundTripper(func(*http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(`{"id":1}`))}, nil
	})
	document := oneOperation(v3, "put /pets/{id}", "requestBody: {content: {application/json: {schema: {properties: {name: {}}}}}}")
	tool := lookup(b, parse(b, document, &openapi.Options{
		BaseURL: "http://127.0.0.1", Client: &http.Client{Transport: answer}, Headers: map[string]string{"Authorization": "Bearer 0123456789"},
	}), "op")
	b.ReportAllocs()
	for b.Loop() {
		testkit.Must(tool.Call(b.Context(), []byte(`{"id":"7","name":"Rex"}`)))
	}
}
