package gen

import (
	"errors"
	"fmt"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/goschema"
)

// An inputStruct stands in for one of the source's structs. Its tags hold what
// reflection cannot see in the original: comments, constants and optional fields.
type inputStruct struct {
	original types.Type
	options  bool

	Name     string
	Original string
	Named    bool // Original is a name, not a struct literal
	Fields   []structField
	// Copies are the statements that fill a variable out of the original type from in.
	Copies []string
}

type structField struct{ Name, Type, Tag string }

// A property is a parameter or struct field that the model may give.
type property struct {
	*types.Var
	name     string
	optional bool
	tags     goschema.Tags
	// through lists the embedded fields on the way to a struct field.
	through []*types.Var
	// fault says what is wrong with its tags.
	fault error
	// note is a description that a tag gives in another library's style.
	note string
}

// nameTags are the tags that say what a field is called outside Go, the most telling first.
var nameTags = []string{"json", "url", "query", "form", "yaml"}

// properties lists the fields of a struct, with those of embedded structs in their place.
func (g *generator) properties(t types.Type, options bool) []property {
	all := g.fields(t, options, nil)
	var kept []property
	names := scope{}
	for _, p := range all {
		if slices.ContainsFunc(all, func(other property) bool { return other.name == p.name && len(other.through) < len(p.through) }) {
			continue // it is shadowed
		}
		if names[p.name] && len(p.through) > 0 { // another embedded struct has the name too
			p.name = snakeCase(p.through[len(p.through)-1].Name()) + "_" + p.name
		}
		p.name = names.claim(p.name)
		kept = append(kept, p)
	}
	return kept
}

func (g *generator) fields(t types.Type, options bool, through []*types.Var) []property {
	var all []property
	s := t.Underlying().(*types.Struct)
	for i := range s.NumFields() {
		p, hidden := readField(s.Field(i), reflect.StructTag(s.Tag(i)), options)
		p.through = through
		switch inner := pointee(p.Type()); {
		case hidden:
		case p.Embedded() && p.name == "" && formOf(inner) == formStruct:
			settable := !isPointer(p.Type()) || g.canSee(p.Var) && g.canSpell(inner)
			if settable && !slices.Contains(through, p.Var) {
				all = append(all, g.fields(inner, options || isOptions("", inner), append(slices.Clip(through), p.Var))...)
			}
		case p.Exported():
			if p.name == "" {
				p.name = p.Name()
			}
			all = append(all, p)
		}
	}
	return all
}

// readField reads a field's tags. The property has no name if they give none.
func readField(field *types.Var, tag reflect.StructTag, options bool) (p property, hidden bool) {
	p.Var = field
	p.tags, p.fault = goschema.ParseTags(tag)
	// The MCP SDK writes a description as the whole of the jsonschema tag.
	if text := tag.Get("jsonschema"); p.fault != nil && strings.Contains(text, " ") && !strings.Contains(text, "=") && !strings.HasPrefix(text, "required,") {
		p.note = text
		p.tags, p.fault = goschema.ParseTags(reflect.StructTag(strings.Replace(string(tag), "jsonschema:", "mcp:", 1)))
	}
	stated := p.tags.Has("required")
	p.optional = p.tags.Optional || !stated && isPointer(field.Type())
	for _, key := range nameTags {
		value, tagged := tag.Lookup(key)
		if !tagged {
			continue
		}
		if value == "-" && key == "json" && slices.ContainsFunc(nameTags[1:4], func(key string) bool { return tag.Get(key) != "" }) {
			continue // it goes in the query, not in the body
		}
		name, flags, _ := strings.Cut(value, ",")
		p.name = strings.TrimSuffix(name, "[]")
		p.optional = p.optional || !stated && key != "json" && (options || strings.Contains(flags, "omitempty"))
		return p, value == "-" || p.tags.Hidden
	}
	// With no tag to go by, what Go programmers readily leave at zero is optional.
	p.optional = p.optional || !stated && (options || oftenZero(field))
	return p, p.tags.Hidden
}

func oftenZero(field *types.Var) bool {
	switch t := field.Type().Underlying().(type) {
	case *types.Basic:
		return t.Kind() == types.Bool
	case *types.Struct:
		return isOptions(field.Name(), field.Type()) || isMachinery(field.Type())
	}
	return true
}

// unusableField says why a model cannot give a field, if that is so.
func (g *generator) unusableField(p property, seen map[types.Type]bool) error {
	if strings.Contains(p.Type().String(), "invalid type") {
		return &undefinedError{p.Var}
	}
	if p.fault != nil {
		return p.fault
	}
	return g.unusable(p.Type(), seen)
}

// unusableStruct says why a model cannot give a struct: a required field is out of its reach, or every field is.
func (g *generator) unusableStruct(t types.Type, seen map[types.Type]bool) error {
	if verdict, known := g.verdicts[t]; known {
		return verdict
	}
	usable := t.Underlying().(*types.Struct).NumFields() == 0
	for _, p := range g.properties(t, isOptions("", t)) {
		err := g.unusableField(p, seen)
		if _, broken := errors.AsType[*undefinedError](err); broken || p.fault != nil || err != nil && !p.optional {
			g.verdicts[t] = fmt.Errorf("field %s: %w", p.Name(), err)
			return g.verdicts[t]
		}
		usable = usable || err == nil
	}
	g.verdicts[t] = nil
	if !usable {
		g.verdicts[t] = fmt.Errorf("%s has no field that a model can give", display(t))
	}
	return g.verdicts[t]
}

// structFor returns the stand-in for a struct, and adds it to the file the first time.
func (g *generator) structFor(t types.Type, options bool) *inputStruct {
	options = options || isOptions("", t)
	for _, s := range g.inputs {
		if s.options == options && types.Identical(s.original, t) {
			return s
		}
	}
	name := "struct"
	if nameOf(t) != nil {
		name = unexportedName(nameOf(t).Name())
	}
	s := &inputStruct{original: t, options: options, Name: g.names.claim(name + "Input"), Original: g.spell(t), Named: nameOf(t) != nil}
	g.inputs = append(g.inputs, s) // before its fields, which may lead back to it
	fields := scope{}
	for _, p := range g.properties(t, options) {
		if err := g.unusableField(p, map[types.Type]bool{}); err != nil {
			g.omit(display(t)+"."+p.Name(), err)
			continue
		}
		in := g.inputFor(p.Type(), isOptions(p.Name(), p.Type()))
		name := p.Name()
		if fields[name] && len(p.through) > 0 {
			name = exportedName(p.through[len(p.through)-1].Name()) + name
		}
		field := structField{Name: fields.claim(name), Type: in.goType, Tag: g.tag(p)}
		s.Fields = append(s.Fields, field)
		target := g.target(s, p)
		s.Copies = append(s.Copies, target+" = "+in.convert("in."+field.Name))
	}
	return s
}

// target returns the expression for a field of the variable out. It first makes the embedded pointers on the way.
func (g *generator) target(s *inputStruct, p property) string {
	path := "out"
	for _, embedded := range p.through {
		if !g.canSee(embedded) { // its fields are promoted
			continue
		}
		path += "." + embedded.Name()
		if isPointer(embedded.Type()) {
			if allocation := path + " = new(" + g.spell(pointee(embedded.Type())) + ")"; !slices.Contains(s.Copies, allocation) {
				s.Copies = append(s.Copies, allocation)
			}
		}
	}
	return path + "." + p.Name()
}
