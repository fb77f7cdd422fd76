// Record saves a conversation's searches as labelled cases: an operation, and the tool that the model then called
// successfully. A scripted model stands in for a real one, so it needs no key.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/requesttools"
	"github.com/toolcrib/toolcrib/requesttools/record"
)

func converse(ctx context.Context, path string) error {
	refund := func(context.Context, struct{}) (string, error) { return "refunded", nil }
	cat, err := catalog.NewBuilder().Add("billing", catalog.Func("issue_refund", "Refund a captured payment.", refund)).Build()
	if err != nil {
		return err
	}
	model := bindertest.NewModel(bindertest.Replies(
		bindertest.Use("request_tools", `{"operation": "refund the kettle", "tags": ["billing"]}`),
		bindertest.Use("issue_refund", `{}`),
		bindertest.Say("Done."),
	))

	recorder, err := record.Open(path)
	if err != nil {
		return err
	}
	loop := binder.Loop{Model: model, Tools: requesttools.New(cat, nil), OnEvent: recorder.OnEvent}
	_, err = loop.Run(ctx, new(binder.Conversation), "The kettle leaks, and I want my money back.")
	return errors.Join(err, recorder.Close())
}

// run records into a folder that it then removes, and prints what was recorded.
func run(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "record")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "recorded.jsonl")
	if err := converse(ctx, path); err != nil {
		return err
	}
	cases, err := os.ReadFile(path)
	fmt.Print(string(cases))
	return err
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}
