package gen

import (
	"cmp"
	"errors"
	"fmt"
	"go/types"
	"slices"
	"strconv"
)

// A parameter is one of a function's, with the part that it plays in the tool.
type parameter struct {
	property
	isContext, variadic bool
	// unusable says that it is a list of options, which the model cannot give.
	unusable bool
	// filled says that the function leaves its answer there, and onlyFilled that it is there for nothing else.
	filled, onlyFilled bool
}

// parameters reads a function's parameters. hasAnswer says that it returns something to show.
func (g *generator) parameters(function *types.Func, hasAnswer bool) ([]parameter, error) {
	var all []parameter
	signature := function.Signature()
	for i, v := range slices.Collect(signature.Params().Variables()) {
		p := parameter{property: property{Var: v}, isContext: is(v.Type(), "context.Context"), variadic: signature.Variadic() && i == signature.Params().Len()-1}
		if !p.isContext {
			p.usage = g.source.usageOf(function, i)
			if err := g.noteFilled(&p, hasAnswer); err != nil {
				return nil, err
			}
			if hasAnswer = hasAnswer || p.filled; p.onlyFilled {
				all = append(all, p)
				continue
			}
			err := g.unusable(v.Type(), p.site(), map[types.Type]bool{})
			if _, broken := errors.AsType[*undefinedError](err); broken || err != nil && !p.variadic {
				return nil, fmt.Errorf("parameter %s: %w", cmp.Or(v.Name(), strconv.Itoa(i+1)), err)
			}
			if p.unusable = err != nil; p.unusable {
				return append(all, p), uselessWithout(function, elementOf(v.Type()), given(all))
			}
			p.optional = p.variadic || g.isOptionalParameter(v, p.site())
		}
		all = append(all, p)
	}
	return all, nil
}

// given returns the parameters that the model gives.
func given(all []parameter) []parameter {
	return slices.DeleteFunc(slices.Clone(all), func(p parameter) bool { return p.isContext || p.unusable || p.onlyFilled })
}

// writeArguments gives t its input type, and returns the arguments of its call.
func (g *generator) writeArguments(t *tool, parameters []parameter) []string {
	offered := given(parameters)
	soleStruct := len(offered) == 1 && formOf(pointee(offered[0].Type())) == formStruct
	for _, p := range offered {
		g.noteWholeRecords(p.Type(), p.site(), recordDepth)
	}
	t.In = "struct{}"
	var arguments []string
	properties, fields := scope{}, scope{}
	for _, p := range parameters {
		switch {
		case p.isContext:
			t.UsesContext, arguments = true, append(arguments, "ctx")
		case p.unusable:
			if maker := contextOption(elementOf(p.Type())); maker != nil && !t.UsesContext {
				t.UsesContext, arguments = true, append(arguments, g.spellFunction(maker)+"(ctx)")
			}
		case p.onlyFilled:
			arguments = append(arguments, "new("+g.spell(pointee(p.Type()))+")")
		case soleStruct: // its fields are the tool's properties
			in := g.neverNil(p)
			t.In, arguments = in.goType, append(arguments, in.convert("in"))
		default:
			p.name = properties.claim(propertyName(p.Var))
			in := g.inputFor(p.Type(), p.site())
			if p.optional && formOf(pointee(p.Type())) == formStruct && p.usage.showsRequired() { // the function takes no nil
				in = g.neverNil(p)
			}
			field := structField{Name: fields.claim(exportedName(p.name)), Type: in.goType, Tag: g.tag(p.property)}
			t.In, t.Arguments = g.own("arguments"), append(t.Arguments, field)
			argument := in.convert("in." + field.Name)
			if p.variadic {
				argument += "..."
			}
			arguments = append(arguments, argument)
		}
		if last := len(arguments) - 1; p.filled {
			t.Body, t.filled, arguments[last] = "result := "+arguments[last]+"\n", p.Var, "result"
		}
	}
	return arguments
}

// neverNil returns the input for a struct, or for a pointer to one that is empty if the model leaves it out.
func (g *generator) neverNil(p parameter) input {
	in := g.inputFor(pointee(p.Type()), p.site())
	if isPointer(p.Type()) {
		in.conversion = "new(" + in.conversion + ")"
	}
	return in
}

// propertyName returns the name of a parameter or result. One without a name is called after its type.
func propertyName(v *types.Var) string {
	if v.Name() != "" && v.Name() != "_" {
		return v.Name()
	}
	t, plural := pointee(v.Type()), ""
	if slice, ok := t.(*types.Slice); ok {
		t, plural = pointee(slice.Elem()), "s"
	}
	if name := nameOf(t); name != nil {
		return unexportedName(name.Name()) + plural
	}
	return "value" + plural
}
