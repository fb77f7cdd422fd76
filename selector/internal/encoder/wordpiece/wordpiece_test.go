package wordpiece_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/selector/internal/encoder/wordpiece"
)

var vocabulary = strings.Fields("[UNK] un ##able ##a ##ble cafe a b ab $ _ — 天 气 ᄒ ##ᅡ ##ᆫ")

func TestTokens(t *testing.T) {
	config := wordpiece.Config{Vocabulary: map[string]int32{}, Lowercase: true, StripAccents: true, SplitChinese: true, LongestWord: 8}
	for id, token := range vocabulary {
		config.Vocabulary[token] = int32(id)
	}
	speller := wordpiece.New(config)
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
	} {
		var got []string
		for _, id := range speller.Append(nil, speller.Normalize(text)) {
			got = append(got, vocabulary[id])
		}
		if !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%+q gave %s; want %s", text, got, want)
		}
	}
}
