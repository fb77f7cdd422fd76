package gen

import (
	"errors"
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/lazy"
)

// An inputStruct stands in for one of the source's structs. Its tags hold what
// reflection cannot see in the original: comments, constants and optional fields.
type inputStruct struct {
	original types.Type
	finished bool

	Name     string
	Original string
	Named    bool // Original is a name, not a struct literal
	Fields   []structField
	// Copies are the statements that fill a variable out of the original type from in.
	Copies []string
}

type structField struct{ Name, Type, Tag string }

// A structKey is all that decides how a struct is offered, where the function's code tells nothing about it.
type structKey struct {
	goType, only string
	options      bool
}

// keyOf returns the key of a struct at a site. It is not ok if the site has more to it.
func (g *generator) keyOf(t types.Type, at site) (key structKey, ok bool) {
	return structKey{t.String(), fmt.Sprint(g.only), at.options || isOptions("", t)}, at.usage == nil || len(at.usage.fields) == 0 && !at.usage.stored
}

// unusableField says why a model cannot give a field, if that is so.
func (g *generator) unusableField(p property, seen map[types.Type]bool) error {
	if strings.Contains(p.Type().String(), "invalid type") {
		return &undefinedError{p.Var}
	}
	if p.fault != nil {
		return p.fault
	}
	return g.unusable(p.Type(), p.site(), seen)
}

// unusableStruct says why a model cannot give a struct: a field that matters is out of its reach, or every field is.
func (g *generator) unusableStruct(t types.Type, at site, seen map[types.Type]bool) (verdict error) {
	if key, ok := g.keyOf(t, at); ok {
		if verdict, known := g.verdicts[key]; known {
			return verdict
		}
		defer func() { g.verdicts[key] = verdict }()
	}
	properties := g.properties(t, at)
	usable := isEmptyMessage(t) || len(properties) == 0 && hasExportedField(t) && isNamedLike(requestName(), "", t)
	for _, p := range properties {
		err := g.unusableField(p, seen)
		// An upload without its content would still report success.
		isContent := hasMethod(p.Type(), "Read") && !g.isMarkedOptional(p)
		if _, broken := errors.AsType[*undefinedError](err); broken || p.fault != nil || err != nil && (isContent || !p.optional && !p.mayGoWithout()) {
			return fmt.Errorf("field %s: %w", p.Name(), err)
		}
		usable = usable || err == nil
	}
	if !usable {
		return fmt.Errorf("%s has no field that a model can give", display(t))
	}
	return nil
}

var messageName = lazy.Regexp(`(^|_)(empty|input|request)$`)

// isEmptyMessage reports whether t is a struct that says nothing. Those of protobuf and of some
// clients have unexported fields all the same, but no method that could set one.
func isEmptyMessage(t types.Type) bool {
	fields, ok := t.Underlying().(*types.Struct)
	if !ok || fields.NumFields() == 0 {
		return ok
	}
	isSetter := func(method *types.Func) bool {
		return method.Signature().Params().Len() > 0 && !strings.Contains(method.Name(), "erialize") && !strings.HasPrefix(method.Name(), "XXX_")
	}
	return !hasExportedField(t) && (hasMethod(t, "ProtoReflect") || isNamedLike(messageName(), "", t)) && !slices.ContainsFunc(methodsOf(t), isSetter)
}

// structFor returns the stand-in for a struct, and adds it to the file the first time.
func (g *generator) structFor(t types.Type, at site) *inputStruct {
	key, general := g.keyOf(t, at)
	if general && g.standIns[key] != nil {
		return g.standIns[key]
	}
	s := &inputStruct{original: t, Original: g.spell(t), Named: nameOf(t) != nil}
	if general { // before its fields, which may lead back to it
		g.standIns[key] = g.addStruct(s)
	}
	fields := scope{}
	for _, p := range g.properties(t, at) {
		if err := g.unusableField(p, map[types.Type]bool{}); err != nil {
			g.omit(t, p, err)
			continue
		}
		in := g.inputFor(p.Type(), p.site())
		name := p.Name()
		if fields[name] && len(p.through) > 0 {
			name = exportedName(p.through[len(p.through)-1].Name()) + name
		}
		field := structField{Name: fields.claim(name), Type: in.goType, Tag: g.tag(p)}
		s.Fields = append(s.Fields, field)
		target := g.target(s, p)
		s.Copies = append(s.Copies, target+" = "+in.convert("in."+field.Name))
	}
	if isNullable(t) {
		s.Copies = append(s.Copies, "out."+validField+" = true")
	}
	if s.finished = true; general {
		return s
	}
	for _, other := range g.inputs {
		if other.finished && types.Identical(other.original, t) && slices.Equal(other.Fields, s.Fields) && slices.Equal(other.Copies, s.Copies) {
			return other
		}
	}
	return g.addStruct(s)
}

func (g *generator) addStruct(s *inputStruct) *inputStruct {
	name := "struct"
	if s.Named {
		name = unexportedName(nameOf(s.original).Name())
	}
	s.Name = g.names.claim(name + "Input")
	g.inputs = append(g.inputs, s)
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
