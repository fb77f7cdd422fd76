package mcpserve_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/requesttools"
	"github.com/toolcrib/toolcrib/requesttools/mcpserve"
)

func Example() {
	type order struct {
		ID string `json:"id"`
	}
	track := catalog.Func("track_order", "Say where an order is.", func(_ context.Context, in order) (string, error) {
		return "Order " + in.ID + " is on its way.", nil
	})
	tools, err := catalog.NewBuilder().Add("shop", track).Build()
	if err != nil {
		log.Fatal(err)
	}

	server, err := mcpserve.New(requesttools.New(tools, nil), nil)
	if err != nil {
		log.Fatal(err)
	}
	mux := http.NewServeMux()
	mux.Handle("/mcp", server.Handler(nil))

	// The rest is what an MCP client does.
	web := httptest.NewServer(mux)
	defer web.Close()
	ctx := context.Background()
	client, err := mcp.NewClient(&mcp.Implementation{Name: "example"}, nil).Connect(ctx, &mcp.StreamableClientTransport{Endpoint: web.URL + "/mcp"}, nil)
	if err != nil {
		panic(err)
	}
	defer client.Close()
	for _, call := range []*mcp.CallToolParams{
		{Name: "request_tools", Arguments: map[string]any{"operation": "where is my order"}},
		{Name: "call_tool", Arguments: map[string]any{"name": "track_order", "arguments": order{ID: "A7"}}},
	} {
		result, err := client.CallTool(ctx, call)
		if err != nil {
			panic(err)
		}
		fmt.Println(result.Content[0].(*mcp.TextContent).Text)
	}
	// Output:
	// Loaded: track_order. Call it now through call_tool: {"name":"track_order","arguments":{...}}.
	// Order A7 is on its way.
}
