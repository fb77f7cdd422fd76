package words

import (
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/russian"
)

// Stemmer reduces words to their stems. The zero value is ready. It is not safe for concurrent use.
type Stemmer struct{ env snowballstem.Env }

// Stem returns what the forms of a word share. Latin script is read as English and Cyrillic as Russian;
// other words come back as they are.
func (s *Stemmer) Stem(word string) string {
	if !mayHaveSuffix(word) {
		return word
	}
	s.env.SetCurrent(word)
	switch r, _ := utf8.DecodeRuneInString(word); {
	case 'a' <= r && r <= 'z':
		english.Stem(&s.env)
	case unicode.Is(unicode.Cyrillic, r):
		russian.Stem(&s.env)
	}
	return s.env.Current()
}

// mayHaveSuffix spares the stemmer, which is slow, the many words that end unlike any suffix of English.
func mayHaveSuffix(word string) bool {
	if len(word) <= 2 {
		return false
	}
	switch word[len(word)-2:] {
	case "ed", "ng", "al", "ul", "ll", "on", "er", "or", "nt", "sm", "ic":
		return true
	}
	last := word[len(word)-1]
	return last == 'e' || last == 'i' || last == 's' || last == 'y' || last >= utf8.RuneSelf
}
