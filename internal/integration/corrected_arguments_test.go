package integration_test

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

func TestTheApproverAndTheHandlerSeeTheSameCorrectedArguments(t *testing.T) {
	var seen []string
	refund := catalog.Tool{
		Name: "refund", NeedsApproval: true,
		Schema: []byte(`{"properties":{"amount":{"type":"integer"},"lines":{"type":"array"},"after":{"type":"integer"}}}`),
		Handler: func(_ context.Context, arguments json.RawMessage) (catalog.Result, error) {
			seen = append(seen, string(arguments))
			return catalog.TextResult("done"), nil
		},
	}
	loop := binder.Loop{
		Model: bindertest.NewModel(bindertest.Replies(bindertest.Use("refund", `{"amount":"3.0","lines":"[1]","after":""}`), bindertest.Say("Done."))),
		Tools: binder.Tools{Catalog: testkit.Must(catalog.NewBuilder().Add("", refund).Build()), Policy: binder.Policy{Pinned: []string{"refund"}}},
		Approve: func(_ context.Context, call binder.Invocation) (bool, error) {
			seen = append(seen, string(call.Arguments))
			return true, nil
		},
	}
	_, err := loop.Run(t.Context(), new(binder.Conversation), "Refund it.")
	testkit.Check(t, err)
	const corrected = `{"amount":3,"lines":[1]}`
	testkit.Equal(t, seen, []string{corrected, corrected})
}
