package selector_test

import (
	"context"
	"fmt"
	"log"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/selector"
)

func ExampleSelector_Select() {
	ctx := context.Background()
	cat, err := catalog.NewBuilder().
		Add("github", tool("create_issue", "Create an issue in a repository.")).
		Add("github", tool("delete_repository", "Delete a repository.")).
		Add("slack", tool("send_message", "Send a message to a channel.")).
		Build()
	if err != nil {
		log.Fatal(err)
	}

	sel, err := selector.New(ctx, cat, nil)
	if err != nil {
		log.Fatal(err)
	}
	result, err := sel.Select(ctx, selector.Query{Text: "file a new issue in the repo; message the channel"})
	if err != nil {
		log.Fatal(err)
	}
	for _, match := range result.Matches {
		fmt.Println(match.Tool.ID(), match.Bound)
	}
	// Output:
	// slack/send_message true
	// github/create_issue true
	// github/delete_repository false
}

func ExampleSelector_With() {
	ctx := context.Background()
	common, err := catalog.NewBuilder().Add("slack", tool("send_message", "Send a message to a channel.")).Build()
	if err != nil {
		log.Fatal(err)
	}
	own, err := catalog.NewBuilder().Add("acme", tool("print_invoice", "Print an invoice.")).Build()
	if err != nil {
		log.Fatal(err)
	}

	shared, err := selector.New(ctx, common, nil) // once
	if err != nil {
		log.Fatal(err)
	}
	tenant, err := shared.With(ctx, own) // for each tenant
	if err != nil {
		log.Fatal(err)
	}
	result, err := tenant.Select(ctx, selector.Query{Text: "invoices"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Matches[0].Tool.ID())
	// Output: acme/print_invoice
}
