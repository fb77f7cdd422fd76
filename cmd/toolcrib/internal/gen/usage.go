package gen

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/toolcrib/toolcrib/internal/lazy"
	"golang.org/x/tools/go/types/typeutil"
)

const (
	// maxFollowed bounds how deep calls are followed. Past it, a value counts as used whole.
	maxFollowed = 8
	// maxErrorMakers is how many calls are followed to learn that an expression is an error.
	maxErrorMakers = 3
	// maxTrails bounds the work on one parameter, which a type that holds itself could make very long.
	maxTrails = 10_000
)

// A usage is what a function's code does with a parameter, or with a field inside one.
// A slice or map shares one with its elements. A nil usage tells nothing.
type usage struct {
	goType types.Type
	fields map[string]*usage // those that the code names
	// whole says that the value goes where we cannot follow it, so any of its fields may be read.
	whole bool

	demanded     bool // the call fails if it is zero
	zeroHandled  bool // there is a branch for its being zero
	tested       bool // it is compared with zero
	always       bool // its value is used in every call
	dereferenced bool // it is looked into in every call
	queried      bool // it is an argument of an SQL statement
	stored       bool // all its fields are written to a database
	filled       bool // the code writes to it, for the caller to read
	read         bool // its value goes somewhere other than into a call that only fills it
	// asserted lists the types that a type switch or assertion expects.
	asserted []types.Type
}

// usageOf returns what function does with one of its parameters.
func (s *source) usageOf(function *types.Func, parameter int) *usage {
	v := function.Origin().Signature().Params().At(parameter)
	u := &usage{goType: function.Signature().Params().At(parameter).Type()}
	tracer{source: s, seen: map[trail]bool{}}.enter(function, v, u)
	return u
}

// field returns the usage of a field, or nil if the code does not name it.
func (u *usage) field(name string) *usage {
	if u == nil {
		return nil
	}
	inner := u.fields[name]
	if u.stored {
		inner = cmp.Or(inner, new(usage))
		inner.queried = true
	}
	if inner != nil && u.whole {
		inner.whole = true
	}
	return inner
}

func (u *usage) showsRequired() bool {
	return u != nil && (u.demanded || u.queried || isPointer(u.goType) && u.dereferenced && !u.tested)
}

func (u *usage) showsOptional() bool { return u != nil && (u.zeroHandled || u.tested && !u.always) }

// A tracer follows one parameter through a function and those that it is passed to.
type tracer struct {
	*source
	seen map[trail]bool

	code        *body
	depth       int
	conditional bool // whether code runs only in some calls
}

type trail struct {
	variable    types.Object
	usage       *usage
	conditional bool
}

// enter follows a parameter or receiver into its function.
func (t tracer) enter(function *types.Func, v *types.Var, u *usage) {
	t.depth++
	if t.code = t.body(function); t.code == nil || t.depth > maxFollowed {
		u.whole, u.read = true, true
		return
	}
	t.follow(v, u)
}

func (t tracer) follow(variable types.Object, u *usage) {
	if t.seen[trail{variable, u, t.conditional}] {
		return
	}
	t.seen[trail{variable, u, t.conditional}] = true
	for _, mention := range t.code.mentions[variable] {
		if !t.onlyComplains(mention) {
			t.use(mention, u)
		}
	}
}

// onlyComplains reports whether node is part of an error that is returned, as in errMissing(opts, "Name").
func (t tracer) onlyComplains(node ast.Node) bool {
	for ; node != nil; node = t.code.parents[node] {
		if exit, ok := t.code.parents[node].(*ast.ReturnStmt); ok {
			return node == exit.Results[len(exit.Results)-1] && t.fails(t.code, exit, maxErrorMakers)
		}
	}
	return false
}

func (t tracer) alwaysRuns(node ast.Node) bool { return !t.conditional && !t.code.isConditional(node) }

// use notes what happens to the expression e, which has the value that u is about.
// Whatever it does not know counts as using the value whole, so no field that matters is ever left out.
func (t tracer) use(e ast.Expr, u *usage) {
	known := true
	switch parent := t.code.parents[e].(type) {
	case *ast.ParenExpr:
		t.use(parent, u)
	case *ast.StarExpr:
		u.dereferenced, u.filled = u.dereferenced || t.alwaysRuns(e), u.filled || t.code.isOverwritten(parent)
		t.use(parent, u)
	case *ast.UnaryExpr:
		if known = parent.Op == token.AND; known {
			t.use(parent, u)
		} else if known = parent.Op == token.NOT; known {
			t.test(parent, true, u)
		}
	case *ast.IndexExpr:
		if known = parent.X == e; known {
			t.use(parent, u)
		}
	case *ast.SelectorExpr:
		t.selection(parent, u)
	case *ast.RangeStmt:
		known = parent.X == e && isContainer(t.code.TypeOf(e)) && (parent.Value == nil || t.alias(parent.Value, u))
	case *ast.AssignStmt:
		i := slices.Index(parent.Rhs, e)
		known = t.code.isOverwritten(e) || i >= 0 && len(parent.Lhs) == len(parent.Rhs) && t.alias(parent.Lhs[i], u)
	case *ast.KeyValueExpr:
		known = parent.Value == e && t.packed(parent, u)
	case *ast.IfStmt:
		t.test(e, false, u)
	case *ast.BinaryExpr:
		known = t.comparison(parent, e, u)
	case *ast.CallExpr:
		known = t.argument(parent, e, u)
	case *ast.TypeAssertExpr:
		u.asserted, known = append(u.asserted, t.assertedBy(parent)...), false
	default:
		known = false
	}
	if !known {
		u.whole, u.always, u.read = true, u.always || t.alwaysRuns(e), u.read || !t.isLoaded(e)
	}
}

// isLoaded reports whether e is the argument of a call that is named like one which only writes to it.
func (t tracer) isLoaded(e ast.Expr) bool {
	call, ok := t.code.parents[e].(*ast.CallExpr)
	if !ok {
		return false
	}
	callee := typeutil.Callee(t.code.Info, call)
	return callee != nil && loadingMethod().MatchString(callee.Name())
}

// alias follows a variable that is declared to hold the value, and reports whether name is one.
func (t tracer) alias(name ast.Expr, u *usage) bool {
	ident, ok := name.(*ast.Ident)
	if !ok || t.code.Defs[ident] == nil {
		return false
	}
	t.follow(t.code.Defs[ident], u)
	return true
}

// packed follows a value into the struct literal that it is a field of, and reports whether it could.
func (t tracer) packed(pair *ast.KeyValueExpr, u *usage) bool {
	literal := t.code.parents[pair].(*ast.CompositeLit)
	name, ok := pair.Key.(*ast.Ident)
	if _, isStruct := t.code.TypeOf(literal).Underlying().(*types.Struct); !ok || !isStruct {
		return false
	}
	holder := &usage{goType: t.code.TypeOf(literal), fields: map[string]*usage{name.Name: u}}
	t.use(literal, holder)
	return !holder.whole
}

func (t tracer) selection(e *ast.SelectorExpr, u *usage) {
	selected := t.code.Selections[e]
	holder, object, index := selected.Recv(), selected.Obj(), selected.Index()
	if types.IsInterface(holder) { // it was passed as an interface or type parameter, but we know its type
		holder = leafOf(u.goType)
		object, index, _ = types.LookupFieldOrMethod(holder, true, object.Pkg(), object.Name())
	}
	method, isMethod := object.(*types.Func)
	if isMethod {
		index = index[:len(index)-1]
	}
	u.dereferenced = u.dereferenced || len(index) > 0 && t.alwaysRuns(e)
	if t.code.isOverwritten(e) {
		u.filled = true
		return
	}
	for _, i := range index {
		field := pointee(holder).Underlying().(*types.Struct).Field(i)
		if u.fields[field.Name()] == nil {
			if u.fields == nil {
				u.fields = map[string]*usage{}
			}
			u.fields[field.Name()] = &usage{goType: field.Type()}
		}
		holder, u = field.Type(), u.fields[field.Name()]
	}
	call, isCalled := t.code.parents[e].(*ast.CallExpr)
	switch {
	case object == nil || len(t.seen) > maxTrails:
		u.whole = true
	case !isMethod:
		t.use(e, u)
	case isCalled && method.Name() == "IsZero":
		u.whole = true
		t.test(call, true, u)
	default:
		t.conditional = !t.alwaysRuns(e)
		t.enter(method, method.Origin().Signature().Recv(), u)
	}
}

var (
	// queryMethod matches the methods through which database libraries run a statement.
	queryMethod = lazy.Regexp(`(?i)^(must)?(exec|query|queryRow)x?(Context)?$`)
	// storingMethod matches those that write every field of a struct.
	storingMethod = lazy.Regexp(`^(Named(Exec|Query)(Context)?|Save)$`)
	// loadingMethod matches those that only write to what a pointer points to, and insertingMethod those that read it first.
	loadingMethod   = lazy.Regexp(`^(\w*Scan|Get|Select|First|Take|Find|Decode|Unmarshal)(Context)?$`)
	insertingMethod = lazy.Regexp(`^(Create|Insert|Save)(Context)?$`)
)

// argument follows e into a call, and reports whether it could.
func (t tracer) argument(call *ast.CallExpr, e ast.Expr, u *usage) bool {
	switch callee := typeutil.Callee(t.code.Info, call).(type) {
	case *types.Builtin:
		if comparison, ok := t.code.parents[call].(*ast.BinaryExpr); ok && callee.Name() == "len" {
			t.comparison(comparison, call, u)
		}
		return callee.Name() == "len"
	case *types.Func:
		signature, i := callee.Origin().Signature(), slices.Index(call.Args, e)
		if given := t.code.TypeOf(e); t.body(callee) == nil {
			takesAny := i >= 0 && i < signature.Params().Len() && formOf(signature.Params().At(i).Type()) == formAny
			u.stored = u.stored || storingMethod().MatchString(callee.Name()) && takesAny && t.alwaysRuns(e)
			u.filled = u.filled || (t.isLoaded(e) || insertingMethod().MatchString(callee.Name())) && (isPointer(given) || types.IsInterface(given))
		}
		if signature.Variadic() && i >= signature.Params().Len()-1 && !call.Ellipsis.IsValid() {
			u.queried = u.queried || queryMethod().MatchString(callee.Name()) && t.alwaysRuns(e)
			return false
		}
		if i < 0 || len(call.Args) > signature.Params().Len() && !signature.Variadic() || t.body(callee) == nil {
			return false
		}
		t.conditional = !t.alwaysRuns(e)
		t.enter(callee, signature.Params().At(i), u)
		return true
	}
	return false
}

func (t tracer) assertedBy(assertion *ast.TypeAssertExpr) (asserted []types.Type) {
	if assertion.Type != nil {
		return []types.Type{t.code.TypeOf(assertion.Type)}
	}
	for _, clause := range t.code.parents[t.code.parents[assertion]].(*ast.TypeSwitchStmt).Body.List {
		for _, e := range clause.(*ast.CaseClause).List {
			asserted = append(asserted, t.code.TypeOf(e))
		}
	}
	return asserted
}
