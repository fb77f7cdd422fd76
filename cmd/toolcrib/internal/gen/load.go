package gen

import (
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/tools/go/packages"
)

// A home is the package that the generated file joins.
type home struct {
	file     string
	name     string
	declared map[string]bool // by its other files
}

// readHome parses the other files in the output's folder. They need not
// compile, since they may use code that is yet to be generated.
func readHome(file string) (*home, error) {
	dir := filepath.Dir(file)
	h := &home{file: file, declared: map[string]bool{}}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		name := entry.Name()
		if built, _ := build.Default.MatchFile(dir, name); !built || filepath.Ext(name) != ".go" || name == filepath.Base(file) {
			continue
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), filepath.Join(dir, name), nil, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		if !strings.HasSuffix(parsed.Name.Name, "_test") {
			h.name = parsed.Name.Name
			h.declare(parsed)
		}
	}
	if h.name == "" {
		h.name = strings.ToLower(strings.Join(words(filepath.Base(dir)), ""))
	}
	if !token.IsIdentifier(h.name) {
		return nil, fmt.Errorf("the folder %s gives no package name; put a Go file with a package clause in it", dir)
	}
	return h, nil
}

func (h *home) declare(file *ast.File) {
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			if node.Recv == nil {
				h.declared[node.Name.Name] = true
			}
		case *ast.TypeSpec:
			h.declared[node.Name.Name] = true
		case *ast.ValueSpec:
			for _, name := range node.Names {
				h.declared[name.Name] = true
			}
		default:
			return true
		}
		return false
	})
}

// A source is the package whose functions become tools.
type source struct {
	*packages.Package
	*comments
	// isHome says that the generated file joins this very package.
	isHome bool

	blocks       map[*ast.FuncDecl]*ast.BlockStmt // the bodies that were taken out
	bodies       map[*types.Func]*body
	implementers map[*types.Interface][]types.Type
}

// load type-checks the package and its imports from their source, which has the
// comments, and compiles nothing. Function bodies are set aside and the old
// generated file is left out, so neither has to be right.
func load(ctx context.Context, request Request, h *home) (*source, error) {
	var mu sync.Mutex
	blocks := map[*ast.FuncDecl]*ast.BlockStmt{}
	config := &packages.Config{
		Context: ctx,
		Dir:     request.Dir,
		Mode:    packages.NeedName | packages.NeedFiles | packages.NeedImports | packages.NeedDeps | packages.NeedTypes | packages.NeedSyntax | packages.NeedModule,
		ParseFile: func(fset *token.FileSet, name string, text []byte) (*ast.File, error) {
			file, err := parser.ParseFile(fset, name, text, parser.ParseComments|parser.SkipObjectResolution)
			mu.Lock()
			defer mu.Unlock()
			for _, declaration := range file.Decls {
				if function, ok := declaration.(*ast.FuncDecl); ok {
					blocks[function], function.Body = function.Body, nil
				}
			}
			return file, err
		},
	}
	if _, err := os.Stat(h.file); err == nil {
		config.Overlay = map[string][]byte{h.file: []byte("package " + h.name + "\n")}
	}
	loaded, err := packages.Load(config, request.pattern())
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, fmt.Errorf("loading %s: %w", request.Package, err)
	case len(loaded) != 1:
		return nil, fmt.Errorf("%s matches %d packages; name exactly one", request.Package, len(loaded))
	}
	pkg := loaded[0]
	for _, e := range pkg.Errors {
		if e.Kind != packages.TypeError { // those matter only in a tool's own signature
			return nil, fmt.Errorf("loading %s: %s", request.Package, strings.TrimPrefix(e.Error(), "-: "))
		}
	}
	s := &source{
		Package: pkg, comments: newComments(pkg), isHome: sameFolder(pkg.Dir, filepath.Dir(h.file)),
		blocks: blocks, bodies: map[*types.Func]*body{}, implementers: map[*types.Interface][]types.Type{},
	}
	if pkg.Name == "main" && !s.isHome {
		return nil, fmt.Errorf("%s is a program, which cannot be imported; put the output file in its folder", request.Package)
	}
	return s, nil
}

// pattern returns Package as the go command takes it, which would look for the folder "shop" in the standard library.
// A name that the standard library does have keeps that meaning.
func (r Request) pattern() string {
	hasPackage := func(root string) bool {
		_, err := build.ImportDir(filepath.Join(root, r.Package), 0)
		return err == nil
	}
	if filepath.IsLocal(r.Package) && hasPackage(r.Dir) && !hasPackage(filepath.Join(build.Default.GOROOT, "src")) {
		return "./" + r.Package
	}
	return r.Package
}

func sameFolder(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
