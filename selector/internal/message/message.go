// Package message tells the words that a user wrote from what an app wrapped around them, and from what was pasted in.
// It goes by the shape of the text, so it reads any language.
package message

import (
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/lazy"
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

// sentenceEnd matches what parts two sentences.
var sentenceEnd = lazy.Regexp(`[.!?؟।]+\s+|[。！？\n]\s*`)

// sentences cuts text into sentences, each with the space that follows it.
func sentences(text string) (all []string) {
	start := 0
	for _, end := range sentenceEnd().FindAllStringIndex(text, -1) {
		all, start = append(all, text[start:end[1]]), end[1]
	}
	if start < len(text) {
		all = append(all, text[start:])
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

// paragraphEnd matches an empty line, or a line break after a whole sentence.
var paragraphEnd = lazy.Regexp(`\n\s*\n|[.!?。！？][ \r]*\n`)

// LastPart returns the last paragraph of a text that has several, or else the last sentence of one that has more than
// a request usually does. Otherwise it returns "".
func LastPart(text string) string {
	const usualSentences = 3
	if ends := paragraphEnd().FindAllStringIndex(text, -1); len(ends) > 0 {
		return strings.TrimSpace(text[ends[len(ends)-1][1]:])
	}
	if all := sentences(text); len(all) > usualSentences {
		return all[len(all)-1]
	}
	return ""
}

// Ending returns as many of the last sentences of a text as fit in so many bytes, or else the end of the last one.
func Ending(text string, limit int) string {
	if len(text) <= limit {
		return strings.TrimSpace(text)
	}
	text = strings.TrimSpace(strings.ToValidUTF8(text[len(text)-limit:], ""))
	if end := sentenceEnd().FindStringIndex(text); end != nil && end[1] < len(text) {
		return text[end[1]:]
	}
	return text
}
