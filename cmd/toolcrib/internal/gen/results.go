package gen

import (
	"errors"
	"fmt"
	"go/types"
	"slices"
	"strings"
)

// maxItems is how many of an iterator's items a tool returns. An iterator may page through a whole database.
const maxItems = 100

// maxBodyBytes is how much of an HTTP response's body a tool returns.
const maxBodyBytes = 1 << 20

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
		default:
			o.shown = append(o.shown, result)
		}
	}
	if len(o.shown) == 0 && o.transport != nil && isRawResponse(o.transport.Type()) {
		// Only its status says whether the call worked, and only its body holds the answer.
		o.shown, o.transport = []*types.Var{o.transport}, nil
		return o, nil
	}
	for _, result := range o.shown {
		t := result.Type()
		if item, _ := iteratorItem(t); item != nil && len(o.shown) == 1 {
			t = item
		}
		if err := unencodable(t, true, map[types.Type]bool{}); err != nil {
			return nil, fmt.Errorf("its result: %w", err)
		}
	}
	return o, nil
}

// isTransport reports whether a result tells how the answer came, not what it is.
// Such a value may hold cookies and credentials, and is kept from the model.
func isTransport(t types.Type, followsAnswer bool) bool {
	t = pointee(t)
	if is(t, "net/http.Response") || is(t, "net/http.Header") {
		return true
	}
	fields, isStruct := t.Underlying().(*types.Struct)
	if !isStruct {
		return false
	}
	return followsAnswer && nameOf(t) != nil && strings.HasSuffix(nameOf(t).Name(), "Response") ||
		slices.ContainsFunc(slices.Collect(fields.Fields()), func(f *types.Var) bool {
			return f.Embedded() && is(pointee(f.Type()), "net/http.Response")
		})
}

func isRawResponse(t types.Type) bool { return isPointer(t) && is(pointee(t), "net/http.Response") }

// iteratorItem returns the item type of an iter.Seq[T] or an iter.Seq2[T, error], or nil.
func iteratorItem(t types.Type) (item types.Type, canFail bool) {
	if !is(t, "iter.Seq") && !is(t, "iter.Seq2") {
		return nil, false
	}
	arguments := types.Unalias(t).(*types.Named).TypeArgs()
	if canFail = arguments.Len() == 2; canFail && !types.Identical(arguments.At(1), errorType) {
		return nil, false
	}
	return arguments.At(0), canFail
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
		return unencodable(u.Elem(), whole, seen)
	case *types.Struct:
		shown := false
		for i := range u.NumFields() {
			if f := u.Field(i); (f.Exported() || f.Embedded()) && !strings.Contains(u.Tag(i), `json:"-"`) {
				if err := unencodable(f.Type(), false, seen); err != nil {
					return fmt.Errorf("field %s: %w", f.Name(), err)
				}
				shown = true
			}
		}
		if whole && !shown && u.NumFields() > 0 {
			return fmt.Errorf("%s has no exported field to show", display(t))
		}
	}
	return nil
}
