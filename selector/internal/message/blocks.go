package message

import (
	"strings"

	"github.com/toolcrib/toolcrib/internal/lazy"
)

// A block is the text between a tag and the one that closes it.
type block struct{ tag, text string }

var (
	tagPattern = lazy.Regexp(`<(/?)([\pL_][\pL\pN_:.-]*)(?:\s[^<>]*)?>`)
	requestTag = lazy.Regexp(`(?i)^(?:(?:user|human)[_-]?)?(?:user|query|task|request|question|message|prompt|input|feedback|answer)$`)
)

func (b block) holdsRequest() bool { return requestTag().MatchString(b.tag) }

// cutBlocks returns the outermost blocks of a text, and what is left without them. A tag that is never closed is
// text. So is a short block within a line, which is markup in a sentence: "make it <b>bold</b>".
func cutBlocks(text string) (rest string, blocks []block) {
	if !strings.Contains(text, "</") {
		return text, nil
	}
	tags := tagPattern().FindAllStringSubmatchIndex(text, -1)
	closers := make([]int, len(tags)) // for each opening tag, the place of the one that closes it, or 0
	open := map[string][]int{}
	for i, tag := range tags {
		name, closes := text[tag[4]:tag[5]], tag[3] > tag[2]
		if waiting := open[name]; !closes {
			open[name] = append(waiting, i)
		} else if last := len(waiting) - 1; last >= 0 {
			closers[waiting[last]], open[name] = i, waiting[:last]
		}
	}

	var kept strings.Builder
	done := 0
	for i, tag := range tags {
		if closers[i] == 0 || tag[0] < done {
			continue
		}
		closer := tags[closers[i]]
		b := block{tag: text[tag[4]:tag[5]], text: text[tag[1]:closer[0]]}
		before := strings.TrimRight(text[done:tag[0]], " \t")
		if startsLine := before == "" || strings.HasSuffix(before, "\n"); !startsLine && isPhrase(b.text) {
			continue
		}
		kept.WriteString(before + "\n")
		blocks, done = append(blocks, b), closer[1]
	}
	return kept.String() + text[done:], blocks
}

// isPhrase reports whether text is short enough to be a part of a sentence.
func isPhrase(text string) bool {
	const maxPhraseBytes = 40
	return len(text) <= maxPhraseBytes && !strings.Contains(text, "\n")
}
