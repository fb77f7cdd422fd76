package words_test

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"github.com/google/go-cmp/cmp"

	"github.com/toolcrib/toolcrib/internal/words"
)

// split marks each second reading with a plus.
func split(text string) (all []string) {
	for _, w := range new(words.Splitter).Split(text) {
		all = append(all, map[bool]string{true: "+"}[w.Extra]+string(w.Text))
	}
	return all
}

func TestSplit(t *testing.T) {
	for text, want := range map[string]string{
		"getHTTPStatus":                "get http status +gethttpstatus",
		"get_http-status.v2":           "get http status v 2 +v2",
		"listURLs":                     "list urls +listurls",
		"the user's, we’ve l'eau":      "the user we l eau",
		"Crème BRÛLÉE cre\u0300me":     "creme brulee creme",
		"Ёлка мой мои\u0306":           "елка мой мой",
		"ΟΔΟΣ οδός":                    "οδοσ οδοσ",
		"解析pdf":                        "解析 +解 +析 pdf",
		"co\u00adoperate a\u200bb":     "cooperate a b",
		"x " + strings.Repeat("y", 65): "x",
	} {
		if diff := cmp.Diff(strings.Fields(want), split(text)); diff != "" {
			t.Errorf("%q (-want +got):\n%s", text, diff)
		}
	}
}

func TestClauses(t *testing.T) {
	for text, want := range map[string][]string{
		"weather; news":                         {"weather", "news"},
		"read and write files":                  {"read and write files"},
		"open example.com, then save the page.": {"open example.com", "then save the page."},
		"list files and then zip them":          {"list files", "and then zip them"},
		"查天气。发邮件":                               {"查天气", "发邮件"},
	} {
		if diff := cmp.Diff(want, words.AppendClauses(nil, text)); diff != "" {
			t.Errorf("%q (-want +got):\n%s", text, diff)
		}
	}
}

func TestSpacedSplitsOnlyIdentifiers(t *testing.T) {
	if got, want := new(words.Splitter).Spaced("run_sqlQuery Über große_Dateien"), "run sql query Über große Dateien"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzClausesHoldEveryWord(f *testing.F) {
	for _, text := range []string{"a b, c d and e f; getHTTP", "한국어。ﾌｧｲﾙ", "\u0301'\xffß", strings.Repeat("x;", 40)} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		whole, clauses := split(text), words.AppendClauses(nil, text)
		var parts []string
		for _, clause := range clauses {
			parts = append(parts, split(clause)...)
		}
		if len(clauses) > words.MaxClauses || !slices.Equal(whole, parts) {
			t.Errorf("the words %q became %q, in %d clauses", whole, parts, len(clauses))
		}
		var stemmer words.Stemmer
		for _, word := range whole {
			if stem := stemmer.Stem(word); stem == "" || !utf8.ValidString(stem) {
				t.Errorf("%q has the stem %q", word, stem)
			}
		}
	})
}

// The stemmer is not asked about words that have no suffix, which must change nothing.
func TestStemAgreesWithSnowballOnEveryEnding(t *testing.T) {
	const letters = "abcdefghijklmnopqrstuvwxyz"
	var stemmer words.Stemmer
	for _, start := range []string{"", "conversa", "conversat", "conversati", "conversatio", "developm", "conquer", "developi", "wonderf"} {
		for _, first := range letters {
			for _, second := range letters {
				word := start + string(first) + string(second)
				env := snowballstem.NewEnv(word)
				english.Stem(env)
				if got := stemmer.Stem(word); got != env.Current() {
					t.Errorf("%q has the stem %q, want %q", word, got, env.Current())
				}
			}
		}
	}
}
