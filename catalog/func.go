package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/toolcrib/toolcrib/internal/goschema"
	"github.com/toolcrib/toolcrib/internal/plain"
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
// other as JSON.
func Func[In, Out any](name, description string, fn func(context.Context, In) (Out, error)) Tool {
	input, inputErr := goschema.InputOf(reflect.TypeFor[In]())
	tool := Tool{Name: name, Description: description, err: inputErr}
	if inputErr == nil {
		tool.Schema = input.Schema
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
		if err != nil {
			return Result{}, err
		}
		return resultOf(out), nil
	}
	return tool
}

func resultOf(out any) Result {
	switch out := out.(type) {
	case Result:
		return out
	case *Result:
		return *cmp.Or(out, new(Result))
	case Part:
		return Result{Parts: []Part{out}}
	case []Part:
		return Result{Parts: out}
	case string:
		return TextResult(out)
	case []byte:
		return TextResult(string(out))
	}
	return DataResult(out)
}

// encodeResult returns out as JSON, or says why it has none. The call has taken
// effect by now, and a model that heard of a failure would make it again.
func encodeResult(out any) (text string) {
	defer func() {
		if recover() != nil {
			text = fmt.Sprintf(textUnencodable, fmt.Sprintf(textEncoderFailed, out))
		}
	}()
	text, err := plain.Marshal(out)
	if err == nil {
		return text
	}
	reason := fmt.Sprintf(textEncoderFailed, out) // the words of the app's own encoder are not for the model
	if e, ok := errors.AsType[*json.UnsupportedValueError](err); ok {
		reason = fmt.Sprintf(textUnsupportedValue, e.Str)
	} else if e, ok := errors.AsType[*json.UnsupportedTypeError](err); ok {
		reason = fmt.Sprintf(textUnsupportedType, e.Type)
	}
	return fmt.Sprintf(textUnencodable, reason)
}
