// Mcp puts an MCP server behind request_tools. The server runs in this process
// and the model is a script, so the program needs no key and no network.
//
// To use your own servers, get the map from mcpsource.ReadConfig.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog/mcpsource"
	"github.com/toolcrib/toolcrib/requesttools"
)

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer) error {
	set, err := mcpsource.Connect(ctx, map[string]mcpsource.Server{
		"notes": {Transport: notesServer, Description: "The user's notes"},
	}, &mcpsource.Options{
		Report: func(status mcpsource.Status) { fmt.Fprintln(out, status) },
	})
	if err != nil {
		return err
	}
	defer set.Close()

	loop := binder.Loop{
		Model: bindertest.NewModel(bindertest.Replies(
			bindertest.Use("request_tools", `{"operation": "read a note; delete a note"}`),
			bindertest.Use("notes__read_note", `{"title": "shopping"}`),
			bindertest.Use("notes__delete_note", `{"title": "shopping"}`),
			bindertest.Say("It said to buy milk. I have deleted it."),
		)),
		Tools: requesttools.New(set, nil),
		// Only delete_note comes here, because read_note declares readOnlyHint.
		Approve: func(_ context.Context, call binder.Invocation) (bool, error) {
			fmt.Fprintln(out, "approving", call.Tool.ID())
			return true, nil
		},
		OnEvent: func(_ context.Context, event binder.Event) {
			if call, ok := event.(binder.CallEvent); ok && call.Call.Name != "request_tools" {
				fmt.Fprintf(out, "%s returned %q\n", call.ToolID, call.Result.Text())
			}
		},
	}
	var conv binder.Conversation
	reply, err := loop.Run(ctx, &conv, "Read my shopping note, then delete it.")
	fmt.Fprintln(out, reply.Text)
	return err
}

// notesServer starts a server of the official SDK and returns the way to it.
func notesServer(ctx context.Context) (mcp.Transport, error) {
	type note struct {
		Title string `json:"title"`
	}
	answer := func(format string) mcp.ToolHandlerFor[note, any] {
		return func(_ context.Context, _ *mcp.CallToolRequest, in note) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: fmt.Sprintf(format, in.Title)}}}, nil, nil
		}
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "notes"}, nil)
	readOnly := &mcp.ToolAnnotations{ReadOnlyHint: true}
	mcp.AddTool(server, &mcp.Tool{Name: "read_note", Description: "Read a note.", Annotations: readOnly}, answer("%s: buy milk"))
	mcp.AddTool(server, &mcp.Tool{Name: "delete_note", Description: "Delete a note."}, answer("deleted %s"))

	ours, theirs := mcp.NewInMemoryTransports()
	_, err := server.Connect(ctx, theirs, nil)
	return ours, err
}
