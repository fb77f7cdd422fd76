package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/plain"
)

// A schema is a node in the graph of a document's schemas, which may have cycles.
// Its fields are valid after load, which merges in whatever it inherits.
type schema struct {
	doc    *document
	source gjson.Result
	// name is the last step of the references that lead here, if any do.
	name string
	// parents are the schemas that it inherits by $ref and allOf.
	parents []*schema
	// alias is its one parent, if it adds only a description to that.
	alias           *schema
	loading, loaded bool
	err             error

	description        string
	nullable, readOnly bool
	types              []string
	required           []string
	properties         []property
	keywords           []keyword

	// quoted is the description as JSON, as it was last written with the limit quotedWithin.
	quoted       string
	quotedWithin int
}

type property struct {
	name   string
	schema *schema
}

// A keyword holds either a plain JSON value or subschemas.
type keyword struct {
	name, value string
	subschemas  []property // named only in patternProperties and dependentSchemas
}

// plainKeywords are those that are copied as they are. Any that is not named in
// this file, such as example or xml, says nothing that a call needs.
var plainKeywords = []string{
	"format", "default", "const", "enum", "pattern", "minLength", "maxLength", "contentEncoding", "contentMediaType",
	"minimum", "maximum", "multipleOf", "minItems", "maxItems", "minContains", "maxContains",
	"minProperties", "maxProperties", "dependentRequired",
}

// A shape is the way in which a keyword holds its subschemas.
type shape int

const (
	shapeOne shape = iota + 1
	shapeList
	shapeMap
)

var shapes = map[string]shape{
	"items": shapeOne, "additionalProperties": shapeOne, "propertyNames": shapeOne, "contains": shapeOne,
	"unevaluatedProperties": shapeOne, "unevaluatedItems": shapeOne,
	"not": shapeOne, "if": shapeOne, "then": shapeOne, "else": shapeOne,
	"allOf": shapeList, "anyOf": shapeList, "oneOf": shapeList, "prefixItems": shapeList,
	"patternProperties": shapeMap, "dependentSchemas": shapeMap,
}

// schemaOf returns the node for a schema. All plain references to a schema share one node.
func (d *document) schemaOf(value gjson.Result) *schema {
	if strings.HasPrefix(value.Raw, `{"$ref":`) {
		if ref := value.Get("$ref"); len(value.Raw) == len(`{"$ref":}`)+len(ref.Raw) {
			return d.schemaAt(ref.Str)
		}
	}
	return &schema{doc: d, source: value}
}

func (d *document) schemaAt(ref string) *schema {
	if d.schemas[ref] == nil {
		s := &schema{doc: d, name: ref[strings.LastIndexByte(ref, '/')+1:]}
		s.source, s.err = d.lookup(ref)
		d.schemas[ref] = s
	}
	return d.schemas[ref]
}

// described returns s with another description, unless that is empty.
func (s *schema) described(description string) *schema {
	if description == "" {
		return s
	}
	return &schema{doc: s.doc, description: description, parents: []*schema{s}}
}

func (s *schema) load() error { return s.loadAt(0) }

func (s *schema) loadAt(depth int) error {
	switch {
	case s.loaded || s.err != nil:
		return s.err
	case s.loading:
		return fmt.Errorf("the schema %q inherits from itself", plain.Cut(s.name, 100))
	case depth > maxReferenceChain:
		return fmt.Errorf("schemas inherit more deeply than the limit of %d", maxReferenceChain)
	}
	s.loading = true
	s.err = s.read()
	addsNothing := s.types == nil && s.required == nil && s.properties == nil && s.keywords == nil && !s.nullable
	if addsNothing && s.name == "" && len(s.parents) == 1 {
		s.alias = s.parents[0]
	}
	for _, parent := range s.parents {
		if s.err == nil {
			s.err = parent.loadAt(depth + 1)
		}
		if s.err == nil {
			s.inherit(parent)
		}
	}
	s.loaded = true
	return s.err
}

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
		s.parents = append(s.parents, s.doc.schemaAt(ref.Str))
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
	for key, value := range s.source.ForEach {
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
			s.parents = append(s.parents, s.doc.schemaOf(parent))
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
	case "oneOf":
		// A discriminator tells apart branches that would otherwise overlap.
		if siblings["discriminator"].Exists() && !siblings["anyOf"].Exists() {
			name = "anyOf"
		}
		s.set(keyword{name: name, subschemas: s.doc.subschemas(value)})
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

func (d *document) subschemas(container gjson.Result) (all []property) {
	for key, value := range container.ForEach {
		all = append(all, property{key.Str, d.schemaOf(value)})
	}
	return all
}

// set adds a keyword, unless it is empty or the schema has it already.
func (s *schema) set(k keyword) {
	if _, found := s.keyword(k.name); !found && (k.value != "" || len(k.subschemas) > 0) {
		s.keywords = append(s.keywords, k)
	}
}

func (s *schema) keyword(name string) (keyword, bool) {
	if i := slices.IndexFunc(s.keywords, func(k keyword) bool { return k.name == name }); i >= 0 {
		return s.keywords[i], true
	}
	return keyword{}, false
}

func (s *schema) is(typeName string) bool { return slices.Contains(s.types, typeName) }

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
