package words

import (
	"strings"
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
	if word != "" && strings.IndexByte("abfhjkopquvwxz", word[len(word)-1]) >= 0 {
		return word // No suffix ends in one of these letters.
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
