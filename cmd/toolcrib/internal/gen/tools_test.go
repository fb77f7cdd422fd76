package gen_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/cmd/toolcrib/internal/gen/internal/awkward"
	"github.com/toolcrib/toolcrib/cmd/toolcrib/internal/gen/internal/awkward/tools"
	"github.com/toolcrib/toolcrib/cmd/toolcrib/internal/gen/internal/shop"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

func Example() {
	store := new(shop.Store)
	cat, err := catalog.NewBuilder().AddAll("shop", shop.StoreTools(store)...).ShowErrors(shop.ErrNotFound).Build()
	if err != nil {
		panic(err)
	}
	definition := cat.Lookup("shop/store_get_order").Definition()
	fmt.Println(definition.Description, definition.Schema)
	// Output: Returns an order by its number. {"properties":{"id":{"type":"integer"}},"additionalProperties":false,"type":"object","required":["id"]}
}

func generatedCatalog(t *testing.T, store *shop.Store) *catalog.Catalog {
	t.Helper()
	builder := catalog.NewBuilder().ShowErrors(shop.ErrNotFound).
		AddAll("", shop.StoreTools(store)...).AddAll("", shop.Tools()...).
		AddAll("", tools.ClientTools(new(awkward.Client))...).AddAll("", tools.AwkwardTools()...)
	builder.ShowErrorsFunc(func(err error) string {
		if refusal, ok := errors.AsType[*shop.Refusal](err); ok {
			return refusal.Reason
		}
		return ""
	})
	cat, err := builder.Build()
	testkit.Check(t, err)
	return cat
}

// call returns what a model would read after a call.
func call(t *testing.T, e *catalog.Entry, arguments string) string {
	t.Helper()
	if err := e.Validate([]byte(arguments)); err != nil {
		return err.Error()
	}
	result, err := e.Call(t.Context(), []byte(arguments))
	if shown, ok := errors.AsType[*catalog.ToolError](err); ok {
		return shown.Error()
	}
	testkit.Check(t, err)
	var texts []string
	for _, part := range result.Parts {
		texts = append(texts, part.Text)
	}
	if result.IsError {
		return "failed: " + strings.Join(texts, "\n")
	}
	return strings.Join(texts, "\n")
}

func TestGeneratedToolsCallTheirFunctions(t *testing.T) {
	const everything = `{"Actor":"me","Price":250,"Tree":{"a":{}},"Nested":{"1":[[{"Items":[500]}]]},"Inline":{"Waits":[%s]},"serial":"9","Raw":[1]%s}`
	for _, c := range []struct{ tool, arguments, want, recorded string }{
		{"store_get_order", `{"id":7}`, `{"id":7,"status":"open"}`, ""},
		{"store_get_order", `{"id":8}`, "no such order", ""},
		{"place_order", `{"lines":[{"sku":"a","parts":{"p":{"sku":"b"}}}],"wrapping":3}`, `{"status":"open","lines":[{"sku":"a","parts":{"p":{"sku":"b"}}}],"wrapping":3}`, ""},
		{"place_order", `{"priority":3}`, "at '/priority': value must be one of 1, 2", ""},
		{"place_order", `{"id":1}`, "additional properties 'id' not allowed", ""},
		{"store_list", `{"customer":"c"}`, `{"orders":[{"id":7}],"total":1}`, ""},
		{"store_list", `{"customer":"c","opts":{"page":2,"cursor_page":"x","Statuses":["held, for review"],"MaxAge":"90m"}}`,
			`{"orders":[{"id":7}],"total":1}`, `c 2 "x" [held, for review] 1h30m0s`},
		{"store_list", `{"customer":"c","opts":{"MaxAge":"soon"}}`, `Invalid arguments: time: invalid duration "soon"`, ""},
		{"store_tag", `{"id":1,"labels":["a","b"]}`, "Done.", `1 ["a" "b"]`},
		{"store_cancel", `{"id":1,"reason":"late"}`, "Done.", ""},
		{"store_cancel", `{"id":1}`, "missing property 'reason'", ""},
		{"store_cancel", `{"id":1,"reason":""}`, "order 1 needs a reason", ""},
		{"store_numbers", `{"n":2}`, `{"items":[1,2]}`, "1 2"},
		{"tracking_url", `{"carrier":"https://example.com","parcelIDs":["p1"]}`, "https://example.com/p1", ""},
		{"echo", fmt.Sprintf(everything, `"1s"`, ""), fmt.Sprintf(everything, `"1s"`, `,"Client":null`), ""},
		{"get_clashes", `{"in":"a","err":"b","service":"c","catalog":12345678901234567890}`, `{"value":"a b c 12345678901234567890","ok":true}`, ""},
		{"list_ids", `{}`, `[{"Number":1}]`, ""},
		{"latency", `{}`, `{"slowest":"1s","calls":2}`, ""},
		{"logins", `{"user":"ann"}`, `{"next_page":2,"result":["ann"]}`, ""},
		{"logins", `{"user":"ann","page":2}`, `["root"]`, ""},
		{"uptime", `{}`, "1m30s", ""},
	} {
		store := new(shop.Store)
		got := call(t, generatedCatalog(t, store).Lookup(c.tool), c.arguments)
		if diff := cmp.Diff([]string{c.want, c.recorded}, []string{got, strings.Join(store.Calls, " ")}); diff != "" {
			t.Errorf("%s %s: %s", c.tool, c.arguments, diff)
		}
	}
}

func TestARawResponseShowsItsStatusAndBody(t *testing.T) {
	fetch := generatedCatalog(t, nil).Lookup("fetch")
	for status, failed := range map[int]bool{200: false, 404: true} {
		got, err := fetch.Call(t.Context(), fmt.Appendf(nil, `{"status":%d}`, status))
		testkit.Check(t, err)
		want := catalog.Result{Parts: []catalog.Part{catalog.Text(fmt.Sprint("HTTP ", status)), catalog.Text("the body")}, IsError: failed}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	}
}

func TestAnIteratorIsReadOnlySoFar(t *testing.T) {
	store := new(shop.Store)
	got := call(t, generatedCatalog(t, store).Lookup("store_numbers"), `{"n":1000000}`)
	if len(store.Calls) != 100 || !strings.Contains(got, `,100],"more":"There are more`) {
		t.Errorf("read %d items, and gave %s", len(store.Calls), got)
	}
}

func TestAMarkerStatesNeeds(t *testing.T) {
	testkit.Equal(t, generatedCatalog(t, nil).Lookup("store_cancel").Hints().Needs, []string{"crm/find_customer", "store_list"})
}

func TestWhichToolsExistAndWhichNeedApproval(t *testing.T) {
	got := map[string]string{}
	for e := range generatedCatalog(t, nil).All() {
		mark := fmt.Sprintf("readonly=%t approval=%t", e.ReadOnly(), e.NeedsApproval())
		got[mark] = strings.TrimSpace(got[mark] + " " + e.ID())
	}
	want := map[string]string{
		"readonly=true approval=false":  "get_clashes list_ids store_get_order store_list store_numbers tracking_url",
		"readonly=false approval=true":  "echo fetch latency logins place_order uptime",
		"readonly=false approval=false": "store_cancel store_tag",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
