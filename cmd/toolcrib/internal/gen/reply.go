package gen

import (
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A reply is how a handler turns the variables that hold a function's results into its own.
type reply struct {
	// value is what it returns on success, and zero what it returns beside an error.
	value, zero string
	// fallible says that value is a call which returns an error too.
	fallible bool
}

func (r reply) statement() string {
	if r.fallible {
		return "return " + r.value
	}
	return "return " + r.value + ", nil"
}

// writeResults gives t its result type, and the body that makes the call.
func (g *generator) writeResults(t *tool, o *outcome, call string) {
	r := g.replyFor(t, o.shown)
	var paged *types.Var
	if o.transport != nil && len(o.shown) > 0 && !r.fallible {
		if p := g.pagerFor(o.transport.Type()); p != nil {
			paged, t.Out, r = o.transport, "any", reply{value: p.Func + "(" + r.value + ", response)", zero: "nil"}
		}
	}
	var variables []string
	for result := range o.results.Variables() {
		switch i := slices.Index(o.shown, result); {
		case result == o.failure:
			variables = append(variables, "err")
		case result == paged:
			variables = append(variables, "response")
		case i < 0:
			variables = append(variables, "_")
		default:
			variables = append(variables, resultVariable(i))
		}
	}
	assignment := strings.Join(variables, ", ") + " := " + call + "\n"
	// An error of any other type is tested first, or a nil pointer would become an error that is not nil.
	passesOn := o.failure != nil && types.Identical(o.failure.Type(), errorType) && r.value == "result"
	switch {
	case passesOn && len(variables) == 2:
		t.Body = "return " + call
	case passesOn:
		t.Body = assignment + "return result, err"
	case o.failure != nil:
		t.Body = assignment + "if err != nil {\nreturn " + r.zero + ", err\n}\n" + r.statement()
	case len(o.shown) > 0:
		t.Body = assignment + r.statement()
	default:
		t.Body = call + "\n" + r.statement()
	}
}

func (g *generator) replyFor(t *tool, shown []*types.Var) reply {
	switch len(shown) {
	case 0:
		t.Out = "string"
		return reply{value: strconv.Quote(textDone), zero: `""`}
	case 1:
		return g.soleReply(t, shown[0].Type())
	}
	t.Out, t.ResultsType = g.own("results"), g.own("results")
	var values []string
	properties, fields := scope{}, scope{}
	for i, result := range shown {
		name := properties.claim(resultName(result))
		goType, value := g.shownAs(result.Type(), resultVariable(i))
		t.Results = append(t.Results, structField{fields.claim(exportedName(name)), goType, jsonTag(name)})
		values = append(values, value)
	}
	return reply{value: t.Out + "{" + strings.Join(values, ", ") + "}", zero: t.Out + "{}"}
}

func (g *generator) soleReply(t *tool, result types.Type) reply {
	switch item, canFail := iteratorItem(result); {
	case item != nil && canFail:
		t.Out = "any"
		return reply{value: g.own("firstItems") + "(result)", zero: "nil", fallible: true}
	case item != nil:
		t.Out = "any"
		return reply{value: g.own("firstItems") + "(" + g.own("withoutErrors") + "(result))", zero: "nil", fallible: true}
	case isRawResponse(result):
		t.Out = "any"
		return reply{value: g.own("statusAndBody") + "(result)", zero: "nil"}
	}
	var value string
	if t.Out, value = g.shownAs(result, "result"); value != "result" {
		return reply{value: value, zero: `""`}
	}
	return reply{value: value, zero: value}
}

// shownAs returns the type and the expression with which a variable of type t is shown to the model.
func (g *generator) shownAs(t types.Type, variable string) (goType, value string) {
	switch {
	case is(t, "net/url.URL") || is(t, "time.Duration"): // their JSON would be a struct, and nanoseconds
		return "string", variable + ".String()"
	case is(pointee(t), "net/url.URL") || is(pointee(t), "time.Duration"): // it may be nil
		return "string", g.use("fmt", "fmt") + ".Sprint(" + variable + ")"
	case !g.canSpell(t):
		return "any", variable
	}
	return g.spell(t), variable
}

func jsonTag(text string) string { return "`json:" + strconv.Quote(text) + "`" }

func resultVariable(index int) string {
	if index == 0 {
		return "result"
	}
	return "result" + strconv.Itoa(index+1)
}

func resultName(result *types.Var) string {
	if result.Name() == "" && types.Identical(result.Type(), types.Typ[types.Bool]) {
		return "ok"
	}
	return propertyName(result)
}

// A pager is a generated function that adds to a result the cursors in one type of response.
type pager struct {
	original types.Type

	Func, Response string
	IsPointer      bool
	Cursors        []structField
}

// cursorName matches the fields of a response that lead to the next page. A link is not among them, since it may hold a key.
var cursorName = regexp.MustCompile(`^(next_(page|page_token|cursor|token|offset|marker|key)|(end_)?cursor|after|continuation(_token)?)$`)

// pagerFor returns the pager for a type of response, and adds it to the file the first time. It is nil if the type has no cursor.
func (g *generator) pagerFor(response types.Type) *pager {
	if i := slices.IndexFunc(g.pagers, func(p *pager) bool { return types.Identical(p.original, response) }); i >= 0 {
		return g.pagers[i]
	}
	fields, isStruct := pointee(response).Underlying().(*types.Struct)
	if !isStruct || !g.canSpell(response) {
		return nil
	}
	p := &pager{original: response, IsPointer: isPointer(response)}
	for field := range fields.Fields() {
		_, isScalar := pointee(field.Type()).Underlying().(*types.Basic)
		if name := snakeCase(field.Name()); isScalar && field.Exported() && g.canSpell(field.Type()) && cursorName.MatchString(name) {
			p.Cursors = append(p.Cursors, structField{field.Name(), g.spell(field.Type()), jsonTag(name + ",omitempty")})
		}
	}
	if p.Cursors == nil {
		return nil
	}
	p.Func, p.Response = g.names.claim("withNextPage"), g.spell(response)
	g.pagers = append(g.pagers, p)
	return p
}
