package gen

import (
	"cmp"
	"go/types"
	"slices"
	"strings"
)

// maxServiceDepth is how many fields may lead to a service, as in client.Beta.Threads.Runs.
const maxServiceDepth = 3

// services lists the methods of the services that a client holds in its fields, such as Client.Invoices.List.
//
// A field is taken if the request names it. One of a client that is in scope is also taken if its type cannot be named,
// so that there is no other way to it, or if the client was named and has no methods of its own.
func (s *source) services(client *candidate, holder types.Type, names []string) (all []*candidate) {
	fields, isStruct := pointee(holder).Underlying().(*types.Struct)
	if !isStruct || len(client.fields) == maxServiceDepth {
		return nil
	}
	for field := range fields.Fields() {
		name := nameOf(pointee(field.Type()))
		if !field.Exported() || field.Embedded() || name == nil {
			continue
		}
		service := candidate{receiver: client.receiver, fields: append(slices.Clip(client.fields), field)}
		onlyWay := !name.Exported() || len(names) > 0 && len(methodsOf(holder)) == 0
		service.inScope = slices.Contains(names, service.owner()) || client.inScope && s.inModule(name.Pkg()) && onlyWay && !client.passes(name)
		if !service.inScope && !slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, service.owner()+".") }) {
			continue
		}
		for _, method := range methodsOf(field.Type()) {
			c := service
			c.function, all = method, append(all, &c)
		}
		all = append(all, s.services(&service, field.Type(), names)...)
	}
	return all
}

// passes reports whether the way to c's method leads through a type already, as it does where a service points back to its client.
func (c *candidate) passes(name *types.TypeName) bool {
	return name == c.receiver || slices.ContainsFunc(c.fields, func(field *types.Var) bool { return nameOf(pointee(field.Type())) == name })
}

// methodsOf lists the exported methods of a field of type t.
func methodsOf(t types.Type) (methods []*types.Func) {
	if !isPointer(t) && !types.IsInterface(t) {
		t = types.NewPointer(t)
	}
	for method := range types.NewMethodSet(t).Methods() {
		if method.Obj().Exported() {
			methods = append(methods, method.Obj().(*types.Func))
		}
	}
	return methods
}

// mergeTwins makes one candidate of X and XContext, which has X's name and comment and calls XContext.
func mergeTwins(picked []*candidate, skip map[*candidate]bool) []*candidate {
	byName := map[string]*candidate{}
	for _, c := range picked {
		byName[c.String()] = c
	}
	merged := map[*candidate]bool{}
	for _, c := range picked {
		twin := cmp.Or(byName[c.String()+"Context"], byName[c.String()+"WithContext"])
		if twin == nil || skip[twin] || twin.name != "" || !onlyAddsContext(twin.function.Signature(), c.function.Signature()) {
			continue
		}
		c.twin, c.swept, merged[twin] = twin.function, c.swept && twin.swept, true
		c.marked, c.readOnly, c.approval = c.marked || twin.marked, c.readOnly || twin.readOnly, c.approval || twin.approval
		c.tags, c.needs, c.only = append(c.tags, twin.tags...), append(c.needs, twin.needs...), append(c.only, twin.only...)
	}
	return slices.DeleteFunc(picked, func(c *candidate) bool { return merged[c] })
}

// onlyAddsContext reports whether twin is plain with a context in front, and perhaps options at the end.
func onlyAddsContext(twin, plain *types.Signature) bool {
	more := slices.Collect(twin.Params().Variables())
	if twin.Variadic() && !plain.Variadic() {
		more = more[:len(more)-1]
	}
	return len(more) > 0 && is(more[0].Type(), "context.Context") &&
		types.Identical(types.NewTuple(more[1:]...), types.NewTuple(slices.Collect(plain.Params().Variables())...)) && types.Identical(twin.Results(), plain.Results())
}

// implementation returns the code behind the method of a client's interface, which has the parameters' names and the comment.
// It returns the method itself unless exactly one type of someone else's package implements the interface.
func (s *source) implementation(method *types.Func, service types.Type) *types.Func {
	wanted, ok := service.Underlying().(*types.Interface)
	if !ok || s.Module == nil || s.Module.Main {
		return method
	}
	found, known := s.implementers[wanted]
	if !known {
		found = implementers(wanted, method.Pkg())
		s.implementers[wanted] = found
	}
	if len(found) != 1 {
		return method
	}
	object, _, _ := types.LookupFieldOrMethod(found[0], true, method.Pkg(), method.Name())
	return object.(*types.Func)
}

// implementers lists the types of a package that implement an interface.
func implementers(wanted *types.Interface, pkg *types.Package) (found []types.Type) {
	for _, name := range pkg.Scope().Names() {
		t, isType := pkg.Scope().Lookup(name).(*types.TypeName)
		if isType && !t.IsAlias() && !isGeneric(t) && types.Implements(types.NewPointer(t.Type()), wanted) {
			found = append(found, t.Type())
		}
	}
	return found
}
