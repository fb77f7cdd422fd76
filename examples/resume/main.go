// Resume shows an approval that survives a restart. The first run pauses and
// leaves the conversation in a file; the second decides, and finishes:
//
//	go run ./examples/resume refund.json
//	go run ./examples/resume refund.json approve
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/binder/filestore"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/requesttools"
)

type order struct {
	ID int `json:"id"`
}

func refund(ctx context.Context, in order) (string, error) {
	// A payment API would take the key, so that a repeat is harmless.
	return fmt.Sprintf("Refunded order %d (idempotency key %s).", in.ID, binder.CallKey(ctx)), nil
}

func main() {
	if err := run(context.Background(), os.Stdout, os.Args[1:]...); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer, args ...string) error {
	if len(args) == 0 || len(args) > 1 && args[1] != "approve" && args[1] != "refuse" {
		return errors.New("usage: resume FILE [approve|refuse]")
	}
	path := args[0]
	cat, err := catalog.NewBuilder().Add("shop", catalog.Func("refund_order", "Refund an order in full.", refund).WithApproval()).Build()
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "model: a scripted stand-in, not a real model")

	loop := binder.Loop{
		Model:   bindertest.NewModel(standIn),
		Tools:   requesttools.New(cat, nil),
		Approve: binder.Pause,
		Store:   filestore.New(path),
	}
	var conv binder.Conversation
	if err := conv.Load(ctx, loop.Store); err != nil {
		return err
	}

	var in binder.Input
	if len(conv.Messages()) == 0 {
		in.Parts = []catalog.Part{catalog.Text("Refund order 1042.")}
	}
	if len(args) > 1 {
		for _, call := range conv.Pending() {
			in.Decisions = append(in.Decisions, binder.Decision{CallID: call.CallID, Approve: args[1] == "approve"})
		}
	}

	reply, err := loop.Send(ctx, &conv, in)
	if errors.Is(err, binder.ErrPaused) {
		for _, call := range conv.Pending() {
			fmt.Fprintf(out, "waiting for approval: %s %q\n", call.ToolID, call.Arguments)
		}
		return nil
	}
	fmt.Fprintln(out, reply.Text)
	return err
}

// standIn plays the model, so that the example needs no key. For a real one, set
// Loop.Model to openaiwire.Responses(openai.DefaultConfig(key), "gpt-5.6", nil).
func standIn(p bindertest.Prompt) bindertest.Reply {
	switch last := p.Messages[len(p.Messages)-1]; {
	case len(last.Results) == 0:
		return bindertest.Use("request_tools", `{"operation":"refund an order"}`)
	case last.Results[0].Name == "request_tools":
		return bindertest.Use("refund_order", `{"id":1042}`)
	default:
		return bindertest.Say(last.Results[0].Text)
	}
}
