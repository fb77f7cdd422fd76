package schema

import (
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// A position is a place in the arguments, given as all the schemas that may describe the value there.
type position []description

type description struct {
	*jsonschema.Schema
	// certain is false for one alternative among several.
	certain bool
}

// with adds s, and the schemas that s applies to the same value.
func (p position) with(s *jsonschema.Schema, certain bool) position {
	if s == nil || slices.Contains(p, description{s, certain}) {
		return p
	}
	p = append(p, description{s, certain})
	p = p.with(s.Ref, certain).with(s.Then, false).with(s.Else, false)
	for _, part := range s.AllOf {
		p = p.with(part, certain)
	}
	for _, branches := range [][]*jsonschema.Schema{s.AnyOf, s.OneOf} {
		onlyNullable := len(branches) == 2 && slices.ContainsFunc(branches, isNull)
		for _, branch := range branches {
			p = p.with(branch, certain && onlyNullable)
		}
	}
	return p
}

func isNull(s *jsonschema.Schema) bool {
	return s.Types != nil && slices.Equal(s.Types.ToStrings(), []string{"null"})
}

// item returns the position of an array's item.
func (p position) item(index int) (inner position) {
	for _, s := range p {
		if index < len(s.PrefixItems) {
			inner = inner.with(s.PrefixItems[index], s.certain)
		} else {
			inner = inner.with(s.Items2020, s.certain)
		}
	}
	return inner
}

// member returns the position of an object's member.
func (p position) member(key string) (inner position) {
	for _, s := range p {
		property, described := s.Properties[key]
		inner = inner.with(property, s.certain)
		for pattern, property := range s.PatternProperties {
			if pattern.MatchString(key) {
				inner, described = inner.with(property, s.certain), true
			}
		}
		if additional, ok := s.AdditionalProperties.(*jsonschema.Schema); ok && !described {
			inner = inner.with(additional, s.certain)
		}
	}
	return inner
}

// wantsInteger reports whether the value may be an integer, and no other kind of number is named.
func (p position) wantsInteger() bool {
	var types []string
	for _, s := range p {
		if s.Types != nil {
			types = append(types, s.Types.ToStrings()...)
		}
	}
	return slices.Contains(types, "integer") && !slices.Contains(types, "number")
}

// nullMeansAbsent reports whether key is an optional property for which null is no value.
func (p position) nullMeansAbsent(key string) bool {
	var refused, allowed bool
	for _, s := range p {
		if s.certain && slices.Contains(s.Required, key) {
			return false
		}
		switch property := s.Properties[key]; {
		case property == nil:
		case property.Validate(nil) != nil:
			refused = true
		case !s.certain: // null may be what this alternative means
			allowed = true
		}
	}
	return refused && !allowed
}

// defaults returns the default of each of an object's properties that has one.
func (p position) defaults() map[string]any {
	defaults := map[string]any{}
	for _, s := range p {
		for name, property := range s.Properties {
			for _, inner := range (position{}).with(property, s.certain) {
				if _, found := defaults[name]; !found && inner.certain && inner.Default != nil {
					defaults[name] = *inner.Default
				}
			}
		}
	}
	return defaults
}
