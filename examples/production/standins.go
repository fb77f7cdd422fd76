package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/binder/bindertest"
)

// standInModel makes the same calls for everyone, stops at the first that fails, and repeats what it was told.
func standInModel(p bindertest.Prompt) bindertest.Reply {
	plan := []bindertest.Reply{
		bindertest.Use("request_tools", `{"operation": "track a parcel; reimburse; let the customer know"}`),
		bindertest.Use("orders_find", `{"number": 1042}`),
		bindertest.Use("shipping__trackParcel", `{"id": "P-7"}`),
		bindertest.Use("orders_refund", `{"number": 1042}`),
		bindertest.Use("mail__send_email", `{"text": "Your kettle is lost, and we have refunded it."}`),
	}
	var told []string
	failed := false
	for _, message := range p.Messages {
		for _, result := range message.Results {
			told, failed = append(told, "  "+result.Name+": "+result.Text), result.IsError
		}
	}
	if failed || len(told) >= len(plan) {
		return bindertest.Say(strings.Join(told[1:], "\n"))
	}
	return plan[len(told)]
}

// standInServices serves the shipping API, and the mail server at /mcp. Each says whose token it was given.
func standInServices() *httptest.Server {
	owner := func(header http.Header) string {
		return strings.TrimPrefix(header.Get("Authorization"), "Bearer token-of-")
	}
	type email struct {
		Text string `json:"text"`
	}
	mail := mcp.NewServer(&mcp.Implementation{Name: "mail"}, nil)
	mcp.AddTool(mail, &mcp.Tool{Name: "send_email", Description: "Send an email."},
		func(_ context.Context, req *mcp.CallToolRequest, _ email) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "sent by " + owner(req.Extra.Header)}}}, nil, nil
		})

	mux := http.NewServeMux()
	mux.Handle("/mcp", mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return mail }, nil))
	mux.HandleFunc("GET /parcels/{id}", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"status":"lost","asked_by":%q}`, owner(r.Header))
	})
	return httptest.NewServer(mux)
}
