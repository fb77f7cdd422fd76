package encoder

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// An addedToken is recognised wherever it is written out, and never spelled. Such are the marks of a text's ends,
// and the words that a model was taught after its vocabulary was made.
type addedToken struct {
	ID      int32
	Content string
	// Normalized says that it is looked for after the text is normalised, and so for example in any case.
	Normalized bool
	// WholeWord says that it does not count inside a longer word.
	WholeWord bool `json:"single_word"`
	// These say that the white space before or after it is part of it.
	TakesBefore bool `json:"lstrip"`
	TakesAfter  bool `json:"rstrip"`
}

// addedTokens has the tokens that start with each byte, the longest first.
type addedTokens [256][]addedToken

func newAddedTokens(tokens []addedToken) *addedTokens {
	var byStart addedTokens
	slices.SortStableFunc(tokens, func(a, b addedToken) int { return len(b.Content) - len(a.Content) })
	for _, token := range tokens {
		if token.Content != "" {
			byStart[token.Content[0]] = append(byStart[token.Content[0]], token)
		}
	}
	return &byStart
}

// split yields each added token in text with what comes before it, and then the rest with nil.
func (a *addedTokens) split(text string) iter.Seq2[string, *addedToken] {
	return func(yield func(string, *addedToken) bool) {
		start := 0
		for at := 0; at < len(text); {
			token := a.find(text, at)
			if token == nil {
				at++
				continue
			}
			before, after := text[start:at], text[at+len(token.Content):]
			if token.TakesBefore {
				before = strings.TrimRightFunc(before, unicode.IsSpace)
			}
			if token.TakesAfter {
				after = strings.TrimLeftFunc(after, unicode.IsSpace)
			}
			if !yield(before, token) {
				return
			}
			start = len(text) - len(after)
			at = start
		}
		yield(text[start:], nil)
	}
}

// find returns the token that starts at a place in text, if any.
func (a *addedTokens) find(text string, at int) *addedToken {
	candidates := a[text[at]]
	for i, token := range candidates {
		if after, ok := strings.CutPrefix(text[at:], token.Content); ok {
			previous, _ := utf8.DecodeLastRuneInString(text[:at])
			next, _ := utf8.DecodeRuneInString(after)
			if token.WholeWord && (inWord(previous) || inWord(next)) {
				return nil
			}
			return &candidates[i]
		}
	}
	return nil
}

func inWord(r rune) bool { return unicode.In(r, unicode.L, unicode.M, unicode.Nd, unicode.Pc) }
