package words

import (
	"strings"
	"unicode/utf8"
)

// Spaced returns text with its identifiers written as separate words: "run_sqlQuery now" becomes
// "run sql query now". It is for analyzers and models that have their own idea of words, so all else stays
// as it was, accents included.
func (s *Splitter) Spaced(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	for chunk := range strings.FieldsSeq(text) {
		if !IsIdentifier(chunk) || utf8.RuneCountInString(chunk) < len(chunk) {
			out.WriteString(strings.ReplaceAll(chunk, "_", " "))
			out.WriteByte(' ')
			continue
		}
		for _, w := range s.Split(chunk) {
			if !w.Extra {
				out.Write(w.Text)
				out.WriteByte(' ')
			}
		}
	}
	return strings.TrimSpace(out.String())
}

// IsIdentifier reports whether word is joined up in a way that ordinary words are not.
func IsIdentifier(word string) bool {
	for i := skipPlain(word, 1); i < len(word); i = skipPlain(word, i+1) {
		switch c, before := word[i], word[i-1]; {
		case c == '_', (c == '-' || c == '.' || c == '/') && i < len(word)-1 && word[i+1] != ' ':
			return true
		case 'A' <= c && c <= 'Z' && 'a' <= before && before <= 'z':
			return true
		}
	}
	return false
}

// HasValue reports whether text holds what looks like the name of one particular thing: "web-03", "acme/shop",
// "notes.txt" or "#42". Small talk and questions of general knowledge seldom do, in any language.
func HasValue(text string) bool {
	isLetter := func(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
	isDigit := func(c byte) bool { return '0' <= c && c <= '9' }
	for i := skipPlain(text, 2); i < len(text)-1; i = skipPlain(text, i+1) {
		afterWord, next := isLetter(text[i-1]) && isLetter(text[i-2]), text[i+1]
		switch text[i] {
		case '_', '/', '@', '.':
			if afterWord && 'a' <= next && next <= 'z' {
				return true
			}
		case '-', '#':
			if (afterWord || text[i] == '#') && isDigit(next) {
				return true
			}
		}
	}
	return false
}

// isPlain has the bytes that most text is made of. A table passes over them faster than comparisons do, which go
// another way at every space.
var isPlain = func() (set [256]bool) {
	for _, c := range " abcdefghijklmnopqrstuvwxyz" {
		set[c] = true
	}
	return set
}()

// skipPlain returns the first place in text, from i on, that has neither a small letter nor a space.
func skipPlain(text string, i int) int {
	for i < len(text) && isPlain[text[i]] {
		i++
	}
	return i
}
