package gen

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"
)

// A body is the code of one function, with its types.
type body struct {
	*types.Info
	block   *ast.BlockStmt
	parents map[ast.Node]ast.Node
	// mentions lists the places where each variable is named.
	mentions map[types.Object][]*ast.Ident
}

// body returns the code of a function in the source's module. It returns nil if there
// is none or it does not compile. Only the few bodies that are asked for are ever checked.
func (s *source) body(function *types.Func) *body {
	function = function.Origin()
	b, known := s.bodies[function]
	if known || !s.inModule(function.Pkg()) {
		return b
	}
	s.bodies[function] = nil
	declaration := s.declaration(function)
	block := s.blocks[declaration]
	if block == nil {
		return nil
	}
	b = &body{block: block, parents: map[ast.Node]ast.Node{}, mentions: map[types.Object][]*ast.Ident{}, Info: &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
		Selections: map[*ast.SelectorExpr]*types.Selection{},
	}}
	// In the function's own scope, a literal with its body sees its parameters.
	literal := &ast.FuncLit{Type: &ast.FuncType{Params: new(ast.FieldList), Results: declaration.Type.Results}, Body: block}
	if types.CheckExpr(s.Fset, function.Pkg(), declaration.Type.Params.Pos(), literal, b.Info) != nil {
		return nil
	}
	ast.PreorderStack(block, nil, func(node ast.Node, stack []ast.Node) bool {
		if len(stack) > 0 {
			b.parents[node] = stack[len(stack)-1]
		}
		if name, ok := node.(*ast.Ident); ok && b.Uses[name] != nil {
			b.mentions[b.Uses[name]] = append(b.mentions[b.Uses[name]], name)
		}
		return true
	})
	s.bodies[function] = b
	return b
}

func (s *source) inModule(pkg *types.Package) bool {
	return pkg == s.Types || pkg != nil && s.Module != nil && strings.HasPrefix(pkg.Path()+"/", s.Module.Path+"/")
}

// isConditional reports whether node lies in a branch, loop or closure, and so may not run.
func (b *body) isConditional(node ast.Node) bool {
	for ; b.parents[node] != nil; node = b.parents[node] {
		switch parent := b.parents[node].(type) {
		case *ast.IfStmt:
			if node == parent.Body || node == parent.Else {
				return true
			}
		case *ast.RangeStmt:
			if node == parent.Body {
				return true
			}
		case *ast.BinaryExpr:
			if node == parent.Y && isLogical(parent) {
				return true
			}
		case *ast.ForStmt, *ast.CaseClause, *ast.CommClause, *ast.FuncLit:
			return true
		}
	}
	return false
}

func (b *body) isOverwritten(e ast.Expr) bool {
	assignment, ok := b.parents[e].(*ast.AssignStmt)
	return ok && assignment.Tok == token.ASSIGN && slices.Contains(assignment.Lhs, e)
}

// fails reports whether a statement returns what is surely an error, or is a block that ends so.
// depth is how many calls are followed to find out.
func (s *source) fails(b *body, statement ast.Node, depth int) bool {
	switch statement := statement.(type) {
	case *ast.BlockStmt:
		return len(statement.List) > 0 && s.fails(b, statement.List[len(statement.List)-1], depth)
	case *ast.ReturnStmt:
		return len(statement.Results) > 0 && s.isError(b, statement.Results[len(statement.Results)-1], depth)
	}
	return false
}

func (s *source) isError(b *body, e ast.Expr, depth int) bool {
	if t := b.TypeOf(e); t == nil || !types.AssignableTo(t, errorType) {
		return false
	}
	switch e := e.(type) {
	case *ast.CompositeLit, *ast.UnaryExpr:
		return true
	case *ast.SelectorExpr:
		return isGlobal(b.Uses[e.Sel])
	case *ast.Ident:
		return isGlobal(b.Uses[e])
	case *ast.CallExpr:
		if b.Types[e.Fun].IsType() { // a conversion
			return !types.IsInterface(b.TypeOf(e))
		}
		callee := typeutil.StaticCallee(b.Info, e)
		if callee == nil || depth == 0 {
			return false
		}
		if slices.Contains([]string{"errors.New", "fmt.Errorf", catalogPath + ".Errorf"}, callee.FullName()) {
			return true
		}
		inner := s.body(callee) // a maker of errors does nothing else
		return inner != nil && len(inner.block.List) == 1 && s.fails(inner, inner.block, depth-1)
	}
	return false
}

func isGlobal(object types.Object) bool {
	v, ok := object.(*types.Var)
	return ok && v.Kind() == types.PackageVar
}
