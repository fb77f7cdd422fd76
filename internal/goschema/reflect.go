package goschema

import (
	"encoding"
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/invopop/jsonschema"
	"github.com/toolcrib/toolcrib/internal/schema"
)

// A reflector describes a Go type as encoding/json reads it. Types are written
// in place, since some servers ignore $ref; only recursive ones get a reference.
//
// Saved conversations hold these schemas, and lose their cache if one changes.
// So a schema that is right keeps the bytes that invopop/jsonschema gives it.
type reflector struct {
	recursive   []reflect.Type // in the order of their names under $defs
	definitions jsonschema.Definitions
	path        []string // of Go fields, down to the type in hand
	uses        []use
	// structs are the properties whose Go value exists even if they are left out.
	structs  []*jsonschema.Schema
	holdsAny bool
	// holdsWrapper says that arguments need [rewrap].
	holdsWrapper bool
	// askedMethods says that a type in the input has methods that take part in describing it.
	askedMethods bool
}

// A use is one place where a type is described. It is checked once every tag has had its effect.
type use struct {
	path   string
	goType reflect.Type
	schema *jsonschema.Schema
	// jsonType is the JSON type that goType reads, or "" if it reads any or does not tell.
	jsonType string
	// guessed says that the type reads itself, and that the schema shows its Go shape.
	guessed bool
	// quoted says that the JSON is written inside a string.
	quoted bool
}

// These are the methods through which a type describes itself to invopop/jsonschema.
type (
	schemaGiver   interface{ JSONSchema() *jsonschema.Schema }
	schemaAliaser interface{ JSONSchemaAlias() any }
	schemaEditor  interface{ JSONSchemaExtend(*jsonschema.Schema) }
	fieldAliaser  interface{ JSONSchemaProperty(name string) any }
	fieldDocGiver interface{ GetFieldDocString(field string) string }
)

func describesItself(t reflect.Type) bool {
	return reads[schemaGiver](t) || reads[schemaAliaser](t) || reads[schemaEditor](t)
}

func (r *reflector) root(t reflect.Type) (*jsonschema.Schema, error) {
	t = pointee(t)
	root, err := r.inPlace(t)
	if err != nil {
		return nil, err
	}
	if isRecursive(t) {
		r.reference(t)
	}
	r.definitions = jsonschema.Definitions{}
	for i := 0; i < len(r.recursive); i++ { // describing one may add more
		r.path = []string{r.recursive[i].Name()}
		if r.definitions[definitionName(i)], err = r.inPlace(r.recursive[i]); err != nil {
			return nil, err
		}
	}
	for _, u := range r.uses {
		if err := r.check(u); err != nil {
			return nil, atField(u.path, err)
		}
	}
	root.ID, root.Version = "", ""
	for name, definition := range root.Definitions { // a JSONSchema method may have its own
		r.definitions[name] = definition
	}
	if root.Definitions = r.definitions; len(r.definitions) == 0 {
		root.Definitions = nil
	}
	return root, nil
}

func (r *reflector) describe(t reflect.Type) (*jsonschema.Schema, error) {
	if t = pointee(t); isRecursive(t) {
		s := r.reference(t)
		r.uses = append(r.uses, use{path: r.here(), goType: t, schema: s, jsonType: jsonType(t)})
		return s, nil
	}
	return r.inPlace(t)
}

func (r *reflector) inPlace(t reflect.Type) (s *jsonschema.Schema, err error) {
	if len(r.uses) > schema.MaxSubschemas || len(r.path) > schema.MaxDepth {
		return nil, r.errorf("the type has more than %d properties or %d levels", schema.MaxSubschemas, schema.MaxDepth)
	}
	u := use{path: r.here(), goType: t, jsonType: jsonType(t)}
	r.askedMethods = r.askedMethods || describesItself(t)
	if s, err := r.wrapper(t); s != nil || err != nil {
		return s, err
	}
	switch methods := reflect.New(t).Interface().(type) {
	case schemaAliaser:
		s, err = r.describe(reflect.TypeOf(methods.JSONSchemaAlias()))
	case schemaGiver:
		s = editable(methods.JSONSchema())
		r.holdsAny = true
	default:
		s, err = r.byType(t)
		u.guessed = reads[json.Unmarshaler](t) && !slices.Contains(wellKnown, t)
		if editor, ok := methods.(schemaEditor); ok && err == nil {
			editor.JSONSchemaExtend(s)
			u.guessed = false
		}
	}
	if err != nil {
		return nil, err
	}
	u.schema = s
	r.uses = append(r.uses, u)
	return s, nil
}

// editable copies the parts of a type's own schema that a field's tags may change. The type may share them among its uses.
func editable(s *jsonschema.Schema) *jsonschema.Schema {
	s = new(*s)
	s.Extras = maps.Clone(s.Extras)
	if s.Items != nil {
		s.Items = editable(s.Items)
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties == element(s) {
		s.AdditionalProperties = editable(s.AdditionalProperties)
	}
	return s
}

var (
	timeType   = reflect.TypeFor[time.Time]()
	bigIntType = reflect.TypeFor[big.Int]()
	numberType = reflect.TypeFor[json.Number]()
	rawType    = reflect.TypeFor[json.RawMessage]()

	// wellKnown are the types with an UnmarshalJSON method whose JSON needs no guessing.
	wellKnown = []reflect.Type{timeType, bigIntType, rawType}
)

func (r *reflector) byType(t reflect.Type) (*jsonschema.Schema, error) {
	switch {
	case t == reflect.TypeFor[time.Duration]():
		return nil, r.errorf("a time.Duration would be read as nanoseconds; use a number with its unit in its name")
	case t == reflect.TypeFor[url.URL]():
		return nil, r.errorf("encoding/json cannot read a url.URL; use a string")
	case t == timeType:
		return &jsonschema.Schema{Type: "string", Format: "date-time"}, nil
	case t == bigIntType:
		return &jsonschema.Schema{Type: "integer"}, nil
	case t == numberType:
		return &jsonschema.Schema{Type: "number"}, nil
	case t == rawType:
		return &jsonschema.Schema{}, nil
	case reads[encoding.TextUnmarshaler](t):
		return &jsonschema.Schema{Type: "string"}, nil
	case t.Kind() == reflect.Interface && t.NumMethod() == 0:
		r.holdsAny = true
		return &jsonschema.Schema{}, nil
	case t.Kind() == reflect.Struct:
		return r.object(t)
	case t.Kind() == reflect.Map:
		return r.dictionary(t)
	case t.Kind() == reflect.Slice && t.Elem() == reflect.TypeFor[byte]():
		return &jsonschema.Schema{Type: "string", ContentEncoding: "base64"}, nil
	case t.Kind() == reflect.Slice || t.Kind() == reflect.Array:
		return r.list(t)
	case kindType(t) != "":
		return &jsonschema.Schema{Type: kindType(t)}, nil
	}
	return nil, r.errorf(`encoding/json cannot read the type %s; use another, or leave the field out with json:"-"`, t)
}

func (r *reflector) list(t reflect.Type) (*jsonschema.Schema, error) {
	items, err := r.describe(t.Elem())
	s := &jsonschema.Schema{Type: "array", Items: items}
	if t.Kind() == reflect.Array {
		s.MinItems, s.MaxItems = new(uint64(t.Len())), new(uint64(t.Len()))
	}
	return s, err
}

func (r *reflector) dictionary(t reflect.Type) (*jsonschema.Schema, error) {
	values, err := r.describe(t.Elem())
	if err != nil {
		return nil, err
	}
	s := &jsonschema.Schema{Type: "object"}
	switch key := t.Key(); {
	case key.Kind() == reflect.String || reads[encoding.TextUnmarshaler](key):
		if t.Elem().Kind() != reflect.Interface {
			s.AdditionalProperties = values
		}
	case kindType(key) == "integer":
		s.PatternProperties = map[string]*jsonschema.Schema{"^" + naturalPattern(key) + "$": values}
		s.AdditionalProperties = jsonschema.FalseSchema
	default:
		return nil, r.errorf("encoding/json cannot read a map whose keys are of type %s; use strings", key)
	}
	return s, nil
}

func (r *reflector) here() string { return strings.Join(r.path, ".") }

func (r *reflector) errorf(format string, args ...any) error {
	return atField(r.here(), fmt.Errorf(format, args...))
}

func atField(path string, err error) error {
	if path == "" {
		return err
	}
	return fmt.Errorf("field %s: %w", path, err)
}

func definitionName(index int) string { return "T" + strconv.Itoa(index+1) }

const definitionsPrefix = "#/$defs/"

func (r *reflector) reference(t reflect.Type) *jsonschema.Schema {
	if !slices.Contains(r.recursive, t) {
		r.recursive = append(r.recursive, t)
	}
	return &jsonschema.Schema{Ref: definitionsPrefix + definitionName(slices.Index(r.recursive, t))}
}

// resolved returns the definition that s refers to, or else s.
func (r *reflector) resolved(s *jsonschema.Schema) *jsonschema.Schema {
	if definition := r.definitions[strings.TrimPrefix(s.Ref, definitionsPrefix)]; definition != nil {
		return definition
	}
	return s
}
