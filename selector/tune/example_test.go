package tune_test

import (
	"context"
	"fmt"
	"log"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/tune"
)

func ExampleEvaluate() {
	ctx := context.Background()
	cat, err := catalog.NewBuilder().Import("billing", catalog.Tool{Name: "refund", Description: "Refund a payment."}).Build()
	if err != nil {
		log.Fatal(err)
	}
	sel, err := selector.New(ctx, cat, nil)
	if err != nil {
		log.Fatal(err)
	}
	report, err := tune.Evaluate(ctx, sel, []tune.Case{
		{Query: "refund the last order", Tools: []string{"billing/refund"}},
		{Query: "she wants her money back", Tools: []string{"billing/refund"}},
	}, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Require(0.9))
	// Output:
	// tune: recall 0.5000 is below 0.9
	// case 2: "she wants her money back" missed "billing/refund"
}

func ExampleTune() {
	cat, err := catalog.NewBuilder().Import("billing", catalog.Tool{Name: "refund", Description: "Refund a payment."}).Build()
	if err != nil {
		log.Fatal(err)
	}
	result, err := tune.Tune(context.Background(), cat, []tune.Case{
		{Query: "she wants her money back", Tools: []string{"billing/refund"}},
		{Query: "return the money for order 10023", Tools: []string{"billing/refund"}},
	}, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("held-out recall:", result.Before.Recall, "to", result.After.Recall)
	fmt.Printf("%q\n", result.Tuning.Tools["billing/refund"].Generated.Examples)
	// Output:
	// held-out recall: 0 to 1
	// ["return the money for order …" "she wants her money back"]
}
