package gen

import (
	"cmp"
	"errors"
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/portable"
)

// A tool is one function of the generated file, which returns a catalog.Tool.
type tool struct {
	from *candidate
	// filled is the parameter in which the function leaves its answer, if there is one.
	filled *types.Var

	Func        string
	Name        string
	Description string
	Tags, Needs []string
	ReadOnly    bool
	Approval    bool
	// Receiver declares the value whose method is called, if there is one.
	Receiver string

	// In is the handler's input type. Arguments are its fields if it is declared on the spot.
	In        string
	Arguments []structField
	// Results are the fields of ResultsType, which is declared on the spot.
	ResultsType string
	Results     []structField

	// Returns is the struct that it answers with, or with a list of, if there is one.
	Returns string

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
	called := cmp.Or(c.twin, c.function)
	code := called
	if c.receiver != nil {
		code = g.source.implementation(called, c.service())
	}
	g.only = c.only
	parameters, outcome, err := g.inspect(c, code)
	if broken, ok := errors.AsType[*undefinedError](err); ok {
		return g.undefined(broken.field)
	} else if err != nil {
		_, expected := errors.AsType[expectedError](err)
		g.skipped = append(g.skipped, Note{c.String(), err.Error(), expected})
		return nil //nolint:nilerr // the other tools are still generated
	}
	t := &tool{from: c, Name: c.toolName(), Description: g.source.toolDescription(c, code), Tags: c.tags, ReadOnly: c.readOnly, Approval: c.approval}
	if i := slices.IndexFunc(g.tools, func(other *tool) bool { return other.Name == t.Name }); i >= 0 {
		return fmt.Errorf("%s and %s would both be named %s; give one a name= in its marker, or --skip it", g.tools[i].from, c, t.Name)
	}
	t.Func = g.names.claim(unexportedName(strings.ReplaceAll(c.String(), ".", "")) + "Tool")

	var callee string
	if c.receiver == nil {
		callee = g.spellFunction(called)
	} else {
		t.Receiver = g.own("service") + " " + g.spell(receiverType(c.receiver))
		callee = g.own("service") + c.path() + "." + called.Name()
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

// inspect decides whether c can be a tool. code is the function that will run. It adds nothing to the file.
func (g *generator) inspect(c *candidate, code *types.Func) ([]parameter, *outcome, error) {
	signature := code.Signature()
	switch name := c.toolName(); {
	case signature.TypeParams().Len() > 0 || c.receiver != nil && isGeneric(c.receiver):
		return nil, nil, errors.New("it has type parameters")
	case !g.canSee(c.function) || c.receiver != nil && !g.canSee(c.receiver):
		return nil, nil, errors.New("it is not exported, and the generated file is in another package")
	case c.swept && c.receiver != nil && slices.Contains(plumbing, c.function.Name()):
		return nil, nil, expectedError{errors.New("it serves one of Go's own interfaces; name it or mark it to expose it")}
	case c.swept && c.receiver != nil && !types.IsInterface(c.service()) && c.function.Pkg() != nameOf(c.service()).Pkg():
		return nil, nil, expectedError{fmt.Errorf("it comes from a field that is embedded from package %s; name it to expose it", c.function.Pkg().Name())}
	case c.swept && c.receiver != nil && g.source.isHousekeeping(code, c.service()):
		return nil, nil, errors.New("it is about the client itself, and seems to make no request; name it to expose it")
	case !portable.LegalName(name) || portable.ReservedName(name):
		return nil, nil, fmt.Errorf("its name %s is reserved, or is not 1 to 64 ASCII letters, digits and '_'; give it a name= in a marker", name)
	}
	outcome, resultErr := outcomeOf(signature)
	parameters, err := g.parameters(code, resultErr != nil || len(outcome.shown) > 0)
	return parameters, outcome, cmp.Or(err, resultErr)
}

func isGeneric(name *types.TypeName) bool {
	named, ok := types.Unalias(name.Type()).(*types.Named)
	return ok && named.TypeParams().Len() > named.TypeArgs().Len()
}
