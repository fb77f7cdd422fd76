package gen

import (
	"go/types"
	"slices"
	"strings"
)

const (
	catalogPath = "github.com/toolcrib/toolcrib/catalog"
	helpersPath = catalogPath + "/gentool"
)

// A generator gathers the parts of one file.
type generator struct {
	source   *source
	home     *home
	names    scope
	imports  map[string]string   // local names, by import path
	ownNames map[string]string   // see own
	verdicts map[structKey]error // of unusableStruct
	standIns map[structKey]*inputStruct
	records  map[*types.Package]map[*types.TypeName]bool // see isRecord

	// only has the rules for the tool in hand, and usedRules those that have met their field.
	only      []onlyRule
	usedRules map[onlyRule]bool

	tools        []*tool
	inputs       []*inputStruct
	skipped      []Note
	omitted      []Note
	wholeRecords map[string]bool // see noteWholeRecords
}

func newGenerator(s *source, h *home) *generator {
	return &generator{
		source: s, home: h, names: fileScope(h), imports: map[string]string{}, ownNames: map[string]string{},
		verdicts: map[structKey]error{}, standIns: map[structKey]*inputStruct{},
		records: map[*types.Package]map[*types.TypeName]bool{}, usedRules: map[onlyRule]bool{}, wholeRecords: map[string]bool{},
	}
}

// use imports a package, and returns its name in the file.
func (g *generator) use(path, name string) string {
	if g.imports[path] == "" {
		g.imports[path] = g.names.claim(name)
	}
	return g.imports[path]
}

// own returns what one of the generator's own names is called in this file,
// where it must not clash with the package's.
func (g *generator) own(name string) string {
	if g.ownNames[name] == "" {
		g.ownNames[name] = g.names.claim(name)
	}
	return g.ownNames[name]
}

func (g *generator) isHome(pkg *types.Package) bool {
	return pkg == nil || g.source.isHome && pkg == g.source.Types
}

// qualifier returns the name under which the file knows a package.
func (g *generator) qualifier(pkg *types.Package) string {
	if g.isHome(pkg) {
		return ""
	}
	return g.use(pkg.Path(), pkg.Name())
}

// spell returns a type as the file writes it.
func (g *generator) spell(t types.Type) string {
	return strings.ReplaceAll(types.TypeString(t, g.qualifier), "interface{}", "any")
}

// spellFunction returns a package's function as the file writes it.
func (g *generator) spellFunction(function *types.Func) string {
	return strings.TrimPrefix(g.qualifier(function.Pkg())+"."+function.Name(), ".")
}

// helper returns a name of package gentool as the file writes it.
func (g *generator) helper(name string) string { return g.use(helpersPath, "gentool") + "." + name }

// display returns a type as a message shows it.
func display(t types.Type) string { return types.TypeString(t, (*types.Package).Name) }

// canSee reports whether the file may name a field, function or type.
func (g *generator) canSee(object types.Object) bool {
	return object.Exported() || g.isHome(object.Pkg())
}

// canSpell reports whether the file may write the type t.
func (g *generator) canSpell(t types.Type) bool {
	switch t := t.(type) {
	case interface { // a named type or an alias
		Obj() *types.TypeName
		TypeArgs() *types.TypeList
	}:
		arguments := slices.Collect(t.TypeArgs().Types())
		return g.canSee(t.Obj()) && g.canImport(t.Obj().Pkg()) && !slices.ContainsFunc(arguments, func(t types.Type) bool { return !g.canSpell(t) })
	case *types.Map:
		return g.canSpell(t.Key()) && g.canSpell(t.Elem())
	case interface{ Elem() types.Type }:
		return g.canSpell(t.Elem())
	case *types.Struct:
		return !slices.ContainsFunc(slices.Collect(t.Fields()), func(f *types.Var) bool { return !g.canSee(f) || !g.canSpell(f.Type()) })
	}
	return true
}

// canImport rules out the internal packages of other modules.
func (g *generator) canImport(pkg *types.Package) bool {
	if g.isHome(pkg) || !slices.Contains(strings.Split(pkg.Path(), "/"), "internal") {
		return true
	}
	module := g.source.Module
	return module != nil && module.Main && strings.HasPrefix(pkg.Path(), module.Path+"/")
}

// is reports whether t is the named type with this import path and name, such as "net/url.URL".
func is(t types.Type, fullName string) bool {
	name := nameOf(t)
	return name != nil && name.Pkg() != nil && fullName == name.Pkg().Path()+"."+name.Name()
}

// nameOf returns the name of a named type, or nil.
func nameOf(t types.Type) *types.TypeName {
	if named, ok := types.Unalias(t).(*types.Named); ok {
		return named.Obj()
	}
	return nil
}

// pointee returns what t points to, or t if it is no pointer.
func pointee(t types.Type) types.Type {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		return pointer.Elem()
	}
	return t
}

func isPointer(t types.Type) bool { return pointee(t) != t }

// hasMethod reports whether t, or a pointer to it, has one of the methods.
func hasMethod(t types.Type, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return methodOf(t, name) != nil })
}

// methodOf returns the signature of a method of t, or of a pointer to it, or nil.
func methodOf(t types.Type, name string) *types.Signature {
	object, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
	if method, ok := object.(*types.Func); ok {
		return method.Signature()
	}
	return nil
}
