package openapi

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/portable"
	toolschema "github.com/toolcrib/toolcrib/internal/schema"
)

const (
	// maxInlineBytes is the most that a schema takes with every part written in its place.
	maxInlineBytes = 8 << 10
	// maxProseBytes bounds the description of an argument, and maxSharedProseBytes that of a
	// shared part, which each of a thousand tools may hold.
	maxProseBytes       = 4000
	maxSharedProseBytes = 300
)

var errTooLarge = fmt.Errorf("its schema is larger than the limit of %d KiB", toolschema.MaxBytes>>10)

// render returns the JSON Schema of an operation's arguments. Models read a schema best
// without references, so only a large or recursive one has its shared parts under $defs.
func render(root *schema) (text []byte, err error) {
	for _, r := range []*renderer{
		{limit: maxInlineBytes, prose: maxProseBytes},
		{limit: toolschema.MaxBytes, prose: maxProseBytes, numbers: map[*schema]int{}},
		{limit: toolschema.MaxBytes, numbers: map[*schema]int{}},
	} {
		err = r.writeRoot(root)
		text = r.out.Bytes()
		if root.doc.work += len(text); !errors.Is(err, errTooLarge) {
			break
		}
	}
	return text, err
}

// A renderer writes a graph of schemas as one JSON Schema.
type renderer struct {
	out bytes.Buffer
	// limit is the most bytes in all, and prose the most in a description.
	limit, prose int
	// definitions are the schemas under $defs, and numbers gives their keys.
	// Without numbers, every schema is written in place.
	definitions []*schema
	numbers     map[*schema]int
}

func (r *renderer) writeRoot(root *schema) error {
	err := r.writeKeywords(root)
	if err != nil || len(r.definitions) == 0 {
		return err
	}
	r.prose = min(r.prose, maxSharedProseBytes)
	r.out.Truncate(r.out.Len() - len("}"))
	r.out.WriteString(`,"$defs":{`)
	for i := 0; i < len(r.definitions) && err == nil; i++ { // The list grows on the way.
		r.key(strconv.Itoa(i))
		err = r.writeKeywords(r.definitions[i])
	}
	r.out.WriteString("}}")
	return err
}

func (r *renderer) write(s *schema) error {
	if err := s.load(); err != nil {
		return err
	}
	shared := s.ref != "" || len(s.parents) > 0
	if r.numbers == nil || !shared || !s.hasParts() {
		return r.writeKeywords(s)
	}
	r.out.WriteByte('{')
	if s.alias != nil {
		r.writeDescription(s)
	}
	for s.alias != nil {
		s = s.alias
	}
	number, defined := r.numbers[s]
	if !defined {
		number = len(r.definitions)
		r.numbers[s], r.definitions = number, append(r.definitions, s)
	}
	r.member("$ref", `"#/$defs/`+strconv.Itoa(number)+`"`)
	r.out.WriteByte('}')
	return nil
}

func (s *schema) hasParts() bool {
	return len(s.properties) > 0 || slices.ContainsFunc(s.keywords, func(k keyword) bool { return k.subschemas != nil })
}

// restrictsNull reports whether a keyword other than type and enum might refuse null.
func (s *schema) restrictsNull() bool {
	return slices.ContainsFunc(s.keywords, func(k keyword) bool {
		return shapes[k.name] == shapeList && k.name != "prefixItems" || k.name == "not" || k.name == "const"
	})
}

func (r *renderer) writeKeywords(s *schema) error {
	if r.out.Len() > r.limit { // This also ends a recursive schema that is written in place.
		return errTooLarge
	}
	r.out.WriteByte('{')
	r.writeDescription(s)
	if s.nullable && s.restrictsNull() {
		r.key("anyOf")
		r.out.WriteString(`[{"type":"null"},{`)
		defer r.out.WriteString("]}")
	}
	r.writeType(s)
	if err := r.writeProperties(s); err != nil {
		return err
	}
	for _, k := range s.keywords {
		if err := r.writeKeyword(s, k); err != nil {
			return err
		}
	}
	r.out.WriteByte('}')
	if r.out.Len() > r.limit {
		return errTooLarge
	}
	return nil
}

func (r *renderer) writeDescription(s *schema) {
	if r.prose == 0 || s.description == "" {
		return
	}
	if s.quotedWithin != r.prose {
		s.quoted, s.quotedWithin = plain.JSON(prose(s.description, r.prose)), r.prose
	}
	r.member("description", s.quoted)
}

func (r *renderer) writeType(s *schema) {
	types := s.types
	if s.nullable && types != nil && !s.restrictsNull() {
		types = union(types, []string{"null"})
	}
	if len(types) == 1 {
		r.member("type", quote(types[0]))
	} else if len(types) > 1 {
		r.member("type", plain.JSON(types))
	}
}

func (r *renderer) writeProperties(s *schema) error {
	properties, required, err := s.writable()
	if err == nil && len(properties) > 0 {
		err = r.writeSubschemas("properties", shapeMap, properties)
	}
	if len(required) > 0 {
		r.member("required", plain.JSON(required))
	}
	return err
}

func (r *renderer) writeKeyword(s *schema, k keyword) error {
	switch {
	case k.subschemas != nil:
		return r.writeSubschemas(k.name, shapes[k.name], k.subschemas)
	case k.name == "enum" && s.nullable && k.value != "[]" && !hasNull(k.value):
		r.member(k.name, strings.TrimSuffix(k.value, "]")+",null]")
	default:
		r.member(k.name, k.value)
	}
	return nil
}

func hasNull(list string) bool {
	return slices.ContainsFunc(gjson.Parse(list).Array(), func(item gjson.Result) bool { return item.Type == gjson.Null })
}

func (r *renderer) writeSubschemas(name string, kind shape, subschemas []property) error {
	r.key(name)
	switch kind {
	case shapeOne:
	case shapeList:
		r.out.WriteByte('[')
		defer r.out.WriteByte(']')
	case shapeMap:
		r.out.WriteByte('{')
		defer r.out.WriteByte('}')
	}
	for i, sub := range subschemas {
		if kind == shapeMap {
			r.key(sub.name)
		} else if i > 0 {
			r.out.WriteByte(',')
		}
		if err := r.write(sub.schema); err != nil {
			return err
		}
	}
	return nil
}

func (r *renderer) member(name, value string) {
	r.key(name)
	r.out.WriteString(value)
}

// key starts a member of the object that is open.
func (r *renderer) key(name string) {
	if !bytes.HasSuffix(r.out.Bytes(), []byte("{")) {
		r.out.WriteByte(',')
	}
	r.out.WriteString(quote(name))
	r.out.WriteByte(':')
}

// quote returns a name as a JSON string. Most names need no escaping, and a large
// document has millions to write.
func quote(name string) string {
	if portable.LegalID(name) {
		return `"` + name + `"`
	}
	return plain.JSON(name)
}
