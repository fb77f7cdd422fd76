// Package wordpiece spells text with the tokens of a BERT model, as Hugging Face's tokenizers library does.
// Start with [New].
package wordpiece

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Config describes a speller.
type Config struct {
	// Vocabulary numbers the tokens. One that continues a word starts with ##.
	Vocabulary map[string]int32
	// Unknown is the token for a word that cannot be spelled.
	Unknown int32
	// Lowercase, StripAccents and SplitChinese say how text is normalised.
	Lowercase, StripAccents, SplitChinese bool
	// LongestWord is the most characters in a word that is not simply unknown.
	LongestWord int
}

// Speller never changes and is safe for concurrent use.
type Speller struct {
	config       Config
	continuing   map[string]int32 // without their ##
	longestToken int              // in bytes
}

// New returns a speller.
func New(config Config) *Speller {
	s := &Speller{config: config, continuing: map[string]int32{}}
	for token, id := range config.Vocabulary {
		s.longestToken = max(s.longestToken, len(token))
		if rest, ok := strings.CutPrefix(token, "##"); ok {
			s.continuing[rest] = id
		}
	}
	return s
}

// Normalize drops control characters, makes all white space plain, and does what the configuration says.
func (s *Speller) Normalize(text string) string {
	cleaned := make([]byte, 0, len(text))
	for _, r := range text {
		switch {
		case isDropped(r):
		case unicode.IsSpace(r):
			cleaned = append(cleaned, ' ')
		case s.config.SplitChinese && isChinese(r):
			cleaned = append(utf8.AppendRune(append(cleaned, ' '), r), ' ')
		default:
			cleaned = utf8.AppendRune(cleaned, r)
		}
	}
	if text = string(cleaned); s.config.StripAccents {
		text = strings.Map(dropAccent, norm.NFD.String(text))
	}
	if s.config.Lowercase {
		text = strings.ToLower(strings.ReplaceAll(text, "İ", "i\u0307")) // the one letter whose lower case is two characters
	}
	return text
}

// Append adds the tokens of a normalised text. Each mark of punctuation is a word by itself.
func (s *Speller) Append(tokens []int32, text string) []int32 {
	start := 0
	for at, r := range text {
		if r == ' ' || isPunctuation(r) {
			tokens, start = s.appendWord(tokens, text[start:at]), at+utf8.RuneLen(r)
			tokens = s.appendWord(tokens, strings.TrimPrefix(text[at:start], " "))
		}
	}
	return s.appendWord(tokens, text[start:])
}

// appendWord spells a word with the longest tokens that fit, from left to right.
func (s *Speller) appendWord(tokens []int32, word string) []int32 {
	before := len(tokens)
	if utf8.RuneCountInString(word) > s.config.LongestWord {
		return append(tokens, s.config.Unknown)
	}
	for vocabulary := s.config.Vocabulary; len(word) > 0; vocabulary = s.continuing {
		id, size := longestPrefix(vocabulary, word[:min(len(word), s.longestToken)])
		if size == 0 {
			return append(tokens[:before], s.config.Unknown)
		}
		tokens, word = append(tokens, id), word[size:]
	}
	return tokens
}

func longestPrefix(vocabulary map[string]int32, word string) (id int32, size int) {
	for size := len(word); size > 0; size-- {
		if id, ok := vocabulary[word[:size]]; ok {
			return id, size
		}
	}
	return 0, 0
}
