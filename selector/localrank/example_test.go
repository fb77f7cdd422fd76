package localrank_test

import (
	"context"
	"fmt"
	"log"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/requesttools"
	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/localrank"
)

func Example() {
	ctx := context.Background()
	cat, err := catalog.NewBuilder().ImportFile("tools.json", nil).Build()
	if err != nil {
		log.Fatal(err)
	}
	tools := requesttools.New(cat, &requesttools.Options{Ranker: localrank.New(nil)})
	if err := tools.Wait(ctx); err != nil {
		log.Fatal(err) // such as no network on the first run
	}
}

func ExampleNew_anotherModel() {
	ctx := context.Background()
	cat, err := catalog.NewBuilder().ImportFile("tools.json", nil).Build()
	if err != nil {
		log.Fatal(err)
	}
	ranker := localrank.New(&localrank.Options{
		ModelDir:    "models/e5-small-v2",
		QueryPrefix: "query: ",
		ToolPrefix:  "passage: ",
	})
	sel, err := selector.New(ctx, cat, &selector.Options{Ranker: ranker})
	if err != nil {
		log.Fatal(err)
	}
	result, err := sel.Select(ctx, selector.Query{Text: "do I need an umbrella?"})
	if err != nil {
		log.Fatal(err)
	}
	for _, match := range result.Matches {
		fmt.Println(match.Tool.Name())
	}
}
