package goschema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/invopop/jsonschema"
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
	on := k.value == "true"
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
