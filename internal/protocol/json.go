package protocol

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/toolcrib/toolcrib/internal/plain"
)

// An Editor changes members of JSON objects, and keeps all their other bytes.
// An edit that fails returns the object as it was, and [Editor.Err] reports it,
// so that a writer checks once, at its end. The zero value is ready.
type Editor struct{ err error }

// Err returns the error of the first edit that failed, or nil.
func (e *Editor) Err() error { return e.err }

// Set returns object with the JSON value raw at path.
func (e *Editor) Set(object, path, raw string) string {
	edited, err := sjson.SetRaw(object, path, raw)
	return e.check(object, path, edited, err)
}

// SetString is [Editor.Set] for a string. An object that already has it keeps its bytes.
func (e *Editor) SetString(object, path, value string) string {
	if v := gjson.Get(object, path); v.Type == gjson.String && v.Str == value {
		return object
	}
	return e.Set(object, path, plain.JSON(value))
}

// Delete returns object without the members at these paths.
func (e *Editor) Delete(object string, paths ...string) string {
	for _, path := range paths {
		edited, err := sjson.Delete(object, path)
		object = e.check(object, path, edited, err)
	}
	return object
}

func (e *Editor) check(object, path, edited string, err error) string {
	if err == nil && !strings.HasPrefix(strings.TrimSpace(object), "{") {
		err = errors.New("the JSON is not an object") // sjson would replace it with one
	}
	if err == nil {
		return edited
	}
	if e.err == nil {
		e.err = fmt.Errorf("cannot edit %q: %w", path, err)
	}
	return object
}

// Array joins JSON values into an array.
func Array(values []string) string {
	size := len("[]") + len(values)
	for _, v := range values {
		size += len(v)
	}
	var b strings.Builder
	b.Grow(size)
	b.WriteByte('[')
	for i, v := range values {
		if i > 0 {
			b.WriteByte(',')
		}
		b.WriteString(v)
	}
	b.WriteByte(']')
	return b.String()
}

// Elements returns the JSON of each element of an array, and nil for any other value.
func Elements(array gjson.Result) []string {
	if !array.IsArray() {
		return nil
	}
	var elements []string
	for _, v := range array.ForEach {
		elements = append(elements, v.Raw)
	}
	return elements
}

// Text returns a JSON string's value, nothing for null, and any other value's
// JSON: some servers send a call's arguments as an object.
func Text(v gjson.Result) string {
	if v.Type == gjson.String || v.Type == gjson.Null {
		return v.Str
	}
	return v.Raw
}

// IsSet reports whether v is present, and is neither null, false nor empty.
func IsSet(v gjson.Result) bool {
	return !slices.Contains([]string{"", "null", "false", `""`, "[]", "{}"}, v.Raw)
}

// Count reads a number of tokens, which is never negative.
func Count(v gjson.Result) int { return max(int(v.Int()), 0) }
