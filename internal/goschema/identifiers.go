package goschema

import (
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/toolcrib/toolcrib/internal/lazy"
)

// maxIdentifiers bounds the paths that are kept for one type.
const maxIdentifiers = 40

var (
	identifier         = lazy.Regexp(`(?i:(^|[_-])(s?id|uuid|key|number|slug))$|(Id|ID)$`)
	identifiersOfTypes sync.Map // of reflect.Type to []string
)

// Identifiers returns the paths of the IDs in the JSON of a value of type t, such as "id" and
// "owner.id". It looks two levels deep and through lists, and gives the outer ones first.
func Identifiers(t reflect.Type) []string {
	return slices.Clone(remember(&identifiersOfTypes, t, func() []string {
		var outer, inner []string
		fields := jsonFields(itemOf(t))
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			if identifier().MatchString(name) {
				outer = append(outer, name)
			}
			for _, within := range slices.Sorted(maps.Keys(jsonFields(itemOf(fields[name].Type)))) {
				if identifier().MatchString(within) {
					inner = append(inner, name+"."+within)
				}
			}
		}
		return append(outer, inner...)[:min(len(outer)+len(inner), maxIdentifiers)]
	}))
}

// itemOf returns what a pointer or list holds.
func itemOf(t reflect.Type) reflect.Type {
	if t = pointee(t); t.Kind() == reflect.Slice {
		return pointee(t.Elem())
	}
	return t
}
