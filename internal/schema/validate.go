package schema

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dlclark/regexp2"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/plain"
)

const (
	location       = "tool:///schema"
	maxFaults      = 5
	patternTimeout = time.Second
)

func compile(text string) (*jsonschema.Schema, error) {
	doc, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	c := jsonschema.NewCompiler()
	c.DefaultDraft(jsonschema.Draft2020)
	c.UseLoader(jsonschema.SchemeURLLoader{}) // no scheme, so no file and no network
	c.UseRegexpEngine(CompilePattern)
	if err := c.AddResource(location, doc); err != nil {
		return nil, err
	}
	compiled, err := c.Compile(location)
	if e, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return nil, fmt.Errorf("$ref %q points outside the schema, and is never fetched", plain.Short(e.URL, 100))
	} else if err != nil {
		return nil, errors.New(plain.Short(strings.ReplaceAll(err.Error(), location, ""), 300))
	}
	return compiled, nil
}

// CompilePattern compiles the pattern of a schema. It uses Go's linear-time engine, and a backtracking one with a
// time limit for what only ECMAScript has, such as look-ahead.
func CompilePattern(pattern string) (jsonschema.Regexp, error) {
	if re, err := regexp.Compile(pattern); err == nil {
		return re, nil
	}
	re, err := regexp2.Compile(pattern, regexp2.ECMAScript)
	if err != nil {
		return nil, err
	}
	re.MatchTimeout = patternTimeout
	return ecmaPattern{re}, nil
}

type ecmaPattern struct{ *regexp2.Regexp }

func (p ecmaPattern) MatchString(s string) bool {
	matched, err := p.Regexp.MatchString(s)
	return matched && err == nil
}

// A mismatch lists the faults of arguments that are well formed and within every limit.
type mismatch []string

func (m mismatch) Error() string { return strings.Join(m, "; ") }

func (s *Schema) check(arguments string) error {
	if len(arguments) > MaxArgumentBytes {
		return fmt.Errorf("the input is larger than the limit of %d MiB", MaxArgumentBytes>>20)
	}
	parsed, err := plain.ParseObject(arguments)
	if err != nil {
		return fmt.Errorf("the input %w", err)
	}
	if err := unambiguous(parsed); err != nil {
		return err
	}
	validator, err := s.validator()
	if err != nil {
		return fmt.Errorf("the tool's schema is unusable: %w", err)
	}
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(arguments))
	if err != nil {
		return err
	}
	if err := checkCost(validator, value, len(arguments)); err != nil {
		return err
	}
	err = validator.Validate(value)
	invalid, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return err
	}
	faults := leaves(invalid, nil)
	slices.Sort(faults)
	faults = slices.Compact(faults)
	return mismatch(faults[:min(len(faults), maxFaults)])
}

// unambiguous refuses what a handler might read otherwise than the validator does.
func unambiguous(v gjson.Result) error {
	if OutOfRange(v) {
		return fmt.Errorf("the number %s is out of range", plain.Short(v.Raw, 40))
	}
	if v.Type != gjson.JSON {
		return nil
	}
	seen := map[string]bool{}
	for key, inner := range v.ForEach {
		if key.Type == gjson.String {
			if seen[key.Str] {
				return fmt.Errorf("the key %q appears twice", plain.Short(key.Str, 40))
			}
			seen[key.Str] = true
		}
		if err := unambiguous(inner); err != nil {
			return err
		}
	}
	return nil
}

// OutOfRange reports a number that would take exact arithmetic very long, like 1e999999.
func OutOfRange(v gjson.Result) bool {
	if v.Type != gjson.Number {
		return false
	}
	e := strings.IndexAny(v.Raw, "eE")
	return len(v.Raw) > 400 || e >= 0 && len(strings.TrimLeft(v.Raw[e+1:], "+-0")) > 3
}

// leaves appends the innermost faults of e.
func leaves(e *jsonschema.ValidationError, faults []string) []string {
	if len(e.Causes) == 0 {
		if extra, ok := e.ErrorKind.(*kind.AdditionalProperties); ok {
			slices.Sort(extra.Properties) // they come in map order
		}
		return append(faults, plain.Short(strings.TrimPrefix(e.Error(), "at '': "), 400))
	}
	for _, cause := range e.Causes {
		faults = leaves(cause, faults)
	}
	return faults
}
