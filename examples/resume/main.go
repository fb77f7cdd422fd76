// Resume shows an approval that survives a restart. The first run pauses and
// leaves the conversation in a file; the second decides, and finishes:
//
//	go run ./examples/resume refund.json
//	go run ./examples/resume refund.json approve
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/examples/internal/demo"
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
	endpoint := demo.Open(standIn)
	defer endpoint.Close()
	fmt.Fprintln(out, "model:", endpoint)

	loop := binder.Loop{
		Model:   endpoint.Model(),
		Tools:   requesttools.New(cat, nil),
		Approve: binder.Pause,
		Checkpoint: func(_ context.Context, s binder.Snapshot) error {
			if err := os.WriteFile(path+".new", s.JSON, 0o600); err != nil {
				return err
			}
			return os.Rename(path+".new", path) // a crash leaves the old file or the new
		},
	}

	var conv binder.Conversation
	var in binder.Input
	switch saved, err := os.ReadFile(path); {
	case errors.Is(err, os.ErrNotExist):
		in.Parts = []catalog.Part{catalog.Text("Refund order 1042.")}
	case err != nil:
		return err
	default:
		if err := json.Unmarshal(saved, &conv); err != nil {
			return err
		}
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

// standIn plays the model when there is no key.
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
