package schema

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/toolcrib/toolcrib/internal/plain"
)

// A validation may pair this many schemas with values, plus some for each byte of the arguments.
const (
	baseVisits    = 50_000
	visitsPerByte = 4
)

var errTooIntricate = errors.New("the input takes too much work to check against this schema; make it flatter or smaller")

// checkCost goes where the validator would, without its cost. The validator
// cannot be stopped, and recursive alternatives take it exponential time, so
// this refuses such arguments first. It also refuses a key that differs from a
// property only in case: encoding/json would take it for that property, unchecked.
func checkCost(s *jsonschema.Schema, value any, size int) error {
	r := dryRun{visits: baseVisits + visitsPerByte*size, patience: patternTimeout}
	r.visit(s, value, 0)
	switch {
	case r.spent():
		return errTooIntricate
	case r.miscased != nil:
		return errors.New(slices.Min(r.miscased))
	}
	return nil
}

// A dryRun counts the work that validating a value would take.
type dryRun struct {
	visits   int           // that are left
	patience time.Duration // that is left, for patterns that backtrack
	miscased []string
}

func (r *dryRun) spent() bool { return r.visits < 0 || r.patience < 0 }

// visit follows s through value. hops counts the schemas that led to s without leaving value.
func (r *dryRun) visit(s *jsonschema.Schema, value any, hops int) {
	if s == nil || r.spent() || hops > MaxDepth { // a cycle, which the validator reports
		return
	}
	r.visits--
	inPlace := [][]*jsonschema.Schema{{s.Ref, s.Not, s.If, s.Then, s.Else}, s.AllOf, s.AnyOf, s.OneOf}
	if s.DynamicRef != nil {
		inPlace = append(inPlace, []*jsonschema.Schema{s.DynamicRef.Ref})
	}
	if len(s.DependentSchemas) > 0 {
		inPlace = append(inPlace, slices.Collect(maps.Values(s.DependentSchemas)))
	}
	for _, dependency := range s.Dependencies {
		inner, _ := dependency.(*jsonschema.Schema)
		r.visit(inner, value, hops+1)
	}
	for _, list := range inPlace {
		for _, inner := range list {
			r.visit(inner, value, hops+1)
		}
	}
	switch value := value.(type) {
	case string:
		if _, backtracks := s.Pattern.(ecmaPattern); backtracks {
			r.match(s.Pattern, value)
		}
	case []any:
		for i, item := range value {
			if i < len(s.PrefixItems) {
				r.visit(s.PrefixItems[i], item, 0)
			} else {
				r.visit(s.Items2020, item, 0)
			}
			r.visit(s.Contains, item, 0)
			r.visit(s.UnevaluatedItems, item, 0)
		}
	case map[string]any:
		for key, inner := range value {
			r.member(s, key, inner)
		}
	}
}

func (r *dryRun) member(s *jsonschema.Schema, key string, value any) {
	r.visit(s.PropertyNames, key, 0)
	for pattern, inner := range s.PatternProperties {
		if r.match(pattern, key) {
			r.visit(inner, value, 0)
		}
	}
	if property, declared := s.Properties[key]; declared {
		r.visit(property, value, 0)
		return
	}
	additional, _ := s.AdditionalProperties.(*jsonschema.Schema)
	r.visit(additional, value, 0)
	r.visit(s.UnevaluatedProperties, value, 0)
	for name := range s.Properties {
		if strings.EqualFold(name, key) {
			r.miscased = append(r.miscased, fmt.Sprintf("the key %q must be written %q", plain.Short(key, 40), plain.Short(name, 40)))
		}
	}
}

func (r *dryRun) match(pattern jsonschema.Regexp, text string) bool {
	if _, backtracks := pattern.(ecmaPattern); backtracks {
		defer func(begun time.Time) { r.patience -= time.Since(begun) }(time.Now())
	}
	return !r.spent() && pattern.MatchString(text)
}
