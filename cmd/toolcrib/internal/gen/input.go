package gen

import (
	"fmt"
	"go/types"
	"slices"
	"strings"
)

// A form is the way in which the model gives a value of some Go type.
type form int

const (
	formAsIs     form = iota // catalog.Func reads the type itself
	formScalar               // a number, string or boolean, converted to a type that has its own UnmarshalJSON
	formDuration             // text such as "90s"
	formURL                  // text
	formTime                 // a time.Time, put in a struct that only wraps one
	formStruct               // a generated struct that has the tags which the original lacks
	formPointer
	formSlice
	formArray
	formMap
	formNone // there is no way
)

func formOf(t types.Type) form {
	switch {
	case is(t, "time.Duration"):
		return formDuration
	case is(t, "net/url.URL"):
		return formURL
	case isPointer(t):
		return formPointer
	case wrapsTime(t):
		return formTime
	case isMachinery(t) || isContext(t):
		return formNone
	case is(t, "encoding/json.RawMessage"), !types.IsInterface(t) && (hasMethod(t, "UnmarshalText") || describesItself(t)):
		return formAsIs
	}
	switch u := t.Underlying().(type) {
	case *types.Basic:
		if u.Info()&(types.IsBoolean|types.IsInteger|types.IsFloat|types.IsString) == 0 || u.Kind() == types.Uintptr {
			return formNone
		} else if hasMethod(t, "UnmarshalJSON") {
			return formScalar
		}
		return formAsIs
	case *types.Interface:
		if u.Empty() {
			return formAsIs
		}
	case *types.Struct:
		return formStruct
	case *types.Slice:
		return formSlice
	case *types.Array:
		return formArray
	case *types.Map:
		return formMap
	}
	return formNone
}

// isMachinery reports whether t is a struct such as http.Client, which has exported fields but is no data.
func isMachinery(t types.Type) bool {
	_, isStruct := t.Underlying().(*types.Struct)
	name := nameOf(t)
	return isStruct && name != nil && slices.Contains([]string{"net/http", "crypto/tls", "os", "os/exec", "sync"}, name.Pkg().Path())
}

// isContext reports whether t has the methods of a context, as those of web frameworks do.
func isContext(t types.Type) bool {
	return hasMethod(t, "Deadline") && hasMethod(t, "Done") && hasMethod(t, "Err") && hasMethod(t, "Value")
}

// wrapsTime reports whether t only embeds a time.Time. Which format its own UnmarshalJSON reads is unknown.
func wrapsTime(t types.Type) bool {
	s, ok := t.Underlying().(*types.Struct)
	return ok && s.NumFields() == 1 && s.Field(0).Embedded() && s.Field(0).Name() == "Time" && is(s.Field(0).Type(), "time.Time") && !describesItself(t)
}

// describesItself reports whether t has a method that catalog.Func takes its schema from.
func describesItself(t types.Type) bool {
	return hasMethod(t, "JSONSchema", "JSONSchemaAlias", "JSONSchemaExtend")
}

func elementOf(t types.Type) types.Type {
	return t.Underlying().(interface{ Elem() types.Type }).Elem()
}

// An undefinedError marks a field whose type does not compile.
type undefinedError struct{ field *types.Var }

func (e *undefinedError) Error() string { return "its type does not compile" }

// unusable says why a model cannot give a value of type t, if that is so. seen holds the types on the way to t.
func (g *generator) unusable(t types.Type, seen map[types.Type]bool) error {
	if seen[t] {
		return nil
	}
	seen[t] = true
	defer delete(seen, t)
	if !g.canSpell(t) {
		return fmt.Errorf("the generated file cannot name the type %s", display(t))
	}
	switch formOf(t) {
	case formNone:
		return fmt.Errorf("a model cannot give a value of type %s", display(t))
	case formStruct:
		return g.unusableStruct(t, seen)
	case formMap:
		key := t.Underlying().(*types.Map).Key()
		if basic, ok := key.Underlying().(*types.Basic); !hasMethod(key, "UnmarshalText") && (!ok || basic.Info()&(types.IsString|types.IsInteger) == 0) {
			return fmt.Errorf("JSON has no form for the keys of %s", display(t))
		}
	case formArray:
		if formOf(elementOf(t)) != formAsIs {
			return fmt.Errorf("%s is an array of values that need converting; use a slice", display(t))
		}
	case formPointer, formSlice:
	default:
		return nil
	}
	return g.unusable(elementOf(t), seen)
}

// An input is the Go type that the model's value is read into, and the way from there to the function's type.
type input struct {
	goType string
	// conversion is a format for the expression that converts, or "" if none is needed.
	conversion string
	// converter names a function that converts, if there is one.
	converter string
}

func (in input) convert(expression string) string {
	if in.conversion == "" {
		return expression
	}
	return strings.Replace(in.conversion, "%s", expression, 1)
}

// viaMethod returns the input for a generated type, whose method value converts it.
func viaMethod(name string) input {
	return input{goType: name, conversion: "%s.value()", converter: name + ".value"}
}

// inputFor returns the input for t, which must be usable, and adds to the file what it needs.
// options says that t is, or points to, a struct of options.
func (g *generator) inputFor(t types.Type, options bool) input {
	switch formOf(t) {
	case formScalar:
		return input{goType: g.spell(t.Underlying()), conversion: g.spell(t) + "(%s)"}
	case formDuration:
		return viaMethod(g.own("durationInput"))
	case formURL:
		return viaMethod(g.own("urlInput"))
	case formTime:
		return input{goType: g.use("time", "time") + ".Time", conversion: g.spell(t) + "{Time: %s}"}
	case formStruct:
		return viaMethod(g.structFor(t, options).Name)
	case formPointer:
		return g.container(t, "*", "convertPointer", options)
	case formSlice:
		return g.container(t, "[]", "convertSlice", false)
	case formMap:
		return g.container(t, "map["+g.spell(t.Underlying().(*types.Map).Key())+"]", "convertMap", false)
	case formArray:
		if hasMethod(t, "UnmarshalJSON") {
			return input{goType: g.spell(t.Underlying()), conversion: g.spell(t) + "(%s)"}
		}
	}
	return input{goType: g.spell(t)}
}

// container returns the input for a pointer, slice or map. prefix is how its type is written before its element's.
func (g *generator) container(t types.Type, prefix, helper string, options bool) input {
	if holdsItself(t) {
		return input{goType: g.spell(t)}
	}
	element := elementOf(t)
	inner := g.inputFor(element, options)
	if inner.conversion == "" {
		if !isPointer(t) && hasMethod(t, "UnmarshalJSON") { // what that reads is unknown, so go round it
			return input{goType: prefix + inner.goType, conversion: g.spell(t) + "(%s)"}
		}
		return input{goType: g.spell(t)}
	}
	converter := inner.converter
	if converter == "" {
		converter = fmt.Sprintf("func(v %s) %s { return %s }", inner.goType, g.spell(element), inner.convert("v"))
	}
	return input{goType: prefix + inner.goType, conversion: g.own(helper) + "(%s, " + converter + ")"}
}

// holdsItself reports whether t is a container such as "type Tree map[string]Tree", with nothing else inside.
func holdsItself(t types.Type) bool {
	var seen []types.Type
	for ; !slices.Contains(seen, t); t = elementOf(t) {
		if f := formOf(t); f != formPointer && f != formSlice && f != formMap {
			return false
		}
		seen = append(seen, t)
	}
	return true
}
