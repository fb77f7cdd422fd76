package main

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/toolcrib/toolcrib/internal/lazy"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

// object is JSON as a script sees it, with keys that must match exactly.
type object = map[string]any

func matchesOf(t *testing.T, stdout string) []object {
	t.Helper()
	return decode[[]object](t, string(decode[map[string]json.RawMessage](t, stdout)["matches"]))
}

func TestSearchPrintsMatchesBestFirst(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	for _, ranker := range []string{"lexical", "bleve"} {
		out, log := sh.run(0, "search --tools tools.json --json --ranker "+ranker+" cancel an order")
		m := matchesOf(t, out)
		if len(m[0]) != 3 || m[0]["tool"] != "orders/cancel_order" || m[0]["bound"] != true || m[0]["score"].(float64) <= m[1]["score"].(float64) || log != "" {
			t.Errorf("%s printed %s%s", ranker, out, log)
		}
	}
	if out, _ := sh.run(0, "search --tools tools.json --json xylophone"); out != `{"matches":[]}`+"\n" {
		t.Errorf("no match printed %s", out)
	}
	out, _ := sh.run(0, "search --tools tools.json --tuning tuning.yaml --explain", "where is my parcel")
	testkit.Contains(t, out, "shipping/track_shipment", `"parcel" (example)`)
	out, _ = sh.run(0, "search --tools tools.json --tag billing --limit 1")
	testkit.Contains(t, out, "group of 3", "billing/send_invoice")
}

func TestEvalPrintsTheKeysThatScriptsUseAndGatesRecall(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	sh.write("two.jsonl", `{"query": "refund a payment", "tools": ["billing/issue_refund"]}
		{"query": "refund a payment", "tools": ["accounts/erase_customer"]}`)
	out, log := sh.run(1, "eval --tools tools.json --cases two.jsonl --json --min-recall 0.6")
	testkit.Contains(t, log, "recall 0.5000 is below --min-recall 0.6")
	got := decode[object](t, out)
	for key, want := range map[string]float64{"cases": 2, "recall": 0.5, "hit": 0.5, "mrr": 0.5, "ndcg": 0.5, "bound_recall": 0.5, "bound_mean": 1} {
		if got[key] != want {
			t.Errorf("%s is %v, want %v", key, got[key], want)
		}
	}
	for _, key := range []string{"p50_us", "build_ms"} {
		if _, ok := got[key].(float64); !ok {
			t.Errorf("%s is %v", key, got[key])
		}
	}
	out, _ = sh.run(0, "eval --tools tools.json --cases two.jsonl --min-recall 0.5")
	testkit.Contains(t, out, "two.jsonl:2: refund a payment", "want accounts/erase_customer", "got billing/issue_refund", `"refund" (name`, "outranked by")
	_, log = sh.run(0, "eval --tools tools.json --cases cases.jsonl --tuning tuning.yaml")
	testkit.Contains(t, log, "60 of these cases are among their tools' examples")
	_, log = sh.run(1, "eval --tools tools.json --cases cases.jsonl --tuning tuning.yaml --min-recall 0.5")
	testkit.Contains(t, log, "proves nothing")
}

func TestTuneReproducesTheExampleAndKeepsWhatPeopleWrote(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	shipped := sh.read("tuning.yaml")
	sh.write("tuning.yaml", strings.Replace(shipped, "where is my parcel", "stale", 1)+"  # Back in May.\n  billing/send_invoices:\n    tags: [tax]\n")
	out, log := sh.run(0, "tune --tools tools.json --cases cases.jsonl --out tuning.yaml --json")
	testkit.Contains(t, log, `"billing/send_invoices", which is not in the catalog; did you mean "billing/send_invoice"?`)
	if diff := cmp.Diff(shipped+"  # Back in May.\n  billing/send_invoices:\n    tags: [tax]\n", sh.read("tuning.yaml")); diff != "" {
		t.Errorf("run go generate ./examples/tuning (-shipped +made):\n%s", diff)
	}
	if r := decode[struct{ Before, After struct{ Recall float64 } }](t, out); r.After.Recall <= r.Before.Recall || r.After.Recall == 1 {
		t.Errorf("held-out recall went from %v to %v", r.Before.Recall, r.After.Recall)
	}
	out, _ = sh.run(0, "tune --tools tools.json --cases cases.jsonl --tuning tuning.yaml --out new.yaml")
	testkit.Contains(t, out, "12 of 12 tools", "held-out")
	testkit.Contains(t, sh.read("new.yaml"), "version: 1", "aliases: [rma]", "where is my parcel")
}

func TestCheckComparesTokenCostsAndListsProblems(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	sh.write("more.json", `[{"name": "blank"}, {"description": "nameless"}, {"name": "repay", "description": "Refund captured payments."}]`)
	out, _ := sh.run(0, "check --tools tools.json --tools more.json")
	testkit.Contains(t, out, "Estimated tokens", "sending all 14 tools", "No description (1)\n  blank", "billing/issue_refund  repay", "more.json:1: no name")
	out, _ = sh.run(0, "check --tools tools.json --json")
	got := decode[object](t, out)
	all, first, later := got["estimated_tokens"].(float64), got["estimated_discovery_tokens"].(float64), got["estimated_tokens_after_search"].(float64)
	if first < 50 || later != first+math.Floor(5*all/12) {
		t.Errorf("got %s", out)
	}
}

func TestASavedToolsListResponseIsAToolsFile(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	sh.write("saved.json", `{"jsonrpc": "2.0", "id": 1, "result": `+sh.read("tools.json")+"}")
	out, _ := sh.run(0, "search --tools saved.json refund")
	testkit.Contains(t, out, "billing/issue_refund")
}

func TestMCPServersSupplyACatalog(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	out, _ := sh.run(0, "search --mcp mcp.json --tools tools.json --json", "read the note; refund a payment")
	testkit.Contains(t, out, "notes/read", "billing/issue_refund")
	out, _ = sh.run(0, "export --mcp mcp.json")
	sh.write("exported.json", out)
	out, _ = sh.run(0, "search --tools exported.json memo")
	testkit.Contains(t, out, "notes/write")

	sh.write("mcp.json", strings.Replace(sh.read("mcp.json"), `{"notes"`, `{"broken": {"command": "./missing"}, "notes"`, 1))
	out, log := sh.run(0, "search --mcp mcp.json memo")
	testkit.Contains(t, out+log, "notes/write", `"broken" is unavailable`)
	for _, command := range []string{"export", "check", "eval --cases cases.jsonl", "tune --cases cases.jsonl --out new.yaml"} {
		_, log = sh.run(1, command+" --mcp mcp.json --tools tools.json")
		testkit.Contains(t, log, `would lack the tools of ["broken"]`)
	}
}

func TestHybridEmbedsOnceAndGetsOnlyItsOwnKey(t *testing.T) {
	t.Parallel()
	var texts atomic.Int64
	var key atomic.Value
	embedder := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var req struct{ Input []string }
		if err := json.NewDecoder(r.Body).Decode(&req); err != nil {
			t.Error(err)
		}
		key.Store(r.Header.Get("Authorization"))
		texts.Add(int64(len(req.Input)))
		var data []object
		for i, text := range req.Input {
			vector := []float32{1, 0}
			if strings.Contains(text, "refund") || strings.Contains(text, "money") {
				vector = []float32{0, 1}
			}
			data = append(data, object{"index": i, "embedding": vector})
		}
		fmt.Fprint(w, plain.JSON(object{"data": data}))
	}))
	defer embedder.Close()
	sh := newShell(t)
	sh.env = append(sh.env, "TOOLCRIB_EMBED_URL="+embedder.URL, "TOOLCRIB_EMBED_MODEL=m", "OPENAI_API_KEY=for-openai")
	const search = "search --tools tools.json --ranker hybrid --embed-cache vectors --json money"
	out, _ := sh.run(0, search)
	if matchesOf(t, out)[0]["tool"] != "billing/issue_refund" || strings.Contains(key.Load().(string), "for-openai") {
		t.Errorf("sent the key %q, and printed %s", key.Load(), out)
	}
	texts.Store(0)
	sh.env = append(sh.env, "TOOLCRIB_EMBED_API_KEY=for-embedder")
	if sh.run(0, search); texts.Load() != 1 || key.Load() != "Bearer for-embedder" {
		t.Errorf("the second run embedded %d texts with the key %q", texts.Load(), key.Load())
	}
	embedder.Close()
	_, log := sh.run(1, search+" --embed-model other")
	testkit.Contains(t, log, "embedding the tools")
}

// The shell fails any run that prints a control character.
func TestControlCharactersNeverReachTheTerminal(t *testing.T) {
	t.Parallel()
	const evil = "x\x1b[2J\u009b\u202e\x7f\r\a"
	sh := newShell(t)
	sh.write("evil.json", plain.JSON([]object{
		{"name": evil, "description": "zap " + evil}, {"name": "b", "source": evil, "description": "zap " + evil}, {"name": evil + "2", "tags": 1},
	}))
	sh.write("evil.jsonl", plain.JSON(object{"query": "nothing \x1b]0;\a", "tools": []string{evil}}))
	for _, line := range []string{"search --explain zap", "eval --cases evil.jsonl", "check", "tune --cases evil.jsonl --out evil.yaml"} {
		sh.run(0, line+" --tools evil.json")
		sh.run(0, line+" --tools evil.json --json")
	}
	sh.run(0, "export --tools evil.json")
	sh.run(1, "check --tools", evil)
	sh.run(2, evil)
	if out, _ := sh.run(0, "search --tools evil.json --json", evil); matchesOf(t, out)[0]["tool"] != evil {
		t.Errorf("JSON changed the tool's ID: %s", out)
	}
}

func TestMistakesGetAnErrorThatNamesTheCause(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	sh.write("typo.jsonl", "\n"+`{"query": "x", "tools": ["billing/isue_refund"]}`)
	sh.write("new.yaml", "version: 99\n")
	sh.write("none.json", `{"tools": []}`)
	cases := sh.read("cases.jsonl")
	for _, c := range []struct {
		code       int
		line, want string
	}{
		{2, "search --tools tools.json --limit 0 x", "--limit is 1 or more"},
		{2, "tune --tools tools.json --cases cases.jsonl --out t.yaml --ranker hybrid --embed-model m", "--embed-url"},
		{2, "eval --tools tools.json --cases cases.jsonl --ranker hybrid --embed-model m", "--embed-url"},
		{2, "chat --mcp mcp.json --wire chat --model m --ranker hybrid --embed-model m hi", "--embed-url"},
		{1, "search --tools mcp.json x", "give it with --mcp"},
		{1, "search --mcp tools.json x", "give it with --tools"},
		{1, "tune --tools missing.json --cases cases.jsonl --out no/dir/x", "cannot write --out no/dir/x: "},
		{2, "search refund", "--tools FILE, --mcp FILE or --openapi NAME=FILE"},
		{2, "search --tools tools.json --ranker magic x", "lexical"},
		{2, "eval --tools tools.json --cases cases.jsonl --min-recall 90", "from 0 to 1"},
		{2, "chat --wire chat --model m hi", "--mcp"},
		{2, "search --tools tools.json", "give the operation"},
		{1, "search --tools missing.json x", "missing.json"},
		{1, "search --tools cases.jsonl x", "cases.jsonl:"},
		{2, "search --tools tools.json --ranker hybrid --embed-model m x", "--embed-url"},
		{1, "check --tools none.json", "no usable tools in none.json"},
		{1, "check --tools tools.json --tuning new.yaml", "new.yaml:1: version 99 is newer"},
		{1, "eval --tools tools.json --cases typo.jsonl", `typo.jsonl:2: unknown tool "billing/isue_refund"; did you mean "billing/issue_refund"?`},
		{1, "tune --tools tools.json --cases cases.jsonl --out cases.jsonl", "cases.jsonl:1"},
		{1, "chat --mcp mcp.json --wire responses --model m hi", "OPENAI_API_KEY"},
		{1, "chat --mcp mcp.json --wire anthropic --model m hi", "ANTHROPIC_API_KEY"},
	} {
		out, log := sh.run(c.code, c.line)
		if testkit.Contains(t, log, c.want); out != "" {
			t.Errorf("%s also printed %s", c.line, out)
		}
	}
	if sh.read("cases.jsonl") != cases {
		t.Error("tune wrote over its cases")
	}
}

func TestHelpHasExamplesAndVersionIsPrinted(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	for _, command := range []string{"", "search", "eval", "tune", "check", "chat", "export"} {
		out, _ := sh.run(0, command+" --help")
		testkit.Contains(t, out, "Example", "  toolcrib "+command)
		if same, _ := sh.run(0, "help "+command); same != out {
			t.Errorf("help %s printed %s", command, same)
		}
	}
	out, _ := sh.run(0, "")
	testkit.Contains(t, out, "Usage: toolcrib")
	for _, line := range []string{"--version", "version"} {
		out, _ := sh.run(0, line)
		testkit.Contains(t, out, "toolcrib "+version())
	}
}

// The command links every package that has a lazy expression.
func TestEveryLazyExpressionCompiles(t *testing.T) {
	testkit.Equal(t, len(lazy.Expressions) > 0, true, "there are some")
	for _, expr := range lazy.Expressions {
		_, err := regexp.Compile(expr)
		testkit.Check(t, err)
	}
}
