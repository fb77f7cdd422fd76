package openaiwire

import (
	"context"
	"encoding/json"

	"github.com/sashabaranov/go-openai"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/portable"
)

// FromFunctions returns a builder that holds an app's existing functions under source,
// with every portable name unchanged. run is the app's own dispatch; it gets the
// original name, and arguments that have passed the function's schema.
func FromFunctions(source string, functions []openai.FunctionDefinition, run func(ctx context.Context, name, arguments string) (string, error)) *catalog.Builder {
	b := catalog.NewBuilder()
	for _, f := range functions {
		tool := catalog.Tool{Name: f.Name, Description: f.Description, Strict: f.Strict, Schema: schemaOf(f.Parameters)}
		if run != nil {
			tool.Handler = func(ctx context.Context, arguments json.RawMessage) (catalog.Result, error) {
				text, err := run(ctx, f.Name, string(arguments))
				return catalog.TextResult(text), err
			}
		}
		if portable.LegalName(f.Name) {
			b.Add(source, tool)
		} else {
			b.Import(source, tool)
		}
	}
	return b
}

func schemaOf(parameters any) json.RawMessage {
	switch p := parameters.(type) {
	case []byte:
		return p
	case string:
		return json.RawMessage(p)
	}
	raw, err := json.Marshal(parameters)
	if err != nil {
		return json.RawMessage(err.Error()) // not JSON, so Build reports the tool
	}
	return raw
}
