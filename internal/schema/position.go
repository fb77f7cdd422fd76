package schema

import (
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"
	"github.com/toolcrib/toolcrib/internal/plain"
)

// A position is a place in the arguments, given as the schemas that may describe the value there.
type position []description

type description struct {
	*jsonschema.Schema
	// certain is false for one alternative among several.
	certain bool
}

// expanded returns p with the schemas that its own refer to or combine.
func (p position) expanded() (all position) {
	for _, s := range p {
		all = all.with(s.Schema, s.certain)
	}
	return all
}

// plus adds s alone.
func (p position) plus(s *jsonschema.Schema, certain bool) position {
	if s == nil {
		return p
	}
	return append(p, description{s, certain})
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

// item returns the position of an item of the array at p, which is expanded.
func (p position) item(index int) (inner position) {
	for _, s := range p {
		if index < len(s.PrefixItems) {
			inner = inner.plus(s.PrefixItems[index], s.certain)
		} else {
			inner = inner.plus(s.Items2020, s.certain)
		}
	}
	return inner
}

// member returns the position of a member of the object at p, which is expanded.
func (p position) member(key string) (inner position) {
	for _, s := range p {
		property, described := s.Properties[key]
		inner = inner.plus(property, s.certain)
		for pattern, property := range s.PatternProperties {
			if pattern.MatchString(key) {
				inner, described = inner.plus(property, s.certain), true
			}
		}
		if additional, ok := s.AdditionalProperties.(*jsonschema.Schema); ok && !described {
			inner = inner.plus(additional, s.certain)
		}
	}
	return inner
}

// types lists the JSON types that the schemas name, outright or by their choices. A schema
// that names none allows most values without meaning them, so it adds nothing.
func (p position) types() (types []string) {
	for _, s := range p.expanded() {
		var choices []any
		switch {
		case s.Types != nil:
			types = append(types, s.Types.ToStrings()...)
		case s.Const != nil:
			choices = []any{*s.Const}
		case s.Enum != nil:
			choices = s.Enum.Values
		}
		for _, choice := range choices {
			types = append(types, typeOf(gjson.Parse(plain.JSON(choice))))
		}
	}
	return types
}

// refuses reports whether value is wrong at p, whichever alternative is meant. p is not expanded.
func (p position) refuses(value any) bool {
	var refused, allowedByAlternative bool
	for _, s := range p {
		switch valid := s.Validate(value) == nil; {
		case !valid && s.certain:
			return true
		case !valid:
			refused = true
		case !s.certain:
			allowedByAlternative = true
		}
	}
	return refused && !allowedByAlternative
}

// isOptional reports whether key is a property that the object at p may lack.
func (p position) isOptional(key string) bool {
	declared := slices.ContainsFunc(p, func(s description) bool { return s.Properties[key] != nil })
	return declared && !slices.ContainsFunc(p, func(s description) bool { return s.certain && slices.Contains(s.Required, key) })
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
