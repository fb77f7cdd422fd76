// Package lazy puts off work that would otherwise slow the start of every program that links toolcrib.
package lazy

import (
	"regexp"
	"sync"
)

// Expressions has each expression that [Regexp] was given, so that a test can find a faulty one.
var Expressions []string

// Regexp stands in for [regexp.MustCompile] in a package's variables, and only there. The function that it returns
// compiles the expression when it is first called.
func Regexp(expr string) func() *regexp.Regexp {
	Expressions = append(Expressions, expr)
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}
