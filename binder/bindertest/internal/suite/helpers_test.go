package suite_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

const (
	responsesPath = "/v1/responses"
	chatPath      = "/v1/chat/completions"
	anthropicPath = "/v1/messages"

	inlineBeta = "inline-tools-2026-09-15"
	user       = `{"role":"user","content":"Hello there."}`
	assistant  = `{"role":"assistant","content":"Hello to you."}`
	marker     = `"cache_control":{"type":"ephemeral"}`
)

// A request is raw JSON for one endpoint.
type request struct{ path, beta, body string }

// set returns r with one piece of its text replaced.
func (r request) set(old, replacement string) request {
	if !strings.Contains(r.body, old) {
		panic("the request has no " + old)
	}
	r.body = strings.Replace(r.body, old, replacement, 1)
	return r
}

// plus returns r with more top-level fields.
func (r request) plus(fields string) request {
	r.body = "{" + fields + "," + r.body[1:]
	return r
}

func (r request) model(name string) request { return r.set(gjson.Get(r.body, "model").Str, name) }

func (r request) withBeta(beta string) request {
	r.beta = beta
	return r
}

func list(items ...string) string { return strings.Join(items, ",") }

// repeat lists n items, each made from its number.
func repeat(n int, item func(string) string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(fmt.Sprint("t", i))
	}
	return list(items...)
}

func responses(tools string, input ...string) request {
	return request{path: responsesPath, body: `{"model":"gpt-5.6","tools":[` + tools + `],"input":[` + list(input...) + `]}`}
}

func function(name string) string {
	return `{"type":"function","name":"` + name + `","description":"Does it.","parameters":{"type":"object"},"strict":false}`
}

func additional(tools ...string) string {
	return `{"type":"additional_tools","role":"developer","tools":[` + list(tools...) + `]}`
}

func functionCall(id string) string {
	return `{"type":"function_call","call_id":"` + id + `","name":"a","arguments":"{}"}`
}

func functionOutput(id string) string {
	return `{"type":"function_call_output","call_id":"` + id + `","output":"done"}`
}

func chat(tools string, messages ...string) request {
	return request{path: chatPath, body: `{"model":"gpt-4.1","tools":[` + tools + `],"messages":[` + list(messages...) + `]}`}
}

func chatTool(name string) string {
	return `{"type":"function","function":{"name":"` + name + `","description":"Does it.","parameters":{"type":"object"}}}`
}

func chatCalls(ids ...string) string {
	for i, id := range ids {
		ids[i] = `{"id":"` + id + `","type":"function","function":{"name":"a","arguments":"{}"}}`
	}
	return `{"role":"assistant","tool_calls":[` + list(ids...) + `]}`
}

func chatResult(id string) string {
	return `{"role":"tool","tool_call_id":"` + id + `","content":"done"}`
}

func claude(tools string, messages ...string) request {
	return request{anthropicPath, inlineBeta, `{"model":"claude-opus-5-5","max_tokens":100,"tools":[` + tools + `],"messages":[` + list(messages...) + `]}`}
}

func tool(name string) string {
	return `{"name":"` + name + `","description":"Does it.","input_schema":{"type":"object"}}`
}

func deferred(name string) string { return `{"defer_loading":true,` + tool(name)[1:] }
func marked(block string) string  { return "{" + marker + "," + block[1:] }
func text(s string) string        { return `{"type":"text","text":"` + s + `"}` }
func toolUse(id string) string    { return `{"type":"tool_use","id":"` + id + `","name":"a","input":{}}` }
func reference(name string) string {
	return `{"type":"tool_reference","tool_name":"` + name + `"}`
}

func from(role string, blocks ...string) string {
	return `{"role":"` + role + `","content":[` + list(blocks...) + `]}`
}

func toolResult(id string, parts ...string) string {
	return `{"type":"tool_result","tool_use_id":"` + id + `","content":[` + list(parts...) + `]}`
}

func define(name string) string {
	return `{"type":"tool_addition","tool":{"type":"tool_definition","definition":` + tool(name) + `}}`
}

// change is a tool_addition or tool_removal by reference.
func change(kind, name string) string {
	return `{"type":"tool_` + kind + `","tool":{"type":"tool_reference","name":"` + name + `"}}`
}

func always(reply bindertest.Reply) bindertest.Script {
	return func(bindertest.Prompt) bindertest.Reply { return reply }
}

func sayOK(bindertest.Prompt) bindertest.Reply { return bindertest.Say("OK.") }

// post sends r, and returns the server's record of it and the response's body.
func post(tb testing.TB, s *bindertest.Server, r request) (bindertest.Exchange, gjson.Result) {
	tb.Helper()
	req, err := http.NewRequestWithContext(tb.Context(), http.MethodPost, s.URL+r.path, strings.NewReader(r.body))
	testkit.Check(tb, err)
	req.Header.Set("Anthropic-Beta", r.beta)
	resp, err := http.DefaultClient.Do(req)
	testkit.Check(tb, err)
	body, err := io.ReadAll(resp.Body)
	testkit.Check(tb, err)
	testkit.Check(tb, resp.Body.Close())
	all := s.Exchanges()
	x := all[len(all)-1]
	testkit.Equal(tb, x.Status, resp.StatusCode, "recorded status")
	return x, gjson.ParseBytes(body)
}

func accept(tb testing.TB, s *bindertest.Server, r request) (bindertest.Exchange, gjson.Result) {
	tb.Helper()
	x, body := post(tb, s, r)
	if x.Status != http.StatusOK {
		tb.Fatalf("status %d: %s\n%s", x.Status, x.Rejection, r.body)
	}
	return x, body
}

func refuse(tb testing.TB, s *bindertest.Server, r request, want string) {
	tb.Helper()
	x, body := post(tb, s, r)
	if x.Status/100 != 4 || !strings.Contains(x.Rejection, want) {
		tb.Fatalf("got status %d and %q, want a rejection with %q", x.Status, x.Rejection, want)
	}
	testkit.Equal(tb, body.Get("[error.message,0.error.message,message].0").Str, x.Rejection, "message on the wire") // hosts differ in shape
}
