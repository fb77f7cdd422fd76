package main

import (
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/testkit"
)

const explainedTools = `[
	{"source": "billing", "name": "refund_payment", "description": "Refund a payment.", "needs": ["vault/unlock"]},
	{"source": "vault", "name": "unlock", "description": "Unlock the vault."},
	{"source": "mail", "name": "send_message", "description": "Send a message to a customer about a payment or an order."}]`

func TestSearchSaysWhyAToolCameAlong(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	sh.write("small.json", explainedTools)
	out, _ := sh.run(0, "search --tools small.json --explain", "refund a payment")
	testkit.Contains(t, out, "vault/unlock", "for billing/refund_payment: a stated need")
}

func TestSearchWithPreloadAgreesWithEvalAndSaysWhatFellShort(t *testing.T) {
	t.Parallel()
	const message = "I wonder what my grandmother would think of such a customer"
	sh := newShell(t)
	sh.write("small.json", explainedTools)
	sh.write("one.jsonl", `{"query": "`+message+`", "tools": ["mail/send_message"]}`)
	searched, _ := sh.run(0, "search --tools small.json --preload --json", message)
	evaluated, _ := sh.run(0, "eval --tools small.json --cases one.jsonl --json")

	match := gjson.Get(searched, "matches.0")
	if match.Get("tool").Str != "mail/send_message" || match.Get("bound").Bool() || !match.Get("confidence").Exists() || match.Get("not_preloaded").Str == "" {
		t.Fatalf("got %s", searched)
	}
	testkit.Equal(t, match.Get("not_preloaded").Str, gjson.Get(evaluated, "preload_misses.0.cause").Str)
}

func TestEachLiftThatWantProposesDoesWhatItSays(t *testing.T) {
	t.Parallel()
	const request = "give her the money back"
	sh := newShell(t)
	sh.write("small.json", explainedTools)
	out, _ := sh.run(0, "search --tools small.json --want billing/refund_payment", request)
	testkit.Contains(t, out, "billing/refund_payment is not in the first twenty", "money", "would lift it")

	out, _ = sh.run(0, "search --tools small.json --want billing/refund_payment --json", request)
	lifts := gjson.Get(out, "want.lifts").Array()
	if len(lifts) == 0 {
		t.Fatalf("no lift in %s", out)
	}
	for _, lift := range lifts {
		sh.write("lifted.yaml", "tools:\n  billing/refund_payment:\n    "+lift.Get("add").Str)
		then, _ := sh.run(0, "search --tools small.json --tuning lifted.yaml --want billing/refund_payment --json", request)
		testkit.Equal(t, gjson.Get(then, "want.[rank,bound,preloaded]").Raw, lift.Get("[rank,bound,preloaded]").Raw, lift.Raw)
	}
	_, log := sh.run(1, "search --tools small.json --want billing/refund_paymnet", request)
	testkit.Contains(t, log, `did you mean "billing/refund_payment"?`)
}

func TestEvalGroupsItsFiguresByAColumn(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	sh.write("small.json", explainedTools)
	sh.write("by.csv", "query,tools,Language\nrefund a payment,billing/refund_payment,en\nGeld zurück,billing/refund_payment,de\n")
	sh.write("by.jsonl", `{"query": "refund a payment", "tools": ["billing/refund_payment"], "language": "en"}
		{"query": "Geld zurück", "tools": ["billing/refund_payment"], "language": "de"}`)
	for _, file := range []string{"by.csv", "by.jsonl"} {
		out, _ := sh.run(0, "eval --tools small.json --by language --json --cases "+file)
		testkit.Equal(t, gjson.Get(out, "groups.#.[value,recall]").Raw, `[["de",0],["en",1]]`, file)
	}
	_, log := sh.run(1, "eval --tools small.json --cases by.csv --by tongue")
	testkit.Contains(t, log, `no case has a column "tongue"`, `"language"`)
}
