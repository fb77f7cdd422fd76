package wordpiece_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/selector/internal/encoder/wordpiece"
)

var vocabulary = strings.Fields("[CLS] [SEP] [UNK] un ##able ##a ##ble cafe a b ab $ _ — [ ] sep 天 气 ᄒ ##ᅡ ##ᆫ")

func uncased(tb testing.TB) *wordpiece.Tokenizer {
	tb.Helper()
	config := wordpiece.Config{
		Vocabulary: map[string]int32{}, First: "[CLS]", Last: "[SEP]", Unknown: "[UNK]", Whole: []string{"[SEP]"},
		Lowercase: true, StripAccents: true, SplitChinese: true, LongestWord: 8,
	}
	for id, token := range vocabulary {
		config.Vocabulary[token] = int32(id)
	}
	tokenizer, err := wordpiece.New(config)
	if err != nil {
		tb.Fatal(err)
	}
	return tokenizer
}

func TestTokens(t *testing.T) {
	tokenizer := uncased(t)
	for text, want := range map[string]string{
		"":                     "",
		"Unable":               "un ##able",
		"unablex a":            "[UNK] a",
		"aaaaaaaaa":            "[UNK]",
		"CAFÉ cafe\u0301":      "cafe cafe",
		"a$b_a—b":              "a $ b _ a — b",
		"a\tb\u00a0a\u2028b":   "a b a b",
		"a\x00\u200b\xff\x85b": "ab",
		"a天气b":                 "a 天 气 b",
		"한":                    "ᄒ ##ᅡ ##ᆫ",
		"a[SEP]b [sep]":        "a [SEP] b [ sep ]",
		"a a a a a a a a b":    "a a a a a a a a",
	} {
		var got []string
		for _, id := range tokenizer.Tokens(text, 10) {
			got = append(got, vocabulary[id])
		}
		if !slices.Equal(got, strings.Fields("[CLS] "+want+" [SEP]")) {
			t.Errorf("%+q gave %s; want %s inside", text, got, want)
		}
	}
}

func FuzzALimitOnlyCutsTheEnd(f *testing.F) {
	tokenizer := uncased(f)
	f.Add("Unable, café[SEP]天气 \xff한", uint8(3))
	f.Fuzz(func(t *testing.T, text string, room uint8) {
		all := tokenizer.Tokens(text, 1<<30)
		last := len(all) - 1
		want := append(slices.Clone(all[:min(last, int(room)+1)]), all[last])
		if got := tokenizer.Tokens(text, int(room)+2); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}
