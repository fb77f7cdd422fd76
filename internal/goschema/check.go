package goschema

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/invopop/jsonschema"

	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/schema"
)

// check refuses a schema that shows something that its Go type would not read.
// It also adds the limits of an integer type.
func (r *reflector) check(u use) error {
	s, t := u.schema, u.goType
	for _, form := range slices.Concat([]*jsonschema.Schema{s}, s.OneOf, s.AnyOf) {
		fits := form.Type == u.jsonType || form.Type == "integer" && u.jsonType == "number"
		if !fits && u.jsonType != "" && form.Type != "" && form.Type != "null" {
			return fmt.Errorf("the schema says %s, but %s reads a JSON %s", form.Type, t, u.jsonType)
		}
	}
	switch {
	case t == timeType && s.Format != "date-time":
		return fmt.Errorf("a time.Time reads only the format date-time, not %s; use a string", s.Format)
	case t.Kind() == reflect.Array && u.jsonType == "array" && (!isCount(s.MinItems, t.Len()) || !isCount(s.MaxItems, t.Len())):
		return fmt.Errorf("%s holds exactly %d items; use a slice", t, t.Len())
	case u.guessed && !r.readsItsShape(u):
		return fmt.Errorf(`%s has its own UnmarshalJSON, which does not read what its Go type suggests; `+
			`say what it reads with a tag such as jsonschema:"type=string", or give it a JSONSchemaAlias or JSONSchema method`, t)
	case kindType(t) == "integer" && (u.jsonType == "integer" || u.guessed && s.Type == "integer"):
		if err := showRange(s, t); err != nil {
			return err
		}
	}
	for _, choice := range s.Enum {
		if err := u.read(choice); err != nil {
			return fmt.Errorf("the enum value %s cannot be read: %w", plain.JSON(choice), err)
		}
	}
	return checkDefault(u)
}

func isCount(count *uint64, want int) bool { return count != nil && *count == uint64(want) }

// read tries to read a value that the schema shows into the Go type.
func (u use) read(value any) (err error) {
	defer func() {
		if r := recover(); r != nil { // from the type's own method
			err = fmt.Errorf("%v", r)
		}
	}()
	if _, isText := value.(string); isText && u.goType == reflect.TypeFor[string]() {
		return nil // the most common case, and it cannot fail
	}
	text, err := plain.Marshal(value)
	if err != nil {
		return err
	}
	if inner, ok := value.(string); ok && u.quoted {
		text = inner
	}
	return json.Unmarshal([]byte(text), reflect.New(u.goType).Interface())
}

// checkDefault refuses a default that the model itself would not be allowed to send.
func checkDefault(u use) error {
	value := u.schema.Default
	if value == nil {
		value = u.schema.Extras["default"]
	}
	if value == nil {
		return nil
	}
	err := u.read(value)
	if err == nil {
		err = allows(u.schema, value)
	}
	if err != nil {
		return fmt.Errorf("the default %v is not a valid value: %w", value, err)
	}
	return nil
}

// allows checks a value that is known to have the right type against the limits of s.
// Compiling s would be thorough, and would make registering a tool much slower.
func allows(s *jsonschema.Schema, value any) error {
	text := plain.JSON(value)
	if s.Enum != nil && !slices.ContainsFunc(s.Enum, func(choice any) bool { return plain.JSON(choice) == text }) {
		return errors.New("it is not in the enum")
	}
	switch value := value.(type) {
	case json.Number:
		versus := func(bound json.Number, unset int) int {
			limit, err := bound.Float64()
			if err != nil {
				return unset
			}
			n, _ := value.Float64()
			return cmp.Compare(n, limit)
		}
		if versus(s.Minimum, 1) < 0 || versus(s.ExclusiveMinimum, 1) <= 0 || versus(s.Maximum, -1) > 0 || versus(s.ExclusiveMaximum, -1) >= 0 {
			return errors.New("it is outside the limits")
		}
	case string:
		if pattern, err := schema.CompilePattern(s.Pattern); err == nil && !pattern.MatchString(value) {
			return errors.New("it does not match the pattern")
		}
		return allowsLength(len([]rune(value)), s.MinLength, s.MaxLength)
	case []any:
		for _, item := range value {
			if err := allows(cmp.Or(s.Items, jsonschema.TrueSchema), item); err != nil {
				return err
			}
		}
		return allowsLength(len(value), s.MinItems, s.MaxItems)
	}
	return nil
}

func allowsLength(n int, least, most *uint64) error {
	if least != nil && uint64(n) < *least || most != nil && uint64(n) > *most {
		return errors.New("its length is outside the limits")
	}
	return nil
}
