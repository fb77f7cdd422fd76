package goschema

import (
	"cmp"
	"encoding"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/invopop/jsonschema"

	"github.com/toolcrib/toolcrib/internal/plain"
)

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

// implyLengths rules out the empty string for each type that cannot read it, such as time.Time,
// so that it counts as leaving an optional field out. It reports whether there was one.
func (r *reflector) implyLengths() (found bool) {
	for _, u := range r.uses {
		if u.schema.Type == "string" && u.schema.MinLength == nil && readsItself(u.goType) && u.read("") != nil {
			u.schema.MinLength, found = new(uint64(1)), true
		}
	}
	return found
}
