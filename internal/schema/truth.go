package schema

import (
	"cmp"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/invopop/jsonschema"

	"github.com/toolcrib/toolcrib/internal/plain"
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
	case t.Kind() == reflect.Array && u.jsonType == "array" && !(isCount(s.MinItems, t.Len()) && isCount(s.MaxItems, t.Len())):
		return fmt.Errorf("%s holds exactly %d items; use a slice", t, t.Len())
	case u.jsonType == "integer" && t != bigIntType:
		if err := showRange(s, t); err != nil {
			return err
		}
	case u.guessed && !r.readsItsShape(u):
		return fmt.Errorf(`%s has its own UnmarshalJSON, which does not read what its Go type suggests; `+
			`say what it reads with a tag such as jsonschema:"type=string", or give it a JSONSchemaAlias or JSONSchema method`, t)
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
func (u use) read(value any) error {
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
// Compiling s would be thorough, and would make registering a tool ten times slower.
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
		if pattern, err := compilePattern(s.Pattern); err == nil && !pattern.MatchString(value) {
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

// readsItsShape tries a type's own UnmarshalJSON on a sample of its schema, and
// reports whether the method stores what encoding/json would. Many do: they
// only add checks or defaults.
func (r *reflector) readsItsShape(u use) (ok bool) {
	defer func() {
		if recover() != nil {
			ok = false
		}
	}()
	t, got := u.goType, reflect.New(u.goType)
	if reads[encoding.TextUnmarshaler](t) { // no sample can be made of text, so see what the type writes
		written, err := json.Marshal(got.Interface())
		return err != nil || !reads[json.Marshaler](t) || written[0] == '"' || string(written) == "null" ||
			json.Unmarshal([]byte(plain.JSON(string(written))), got.Interface()) == nil
	}
	sample := r.sample(u.schema, 0)
	if json.Unmarshal([]byte(plain.JSON(sample)), got.Interface()) != nil {
		return false
	}
	if t.Kind() != reflect.Struct {
		return holds(got.Elem().Convert(withoutMethods(t)), sample)
	}
	members, _ := sample.(map[string]any)
	fields, _ := r.fields(field{goType: t}, nil) // describing the type has reported any error
	for name, member := range members {
		f, _ := winner(fields, name)
		if !f.Quoted && !holds(got.Elem().FieldByIndex(f.index), member) {
			return false
		}
	}
	return len(members) > 0
}

// holds reports whether v is what encoding/json makes of sample.
func holds(v reflect.Value, sample any) bool {
	want := reflect.New(v.Type())
	return json.Unmarshal([]byte(plain.JSON(sample)), want.Interface()) == nil && reflect.DeepEqual(v.Interface(), want.Elem().Interface())
}

// withoutMethods returns the underlying type of t, which is no struct.
func withoutMethods(t reflect.Type) reflect.Type {
	switch t.Kind() {
	case reflect.Slice:
		return reflect.SliceOf(t.Elem())
	case reflect.Array:
		return reflect.ArrayOf(t.Len(), t.Elem())
	case reflect.Map:
		return reflect.MapOf(t.Key(), t.Elem())
	}
	return reflect.TypeOf(map[string]any{"integer": int64(0), "number": 0.0, "boolean": false, "string": ""}[kindType(t)])
}

// sample returns a value that s allows, with as few zeros in it as possible.
func (r *reflector) sample(s *jsonschema.Schema, references int) any {
	if s.Ref != "" {
		s, references = r.resolved(s), references+1
	}
	switch {
	case references > 1:
		return nil
	case len(s.Enum) > 0:
		return s.Enum[len(s.Enum)-1]
	case len(s.Examples) > 0:
		return s.Examples[0]
	case len(s.OneOf) > 0 && s.Type == "":
		return r.sample(s.OneOf[0], references)
	case s.Type == "boolean":
		return true
	case s.Format == "date-time":
		return "2001-02-03T04:05:06Z"
	case s.Type == "string":
		return strings.Repeat("1", max(4, int(*cmp.Or(s.MinLength, new(uint64))))) // also valid as base64 and as a quoted number
	case s.Items != nil:
		return slices.Repeat([]any{r.sample(s.Items, references)}, max(1, int(*cmp.Or(s.MinItems, new(uint64)))))
	case element(s) != nil:
		return map[string]any{"1": r.sample(element(s), references)}
	case s.Type == "object":
		members := map[string]any{}
		for p := s.Properties.Oldest(); p != nil; p = p.Next() {
			members[p.Key] = r.sample(p.Value, references)
		}
		return members
	}
	return cmp.Or(s.Maximum, s.Minimum, "1")
}
