package goschema

import (
	"encoding"
	"encoding/json"
	"reflect"
	"slices"
)

// kindType returns the JSON type of t's kind, or "" if it has none.
func kindType(t reflect.Type) string {
	switch kind := t.Kind(); {
	case reflect.Int <= kind && kind <= reflect.Uint64:
		return "integer"
	case kind == reflect.Float32 || kind == reflect.Float64:
		return "number"
	case kind == reflect.Bool:
		return "boolean"
	case kind == reflect.String:
		return "string"
	case kind == reflect.Slice || kind == reflect.Array:
		return "array"
	case kind == reflect.Struct || kind == reflect.Map:
		return "object"
	}
	return ""
}

// jsonType returns the JSON type that encoding/json reads into t, or "" if that may be any.
func jsonType(t reflect.Type) string {
	switch {
	case t == timeType:
		return "string"
	case t == bigIntType:
		return "integer"
	case t == numberType || reads[json.Unmarshaler](t):
		return ""
	case reads[encoding.TextUnmarshaler](t), t.Kind() == reflect.Slice && t.Elem() == reflect.TypeFor[byte]():
		return "string"
	}
	return kindType(t)
}

// reads reports whether a pointer to t has the methods of the interface I.
func reads[I any](t reflect.Type) bool {
	return mayHaveMethods(t) && reflect.PointerTo(t).Implements(reflect.TypeFor[I]())
}

// mayHaveMethods rules out Go's own types and most without a name, for which finding the pointer's type is slow.
func mayHaveMethods(t reflect.Type) bool { return t.PkgPath() != "" || t.Kind() == reflect.Struct }

// readsItself reports whether encoding/json hands t's JSON to a method of t.
func readsItself(t reflect.Type) bool {
	return reads[json.Unmarshaler](t) || reads[encoding.TextUnmarshaler](t)
}

func pointee(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t
}

func isRecursive(t reflect.Type) bool {
	return t.Name() != "" && reaches(t, func(inner reflect.Type) bool { return inner == t }, nil)
}

// reaches reports whether a value of type from can hold one of a wanted type.
func reaches(from reflect.Type, wanted func(reflect.Type) bool, seen map[reflect.Type]bool) bool {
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
	return slices.ContainsFunc(inner, func(t reflect.Type) bool { return wanted(t) || reaches(t, wanted, seen) })
}
