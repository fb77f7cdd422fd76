package schema

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/invopop/jsonschema"
)

// Of returns the schema of the Go type t. Types are written in place, since
// some servers ignore $ref; only recursive ones get a reference.
func Of(t reflect.Type) (raw json.RawMessage, err error) {
	defer func() {
		if r := recover(); r != nil { // the reflector panics on channels and functions
			err = fmt.Errorf("no schema for %s: %v", t, r)
		}
	}()
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	var shared []reflect.Type
	name := func(i int) string { return "T" + strconv.Itoa(i+1) }
	r := jsonschema.Reflector{Anonymous: true, DoNotReference: true, Mapper: textType}
	r.Lookup = func(inner reflect.Type) jsonschema.ID {
		if inner.Name() == "" || !reaches(inner, inner, nil) {
			return jsonschema.EmptyID
		}
		if !slices.Contains(shared, inner) {
			shared = append(shared, inner)
		}
		return jsonschema.ID("#/$defs/" + name(slices.Index(shared, inner)))
	}
	describe := func(t reflect.Type) *jsonschema.Schema {
		s := r.ReflectFromType(t)
		s.ID, s.Version = "", ""
		return s
	}
	root := describe(t)
	root.Definitions = jsonschema.Definitions{}
	for i := 0; i < len(shared); i++ { // describing one may add more
		root.Definitions[name(i)] = describe(shared[i])
	}
	return root.MarshalJSON()
}

// textType describes the types that encoding/json reads from a string, such as netip.Addr.
func textType(t reflect.Type) *jsonschema.Schema {
	p := reflect.PointerTo(t)
	_, custom := p.MethodByName("JSONSchema")
	if custom || t == reflect.TypeFor[time.Time]() || !p.Implements(reflect.TypeFor[encoding.TextUnmarshaler]()) {
		return nil
	}
	return &jsonschema.Schema{Type: "string"}
}

// reaches reports whether a value of type from can hold one of type target.
func reaches(from, target reflect.Type, seen map[reflect.Type]bool) bool {
	var inner []reflect.Type
	switch from.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		inner = append(inner, from.Elem())
	case reflect.Struct:
		for field := range from.Fields() {
			if field.IsExported() || field.Anonymous {
				inner = append(inner, field.Type)
			}
		}
	default:
		return false
	}
	if seen == nil {
		seen = map[reflect.Type]bool{}
	}
	if seen[from] {
		return false
	}
	seen[from] = true
	return slices.ContainsFunc(inner, func(t reflect.Type) bool { return t == target || reaches(t, target, seen) })
}
