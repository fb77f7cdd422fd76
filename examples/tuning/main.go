// Tuning shows the way from tools in code to a test that guards their recall; docs/tuning.md walks through it.
//
// With no arguments it prints its catalog as a tools file. With arguments it searches the tuned catalog:
//
//	go run ./examples/tuning "she wants her money back"
//
// cases.jsonl and holdout.jsonl are model-labelled. "go generate" remakes tools.json and tuning.yaml.
package main

//go:generate sh -c "go run . > tools.json"
//go:generate go run ../../cmd/toolcrib tune --tools tools.json --cases cases.jsonl --out tuning.yaml

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"log"
	"os"
	"strings"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/selector"
)

//go:embed tuning.yaml
var tuningFile []byte

func tunedSelector(ctx context.Context) (*selector.Selector, error) {
	tuning, err := catalog.ParseTuning(tuningFile)
	if err != nil {
		return nil, err
	}
	cat, err := tools().Tune(tuning).Build()
	if err != nil {
		return nil, err
	}
	return selector.New(ctx, cat, nil)
}

func export(w io.Writer) error {
	cat, err := tools().Build()
	if err != nil {
		return err
	}
	return cat.Export(w)
}

func run(ctx context.Context, query string) error {
	if query == "" {
		return export(os.Stdout)
	}
	sel, err := tunedSelector(ctx)
	if err != nil {
		return err
	}
	result, err := sel.Select(ctx, selector.Query{Text: query})
	for _, m := range result.Matches {
		fmt.Printf("%.2f %s\n", m.Score, m.Tool.ID())
	}
	return err
}

func main() {
	if err := run(context.Background(), strings.Join(os.Args[1:], " ")); err != nil {
		log.Fatal(err)
	}
}
