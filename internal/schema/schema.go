// Package schema turns a tool's JSON Schema, as its author wrote it, into the
// form that providers accept and a validator for its arguments.
package schema

import (
	"fmt"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/plain"
)

// Limits on a schema and on the arguments of one call.
const (
	MaxBytes         = 1 << 20
	MaxArgumentBytes = 4 << 20
	MaxDepth         = plain.MaxDepth
	MaxSubschemas    = 5000 // compiling takes time in the square of this
)

// A Schema is a prepared input schema. It is safe for concurrent use.
type Schema struct {
	// Wire is what a model is shown. It may allow more than Correct does.
	Wire string

	full     string // JSON Schema 2020-12, with every constraint of the original
	once     sync.Once
	compiled *jsonschema.Schema
	err      error
}

// Prepare repairs raw where its meaning is plain, and refuses it otherwise.
// An empty schema takes any object.
func Prepare(raw string) (*Schema, error) {
	n, err := normalize(raw)
	if err != nil {
		return nil, err
	}
	s := &Schema{full: n.out.String(), Wire: n.out.String()}
	if n.intricate { // otherwise the normalizer has checked it all
		// The compiled form is large, and most tools are never called, so it is not kept until one is.
		if _, err := compile(s.full); err != nil {
			return nil, fmt.Errorf("schema: %w", err)
		}
		if s.Wire = flatten(gjson.Parse(s.full)); s.Wire != s.full {
			if _, err := compile(s.Wire); err != nil {
				return nil, fmt.Errorf("schema has no form that providers accept: %w", err)
			}
		}
	}
	if err := plain.CheckDepth(s.Wire); err != nil { // repairs may add a level
		return nil, fmt.Errorf("schema %w", err)
	}
	return s, nil
}

// PrepareHidden is [Prepare] for a schema that no model is shown, so Wire is
// empty. It checks the patterns, but leaves compiling the whole, which is slow for
// a large schema, to the first call. A broken reference is reported by each Correct.
func PrepareHidden(raw string) (*Schema, error) {
	n, err := normalize(raw)
	if err != nil {
		return nil, err
	}
	for _, pattern := range distinct(n.patterns) {
		if _, err := CompilePattern(pattern); err != nil {
			return nil, fmt.Errorf("schema: the pattern %q is not a regular expression", plain.Short(pattern, 100))
		}
	}
	return &Schema{full: n.out.String()}, nil
}

// normalize rewrites raw as compact 2020-12. The normalizer that it returns holds the result.
func normalize(raw string) (*normalizer, error) {
	if len(raw) > MaxBytes {
		return nil, fmt.Errorf("schema is larger than the limit of %d KiB", MaxBytes>>10)
	}
	if raw = strings.TrimSpace(raw); raw == "" || raw == "null" || raw == "true" {
		raw = "{}"
	}
	root, err := plain.ParseObject(raw)
	if err != nil {
		return nil, fmt.Errorf("schema %w", err)
	}
	var n normalizer
	n.out.Grow(len(raw))
	if err := n.schema(root, true); err != nil {
		return nil, fmt.Errorf("schema: %w", err)
	}
	return &n, nil
}

func (s *Schema) validator() (*jsonschema.Schema, error) {
	s.once.Do(func() { s.compiled, s.err = compile(s.full) })
	return s.compiled, s.err
}
