// Package words turns text into the words that rankers compare, and a request into its clauses.
// Start with [Splitter].
package words

import (
	"slices"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// maxWordBytes bounds a word. Longer runs of letters are hashes and blobs, which nobody searches for.
const maxWordBytes = 64

// Word is one word of a text, in lower case and without accents.
type Word struct {
	// Text is valid until the next call to Split.
	Text []byte
	// Extra marks a second reading of text that neighbouring words already cover:
	// "github" after "git" and "hub", or one character of a Chinese pair.
	Extra bool
	// Capital is set if the word began with a capital letter.
	Capital bool
	// Parts is the number of words that a name such as "R2" or "GitHub" was split into. Each of them has it, and so
	// does the extra word for the whole. It is zero for all other words, and for the parts of "getUserName".
	Parts uint8
}

// Splitter splits text into words and reuses its memory from call to call.
// The zero value is ready. It is not safe for concurrent use.
type Splitter struct {
	folded []byte
	kinds  []kind // one per byte of folded
	words  []Word
}

type kind uint8

const (
	gap kind = iota
	lower
	upper
	digit
	unspaced // a script that does not put spaces between words
	trailing // a later byte of a character, or a mark that belongs to it
	apostrophe
)

// Split returns the words of text, which are valid until the next call.
//
// Identifiers in any style come apart: "getHTTPStatus", "get_http_status" and "get-http-status" all hold
// "get", "http" and "status". Scripts without spaces yield each pair of adjacent characters.
func (s *Splitter) Split(text string) []Word {
	s.fold(text)
	s.words = s.words[:0]
	for i := 0; i < len(s.kinds); {
		switch s.kinds[i] {
		case lower, upper, digit:
			i = s.identifier(i)
		case unspaced:
			i = s.pairs(i)
		default:
			i++
		}
	}
	return s.words
}

// fold writes text without case or accents, and notes what kind of character each byte was.
// A final gap spares the readers a check for the end.
func (s *Splitter) fold(text string) {
	s.folded, s.kinds = s.folded[:0], s.kinds[:0]
	for text = text[s.foldASCII(text):]; text != ""; text = text[s.foldASCII(text):] {
		text = text[s.foldRune(text):]
	}
	s.folded, s.kinds = append(s.folded, ' '), append(s.kinds, gap)
}

// asciiKinds has the kind of each ASCII character.
var asciiKinds = func() (kinds [utf8.RuneSelf]kind) {
	for c := range rune(utf8.RuneSelf) {
		kinds[c] = kindOf(c)
	}
	return kinds
}()

// foldASCII folds the ASCII that text starts with and returns its size.
func (s *Splitter) foldASCII(text string) (n int) {
	start := len(s.folded)
	s.folded, s.kinds = slices.Grow(s.folded, len(text)), slices.Grow(s.kinds, len(text))
	folded, kinds := s.folded[start:start+len(text)], s.kinds[start:start+len(text)]
	for ; n < len(text) && text[n] < utf8.RuneSelf; n++ {
		folded[n], kinds[n] = text[n]|0x20, asciiKinds[text[n]] // a gap may come out garbled; none is read
	}
	s.folded, s.kinds = s.folded[:start+n], s.kinds[:start+n]
	return n
}

// foldRune folds the first character of text and returns its size.
func (s *Splitter) foldRune(text string) int {
	r, size := utf8.DecodeRuneInString(text)
	parts := norm.NFKD.PropertiesString(text).Decomposition()
	if parts == nil || !unicode.In(r, unicode.Letter, unicode.Digit) {
		s.put(r)
		return size
	}
	for len(parts) > 0 {
		part, n := utf8.DecodeRune(parts)
		s.put(part)
		parts = parts[n:]
	}
	return size
}

// put appends one character of decomposed text.
func (s *Splitter) put(r rune) {
	switch {
	case r == '\u0306' && s.endsWith("и"): // й is a letter of its own, not an accented и
		copy(s.folded[len(s.folded)-len("и"):], "й")
	case '\u0300' <= r && r <= '\u036f', unicode.Is(unicode.Cf, r) && r != '\u200b':
		// Accents, soft hyphens and joiners are dropped.
	case r == 'ß':
		s.put('s')
		s.put('s')
	case isHangulSyllable(r):
		s.putHangul(r)
	default:
		s.folded = utf8.AppendRune(s.folded, unicode.ToLower(unicode.ToUpper(r)))
		s.mark(kindOf(r))
	}
}

func kindOf(r rune) kind {
	switch {
	case r == '\'' || r == '’':
		return apostrophe
	case unicode.IsMark(r), '\u1160' <= r && r <= '\u11ff': // with the vowels and finals of a Korean syllable
		return trailing
	case r == 'ー', unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar):
		return unspaced
	case unicode.IsUpper(r):
		return upper
	case unicode.IsLetter(r):
		return lower
	case unicode.IsDigit(r):
		return digit
	}
	return gap
}

func isHangulSyllable(r rune) bool { return '가' <= r && r <= '힣' }

// putHangul spells a syllable out, so that it equals the same syllable typed in decomposed form.
func (s *Splitter) putHangul(r rune) {
	var syllable [utf8.UTFMax]byte
	s.folded = append(s.folded, norm.NFD.Bytes(utf8.AppendRune(syllable[:0], r))...)
	s.mark(unspaced)
}

// mark records the kind of the character that was just appended to folded.
func (s *Splitter) mark(k kind) {
	for ; len(s.kinds) < len(s.folded); k = trailing {
		s.kinds = append(s.kinds, k)
	}
}

func (s *Splitter) endsWith(suffix string) bool {
	n := len(s.folded) - len(suffix)
	return n >= 0 && string(s.folded[n:]) == suffix
}

// next returns where the character after the one at i starts.
func (s *Splitter) next(i int) int {
	for i++; s.kinds[i] == trailing; {
		i++
	}
	return i
}

// run returns the end of the characters of kind k that start at i.
func (s *Splitter) run(i int, k kind) int {
	for s.kinds[i] == k || s.kinds[i] == trailing {
		i++
	}
	return i
}

// identifier emits the parts of the run of letters and digits at start, and returns its end.
func (s *Splitter) identifier(start int) int {
	i, parts, first := start, 0, len(s.words)
	for ; lower <= s.kinds[i] && s.kinds[i] <= digit; parts++ {
		end := s.part(i)
		s.emit(i, end, false)
		i = end
	}
	if parts > 1 {
		s.emit(start, i, true)
		if s.kinds[start] == upper && parts == 2 || slices.Contains(s.kinds[start:i], digit) {
			for w := first; w < len(s.words); w++ {
				s.words[w].Parts = uint8(min(parts, maxWordBytes))
			}
		}
	}
	if s.kinds[i] == apostrophe { // drop the end of "user's" and "we've", but not of "l'eau"
		after := s.next(i)
		if end := s.run(after, lower); end-after <= 2 {
			return end
		}
	}
	return i
}

// part returns the end of the identifier part that starts at i.
func (s *Splitter) part(i int) int {
	end := s.run(i, s.kinds[i])
	if s.kinds[i] != upper || s.kinds[end] != lower {
		return end
	}
	tail := s.run(end, lower)
	if s.next(i) == end || string(s.folded[end:tail]) == "s" { // "Status", or "URLs"
		return tail
	}
	for end--; s.kinds[end] == trailing; { // the last capital of "HTTPS" starts "Status"
		end--
	}
	return end
}

// pairs emits each adjacent pair of characters in the unspaced run at start, and returns its end.
// A Chinese character is often a word by itself, so each is emitted alone as well.
func (s *Splitter) pairs(start int) int {
	i := start
	for s.kinds[i] == unspaced {
		second := s.next(i)
		last := s.kinds[second] != unspaced
		if !last {
			s.emit(i, s.next(second), false)
		}
		alone := last && i == start
		if r, _ := utf8.DecodeRune(s.folded[i:]); alone || unicode.Is(unicode.Han, r) {
			s.emit(i, second, !alone)
		}
		i = second
	}
	return i
}

func (s *Splitter) emit(start, end int, extra bool) {
	if end-start <= maxWordBytes {
		s.words = append(s.words, Word{Text: s.folded[start:end:end], Extra: extra, Capital: s.kinds[start] == upper})
	}
}
