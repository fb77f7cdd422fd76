package gen

import (
	"cmp"
	"errors"
	"fmt"
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/toolcrib/toolcrib/internal/portable"
)

// A tool is one function of the generated file, which returns a catalog.Tool.
type tool struct {
	from *candidate

	Func        string
	Name        string
	Description string
	Tags        []string
	ReadOnly    bool
	Approval    bool
	// Receiver declares the value whose method is called, if there is one.
	Receiver string

	// In is the handler's input type. Arguments are its fields if it is declared on the spot.
	In        string
	Arguments []structField
	// Out is the handler's result type. Results are the fields of ResultsType, which is declared on the spot.
	Out, ResultsType string
	Results          []structField

	UsesContext bool
	Body        string
}

// plumbing lists the methods that serve Go's own interfaces, which --all passes over.
var plumbing = []string{
	"String", "GoString", "Error", "Unwrap", "Close",
	"MarshalJSON", "UnmarshalJSON", "MarshalText", "UnmarshalText", "MarshalBinary", "UnmarshalBinary",
}

// addTool makes a tool of c, or notes why it cannot be one. It fails only if the user has something to correct.
func (g *generator) addTool(c *candidate) error {
	if strings.Contains(c.function.Signature().String(), "invalid type") {
		return g.undefined(c.function)
	}
	parameters, outcome, err := g.inspect(c)
	if broken, ok := errors.AsType[*undefinedError](err); ok {
		return g.undefined(broken.field)
	} else if err != nil {
		g.skipped = append(g.skipped, Note{c.String(), err.Error()})
		return nil //nolint:nilerr // the other tools are still generated
	}
	t := &tool{from: c, Name: c.toolName(), Description: g.source.toolDescription(c.function), Tags: c.tags, ReadOnly: c.readOnly, Approval: c.approval}
	if i := slices.IndexFunc(g.tools, func(other *tool) bool { return other.Name == t.Name }); i >= 0 {
		return fmt.Errorf("%s and %s would both be named %s; give one a name= in its marker, or --skip it", g.tools[i].from, c, t.Name)
	}
	t.Func = g.names.claim(unexportedName(strings.Replace(c.String(), ".", "", 1)) + "Tool")

	callee := c.function.Name()
	if c.receiver != nil {
		t.Receiver = g.own("service") + " " + g.spell(receiverType(c.receiver))
		callee = g.own("service") + "." + callee
	} else if pkg := g.qualifier(c.function.Pkg()); pkg != "" {
		callee = pkg + "." + callee
	}
	g.writeResults(t, outcome, callee+"("+strings.Join(g.writeArguments(t, parameters), ", ")+")")
	g.tools = append(g.tools, t)
	return nil
}

// undefined reports a declaration that does not compile. Leaving its tool out would hide the mistake.
func (g *generator) undefined(object types.Object) error {
	position := g.source.Fset.Position(object.Pos())
	for _, e := range g.source.TypeErrors {
		if at := g.source.Fset.Position(e.Pos); at.Filename == position.Filename && (at.Line == position.Line || strings.Contains(e.Msg, "could not import")) {
			return e
		}
	}
	return fmt.Errorf("%s: %s uses a type that does not compile", position, object.Name())
}

// inspect decides whether c can be a tool. It adds nothing to the file.
func (g *generator) inspect(c *candidate) ([]parameter, *outcome, error) {
	signature := c.function.Signature()
	switch name := c.toolName(); {
	case signature.TypeParams().Len() > 0 || c.receiver != nil && isGeneric(c.receiver):
		return nil, nil, errors.New("it has type parameters")
	case !g.canSee(c.function) || c.receiver != nil && !g.canSee(c.receiver):
		return nil, nil, errors.New("it is not exported, and the generated file is in another package")
	case c.swept && c.receiver != nil && slices.Contains(plumbing, c.function.Name()):
		return nil, nil, errors.New("it serves one of Go's own interfaces; name it or mark it to expose it")
	case c.swept && c.receiver != nil && !types.IsInterface(c.receiver.Type()) && c.function.Pkg() != nameOf(c.receiver.Type()).Pkg():
		return nil, nil, fmt.Errorf("it comes from a field that is embedded from package %s; name it to expose it", c.function.Pkg().Name())
	case !portable.LegalName(name) || portable.ReservedName(name):
		return nil, nil, fmt.Errorf("its name %s is reserved, or is not 1 to 64 ASCII letters, digits and '_'; give it a name= in a marker", name)
	}
	parameters, err := g.parameters(signature)
	if err != nil {
		return nil, nil, err
	}
	outcome, err := outcomeOf(signature)
	return parameters, outcome, err
}

func isGeneric(name *types.TypeName) bool {
	named, ok := types.Unalias(name.Type()).(*types.Named)
	return ok && named.TypeParams().Len() > named.TypeArgs().Len()
}

// A parameter is one of a function's, with the part that it plays in the tool.
type parameter struct {
	*types.Var
	isContext, variadic, optional bool
	// unusable says why the model cannot give this optional parameter.
	unusable error
}

// optionsName matches the names of the structs that callers expect to be able to leave empty.
var optionsName = regexp.MustCompile(`(^|_)(opts?|options?|filters?|params|config|settings|page|paging|pagination)$`)

func isOptions(name string, t types.Type) bool {
	if formOf(pointee(t)) != formStruct {
		return false
	}
	typeName := nameOf(pointee(t))
	return optionsName.MatchString(snakeCase(name)) || typeName != nil && optionsName.MatchString(snakeCase(typeName.Name()))
}

// mayBeNil reports whether t is a pointer only so that it can be nil. A pointer
// to a struct is usually the thing to act on, which few functions expect to be missing.
func mayBeNil(t types.Type) bool {
	_, toStruct := pointee(t).Underlying().(*types.Struct)
	return isPointer(t) && (!toStruct || is(pointee(t), "time.Time") || wrapsTime(pointee(t)))
}

func (g *generator) parameters(signature *types.Signature) ([]parameter, error) {
	var all []parameter
	for v := range signature.Params().Variables() {
		t := v.Type()
		p := parameter{Var: v, isContext: is(t, "context.Context"), variadic: signature.Variadic() && len(all) == signature.Params().Len()-1}
		p.optional = p.variadic || isOptions(v.Name(), t) || mayBeNil(t)
		if !p.isContext {
			p.unusable = g.unusable(t, map[types.Type]bool{})
		}
		if _, broken := errors.AsType[*undefinedError](p.unusable); broken || p.unusable != nil && !p.variadic {
			return nil, fmt.Errorf("parameter %s: %w", cmp.Or(v.Name(), strconv.Itoa(len(all)+1)), p.unusable)
		}
		all = append(all, p)
	}
	return all, nil
}

// writeArguments gives t its input type, and returns the arguments of its call.
func (g *generator) writeArguments(t *tool, parameters []parameter) []string {
	given := slices.DeleteFunc(slices.Clone(parameters), func(p parameter) bool { return p.isContext || p.unusable != nil })
	soleStruct := len(given) == 1 && formOf(pointee(given[0].Type())) == formStruct
	t.In = "struct{}"
	var arguments []string
	properties, fields := scope{}, scope{}
	for _, p := range parameters {
		switch {
		case p.isContext:
			t.UsesContext, arguments = true, append(arguments, "ctx")
		case p.unusable != nil:
			g.omit("the last parameter of "+t.from.String(), p.unusable)
		case soleStruct: // its fields are the tool's properties
			in := g.inputFor(pointee(p.Type()), isOptions(p.Name(), p.Type()))
			t.In = in.goType
			if isPointer(p.Type()) {
				arguments = append(arguments, "new("+in.convert("in")+")")
			} else {
				arguments = append(arguments, in.convert("in"))
			}
		default:
			name := properties.claim(propertyName(p.Var))
			in := g.inputFor(p.Type(), isOptions(p.Name(), p.Type()))
			field := structField{Name: fields.claim(exportedName(name)), Type: in.goType}
			field.Tag = g.tag(property{Var: p.Var, name: name, optional: p.optional})
			t.In, t.Arguments = g.own("arguments"), append(t.Arguments, field)
			argument := in.convert("in." + field.Name)
			if p.variadic {
				argument += "..."
			}
			arguments = append(arguments, argument)
		}
	}
	return arguments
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
