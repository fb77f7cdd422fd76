package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/schema"
)

// Func makes a tool from a typed function.
//
// In is a struct, or struct{} for no arguments. Its fields are named by their
// json tags, required unless omitempty or omitzero, and described by the tags
// of github.com/invopop/jsonschema:
//
//	State string `json:"state" jsonschema:"enum=open,enum=closed" jsonschema_description:"Which issues to list."`
//
// A string or []byte result is sent as text, a [Part] or [Result] as it is, and any
// other as JSON. If In has no schema, [Builder.Build] says so.
func Func[In, Out any](name, description string, fn func(context.Context, In) (Out, error)) Tool {
	tool := Tool{Name: name, Description: description}
	tool.Schema, tool.err = schema.Of(reflect.TypeFor[In]())
	if fn == nil {
		return tool
	}
	tool.Handler = func(ctx context.Context, arguments json.RawMessage) (Result, error) {
		var in In
		if err := json.Unmarshal(arguments, &in); err != nil {
			return Result{}, Errorf("Invalid arguments: %w", err)
		}
		out, err := fn(ctx, in)
		if err != nil {
			return Result{}, err
		}
		return resultOf(out)
	}
	return tool
}

func resultOf(out any) (Result, error) {
	switch out := out.(type) {
	case Result:
		return out, nil
	case *Result:
		return *cmp.Or(out, new(Result)), nil
	case Part:
		return Result{Parts: []Part{out}}, nil
	case []Part:
		return Result{Parts: out}, nil
	case string:
		return TextResult(out), nil
	case []byte:
		return TextResult(string(out)), nil
	}
	text, err := plain.Marshal(out)
	if err != nil {
		return Result{}, fmt.Errorf("encoding the result: %w", err)
	}
	return TextResult(text), nil
}
