package gen

import (
	"cmp"
	"fmt"
	"go/types"
	"path"
	"slices"
	"strings"
)

// A candidate is a function or method that may become a tool.
type candidate struct {
	function *types.Func
	receiver *types.TypeName // nil for a function
	// fields lead from the receiver to the service that has the method, if it is not the receiver's own.
	fields []*types.Var
	// twin is the same function with a context, which is called in its place.
	twin *types.Func
	// inScope says that the request names its type, or nothing. swept says that only --all picked it.
	inScope, swept bool
	marks
}

// owner returns what has the method, such as "Store" or "Client.Invoices". It is empty for a function.
func (c *candidate) owner() string {
	if c.receiver == nil {
		return ""
	}
	return c.receiver.Name() + c.path()
}

// path returns the selectors from the receiver to the service, such as ".Invoices".
func (c *candidate) path() (path string) {
	for _, field := range c.fields {
		path += "." + field.Name()
	}
	return path
}

// service returns the type that has the method.
func (c *candidate) service() types.Type {
	if len(c.fields) > 0 {
		return pointee(c.fields[len(c.fields)-1].Type())
	}
	return c.receiver.Type()
}

func (c *candidate) String() string { return strings.TrimPrefix(c.owner()+"."+c.function.Name(), ".") }

// toolName returns the name that the user gave, or else one such as store_get_order.
// It never depends on the other tools, so adding a method renames nothing.
func (c *candidate) toolName() string {
	if c.name != "" || c.receiver == nil {
		return cmp.Or(c.name, snakeCase(c.function.Name()))
	}
	owner := strings.TrimSuffix(strings.TrimSuffix(c.receiver.Name(), "Service"), "Client")
	return snakeCase(owner + c.path() + "_" + c.function.Name())
}

// pick returns what the request exposes, in a fixed order.
func pick(s *source, request Request) ([]*candidate, error) {
	picked, err := exposed(s, request)
	if err != nil {
		return nil, err
	}
	for _, name := range request.Names {
		if err := checkName(s, name, picked); err != nil {
			return nil, err
		}
	}
	readOnly, err := matching(picked, "--readonly", request.ReadOnly...)
	if err != nil {
		return nil, err
	}
	skip, err := matching(picked, "--skip", request.Skip...)
	if err != nil {
		return nil, err
	}
	for _, text := range request.Only {
		if err := addOnlyRule(picked, text); err != nil {
			return nil, err
		}
	}
	for c := range readOnly {
		c.readOnly = true
	}
	picked = mergeTwins(picked, skip)
	for _, c := range picked {
		c.approval = c.approval || !c.readOnly && (request.All || !c.marked)
	}
	return slices.DeleteFunc(picked, func(c *candidate) bool { return skip[c] }), nil
}

// exposed returns the candidates that are marked, named, or swept in by --all.
func exposed(s *source, request Request) ([]*candidate, error) {
	whole := len(request.Names) == 0
	all := candidates(s.Types)
	for _, c := range all {
		c.inScope = whole || slices.Contains(request.Names, c.owner())
	}
	for _, name := range s.Types.Scope().Names() {
		if client, ok := s.Types.Scope().Lookup(name).(*types.TypeName); ok && !client.IsAlias() {
			inScope := whole && client.Exported() || slices.Contains(request.Names, name)
			all = append(all, s.services(&candidate{receiver: client, inScope: inScope}, client.Type(), request.Names)...)
		}
	}
	if err := readMarkers(s, all); err != nil {
		return nil, err
	}
	var picked []*candidate
	for _, c := range all {
		if whole && c.marked && c.receiver != nil && !c.isFirstWay(s, all) {
			continue
		}
		named := slices.Contains(request.Names, c.String())
		exported := c.function.Exported() && (c.receiver == nil || c.receiver.Exported() || !whole)
		if named || c.inScope && (c.marked || request.All && exported) {
			c.swept = !named && !c.marked
			picked = append(picked, c)
		}
	}
	return picked, nil
}

// isFirstWay reports whether c is the one way by which a marked method is exposed. That is through its
// own type, and not each that embeds or holds it, unless only a client's field leads there from outside.
func (c *candidate) isFirstWay(s *source, all []*candidate) bool {
	inField := func(other *candidate) bool { return other.function == c.function && len(other.fields) > 0 }
	if !s.isHome && slices.ContainsFunc(all, inField) {
		return all[slices.IndexFunc(all, inField)] == c
	}
	return len(c.fields) == 0 && declares(c.receiver, c.function)
}

func addOnlyRule(picked []*candidate, text string) error {
	rule, err := parseOnly(text)
	if err != nil {
		return fmt.Errorf("--only %w", err)
	}
	matched, err := matching(picked, "--only", cmp.Or(rule.pattern, "*"))
	for c := range matched {
		c.only = append(c.only, rule)
	}
	return err
}

// candidates lists a package's functions, and the methods of its types, by name.
func candidates(pkg *types.Package) []*candidate {
	var all []*candidate
	for _, name := range pkg.Scope().Names() {
		switch object := pkg.Scope().Lookup(name).(type) {
		case *types.Func:
			all = append(all, &candidate{function: object})
		case *types.TypeName:
			if named, ok := types.Unalias(object.Type()).(*types.Named); !ok || object.IsAlias() && named.Obj().Pkg() == pkg {
				continue // it has no methods, or they come under the type's own name
			}
			for method := range types.NewMethodSet(receiverType(object)).Methods() {
				all = append(all, &candidate{function: method.Obj().(*types.Func), receiver: object})
			}
		}
	}
	return all
}

// receiverType returns the type through which all of a type's methods can be called.
func receiverType(name *types.TypeName) types.Type {
	value, pointer := name.Type(), types.NewPointer(name.Type())
	if _, isStruct := value.Underlying().(*types.Struct); isStruct || types.NewMethodSet(pointer).Len() > types.NewMethodSet(value).Len() {
		return pointer
	}
	return value
}

func checkName(s *source, name string, picked []*candidate) error {
	if slices.ContainsFunc(picked, func(c *candidate) bool { return c.String() == name || strings.HasPrefix(c.String(), name+".") }) {
		return nil
	}
	if _, isType := s.Types.Scope().Lookup(name).(*types.TypeName); isType {
		return fmt.Errorf("%s has no method to expose; mark one with %s, or pass --all for every exported one", name, marker)
	}
	if typeName, field, _ := strings.Cut(name, "."); s.Types.Scope().Lookup(typeName) != nil {
		if object, _, _ := types.LookupFieldOrMethod(s.Types.Scope().Lookup(typeName).Type(), true, nil, field); object != nil {
			return fmt.Errorf("the field %s has no method to expose; name one, or pass --all for every exported one", name)
		}
	}
	return fmt.Errorf("%s has no type, function or method %s", s.PkgPath, name)
}

// matching returns the candidates that one of the patterns matches. A pattern that matches none is a mistake.
func matching(all []*candidate, flag string, patterns ...string) (map[*candidate]bool, error) {
	matched := map[*candidate]bool{}
	for _, pattern := range patterns {
		found := false
		for _, c := range all {
			name := c.function.Name()
			if strings.Contains(pattern, ".") {
				name = c.String()
			}
			if ok, err := path.Match(strings.TrimSpace(pattern), name); err != nil {
				return nil, fmt.Errorf("%s %s: %w", flag, pattern, err)
			} else if ok {
				matched[c], found = true, true
			}
		}
		if !found {
			return nil, fmt.Errorf("%s %s matches no function or method that is exposed", flag, pattern)
		}
	}
	return matched, nil
}

// declares reports whether a method is the type's own, and not one from an embedded field or interface.
func declares(receiver *types.TypeName, method *types.Func) bool {
	owner := method.Origin().Signature().Recv().Type()
	if pointer, ok := owner.(*types.Pointer); ok {
		owner = pointer.Elem()
	}
	named, ok := types.Unalias(owner).(*types.Named)
	return ok && named.Origin() == types.Unalias(receiver.Type())
}
