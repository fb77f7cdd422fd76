package openapi

import (
	"cmp"
	"slices"
)

// annotations are the keywords that constrain nothing, so a schema's own value
// simply replaces an inherited one.
var annotations = []string{"default", "deprecated", "format", "contentEncoding", "contentMediaType"}

// inherit merges a loaded parent into s. A model then sees one object in place
// of an allOf, and a property that one part marks readOnly is not required by another.
func (s *schema) inherit(parent *schema) {
	s.description = cmp.Or(s.description, parent.description)
	s.nullable, s.readOnly = s.nullable || parent.nullable, s.readOnly || parent.readOnly
	s.required = union(s.required, parent.required)
	s.inheritProperties(parent)

	// Where the two differ both must hold, so the parent's side stays in an allOf.
	rest := &schema{loaded: true}
	if s.types == nil {
		s.types = parent.types
	} else if parent.types != nil && !slices.Equal(s.types, parent.types) {
		rest.types = parent.types
	}
	var allOf []property
	for _, k := range parent.keywords {
		own, found := s.keyword(k.name)
		switch {
		case k.name == "allOf":
			allOf = append(allOf, k.subschemas...)
		case (k.name == "oneOf" || k.name == "anyOf") && slices.ContainsFunc(k.subschemas, func(p property) bool { return p.schema == s || p.schema.choiceOf == s }):
			// The parent lists its subtypes, and s is already one of them.
		case k.name == "if" || k.name == "then" || k.name == "else":
			rest.keywords = append(rest.keywords, k) // They must not mix with another schema's.
		case !found:
			s.keywords = append(s.keywords, k)
		case !slices.Contains(annotations, k.name) && (own.value != k.value || !slices.Equal(own.subschemas, k.subschemas)):
			rest.keywords = append(rest.keywords, k)
		}
	}
	if rest.types != nil || rest.keywords != nil {
		allOf = append(allOf, property{schema: rest})
	}
	if i := slices.IndexFunc(s.keywords, func(k keyword) bool { return k.name == "allOf" }); i >= 0 {
		s.keywords[i].subschemas = union(s.keywords[i].subschemas, allOf)
	} else {
		s.set(keyword{name: "allOf", subschemas: allOf})
	}
}

func (s *schema) inheritProperties(parent *schema) {
	if len(s.properties) == 0 {
		s.properties = parent.properties
		return
	}
	s.properties = slices.Clone(s.properties) // They may be an earlier parent's.
	position := make(map[string]int, len(s.properties))
	for i, p := range s.properties {
		position[p.name] = i
	}
	for _, p := range parent.properties {
		if i, found := position[p.name]; found {
			s.properties[i].schema = s.doc.overlap(s.properties[i].schema, p.schema)
		} else {
			s.properties = append(s.properties, p)
		}
	}
}

// overlap returns the schema of the values that match both a and b. There is one
// node for each pair, so that merging two recursive schemas comes to an end.
func (d *document) overlap(a, b *schema) *schema {
	if a == b {
		return a
	}
	pair := [2]*schema{a, b}
	if d.overlaps[pair] == nil {
		d.overlaps[pair] = &schema{doc: d, parents: pair[:]}
	}
	return d.overlaps[pair]
}

// union returns a followed by the members of b that it lacks.
func union[T comparable](a, b []T) []T {
	if len(a) == 0 {
		return b
	}
	has := setOf(a)
	return slices.Concat(a, slices.DeleteFunc(slices.Clone(b), func(member T) bool { return has[member] }))
}

func setOf[T comparable](members []T) map[T]bool {
	set := make(map[T]bool, len(members))
	for _, member := range members {
		set[member] = true
	}
	return set
}

// writable returns the properties that a request may hold, and the names that it must.
func (s *schema) writable() (properties []property, required []string, _ error) {
	readOnly := map[string]bool{}
	for _, p := range s.properties {
		if err := p.schema.load(); err != nil {
			return nil, nil, err
		}
		if p.schema.readOnly {
			readOnly[p.name] = true
		} else {
			properties = append(properties, p)
		}
	}
	required = slices.DeleteFunc(slices.Clone(s.required), func(name string) bool { return readOnly[name] })
	return properties, required, nil
}

// isBinary reports whether a loaded schema stands for the bytes of a file.
func (s *schema) isBinary() bool {
	format, _ := s.keyword("format")
	_, hasMediaType := s.keyword("contentMediaType")
	_, isEncoded := s.keyword("contentEncoding")
	return format.value == `"binary"` || hasMediaType && !isEncoded
}
