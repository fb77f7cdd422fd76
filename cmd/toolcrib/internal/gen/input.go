package gen

import (
	"fmt"
	"go/types"
	"slices"
	"strings"
)

// An undefinedError marks a field whose type does not compile.
type undefinedError struct{ field *types.Var }

func (e *undefinedError) Error() string { return "its type does not compile" }

// unusable says why a model cannot give a value of type t, if that is so. seen holds the types on the way to t.
func (g *generator) unusable(t types.Type, at site, seen map[types.Type]bool) error {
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
		return g.unusableStruct(t, at, seen)
	case formMap:
		if !hasJSONKeys(t.Underlying().(*types.Map), "UnmarshalText") {
			return fmt.Errorf("JSON has no form for the keys of %s", display(t))
		}
	case formArray:
		if f := formOf(elementOf(t)); f != formAsIs && f != formAny {
			return fmt.Errorf("%s is an array of values that need converting; use a slice", display(t))
		}
	case formPointer, formSlice, formOptional:
	default:
		return nil
	}
	return g.unusable(elementOf(t), at.inside(t), seen)
}

// hasJSONKeys reports whether a map's keys are strings or integers, or have the method that converts them.
func hasJSONKeys(m *types.Map, method string) bool {
	basic, ok := m.Key().Underlying().(*types.Basic)
	return ok && basic.Info()&(types.IsString|types.IsInteger) != 0 || hasMethod(m.Key(), method)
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

// inputFor returns the input for t, which must be usable, and adds to the file what it needs.
func (g *generator) inputFor(t types.Type, at site) input {
	switch formOf(t) {
	case formAny:
		if integer := at.integerType(); integer != "" {
			return input{goType: "any", conversion: g.helper("Whole") + "[" + integer + "](%s)"}
		}
	case formScalar:
		return input{goType: g.spell(t.Underlying()), conversion: g.spell(t) + "(%s)"}
	case formDuration:
		return input{goType: g.helper("Duration"), conversion: g.spell(t) + "(%s)"}
	case formURL:
		return input{goType: g.helper("URL"), conversion: g.spell(t) + "(%s)"}
	case formTime:
		if t.Underlying().(*types.Struct).NumFields() > 1 {
			return input{goType: g.use("time", "time") + ".Time", conversion: g.spell(t) + "(%s)"}
		}
		return input{goType: g.use("time", "time") + ".Time", conversion: g.spell(t) + "{Time: %s}"}
	case formStruct:
		name := g.structFor(t, at).Name
		return input{goType: name, conversion: "%s.value()", converter: name + ".value"}
	case formOptional:
		return g.optionalInput(t)
	case formPointer:
		return g.container(t, "*", "Pointer", at)
	case formSlice:
		return g.container(t, "[]", "Slice", at)
	case formMap:
		return g.container(t, "map["+g.spell(t.Underlying().(*types.Map).Key())+"]", "Map", at)
	case formArray:
		if hasMethod(t, "UnmarshalJSON") {
			return input{goType: g.spell(t.Underlying()), conversion: g.spell(t) + "(%s)"}
		}
	}
	return input{goType: g.spell(t)}
}

// optionalInput returns the input for a type that has a constructor. It is a pointer, so that a zero differs from no value.
func (g *generator) optionalInput(t types.Type) input {
	constructor, inner := constructorOf(t), g.inputFor(elementOf(t), site{})
	value := inner.convert("v")
	if isPointer(constructor.Signature().Params().At(0).Type()) {
		value = "new(" + value + ")"
	}
	made := g.spellFunction(constructor) + "(" + value + ")"
	if isPointer(constructor.Signature().Results().At(0).Type()) {
		made = "*" + made
	}
	converter := fmt.Sprintf("func(v %s) %s { return %s }", inner.goType, g.spell(t), made)
	return input{goType: "*" + inner.goType, conversion: g.helper("Optional") + "(%s, " + converter + ")"}
}

// container returns the input for a pointer, slice or map. prefix is how its type is written before its element's.
func (g *generator) container(t types.Type, prefix, helper string, at site) input {
	if holdsItself(t) {
		return input{goType: g.spell(t)}
	}
	element := elementOf(t)
	inner := g.inputFor(element, at.inside(t))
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
	return input{goType: prefix + inner.goType, conversion: g.helper(helper) + "(%s, " + converter + ")"}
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
