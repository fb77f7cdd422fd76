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
// # Tags
//
// Put a description in jsonschema_description, and keywords of your own in jsonschema_extras. The jsonschema tag takes
// these keys, with commas between them; write a comma in a value as \\,.
//
//   - For any field: required, optional, nullable, default, enum, example, title, description, format, deprecated,
//     readOnly, writeOnly, anchor, and "-" to hide it.
//   - For numbers: minimum, maximum, exclusiveMinimum, exclusiveMaximum and multipleOf.
//   - For strings: minLength, maxLength and pattern.
//   - For slices and maps: minItems, maxItems, uniqueItems, minProperties and maxProperties. Other limits pass to the elements.
//   - For any, and types that read themselves: type, oneof_type, anyof_type, oneof_ref and anyof_ref.
//   - For alternatives among fields: oneof_required and anyof_required.
//
// go-openai's tags description, enum, required and nullable work too, and so do limits that are tags of their own, such as
// maximum:"10". A misspelt key, a limit that does not suit the type, and a default or enum value that the field cannot
// hold each fail the build.
//
// A field that the model leaves out gets its default. That holds inside a struct that is left out as a whole, unless it is
// a pointer, which stays nil.
//
// # Types
//
// Fields are found as encoding/json finds them, so an outer field hides an embedded one. Recursive types work.
//
//   - An unsigned integer, or one of 32 bits or fewer, is shown with its range. The far limits of 64 bits are not shown,
//     and a number past them is refused with the reason.
//   - A number or boolean with ",string" is a string with a pattern or enum.
//   - A time.Time is a date-time string, and a []byte a base64 string.
//   - A nullable type, such as sql.NullString or pgtype.Date, is its value or null, and a UUID of 16 bytes is text.
//     Results show them so too.
//   - A type with UnmarshalText is a string, and the model reads the method's error.
//   - An any takes any value. A number arrives as a float64, or as a json.Number if it would lose digits.
//   - A type with a JSONSchema, JSONSchemaAlias or JSONSchemaExtend method is what the method says.
//   - A type with only UnmarshalJSON has its Go shape, if the method reads a sample of that shape as encoding/json would.
//     Func calls it once to find out.
//
// These fail the build:
//
//   - A type whose UnmarshalJSON reads something else. Say what it reads, with jsonschema:"type=string" or a schema method.
//   - A time.Duration or url.URL. Use a number with its unit in its name, or a string.
//   - Two embedded fields with one name, or an embedded pointer to an unexported struct.
//   - A function, a channel, an interface with methods, or a struct with nothing exported. Leave it out with json:"-".
//   - A map whose keys are not strings, integers or text.
//   - A string or text type with ",string".
//
// # Results
//
// A string or []byte is sent as text, a [Part] or [Result] as it is, and any other value as JSON. If the value has no JSON,
// as with NaN, the model reads that the call succeeded, and why the result cannot be shown.
//
// A function like iter.Seq[T] or iter.Seq2[T, error], or a cursor with Next, Err and Current, gives its error or its first
// 100 items, or as many as an argument "limit" asks for. An *http.Response, or a struct that holds one, gives its status and
// body. Of an error that holds a service's status, such as 404, the model reads that status. If Out is an interface of one
// method, named like GetPetRes, the model also reads the name of the value's type, and GetPetNotFound is a failure.
func Func[In, Out any](name, description string, fn func(context.Context, In) (Out, error)) Tool {
	input, inputErr := goschema.InputOf(reflect.TypeFor[In]())
	tool := Tool{Name: name, Description: description, Returns: goschema.Identifiers(reflect.TypeFor[Out]()), typed: true, err: inputErr}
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
