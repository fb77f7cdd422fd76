package gen

import (
	"cmp"
	"errors"
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/lazy"
)

var errorType = types.Universe.Lookup("error").Type()

// An outcome is what a function returns, sorted by what becomes of it.
type outcome struct {
	results *types.Tuple
	shown   []*types.Var // to the model
	failure *types.Var   // the error, if there is one
	// transport is the result that tells how the answer came, if there is one. See isTransport.
	transport *types.Var
}

func outcomeOf(signature *types.Signature) (*outcome, error) {
	o := &outcome{results: signature.Results()}
	for i := range o.results.Len() {
		result := o.results.At(i)
		t := result.Type()
		switch {
		case i == o.results.Len()-1 && (types.IsInterface(t) || isPointer(t)) && types.AssignableTo(t, errorType):
			o.failure = result
		case isTransport(t, len(o.shown) > 0):
			o.transport = result
		case isEmptyMessage(pointee(t)) && !isNamedLike(requestName(), "", t) && !isPager(t):
		default:
			o.shown = append(o.shown, result)
		}
	}
	for _, result := range o.shown {
		t := result.Type()
		if item := iteratorItem(t); item != nil && len(o.shown) == 1 {
			t = item
		} else if len(o.shown) == 1 && (hasMethod(t, "RowsAffected") || hasField(t, isRawResponse) && !isMachinery(pointee(t))) {
			break
		} else if isPager(t) {
			return nil, fmt.Errorf("its result: %s must be read step by step, in a way that is not known; write a function that returns its items", display(t))
		}
		for _, variant := range variantsOf(t) {
			if hasField(variant, isStream) {
				return nil, fmt.Errorf("its result: %s holds a stream", display(pointee(variant)))
			}
		}
		if err := unencodable(t, true, map[types.Type]bool{}); err != nil {
			return nil, fmt.Errorf("its result: %w", err)
		}
	}
	return o, nil
}

// variantsOf returns the types that a result may have: those that implement an interface with an unexported method, or else t.
func variantsOf(t types.Type) []types.Type {
	closed, ok := t.Underlying().(*types.Interface)
	if !ok || closed.NumMethods() != 1 || closed.Method(0).Exported() {
		return []types.Type{t}
	}
	return implementers(closed, closed.Method(0).Pkg())
}

// hasField reports whether t is a struct, or a pointer to one, with an exported field of some kind that JSON would show.
func hasField(t types.Type, isOfKind func(types.Type) bool) bool {
	fields, ok := pointee(t).Underlying().(*types.Struct)
	for i := 0; ok && i < fields.NumFields(); i++ {
		if f := fields.Field(i); f.Exported() && !strings.Contains(fields.Tag(i), `json:"-"`) && isOfKind(f.Type()) {
			return true
		}
	}
	return false
}

func isStream(t types.Type) bool { return types.IsInterface(t) && hasMethod(t, "Read") }

// isTransport reports whether a result tells how the answer came, not what it is.
// Such a value may hold cookies and credentials, and is kept from the model.
func isTransport(t types.Type, followsAnswer bool) bool {
	t = pointee(t)
	if is(t, "net/http.Response") || is(t, "net/http.Header") {
		return true
	}
	_, isStruct := t.Underlying().(*types.Struct)
	promoted, _, _ := types.LookupFieldOrMethod(t, true, nil, "ProtoAtLeast") // it comes with an embedded response, at any depth
	method, _ := promoted.(*types.Func)
	return method != nil && isRawResponse(method.Signature().Recv().Type()) ||
		isStruct && followsAnswer && nameOf(t) != nil && strings.HasSuffix(nameOf(t).Name(), "Response")
}

func isRawResponse(t types.Type) bool { return isPointer(t) && is(pointee(t), "net/http.Response") }

// iteratorItem returns the item type of an iterator that catalog.Func can read, or nil. That is a function in the
// shape of iter.Seq[T] or iter.Seq2[T, error], or a cursor with the methods Next, Err, and Current, Value or Item.
func iteratorItem(t types.Type) types.Type {
	if sequence, ok := t.Underlying().(*types.Signature); ok && sequence.Params().Len() == 1 && sequence.Results().Len() == 0 {
		yield, ok := sequence.Params().At(0).Type().Underlying().(*types.Signature)
		if ok && returnsOnly(yield, types.Typ[types.Bool]) &&
			(yield.Params().Len() == 1 || yield.Params().Len() == 2 && types.Identical(yield.Params().At(1).Type(), errorType)) {
			return yield.Params().At(0).Type()
		}
	}
	methods := types.NewMethodSet(t) // a value does not have those of its pointer
	method := func(name string, mayTake ...string) *types.Signature {
		if found := methods.Lookup(nil, name); found != nil {
			signature := found.Type().(*types.Signature)
			if n := signature.Params().Len(); n == 0 || n == 1 && len(mayTake) > 0 && is(signature.Params().At(0).Type(), mayTake[0]) {
				return signature
			}
		}
		return nil
	}
	current := cmp.Or(method("Current"), method("Value"), method("Item"))
	if returnsOnly(method("Next", "context.Context"), types.Typ[types.Bool]) && returnsOnly(method("Err"), errorType) && current != nil && current.Results().Len() == 1 {
		return current.Results().At(0).Type()
	}
	return nil
}

func returnsOnly(signature *types.Signature, t types.Type) bool {
	return signature != nil && signature.Results().Len() == 1 && types.Identical(signature.Results().At(0).Type(), t)
}

var pagerName = lazy.Regexp(`(^|_)(iter|iterator|pager|paginator|pagination)$`)

// isPager reports whether t fetches its items by calls of a method, so that its fields are not the answer.
func isPager(t types.Type) bool {
	if fields, ok := pointee(t).Underlying().(*types.Struct); ok && isNamedLike(pagerName(), "", t) &&
		slices.ContainsFunc(slices.Collect(fields.Fields()), func(f *types.Var) bool { return !f.Exported() && isPointer(f.Type()) }) {
		return true
	}
	return slices.ContainsFunc([]string{"Next", "NextPage", "Recv"}, func(name string) bool {
		step := methodOf(t, name)
		if step == nil || step.Results().Len() == 0 {
			return false
		}
		last := step.Results().At(step.Results().Len() - 1).Type()
		return types.Identical(last, errorType) || types.Identical(last, types.Typ[types.Bool])
	})
}

// unencodable says why JSON could show nothing of a value of type t, if that is so. whole says that it is the result itself.
func unencodable(t types.Type, whole bool, seen map[types.Type]bool) error {
	if seen[t] || hasMethod(t, "MarshalJSON", "MarshalText") {
		return nil
	}
	seen[t] = true
	if isRawResponse(t) {
		return fmt.Errorf("an %s may hold credentials", display(pointee(t)))
	}
	switch u := t.Underlying().(type) {
	case *types.Chan, *types.Signature:
		return fmt.Errorf("JSON has no form for %s", display(t))
	case *types.Basic:
		if u.Info()&types.IsComplex != 0 || u.Kind() == types.UnsafePointer {
			return fmt.Errorf("JSON has no form for %s", display(t))
		}
	case *types.Interface:
		if whole && hasMethod(t, "Read", "Write", "Close") {
			return fmt.Errorf("%s is a stream", display(t))
		}
		if whole && types.Identical(t, errorType) { // JSON would show {}, or fields that are not for the model
			return errors.New("an error must be the last result, and there may be only one")
		}
	case *types.Pointer:
		if whole { // any other may well be nil
			return unencodable(u.Elem(), true, seen)
		}
	case interface{ Elem() types.Type }:
		if m, isMap := u.(*types.Map); isMap && !hasJSONKeys(m, "MarshalText") {
			return fmt.Errorf("JSON has no form for the keys of %s", display(t))
		}
		return unencodable(surely(u.Elem()), whole, seen)
	case *types.Struct:
		for i := range u.NumFields() {
			if f := u.Field(i); (f.Exported() || f.Embedded()) && !strings.Contains(u.Tag(i), `json:"-"`) {
				inner := f.Type()
				if f.Embedded() {
					inner = surely(inner)
				}
				if err := unencodable(inner, false, seen); err != nil {
					return fmt.Errorf("field %s: %w", f.Name(), err)
				}
			}
		}
		if whole && u.NumFields() > 0 && !showsSomething(t, map[types.Type]bool{}) {
			return fmt.Errorf("%s has no exported field to show", display(t))
		}
	}
	return nil
}

// surely returns what t points to, in a place where it is hardly ever nil. A response is known by its pointer.
func surely(t types.Type) types.Type {
	if isRawResponse(t) {
		return t
	}
	return pointee(t)
}

// showsSomething reports whether a struct has a field that JSON shows, its own or an embedded struct's.
func showsSomething(t types.Type, seen map[types.Type]bool) bool {
	fields := t.Underlying().(*types.Struct)
	seen[t] = true
	for i := range fields.NumFields() {
		f, inner := fields.Field(i), pointee(fields.Field(i).Type())
		_, isStruct := inner.Underlying().(*types.Struct)
		switch {
		case strings.Contains(fields.Tag(i), `json:"-"`):
		case f.Embedded() && isStruct && !seen[inner] && showsSomething(inner, seen), f.Exported() && (!f.Embedded() || !isStruct):
			return true
		}
	}
	return false
}
