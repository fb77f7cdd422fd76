package catalog_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/toolcrib/toolcrib/catalog"
)

func typedTools(n int) *catalog.Builder {
	b := catalog.NewBuilder()
	for i := range n {
		b.Add(fmt.Sprint("source", i%20), catalog.Func(fmt.Sprint("list_issues_", i), "List the issues of a repository, newest first.",
			func(context.Context, issueQuery) (string, error) { return "", nil }))
	}
	return b
}

func BenchmarkFuncAndBuild(b *testing.B) {
	for _, n := range []int{1000, 10_000} {
		b.Run(fmt.Sprint("tools=", n), func(b *testing.B) {
			for b.Loop() {
				mustBuild(b, typedTools(n))
			}
		})
	}
}

func BenchmarkReadToolsFile(b *testing.B) {
	for _, n := range []int{1000, 10_000} {
		data := []byte(exported(b, mustBuild(b, typedTools(n))))
		b.Run(fmt.Sprint("tools=", n), func(b *testing.B) {
			for b.Loop() {
				mustBuild(b, catalog.NewBuilder().ImportJSON(data, nil))
			}
		})
	}
}
