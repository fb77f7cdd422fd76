// Minimal is the README's program. It needs OPENAI_API_KEY.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/sashabaranov/go-openai"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/openaiwire"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/requesttools"
)

type query struct {
	Text string `json:"text" jsonschema_description:"What to look for."`
}

func searchIssues(_ context.Context, q query) ([]string, error) {
	return []string{"#12: " + q.Text + " times out"}, nil
}

func runQuery(context.Context, query) (string, error) {
	return "", catalog.Errorf("No database is connected.")
}

func main() {
	ctx, config := context.Background(), openai.DefaultConfig(os.Getenv("OPENAI_API_KEY"))

	cat, err := catalog.NewBuilder().
		Add("github", catalog.Func("search_issues", "Search a repository's issues.", searchIssues)).
		Add("database", catalog.Func("run_query", "Run a read-only query.", runQuery), "sql", "postgres").
		Build()
	if err != nil {
		log.Fatal(err)
	}
	loop := binder.Loop{Model: openaiwire.Responses(config, "gpt-5.6", nil), Tools: requesttools.New(cat, nil)}
	var conv binder.Conversation
	reply, err := loop.Run(ctx, &conv, "Which open bugs mention login?")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(reply.Text)
}
