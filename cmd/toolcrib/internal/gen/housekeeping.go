package gen

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

// clientDepth is how deep in an API's client its HTTP client is looked for.
const clientDepth = 3

// isHousekeeping reports whether a method of an API's client is about the client itself, as SetBaseURL and Token are.
// With such a tool, a model could read the credentials, send them elsewhere, or change every later call.
//
// A request can fail, so a method that has no way to say so makes none. Nor does one that
// takes no context, has only an error to return, and assigns to a field of the client, at any depth.
func (s *source) isHousekeeping(method *types.Func, client types.Type) bool {
	if name := nameOf(pointee(client)); name == nil || !strings.HasSuffix(name.Name(), "Client") || !speaksHTTP(client, clientDepth) {
		return false
	}
	signature := method.Signature()
	if !slices.ContainsFunc(slices.Collect(signature.Results().Variables()), mayTellFailure) {
		return true
	}
	code := s.body(method)
	if code == nil || !returnsOnly(signature, errorType) || signature.Params().Len() > 0 && isContext(signature.Params().At(0).Type()) {
		return false
	}
	return slices.ContainsFunc(code.mentions[method.Origin().Signature().Recv()], func(receiver *ast.Ident) bool {
		for part, ok := code.parents[receiver].(*ast.SelectorExpr); ok; part, ok = code.parents[part].(*ast.SelectorExpr) {
			if code.isOverwritten(part) {
				return true
			}
		}
		return false
	})
}

func mayTellFailure(result *types.Var) bool {
	t := result.Type()
	isError := func(t types.Type) bool { return types.AssignableTo(t, errorType) }
	return isError(t) || hasField(t, isError) || hasMethod(t, "Err") || iteratorItem(t) != nil || isPager(t) || isTransport(t, false) && hasMethod(t, "ProtoAtLeast")
}

// speaksHTTP reports whether t sends HTTP requests, or has a field that does.
func speaksHTTP(t types.Type, depth int) bool {
	if do := methodOf(t, "Do"); do != nil && do.Results().Len() > 0 && isRawResponse(do.Results().At(0).Type()) {
		return true
	}
	fields, ok := pointee(t).Underlying().(*types.Struct)
	return ok && depth > 0 && slices.ContainsFunc(slices.Collect(fields.Fields()), func(f *types.Var) bool { return speaksHTTP(f.Type(), depth-1) })
}
