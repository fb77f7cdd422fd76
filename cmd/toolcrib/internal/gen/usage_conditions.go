package gen

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
)

// comparison notes a comparison of e with zero, and reports whether it is one.
func (t tracer) comparison(c *ast.BinaryExpr, e ast.Expr, u *usage) bool {
	switch {
	case isLogical(c):
		t.test(e, false, u)
	case c.X != e || !isZero(t.code.Types[c.Y]):
		return false
	case c.Op == token.EQL || c.Op == token.LEQ:
		t.test(c, true, u)
	case c.Op == token.NEQ || c.Op == token.GTR:
		t.test(c, false, u)
	default:
		return false
	}
	return true
}

// test notes a condition that holds if the value is zero, or else one that holds if it is not.
func (t tracer) test(condition ast.Expr, ifZero bool, u *usage) {
	u.tested = true
	alone := true // whether the condition decides the branch, whatever stands beside it
	for {
		switch parent := t.code.parents[condition].(type) {
		case *ast.ParenExpr:
			condition = parent
		case *ast.UnaryExpr:
			condition, ifZero = parent, !ifZero
		case *ast.BinaryExpr:
			condition, alone = parent, alone && (parent.Op == token.LOR) == ifZero
		case *ast.IfStmt:
			whenZero := parent.Else
			if ifZero {
				whenZero = parent.Body
			}
			if !alone || !t.fails(t.code, whenZero, maxErrorMakers) {
				u.zeroHandled = u.zeroHandled || ifZero
			} else if u.always = true; t.alwaysRuns(parent) {
				u.demanded = true
			}
			return
		case *ast.CaseClause:
			return
		default: // the outcome is a value, which is passed on
			u.always = true
			return
		}
	}
}

func isLogical(e *ast.BinaryExpr) bool { return e.Op == token.LAND || e.Op == token.LOR }

func isZero(v types.TypeAndValue) bool {
	return v.IsNil() || v.Value != nil && (v.Value.ExactString() == `""` || v.Value.Kind() != constant.String && v.Value.ExactString() == "0")
}
