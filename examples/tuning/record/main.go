// Record turns a conversation's events into labelled cases: an operation, and the tool that the
// model then called successfully. A scripted model stands in for a real one, so it needs no key.
package main

import (
	"context"
	"encoding/json"
	"io"
	"log"
	"os"
	"slices"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/requesttools"
	"github.com/toolcrib/toolcrib/selector/tune"
)

// A recorder collects the cases of one run.
type recorder struct {
	searches []requesttools.SearchEvent
	cases    []tune.Case
}

func (r *recorder) onEvent(_ context.Context, event binder.Event) {
	switch e := event.(type) {
	case requesttools.SearchEvent:
		r.searches = append(r.searches, e)
	case binder.CallEvent:
		// Credit the last search that bound the tool, once.
		for i, s := range slices.Backward(r.searches) {
			if e.Outcome == binder.OutcomeSucceeded && !s.Preload && slices.Contains(s.Bound(), e.ToolID) {
				r.cases = append(r.cases, tune.Case{Query: s.Operation, Tags: s.Tags, Tools: []string{e.ToolID}})
				r.searches = slices.Delete(r.searches, i, i+1)
				break
			}
		}
	}
}

func run(ctx context.Context, w io.Writer) error {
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

	var rec recorder
	loop := binder.Loop{Model: model, Tools: requesttools.New(cat, nil), OnEvent: rec.onEvent}
	if _, err := loop.Run(ctx, new(binder.Conversation), "The kettle leaks, and I want my money back."); err != nil {
		return err
	}
	for _, c := range rec.cases {
		if err := json.NewEncoder(w).Encode(c); err != nil {
			return err
		}
	}
	return nil
}

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}
