package gen

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"strings"

	"golang.org/x/tools/go/packages"
)

// comments finds what the source says about an object, in any loaded package.
type comments struct {
	unread map[*types.Package]*packages.Package
	docs   map[token.Pos]*ast.CommentGroup
	// computed holds the constants that are defined by shifts, products or unions, as flags and units are.
	computed  map[token.Pos]bool
	functions map[token.Pos]*ast.FuncDecl
	// markedFields counts the fields of a package whose comments call them required.
	markedFields map[*types.Package]int
}

func newComments(root *packages.Package) *comments {
	c := &comments{
		unread: map[*types.Package]*packages.Package{}, docs: map[token.Pos]*ast.CommentGroup{}, computed: map[token.Pos]bool{},
		functions: map[token.Pos]*ast.FuncDecl{}, markedFields: map[*types.Package]int{},
	}
	for pkg := range packages.Postorder([]*packages.Package{root}) {
		c.unread[pkg.Types] = pkg
	}
	return c
}

// doc returns the comment of a function, method, type, field, parameter or constant, or nil.
func (c *comments) doc(object types.Object) *ast.CommentGroup {
	c.read(object.Pkg())
	return c.docs[object.Pos()]
}

// declaration returns the syntax of a function or method, or nil for the method of an interface.
func (c *comments) declaration(function *types.Func) *ast.FuncDecl {
	c.read(function.Pkg())
	return c.functions[function.Pos()]
}

func (c *comments) isComputed(constant *types.Const) bool {
	c.read(constant.Pkg())
	return c.computed[constant.Pos()]
}

func (c *comments) read(key *types.Package) {
	pkg := c.unread[key]
	if pkg == nil {
		return
	}
	delete(c.unread, key)
	for _, file := range pkg.Syntax {
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.FuncDecl:
				c.docs[node.Name.Pos()], c.functions[node.Name.Pos()] = node.Doc, node
			case *ast.FuncType:
				c.readParameters(pkg.Fset, file, node.Params)
			case *ast.GenDecl:
				c.readDeclaration(node)
			case *ast.Field:
				for _, name := range node.Names {
					c.docs[name.Pos()] = cmp.Or(node.Doc, node.Comment, c.docs[name.Pos()])
				}
			}
			return true
		})
	}
}

// readParameters notes the comment that ends the line of a parameter, which the parser attaches to nothing.
func (c *comments) readParameters(fset *token.FileSet, file *ast.File, list *ast.FieldList) {
	line := func(pos token.Pos) int { return fset.Position(pos).Line }
	if line(list.Opening) == line(list.Closing) {
		return
	}
	for _, comment := range file.Comments {
		var last *ast.Field
		for _, parameter := range list.List {
			if parameter.End() <= comment.Pos() && comment.Pos() < list.Closing && line(parameter.End()) == line(comment.Pos()) {
				last = parameter
			}
		}
		if last != nil {
			for _, name := range last.Names {
				c.docs[name.Pos()] = comment
			}
		}
	}
}

func (c *comments) readDeclaration(declaration *ast.GenDecl) {
	var shared *ast.CommentGroup
	if !declaration.Lparen.IsValid() {
		shared = declaration.Doc
	}
	computed := false // a constant without a value repeats the one before
	for _, spec := range declaration.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			c.docs[spec.Name.Pos()] = cmp.Or(spec.Doc, shared)
		case *ast.ValueSpec:
			if len(spec.Values) > 0 {
				computed = usesArithmetic(spec.Values[0])
			}
			for _, name := range spec.Names {
				c.computed[name.Pos()] = computed
			}
		}
	}
}

func usesArithmetic(expression ast.Expr) bool {
	for node := range ast.Preorder(expression) {
		if binary, ok := node.(*ast.BinaryExpr); ok {
			spacesOutIota := binary.Op == token.MUL && strings.Contains(types.ExprString(binary), "iota")
			if binary.Op != token.ADD && binary.Op != token.SUB && !spacesOutIota {
				return true
			}
		}
	}
	return false
}
