package goschema

import (
	"database/sql"
	"encoding"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/invopop/jsonschema"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/toolcrib/toolcrib/internal/plain"
)

// This file has the two kinds of type whose Go shape is not what they mean: nullable values and UUIDs.

const validField = "Valid"

// nullable reports whether t is a value with a flag that says whether it is set, such as sql.NullString.
// It also returns the field that holds the value, unless there are several or its name gives the unit.
func nullable(t reflect.Type) (payload *reflect.StructField, ok bool) {
	if t.Kind() != reflect.Struct || !strings.HasPrefix(t.Name(), "Null") && !reads[sql.Scanner](t) {
		return nil, false
	}
	var others []reflect.StructField
	for _, f := range reflect.VisibleFields(t) {
		if f.Name == validField && f.Type.Kind() == reflect.Bool {
			ok = true
		} else if f.IsExported() && !f.Anonymous {
			others = append(others, f)
		}
	}
	if ok && len(others) == 1 && !strings.HasSuffix(others[0].Name, "seconds") {
		return &others[0], true
	}
	return nil, ok && len(others) > 0
}

func isNullable(t reflect.Type) bool {
	_, ok := nullable(t)
	return ok
}

// IsUUIDName reports whether sixteen bytes are read as a UUID if their type has this name.
func IsUUIDName(name string) bool {
	name = strings.ToUpper(name)
	return strings.HasSuffix(name, "UUID") || strings.HasSuffix(name, "GUID")
}

// isUUID reports whether t is a UUID that is no more than its bytes.
func isUUID(t reflect.Type) bool { return isSixteenBytes(t) && IsUUIDName(t.Name()) }

func isSixteenBytes(t reflect.Type) bool {
	return t.Kind() == reflect.Array && t.Len() == 16 && t.Elem().Kind() == reflect.Uint8
}

// A uuid stands in for sixteen bytes while they are read or written as text.
type uuid [16]byte

func (u uuid) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "%x-%x-%x-%x-%x", u[:4], u[4:6], u[6:8], u[8:10], u[10:]), nil
}

func (u *uuid) UnmarshalText(text []byte) error {
	digits, err := hex.DecodeString(strings.ReplaceAll(string(text), "-", ""))
	if err != nil || len(digits) != len(u) {
		return fmt.Errorf("%q is not a UUID", plain.Short(string(text), 60))
	}
	*u = uuid(digits)
	return nil
}

func (uuid) JSONSchemaExtend(s *jsonschema.Schema) { s.Format = "uuid" }

// standIn returns the type whose JSON is written for a wrapper without methods for JSON, or nil if t is none.
func standIn(t reflect.Type) reflect.Type {
	payload, _ := nullable(t)
	switch {
	case isUUID(t), payload != nil && isSixteenBytes(payload.Type) && !readsItself(payload.Type):
		return reflect.TypeFor[uuid]()
	case payload != nil:
		return payload.Type
	}
	return nil
}

// wrapper describes what a nullable type or UUID stands for. It returns nil if t is to be described like any other type.
func (r *reflector) wrapper(t reflect.Type) (*jsonschema.Schema, error) {
	switch {
	case !isUUID(t) && !isNullable(t), describesItself(t), reads[encoding.TextUnmarshaler](t) && !reads[json.Unmarshaler](t):
	case readsItself(t):
		if s := r.probeNullable(t); s != nil {
			r.uses = append(r.uses, use{path: r.here(), goType: t, schema: s})
			return s, nil
		}
	default:
		r.holdsWrapper = true
		if inner := standIn(t); inner != nil {
			return r.describe(inner)
		}
	}
	return nil, nil
}

// textForms are what the nullable types of databases read, other than the JSON of their payload.
var textForms = []struct{ jsonType, format, sample string }{
	{"number", "", `1.5`},
	{"string", "date-time", `"2001-02-03T04:05:06Z"`},
	{"string", "date", `"2001-02-03"`},
	{"string", "uuid", `"00000000-0000-4000-8000-000000000001"`},
}

// probeNullable finds what a nullable type's own UnmarshalJSON reads, by trying it. It returns nil if it finds nothing.
func (r *reflector) probeNullable(t reflect.Type) *jsonschema.Schema {
	u := use{goType: t}
	if payload, _ := nullable(t); payload != nil && !isSixteenBytes(payload.Type) {
		var trial reflector
		if s, err := trial.root(payload.Type); err == nil && len(s.Definitions) == 0 && u.read(trial.sample(s, 0)) == nil {
			r.holdsAny = r.holdsAny || trial.holdsAny
			return s
		}
	}
	for _, form := range textForms {
		if u.read(json.RawMessage(form.sample)) == nil {
			return &jsonschema.Schema{Type: form.jsonType, Format: form.format}
		}
	}
	return nil
}

// rewrap turns the JSON v, which follows the schema of t, into what encoding/json needs in order to fill the wrappers in t.
func rewrap(t reflect.Type, v gjson.Result) (string, error) {
	t = pointee(t)
	if v.Type == gjson.Null || readsItself(t) || describesItself(t) {
		return v.Raw, nil
	}
	if isUUID(t) {
		return uuidBytes(v)
	}
	payload, isWrapper := nullable(t)
	var inner string
	var err error
	switch {
	case payload == nil:
		inner, err = rewrapParts(t, v)
	case standIn(t) != payload.Type:
		inner, err = uuidBytes(v)
	default:
		inner, err = rewrap(payload.Type, v)
	}
	if err != nil || !isWrapper {
		return inner, err
	}
	if payload != nil {
		inner = "{" + plain.JSON(jsonName(*payload)) + ":" + inner + "}"
	}
	valid, _ := t.FieldByName(validField)
	return sjson.Set(inner, gjson.Escape(jsonName(valid)), true)
}

func rewrapParts(t reflect.Type, v gjson.Result) (text string, err error) {
	text = mapParts(v, func(key, part gjson.Result) string {
		var partType reflect.Type
		switch t.Kind() {
		case reflect.Slice, reflect.Array, reflect.Map:
			partType = t.Elem()
		case reflect.Struct:
			partType = jsonFields(t)[key.Str].Type
		}
		if partType == nil || err != nil {
			return part.Raw
		}
		var rewrapped string
		rewrapped, err = rewrap(partType, part)
		return rewrapped
	})
	return text, err
}

func uuidBytes(v gjson.Result) (string, error) {
	var u uuid
	err := u.UnmarshalText([]byte(v.Str))
	return plain.JSON([16]byte(u)), err
}
