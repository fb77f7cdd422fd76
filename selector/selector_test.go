package selector_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/selector"
)

func jobs() *catalog.Builder {
	builder := office().Add("ci", tool("run_job", "Starts it."))
	for i := range 20 {
		builder.Add("ci", tool(fmt.Sprintf("run_job_report_%d", i), "Run a job, and report on running jobs."))
	}
	return builder
}

func TestAnExactNameComesFirst(t *testing.T) {
	s := index(t, build(t, jobs()), nil)
	for _, text := range []string{
		"run_job", " RUN_JOB\n", "ci/run_job", "I need run_job to report on running jobs.", "call `run_job`, please",
		`use "run_job".`, "run_job(id)", "请用run_job报告", "select:run_job",
	} {
		wantFirst(t, s, text, "run_job")
	}
}

func TestNamesAloneBindOnlyThoseTools(t *testing.T) {
	s := index(t, build(t, jobs().Import("v1", tool("Look up", "Look a job up.")).Import("v2", tool("run_job", "Starts it."))), nil)
	wantSet(t, "one name", bound(search(t, s, "get_issue")), "get_issue")
	wantSet(t, "a list", bound(search(t, s, "get_issue, Look up\nget_issue")), "get_issue", "Look up")
	wantSet(t, "a phrase", bound(search(t, s, "get_issue and send_message")), "get_issue", "send_message")
	wantSet(t, "a name in two sources", bound(search(t, s, "run_job")), "run_job", "run_job")
	wantSet(t, "a wire name", bound(search(t, s, s.Catalog().Lookup("v2/run_job").Definition().Name)), "run_job")
}

func TestAnOrdinaryWordIsANameOnlyOnItsOwn(t *testing.T) {
	s := index(t, build(t, office().Add("web", tool("list", "Enumerate bookmarks."))), nil)
	wantFirst(t, s, "list", "list")
	wantFirst(t, s, "list issues", "list_issues")
	wantFirst(t, s, "use `list` for issues", "list")
}

func TestOnlyGivenHintsFilterOrCountAsNames(t *testing.T) {
	given := tool("make_ticket", "Open a ticket.")
	given.Aliases = []string{"file_bug"}
	s := index(t, build(t, office().Add("desk", given).Tune(catalog.Tuning{Tools: map[string]catalog.ToolTuning{
		"chat/send_message": {Generated: catalog.Hints{Tags: []string{"notify"}, Aliases: []string{"ping_team"}}},
	}})), nil)
	wantSet(t, "a given alias", bound(search(t, s, "file_bug")), "make_ticket")
	got := ask(t, s, selector.Query{Text: "ping_team", Explain: true}).Matches[0]
	if got.Tool.Name() != "send_message" || slices.ContainsFunc(got.Why, func(r selector.Reason) bool { return r.Field == "exact name" }) {
		t.Errorf("a generated alias found %s for %v; want send_message by its words", got.Tool.Name(), got.Why)
	}
	wantSet(t, "a generated tag", names(ask(t, s, selector.Query{Text: "weather", Tags: []string{"notify"}}).Matches), "get_weather", "send_message")
}

func TestEachNeedGetsATool(t *testing.T) {
	s := index(t, build(t, jobs()), nil)
	for text, want := range map[string][]string{
		"creating issues; send message":                            {"create_issue", "send_message"},
		"create an issue and send a message":                       {"create_issue", "send_message"},
		"- create issue\n- create issue\n- weather":                {"create_issue", "get_weather"},
		"run a job and report on running jobs; capture":            {"take_screenshot"},
		"First report on running jobs. Then reset the password.":   {"reset_password"},
		"Hi, report on running jobs. Finally, reset the password.": {"reset_password"},
		"get_issue; report on running jobs; weather; screenshots":  {"get_issue", "get_weather", "take_screenshot"},
	} {
		got := bound(search(t, s, text))
		for _, name := range want {
			if !slices.Contains(got, name) {
				t.Errorf("%q bound %v, without %s", text, got, name)
			}
		}
		if len(got) > selector.DefaultLimit || len(slices.Compact(slices.Sorted(slices.Values(got)))) != len(got) {
			t.Errorf("%q bound %v: too many, or one twice", text, got)
		}
	}
}

func TestFarWeakerMatchesAreNamedButNotBound(t *testing.T) {
	got := search(t, index(t, build(t, office()), nil), "reset a user's password")
	wantSet(t, "named", names(got), "reset_password", "create_user")
	wantSet(t, "bound", bound(got), "reset_password")
}

// scripted is a ranker with a fixed answer.
type scripted struct {
	scores    []float32
	strengths []selector.Strength
	err       error
}

func (r scripted) Index(context.Context, []selector.Document) (selector.Index, error)  { return r, nil }
func (r scripted) Extend(context.Context, []selector.Document) (selector.Index, error) { return r, nil }

func (r scripted) Score(_ context.Context, req *selector.Request) (assessment selector.Assessment, err error) {
	copy(req.Scores[0], r.scores)
	if r.strengths != nil {
		assessment.Strength = func(_, doc int) selector.Strength { return r.strengths[doc] }
	}
	return assessment, r.err
}

func TestTheCutOffWeighsScoreAndStrength(t *testing.T) {
	cat := build(t, catalog.NewBuilder().Add("s", tool("a", "")).Add("s", tool("b", "")).Add("s", tool("c", "")))
	const weak, fair, strong = selector.Weak, selector.Fair, selector.Strong
	for name, tc := range map[string]struct {
		ranker scripted
		want   string // a letter for each match: named, bound or confident
	}{
		"scores alone":             {scripted{scores: []float32{10, 5, 4}}, "bbn"},
		"no match":                 {scripted{scores: []float32{1, 0, float32(math.NaN())}}, "b"},
		"the best of the weak":     {scripted{scores: []float32{10, 9, 8}, strengths: []selector.Strength{weak, weak, weak}}, "nnn"},
		"weak above a bound match": {scripted{scores: []float32{10, 9, 8}, strengths: []selector.Strength{weak, fair, weak}}, "bbn"},
		"strong":                   {scripted{scores: []float32{10, 6, 4}, strengths: []selector.Strength{strong, strong, strong}}, "ccn"},
	} {
		got := ""
		for _, m := range search(t, index(t, cat, tc.ranker), "widgets") {
			got += map[[2]bool]string{{false, false}: "n", {true, false}: "b", {true, true}: "c"}[[2]bool{m.Bound, m.Confident}]
		}
		if got != tc.want {
			t.Errorf("%s: got %s, want %s", name, got, tc.want)
		}
	}
	failure := errors.New("out of order")
	if _, err := index(t, cat, scripted{err: failure}).Select(t.Context(), selector.Query{Text: "anything"}); !errors.Is(err, failure) {
		t.Errorf("got %v; want the ranker's error", err)
	}
}

func TestKnownTagsNarrowTheSearch(t *testing.T) {
	s := index(t, build(t, office()), nil)
	create := func(tags ...string) []string {
		return bound(ask(t, s, selector.Query{Text: "create", Tags: tags}).Matches)
	}
	wantSet(t, "a tag", create("issues"), "create_issue")
	wantSet(t, "a source", create(" Chat "), "create_channel")
	wantSet(t, "any of them", create("chat", "people", "chat"), "create_channel", "create_user")
	wantSet(t, "an exact name outside", bound(ask(t, s, selector.Query{Text: "get_weather", Tags: []string{"chat"}}).Matches), "get_weather")
}

func TestAMuchStrongerMatchOutsideTheTagsIsNamed(t *testing.T) {
	s := index(t, build(t, office()), nil)
	got := ask(t, s, selector.Query{Text: "get the weather", Tags: []string{"issues"}})
	wantSet(t, "outside", names(got.Outside), "get_weather")
	wantSet(t, "bound", append(bound(got.Matches), bound(got.Outside)...))
	wantSet(t, "a like match", names(ask(t, s, selector.Query{Text: "create", Tags: []string{"issues"}}).Outside))
}

func TestAnInventedTagIsASearchWord(t *testing.T) {
	s := index(t, build(t, office()), nil)
	wantSet(t, "alone", bound(ask(t, s, selector.Query{Tags: []string{"weather"}}).Matches), "get_weather")
	wantSet(t, "with text", bound(ask(t, s, selector.Query{Text: "capture", Tags: []string{"ui_automation"}}).Matches), "take_screenshot")
	wantSet(t, "with a group as text", bound(ask(t, s, selector.Query{Text: "tracker", Tags: []string{"merge"}}).Matches), "merge_pull_request")
	wantSet(t, "beside a known one", bound(ask(t, s, selector.Query{Tags: []string{"tracker", "merge"}}).Matches), "merge_pull_request")
}

func TestAGroupIsListedAndBoundIfItFits(t *testing.T) {
	builder := office()
	for i := range 60 {
		builder.Add("bulk", tool(fmt.Sprintf("tool_%02d", i), "One of many."))
	}
	s := index(t, build(t, builder), nil)
	for _, tc := range []struct {
		query               selector.Query
		size, listed, bound int
	}{
		{selector.Query{Tags: []string{"issues"}}, 3, 3, 3},
		{selector.Query{Text: "Chat"}, 2, 2, 2},
		{selector.Query{Tags: []string{"chat", "issues"}}, 5, 5, 5},
		{selector.Query{Text: "tracker"}, 6, 6, 0},
		{selector.Query{Tags: []string{"tracker"}}, 6, 6, 0},
		{selector.Query{Text: "tracker", Free: named("get_issue")}, 6, 6, 6},
		{selector.Query{Text: "tracker", Visible: not(named("get_issue"))}, 5, 5, 5},
		{selector.Query{Tags: []string{"bulk"}}, 60, selector.MaxGroup, 0},
	} {
		got := ask(t, s, tc.query)
		if got.GroupSize != tc.size || len(got.Group) != tc.listed || len(bound(got.Matches)) != tc.bound {
			t.Errorf("%q %v: size %d, listed %d, bound %v; want %d, %d and %d", tc.query.Text, tc.query.Tags,
				got.GroupSize, len(got.Group), bound(got.Matches), tc.size, tc.listed, tc.bound)
		}
	}
}

func TestHiddenToolsDoNotExist(t *testing.T) {
	s := index(t, build(t, office()), nil)
	visible := not(named("get_weather", "reset_password"))
	for _, q := range []selector.Query{
		{Text: "get_weather"}, {Text: "weather"}, {Text: "outdoors"}, {Tags: []string{"outdoors"}},
		{Text: "weather", Tags: []string{"chat"}}, {Text: "create channel; weather"},
	} {
		q.Visible, q.Explain = visible, true
		got := ask(t, s, q)
		if all := append(names(got.Matches), names(got.Outside)...); slices.Contains(all, "get_weather") || got.GroupSize > 0 {
			t.Errorf("%q %v reveals a hidden tool: %v, and a group of %d", q.Text, q.Tags, all, got.GroupSize)
		}
	}
	got := ask(t, s, selector.Query{Text: "send message", Tags: []string{"outdoors"}, Visible: visible})
	wantSet(t, "under a tag that only hidden tools have", bound(got.Matches), "send_message")
	if best := ask(t, s, selector.Query{Text: "reset a user's password", Visible: visible}).Matches[0]; math.Abs(best.Score-1) > 1e-6 {
		t.Errorf("the best visible match scores %v; a hidden tool has set the scale", best.Score)
	}
}

func TestFreeToolsTakeNoSlotButSetTheCutOff(t *testing.T) {
	s := index(t, build(t, office()), nil)
	got := ask(t, s, selector.Query{Text: "reset a user's password", Limit: 1, Free: named("reset_password")}).Matches
	wantSet(t, "named", names(got), "reset_password", "create_user")
	wantSet(t, "bound", bound(got), "reset_password")
}

func TestTiesKeepTheCatalogOrderWhateverTheRegistrationOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 10 {
		builder := catalog.NewBuilder()
		for _, i := range random.Perm(9) {
			builder.Add("s", tool(fmt.Sprint("tool_", i), "Polish boots."))
		}
		got := names(search(t, index(t, build(t, builder), nil), "polish boots"))
		if diff := cmp.Diff([]string{"tool_0", "tool_1", "tool_2", "tool_3", "tool_4"}, got); diff != "" {
			t.Fatalf("(-want +got):\n%s", diff)
		}
	}
}

func TestASmallLimitGivesTheStartOfALargeOne(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	phrase := func(n int) string {
		vocabulary := strings.Fields("apple brick cloud drum eagle flute grape horse igloo jelly koala lemon")
		random.Shuffle(len(vocabulary), func(i, j int) { vocabulary[i], vocabulary[j] = vocabulary[j], vocabulary[i] })
		return strings.Join(vocabulary[:n], " ")
	}
	builder := catalog.NewBuilder()
	for i := range 300 {
		builder.Add("s", tool(fmt.Sprint("t", i), phrase(1+random.IntN(6))))
	}
	s := index(t, build(t, builder), nil)
	for range 100 {
		q := selector.Query{Text: phrase(3), Limit: math.MaxInt}
		all := names(ask(t, s, q).Matches)
		q.Limit = 1 + random.IntN(20)
		if diff := cmp.Diff(all[:q.Limit], names(ask(t, s, q).Matches)); diff != "" {
			t.Fatalf("%q (-want +got):\n%s", q.Text, diff)
		}
	}
}

func TestTheMatchesAreTheBestVisibleScoresInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	odd := []float32{0, 0, -1, float32(math.NaN()), -float32(math.NaN()), float32(math.Copysign(0, -1))}
	for _, size := range []int{1, 15, 16, 17, 48, 100, 333, 9001} {
		builder := catalog.NewBuilder()
		for i := range size {
			builder.Add("s", tool(fmt.Sprintf("t%03d", i), ""))
		}
		cat := build(t, builder)
		for range min(20, 40_000/size) {
			scores, visible := map[string]float32{}, map[string]bool{}
			var ranker scripted
			var want []string
			for tool := range cat.All() {
				name, score := tool.Name(), float32(1+random.IntN(30+size/20))
				if random.IntN(3) == 0 {
					score = odd[random.IntN(len(odd))]
				}
				ranker.scores, scores[name], visible[name] = append(ranker.scores, score), score, random.IntN(4) > 0
				if score > 0 && visible[name] {
					want = append(want, name)
				}
			}
			slices.SortStableFunc(want, func(a, b string) int { return int(scores[b] - scores[a]) })
			q := selector.Query{Text: "widgets", Limit: 1 + random.IntN(min(size, 100)), Visible: func(e *catalog.Entry) bool { return visible[e.Name()] }}
			testkit.Equal(t, names(ask(t, index(t, cat, ranker), q).Matches), want[:min(len(want), q.Limit)])
		}
	}
}

func TestWithAddsATenantsTools(t *testing.T) {
	shared := index(t, build(t, office()), nil)
	s, err := shared.With(t.Context(), build(t, catalog.NewBuilder().Add("own", tool("close_issue", "Close an issue."), "issues")))
	testkit.Check(t, err)
	wantFirst(t, s, "close_issue", "close_issue")
	if got := ask(t, s, selector.Query{Tags: []string{"issues"}}).GroupSize; got != 4 {
		t.Errorf("the group has %d tools; want three shared and the tenant's", got)
	}
	if s.Catalog().Lookup("own/close_issue") == nil || shared.Catalog().Lookup("own/close_issue") != nil {
		t.Error("the tenant's tool should be in its own catalog, and only there")
	}
	if _, err := shared.With(t.Context(), shared.Catalog()); err == nil {
		t.Error("a tenant could redefine the shared tools")
	}
}

func TestANameOrTagIsCollectedOnceHoweverItIsRepeated(t *testing.T) {
	const size = 50
	builder := catalog.NewBuilder()
	for i := range size {
		job := tool("run_job", "")
		job.Tags = []string{"jobs"}
		builder.Import(fmt.Sprint("s", i), job)
	}
	s := index(t, build(t, builder), nil)
	var tags []string
	for i := range 100 {
		tags = append(tags, "jobs"+strings.Repeat(".", i))
	}
	for _, q := range []selector.Query{{Tags: tags}, {Text: strings.Repeat("run_job, RUN_JOB, ", 50)}, {Text: strings.Repeat("try run_job ", 100)}} {
		asked := 0
		q.Visible = func(*catalog.Entry) bool { asked++; return true }
		if got := ask(t, s, q); asked > 5*size || len(got.Matches)+len(got.Group) == 0 {
			t.Errorf("%.20q: asked %d times about %d tools, and found %v", q.Text, asked, size, names(got.Matches))
		}
	}
}

func TestBadInputIsAClearError(t *testing.T) {
	s := index(t, build(t, office()), nil)
	longest := strings.Repeat("a b;", selector.MaxQueryBytes/4)
	search(t, s, longest)
	if _, err := s.Select(t.Context(), selector.Query{Text: longest, Tags: []string{"x"}}); !errors.Is(err, selector.ErrQueryTooLong) {
		t.Errorf("too long a query: %v", err)
	}
	if _, err := s.Preload(t.Context(), selector.Query{Text: "hi", Tags: []string{longest, "x"}}); !errors.Is(err, selector.ErrQueryTooLong) {
		t.Errorf("too many tags for a preload: %v", err)
	}
	if _, err := s.Select(t.Context(), selector.Query{Limit: -1}); err == nil {
		t.Error("a negative limit was accepted")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := s.Select(ctx, selector.Query{Text: "weather"}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled search: %v", err)
	}
	if _, err := selector.New(t.Context(), nil, nil); err == nil {
		t.Error("a nil catalog was accepted")
	}
}

func FuzzSelect(f *testing.F) {
	s := index(f, build(f, jobs().Add("x", tool("zh", "查询天气预报 Прогноз"))), nil)
	for _, text := range []string{"", "run_job", "creating issues; send message", "今天北京天气", "l'eau\u0301\xff", "a, b and c. D", "tracker", "\u0301'ß"} {
		f.Add(text, "chat", uint8(0))
		f.Add(text, "", uint8(2))
	}
	f.Fuzz(func(t *testing.T, text, tag string, limit uint8) {
		q := selector.Query{Text: text, Tags: []string{tag}, Limit: 1 + int(limit%8), Visible: not(named("get_issue")), Explain: true}
		got, err := s.Select(t.Context(), q)
		if errors.Is(err, selector.ErrQueryTooLong) {
			return
		}
		testkit.Check(t, err)
		all := names(got.Matches)
		if len(all) > q.Limit || slices.Contains(all, "get_issue") || len(slices.Compact(slices.Sorted(slices.Values(all)))) != len(all) {
			t.Errorf("found %v: too many, a hidden tool or one twice", all)
		}
		for i, m := range got.Matches {
			sum := 0.0
			for _, r := range m.Why {
				sum += r.Score
			}
			if !(m.Score > 0 && math.Abs(sum-m.Score) < 1e-4) || i > 0 && m.Score > got.Matches[i-1].Score || m.Confident && !m.Bound {
				t.Errorf("match %d is unsound: %+v", i, m)
			}
		}
		q.Explain = false
		again := ask(t, s, q).Matches
		if !slices.Equal(all, names(again)) || !slices.Equal(bound(got.Matches), bound(again)) {
			t.Errorf("found %v, and without Explain %v", all, names(again))
		}
	})
}
