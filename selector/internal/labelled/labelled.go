// Package labelled loads the labelled retrieval sets that the selector's tests and benchmarks measure on.
package labelled

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testenv"
)

// Set is a catalog and requests whose right tools are known. It is safe for concurrent reading.
type Set struct {
	Name    string
	Catalog *catalog.Catalog
	Cases   []Case
}

// Case is a request and the IDs of the tools that serve it. It is a plain value.
type Case struct {
	Query string   `json:"query"`
	Tools []string `json:"tools"`
}

// Sets returns every set in the shared folder, by name, or skips the test if there is no such folder.
func Sets(tb testing.TB) []Set {
	tb.Helper()
	paths, err := filepath.Glob(filepath.Join(testenv.Shared(tb), "data", "*", "cases.jsonl"))
	if err != nil || len(paths) == 0 {
		tb.Fatalf("no labelled sets in the shared folder (%v)", err)
	}
	var sets []Set
	for _, path := range paths {
		dir := filepath.Dir(path)
		cat, err := catalog.NewBuilder().ImportFile(filepath.Join(dir, "tools.json"), nil).Build()
		if err != nil {
			tb.Fatal(err)
		}
		sets = append(sets, Set{Name: filepath.Base(dir), Catalog: cat, Cases: readCases(tb, path)})
	}
	return sets
}

func readCases(tb testing.TB, path string) (cases []Case) {
	tb.Helper()
	file, err := os.Open(path)
	if err != nil {
		tb.Fatal(err)
	}
	defer file.Close() //nolint:errcheck // only read
	for decoder := json.NewDecoder(file); decoder.More(); {
		var c Case
		if err := decoder.Decode(&c); err != nil {
			tb.Fatalf("%s: %v", path, err)
		}
		cases = append(cases, c)
	}
	return cases
}
