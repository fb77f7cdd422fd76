package goschema

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/invopop/jsonschema"
	"github.com/tidwall/gjson"
	"github.com/toolcrib/toolcrib/internal/schema"
)

// element returns the schema of a list's items or a map's values, or nil.
func element(s *jsonschema.Schema) *jsonschema.Schema {
	for _, values := range s.PatternProperties {
		return values
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties != jsonschema.FalseSchema && s.AdditionalProperties != jsonschema.TrueSchema {
		return s.AdditionalProperties
	}
	return s.Items
}

func innermost(s *jsonschema.Schema) *jsonschema.Schema {
	for element(s) != nil {
		s = element(s)
	}
	return s
}

// constrain applies a keyword that suits only some types. One that does not suit a list or map passes to its elements.
func constrain(s *jsonschema.Schema, k keyword) (err error) {
	switch count, bound := countOf(s, k.key), boundOf(s, k.key); {
	case count != nil:
		n, err := strconv.ParseUint(strings.TrimSpace(k.value), 10, 64)
		if err != nil {
			return errors.New("the value must be a count")
		}
		*count = &n
	case bound != nil:
		*bound, err = parseNumber(k.value)
	case k.key == "uniqueItems" && s.Type == "array":
		s.UniqueItems, err = strconv.ParseBool(k.value)
	case k.key == "default":
		err = addDefault(s, k.value)
	case element(s) != nil:
		err = constrain(element(s), k)
	case k.key == "pattern" && s.Type == "string":
		s.Pattern = k.value
		_, err = schema.CompilePattern(k.value)
	case k.key == "format":
		s.Format = k.value
	case k.key == "enum":
		s.Enum, err = appendValue(s.Enum, s, k.value)
	case k.key == "example":
		s.Examples, err = appendValue(s.Examples, s, k.value)
	case s.Type == "":
		err = errors.New("the field's JSON type is open; state it with type=")
	default:
		err = fmt.Errorf("it has no effect on a JSON %s", s.Type)
	}
	return err
}

// countOf returns the field of s for a keyword that limits a length, or nil if key is none for its type.
func countOf(s *jsonschema.Schema, key string) **uint64 {
	switch s.Type + " " + key {
	case "string minLength":
		return &s.MinLength
	case "string maxLength":
		return &s.MaxLength
	case "array minItems":
		return &s.MinItems
	case "array maxItems":
		return &s.MaxItems
	case "object minProperties":
		return &s.MinProperties
	case "object maxProperties":
		return &s.MaxProperties
	}
	return nil
}

// boundOf returns the field of s for a keyword that limits a number, or nil if key is none for its type.
func boundOf(s *jsonschema.Schema, key string) *json.Number {
	if s.Type != "integer" && s.Type != "number" {
		return nil
	}
	return map[string]*json.Number{
		"minimum": &s.Minimum, "maximum": &s.Maximum, "multipleOf": &s.MultipleOf,
		"exclusiveMinimum": &s.ExclusiveMinimum, "exclusiveMaximum": &s.ExclusiveMaximum,
	}[key]
}

// addDefault sets a default, or adds an item to the default of a list.
func addDefault(s *jsonschema.Schema, text string) (err error) {
	if s.Items == nil || text == "[]" {
		s.Default, err = parseValue(s, text)
		return err
	}
	items, _ := s.Default.([]any)
	s.Default, err = appendValue(items, s.Items, text)
	return err
}

func appendValue(values []any, s *jsonschema.Schema, text string) ([]any, error) {
	value, err := parseValue(s, text)
	return append(slices.Clip(values), value), err
}

// parseValue reads a tag's text as a value of s.
func parseValue(s *jsonschema.Schema, text string) (any, error) {
	switch {
	case s.Type == "string":
		return text, nil
	case s.Type == "integer" || s.Type == "number":
		return parseNumber(text)
	case s.Type == "boolean":
		value, err := strconv.ParseBool(strings.TrimSpace(text))
		if err != nil {
			return nil, errors.New("the value must be true or false")
		}
		return value, nil
	case gjson.Valid(text):
		return json.RawMessage(text), nil
	case s.Type == "":
		return text, nil
	}
	return nil, fmt.Errorf("the value must be a JSON %s", s.Type)
}

func parseNumber(text string) (json.Number, error) {
	v := gjson.Parse(text)
	if !gjson.Valid(text) || v.Type != gjson.Number || schema.OutOfRange(v) {
		return "", errors.New("the value must be a number")
	}
	return json.Number(v.Raw), nil
}
