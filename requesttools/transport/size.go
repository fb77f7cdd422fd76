package transport

import (
	"strings"
	"unicode"

	"github.com/toolcrib/toolcrib/selector"
)

// Go cannot say how much memory a value holds, so the cache estimates it with these figures. They were read from
// heap profiles and rounded up. TestListsHoldNoMoreMemoryThanTheLimit checks them on lists of different shapes.
const (
	// listBytes is what any list holds, however short.
	listBytes = 16 << 10
	// preparedBytes is what a prepared tool holds beside its text.
	preparedBytes = 1500
	// listedBytes is what a list holds for each tool, beside the index of its words.
	listedBytes = 1000
	// wordBytes is what an index of words holds for each different word, and useBytes for each use of one.
	wordBytes = 520
	useBytes  = 12
	// vectorBytes is allowed for what another ranker adds to each tool.
	vectorBytes = 4 << 10
	// resultBytes is what a remembered result holds, and matchBytes what each tool in it adds.
	resultBytes = 400
	matchBytes  = 96
)

func (t *preparedTool) bytes() int {
	size := preparedBytes
	for entry := range t.alone.All() {
		d := entry.Definition()
		size += 2*len(d.Name) + len(d.Description) + 3*len(d.Schema)
	}
	return size
}

// bytes leaves out the list's JSON, the prepared tools and the results.
func (ix *index) bytes() int {
	size, uses, words := 0, 0, map[string]struct{}{}
	for _, d := range ix.tools.Functions {
		size += listedBytes + len(d.Description)
		for _, text := range []string{d.Name, d.Description, d.Schema} {
			for word := range wordsOf(text) {
				uses++
				words[word] = struct{}{}
			}
		}
	}
	searched := uses*useBytes + len(words)*wordBytes
	if ix.ranking != nil {
		searched = 2*searched + ix.catalog.Len()*vectorBytes
	}
	return size + searched
}

// wordsOf splits text about as finely as a ranker does. Each character of a script without spaces counts as a word,
// together with the one after it.
func wordsOf(text string) func(yield func(string) bool) {
	return func(yield func(string) bool) {
		for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
			const wideRune = 3 // bytes in UTF-8
			for len(word) > 2*wideRune && word[0] >= 0xE0 {
				if !yield(word[:2*wideRune]) {
					return
				}
				word = word[wideRune:]
			}
			if !yield(word) {
				return
			}
		}
	}
}

func bytesOfResult(r selector.Result) int {
	return resultBytes + (cap(r.Matches)+cap(r.Companions)+cap(r.Outside))*matchBytes + cap(r.Group)*8
}
