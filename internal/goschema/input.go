// Package goschema gives a Go type a JSON Schema that is true to it, reads arguments into
// that type, and writes a Go value as a model should read it.
package goschema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"

	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/schema"
)

// An Input is the Go type of a tool's arguments: its schema, and the way to
// read arguments into it. It is safe for concurrent use.
type Input struct {
	// Schema allows only what Decode can read. It is shared, and must not be changed.
	Schema json.RawMessage

	// guide is Schema plus the defaults and limits that only Go's types imply. It is prepared at the first call.
	guide        func() (*schema.Schema, error)
	hasDefaults  bool
	holdsAny     bool
	holdsWrapper bool
}

// inputs holds the Input of each type that has been described, since an app may build a catalog for each tenant.
var inputs sync.Map

// InputOf describes the Go type t, or says which field keeps it from being described truly.
func InputOf(t reflect.Type) (input *Input, err error) {
	if known, ok := inputs.Load(t); ok {
		return known.(*Input), nil
	}
	defer func() {
		if r := recover(); r != nil { // from a method of the app's, such as JSONSchema
			input, err = nil, fmt.Errorf("no schema for %s: %v", t, r)
		}
	}()
	var r reflector
	root, err := r.root(t)
	if err != nil {
		return nil, fmt.Errorf("no schema for the input: %w", err)
	}
	shown, err := write(root)
	if err != nil {
		return nil, fmt.Errorf("no schema for the input: %w", err)
	}
	guide := shown
	if defaults, lengths := r.implyDefaults(), r.implyLengths(); defaults || lengths {
		if guide, err = write(root); err != nil {
			return nil, fmt.Errorf("no schema for the input: %w", err)
		}
	}
	text := string(guide)
	input = &Input{
		Schema:       shown,
		guide:        sync.OnceValues(func() (*schema.Schema, error) { return schema.PrepareHidden(text) }),
		hasDefaults:  strings.Contains(text, `"default":`),
		holdsAny:     r.holdsAny,
		holdsWrapper: r.holdsWrapper,
	}
	if !r.askedMethods { // a method may list other choices the next time
		inputs.Store(t, input)
	}
	return input, nil
}

// Decode reads arguments into target, a pointer to a zero value of the type.
// It is encoding/json, with the meaning that the schema shows: defaults are
// filled in, 5.0 is an integer, a nullable type reads its value, and a large integer in an interface keeps its digits.
func (in *Input) Decode(arguments []byte, target any) error {
	if in.hasDefaults || schema.MayNeedRewriting(string(arguments)) {
		guide, err := in.guide()
		if err != nil {
			return err
		}
		rewritten, err := guide.WithDefaults(string(arguments))
		if err != nil {
			return err
		}
		arguments = []byte(rewritten)
	}
	if in.holdsWrapper {
		parsed, err := plain.ParseObject(string(arguments))
		if err != nil {
			return fmt.Errorf("the input %w", err)
		}
		rewrapped, err := rewrap(reflect.TypeOf(target), parsed)
		if err != nil {
			return err
		}
		arguments = []byte(rewrapped)
	}
	if !in.holdsAny || !json.Valid(arguments) {
		return explain(json.Unmarshal(arguments, target))
	}
	decoder := json.NewDecoder(bytes.NewReader(arguments))
	decoder.UseNumber()
	if err := decoder.Decode(target); err != nil {
		return explain(err)
	}
	restoreFloats(reflect.ValueOf(target))
	return nil
}

// explain words a number that does not fit its type without Go's terms.
func explain(err error) error {
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && strings.HasPrefix(e.Value, "number ") {
		return fmt.Errorf("the %s does not fit %q, which holds %s values", e.Value, e.Field, e.Type.Kind())
	}
	return err
}
