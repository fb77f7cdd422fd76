package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/toolcrib/toolcrib/internal/lazy"
	"github.com/toolcrib/toolcrib/internal/plain"
	toolschema "github.com/toolcrib/toolcrib/internal/schema"
)

// read takes in the schema's own keywords.
func (s *schema) read() error {
	switch source := unquoted(s.source); {
	case source.Type == gjson.False:
		s.keywords = []keyword{{name: "not", value: "{}"}}
		return nil
	case source.Type == gjson.True || source.Type == gjson.Null:
		return nil
	case !source.IsObject():
		return fmt.Errorf("%s is not a schema", plain.Short(source.Raw, 40))
	}
	o := objectOf(s.source)
	s.description = cmp.Or(o["description"].Str, o["title"].Str)
	s.nullable, s.readOnly = o.flag("nullable") || o.flag("x-nullable"), o.flag("readOnly")
	if ref, found := o["$ref"]; found {
		s.parents = append(s.parents, s.doc.usedAt(ref.Str))
		if !s.doc.modern {
			return nil // Before 3.1, no constraint beside a reference counts.
		}
	}
	if o["$dynamicRef"].Exists() {
		return errors.New("$dynamicRef is not supported")
	}
	for _, name := range o["type"].Array() {
		s.types = append(s.types, cmp.Or(name.Str, "null"))
	}
	if slices.Equal(s.types, []string{"file"}) { // Swagger's name for bytes
		s.types, s.keywords = []string{"string"}, []keyword{{name: "format", value: `"binary"`}}
	}
	if o["format"].Str == "int-or-string" || o.flag("x-kubernetes-int-or-string") {
		s.types = []string{"string", "integer"}
	}
	source := s.source
	if first := o["enum"].Get("0"); s.is("array") && first.Type != gjson.JSON && first.Exists() { // No list could match, so it is meant for the items.
		moved, _ := sjson.SetRaw(source.Raw, "items.enum", cmp.Or(o["items"].Get("enum").Raw, o["enum"].Raw))
		moved, _ = sjson.Delete(moved, "enum")
		source = gjson.Parse(moved)
	}
	for key, value := range source.ForEach {
		if value.Type != gjson.Null || key.Str == "const" {
			s.readKeyword(key.Str, value, o)
		}
	}
	return nil
}

func (s *schema) readKeyword(name string, value gjson.Result, siblings object) {
	switch name {
	case "allOf":
		for _, parent := range value.Array() {
			inherited := s.doc.schemaOf(parent)
			// A subtype inherits from its base alone, and not from the base's other subtypes.
			if ref := parent.Get("$ref").Str; ref != "" && s.ref != "" && s.doc.usedAt(ref) != s.doc.schemaAt(ref) {
				inherited = s.doc.schemaAt(ref)
			}
			s.parents = append(s.parents, inherited)
		}
	case "properties":
		s.properties = s.doc.subschemas(value)
	case "required":
		if value.IsArray() {
			for _, item := range value.Array() {
				s.required = append(s.required, item.String())
			}
		}
	case "default":
		s.set(keyword{name: name, value: s.typed(value)})
	case "enum":
		var values []string
		for _, item := range value.Array() {
			values = append(values, s.typed(item))
		}
		s.set(keyword{name: name, value: "[" + strings.Join(values, ",") + "]"})
	case "uniqueItems", "deprecated":
		if value.Bool() {
			s.set(keyword{name: name, value: "true"})
		}
	case "exclusiveMinimum", "exclusiveMaximum":
		// Before 3.1 these are flags on minimum and maximum.
		if value = unquoted(value); value.Type == gjson.True {
			value = siblings[strings.ToLower(strings.TrimPrefix(name, "exclusive"))]
		}
		if value.Type != gjson.False {
			s.set(keyword{name: name, value: value.Raw})
		}
	case "oneOf", "anyOf":
		// Documents write oneOf for alternatives that overlap, where it would refuse every value of some.
		// It is kept for a choice among properties, whose alternatives only require them.
		onlyRequires := func(alternative gjson.Result) bool { return alternative.Get("@keys").Raw == `["required"]` }
		if name == "oneOf" && !siblings["anyOf"].Exists() && !slices.ContainsFunc(value.Array(), onlyRequires) {
			name = "anyOf"
		}
		if dis := s.doc.discriminatorIn(siblings["discriminator"]); dis != nil {
			s.set(keyword{name: name, subschemas: dis.choices(s.doc, value)})
		} else {
			s.set(keyword{name: name, subschemas: s.doc.subschemas(value)})
		}
	case "pattern":
		if s.doc.canCheck(value.Str) {
			s.set(keyword{name: name, value: value.Raw})
		}
	case "patternProperties":
		all := s.doc.subschemas(value)
		if slices.ContainsFunc(all, func(p property) bool { return !s.doc.canCheck(p.name) }) {
			all = []property{{".*", s.doc.schemaOf(gjson.Parse("{}"))}} // Any key passes, and the server checks it.
		}
		s.set(keyword{name: name, subschemas: all})
	default:
		switch kind := shapes[name]; {
		case kind == shapeOne && unquoted(value).IsBool():
			s.set(keyword{name: name, value: unquoted(value).Raw})
		case kind == shapeOne:
			s.set(keyword{name: name, subschemas: []property{{schema: s.doc.schemaOf(value)}}})
		case kind != 0:
			s.set(keyword{name: name, subschemas: s.doc.subschemas(value)})
		case slices.Contains(plainKeywords, name):
			s.set(keyword{name: name, value: value.Raw})
		}
	}
}

// typed gives a value of enum or default the schema's type. Documents often put a
// number in quotes, and YAML often leaves them off a string.
func (s *schema) typed(value gjson.Result) string {
	switch {
	case len(s.types) != 1 || value.Type == gjson.Null || value.Type == gjson.JSON:
		return value.Raw
	case s.is("string") && value.Type != gjson.String:
		return plain.JSON(value.Raw)
	case s.is("integer") || s.is("number") || s.is("boolean"):
		return unquoted(value).Raw
	}
	return value.Raw
}

// unquoted reads a number or a boolean that was put in quotes.
func unquoted(value gjson.Result) gjson.Result {
	if value.Type == gjson.String && gjson.Valid(value.Str) {
		if inner := gjson.Parse(value.Str); inner.Type == gjson.Number || inner.IsBool() {
			return inner
		}
	}
	return value
}

// foreignPattern matches what other dialects mean otherwise than JSON Schema does:
// slashes around the whole, Java's intersection of classes, and \h.
var foreignPattern = lazy.Regexp(`^/\^|&&\[|\\h`)

// canCheck reports whether a pattern is one that we and a provider can read. Any other is left to the server.
func (d *document) canCheck(pattern string) bool {
	if _, known := d.patterns[pattern]; !known {
		_, err := toolschema.CompilePattern(pattern)
		d.patterns[pattern] = pattern != "" && err == nil && !foreignPattern().MatchString(pattern)
	}
	return d.patterns[pattern]
}
