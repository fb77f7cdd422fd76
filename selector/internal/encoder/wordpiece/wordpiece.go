// Package wordpiece turns text into the tokens of a BERT model, as Hugging Face's tokenizers library does.
// Start with [New].
package wordpiece

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Config describes a tokenizer.
type Config struct {
	// Vocabulary numbers the tokens. One that continues a word starts with ##.
	Vocabulary map[string]int32
	// First, Last and Unknown open a text, close it, and stand for a word that cannot be spelled.
	First, Last, Unknown string
	// Whole lists tokens that are recognised wherever they are written out, before any other step.
	Whole []string
	// Lowercase, StripAccents and SplitChinese say how text is normalised.
	Lowercase, StripAccents, SplitChinese bool
	// LongestWord is the most characters in a word that is not simply unknown.
	LongestWord int
}

// Tokenizer never changes and is safe for concurrent use.
type Tokenizer struct {
	config               Config
	continuing           map[string]int32 // without their ##
	first, last, unknown int32
	longestToken         int       // in bytes
	startsWhole          [256]bool // by first byte
}

// New returns a tokenizer, or an error if the vocabulary lacks one of the special tokens.
func New(config Config) (*Tokenizer, error) {
	vocabulary := config.Vocabulary
	for _, token := range append([]string{config.First, config.Last, config.Unknown}, config.Whole...) {
		if _, ok := vocabulary[token]; !ok || token == "" {
			return nil, fmt.Errorf("the vocabulary lacks the token %q", token)
		}
	}
	config.Whole = slices.SortedFunc(slices.Values(config.Whole), func(a, b string) int { return len(b) - len(a) })
	t := &Tokenizer{
		config: config, continuing: map[string]int32{},
		first: vocabulary[config.First], last: vocabulary[config.Last], unknown: vocabulary[config.Unknown],
	}
	for token, id := range vocabulary {
		t.longestToken = max(t.longestToken, len(token))
		if rest, ok := strings.CutPrefix(token, "##"); ok {
			t.continuing[rest] = id
		}
	}
	for _, token := range config.Whole {
		t.startsWhole[token[0]] = true
	}
	return t, nil
}

// Tokens returns the tokens of text, between the first and the last token. It leaves out the end of the text if
// there would be more than limit in all, which must be at least 2.
func (t *Tokenizer) Tokens(text string, limit int) []int32 {
	tokens := append(make([]int32, 0, min(limit, len(text)/3+4)), t.first)
	var run []byte // the characters since the last space
	endRun := func() {
		tokens = t.appendRun(tokens, run)
		run = run[:0]
	}
	for text != "" && len(tokens) < limit {
		if whole := t.wholeTokenAt(text); whole != "" {
			endRun()
			tokens, text = append(tokens, t.config.Vocabulary[whole]), text[len(whole):]
			continue
		}
		r, size := utf8.DecodeRuneInString(text)
		text = text[size:]
		switch {
		case isDropped(r):
		case unicode.IsSpace(r):
			endRun()
		case t.config.SplitChinese && isChinese(r):
			endRun()
			run = utf8.AppendRune(run, r)
			endRun()
		default:
			run = utf8.AppendRune(run, r)
		}
	}
	endRun()
	return append(tokens[:min(len(tokens), limit-1)], t.last)
}

// wholeTokenAt returns the longest of the whole tokens that text starts with, if any.
func (t *Tokenizer) wholeTokenAt(text string) string {
	if t.startsWhole[text[0]] {
		for _, token := range t.config.Whole {
			if strings.HasPrefix(text, token) {
				return token
			}
		}
	}
	return ""
}

// appendRun normalises characters that have no space between them, and splits them at punctuation.
func (t *Tokenizer) appendRun(tokens []int32, run []byte) []int32 {
	if t.config.StripAccents {
		run = norm.NFD.Bytes(run)
	}
	word := make([]byte, 0, 64)
	for _, r := range string(run) {
		switch {
		case t.config.StripAccents && isAccent(r):
		case isPunctuation(r):
			tokens = t.appendWord(tokens, word)
			tokens = t.appendWord(tokens, utf8.AppendRune(word[:0], r))
			word = word[:0]
		case !t.config.Lowercase:
			word = utf8.AppendRune(word, r)
		case r == 'İ': // the one letter whose lower case is two characters
			word = append(word, "i\u0307"...)
		default:
			word = utf8.AppendRune(word, unicode.ToLower(r))
		}
	}
	return t.appendWord(tokens, word)
}

// appendWord spells a word with the longest tokens that fit, from left to right.
func (t *Tokenizer) appendWord(tokens []int32, word []byte) []int32 {
	before := len(tokens)
	if utf8.RuneCount(word) > t.config.LongestWord {
		return append(tokens, t.unknown)
	}
	for vocabulary := t.config.Vocabulary; len(word) > 0; vocabulary = t.continuing {
		id, size := longestPrefix(vocabulary, word[:min(len(word), t.longestToken)])
		if size == 0 {
			return append(tokens[:before], t.unknown)
		}
		tokens, word = append(tokens, id), word[size:]
	}
	return tokens
}

func longestPrefix(vocabulary map[string]int32, word []byte) (id int32, size int) {
	for size := len(word); size > 0; size-- {
		if id, ok := vocabulary[string(word[:size])]; ok {
			return id, size
		}
	}
	return 0, 0
}
