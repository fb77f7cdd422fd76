package gen

import (
	"fmt"
	"go/types"
	"slices"
	"strconv"
	"strings"
)

// maxItems is how many of an iterator's items a tool returns. An iterator may page through a whole database.
const maxItems = 100

var errorType = types.Universe.Lookup("error").Type()

// An outcome is what a function returns, sorted by what becomes of it.
type outcome struct {
	results *types.Tuple
	shown   []*types.Var // to the model
	failure *types.Var   // the error, if there is one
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
		default:
			o.shown = append(o.shown, result)
		}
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

// A reply is how a handler turns the variables that hold a function's results into its own.
type reply struct {
	// success is what it returns, and zero what it returns beside an error.
	success, zero string
}

// writeResults gives t its result type, and the body that makes the call.
func (g *generator) writeResults(t *tool, o *outcome, call string) {
	r := g.replyFor(t, o.shown)
	var variables []string
	for result := range o.results.Variables() {
		switch i := slices.Index(o.shown, result); {
		case result == o.failure:
			variables = append(variables, "err")
		case i < 0:
			variables = append(variables, "_")
		default:
			variables = append(variables, resultVariable(i))
		}
	}
	assignment := strings.Join(variables, ", ") + " := " + call + "\n"
	// An error of any other type is tested first, or a nil pointer would become an error that is not nil.
	passesOn := o.failure != nil && types.Identical(o.failure.Type(), errorType) && r.success == "result, nil"
	switch {
	case passesOn && len(variables) == 2:
		t.Body = "return " + call
	case passesOn:
		t.Body = assignment + "return result, err"
	case o.failure != nil:
		t.Body = assignment + "if err != nil {\nreturn " + r.zero + ", err\n}\nreturn " + r.success
	case len(o.shown) > 0:
		t.Body = assignment + "return " + r.success
	default:
		t.Body = call + "\nreturn " + r.success
	}
}

func (g *generator) replyFor(t *tool, shown []*types.Var) reply {
	switch len(shown) {
	case 0:
		t.Out = "string"
		return reply{strconv.Quote(textDone) + ", nil", `""`}
	case 1:
		return g.soleReply(t, shown[0].Type())
	}
	t.Out = g.own("results")
	var values []string
	properties, fields := scope{}, scope{}
	for i, result := range shown {
		name := properties.claim(resultName(result))
		t.Results = append(t.Results, structField{fields.claim(exportedName(name)), g.spellOrAny(result.Type()), "`json:" + strconv.Quote(name) + "`"})
		values = append(values, resultVariable(i))
	}
	return reply{t.Out + "{" + strings.Join(values, ", ") + "}, nil", t.Out + "{}"}
}

func (g *generator) soleReply(t *tool, result types.Type) reply {
	switch item, canFail := iteratorItem(result); {
	case item != nil && canFail:
		t.Out = "any"
		return reply{g.own("firstItems") + "(result)", "nil"}
	case item != nil:
		t.Out = "any"
		return reply{g.own("firstItems") + "(" + g.own("withoutErrors") + "(result))", "nil"}
	case is(result, "net/url.URL") || is(result, "time.Duration"): // their JSON would be a struct, and nanoseconds
		t.Out = "string"
		return reply{"result.String(), nil", `""`}
	case is(pointee(result), "net/url.URL"): // it may be nil
		t.Out = "string"
		return reply{g.use("fmt", "fmt") + ".Sprint(result), nil", `""`}
	}
	t.Out = g.spellOrAny(result)
	return reply{"result, nil", "result"}
}

func resultVariable(index int) string {
	if index == 0 {
		return "result"
	}
	return "result" + strconv.Itoa(index+1)
}

func (g *generator) spellOrAny(t types.Type) string {
	if !g.canSpell(t) {
		return "any"
	}
	return g.spell(t)
}

func resultName(result *types.Var) string {
	if result.Name() == "" && types.Identical(result.Type(), types.Typ[types.Bool]) {
		return "ok"
	}
	return propertyName(result)
}
