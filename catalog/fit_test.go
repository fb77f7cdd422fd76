package catalog_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

// repeated joins n copies of a format that takes their index.
func repeated(n int, format string) string {
	var all []string
	for i := range n {
		all = append(all, fmt.Sprintf(format, i))
	}
	return strings.Join(all, ",")
}

func orderTool(t *testing.T, tool catalog.Tool) *catalog.Entry {
	t.Helper()
	tool.Name = "order"
	c := testkit.Must(catalog.NewBuilder().Import("shop", tool).Build())
	if c.Len() != 1 {
		t.Fatal(c.Skipped())
	}
	return c.Lookup("shop/order")
}

var largeOrder = `{"type":"object","additionalProperties":false,"required":["lines"],"properties":{` +
	repeated(12, `"extra%d":{"$ref":"#/$defs/extra"}`) + `,
	"lines":{"type":"array","items":{"type":"object","required":["sku"],"properties":{"sku":{"type":"string"},"price":{"oneOf":[{"$ref":"#/$defs/price"},{"type":"null"}]}}}},
	"zone":{"enum":[` + repeated(400, `"zone%d"`) + `]}},
	"$defs":{"extra":{"type":"object","properties":{` + repeated(30, `"setting%d":{"type":"string","description":"What it sets."}`) + `}},
	"price":{"type":"object","properties":{"before":{"$ref":"#/$defs/price"},` + repeated(100, `"cents%d":{"type":"integer"}`) + `}}}}`

func TestALargeSchemaIsShortenedAndTheRestCanBeAskedFor(t *testing.T) {
	e := orderTool(t, catalog.Tool{Schema: json.RawMessage(largeOrder), SchemaBudget: 2000})
	shown := e.Definition().Schema
	testkit.Contains(t, shown, `"sku"`, `"extra11"`, "not shown", `request_tools with \"shop__order ARGUMENT\"`)
	if len(shown) > 2000 || strings.Contains(shown, "cents") || strings.Contains(shown, "zone399") {
		t.Errorf("%d bytes are shown: %s", len(shown), shown)
	}
	testkit.Contains(t, e.Details("shop__order lines[0].price"), `"lines.price"`, "cents99", "Recursive")
	testkit.Contains(t, e.Details("the price in shop__order"), "cents99")
	testkit.Contains(t, e.Details(`"shop__order zone"`), "zone399")
	testkit.Equal(t, e.Details("order lines.sku")+e.Details("lines of a poem"), "", "details that nobody needs")

	testkit.Check(t, e.Validate([]byte(`{"lines":[{"sku":"a","price":{"before":{"cents7":1}}}]}`)))
	testkit.Contains(t, e.Validate([]byte(`{"lines":[],"extra3":{"setting0":[]}}`)), "/extra3/setting0", "setting29")
}

func TestSchemasThatAreNeverShortened(t *testing.T) {
	for _, tool := range []catalog.Tool{{SchemaBudget: -1}, {SchemaBudget: 100, Strict: true}, {SchemaBudget: 100_000}} {
		tool.Schema = json.RawMessage(largeOrder)
		testkit.Contains(t, orderTool(t, tool).Definition().Schema, "zone399", "cents99")
	}
}

func TestArgumentsPastTheBudgetAreNamedOnRequest(t *testing.T) {
	e := orderTool(t, catalog.Tool{Schema: json.RawMessage(
		`{"additionalProperties":false,"required":["a499"],"properties":{` + repeated(500, `"a%d":{"type":"integer"}`) + `}}`)})
	shown := e.Definition().Schema
	if len(shown) > 8<<10 || strings.Contains(shown, "additionalProperties") || !strings.Contains(shown, `"a499":`) {
		t.Errorf("%d bytes are shown: %s", len(shown), shown)
	}
	testkit.Contains(t, e.Details("shop__order"), `"a498"`)
}

func TestAShortenedSchemaIsWithinBudgetAndAllowsWhatIsValid(t *testing.T) {
	const arguments = `{"lines":[{"sku":"a","price":null},{"sku":"b","price":{"cents1":2,"before":{}}}],"zone":"zone7","extra0":{"setting1":""}}`
	for budget := 1300; budget < 8000; budget += 337 {
		shown := orderTool(t, catalog.Tool{Schema: json.RawMessage(largeOrder), SchemaBudget: budget}).Definition().Schema
		if len(shown) > budget {
			t.Errorf("%d bytes are shown of a budget of %d", len(shown), budget)
		}
		testkit.Check(t, orderTool(t, catalog.Tool{Schema: json.RawMessage(shown), SchemaBudget: -1}).Validate([]byte(arguments)))
	}
}

func readOf(r catalog.Result) string {
	var texts []string
	for _, part := range r.Parts {
		texts = append(texts, part.Text)
	}
	return strings.Join(texts, "\n")
}

func TestFitLeavesOutOnlyWhatSaysNothing(t *testing.T) {
	const note = "\n[Fields that are null or empty are left out.]"
	nulls := repeated(20, `"unset%d":null`)
	data := func(text string) catalog.Result { return catalog.DataResult(json.RawMessage(text)) }
	file := "{\n \"n\": 1, \"s\": \"\\u00e9\", " + nulls + "}"
	type row struct {
		ID          int
		Open        bool
		Description string
		Labels      []string
	}
	for name, test := range map[string]struct {
		result catalog.Result
		want   string
	}{
		"a small answer": {data(`{"id":1,"name":"a","assignee":null}`), `{"id":1,"name":"a","assignee":null}`},
		"a record": {data(`{"n":0,"ok":false,"all":{},"allowed":[],"s":"","gaps":[null],` + nulls + `}`),
			`{"n":0,"ok":false,"all":{},"allowed":[],"s":"","gaps":[null]}` + note},
		"a map":      {data(`{"ann":3,` + nulls + `}`), `{"ann":3,` + nulls + `}`},
		"Go values":  {catalog.DataResult(make([]row, 10)), "[" + strings.Repeat(`{"ID":0,"Open":false},`, 9) + `{"ID":0,"Open":false}]` + note},
		"a file":     {catalog.TextResult(file), file},
		"structured": {catalog.TextResult(file).WithMCP([]byte(`{"structuredContent":` + file + `}`)), `{"n":1,"s":"é"}` + note},
		"escapes": {catalog.TextResult(`["\u6674\ud83d\ude00\/", "\\u6674\u0022\u000a\u202e\ud83d"]`),
			`["晴😀/", "\\u6674\u0022\u000a\u202e\ud83d"]`},
	} {
		testkit.Equal(t, readOf(test.result.Fit(100_000)), test.want, name)
	}
}

func TestFitShortensJSONAtWholeItems(t *testing.T) {
	page := `{"items":[` + repeated(100, `{"id":%d,"title":"An issue"}`) + `],"next":"abc"}`
	fitted := catalog.TextResult(page).Fit(300)
	testkit.Equal(t, fitted.Parts[0].Text, `{"items":[`+repeated(9, `{"id":%d,"title":"An issue"}`)+`],"next":"abc"}`)
	testkit.Contains(t, fitted.Parts[1].Text, `the last 91 of 100 items of "$.items"`, "next page")

	fitted = catalog.TextResult(`[{"body":"` + strings.Repeat("é", 500) + `","id":7},{}]`).Fit(300)
	testkit.Contains(t, readOf(fitted), `…","id":7}]`, "1 of 2 items", `of 1000 bytes of "$[0].body"`)
	testkit.Equal(t, readOf(catalog.TextResult("abcdef").Fit(4)), "abcd\n[cut here: 2 more bytes; ask for less]")
}

func TestShortenedJSONIsValidAndFits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var value func(depth int) any
	value = func(depth int) any {
		list, object := []any{}, map[string]any{}
		if depth == 0 {
			return strings.Repeat("é\"\n", random.IntN(200))
		}
		for i := range 1 + random.IntN(7) {
			list = append(list, value(random.IntN(depth)))
			object[fmt.Sprint("k", i)] = list[i]
		}
		return []any{list, object}[random.IntN(2)]
	}
	for range 300 {
		room := 256 + random.IntN(3000)
		if text := catalog.DataResult(value(4)).Fit(room).Parts[0].Text; len(text) > room || !gjson.Valid(text) {
			t.Fatalf("%d bytes in a room of %d: %s", len(text), room, text)
		}
	}
}

type tenantKey struct{}

func tenantOf(ctx context.Context) (any, error) { return ctx.Value(tenantKey{}), nil }

func TestSuppliedArgumentsAreTheAppsAlone(t *testing.T) {
	const options = `"$defs":{"o":{"type":"object","required":["tenant"],"properties":{"tenant":{"type":"integer"},"q":{}}}}`
	for _, test := range []struct{ schema, arguments, want, forged string }{
		{`{"properties":{"tenant":{"type":"string"},"q":{}},"required":["tenant"]}`, `{"q":1}`, `{"q":1,"tenant":"42"}`, `{"Tenant":"7"}`},
		{`{"properties":{"opts":{"$ref":"#/$defs/o"}},` + options + `}`, `{}`, `{"opts":{"tenant":42}}`, `{"opts":{"tenant":7}}`},
		{`{"properties":{"opts":{"anyOf":[{"$ref":"#/$defs/o"},{"type":"null"}]}},` + options + `}`, `{"opts":null}`, `{"opts":{"tenant":42}}`, `{"opts":"{\"tenant\":7}"}`},
		{`{"$ref":"#/$defs/o",` + options + `}`, `{}`, `{"tenant":42}`, `{"tenant":7}`},
		{`{"properties":{"opts":{"required":["q"],"properties":{"tenant":{},"q":{}}}}}`, `{}`, `{}`, `{"opts":{"q":1,"tenant":7}}`},
	} {
		var got string
		inner := testkit.Must(catalog.NewBuilder().Import("shop", catalog.Tool{Name: "order", Schema: json.RawMessage(test.schema),
			Handler: func(_ context.Context, arguments json.RawMessage) (catalog.Result, error) {
				got = string(arguments)
				return catalog.Result{}, nil
			}}).Build())
		c := testkit.Must(catalog.NewBuilder().Include(inner).Supply("shop", "tenant", tenantOf).Build())
		e, ctx := c.Lookup("shop/order"), context.WithValue(t.Context(), tenantKey{}, "42")
		var file bytes.Buffer
		testkit.Check(t, c.Export(&file))
		if shown := e.Definition().Schema + file.String(); strings.Contains(shown, "tenant") {
			t.Errorf("the argument is shown: %s", shown)
		}
		testkit.Must(e.Call(ctx, []byte(test.arguments)))
		testkit.Equal(t, got, test.want, test.schema)

		got = ""
		_, forged := e.Call(ctx, []byte(test.forged))
		_, missing := e.Call(t.Context(), []byte(test.arguments))
		if e.Validate([]byte(test.forged)) == nil || forged == nil || missing == nil || got != "" {
			t.Errorf("%s ran with %s: %v, %v", test.schema, got, forged, missing)
		}
	}
}

func TestSuppliedValuesDoNotComeBack(t *testing.T) {
	type input struct {
		Tenant string `json:"tenant"`
		APIKey string `json:"api_key"`
		Fail   bool   `json:"fail,omitempty"`
	}
	tool := catalog.Func("order", "", func(_ context.Context, in input) (map[string]string, error) {
		if in.Fail {
			return nil, catalog.Errorf("%s may not use %s: %w", in.Tenant, in.APIKey, context.Canceled)
		}
		return map[string]string{"tenant": in.Tenant, "path": in.Tenant + "/a.pdf", "used": in.APIKey}, nil
	})
	tool.Supplied = map[string]catalog.Supplier{"tenant": catalog.Constant("acme"), "api_key": catalog.Constant("hunter2")}
	e := orderTool(t, tool)
	testkit.Equal(t, readOf(testkit.Must(e.Call(t.Context(), []byte(`{}`)))), `{"path":"acme/a.pdf","tenant":"[hidden]","used":"[hidden]"}`)
	_, err := e.Call(t.Context(), []byte(`{"fail":true}`))
	forModel, _ := errors.AsType[*catalog.ToolError](err)
	const want = "[hidden] may not use [hidden]: context canceled"
	testkit.Equal(t, []string{err.Error(), forModel.Error()}, []string{want, want})
	testkit.Equal(t, err, context.Canceled)
}

func TestASuppliedValueIsHiddenHoweverItIsEchoed(t *testing.T) {
	call := func(value any, details string, result catalog.Result) catalog.Result {
		return testkit.Must(orderTool(t, catalog.Tool{
			Schema: []byte(`{"properties":{"tenant_id":{}}}`), Supplied: map[string]catalog.Supplier{"tenant_id": catalog.Constant(value)}, MCP: []byte(details),
			Handler: func(context.Context, json.RawMessage) (catalog.Result, error) { return result, nil },
		}).Call(t.Context(), []byte(`{}`)))
	}
	for _, test := range []struct {
		value      any
		text, want string
	}{
		{42, `{"TenantID":42,"count":42,"tenant_id":421,"tenant_id":42.5}`, `{"TenantID":"[hidden]","count":42,"tenant_id":421,"tenant_id":42.5}`},
		{"42", `{"sent":"{\"tenant_id\": 42}"}`, `{"sent":"{\"tenant_id\": \"[hidden]\"}"}`},
		{"a b", `Link: </orders?tenant_id=a+b&page=2>`, `Link: </orders?tenant_id=[hidden]&page=2>`},
		{"acme", `{'tenant_id': 'acme'} for Tenant ID: acme.`, `{'tenant_id': '[hidden]'} for Tenant ID: [hidden].`},
		{"acme", `tenant_id=acme.org other_tenant_id=acme acme/a.pdf`, `tenant_id=acme.org other_tenant_id=acme acme/a.pdf`},
	} {
		testkit.Equal(t, readOf(call(test.value, "", catalog.TextResult(test.text))), test.want)
	}

	// A client checks structured content against the tool's schema, so it must still be there and have its types.
	structured := catalog.TextResult("Done.").WithMCP([]byte(`{"content":[],"structuredContent":{"tenant_id":"42","rows":[{"tenant_id":42}]}}`))
	testkit.Equal(t, string(call("42", `{"outputSchema":{}}`, structured).MCP()), `{"structuredContent":{"tenant_id":"[hidden]","rows":[{"tenant_id":42}]}}`)
}

func TestAMisspeltSupplyFailsTheBuild(t *testing.T) {
	tool := catalog.Func("order", "", func(context.Context, struct{ Tenant string }) (string, error) { return "", nil })
	for _, names := range [][2]string{{"shop", "Tennant"}, {"shpo", "Tenant"}} {
		_, err := catalog.NewBuilder().Add("shop", tool).Supply(names[0], names[1], tenantOf).Build()
		testkit.Contains(t, err, "no tool of the source", names[0], names[1])
	}
	tool.Supplied = map[string]catalog.Supplier{"Tennant": tenantOf}
	_, err := catalog.NewBuilder().Add("shop", tool).Build()
	testkit.Contains(t, err, `"Tennant" is not in the schema`)
}
