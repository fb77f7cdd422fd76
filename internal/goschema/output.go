package goschema

import (
	"encoding"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/plain"
)

// Marshal returns the JSON of a tool's result. It is encoding/json, except that a nullable
// type shows its value or null, a UUID is text, and HTTP headers and cookies inside the
// value are left out, since they may hold credentials.
//
// inWords is for types that were not written with JSON in mind. It also shows durations, URLs,
// networks and protobuf's enums and timestamps as text, and a time that was never set as null.
func Marshal(value any, inWords bool) (string, error) {
	text, err := plain.Marshal(value)
	if err != nil || value == nil || isSensitive(pointee(reflect.TypeOf(value))) { // the author asked for just that
		return text, err
	}
	return shaper{inWords}.shape(reflect.ValueOf(value), gjson.Parse(text)), nil
}

type shaper struct{ inWords bool }

// shape returns what is shown of v, whose JSON is written. It returns "" to leave v out.
func (s shaper) shape(v reflect.Value, written gjson.Result) string {
	for v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if !v.IsValid() || !mayBeShaped(v.Type()) {
		return written.Raw
	}
	t := v.Type()
	payload, isWrapper := nullable(t)
	switch {
	case isSensitive(t):
		return ""
	case s.inWords && t == timeType && v.IsZero():
		return "null"
	case writesItself(t) || v.CanAddr() && writesItself(reflect.PointerTo(t)):
		return written.Raw
	case s.inWords && hasWords(t) && v.CanInterface():
		return words(v)
	case isUUID(t):
		return uuidText(v)
	case isWrapper && !v.FieldByName(validField).Bool():
		return "null"
	case payload != nil && standIn(t) != payload.Type:
		return uuidText(v.FieldByIndex(payload.Index))
	case payload != nil && written.Get(gjson.Escape(jsonName(*payload))).Exists():
		return s.shape(v.FieldByIndex(payload.Index), written.Get(gjson.Escape(jsonName(*payload))))
	}
	part := partsOf(v)
	return mapParts(written, func(key, inner gjson.Result) string { return s.shape(part(key), inner) })
}

// partsOf returns the way from a key or index of v's JSON to the value there, which is invalid if there is none.
func partsOf(v reflect.Value) func(key gjson.Result) reflect.Value {
	switch v.Kind() {
	case reflect.Slice, reflect.Array:
		return func(index gjson.Result) reflect.Value { return v.Index(int(index.Num)) }
	case reflect.Map:
		values := make(map[string]reflect.Value, v.Len())
		for key, value := range v.Seq2() {
			values[keyText(key)] = value
		}
		return func(key gjson.Result) reflect.Value { return values[key.Str] }
	}
	return func(key gjson.Result) (field reflect.Value) {
		if f, ok := jsonFields(v.Type())[key.Str]; ok {
			field, _ = v.FieldByIndexErr(f.Index) // behind a nil pointer there is nothing to show
		}
		return field
	}
}

// keyText returns a map's key as encoding/json writes it.
func keyText(key reflect.Value) string {
	if key.Kind() == reflect.String {
		return key.String()
	}
	if marshaler, ok := reflect.TypeAssert[encoding.TextMarshaler](key); ok {
		text, _ := marshaler.MarshalText() // encoding/json has reported any error
		return string(text)
	}
	return fmt.Sprintf("%d", key.Interface())
}

func writesItself(t reflect.Type) bool {
	return t.Implements(reflect.TypeFor[json.Marshaler]()) || t.Implements(reflect.TypeFor[encoding.TextMarshaler]())
}

func isSensitive(t reflect.Type) bool {
	return t == reflect.TypeFor[http.Header]() || t == reflect.TypeFor[http.Cookie]()
}

// These are protobuf's timestamps and enums, known by their methods.
type (
	protoTime interface{ AsTime() time.Time }
	protoEnum interface{ EnumDescriptor() ([]byte, []int) }
)

var wordyTypes = []reflect.Type{reflect.TypeFor[time.Duration](), reflect.TypeFor[url.URL](), reflect.TypeFor[net.IPNet]()}

func hasWords(t reflect.Type) bool {
	return slices.Contains(wordyTypes, t) || reads[protoTime](t) || reads[protoEnum](t)
}

func words(v reflect.Value) string {
	pointer := reflect.New(v.Type())
	pointer.Elem().Set(v)
	switch value := pointer.Interface().(type) {
	case protoTime:
		return plain.JSON(value.AsTime().Format(time.RFC3339Nano))
	case *url.URL:
		return plain.JSON(value.Redacted())
	default:
		return plain.JSON(fmt.Sprint(value))
	}
}

func uuidText(v reflect.Value) string {
	var u uuid
	for i := range u {
		u[i] = byte(v.Index(i).Uint())
	}
	return plain.JSON(u)
}

var shapedTypes sync.Map // of reflect.Type to bool

// mayBeShaped reports whether a value of type t may hold something that is not shown as encoding/json writes it.
func mayBeShaped(t reflect.Type) bool {
	return remember(&shapedTypes, t, func() bool {
		special := func(t reflect.Type) bool {
			return t.Kind() == reflect.Interface || t == timeType || isSensitive(t) || hasWords(t) || isUUID(t) || isNullable(t)
		}
		return special(t) || reaches(t, special, nil)
	})
}
