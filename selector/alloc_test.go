//go:build !race

package selector_test

import (
	"testing"

	"github.com/toolcrib/toolcrib/selector"
)

// The race detector makes sync.Pool drop memory, so this is not built with it.
func TestASearchAllocatesLittle(t *testing.T) {
	s := index(t, build(t, jobs()), nil)
	for _, q := range []selector.Query{
		{Text: "Kindly start creating issues for the broken libraries, and then send a mesage using run_job."},
		{Text: "create", Tags: []string{"chat", "invented", "issues"}},
	} {
		if n := testing.AllocsPerRun(100, func() { ask(t, s, q) }); n > 10 {
			t.Errorf("%q takes %v allocations; want at most 10", q.Text, n)
		}
	}
}
