package openapi

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/portable"
)

// A renderer writes a graph of schemas as one JSON Schema.
type renderer struct {
	detail
	out   bytes.Buffer
	limit int
	// loose says that parts may be left out. The result must then allow all that
	// the whole schema does, so keywords that would turn a gap into a refusal go too.
	loose bool
	// cut says that a part was left out.
	cut bool
	// enclosing are the schemas that are being written, outermost first.
	enclosing []*schema
	// definitions are the schemas under $defs, and numbers gives their keys.
	// Without numbers, every schema is written in place.
	definitions []*schema
	numbers     map[*schema]int
}

func (r *renderer) write(s *schema, depth int) error {
	if err := s.load(); err != nil {
		return err
	}
	shared := s.name != "" || len(s.parents) > 0
	if r.numbers == nil || !shared || !s.hasParts() {
		return r.writeKeywords(s, depth)
	}
	number, defined := r.numbers[s]
	if !defined {
		number = len(r.definitions)
		r.numbers[s], r.definitions = number, append(r.definitions, s)
	}
	fmt.Fprintf(&r.out, `{"$ref":"#/$defs/%d"}`, number)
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

func (r *renderer) writeKeywords(s *schema, depth int) error {
	note, whole := r.leftOut(s, depth)
	r.out.WriteByte('{')
	r.writeDescription(s, depth, note)
	if whole && s.nullable && s.restrictsNull() {
		r.key("anyOf")
		r.out.WriteString(`[{"type":"null"},{`)
		defer r.out.WriteString("]}")
	}
	r.writeType(s)
	if whole {
		r.enclosing = append(r.enclosing, s)
		defer func() { r.enclosing = r.enclosing[:len(r.enclosing)-1] }()
		if err := r.writeProperties(s, depth); err != nil {
			return err
		}
		for _, k := range s.keywords {
			if err := r.writeKeyword(s, k, depth); err != nil {
				return err
			}
		}
	}
	r.out.WriteByte('}')
	if r.out.Len() > r.limit {
		return errTooLarge
	}
	return nil
}

// leftOut decides whether the parts of s are written. If not, it returns what to say instead.
func (r *renderer) leftOut(s *schema, depth int) (note string, whole bool) {
	switch {
	case r.numbers != nil || !s.hasParts():
		return "", true
	case slices.Contains(r.enclosing, s):
		note = textRecursive
	case depth >= r.depth && len(s.properties) > 0, len(r.enclosing) > 2*r.depth+2:
		note = textFieldsLeftOut
	default:
		return "", true
	}
	r.cut = true
	return note, false
}

func (r *renderer) writeDescription(s *schema, depth int, note string) {
	room := r.innerText
	if len(r.enclosing) <= 1 && depth <= 1 {
		room = r.topText
	}
	var text string
	if room > 0 {
		text = prose(s.description, room)
	}
	if text = strings.TrimSpace(text + " " + note); text != "" {
		r.member("description", plain.JSON(text))
	}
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

func (r *renderer) writeProperties(s *schema, depth int) error {
	properties, required, err := s.writable()
	if err == nil && len(properties) > 0 {
		err = r.writeSubschemas("properties", shapeMap, properties, depth+1)
	}
	if len(required) > 0 {
		r.member("required", plain.JSON(required))
	}
	return err
}

// exactOnly are the keywords whose meaning depends on their subschemas being whole.
var exactOnly = []string{"not", "if", "then", "else", "maxContains", "unevaluatedProperties", "unevaluatedItems"}

func (r *renderer) writeKeyword(s *schema, k keyword, depth int) error {
	switch {
	case r.loose && slices.Contains(exactOnly, k.name), k.name == "enum" && len(k.value) > r.enum:
	case r.loose && k.name == "oneOf":
		if _, taken := s.keyword("anyOf"); !taken {
			return r.writeSubschemas("anyOf", shapeList, k.subschemas, depth)
		}
	case k.subschemas != nil:
		return r.writeSubschemas(k.name, shapes[k.name], k.subschemas, depth)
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

func (r *renderer) writeSubschemas(name string, kind shape, subschemas []property, depth int) error {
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
		if err := r.write(sub.schema, depth); err != nil {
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
