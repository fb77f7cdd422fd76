// Package message tells the words that a user wrote from what an app wrapped around them, and from what was pasted in.
// It goes by the shape of the text, so it reads any language.
package message

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Read returns the user's own words in a message, and the rest. Blocks in tags, fenced code, and lines of logs,
// traces and code are the rest. It takes time in proportion to the text.
func Read(text string) (own, background string) {
	own, blocks := cutBlocks(text)
	// Some apps put the user's words in tags too.
	if i := slices.IndexFunc(blocks, block.holdsRequest); i >= 0 {
		inner, _ := cutBlocks(blocks[i].text)
		own, blocks = own+"\n\n"+inner, slices.Delete(blocks, i, i+1)
	}
	own, pasted := cutPasted(own)
	for _, b := range blocks {
		pasted = append(pasted, b.text)
	}
	return strings.TrimSpace(own), strings.TrimSpace(strings.Join(pasted, "\n"))
}

// firstSentence returns the sentence that text starts with, and the space that follows it.
func firstSentence(text string) string {
	for i, r := range text {
		switch r {
		case '.', '!', '?', '؟', '।', '。', '！', '？', '\n':
			after := text[i+utf8.RuneLen(r):]
			rest := strings.TrimLeft(after, " \t\r\n\f")
			// Chinese and Japanese put no space after their stops.
			if len(rest) < len(after) || strings.ContainsRune("。！？\n", r) {
				return text[:len(text)-len(rest)]
			}
		}
	}
	return text
}

// sentences cuts text into sentences, each with the space that follows it.
func sentences(text string) (all []string) {
	for text != "" {
		sentence := firstSentence(text)
		all, text = append(all, sentence), text[len(sentence):]
	}
	return all
}

// WithoutRepeats returns text without the sentences that an earlier message had too, unless it has no others.
// What comes with every message is an app's, or a signature.
func WithoutRepeats(text, earlier string) string {
	if earlier == "" {
		return text
	}
	seen := map[string]bool{}
	for _, sentence := range sentences(earlier) {
		seen[strings.TrimSpace(sentence)] = true
	}
	fresh := slices.DeleteFunc(sentences(text), func(sentence string) bool { return seen[strings.TrimSpace(sentence)] })
	if len(fresh) == 0 {
		return text
	}
	return strings.TrimSpace(strings.Join(fresh, ""))
}

// LastPart returns the last paragraph of a text that has several, or else the last sentence of one that has more than
// a request usually does. Otherwise it returns "".
func LastPart(text string) string {
	const usualSentences = 3
	all := sentences(text)
	start := len(text)
	for i := len(all) - 1; i > 0; i-- {
		if start -= len(all[i]); endsParagraph(all[i-1]) {
			return strings.TrimSpace(text[start:])
		}
	}
	if len(all) > usualSentences {
		return all[len(all)-1]
	}
	return ""
}

// endsParagraph reports whether an empty line follows a sentence, or a line break follows its stop.
func endsParagraph(sentence string) bool {
	words := strings.TrimRightFunc(sentence, unicode.IsSpace)
	breaks := strings.Count(sentence[len(words):], "\n")
	return breaks > 1 || breaks == 1 && strings.TrimRight(words, ".!?؟।。！？") != words
}

// Ending returns as many of the last sentences of a text as fit in so many bytes, or else the end of the last one.
func Ending(text string, limit int) string {
	if len(text) <= limit {
		return strings.TrimSpace(text)
	}
	text = strings.TrimSpace(strings.ToValidUTF8(text[len(text)-limit:], ""))
	if first := firstSentence(text); first != text {
		return text[len(first):]
	}
	return text
}
