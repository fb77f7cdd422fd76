// Package labelled loads the labelled retrieval sets that the selector's tests and benchmarks measure on.
package labelled

import (
	"path/filepath"
	"testing"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testenv"
	"github.com/toolcrib/toolcrib/selector/tune"
)

// Set is a catalog and requests whose right tools are known. It is safe for concurrent reading.
type Set struct {
	Name    string
	Catalog *catalog.Catalog
	Cases   []tune.Case
}

// Sets returns every set in the shared folder, or skips the test if there is no such folder.
func Sets(tb testing.TB) []Set {
	tb.Helper()
	var paths []string
	for _, pattern := range []string{"data/*/cases.jsonl", "data/harder/*/cases.jsonl"} {
		found, err := filepath.Glob(filepath.Join(testenv.Shared(tb), pattern))
		if err != nil || len(found) == 0 {
			tb.Fatalf("the shared folder has no %s (%v)", pattern, err)
		}
		paths = append(paths, found...)
	}
	var sets []Set
	for _, path := range paths {
		dir := filepath.Dir(path)
		cat, err := catalog.NewBuilder().ImportFile(filepath.Join(dir, "tools.json"), nil).Build()
		if err != nil {
			tb.Fatal(err)
		}
		cases, err := tune.ReadCases(path)
		if err != nil {
			tb.Fatal(err)
		}
		sets = append(sets, Set{Name: filepath.Base(dir), Catalog: cat, Cases: cases})
	}
	return sets
}
