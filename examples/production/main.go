// Production is a whole agent for a shop's staff. It has generated tools, an HTTP API and an MCP server,
// each user's own tools and credentials, approvals, saved conversations, tracing and a tuning file.
//
// agent.go and user.go are the part to copy. This file plays two users, and standins.go plays the
// model and the services, so the program needs no key and no network.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"log/slog"
	"os"

	"go.opentelemetry.io/otel"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog"
)

func main() {
	slog.SetLogLoggerLevel(slog.LevelWarn) // Lower it to see each search and call.
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer) error {
	spans := tracetest.NewInMemoryExporter() // Your app would export them to its collector.
	otel.SetTracerProvider(sdktrace.NewTracerProvider(sdktrace.WithSyncer(spans)))
	services := standInServices()
	defer services.Close()
	dir, err := os.MkdirTemp("", "conversations")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	agent, err := NewAgent(ctx, Config{
		// For a real model, use openaiwire.Responses(openai.DefaultConfig(key), "gpt-5.6", nil).
		Model:       bindertest.NewModel(standInModel),
		Orders:      &Orders{byNumber: map[int]Order{1042: {Shop: "north", Item: "kettle", Parcel: "P-7"}}},
		ShippingURL: services.URL,
		MailURL:     services.URL + "/mcp",
		Service:     User{Token: "token-of-service"},
		Dir:         dir,
	})
	if err != nil {
		return err
	}
	defer agent.Close()

	fmt.Fprintln(out, "A clerk asks a scripted stand-in, not a real model:")
	if err := ask(ctx, out, agent, User{ID: 1, Shop: "north", Token: "token-of-clerk"}); err != nil {
		return err
	}
	fmt.Fprintln(out, "A manager asks the same:")
	if err := ask(ctx, out, agent, User{ID: 2, Shop: "north", Token: "token-of-manager", Manager: true}); err != nil {
		return err
	}
	fmt.Fprintln(out, len(spans.GetSpans()), "spans were traced.")
	return nil
}

// ask sends one message, and approves each call that waits. Your app would show those calls to
// the user, and send the decisions whenever they come.
func ask(ctx context.Context, out io.Writer, agent *Agent, user User) error {
	in := binder.Input{Parts: []catalog.Part{catalog.Text("Order 1042 never came. Sort it out.")}}
	for {
		answer, pending, err := agent.Send(ctx, user, in)
		if len(pending) == 0 {
			fmt.Fprintln(out, answer)
			return err
		}
		in = binder.Input{}
		for _, call := range pending {
			fmt.Fprintln(out, "  approving", call.ToolID, call.Arguments)
			in.Decisions = append(in.Decisions, binder.Decision{CallID: call.CallID, Approve: true})
		}
	}
}
