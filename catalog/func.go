package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"reflect"
	"slices"

	"github.com/toolcrib/toolcrib/catalog/internal/goresult"
	"github.com/toolcrib/toolcrib/internal/goschema"
)

// Func makes a tool from a typed function.
//
// In is a struct, or struct{} for no arguments. Its fields are named by their
// json tags, required unless omitempty or omitzero, and described by the tags
// of github.com/invopop/jsonschema:
//
//	State string `json:"state" jsonschema:"enum=open,enum=closed" jsonschema_description:"Which issues to list."`
//
// What the schema shows reaches fn with the meaning shown, defaults included.
// If In or one of its tags would break that promise, [Builder.Build] fails and
// names the field.
//
// A string or []byte result is sent as text, a [Part] or [Result] as it is, and any
// other as JSON. An iterator gives its first items, and an HTTP response its status and body.
// Of an error that holds a service's status, such as 404, the model reads that status.
func Func[In, Out any](name, description string, fn func(context.Context, In) (Out, error)) Tool {
	input, inputErr := goschema.InputOf(reflect.TypeFor[In]())
	tool := Tool{Name: name, Description: description, err: inputErr}
	if inputErr == nil {
		tool.Schema = slices.Clone(input.Schema)
	}
	if fn == nil {
		return tool
	}
	tool.Handler = func(ctx context.Context, arguments json.RawMessage) (Result, error) {
		if inputErr != nil {
			return Result{}, inputErr
		}
		var in In
		if err := input.Decode(arguments, &in); err != nil {
			return Result{}, Errorf(textInvalidArguments, err)
		}
		out, err := fn(ctx, in)
		outcome, err := goresult.Read(ctx, arguments, out, err)
		if err != nil {
			return Result{}, withStatusShown(err)
		}
		return resultOf(outcome), nil
	}
	return tool
}

func resultOf(outcome goresult.Outcome) Result {
	var result Result
	if outcome.HasValue {
		result = valueResult(outcome.Value, outcome.Generated)
	}
	for _, text := range slices.Backward(outcome.Texts) {
		result.Parts = slices.Insert(result.Parts, 0, Text(text))
	}
	result.IsError = result.IsError || outcome.Failed
	return result
}

func valueResult(value any, generated bool) Result {
	switch value := value.(type) {
	case Result:
		return value
	case *Result:
		return *cmp.Or(value, new(Result))
	case Part:
		return Result{Parts: []Part{value}}
	case []Part:
		return Result{Parts: value}
	case string:
		return TextResult(value)
	case []byte:
		return TextResult(string(value))
	}
	return dataResult(value, generated)
}
