package goschema

import (
	"encoding/json"
	"math"
	"math/big"
	"reflect"
	"strconv"
	"strings"
)

// restoreFloats turns the json.Numbers in v's interfaces into the float64s that
// encoding/json would give, except for those that a float64 would spoil.
func restoreFloats(v reflect.Value) {
	if !v.IsValid() || readsItself(v.Type()) { // what a type's own method has built is left alone
		return
	}
	switch v.Kind() {
	case reflect.Interface:
		if !v.CanSet() {
			return
		}
		if number, ok := v.Interface().(json.Number); ok {
			v.Set(reflect.ValueOf(floatIfFaithful(number)))
		} else {
			restoreFloats(v.Elem())
		}
	case reflect.Pointer:
		restoreFloats(v.Elem())
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() || field.Anonymous {
				restoreFloats(value)
			}
		}
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			restoreFloats(v.Index(i))
		}
	case reflect.Map:
		for key, value := range v.Seq2() {
			settable := reflect.New(value.Type()).Elem()
			settable.Set(value)
			restoreFloats(settable)
			v.SetMapIndex(key, settable)
		}
	}
}

// floatIfFaithful returns n as a float64, unless it is so large that it would lose digits.
func floatIfFaithful(n json.Number) any {
	f, err := n.Float64()
	switch {
	case err != nil:
		return n
	case math.Abs(f) < 1<<53:
		return f
	case !strings.ContainsAny(n.String(), "eE"):
		return n
	}
	written, _ := new(big.Rat).SetString(n.String())
	shortest, _ := new(big.Rat).SetString(strconv.FormatFloat(f, 'e', -1, 64))
	if written == nil || written.Cmp(shortest) != 0 {
		return n
	}
	return f
}
