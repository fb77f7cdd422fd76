package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// shippingServer starts a local stand-in for the API that shipping.yaml describes.
func shippingServer(token string) *httptest.Server {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /parcels/{id}", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+token {
			http.Error(w, "wrong token", http.StatusUnauthorized)
			return
		}
		fmt.Fprint(w, `{"status":"out for delivery"}`)
	})
	return httptest.NewServer(mux)
}

// mailServer starts an MCP server in this process, and returns the way to it.
func mailServer(ctx context.Context) (mcp.Transport, error) {
	type email struct {
		Text string `json:"text"`
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "mail"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "send_email", Description: "Send an email to the customer."},
		func(context.Context, *mcp.CallToolRequest, email) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "sent"}}}, nil, nil
		})
	ours, theirs := mcp.NewInMemoryTransports()
	_, err := server.Connect(ctx, theirs, nil)
	return ours, err
}
