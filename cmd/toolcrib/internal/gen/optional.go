package gen

import (
	"go/types"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/lazy"
)

// A value that the model leaves out arrives as zero. If the function takes that for a real value, an
// update runs with ID 0. So a field or parameter is required unless something shows that it is not.

var (
	// optionsName matches the names of the structs whose fields a caller may leave empty. Params is not
	// among them: it is also what sqlc calls the arguments of a statement.
	optionsName = lazy.Regexp(`(^|_)(opts?|options?|filters?|paging|pagination)$`)
	// requestName matches the names of the structs that exist to hold a call's arguments.
	requestName = lazy.Regexp(`(^|_)(opts?|options?|filters?|paging|pagination|page|params|parameters|args|config|settings|input|request|req)$`)

	// saysRequired matches a comment that asks for a field outright, and not only "if" or "when" something holds.
	saysRequired = lazy.Regexp(`(?i)(^|[.;] |[(\[+])required([.:)\]]|$)|(^|[.;] |(?-i:\bThis ))(the )?\w+ is (required|a required field)(\.|$)`)
	saysOptional = lazy.Regexp(`(?i)(^|[.;,] |[(\[+]|\bis )optional\b|\bdefaults? (to|is|value)\b|\bdefault:|\bmeans default\b|` +
		`\bif (empty|unset|omitted|zero|nil|not (set|given|specified|provided))\b`)
)

// isNamedLike reports whether t is a struct, or a pointer to one, and its name or that of its variable matches.
func isNamedLike(pattern *regexp.Regexp, name string, t types.Type) bool {
	typeName := nameOf(pointee(t))
	return formOf(pointee(t)) == formStruct && (pattern.MatchString(snakeCase(name)) || typeName != nil && pattern.MatchString(snakeCase(typeName.Name())))
}

func isOptions(name string, t types.Type) bool { return isNamedLike(optionsName(), name, t) }

// mayBeNil reports whether t is a pointer only so that it can be nil. A pointer
// to a struct is usually the thing to act on, which few functions expect to be missing.
func mayBeNil(t types.Type) bool {
	_, toStruct := pointee(t).Underlying().(*types.Struct)
	return isPointer(t) && (!toStruct || is(pointee(t), "time.Time") || formOf(pointee(t)) == formTime)
}

// isOptionalParameter decides for a parameter that is not variadic.
func (g *generator) isOptionalParameter(v *types.Var, at site) bool {
	t := v.Type()
	if formOf(pointee(t)) != formStruct {
		return mayBeUnset(t) || mayBeNil(t) && !at.usage.showsRequired()
	}
	return isPointer(t) && at.usage.zeroHandled && !at.usage.demanded || isNamedLike(requestName(), v.Name(), t) && g.requiresNothing(pointee(t), at)
}

func (g *generator) requiresNothing(t types.Type, at site) bool {
	return !slices.ContainsFunc(g.properties(t, at), func(p property) bool { return !p.optional && !p.mayGoWithout() })
}

// isOptionalField weighs what is known of a field, the strongest evidence first.
// othersMarked says that a field beside it is marked as required, and amongOptional that most are marked as optional.
func (g *generator) isOptionalField(p property, othersMarked, amongOptional bool) bool {
	t := p.Type()
	_, inJSON := p.tag.Lookup("json")
	switch {
	case p.tags.Has("required") || p.tags.Has("optional"):
		return p.tags.Optional
	case g.isMarkedRequired(p) || p.usage.showsRequired():
		return false
	case g.isMarkedOptional(p) || isPointer(t) || mayBeUnset(t):
		return true
	case p.inOptions && slices.ContainsFunc(p.through, func(embedded *types.Var) bool { return isPointer(embedded.Type()) }):
		return true
	case isNullable(t): // leaving it out would write NULL, so the model must say null
		return false
	case othersMarked:
		return true
	case p.nameTag != "" && p.nameTag != "json" && p.nameTag != "yaml" && isContainer(t): // an empty one adds nothing to a query or form
		return true
	case inJSON: // A list that is left out goes as null. An empty one, which a model would have to make up, clears what is there.
		return isContainer(t) && (p.inOptions || amongOptional)
	case p.inOptions:
		return p.Name() != "ID" || isContainer(t)
	}
	return isOptions(p.Name(), t) && g.requiresNothing(t, p.site()) || g.source.description(p.Var) != "" && g.source.marksRequired(p.Pkg())
}

// isMarkedOptional reports whether the field's tags, its comment or the code say that it may be left out.
func (g *generator) isMarkedOptional(p property) bool {
	return p.tags.Optional || p.tags.Has("default") || strings.Contains(p.tag.Get(p.nameTag), ",omitempty") ||
		saysOptional().MatchString(g.source.description(p.Var)) || p.usage.showsOptional()
}

// isMarkedRequired reads a field's comment, and the tags of validators.
func (g *generator) isMarkedRequired(p property) bool {
	return hasRule(p.tag, "validate") || hasRule(p.tag, "binding") || saysRequired().MatchString(g.source.description(p.Var))
}

func hasRule(tag reflect.StructTag, key string) bool {
	rules, _, _ := strings.Cut(tag.Get(key), "dive") // what follows is about its elements
	return slices.Contains(strings.Split(rules, ","), "required")
}

// minMarkedFields is how many fields must be called required before that counts as a package's custom.
const minMarkedFields = 10

// marksRequired reports whether a package says in its comments which fields are required, so that the others are not.
func (c *comments) marksRequired(pkg *types.Package) bool {
	marked, known := c.markedFields[pkg]
	if !known {
		for _, name := range pkg.Scope().Names() {
			if fields, ok := pkg.Scope().Lookup(name).Type().Underlying().(*types.Struct); ok {
				for field := range fields.Fields() {
					if text := c.doc(field).Text(); strings.Contains(text, "equired") && saysRequired().MatchString(c.description(field)) {
						marked++
					}
				}
			}
		}
		c.markedFields[pkg] = marked
	}
	return marked >= minMarkedFields
}

// mayGoWithout reports whether p is machinery that nothing demands, such as a callback, which Go callers leave at zero too.
func (p property) mayGoWithout() bool {
	_, inJSON := p.tag.Lookup("json")
	return !p.demanded && !inJSON && (formOf(leafOf(p.Type())) == formNone || isOptions(p.Name(), p.Type()) && !hasExportedField(p.Type()))
}

func hasExportedField(t types.Type) bool {
	return slices.ContainsFunc(slices.Collect(pointee(t).Underlying().(*types.Struct).Fields()), (*types.Var).Exported)
}
