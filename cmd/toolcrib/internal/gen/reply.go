package gen

import (
	"cmp"
	"go/types"
	"slices"
	"strconv"
	"strings"
)

// writeResults gives t the body that makes the call and hands its results to package gentool.
func (g *generator) writeResults(t *tool, o *outcome, call string) {
	var variables []string
	for result := range o.results.Variables() {
		switch i := slices.Index(o.shown, result); {
		case result == o.failure:
			variables = append(variables, "err")
		case result == o.transport:
			variables = append(variables, "response")
		case i < 0:
			variables = append(variables, "_")
		default:
			variables = append(variables, resultVariable(i))
		}
	}
	orNil := func(variable string) string {
		if slices.Contains(variables, variable) {
			return variable
		}
		return "nil"
	}
	helper, passed := "Done", []string{orNil("response"), orNil("err")}
	if len(o.shown) > 0 {
		helper, passed = "Reply", slices.Insert(passed, 0, g.answer(t, o.shown))
	} else if t.filled != nil {
		helper, passed = "Reply", slices.Insert(passed, 0, g.answer(t, []*types.Var{t.filled}))
	}
	returning := func(arguments ...string) string {
		return "return " + g.helper(helper) + "(" + strings.Join(arguments, ", ") + ")"
	}
	switch {
	case slices.Equal(variables, passed):
		t.Body += returning(call)
	case slices.ContainsFunc(variables, func(name string) bool { return name != "_" }):
		t.Body += strings.Join(variables, ", ") + " := " + call + "\n" + returning(passed...)
	default:
		t.Body += call + "\n" + returning(passed...)
	}
}

// answer returns the expression for the results that the model is shown. Several become the fields of a struct.
func (g *generator) answer(t *tool, shown []*types.Var) string {
	first := shown[0].Type()
	if record := leafOf(cmp.Or(iteratorItem(first), first)); formOf(record) == formStruct && g.canSpell(record) {
		t.Returns = g.spell(record)
	}
	if len(shown) == 1 {
		return resultVariable(0)
	}
	t.ResultsType = g.own("results")
	var values []string
	properties, fields := scope{}, scope{}
	for i, result := range shown {
		name := properties.claim(resultName(result))
		t.Results = append(t.Results, structField{fields.claim(exportedName(name)), "any", "`json:" + strconv.Quote(name) + "`"})
		values = append(values, resultVariable(i))
	}
	return t.ResultsType + "{" + strings.Join(values, ", ") + "}"
}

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
