package schema

import (
	"encoding"
	"encoding/json"
	"fmt"
	"math/big"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/invopop/jsonschema"
)

// Of returns the schema of the Go type t. Types are written in place, since
// some servers ignore $ref; only recursive ones get a reference.
func Of(t reflect.Type) (raw json.RawMessage, err error) {
	defer func() {
		if r := recover(); r != nil { // how the reflector, and our hooks in it, refuse a type
			err = fmt.Errorf("no schema for %s: %v", t, r)
		}
	}()
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	var shared []reflect.Type
	name := func(i int) string { return "T" + strconv.Itoa(i+1) }
	r := jsonschema.Reflector{Anonymous: true, DoNotReference: true, Mapper: customType, AdditionalFields: checkTags}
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

// checkTags refuses the tags that would silently give another schema than their author meant.
func checkTags(t reflect.Type) []reflect.StructField {
	for field := range t.Fields() {
		if !field.Anonymous && slices.Contains(strings.Split(field.Tag.Get("json"), ",")[1:], "inline") {
			panic(fmt.Sprintf("encoding/json ignores inline on the field %s; embed it", field.Name))
		}
		for part := range strings.SplitSeq(strings.ReplaceAll(field.Tag.Get("jsonschema"), `\,`, ""), ",") {
			if !strings.Contains(part, "=") && !slices.Contains([]string{"", "-", "required", "optional", "nullable", "omitempty"}, part) {
				panic(fmt.Sprintf(`the jsonschema tag of %s has %q, which is not key=value; write a comma as \\, and a description in the tag jsonschema_description`, field.Name, part))
			}
		}
	}
	return nil
}

// customType describes the types whose JSON is not what their Go kind suggests,
// such as netip.Addr, and refuses those that a model could not get right.
func customType(t reflect.Type) *jsonschema.Schema {
	switch t {
	case reflect.TypeFor[time.Duration]():
		panic("a time.Duration would be read as nanoseconds; use a number with its unit in its name")
	case reflect.TypeFor[url.URL]():
		panic("encoding/json cannot read a url.URL; use a string")
	case reflect.TypeFor[big.Int]():
		return &jsonschema.Schema{Type: "integer"}
	case reflect.TypeFor[json.Number]():
		return &jsonschema.Schema{Type: "number"}
	}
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
