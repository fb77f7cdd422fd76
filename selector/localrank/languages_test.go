package localrank_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/internal/testkit/encodertest"
	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/internal/labelled"
	"github.com/toolcrib/toolcrib/selector/localrank"
	"github.com/toolcrib/toolcrib/selector/tune"
)

func multilingual(t *testing.T) selector.Ranker {
	t.Helper()
	return localrank.New(&localrank.Options{ModelDir: encodertest.MultilingualModel(t), NoCache: true})
}

func languageSet(tb testing.TB, language string) labelled.Set {
	tb.Helper()
	return labelled.Read(tb, filepath.Join(testkit.Shared(tb), "data", "languages", "xsid-"+language))
}

// ownCases are model-written and model-labelled: requests for the tools of the xSID sets, and small talk.
func ownCases(t *testing.T, keep func(language string, needsTool bool) bool) []tune.Case {
	t.Helper()
	cases, err := tune.ReadCases("testdata/languages.jsonl")
	testkit.Check(t, err)
	return slices.DeleteFunc(cases, func(c tune.Case) bool { return !keep(c.Columns["language"], len(c.Tools) > 0) })
}

func TestRecallInOtherLanguages(t *testing.T) {
	ranker := multilingual(t)
	for _, language := range []string{"en", "de", "ja"} {
		set := languageSet(t, language)
		set.Cases = append(set.Cases, ownCases(t, func(l string, needsTool bool) bool { return l == language && !needsTool })...)
		set.Measure(t, ranker).Require(t, labelled.Quality{Recall: 94, BoundRecall: 80, Bound: 4, PreloadAll: 73, FalsePreload: 20})
	}
	set := languageSet(t, "en")
	set.Name, set.Cases = "others", ownCases(t, func(l string, _ bool) bool { return l != "en" && l != "de" && l != "ja" })
	set.Measure(t, ranker).Require(t, labelled.Quality{Recall: 84, BoundRecall: 65, Bound: 4, PreloadAll: 60, FalsePreload: 20})
}

func TestARequestToReadPreloadsNoDeletingToolFirstInAnyLanguage(t *testing.T) {
	s, err := selector.New(t.Context(), languageSet(t, "en").Catalog, &selector.Options{Ranker: multilingual(t)})
	testkit.Check(t, err)
	for _, c := range ownCases(t, func(_ string, needsTool bool) bool { return needsTool }) {
		if !strings.Contains(c.Tools[0], "/list_") && !strings.Contains(c.Tools[0], "/get_") {
			continue
		}
		result, err := s.Preload(t.Context(), selector.Query{Text: c.Query})
		testkit.Check(t, err)
		for _, tool := range result.Tools() {
			if tool.ID() == c.Tools[0] {
				break
			}
			if strings.HasPrefix(tool.Name(), "delete_") || strings.HasPrefix(tool.Name(), "cancel_") {
				t.Errorf("%q preloads %s ahead of %s", c.Query, tool.ID(), c.Tools[0])
			}
		}
	}
}

func TestNeedsAndFollowUpsWorkInOtherLanguages(t *testing.T) {
	const byID = `{"type":"object","properties":{"server_id":{"type":"string"}},"required":["server_id"]}`
	cat, err := catalog.NewBuilder().
		Import("cloud", catalog.Tool{Name: "list_servers", Description: "List the servers."},
			catalog.Tool{Name: "restart_server", Description: "Restart a server.", Schema: []byte(byID)}).
		Import("weather", catalog.Tool{Name: "get_forecast", Description: "Get the weather for a place."}).
		Import("mail", catalog.Tool{Name: "send_email", Description: "Send an email."}).Build()
	testkit.Check(t, err)
	s, err := selector.New(t.Context(), cat, &selector.Options{Ranker: multilingual(t)})
	testkit.Check(t, err)
	weather := slices.DeleteFunc(slices.Collect(cat.All()), func(e *catalog.Entry) bool { return e.Source() != "weather" })
	for _, test := range []struct{ reply, text, want string }{
		{"", "Starte den Webserver neu", "list_servers restart_server"},
		{"", "サーバーを再起動して", "list_servers restart_server"},
		{"Es regnet.", "Und in Hamburg?", "get_forecast"},
		{"雨です。", "ありがとう！", "get_forecast"},
		{"Soll ich ihr eine E-Mail schicken?", "Ja, mach das.", "get_forecast send_email"},
		{"彼女にメールを送りましょうか？", "はい、お願いします。", "get_forecast send_email"},
		{"¿Le envío un correo electrónico?", "Sí, hazlo.", "get_forecast send_email"},
	} {
		q := selector.Query{Text: test.text}
		if test.reply != "" {
			q.Context = selector.Context{Called: weather, Reply: test.reply}
		}
		result, err := s.Preload(t.Context(), q)
		testkit.Check(t, err)
		var got []string
		for _, tool := range result.Tools() {
			got = append(got, tool.Name())
		}
		if slices.Sort(got); strings.Join(got, " ") != test.want {
			t.Errorf("%q preloads %v; want %s", test.text, got, test.want)
		}
	}
}
