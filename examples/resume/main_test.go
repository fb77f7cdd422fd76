package main

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestApprovalSurvivesARestartAndRunsOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "refund.json")
	for i, step := range []struct {
		args              []string
		waiting, refunded bool
	}{
		{[]string{path}, true, false},
		{[]string{path}, true, false},
		{[]string{path, "approve"}, false, true},
		{[]string{path, "approve"}, false, false},
	} {
		var out strings.Builder
		if err := run(t.Context(), &out, step.args...); err != nil {
			t.Fatal(err)
		}
		if strings.Contains(out.String(), "waiting") != step.waiting || strings.Contains(out.String(), "Refunded") != step.refunded {
			t.Errorf("run %d, want %+v:\n%s", i+1, step, &out)
		}
	}
}
