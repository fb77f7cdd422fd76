package requesttools_test

import (
	"context"
	"fmt"
	"log"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/requesttools"
)

type userKey struct{}

func ExampleNew() {
	cat, err := office().Build()
	if err != nil {
		log.Fatal(err)
	}
	tools := requesttools.New(cat, &requesttools.Options{
		Policy: binder.Policy{
			Pinned: []string{"slack/send_message"},
			Visible: func(ctx context.Context) (catalog.Filter, error) {
				admin := ctx.Value(userKey{}) == "root"
				return func(e *catalog.Entry) bool { return admin || e.Source() != "admin" }, nil
			},
		},
	})

	model := bindertest.NewModel(bindertest.Replies(
		bindertest.Use("request_tools", `{"operation": "run a SQL query"}`),
		bindertest.Use("run_query", `{}`),
		bindertest.Say("There are 12."),
	))
	loop := binder.Loop{Model: model, Tools: tools}
	var conv binder.Conversation
	if _, err := loop.Run(context.Background(), &conv, "How many orders came in today?"); err != nil {
		log.Fatal(err)
	}
	for _, prompt := range model.Prompts() {
		fmt.Println(prompt.ToolNames())
	}
	// Output:
	// [request_tools send_message]
	// [request_tools send_message run_query]
	// [request_tools send_message run_query]
}

func ExampleToolset_With() {
	common, err := office().Build()
	if err != nil {
		log.Fatal(err)
	}
	own, err := catalog.NewBuilder().Add("crm", tool("find_lead", "Find a sales lead.")).Build()
	if err != nil {
		log.Fatal(err)
	}
	model := bindertest.NewModel(bindertest.Replies(bindertest.Use("request_tools", `{"operation": "crm"}`), bindertest.Say("Ready.")))

	shared := requesttools.New(common, nil) // once for the process
	tenant := shared.With(own)              // once for each tenant
	loop := binder.Loop{Model: model, Tools: tenant}

	if _, err := loop.Run(context.Background(), new(binder.Conversation), "Open the CRM."); err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Prompts()[1].ToolNames())
	// Output: [request_tools find_lead]
}
