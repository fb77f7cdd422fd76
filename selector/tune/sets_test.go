package tune_test

import (
	"path/filepath"
	"testing"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/selector/tune"
)

func publicSet(t *testing.T, name string) (*catalog.Catalog, []tune.Case) {
	t.Helper()
	dir := filepath.Join(testkit.Shared(t), "data", name)
	cases, err := tune.ReadCases(filepath.Join(dir, "cases.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	return build(t, catalog.NewBuilder().ImportFile(filepath.Join(dir, "tools.json"), nil)), cases
}

func TestTuningLiftsHeldOutRecallOnPublicSets(t *testing.T) {
	for _, name := range []string{"toole", "azure-mcp", "bfcl-live", "seal-tools", "mcp-large"} {
		cat, cases := publicSet(t, name)
		r := tuned(t, cat, cases, nil)
		if floor := r.Before.Recall - 0.005; r.After.Recall < max(floor, 0.8) {
			t.Errorf("%s: tuning took held-out recall from %.3f to %.3f", name, r.Before.Recall, r.After.Recall)
		}
		t.Logf("%-10s recall %.1f to %.1f, MRR %.3f to %.3f, bound recall %.1f to %.1f", name,
			100*r.Before.Recall, 100*r.After.Recall, r.Before.MRR, r.After.MRR, 100*r.Before.BoundRecall, 100*r.After.BoundRecall)
	}
}
