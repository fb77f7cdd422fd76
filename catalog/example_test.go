package catalog_test

import (
	"context"
	"fmt"
	"log"

	"github.com/toolcrib/toolcrib/catalog"
)

func ExampleFunc() {
	type query struct {
		Text  string `json:"text" jsonschema_description:"Words to look for."`
		State string `json:"state,omitempty" jsonschema:"enum=open,enum=closed"`
	}
	search := catalog.Func("search_issues", "Search a repository's issues.", func(_ context.Context, q query) ([]int, error) {
		if q.Text == "" {
			return nil, catalog.Errorf("Give at least one word.") // the model reads this
		}
		return []int{12, 31}, nil
	})
	search.Aliases, search.ReadOnly = []string{"find_bugs"}, true

	cat, err := catalog.NewBuilder().Add("github", search, "issues").Describe("github", "Issues and pull requests").Build()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(cat.Lookup("github/search_issues").Validate([]byte(`{"text": "login", "state": "stale"}`)))
	// Output: at '/state': value must be one of 'open', 'closed'
}

func ExampleBuilder_ImportJSON() {
	cat, err := catalog.NewBuilder().ImportJSON([]byte(`{"tools": [
		{"source": "files", "name": "read"},
		{"source": "files", "name": "dir.list"},
		{"source": "files", "name": "odd", "inputSchema": {"type": "string"}}
	]}`), nil).Build()
	if err != nil {
		log.Fatal(err)
	}
	for e := range cat.All() {
		fmt.Println(e.ID(), e.Definition().Name)
	}
	fmt.Println(cat.Skipped())
	// Output:
	// files/dir.list files__dir_list_7d3e55
	// files/read files__read
	// [catalog: tool "files/odd": schema: the root must be an object, not string]
}

func ExampleBuilder_Supply() {
	type tenantKey struct{}
	type query struct {
		Tenant string `json:"tenant"`
		APIKey string `json:"api_key"`
	}
	orders := catalog.Func("list_orders", "List orders.", func(_ context.Context, q query) (string, error) {
		return "No orders for " + q.Tenant + ".", nil
	})
	key := "not-a-real-key"

	cat, err := catalog.NewBuilder().Add("shop", orders).
		Supply("shop", "tenant", func(ctx context.Context) (any, error) { return ctx.Value(tenantKey{}), nil }).
		Supply("shop", "api_key", catalog.Constant(key)).
		Build()
	if err != nil {
		fmt.Println(err)
		return
	}
	tool := cat.Lookup("shop/list_orders")
	result, err := tool.Call(context.WithValue(context.Background(), tenantKey{}, "acme"), []byte(`{}`))
	fmt.Println(result.Parts[0].Text, err)
	// Output: No orders for acme. <nil>
}
