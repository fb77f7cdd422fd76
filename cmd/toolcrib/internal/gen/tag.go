package gen

import (
	"cmp"
	"fmt"
	"go/constant"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/toolcrib/toolcrib/internal/lazy"
)

// idName matches the names of IDs, such as pid or project_id.
var idName = lazy.Regexp(`^[a-z]?id$|_id$`)

// tag returns the struct tag for a property, as Go source. What the original's own tags say comes first.
func (g *generator) tag(p property) string {
	json := p.name
	if p.optional {
		json += ",omitempty"
	}
	leaf := leafOf(p.Type())
	basic, isBasic := pointee(p.Type()).Underlying().(*types.Basic)
	quoted := p.tags.Quoted && isBasic && basic.Info()&types.IsString == 0 && formOf(leaf) == formAsIs
	if quoted {
		json += ",string"
	}
	tags := append([]string{"json:" + strconv.Quote(json)}, p.tags.Described...)

	description := cmp.Or(p.note, g.source.description(p.Var))
	if formOf(leaf) == formDuration {
		description = addSentence(description, textDuration)
	}
	if isPointer(p.Type()) && !p.optional && p.usage != nil && p.usage.queried {
		tags = addKeywords(tags, "nullable")
	}
	if formOf(leaf) == formAny && idName().MatchString(snakeCase(p.name)) && formOf(p.Type()) == formAny && p.tags.Described == nil {
		tags = addKeywords(tags, "anyof_type=integer;string")
	}
	if isPlainNullable(leaf) && len(payloadOf(leaf)) == 1 {
		leaf = payloadOf(leaf)[0].Type()
	}
	if choices := g.choices(leaf); choices != nil && !p.tags.Has("enum") {
		tags = addKeywords(tags, enumKeywords(choices))
		if choices[0].Val().Kind() == constant.Int { // a number says nothing without its name
			description = addSentence(description, fmt.Sprintf(textChoices, legend(choices)))
		}
	}
	if description != "" && !p.tags.Has("description") {
		tags = append(tags, "jsonschema_description:"+strconv.Quote(strings.ReplaceAll(description, "`", "'")))
	}
	tag := strings.Join(tags, " ")
	if !strconv.CanBackquote(tag) {
		return strconv.Quote(tag)
	}
	return "`" + tag + "`"
}

func addSentence(text, sentence string) string {
	if text == "" {
		return sentence
	}
	return strings.TrimSuffix(text, ".") + ". " + sentence
}

// addKeywords adds to the jsonschema tag among tags, or adds that tag.
func addKeywords(tags []string, keywords string) []string {
	for i, tag := range tags {
		if quoted, ok := strings.CutPrefix(tag, "jsonschema:"); ok {
			earlier, _ := strconv.Unquote(quoted)
			tags[i] = "jsonschema:" + strconv.Quote(earlier+","+keywords)
			return tags
		}
	}
	return append(tags, "jsonschema:"+strconv.Quote(keywords))
}

// leafOf returns the type inside any pointers, slices, maps and optional values.
func leafOf(t types.Type) types.Type {
	for !holdsItself(t) && slices.Contains([]form{formPointer, formSlice, formArray, formMap, formOptional}, formOf(t)) {
		t = elementOf(t)
	}
	return t
}

// landmark matches the names of constants that mark a point in a range of values, such as MaxRetries.
var landmark = lazy.Regexp(`(^|_)(default|max|min)(_|$)`)

// choices returns the constants that list the values of t, in the order of their declaration, or nil if t is no enum.
func (g *generator) choices(t types.Type) []*types.Const {
	basic, ok := t.Underlying().(*types.Basic)
	name := nameOf(t)
	if !ok || name == nil || basic.Info()&(types.IsString|types.IsInteger) == 0 || describesItself(t) ||
		basic.Info()&types.IsInteger != 0 && hasMethod(t, "UnmarshalText") { // only running it would tell its words
		return nil
	}
	if strings.HasSuffix("_"+snakeCase(name.Name()), "_id") { // its constants are a few well-known ones among many
		return nil
	}
	var constants []*types.Const
	for _, id := range name.Pkg().Scope().Names() {
		if c, ok := name.Pkg().Scope().Lookup(id).(*types.Const); ok && types.Identical(c.Type(), t) {
			if g.source.isComputed(c) { // flags combine and units multiply, so other values are valid too
				return nil
			}
			constants = append(constants, c)
		}
	}
	if slices.ContainsFunc(constants, (*types.Const).Exported) { // the others are the package's own business
		constants = slices.DeleteFunc(constants, func(c *types.Const) bool { return !c.Exported() })
	}
	slices.SortFunc(constants, func(a, b *types.Const) int {
		at, other := g.source.Fset.Position(a.Pos()), g.source.Fset.Position(b.Pos())
		return cmp.Or(cmp.Compare(at.Filename, other.Filename), cmp.Compare(at.Offset, other.Offset))
	})
	var choices []*types.Const
	ordinary := 0
	for _, c := range constants {
		if !slices.ContainsFunc(choices, func(earlier *types.Const) bool { return earlier.Val().ExactString() == c.Val().ExactString() }) {
			choices = append(choices, c)
		}
		if !landmark().MatchString(snakeCase(c.Name())) {
			ordinary++
		}
	}
	if len(choices) < 2 || ordinary == 0 {
		return nil
	}
	return choices
}

func enumKeywords(choices []*types.Const) string {
	var keywords []string
	for _, c := range choices {
		value := c.Val().ExactString()
		if c.Val().Kind() == constant.String {
			value = strings.ReplaceAll(constant.StringVal(c.Val()), ",", `\,`)
		}
		keywords = append(keywords, "enum="+value)
	}
	return strings.Join(keywords, ",")
}

func legend(choices []*types.Const) string {
	var entries []string
	for _, c := range choices {
		entries = append(entries, c.Val().ExactString()+" ("+c.Name()+")")
	}
	return strings.Join(entries, ", ")
}
