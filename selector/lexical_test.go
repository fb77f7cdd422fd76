package selector_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/rankertest"
)

func TestLexicalKeepsTheRankerContract(t *testing.T) { rankertest.Run(t, selector.Lexical()) }

func TestCamelCaseNamesAreFound(t *testing.T) {
	s := index(t, build(t, office().
		Add("crm", tool("crm_addPerson", "Adds a record.")).
		Add("crm", tool("crm_addActivity", "Adds a record for a person."))), nil)
	for _, text := range []string{"addPerson", "add person", "crm_addPerson", "crm/crm_addPerson", "ADD_PERSON", "add-person"} {
		wantFirst(t, s, text, "crm_addPerson")
	}
}

func TestASharedPrefixDoesNotFillTheSlots(t *testing.T) {
	builder := catalog.NewBuilder().Add("github", tool("github_get_me", "Get my profile."))
	for _, verb := range []string{"get", "list", "add"} {
		for _, noun := range []string{"comment", "commit", "member", "gist", "tag", "team", "label", "release", "branch", "file"} {
			builder.Add("github", tool("github_"+verb+"_"+noun, fmt.Sprintf("%s a %s on GitHub for me.", verb, noun)))
		}
	}
	s := index(t, build(t, builder), nil)
	wantFirst(t, s, "github profile", "github_get_me")
	wantFirst(t, s, "get me", "github_get_me")
	wantSet(t, "bound", bound(search(t, s, "github profile")), "github_get_me")
}

func TestARequestThatNoToolServesBindsNothing(t *testing.T) {
	s := index(t, build(t, office()), nil)
	for _, text := range []string{"send gmail email", "Send Gmail email", "send an email", "create calendar event", "delete invoice"} {
		got := search(t, s, text)
		if len(got) == 0 {
			t.Errorf("%q names no near miss", text)
		}
		wantSet(t, text, bound(got))
	}
}

func TestALongMessageBindsOnFewWords(t *testing.T) {
	wantFirst(t, index(t, build(t, office()), nil),
		"our designer wondered whether yesterday's redesign looks broken on phones so grab an image", "take_screenshot")
}

func TestOtherScriptsAndAccentsMatch(t *testing.T) {
	s := index(t, build(t, office().
		Add("x", tool("ru", "Показывает прогноз погоды")).
		Add("x", tool("fr", "Trouve un café près d'ici")).
		Add("x", tool("de", "Findet eine Straße")).
		Add("x", tool("zh", "查询天气预报")).
		Add("x", tool("ja", "ファイルを削除する")).
		Add("x", tool("ko", "환율을 조회합니다")).
		Add("x", tool("th", "ค้นหาร้านอาหาร")).
		Add("x", tool("hi", "किताब खोजें")).
		Add("x", tool("reader", "Read a PDF."))), nil)
	for text, want := range map[string]string{
		"какая погода в Москве": "ru", "ПРОГНОЗ": "ru",
		"CAFÉ": "fr", "cafe": "fr", "cafe\u0301": "fr", "strasse": "de",
		"今天北京天气": "zh", "北京天气": "zh", "このファイルを消して": "ja", "ﾌｧｲﾙ": "ja", "오늘 환율": "ko",
		"ร้านอาหารใกล้ฉัน": "th", "किताब": "hi",
		"解析pdf": "reader", "ＰＤＦ": "reader",
	} {
		wantFirst(t, s, text, want)
	}
}

func TestOtherWordsForTheSameThingMatch(t *testing.T) {
	s := index(t, build(t, office()), nil)
	for text, want := range map[string]string{
		"inviting members": "invite_member",
		"reset pasword":    "reset_password",
		"wetaher":          "get_weather",
		"remove repo":      "delete_repository",
		"fetch issue":      "get_issue",
		"new issue":        "create_issue",
		"show issues":      "list_issues",
		"accept the PR":    "merge_pull_request",
		"pullrequest":      "merge_pull_request",
		"screen shot":      "take_screenshot",
	} {
		wantFirst(t, s, text, want)
	}
}

func TestWordOrderTellsMirrorToolsApart(t *testing.T) {
	s := index(t, build(t, office().
		Add("units", tool("miles_to_km", "Convert miles to kilometres.")).
		Add("units", tool("km_to_miles", "Convert kilometres to miles."))), nil)
	wantFirst(t, s, "miles to kilometres", "miles_to_km")
	wantFirst(t, s, "kilometres to miles", "km_to_miles")
}

func TestEveryPartOfAToolIsSearched(t *testing.T) {
	nested := catalog.Tool{Name: "paint", Handler: idle, Schema: []byte(`{"type": "object", "properties": {
		"layers": {"type": "array", "items": {"anyOf": [{"type": "object", "properties": {
			"opacity": {"type": "number", "description": "Translucency."}, "blend": {"enum": ["multiply", 7]}}}]}}}}`)}
	s := index(t, build(t, office().Add("art", nested).Describe("art", "Canvas drawing.")), nil)
	for _, text := range []string{"layers", "opacity", "translucency", "multiply", "canvas"} {
		wantFirst(t, s, text, "paint")
	}
	wantSet(t, "schema keywords", names(search(t, s, "anyOf array properties")))
}

func TestOnlyARequestThatNamesItsNeedIsConfident(t *testing.T) {
	s := index(t, build(t, office().Add("db", tool("run_query", "Run a read-only SQL query."))), nil)
	for text, want := range map[string][]string{
		"Now run a SQL query.":                                               {"run_query"},
		"What's the weather in Paris tomorrow?":                              {"get_weather"},
		"Hi! I forgot my login again. Could you reset my password?":          {"reset_password"},
		"Merge the pull request, then send a message to the release channel": {"merge_pull_request", "send_message"},
		"thanks, that was great":                                             nil,
		"write a haiku about the city at night":                              nil,
		"who was the first member of the Beatles to go solo?":                nil,
		"what is a good name for a cat?":                                     nil,
	} {
		wantSet(t, text, names(slices.DeleteFunc(search(t, s, text), func(m selector.Match) bool { return !m.Confident })), want...)
	}
}

func TestExplainNamesTheWordAndItsField(t *testing.T) {
	got := ask(t, index(t, build(t, office()), nil), selector.Query{Text: "wether city", Explain: true}).Matches
	var reasons []string
	for _, r := range got[0].Why {
		reasons = append(reasons, r.Word+" in "+r.Field)
	}
	wantSet(t, "reasons", reasons, "city in description", "city in parameter",
		"wether→weather in name", "wether→weather in description", " in name coverage")
}

func TestATenantGetsTheReadingsOfTheSharedTools(t *testing.T) {
	s, err := index(t, build(t, office()), nil).With(t.Context(), build(t, catalog.NewBuilder().
		Add("own", tool("archive_repo", "Archive a repo.")).
		Add("own", tool("print_invoice", "Print an invoice."))))
	testkit.Check(t, err)
	for text, want := range map[string]string{
		"remove repository": "delete_repository", "archive repository": "archive_repo", "invoce": "print_invoice", "wetaher": "get_weather",
	} {
		wantFirst(t, s, text, want)
	}
}

// A search remembers the words that no tool has. That must not carry over to another index, and it has a limit.
func TestEarlierSearchesDoNotChangeAResult(t *testing.T) {
	shared := index(t, build(t, office()), nil)
	tenant := testkit.Must(shared.With(t.Context(), build(t, catalog.NewBuilder().Add("own", tool("water_plant", "Water a plant.")))))
	for round := range 12 {
		wantSet(t, "the shared tools", names(search(t, shared, "watering")))
		wantFirst(t, tenant, "watering", "water_plant")
		for i := range round {
			var strange strings.Builder
			for n := range 500 {
				fmt.Fprint(&strange, 500*i+n, " ")
			}
			search(t, tenant, strange.String())
			wantFirst(t, tenant, "watering", "water_plant")
		}
	}
}

func TestLexicalRefusesARequestThatItCannotScore(t *testing.T) {
	index := testkit.Must(selector.Lexical().Index(t.Context(), nil))
	for _, size := range [][2]int{{0, 0}, {40, 40}, {1, 2}} {
		req := &selector.Request{Texts: make([]string, size[0]), Scores: make([][]float32, size[1])}
		if _, err := index.Score(t.Context(), req); err == nil {
			t.Errorf("%d texts with %d rows were accepted", size[0], size[1])
		}
	}
}
