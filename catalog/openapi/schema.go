package openapi

import (
	"fmt"
	"path"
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
	// ref is the reference that leads here, if one does.
	ref string
	// parents are the schemas that it inherits by $ref and allOf.
	parents []*schema
	// alias is its one parent, if it adds only a description to that.
	alias *schema
	// used is what [document.usedAt] returns for it. choiceOf is the alternative that it stands for beside a discriminator.
	used, choiceOf *schema
	// finish, if set, completes it once it has inherited.
	finish          func()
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
			return d.usedAt(ref.Str)
		}
	}
	return &schema{doc: d, source: value}
}

func (d *document) schemaAt(ref string) *schema {
	if d.schemas[ref] == nil {
		s := &schema{doc: d, ref: ref}
		s.source, s.err = d.lookup(ref)
		d.schemas[ref] = s
	}
	return d.schemas[ref]
}

// name returns the last step of the schema's reference, or the name of its file.
func (s *schema) name() string {
	name := s.ref[strings.LastIndexAny(s.ref, "/#")+1:]
	if !strings.Contains(s.ref, "#") {
		return strings.TrimSuffix(name, path.Ext(name))
	}
	return name
}

// noted returns s with a note before its description, where shortening spares it.
func (s *schema) noted(note string) *schema {
	n := &schema{doc: s.doc, parents: []*schema{s}, alias: s}
	n.finish = func() { n.description = strings.TrimSpace(note + " " + n.description) }
	return n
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
		return fmt.Errorf("the schema %q inherits from itself", plain.Cut(s.name(), 100))
	case depth > maxReferenceChain:
		return fmt.Errorf("schemas inherit more deeply than the limit of %d", maxReferenceChain)
	}
	s.loading = true
	s.err = s.read()
	addsNothing := s.types == nil && s.required == nil && s.properties == nil && s.keywords == nil && !s.nullable
	if addsNothing && s.ref == "" && s.finish == nil && len(s.parents) == 1 {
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
	if s.err == nil && s.finish != nil {
		s.finish()
	}
	s.loaded = true
	return s.err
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

// property returns the schema of a loaded schema's property, or nil.
func (s *schema) property(name string) *schema {
	if i := slices.IndexFunc(s.properties, func(p property) bool { return p.name == name }); i >= 0 {
		return s.properties[i].schema
	}
	return nil
}

// setProperty changes a copy of the properties, which may be a parent's.
func (s *schema) setProperty(name string, value *schema) {
	s.properties = slices.Clone(s.properties)
	if i := slices.IndexFunc(s.properties, func(p property) bool { return p.name == name }); i >= 0 {
		s.properties[i].schema = value
	} else {
		s.properties = slices.Insert(s.properties, 0, property{name, value})
	}
}

// leaves returns, loaded, the schemas that are reached from s through lists and alternatives and
// that describe a value themselves. It passes over those with a flaw.
func (s *schema) leaves() (found []*schema) {
	seen := map[*schema]bool{}
	for queue := []*schema{s}; len(queue) > 0; queue = queue[1:] {
		next, waiting := queue[0], len(queue)
		if seen[next] || next.load() != nil {
			continue
		}
		seen[next] = true
		for _, k := range next.keywords {
			if k.name == "items" || k.name == "anyOf" || k.name == "oneOf" {
				for _, inner := range k.subschemas {
					queue = append(queue, inner.schema)
				}
			}
		}
		if len(queue) == waiting || next.properties != nil {
			found = append(found, next)
		}
	}
	return found
}
