package goschema

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

// mapParts rewrites each member of an object or item of an array, and leaves out those that become "".
// Any other value is returned as it is.
func mapParts(v gjson.Result, rewrite func(key, part gjson.Result) string) string {
	if v.Type != gjson.JSON {
		return v.Raw
	}
	var parts []string
	for key, part := range v.ForEach {
		switch text := rewrite(key, part); {
		case text == "":
		case v.IsObject():
			parts = append(parts, key.Raw+":"+text)
		default:
			parts = append(parts, text)
		}
	}
	if v.IsObject() {
		return "{" + strings.Join(parts, ",") + "}"
	}
	return "[" + strings.Join(parts, ",") + "]"
}

var fieldsOfTypes sync.Map // of reflect.Type to what jsonFields returns

// jsonFields returns a struct's fields by their names in JSON, with those of embedded structs.
// It serves JSON that has been checked against the type or written from it, and so refuses nothing.
func jsonFields(t reflect.Type) map[string]reflect.StructField {
	return remember(&fieldsOfTypes, t, func() map[string]reflect.StructField {
		fields := map[string]reflect.StructField{}
		addJSONFields(fields, t, nil, nil)
		return fields
	})
}

func addJSONFields(fields map[string]reflect.StructField, t reflect.Type, index []int, enclosing []reflect.Type) {
	if t.Kind() != reflect.Struct || slices.Contains(enclosing, t) {
		return
	}
	for f := range t.Fields() {
		f.Index = slices.Concat(index, f.Index)
		rival, taken := fields[jsonName(f)]
		switch {
		case f.Tag.Get("json") == "-":
		case f.Anonymous && taggedName(f) == "" && pointee(f.Type).Kind() == reflect.Struct:
			addJSONFields(fields, pointee(f.Type), f.Index, append(enclosing, t))
		case !f.IsExported() && !f.Anonymous:
		case !taken || len(f.Index) < len(rival.Index) || len(f.Index) == len(rival.Index) && taggedName(f) != "":
			fields[jsonName(f)] = f
		}
	}
}

func jsonName(f reflect.StructField) string { return cmp.Or(taggedName(f), f.Name) }

func taggedName(f reflect.StructField) string {
	name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
	return name
}

// remember returns what cache holds for t, and works it out the first time.
func remember[T any](cache *sync.Map, t reflect.Type, work func() T) T {
	known, ok := cache.Load(t)
	if !ok {
		known, _ = cache.LoadOrStore(t, work())
	}
	return known.(T)
}
