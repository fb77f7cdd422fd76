package main

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/toolcrib/toolcrib/selector/tune"
)

func TestRecall(t *testing.T) {
	sel, err := tunedSelector(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	cases, err := tune.ReadCases("holdout.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	report, err := tune.Evaluate(t.Context(), sel, cases, nil)
	if err != nil {
		t.Fatal(err)
	}
	if err := report.Require(0.5); err != nil {
		t.Error(err)
	}
}

func TestTheToolsFileIsCurrent(t *testing.T) {
	saved, err := os.ReadFile("tools.json")
	if err != nil {
		t.Fatal(err)
	}
	var current strings.Builder
	if err := export(&current); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(saved), current.String()); diff != "" {
		t.Errorf("run go generate (-saved +current):\n%s", diff)
	}
}
