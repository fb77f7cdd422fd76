package main

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

func TestComparePutsTheRankersSideBySideAndLeavesTheHybridOut(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	const line = "eval --tools tools.json --cases holdout.jsonl --tuning tuning.yaml --compare"
	out, _ := sh.run(0, line+" --json")
	got := decode[struct{ Setups, Comparisons []object }](t, out)
	var pairs []string
	for _, c := range got.Comparisons {
		pairs = append(pairs, c["setup"].(string)+" / "+c["against"].(string))
	}
	want := []string{"lexical, tuned / lexical", "bleve / lexical", "bleve, tuned / lexical, tuned", "bleve, tuned / bleve"}
	if diff := cmp.Diff(want, pairs); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	out, _ = sh.run(0, "eval --tools tools.json --cases holdout.jsonl --tuning tuning.yaml --json")
	alone := decode[object](t, out)
	for _, key := range []string{"recall", "preload_all", "preload_threshold", "bound_tokens"} {
		if value := got.Setups[1][key]; value == nil || value != alone[key] {
			t.Errorf("%s is %v side by side, and %v alone", key, value, alone[key])
		}
	}
	out, log := sh.run(1, line+" --min-recall 0.99")
	testkit.Contains(t, out, "tokens bound", "search, median", "within noise", "Recall won by lexical, tuned against lexical", "holdout.jsonl:")
	testkit.Contains(t, log, "is below 0.99")
}

func TestAThresholdInTheTuningFileReachesEvalForItsOwnRankerOnly(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	sh.write("own.yaml", "version: 2\npreload:\n  lexical: 1\n")
	sh.write("cases.csv", "query,tools\nRefund a captured payment,billing/issue_refund\nHello,none\n")
	for ranker, want := range map[string][2]float64{"lexical": {1, 0}, "bleve": {0.5, 1}} {
		out, log := sh.run(0, "eval --tools tools.json --cases cases.csv --tuning own.yaml --json --ranker "+ranker)
		if got := decode[object](t, out); got["preload_threshold"] != want[0] || got["preload_all"] != want[1] || log != "" {
			t.Errorf("%s printed %s%s", ranker, out, log)
		}
	}
}

func TestAThresholdInTheTuningFileReachesTheLoopThroughMCP(t *testing.T) {
	t.Parallel()
	for tuning, want := range map[string]bool{"version: 1\n": true, "version: 2\npreload: {lexical: 1}\n": false} {
		sh := newShell(t)
		sh.write("own.yaml", tuning)
		server := provider(t, func(p bindertest.Prompt) bindertest.Reply { return bindertest.Say(strings.Join(p.ToolNames(), " ")) })
		out, _ := sh.run(0, chatLine(server, "chat")+" --preload --tuning own.yaml", "Write a memo for me.")
		if strings.Contains(out, "notes__write") != want {
			t.Errorf("under %q the model has %s", tuning, out)
		}
	}
}

func TestModelWrittenCasesAreSaidToFlatter(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	sh.write("drafts.jsonl", `{"query": "money back", "tools": ["billing/issue_refund"], "written_by_model": "m"}`)
	for _, command := range []string{"eval", "eval --compare", "tune --out new.yaml"} {
		out, log := sh.run(0, command+" --tools tools.json --cases drafts.jsonl --json")
		testkit.Contains(t, out+log, `"model_written":1`, "1 of these cases are model-written, so the figures flatter")
	}
}

func TestChatRecordsCasesThatEvalReads(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	server := provider(t, bindertest.Replies(
		bindertest.Use("request_tools", `{"operation": "read my note"}`), bindertest.Use("notes__read", "{}"), bindertest.Say("Milk.")))
	sh.run(0, chatLine(server, "chat")+" --record recorded.jsonl", "What does it say?")
	out, _ := sh.run(0, "eval --mcp mcp.json --cases recorded.jsonl --json")
	testkit.Contains(t, out, `"cases":1,"recall":1,`)
	if info, err := os.Stat(filepath.Join(sh.dir, "recorded.jsonl")); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the file is %v, error %v", info, err)
	}
}
