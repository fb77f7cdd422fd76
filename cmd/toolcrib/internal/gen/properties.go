package gen

import (
	"go/types"
	"reflect"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/goschema"
)

// A site is what is known of the place where a type is used.
type site struct {
	// options says that it is, or points to, a struct of options.
	options bool
	// inMap says that it is the value of a map, which holds data in JSON's own types.
	inMap bool
	usage *usage
}

// inside returns the site of what a pointer, slice or map at this site holds.
func (at site) inside(container types.Type) site {
	return site{options: at.options && isPointer(container), inMap: at.inMap || formOf(container) == formMap, usage: at.usage}
}

// integerType returns the type that a whole number is given in an interface here, or "" if it stays a float64.
// That is the type that the function looks for, or else int, which is what a Go caller's literal would be.
func (at site) integerType() string {
	expects := func(kind types.BasicKind) bool {
		return at.usage != nil && slices.ContainsFunc(at.usage.asserted, func(t types.Type) bool { return types.Identical(t, types.Typ[kind]) })
	}
	switch {
	case expects(types.Int):
		return "int"
	case expects(types.Int64):
		return "int64"
	case expects(types.Float64) || at.inMap:
		return ""
	}
	return "int"
}

// A property is a parameter or struct field that the model may give.
type property struct {
	*types.Var
	name  string
	usage *usage
	// optional says that the model may leave it out, and demanded that the function is known to need it.
	optional, demanded bool

	// The rest is for fields.
	tag     reflect.StructTag
	tags    goschema.Tags
	nameTag string // the key of the tag that names it
	// through lists the embedded fields on the way to it.
	through   []*types.Var
	inOptions bool
	// unread says that the function surely never reads it.
	unread bool
	// fault says what is wrong with its tags.
	fault error
	// note is a description that a tag gives in another library's style.
	note string
}

func (p property) site() site { return site{options: isOptions(p.Name(), p.Type()), usage: p.usage} }

// nameTags are the tags that say what a field is called outside Go, the most telling first.
var nameTags = []string{"json", "url", "query", "form", "yaml"}

// properties lists the fields of a struct that are offered, with those of embedded structs in their place.
func (g *generator) properties(t types.Type, at site) []property {
	at.options = at.options || isOptions("", t)
	all := g.fields(t, at, nil, at.usage != nil && !at.usage.whole)
	anyMarked := slices.ContainsFunc(all, g.isMarkedRequired)
	mostOptional := 2*len(slices.DeleteFunc(slices.Clone(all), g.isMarkedOptional)) < len(all)
	var kept []property
	names := scope{}
	for _, p := range all {
		shadowed := slices.ContainsFunc(all, func(other property) bool { return other.name == p.name && len(other.through) < len(p.through) })
		if shadowed || p.Name() == validField && isNullable(t) {
			continue
		}
		if names[p.name] && len(p.through) > 0 { // another embedded struct has the name too
			p.name = snakeCase(p.through[len(p.through)-1].Name()) + "_" + p.name
		} else if names[p.name] {
			p.name = snakeCase(p.Name())
		}
		p.name = names.claim(p.name)
		p.optional = g.isOptionalField(p, anyMarked, mostOptional)
		p.demanded = !p.optional && (p.tags.Has("required") || g.isMarkedRequired(p) || p.usage.showsRequired())
		kept = append(kept, p)
	}
	return g.narrow(t, kept)
}

// fields lists every field that is not hidden. traced says that at.usage has all that the function reads of t.
func (g *generator) fields(t types.Type, at site, through []*types.Var, traced bool) []property {
	var all []property
	s := t.Underlying().(*types.Struct)
	for i := range s.NumFields() {
		p, hidden := readField(s.Field(i), reflect.StructTag(s.Tag(i)))
		p.through, p.inOptions, p.usage = through, at.options, at.usage.field(p.Name())
		p.unread = traced && p.usage == nil
		switch inner := pointee(p.Type()); {
		case hidden:
		case p.Embedded() && p.name == "" && formOf(inner) == formStruct:
			settable := !isPointer(p.Type()) || g.canSee(p.Var) && g.canSpell(inner)
			if settable && !slices.Contains(through, p.Var) {
				embedded := site{options: at.options || isOptions("", inner), usage: p.usage}
				all = append(all, g.fields(inner, embedded, append(slices.Clip(through), p.Var), p.unread || traced && !p.usage.whole)...)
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

// withoutBrackets turns ids[] into ids, and page[size] into page_size, since some providers refuse such names.
var withoutBrackets = strings.NewReplacer("[]", "", "[", "_", "]", "")

// readField reads a field's tags. The property has no name if they give none.
func readField(field *types.Var, tag reflect.StructTag) (p property, hidden bool) {
	p.Var, p.tag = field, tag
	p.tags, p.fault = goschema.ParseTags(tag)
	// The MCP SDK writes a description as the whole of the jsonschema tag.
	if text := tag.Get("jsonschema"); p.fault != nil && strings.Contains(text, " ") && !strings.Contains(text, "=") && !strings.HasPrefix(text, "required,") {
		p.note = text
		p.tags, p.fault = goschema.ParseTags(reflect.StructTag(strings.Replace(string(tag), "jsonschema:", "mcp:", 1)))
	}
	for _, key := range nameTags {
		value, tagged := tag.Lookup(key)
		if !tagged {
			continue
		}
		if value == "-" && key == "json" && slices.ContainsFunc(nameTags[1:4], func(key string) bool { return tag.Get(key) != "" }) {
			continue // it goes in the query, not in the body
		}
		name, _, _ := strings.Cut(value, ",")
		p.name, p.nameTag = strings.Trim(withoutBrackets.Replace(name), "*"), key // a star puts its fields in line
		return p, value == "-" || p.tags.Hidden
	}
	return p, p.tags.Hidden
}
