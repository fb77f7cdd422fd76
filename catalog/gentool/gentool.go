// Package gentool is what the files that "toolcrib gen" writes have in common.
// Only such files need it. Its types are values, and its functions are safe for concurrent use.
package gentool

import (
	"encoding/json"
	"net/url"
	"reflect"
	"time"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/catalog/internal/goresult"
	"github.com/toolcrib/toolcrib/internal/goschema"
)

// toolBytes is the room for a tool's description and schema, which keeps it under 2,000 tokens.
const toolBytes = 6000

// Tools returns generated tools, each with a budget for its schema.
func Tools(tools ...catalog.Tool) []catalog.Tool {
	for i := range tools {
		tools[i].SchemaBudget = toolBytes - len(tools[i].Description)
	}
	return tools
}

// IDs returns what [catalog.Tool.Returns] holds for a tool that answers with a T.
func IDs[T any]() []string { return goschema.Identifiers(reflect.TypeFor[T]()) }

// Reply returns the results of a function as those of a tool that is made with catalog.Func.
// response is the one that tells how the answer came, or nil. The model reads only its status and the way to the next page.
func Reply[Answer any](answer Answer, response any, err error) (any, error) {
	return goresult.Reply{Answer: answer, Declared: reflect.TypeFor[Answer](), Response: response}, realError(err)
}

// Done is [Reply] for a function without an answer.
func Done(response any, err error) (any, error) {
	return goresult.Reply{NoAnswer: true, Response: response}, realError(err)
}

// realError returns nil for the nil pointer of a function that declares its own type of error.
func realError(err error) error {
	if v := reflect.ValueOf(err); v.Kind() == reflect.Pointer && v.IsNil() {
		return nil
	}
	return err
}

// A Duration is given as text, such as "90s".
type Duration time.Duration

// UnmarshalText calls [time.ParseDuration].
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	*d = Duration(parsed)
	return err
}

// A URL is given as text.
type URL url.URL

// UnmarshalText calls [url.Parse].
func (u *URL) UnmarshalText(text []byte) error { return (*url.URL)(u).UnmarshalBinary(text) }

// Whole returns a whole number as a T, as a Go caller would pass it, and any other value as it is.
func Whole[T int | int64](value any) any {
	switch n := value.(type) {
	case float64:
		if float64(T(n)) == n {
			return T(n)
		}
	case json.Number:
		if whole, err := n.Int64(); err == nil && int64(T(whole)) == whole {
			return T(whole)
		}
	}
	return value
}

// Pointer converts what a pointer points to. It keeps nil.
func Pointer[In, Out any](in *In, convert func(In) Out) *Out {
	if in == nil {
		return nil
	}
	return new(convert(*in))
}

// Optional converts what a pointer points to into a type that has its own way to hold no value. Nil becomes zero.
func Optional[In, Out any](in *In, convert func(In) Out) (out Out) {
	if in == nil {
		return out
	}
	return convert(*in)
}

// Slice converts the items of a slice. It keeps nil.
func Slice[In, Out any](in []In, convert func(In) Out) []Out {
	if in == nil {
		return nil
	}
	out := make([]Out, len(in))
	for i, v := range in {
		out[i] = convert(v)
	}
	return out
}

// Map converts the values of a map. It keeps nil.
func Map[Key comparable, In, Out any](in map[Key]In, convert func(In) Out) map[Key]Out {
	if in == nil {
		return nil
	}
	out := make(map[Key]Out, len(in))
	for key, v := range in {
		out[key] = convert(v)
	}
	return out
}
