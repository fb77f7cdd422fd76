package goschema

import (
	"encoding/json"
	"errors"
	"reflect"

	"github.com/invopop/jsonschema"
	"github.com/tidwall/gjson"
)

// write returns the bytes that s.MarshalJSON would. That method goes through fifty fields by
// reflection and reads its own output again at each level, which took half the time of [InputOf].
func write(s *jsonschema.Schema) ([]byte, error) {
	w := writer{out: make([]byte, 0, 512)}
	w.schema(s)
	return w.out, w.err
}

type writer struct {
	out []byte
	err error
}

// schema writes the keywords that nearly all schemas are made of, and leaves any other schema to its own method.
func (w *writer) schema(s *jsonschema.Schema) {
	switch s {
	case nil:
		w.value(nil)
		return
	case jsonschema.FalseSchema:
		w.out = append(w.out, "false"...)
		return
	}
	rest := *s
	rest.Items, rest.Properties, rest.AdditionalProperties, rest.Enum, rest.Required = nil, nil, nil, nil, nil
	rest.Type, rest.Maximum, rest.Minimum, rest.Format, rest.Description = "", "", "", "", ""
	if s.Type == "" || !reflect.ValueOf(&rest).Elem().IsZero() {
		w.value(s)
		return
	}
	w.out = append(w.out, '{')
	if s.Items != nil {
		w.key("items").schema(s.Items)
	}
	if s.Properties != nil {
		w.key("properties")
		w.out = append(w.out, '{')
		for p := s.Properties.Oldest(); p != nil; p = p.Next() {
			w.key(p.Key).schema(p.Value)
		}
		w.out = append(w.out, '}')
	}
	if s.AdditionalProperties != nil {
		w.key("additionalProperties").schema(s.AdditionalProperties)
	}
	w.key("type").value(&s.Type)
	w.member("enum", &s.Enum, len(s.Enum) > 0)
	w.member("maximum", &s.Maximum, s.Maximum != "")
	w.member("minimum", &s.Minimum, s.Minimum != "")
	w.member("required", &s.Required, len(s.Required) > 0)
	w.member("format", &s.Format, s.Format != "")
	w.member("description", &s.Description, s.Description != "")
	w.out = append(w.out, '}')
}

func (w *writer) member(key string, value any, isSet bool) {
	if isSet {
		w.key(key).value(value)
	}
}

func (w *writer) key(key string) *writer {
	if w.out[len(w.out)-1] != '{' {
		w.out = append(w.out, ',')
	}
	w.out = append(gjson.AppendJSONString(w.out, key), ':')
	return w
}

func (w *writer) value(value any) {
	text, err := json.Marshal(value)
	w.out, w.err = append(w.out, text...), errors.Join(w.err, err)
}
