package transport_test

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/testserver"
	"github.com/toolcrib/toolcrib/requesttools/transport"
)

// A dialect is the way that an app writes one protocol by hand.
type dialect struct {
	path string
	// The formats take JSON: body the tools, the history and more settings, tool a name, a description and a
	// schema, user a text, call and result a call's ID, its name and its arguments or answer, and force a name.
	body, tool, user, call, result, force string
	// The paths lead from a response to its messages, and from those to the ID and name of each call.
	// Gemini needs no ID, so there the name is given twice.
	reply, calls string
	// results wraps all the results of one reply, if they go in one message.
	results string
}

var (
	chat = dialect{
		path: "/v1/chat/completions", body: `{"model": "gpt-4.1", "tools": [%s], "messages": [%s]%s}`,
		tool: `{"type":"function", "function":{"name":%s,"description":%s,"parameters":%s}}`,
		user: `{"role":"user", "content":%s}`, result: `{"role":"tool","tool_call_id":%[1]s,"content":%[3]s}`,
		call:  `{"role":"assistant","tool_calls":[{"id":%s,"type":"function","function":{"name":%s,"arguments":%q}}]}`,
		force: `,"tool_choice":{"type":"function","function":{"name":%s}}`,
		reply: "choices.#.message", calls: "0.tool_calls.#.[id,function.name]",
	}
	responses = dialect{
		path: "/v1/responses", body: `{"model": "gpt-5.5", "store":false, "include":["reasoning.encrypted_content"], "tools": [%s], "input": [%s]%s}`,
		tool: `{"type":"function", "name":%s,"description":%s,"parameters":%s,"strict":false}`,
		user: `{"role":"user", "content":%s}`, result: `{"type":"function_call_output","call_id":%[1]s,"output":%[3]s}`,
		call:  `{"type":"function_call","call_id":%s,"name":%s,"arguments":%q}`,
		force: `,"tool_choice":{"type":"function","name":%s}`,
		reply: "output", calls: `#(type=="function_call")#.[call_id,name]`,
	}
	anthropic = dialect{
		path: "/v1/messages", body: `{"model": "claude-opus-5-5", "max_tokens":2048, "cache_control":{"type":"ephemeral"}, "tools": [%s], "messages": [%s]%s}`,
		tool: `{"name":%s, "description":%s,"input_schema":%s}`,
		user: `{"role":"user", "content":%s}`, result: `{"type":"tool_result","tool_use_id":%[1]s,"content":%[3]s}`,
		call:    `{"role":"assistant","content":[{"type":"tool_use","id":%s,"name":%s,"input":%s}]}`,
		results: `{"role":"user","content":[%s]}`, force: `,"tool_choice":{"type":"tool","name":%s}`,
		reply: "[{role,content}]", calls: `0.content.#(type=="tool_use")#.[id,name]`,
	}
	gemini = dialect{
		path: "/v1beta/models/gemini-3-pro:generateContent", body: `{"tools": [{"functionDeclarations":[%s]}], "contents": [%s]%s}`,
		tool: `{"name":%s, "description":%s,"parametersJsonSchema":%s}`,
		user: `{"role":"user", "parts":[{"text":%s}]}`, result: `{"functionResponse":{"name":%[2]s,"response":{"output":%[3]s}}}`,
		call:    `{"role":"model","parts":[{"functionCall":{"name":%[2]s,"args":%[3]s},"thoughtSignature":"skip_thought_signature_validator"}]}`,
		results: `{"role":"user","parts":[%s]}`, force: `,"toolConfig":{"functionCallingConfig":{"mode":"ANY","allowedFunctionNames":[%s]}}`,
		reply: "candidates.#.content", calls: "0.parts.#(functionCall)#.[functionCall.name,functionCall.name]",
	}
)

// A setup is a protocol in one mode.
type setup struct {
	dialect
	mode binder.Mode
}

var setups = map[string]setup{
	"chat/append":          {chat, binder.ModeAppend},
	"responses/append":     {responses, binder.ModeAppend},
	"responses/allowed":    {responses, binder.ModeAllowed},
	"responses/positional": {responses, binder.ModePositional},
	"anthropic/append":     {anthropic, binder.ModeAppend},
	"anthropic/deferred":   {anthropic, binder.ModeDeferred},
	"anthropic/positional": {anthropic, binder.ModePositional},
	"gemini/append":        {gemini, binder.ModeAppend},
}

func eachSetup(t *testing.T, test func(*testing.T, setup)) {
	for name, s := range setups {
		t.Run(name, func(t *testing.T) { test(t, s) })
	}
}

// A tool is one of an app's. Its schema may be empty for the usual one.
type tool struct{ name, description, schema string }

const usualSchema = `{"type": "object","properties":{"id":{"type":"string","description":"Which one, as an earlier call returned it."},"limit":{"type":"integer","maximum":9007199254740993}}}`

var (
	weather = tool{name: "weather__get_forecast", description: "Get the weather forecast for a city."}
	refund  = tool{name: "mcp__shop__refund_order", description: "Refund an order to the customer."}
)

// manyTools returns n tools, of which the first are weather and refund.
func manyTools(n int) []tool {
	verbs := []string{"list", "create", "delete", "update", "archive"}
	nouns := []string{"invoice", "ticket", "contact", "meeting", "server", "playlist", "recipe", "parcel", "survey", "lesson"}
	tools := []tool{weather, refund}
	for i := 0; len(tools) < n; i++ {
		verb, noun := verbs[i%len(verbs)], nouns[i/len(verbs)%len(nouns)]
		tools = append(tools, tool{
			name:        fmt.Sprintf("site%d__%s_%s", i/50, verb, noun),
			description: fmt.Sprintf("Use this to %s one %s. It acts in the signed-in account, and returns the record as JSON.", verb, noun),
		})
	}
	return tools
}

func (d dialect) toolJSON(t tool) string {
	return fmt.Sprintf(d.tool, plain.JSON(t.name), plain.JSON(t.description), cmp.Or(t.schema, usualSchema))
}

func (d dialect) request(tools []tool, history []string, settings string) string {
	list := make([]string, len(tools))
	for i, t := range tools {
		list[i] = d.toolJSON(t)
	}
	return fmt.Sprintf(d.body, strings.Join(list, ","), strings.Join(history, ","), settings)
}

func (d dialect) says(text string) string { return fmt.Sprintf(d.user, plain.JSON(text)) }

// answers returns the messages that carry these results.
func (d dialect) answers(results ...string) []string {
	if d.results == "" || len(results) == 0 {
		return results
	}
	return []string{fmt.Sprintf(d.results, strings.Join(results, ","))}
}

// called returns a call and its result.
func (d dialect) called(id, name, arguments, answer string) []string {
	id, name = plain.JSON(id), plain.JSON(name)
	return append([]string{fmt.Sprintf(d.call, id, name, arguments)}, d.answers(fmt.Sprintf(d.result, id, name, plain.JSON(answer)))...)
}

func operation(text string) string { return `{"operation":` + plain.JSON(text) + `}` }

func search(text string) bindertest.Reply { return use("request_tools", operation(text)) }

func use(name, arguments string) bindertest.Reply {
	reply := bindertest.Use(name, arguments)
	reply.Think = true
	return reply
}

// An app has a loop of its own, and knows nothing of discovery.
type app struct {
	*testing.T
	dialect
	server    *bindertest.Server
	transport *transport.Transport
	events    *eventLog

	tools    []tool
	history  []string
	settings string
}

func newApp(t *testing.T, d dialect, opts transport.Options, script bindertest.Script) *app {
	a := &app{T: t, dialect: d, server: testserver.Start(t, script, nil), events: new(eventLog), tools: manyTools(200)}
	opts.OnEvent = a.events.add
	a.transport = transport.New(&opts)
	return a
}

func post(tb testing.TB, url, body string) *http.Request {
	req := testkit.Must(http.NewRequestWithContext(tb.Context(), http.MethodPost, url, strings.NewReader(body)))
	req.Header.Set("Anthropic-Version", "2023-06-01")
	return req
}

// send makes a request that must succeed, and returns the response's body.
func (a *app) send(body string) string {
	a.Helper()
	resp, err := a.transport.Client().Do(post(a, a.server.URL+a.path, body))
	if err != nil {
		a.Fatal(err)
	}
	defer resp.Body.Close()
	answer := string(testkit.Must(io.ReadAll(resp.Body)))
	if resp.StatusCode != http.StatusOK {
		sent := string(a.last().Body)
		a.Fatalf("%s\nfor %s", answer, sent[max(len(sent)-6000, 0):])
	}
	return answer
}

func (a *app) pending() string { return a.request(a.tools, a.history, a.settings) }

// step sends the history, and adds the reply and the results of its calls. It reports whether there were calls.
func (a *app) step() bool {
	a.Helper()
	reply := gjson.Get(a.send(a.pending()), a.reply)
	for _, message := range reply.Array() {
		a.history = append(a.history, message.Raw)
	}
	var results []string
	for _, call := range reply.Get(a.calls).Array() {
		answer := "unknown tool"
		if slices.ContainsFunc(a.tools, func(t tool) bool { return t.name == call.Get("1").Str }) {
			answer = "done"
		}
		results = append(results, fmt.Sprintf(a.result, call.Get("0").Raw, call.Get("1").Raw, plain.JSON(answer)))
	}
	a.history = append(a.history, a.answers(results...)...)
	return len(results) > 0
}

// ask runs the loop on a user's message until the model answers with text.
func (a *app) ask(text string) {
	a.Helper()
	a.history = append(a.history, a.says(text))
	for more := true; more; {
		more = a.step()
	}
}

func (a *app) last() bindertest.Exchange {
	all := a.server.Exchanges()
	return all[len(all)-1]
}

// callable returns the sorted names of the tools that the model could call in request number i.
func (a *app) callable(i int) []string {
	return slices.Sorted(slices.Values(a.server.Exchanges()[i].Prompt.ToolNames()))
}

// outgoing returns the body that t would send for a request, without sending it.
func outgoing(t *transport.Transport, req *http.Request) (string, error) {
	var body strings.Builder
	resp, err := t.Middleware(req, func(req *http.Request) (*http.Response, error) {
		_, err := io.Copy(&body, req.Body)
		return &http.Response{StatusCode: http.StatusNoContent, Body: http.NoBody}, err
	})
	if err != nil {
		return "", err
	}
	return body.String(), resp.Body.Close()
}

// nowhere is the address of requests that are never sent.
const nowhere = "http://127.0.0.1"

type eventLog struct {
	mu  sync.Mutex
	all []binder.Event
}

func (l *eventLog) add(_ context.Context, e binder.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.all = append(l.all, e)
}

func eventsOf[E binder.Event](l *eventLog) (found []E) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, event := range l.all {
		if e, ok := event.(E); ok {
			found = append(found, e)
		}
	}
	return found
}

func alwaysOK(bindertest.Prompt) bindertest.Reply { return bindertest.Say("OK.") }
