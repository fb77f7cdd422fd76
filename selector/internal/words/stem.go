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
	s.env.SetCurrent(word)
	switch r, _ := utf8.DecodeRuneInString(word); {
	case 'a' <= r && r <= 'z':
		english.Stem(&s.env)
	case unicode.Is(unicode.Cyrillic, r):
		russian.Stem(&s.env)
	}
	return s.env.Current()
}

// IsFiller reports whether a word says nothing about a task: English function words, and the
// politeness that requests are wrapped in.
func IsFiller(word []byte) bool {
	switch string(word) {
	case "a", "an", "the", "this", "that", "these", "those", "some", "any", "each", "such", "other",
		"i", "me", "my", "we", "us", "our", "you", "your", "he", "him", "his", "she", "her",
		"it", "its", "they", "them", "their", "there", "here",
		"am", "is", "are", "was", "were", "be", "been", "being", "do", "does", "did", "have", "has", "had",
		"can", "could", "will", "would", "shall", "should", "may", "might", "must",
		"don", "doesn", "didn", "isn", "aren",
		"and", "or", "but", "if", "then", "so", "as", "than", "because", "while", "not", "no",
		"of", "to", "in", "on", "at", "by", "for", "from", "with", "about", "into", "through", "via",
		"what", "which", "who", "whom", "when", "where", "why", "how",
		"also", "just", "very", "really", "too",
		"please", "kindly", "need", "want", "like", "help", "let", "thank", "thanks", "hi", "hello", "hey":
		return true
	}
	return false
}
