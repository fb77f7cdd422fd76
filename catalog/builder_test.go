package catalog_test

import (
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/toolcrib/toolcrib/catalog"
)

// rawTool returns a tool that answers with its arguments.
func rawTool(name, schema string) catalog.Tool {
	return catalog.Tool{Name: name, Schema: json.RawMessage(schema), Handler: func(_ context.Context, arguments json.RawMessage) (catalog.Result, error) {
		return catalog.TextResult(string(arguments)), nil
	}}
}

func mustBuild(tb testing.TB, b *catalog.Builder) *catalog.Catalog {
	tb.Helper()
	c, err := b.Build()
	if err != nil {
		tb.Fatal(err)
	}
	return c
}

func wireNames(c *catalog.Catalog) map[string]string {
	names := map[string]string{}
	for e := range c.All() {
		names[e.ID()] = e.Definition().Name
	}
	return names
}

func skippedIDs(c *catalog.Catalog) (ids []string) {
	for _, p := range c.Skipped() {
		ids = append(ids, p.ToolID)
	}
	return ids
}

var legalName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]{0,63}$`)

func TestBuildReportsEveryProblemWithItsTool(t *testing.T) {
	_, err := catalog.NewBuilder().
		Add("a", rawTool("fine", "")).
		Add("a", rawTool("has space", "")).
		Add("a", rawTool("request_tools", "")).
		Add("a", rawTool("broken", "{")).
		Add("a", catalog.Tool{Name: "idle"}).
		Add("a", catalog.Func("channel", "", func(context.Context, struct{ C chan int }) (string, error) { return "", nil })).
		Add("a", catalog.Func("scalar", "", func(context.Context, string) (string, error) { return "", nil })).
		Add("a", rawTool("twice", "")).Add("a", rawTool("twice", "")).
		Add("b", rawTool("fine", "")).
		Build()
	for _, want := range []string{
		`"a/has space": a name must be`, `"a/request_tools": the name "request_tools" is reserved`, `"a/broken": schema is not valid JSON`,
		`"a/idle": no handler`, `"a/channel": no schema for`, `"a/scalar": schema: the root must be an object`,
		`"a/twice": registered more than once`, `"b/fine": the wire name "fine" is taken by "a/fine"`,
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error lacks %s:\n%v", want, err)
		}
	}
	if _, ok := errors.AsType[*catalog.Problem](err); !ok {
		t.Error("the error holds no *Problem")
	}
}

func TestImportedNamesArePortableAndStable(t *testing.T) {
	long := strings.Repeat("very.long.", 9)
	c := mustBuild(t, catalog.NewBuilder().
		Import("gh", rawTool("search", ""), rawTool("a.b", ""), rawTool("a b", ""), rawTool("天气", ""), rawTool(long, "")).
		Import("jira", rawTool("search", "")).
		Import("", rawTool("plain", ""), rawTool("3d", "")).
		Import("@scope/"+strings.Repeat("server", 12), rawTool("get_item", "")))
	want := map[string]string{
		"gh/search": "gh__search", "jira/search": "jira__search", "plain": "plain",
		"gh/a.b":     "gh__a_b_d324c7",
		"gh/a b":     "gh__a_b_ad8828",
		"gh/天气":      "gh___9a11e5",
		"3d":         "_3d_da0568",
		"gh/" + long: "gh__very_long_very_long_very_long_very_long_very_long_ve_a1015c",
		"@scope/" + strings.Repeat("server", 12) + "/get_item": "scope_serverserverserverserverserverserverserv__get_item_8cf89c",
	}
	if diff := cmp.Diff(want, wireNames(c)); diff != "" {
		t.Error(diff)
	}
	if got := c.Named(want["gh/"+long]).Name(); got != long {
		t.Errorf("the original name became %q", got)
	}
}

func TestAClashCostsTheImportedToolAndRenamesNone(t *testing.T) {
	c := mustBuild(t, catalog.NewBuilder().Import("a", rawTool("b", "")).Add("mine", rawTool("a__b", "")).Import("", rawTool("call_tool", "")))
	if diff := cmp.Diff(map[string]string{"mine/a__b": "a__b"}, wireNames(c)); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]string{"a/b", "call_tool"}, skippedIDs(c)); diff != "" {
		t.Error(diff)
	}
}

func TestRegistrationOrderChangesNothing(t *testing.T) {
	tools := []catalog.Tool{rawTool("z", ""), rawTool("a", ""), rawTool("m", `{"title":"one"}`), rawTool("m", `{"title":"two"}`), rawTool("bad", "[]")}
	rng := rand.New(rand.NewPCG(1, 2))
	exports := map[string]bool{}
	for range 20 {
		rng.Shuffle(len(tools), func(i, j int) { tools[i], tools[j] = tools[j], tools[i] })
		var out strings.Builder
		if err := mustBuild(t, catalog.NewBuilder().Import("s", tools...)).Export(&out); err != nil {
			t.Fatal(err)
		}
		exports[out.String()] = true
	}
	if len(exports) != 1 {
		t.Errorf("got %d different catalogs", len(exports))
	}
}

func TestCatalogSharesNothingWithItsCallers(t *testing.T) {
	tool := rawTool("t", `{"title":"abc"}`)
	tool.Tags = []string{"tag"}
	b := catalog.NewBuilder().Add("s", tool)
	tool.Tags[0], tool.Schema[10] = "changed", 'X'
	c := mustBuild(t, b)
	c.Lookup("s/t").Hints().Tags[0] = "changed"
	b.Add("s", rawTool("later", ""))
	if e := c.Lookup("s/t"); !e.HasTag("tag") || !strings.Contains(e.Definition().Schema, "abc") || c.Len() != 1 {
		t.Errorf("the catalog changed: %v %v", e.Hints(), e.Definition())
	}
}

func TestTuningNeverChangesADefinition(t *testing.T) {
	base := mustBuild(t, catalog.NewBuilder().Add("s", rawTool("t", ""), "own"))
	tuned := mustBuild(t, catalog.NewBuilder().Include(base).Tune(catalog.Tuning{Tools: map[string]catalog.ToolTuning{
		"s/t":    {Hints: catalog.Hints{Tags: []string{"mine"}}, Generated: catalog.Hints{Tags: []string{"guessed"}}},
		"s/gone": {},
	}})).Lookup("s/t")
	if tuned.Definition() != base.Lookup("s/t").Definition() || base.Lookup("s/t").HasTag("mine") {
		t.Error("tuning changed a definition, or the catalog that it was laid over")
	}
	if diff := cmp.Diff([][]string{{"mine", "own"}, {"guessed"}}, [][]string{tuned.Hints().Tags, tuned.Generated().Tags}); diff != "" {
		t.Error(diff)
	}
}

func TestSourcesFollowVisibility(t *testing.T) {
	c := mustBuild(t, catalog.NewBuilder().Add("open", rawTool("a", "")).Describe("open", "For all").
		Add("admin", rawTool("b", "")).MarkUnavailable("admin").MarkUnavailable("connecting").MarkUnavailable("vault"))
	visible := func(e *catalog.Entry) bool { return e.Source() != "admin" && e.Source() != "vault" }
	want := []catalog.Source{{Name: "connecting", Unavailable: true}, {Name: "open", Description: "For all"}}
	if diff := cmp.Diff(want, c.Sources(visible)); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]string{"connecting"}, c.Unavailable(visible)); diff != "" {
		t.Error(diff)
	}
}

func TestWithLayersATenantAndRefusesShadowing(t *testing.T) {
	shared := mustBuild(t, catalog.NewBuilder().Add("shared", rawTool("z", "")))
	both, err := shared.With(mustBuild(t, catalog.NewBuilder().Add("crm", rawTool("a", ""))))
	if err != nil {
		t.Fatal(err)
	}
	if all := slices.Collect(both.All()); len(all) != 2 || all[1] != both.Named("a") || shared.Lookup("crm/a") != nil {
		t.Errorf("layers are wrong: %v", wireNames(both))
	}
	for _, own := range []*catalog.Builder{catalog.NewBuilder().Add("shared", rawTool("y", "")), catalog.NewBuilder().Add("crm", rawTool("z", ""))} {
		if _, err := shared.With(mustBuild(t, own)); err == nil {
			t.Error("a tenant shadowed the shared catalog")
		}
	}
}

func TestNearestForgivesPrefixesAndTypos(t *testing.T) {
	c := mustBuild(t, catalog.NewBuilder().Add("db", rawTool("vectorSearch", "")).Add("db", rawTool("search", "")).
		Add("db", rawTool("secret_dump", "")).Import("gh", rawTool("list_issues", "")))
	visible := func(e *catalog.Entry) bool { return e.Name() != "secret_dump" }
	for name, want := range map[string]string{
		"bot_vectorSearch": "db/vectorSearch", "vectorSerch": "db/vectorSearch", "VECTOR_SEARCH": "db/vectorSearch", "search": "db/search",
		"list_issues": "gh/list_issues", "gh.list_issue": "gh/list_issues", "nope": "", "secret_dump": "", "": "",
	} {
		got := ""
		if e := c.Nearest(name, visible); e != nil {
			got = e.ID()
		}
		if got != want {
			t.Errorf("Nearest(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestLiveTellsWatchersUntilTheyStop(t *testing.T) {
	var live catalog.Live
	var sizes []int
	stop := live.Watch(func(c *catalog.Catalog) { sizes = append(sizes, c.Len()) })
	live.Replace(mustBuild(t, catalog.NewBuilder().Add("s", rawTool("a", ""))))
	stop()
	live.Replace(nil)
	if diff := cmp.Diff([]int{0, 1}, sizes); diff != "" || live.Catalog().Len() != 0 {
		t.Error(diff)
	}
}
