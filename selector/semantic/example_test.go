package semantic_test

import (
	"context"
	"fmt"
	"log"
	"os"

	openai "github.com/sashabaranov/go-openai"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/semantic"
)

func ExampleNew() {
	ctx := context.Background()
	cat, err := catalog.NewBuilder().ImportJSON([]byte(`{"tools": [
		{"name": "forecast", "description": "Weather for a city."},
		{"name": "zip", "description": "Compress files."}]}`), nil).Build()
	if err != nil {
		log.Fatal(err)
	}
	sel, err := selector.New(ctx, cat, &selector.Options{Ranker: semantic.New(&standIn{}, nil)})
	if err != nil {
		log.Fatal(err)
	}
	result, err := sel.Select(ctx, selector.Query{Text: "umbrella"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Matches[0].Tool.ID(), result.Degraded)
	// Output: forecast <nil>
}

func ExampleOpenAI() {
	ctx := context.Background()
	cat, err := catalog.NewBuilder().ImportFile("tools.json", nil).Build()
	if err != nil {
		log.Fatal(err)
	}
	embedder := semantic.OpenAI(openai.DefaultConfig(os.Getenv("OPENAI_API_KEY")), "text-embedding-3-small")
	hybrid := semantic.New(embedder, &semantic.Options{CacheDir: "vectors"})
	sel, err := selector.New(ctx, cat, &selector.Options{Ranker: hybrid})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(sel.Catalog().Len(), "tools are ready")
}
