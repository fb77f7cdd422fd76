package provider

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// schemas memoises compilation by path, since a test suite starts hundreds of servers.
var schemas struct {
	sync.Mutex
	byPath map[string]*jsonschema.Schema
}

// unicodeEscape is JavaScript's spelling of a code point, which Anthropic's patterns use.
var unicodeEscape = regexp.MustCompile(`\\u([[:xdigit:]]{4})`)

func compileSchema(path string) (*jsonschema.Schema, error) {
	schemas.Lock()
	defer schemas.Unlock()
	if schema, ok := schemas.byPath[path]; ok {
		return schema, nil
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseRegexpEngine(func(pattern string) (jsonschema.Regexp, error) {
		return regexp.Compile(unicodeEscape.ReplaceAllString(pattern, `\x{$1}`))
	})
	schema, err := compiler.Compile(path)
	if err != nil {
		return nil, fmt.Errorf("bindertest: ServerOptions.SchemaDir: %w", err)
	}
	if schemas.byPath == nil {
		schemas.byPath = map[string]*jsonschema.Schema{}
	}
	schemas.byPath[path] = schema
	return schema, nil
}

// Validate checks r against the schema in a file of dir.
func Validate(dir, file string, r *Request) error {
	schema, err := compileSchema(filepath.Join(dir, file))
	if err != nil {
		return err
	}
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(r.Body.Raw))
	if err != nil {
		return err
	}
	// The schemas describe the providers' own paths. The clouds move some fields in or out of the body.
	if body, ok := value.(Object); ok && r.PathModel != "" {
		body["model"] = r.Model
		delete(body, "anthropic_version")
		delete(body, "anthropic_beta")
	}
	err = schema.Validate(value)
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		cause, _ := likeliestCause(invalid)
		return fmt.Errorf("the request does not match %s: %w", file, cause)
	}
	return err
}

// likeliestCause picks one error from a tree that has a branch for every member of every
// union. It prefers the deepest, and avoids members whose type or role did not match, which
// it reports with a negative score.
func likeliestCause(e *jsonschema.ValidationError) (cause *jsonschema.ValidationError, score int) {
	depth := len(e.InstanceLocation)
	if len(e.Causes) == 0 {
		if depth > 0 && (e.InstanceLocation[depth-1] == "type" || e.InstanceLocation[depth-1] == "role") {
			return e, -1
		}
		return e, depth
	}
	union := false
	if path := e.ErrorKind.KeywordPath(); len(path) > 0 {
		union = path[0] == "anyOf" || path[0] == "oneOf"
	}
	for _, child := range e.Causes {
		c, s := likeliestCause(child)
		if s < 0 && !union && len(c.InstanceLocation) == depth+1 {
			return c, s
		}
		if cause == nil || s > score {
			cause, score = c, s
		}
	}
	return cause, score
}
