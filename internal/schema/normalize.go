package schema

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"github.com/toolcrib/toolcrib/internal/plain"
)

// A normalizer rewrites a schema of any draft as compact 2020-12, keeping its
// key order. It drops malformed annotations, but never a constraint.
type normalizer struct {
	out strings.Builder
	// intricate is set by keywords that only compiling can check.
	intricate bool
	schemas   int      // written so far
	patterns  []string // met so far
}

// member is one key of a JSON object.
type member struct {
	key   string
	value gjson.Result
}

type object []member

func members(v gjson.Result) object {
	var o object
	if v.IsObject() {
		o = make(object, 0, 4)
		for k, value := range v.ForEach {
			o = append(o, member{k.Str, value})
		}
	}
	return o
}

func (o object) get(key string) gjson.Result {
	for _, m := range o {
		if m.key == key {
			return m.value
		}
	}
	return gjson.Result{}
}

func (o object) without(key string) object {
	return slices.DeleteFunc(o, func(m member) bool { return m.key == key })
}

func (o object) with(key, raw string) object {
	value := gjson.Parse(raw)
	for i := range o {
		if o[i].key == key {
			o[i].value = value
			return o
		}
	}
	return append(o, member{key, value})
}

// schema writes the schema v.
func (n *normalizer) schema(v gjson.Result, root bool) error {
	switch n.schemas++; {
	case n.schemas > MaxSubschemas:
		return fmt.Errorf("more properties and subschemas than the limit of %d", MaxSubschemas)
	case v.Type == gjson.False:
		n.out.WriteString("false")
		return nil
	case v.Type == gjson.String: // {"city": "string"}
		v = gjson.Parse(`{"type":` + v.Raw + `}`)
	case v.Type == gjson.True || v.Type == gjson.Null: // several servers only read objects
	case !v.IsObject():
		return fmt.Errorf("%s is not a schema", plain.Short(v.Raw, 40))
	}
	o, err := modernize(members(v), root)
	if err != nil {
		return err
	}
	n.out.WriteByte('{')
	first := true
	for _, m := range o {
		if dropped(m) {
			continue
		}
		n.key(m.key, first)
		first = false
		if err := n.keyword(m); err != nil {
			return fmt.Errorf("%s: %w", plain.Short(m.key, 40), err)
		}
	}
	n.out.WriteByte('}')
	return nil
}

func (n *normalizer) key(key string, first bool) {
	if !first {
		n.out.WriteByte(',')
	}
	if strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' }) {
		n.out.WriteString(plain.JSON(key))
	} else {
		n.out.WriteByte('"')
		n.out.WriteString(key)
		n.out.WriteByte('"')
	}
	n.out.WriteByte(':')
}

// dropped reports whether a keyword says nothing, or is a malformed annotation.
func dropped(m member) bool {
	switch m.key {
	case "$schema", "$vocabulary":
		return true
	case "const", "default":
		return false
	case "title", "description", "format", "$comment", "contentEncoding", "contentMediaType":
		return m.value.Type != gjson.String
	case "deprecated", "readOnly", "writeOnly":
		return !m.value.IsBool()
	case "examples":
		return !m.value.IsArray()
	case "prefixItems":
		return len(m.value.Array()) == 0
	}
	return m.value.Type == gjson.Null
}

// keyword writes the value of one keyword.
func (n *normalizer) keyword(m member) error {
	v := m.value
	switch m.key {
	case "properties", "$defs", "definitions", "dependentSchemas":
		return n.schemaMap(v)
	case "patternProperties":
		n.intricate = true
		for _, property := range members(v) {
			n.patterns = append(n.patterns, property.key)
		}
		return n.schemaMap(v)
	case "allOf", "anyOf", "oneOf":
		n.intricate = true
		return n.schemaList(v)
	case "prefixItems":
		return n.schemaList(v)
	case "additionalProperties", "unevaluatedProperties", "unevaluatedItems":
		if !v.IsBool() {
			return n.schema(v, false)
		}
	case "items", "contains", "propertyNames", "contentSchema":
		return n.schema(v, false)
	case "not", "if", "then", "else":
		n.intricate = true
		return n.schema(v, false)
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf":
		if v = number(v); v.Type != gjson.Number || m.key == "multipleOf" && v.Num <= 0 {
			return errors.New("must be a number")
		}
	case "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties", "minContains", "maxContains":
		if v = number(v); v.Type != gjson.Number || v.Num < 0 || v.Num != math.Trunc(v.Num) {
			return errors.New("must be a count")
		}
	case "enum":
		if !v.IsArray() {
			return errors.New("must be a list")
		}
	case "pattern":
		if v.Type != gjson.String {
			return errors.New("must be a string")
		}
		n.intricate, n.patterns = true, append(n.patterns, v.Str)
	case "uniqueItems", "dependencies", "dependentRequired":
		n.intricate = true
	default:
		n.intricate = n.intricate || strings.HasPrefix(m.key, "$")
	}
	if v.Type == gjson.JSON {
		n.out.Write(pretty.Ugly([]byte(v.Raw)))
	} else {
		n.out.WriteString(v.Raw)
	}
	return nil
}

// number reads a number that may be in quotes, and refuses one that no float holds.
func number(v gjson.Result) gjson.Result {
	if v.Type == gjson.String && gjson.Valid(v.Str) {
		v = gjson.Parse(v.Str)
	}
	if OutOfRange(v) {
		return gjson.Result{}
	}
	return v
}

func (n *normalizer) schemaMap(v gjson.Result) error {
	if !v.IsObject() && v.Raw != "[]" { // PHP writes an empty map as a list
		return errors.New("must be an object")
	}
	n.out.WriteByte('{')
	for i, m := range members(v) {
		n.key(m.key, i == 0)
		if err := n.schema(m.value, false); err != nil {
			return fmt.Errorf("%s: %w", plain.Short(m.key, 40), err)
		}
	}
	n.out.WriteByte('}')
	return nil
}

func (n *normalizer) schemaList(v gjson.Result) error {
	n.out.WriteByte('[')
	for i, item := range v.Array() {
		if i > 0 {
			n.out.WriteByte(',')
		}
		if err := n.schema(item, false); err != nil {
			return err
		}
	}
	n.out.WriteByte(']')
	return nil
}
