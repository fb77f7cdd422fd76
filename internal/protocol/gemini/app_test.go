package gemini_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/protocol"
	"github.com/toolcrib/toolcrib/internal/protocol/gemini"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

const (
	newStyle = `{"name":"a.b", "parameters_json_schema":{"type":"object","enum":[1]}}`
	oldStyle = `{"name":"c","description":"Does c.","parameters":{"type":"OBJECT","properties":{"type":{"type":5,"minItems":"1"}}}}`

	appRequest = `{"system_instruction":{"parts":[{"text":"Be brief."}]},"seed":12345678901234567891,` +
		`"tool_config":{"function_calling_config":{"mode":"ANY","allowed_function_names":["c"]}},` +
		`"tools":[{"function_declarations":[` + newStyle + `],"googleSearch":{}},{"functionDeclarations":[` + oldStyle + `,{"name":"request_tools"}]}],` +
		`"contents":[{"parts":[{"text":"Go."},{"inlineData":{}}]},` +
		`{"role":"model","parts":[{"text":"Hm.","thought":true},{"functionCall":{"name":"c"},"thoughtSignature":"c2ln"}]},` +
		`{"role":"model","parts":[{"function_call":{"name":"request_tools","args":{"operation":"x"}}}]},` +
		`{"role":"user","parts":[{"function_response":{"name":"request_tools","response":{"error":"unknown"}}},{"functionResponse":{"name":"c","response":{}}}]}]}`
)

func planOf(app *protocol.AppRequest, tools []catalog.Definition) *wire.Request {
	plan := &wire.Request{Tools: tools}
	for _, m := range app.History {
		plan.Turns = append(plan.Turns, wire.Turn{Message: m})
	}
	return plan
}

func TestAnAppsRequestIsReadInEitherSpelling(t *testing.T) {
	app, err := gemini.ReadRequest(appRequest)
	testkit.Check(t, err)
	testkit.Equal(t, app.Chosen, []string{"c"}, "chosen")
	want := []wire.Message{
		{Role: wire.RoleUser, Parts: []catalog.Part{catalog.Text("Go.")}},
		{Role: wire.RoleAssistant, Calls: []wire.Call{{ID: "call_1", Name: "c", Arguments: "{}"}, {ID: "call_2", Name: "request_tools", Arguments: `{"operation":"x"}`}}},
		{Role: wire.RoleTool, Results: []wire.Result{
			{CallID: "call_2", Parts: []catalog.Part{catalog.Text(`{"error":"unknown"}`)}, IsError: true},
			{CallID: "call_1", Parts: []catalog.Part{catalog.Text("{}")}},
		}},
	}
	testkit.Equal(t, cmp.Diff(want, app.History, cmpopts.IgnoreTypes(wire.Native{})), "", "history")

	tools, err := gemini.ReadTools(app.Tools)
	testkit.Check(t, err)
	testkit.Equal(t, tools.Others, []string{`{"googleSearch":{}}`}, "hosted")
	testkit.Equal(t, tools.Functions, []catalog.Definition{
		{Name: "a.b", Schema: `{"type":"object","enum":[1]}`},
		{Name: "c", Description: "Does c.", Schema: `{"type":"object","properties":{"type":{"type":"array","minItems":1}}}`},
		{Name: "request_tools", Schema: `{"type":"object"}`},
	}, "functions")
}

func TestResultsFindTheirCallsByIDAndThenInOrder(t *testing.T) {
	parts := func(kind string, ids ...string) string {
		for i, id := range ids {
			ids[i] = `{"` + kind + `":{"name":"f","id":"` + id + `"}}`
		}
		return protocol.Array(ids)
	}
	app, err := gemini.ReadRequest(`{"contents":[{"role":"model","parts":` + parts("functionCall", "x", "y", "y") + `},` +
		`{"parts":` + parts("functionResponse", "y", "other", "", "x") + `}]}`)
	testkit.Check(t, err)
	var ids []string
	for _, r := range app.History[1].Results {
		ids = append(ids, r.CallID)
	}
	testkit.Equal(t, ids, []string{"y", "x", "call_3", "call_4"}, "calls answered")
}

func TestRewriteChangesOnlyTheToolsAndTheReplacedResult(t *testing.T) {
	var rewriter protocol.Rewriter = codec
	app, err := gemini.ReadRequest(appRequest)
	testkit.Check(t, err)
	tools, err := gemini.ReadTools(app.Tools)
	testkit.Check(t, err)
	app.History[2], err = rewriter.ReplaceResult(app.History[2], wire.Result{CallID: "call_2", Parts: []catalog.Part{catalog.Text("Found c.")}})
	testkit.Check(t, err)
	got, err := rewriter.Rewrite(app, tools, planOf(app, []catalog.Definition{{Name: "request_tools", Schema: `{"type":"object"}`}, tools.Functions[1]}))
	testkit.Check(t, err)

	testkit.Equal(t, got.Body, strings.NewReplacer(
		app.Tools, `[{"functionDeclarations":[{"name":"request_tools","parametersJsonSchema":{"type":"object"}},`+oldStyle+`]},{"googleSearch":{}}]`,
		`{"error":"unknown"}`, `{"output":"Found c."}`,
	).Replace(appRequest), "body")
	_, err = rewriter.ReplaceResult(app.History[2], wire.Result{CallID: "other"})
	testkit.Equal(t, err != nil, true, "an unknown call is an error")
}

func TestRequestsThatCannotBeRewrittenAreErrors(t *testing.T) {
	_, err := gemini.ReadRequest(`{"cachedContent":"cachedContents/1","contents":[]}`)
	testkit.Equal(t, errors.Is(err, protocol.ErrServerHistory), true, "cached content")
	for _, body := range []string{`{`, `{}`, `{"contents":{}}`, `{"contents":[1]}`, `{"contents":[],"tools":{"googleSearch":{}}}`} {
		_, err := gemini.ReadRequest(body)
		testkit.Equal(t, err != nil, true, body)
	}
	for _, list := range []string{`[1]`, `[{"functionDeclarations":[{}]}]`, `[{"functionDeclarations":[{"name":"a"},{"name":"a"}]}]`} {
		_, err := gemini.ReadTools(list)
		testkit.Equal(t, err != nil, true, list)
	}
}

func FuzzARequestThatIsReadCanBeRewritten(f *testing.F) {
	f.Add(appRequest)
	f.Fuzz(func(t *testing.T, body string) {
		app, err := gemini.ReadRequest(body)
		if err != nil {
			return
		}
		tools, err := gemini.ReadTools(app.Tools)
		if err != nil {
			return
		}
		got, err := codec.Rewrite(app, tools, planOf(app, tools.Functions))
		testkit.Check(t, err)
		testkit.Equal(t, gjson.Valid(got.Body), true, got.Body)
		testkit.Equal(t, gjson.Get(got.Body, "contents|@ugly").Raw, gjson.Get(body, "contents|@ugly").Raw, "contents")
	})
}

// BenchmarkRewrite reads and writes a request of 500 tools and 100 messages, whose tools have been read before.
func BenchmarkRewrite(b *testing.B) {
	var declarations, contents []string
	for i := range 500 {
		declarations = append(declarations, fmt.Sprintf(`{"name":"tool_%d","description":%q,"parametersJsonSchema":{"type":"object"}}`, i, strings.Repeat("Does it. ", 50)))
	}
	for i := range 50 {
		contents = append(contents,
			fmt.Sprintf(`{"role":"model","parts":[{"functionCall":{"name":"tool_%d","args":{"n":1}},"thoughtSignature":%q}]}`, i, strings.Repeat("c2ln", 100)),
			fmt.Sprintf(`{"role":"user","parts":[{"functionResponse":{"name":"tool_%d","response":{"output":%q}}}]}`, i, strings.Repeat("Done. ", 100)))
	}
	list := `[{"functionDeclarations":` + protocol.Array(declarations) + `}]`
	body := `{"contents":` + protocol.Array(contents) + `,"tools":` + list + `}`
	tools, err := gemini.ReadTools(list)
	for b.Loop() {
		var app *protocol.AppRequest
		if app, err = gemini.ReadRequest(body); err == nil {
			_, err = codec.Rewrite(app, tools, planOf(app, tools.Functions[:50]))
		}
	}
	if err != nil {
		b.Fatal(err)
	}
}
