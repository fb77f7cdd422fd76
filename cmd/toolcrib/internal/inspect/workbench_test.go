package inspect_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/cmd/toolcrib/internal/inspect"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/tune"
)

const refund, cancel = "billing/issue_refund", "orders/cancel_order"

func TestTryShowsMatchesReasonsAndCosts(t *testing.T) {
	s := newSite(t).start()
	got := s.call("try", object{"query": "refund a payment"})
	testkit.Equal(t, got.Get("[search.matches.0.tool,search.matches.0.bound,search.matches.0.why.0.word,preload.matches.0.bound]").Raw, `["`+refund+`",true,"refund",true]`)
	testkit.Equal(t, got.Get("tokens.all").Int(), s.call("check", nil).Get("estimated_tokens").Int())
	own := s.call("tools", nil).Get(`#(id=="` + refund + `").tokens`).Int()
	testkit.Equal(t, got.Get("tokens.searched").Int(), own+s.call("check", nil).Get("estimated_discovery_tokens").Int())
	testkit.Contains(t, s.call("tool", object{"tool": refund}).Get("description"), "Refund")
	testkit.Contains(t, s.expect(http.StatusUnprocessableEntity, "try", object{"query": strings.Repeat("a ", selector.MaxQueryBytes)}), "too long")
}

func TestTheLatestCaseCanBeChangedOrTakenBack(t *testing.T) {
	s := newSite(t).start()
	s.call("mark", object{"query": "hello", "noTool": true})
	const first = `{"query":"hello","tools":[]}` + "\n"
	s.call("mark", object{"query": "undo it", "right": cancel})
	s.call("mark", object{"query": "undo it ", "right": refund})
	testkit.Equal(t, s.read(s.CasesPath), first+`{"query":"undo it","tools":["`+cancel+`","`+refund+`"]}`+"\n")
	testkit.Equal(t, s.call("judge", nil).Get("draft.[cases,no_tool_cases]").Raw, "[1,1]")

	testkit.Contains(t, s.expect(http.StatusUnprocessableEntity, "mark", object{"query": "hello", "right": refund}), "a case already", "cases.jsonl:1")
	testkit.Contains(t, s.expect(http.StatusUnprocessableEntity, "mark", object{"query": "x", "right": "nope"}), `no tool has the ID "nope"`)
	s.call("mark", object{"query": "undo it", "wrong": cancel})
	testkit.Equal(t, s.read(s.CasesPath), first+`{"query":"undo it","tools":["`+refund+`"]}`+"\n")
	testkit.Equal(t, s.call("mark", object{"query": "undo it"}).Get("cases").Int(), 1)
	testkit.Equal(t, s.read(s.CasesPath), first)
	s.expect(http.StatusUnprocessableEntity, "mark", object{"query": "hello"})
}

func TestASpreadsheetKeepsItsFormAndItsByteOrderMark(t *testing.T) {
	s := newSite(t)
	s.CasesPath = filepath.Join(t.TempDir(), "cases.csv")
	const sheet = "\uFEFFtools;query;notes\r\n"
	s.write(s.CasesPath, sheet)
	testkit.Equal(t, s.start().call("mark", object{"query": "rembourse-la; s'il te plaît", "right": refund}).Get("changed.#").Int(), 0)
	testkit.Equal(t, s.read(s.CasesPath), sheet+refund+`;"rembourse-la; s'il te plaît";`+"\r\n")
}

func TestAnEditIsJudgedAndWrittenOnlyWhenSaved(t *testing.T) {
	s := newSite(t).withExample().start()
	before := s.read(s.TuningPath)
	const query = "compensate her for the missing chair"
	testkit.Contains(t, s.call("judge", nil).Get("draft.misses.#.query"), query)
	testkit.Contains(t, s.call("want", object{"query": query, "tool": refund}).Get("lifts.0.[list,texts]"), "tags", "compensate")

	id := s.add("tags", refund, "compensate").Get("edits.0.id").Int()
	testkit.Equal(t, s.call("judge", nil).Get("recall.[won.#.query,lost]").Raw, `[["`+query+`"],[]]`)
	testkit.Equal(t, s.call("try", object{"query": query}).Get("search.matches.0.tool").Str, refund)
	s.add("aliases", cancel, "coupon that expires on Friday")
	testkit.Contains(t, s.call("judge", nil).Get("rank.lost.#.query"), "coupon")

	testkit.Equal(t, s.call("discard", object{"ids": []int64{id}}).Get("edits.#.list").Raw, `["aliases"]`)
	testkit.Contains(t, s.call("judge", nil).Get("draft.misses.#.query"), query)
	testkit.Equal(t, s.read(s.TuningPath), before)
}

func TestASaveKeepsCommentsAndWhatWasGeneratedAndMeansWhatWasJudged(t *testing.T) {
	s := newSite(t).withExample().start()
	before := testkit.Must(catalog.ReadTuning(s.TuningPath))
	s.add("tags", "billing/*", "payments", " payments ", "")
	s.add("aliases", "shipping/create_return_label", "rma", "send back")
	s.add("examples", refund, "# not: a comment")
	s.add("needs", cancel, "get_order")
	s.add("synonyms", "refund", "compensate")
	s.call("add", object{"list": "preload", "threshold": 0.9})
	s.call("add", object{"list": "preload", "threshold": 0.2})
	judged := s.call("judge", nil)
	testkit.Equal(t, s.call("save", nil).Get("[edits,changed]").Raw, "[[],[]]")

	testkit.Contains(t, s.read(s.TuningPath), "# The warehouse calls this an RMA.", "aliases: [rma, send back]", "tags: [payments]", "refund: [compensate]", "lexical: 0.2", "needs: [get_order]")
	after := testkit.Must(catalog.ReadTuning(s.TuningPath))
	testkit.Equal(t, after.Tools[refund].Examples, []string{"# not: a comment"})
	for id, tool := range before.Tools {
		testkit.Equal(t, after.Tools[id].Generated, tool.Generated, id)
	}
	sel := testkit.Must(selector.New(t.Context(), testkit.Must(catalog.NewBuilder().Include(s.Catalog).Tune(after).Build()), nil))
	report := testkit.Must(tune.Evaluate(t.Context(), sel, testkit.Must(tune.ReadCases(s.CasesPath)), nil))
	testkit.Equal(t, judged.Get("draft.mrr").Num, report.MRR)
	testkit.Equal(t, judged.Get("draft.preload_all").Num, report.PreloadAll)
	testkit.Equal(t, judged.Get("curve.#(threshold==0.2).preload_all").Num, report.PreloadAll)
	testkit.Equal(t, s.call("judge", nil).Get("saved.mrr").Num, report.MRR)
}

func TestAChangeMadeElsewhereIsNeverOverwritten(t *testing.T) {
	for name, s := range map[string]*site{"files that existed": newSite(t).withExample(), "new files": newSite(t)} {
		s.start().add("tags", refund, "mine")
		const tuning, cases = "tools:\n  " + cancel + ":\n    generated: {tags: [theirs]}\n", `{"query": "theirs", "tools": []}` + "\n"
		s.write(s.TuningPath, tuning)
		s.write(s.CasesPath, cases)
		testkit.Contains(t, s.expect(http.StatusConflict, "save", nil), "tuning.yaml was changed elsewhere")
		s.expect(http.StatusConflict, "mark", object{"query": "mine", "noTool": true})
		testkit.Equal(t, s.read(s.TuningPath)+s.read(s.CasesPath), tuning+cases, name)
		testkit.Equal(t, s.call("state", nil).Get("changed.#").Int(), 2, name)

		s.write(s.TuningPath, "tools: [")
		testkit.Contains(t, s.expect(http.StatusUnprocessableEntity, "reload", nil), "tuning.yaml", "invalid YAML")
		s.write(s.TuningPath, tuning)
		testkit.Equal(t, s.call("reload", nil).Get("[changed.#,edits.#,cases]").Raw, "[0,1,1]", name)
		s.call("save", nil)
		testkit.Contains(t, s.read(s.TuningPath), "theirs", "mine")
	}
}

func TestAnEditIsKeptIfThePageLeavesBeforeItsAnswer(t *testing.T) {
	s := newSite(t)
	tools := catalog.NewBuilder()
	for i := range 2000 { // Indexing these takes long enough to notice that the page has left.
		tools.Import("plant", catalog.Tool{Name: fmt.Sprint("gauge", i)})
	}
	s.Catalog = testkit.Must(tools.Build())
	page := testkit.Must(inspect.New(t.Context(), s.Config))
	left, leave := context.WithCancel(t.Context())
	leave()
	body := strings.NewReader(`{"list": "tags", "key": "plant/*", "texts": ["mine"]}`)
	page.ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(left, http.MethodPost, "http://127.0.0.1"+page.Path()+"api/add", body))
	testkit.Contains(t, string(testkit.Must(page.Unsaved())), "tags: [mine]")
}

func TestABadEditIsRefusedWithItsCause(t *testing.T) {
	s := newSite(t).start()
	for cause, edit := range map[string]object{
		`did you mean "` + refund: {"list": "tags", "key": "billing/issue_refnd", "texts": []string{"x"}},
		`no tool matches "crm/*"`: {"list": "tags", "key": "crm/*", "texts": []string{"x"}},
		`"billing/nothing_like"`:  {"list": "needs", "key": refund, "texts": []string{"nothing_like"}},
		"give the synonyms":       {"list": "synonyms", "key": "refund", "texts": []string{" "}},
		`no list "generated"`:     {"list": "generated", "key": refund, "texts": []string{"x"}},
		"at most 1":               {"list": "preload", "threshold": 2},
	} {
		testkit.Contains(t, s.expect(http.StatusUnprocessableEntity, "add", edit), cause)
	}
	testkit.Equal(t, s.call("add", object{"list": "preload", "threshold": selector.DefaultPreloadThreshold}).Get("edits.#").Int(), 0)
	s.call("save", nil)
	testkit.Equal(t, len(testkit.Must(os.ReadDir(filepath.Dir(s.TuningPath)))), 0, "files written")
}

func TestCasesForOtherToolsSpoilOnlyMendAndABrokenFileStopsTheStart(t *testing.T) {
	s := newSite(t)
	s.write(s.CasesPath, `{"query": "x", "tools": ["crm/find"]}`)
	testkit.Contains(t, s.start().expect(http.StatusUnprocessableEntity, "judge", nil), "cases.jsonl:1", `unknown tool "crm/find"`)
	testkit.Equal(t, s.call("try", object{"query": "refund"}).Get("search.matches.0.tool").Str, refund)

	s.write(s.CasesPath, `{"query": "x"}`)
	_, err := inspect.New(t.Context(), s.Config)
	testkit.Contains(t, err, "cases.jsonl:1", `no "tools"`)
}
