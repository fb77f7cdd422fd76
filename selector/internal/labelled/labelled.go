// Package labelled loads the labelled retrieval sets that the selector's tests and benchmarks measure on.
package labelled

import (
	"path/filepath"
	"testing"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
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
		found, err := filepath.Glob(filepath.Join(testkit.Shared(tb), pattern))
		if err != nil || len(found) == 0 {
			tb.Fatalf("the shared folder has no %s (%v)", pattern, err)
		}
		paths = append(paths, found...)
	}
	var sets []Set
	for _, path := range paths {
		sets = append(sets, Read(tb, filepath.Dir(path)))
	}
	return sets
}

// Read returns the set in a folder, which has tools.json and cases.jsonl.
func Read(tb testing.TB, dir string) Set {
	tb.Helper()
	cat, err := catalog.NewBuilder().ImportFile(filepath.Join(dir, "tools.json"), nil).Build()
	if err != nil {
		tb.Fatal(err)
	}
	return Set{Name: filepath.Base(dir), Catalog: cat, Cases: readCases(tb, filepath.Join(dir, "cases.jsonl"))}
}

func readCases(tb testing.TB, path string) []tune.Case {
	tb.Helper()
	cases, err := tune.ReadCases(path)
	if err != nil {
		tb.Fatal(err)
	}
	return cases
}
