package main

import (
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/testkit"
)

func TestTuningOnTasksSavesTheSearchesThatEvalLists(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	sh.write("small.json", `[{"source": "billing", "name": "refund", "description": "Refund a payment."},
		{"source": "vault", "name": "unlock", "description": "Unlock the vault."}]`)
	const calls = `", "calls": [{"tool": "vault/unlock"}, {"tool": "billing/refund"}]}]}` + "\n"
	sh.write("tasks.jsonl", `{"turns": [{"user": "Refund a payment.`+calls+`{"turns": [{"user": "Refund her payment.`+calls)

	out, _ := sh.run(0, "eval --tools small.json --tasks tasks.jsonl")
	testkit.Contains(t, out, "tasks.jsonl:2, turn 1: Refund her payment.", "- vault/unlock: the message does not match it")
	out, _ = sh.run(0, "tune --tools small.json --tasks tasks.jsonl --out learnt.yaml")
	testkit.Contains(t, out, "with needs for 1 tools")
	out, _ = sh.run(0, "eval --tools small.json --tasks tasks.jsonl --tuning learnt.yaml --json")
	testkit.Equal(t, gjson.Get(out, "[no_search,searches_mean]").Raw, "[1,0]")
	if gjson.Get(out, "tokens_mean").Float() == 0 {
		t.Errorf("no tokens in %s", out)
	}
}
