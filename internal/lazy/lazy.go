// Package lazy puts off work that would otherwise slow the start of every program that links toolcrib.
package lazy

import (
	"os"
	"regexp"
	"strings"
	"sync"
)

// inTest says that this is a binary of "go test". Asking package testing would link it into users' programs.
var inTest = len(os.Args) > 0 && strings.HasSuffix(strings.TrimSuffix(os.Args[0], ".exe"), ".test")

// Regexp stands in for [regexp.MustCompile] in a package's variables. The function that it returns compiles the
// expression when it is first called. In a test it is compiled at once, so that a faulty one cannot go unnoticed.
func Regexp(expr string) func() *regexp.Regexp {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
	if inTest {
		compiled()
	}
	return compiled
}
