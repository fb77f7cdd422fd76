package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/invopop/jsonschema"
	"github.com/tidwall/gjson"
)

// keywordNames are the keys of a jsonschema tag that shape a property.
var keywordNames = []string{
	"title", "description", "anchor", "readOnly", "writeOnly", "deprecated", "default", "example", "enum",
	"type", "oneof_type", "anyof_type", "oneof_ref", "anyof_ref", "oneof_required", "anyof_required",
	"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
	"minLength", "maxLength", "pattern", "format",
	"minItems", "maxItems", "uniqueItems", "minProperties", "maxProperties",
}

// statesType reports whether the tags say which JSON the field reads.
func (t *Tags) statesType() bool {
	return slices.ContainsFunc([]string{"type", "oneof_type", "anyof_type", "oneof_ref", "anyof_ref"}, t.Has)
}

// apply writes the keywords into s, which is the property name of parent.
func (t *Tags) apply(s, parent *jsonschema.Schema, name string) error {
	var constraints []keyword // they come last, since they depend on the type
	for _, k := range t.keywords {
		if !applyGeneral(s, parent, name, k) {
			constraints = append(constraints, k)
		}
	}
	if t.Has("enum") { // the field's choices replace those of its type
		innermost(s).Enum = nil
	}
	if t.Has("default") {
		s.Default = nil
	}
	for _, k := range constraints {
		if err := constrain(s, k); err != nil {
			return fmt.Errorf("%s=%s: %w", k.key, k.value, err)
		}
	}
	for _, k := range t.extras {
		addExtra(s, k)
	}
	return nil
}

// applyGeneral applies a keyword that suits every type, and reports whether k is one.
func applyGeneral(s, parent *jsonschema.Schema, name string, k keyword) bool {
	on, _ := strconv.ParseBool(k.value)
	switch k.key {
	case "required", "optional", "omitempty", "nullable": // these shape the parent
	case "title":
		s.Title = k.value
	case "description":
		s.Description = k.value
	case "anchor":
		s.Anchor = k.value
	case "readOnly":
		s.ReadOnly = on
	case "writeOnly":
		s.WriteOnly = on
	case "deprecated":
		s.Deprecated = on
	case "type":
		retype(s, k.value)
	case "oneof_required":
		parent.OneOf = requireIn(parent.OneOf, k.value, name)
	case "anyof_required":
		parent.AnyOf = requireIn(parent.AnyOf, k.value, name)
	case "oneof_type", "anyof_type", "oneof_ref", "anyof_ref":
		addAlternatives(s, k)
	default:
		return false
	}
	return true
}

// retype changes the type of s, and drops what described the shape of the old one.
func retype(s *jsonschema.Schema, jsonType string) {
	if jsonType != s.Type {
		*s = jsonschema.Schema{Type: jsonType, Title: s.Title, Description: s.Description, Format: s.Format, Enum: s.Enum}
	}
}

// requireIn adds a required property to the alternative with this title.
func requireIn(alternatives []*jsonschema.Schema, title, name string) []*jsonschema.Schema {
	for _, alternative := range alternatives {
		if alternative.Title == title {
			alternative.Required = append(alternative.Required, name)
			return alternatives
		}
	}
	return append(alternatives, &jsonschema.Schema{Title: title, Required: []string{name}})
}

func addAlternatives(s *jsonschema.Schema, k keyword) {
	combinator, form, _ := strings.Cut(k.key, "_")
	if form == "ref" && s.Items != nil {
		s = s.Items
	}
	var alternatives []*jsonschema.Schema
	for value := range strings.SplitSeq(k.value, ";") {
		if form == "ref" {
			s.Ref, alternatives = "", append(alternatives, &jsonschema.Schema{Ref: value})
		} else {
			s.Type, alternatives = "", append(alternatives, &jsonschema.Schema{Type: value})
		}
	}
	if combinator == "oneof" {
		s.OneOf = slices.Concat(s.OneOf, alternatives)
	} else {
		s.AnyOf = slices.Concat(s.AnyOf, alternatives)
	}
}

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
	numbers := map[string]*json.Number{
		"minimum": &s.Minimum, "maximum": &s.Maximum, "multipleOf": &s.MultipleOf,
		"exclusiveMinimum": &s.ExclusiveMinimum, "exclusiveMaximum": &s.ExclusiveMaximum,
	}
	counts := map[string]**uint64{
		"string minLength": &s.MinLength, "string maxLength": &s.MaxLength,
		"array minItems": &s.MinItems, "array maxItems": &s.MaxItems,
		"object minProperties": &s.MinProperties, "object maxProperties": &s.MaxProperties,
	}
	switch count := counts[s.Type+" "+k.key]; {
	case count != nil:
		n, err := strconv.ParseUint(strings.TrimSpace(k.value), 10, 64)
		if err != nil {
			return errors.New("the value must be a count")
		}
		*count = &n
	case numbers[k.key] != nil && (s.Type == "integer" || s.Type == "number"):
		*numbers[k.key], err = parseNumber(k.value)
	case k.key == "uniqueItems" && s.Type == "array":
		s.UniqueItems, err = strconv.ParseBool(k.value)
	case k.key == "default":
		err = addDefault(s, k.value)
	case element(s) != nil:
		err = constrain(element(s), k)
	case k.key == "pattern" && s.Type == "string":
		s.Pattern = k.value
		_, err = compilePattern(k.value)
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
	if !gjson.Valid(text) || v.Type != gjson.Number || outlandish(v) {
		return "", errors.New("the value must be a number")
	}
	return json.Number(v.Raw), nil
}

// addExtra adds a keyword of the app's own. One that is repeated becomes a list.
func addExtra(s *jsonschema.Schema, k keyword) {
	if s.Extras == nil {
		s.Extras = map[string]any{}
	}
	switch earlier := s.Extras[k.key].(type) {
	case string:
		s.Extras[k.key] = []string{earlier, k.value}
	case []string:
		s.Extras[k.key] = append(earlier, k.value)
	default:
		s.Extras[k.key] = k.value
		if k.value == "true" || k.value == "false" {
			s.Extras[k.key] = k.value == "true"
		} else if number, err := parseNumber(k.value); err == nil && slices.Contains([]string{"integer", "number"}, s.Type) && slices.Contains(keywordNames, k.key) {
			s.Extras[k.key] = number
		}
	}
}
