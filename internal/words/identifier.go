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
	for i := 1; i < len(word); i++ {
		switch c, before := word[i], word[i-1]; {
		case c == '_', (c == '-' || c == '.' || c == '/') && i < len(word)-1 && word[i+1] != ' ':
			return true
		case 'A' <= c && c <= 'Z' && 'a' <= before && before <= 'z':
			return true
		}
	}
	return false
}
