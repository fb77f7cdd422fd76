package unigram_test

import (
	"encoding/binary"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/selector/internal/encoder/unigram"
)

var pieces = []unigram.Piece{
	{Text: "<unk>", Score: 0}, {Text: "▁", Score: -2}, {Text: "a", Score: -3}, {Text: "b", Score: -3}, {Text: "c", Score: -9},
	{Text: "▁a", Score: -2}, {Text: "▁ab", Score: -2}, {Text: "bc", Score: -2}, {Text: "天气", Score: -4},
}

// tabTable returns a table of characters in which a tab becomes a space.
func tabTable() []byte {
	const children, leaf, endsKey = 16, 1, 1 << 8
	var nodes [32]uint32
	nodes[0] = children << 10
	nodes[children^'\t'] = '\t' | endsKey | (children^'\t'^leaf)<<10
	nodes[leaf] = 1 << 31
	table, _ := binary.Append(nil, binary.LittleEndian, append([]uint32{4 * uint32(len(nodes))}, nodes[:]...))
	return append(table, " \x00"...)
}

func newConfig() unigram.Config {
	return unigram.Config{Pieces: pieces, Replacements: tabTable()}
}

func TestTokens(t *testing.T) {
	for name, test := range map[string]struct {
		text, want string
		change     func(*unigram.Config)
	}{
		"nothing":                        {"", "", nil},
		"the likeliest, not the longest": {"abc ab", "▁a bc ▁ab", nil},
		"a script without spaces":        {"天气天气", "▁ 天气 天气", nil},
		"unknown characters are one":     {"a🙂\xffAb", "▁a <unk> b", nil},
		"a replaced character":           {"a\ta", "▁a ▁a", nil},
		"spaces kept":                    {" a  a ", "▁a ▁ ▁a ▁", nil},
		"spaces merged":                  {"  a \t a  ", "▁a ▁a ▁", func(c *unigram.Config) { c.MergeSpaces = true }},
		"spaces dropped":                 {"  a \n a  ", "▁a ▁a", func(c *unigram.Config) { c.DropSpaces = true }},
		"lower case":                     {"AB", "▁ab", func(c *unigram.Config) { c.Lowercase = true }},
	} {
		t.Run(name, func(t *testing.T) {
			config := newConfig()
			if test.change != nil {
				test.change(&config)
			}
			speller, err := unigram.New(config)
			testkit.Check(t, err)
			var got []string
			for _, token := range speller.Append(nil, speller.Normalize(test.text)) {
				got = append(got, pieces[token].Text)
			}
			testkit.Equal(t, got, strings.Fields(test.want))
		})
	}
}

// FuzzTokens checks that no table of characters, however damaged, makes a speller fail on a text.
func FuzzTokens(f *testing.F) {
	f.Add(tabTable(), "a\tb")
	f.Add(tabTable()[:20], "a\tb")
	f.Fuzz(func(t *testing.T, table []byte, text string) {
		config := newConfig()
		config.Replacements = table
		if speller, err := unigram.New(config); err == nil {
			normalized := speller.Normalize(text)
			if n := len(speller.Append(nil, normalized)); (n == 0) != (normalized == "") {
				t.Errorf("%q has %d tokens", normalized, n)
			}
		}
	})
}
