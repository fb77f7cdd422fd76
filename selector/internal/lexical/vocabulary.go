package lexical

import (
	"math/bits"
	"slices"

	"github.com/toolcrib/toolcrib/internal/words"
)

const (
	// minPrefix is the shortest stem that may be taken for the start of a longer one, as "repo" is.
	minPrefix = 4
	// minTypoLength is the shortest word in which a typo is forgiven. Shorter words are too close to each other.
	minTypoLength = 5
	// minPart is the shortest word that may be half of a compound, as "sub" is of "subissue".
	minPart = 3
)

// A vocabulary holds the words of a segment, arranged for finding what a query's word may have meant.
type vocabulary struct {
	literals  termSet                      // numbers each word as it was written
	forms     []form                       // one for each of the literals
	families  map[[minPrefix]byte][]string // sorted stems, by their first letters
	spellings map[uint32][]spelling        // words that a typo may stand for, by their shapes
}

// A form is a word as it was written.
type form struct {
	text, stem string // A filler word has no stem.
	class      words.Class
	term       int32 // the number of its stem's term in the segment
}

// A spelling is a word that a typo may stand for.
type spelling struct {
	letters uint32 // see lettersOf
	text    string
	term    term
}

// arrange fills in the families and spellings from the forms.
func (v *vocabulary) arrange() {
	v.families, v.spellings = make(map[[minPrefix]byte][]string, len(v.forms)/2), map[uint32][]spelling{}
	for _, f := range v.forms {
		if f.class == words.Filler || !isLatin(f.text) {
			continue
		}
		if len(f.text) >= minTypoLength-1 {
			key := shapeOf(f.text[0], len(f.text))
			v.spellings[key] = append(v.spellings[key], spelling{lettersOf(f.text), f.text, stemTerm(f.stem)})
		}
		if len(f.stem) >= minPrefix {
			key := familyOf(f.stem)
			v.families[key] = append(v.families[key], f.stem)
		}
	}
	for key, family := range v.families {
		slices.Sort(family)
		v.families[key] = slices.Compact(family)
	}
}

// stemWritten returns the stem of a word, other than a filler, that some tool has in just this form.
func (x *Index) stemWritten(literal term) (stem string, ok bool) {
	for _, seg := range x.segments {
		if i := seg.literals.number(literal); i >= 0 {
			return seg.forms[i].stem, seg.forms[i].class != words.Filler
		}
	}
	return "", false
}

// isLatin reports whether word is all plain letters. Only such words are guessed at.
func isLatin[T string | []byte](word T) bool {
	for i := range len(word) {
		if word[i] < 'a' || word[i] > 'z' {
			return false
		}
	}
	return true
}

// familyOf returns the first letters of a word, which it shares with its longer and shorter relatives.
func familyOf[T string | []byte](word T) (key [minPrefix]byte) {
	copy(key[:], word)
	return key
}

// shapeOf returns a word's first letter and length as one number, which a map finds sooner than a pair.
func shapeOf(first byte, length int) uint32 { return uint32(length)<<8 | uint32(first) }

// lettersOf returns a set of the bytes in word. One edit changes it in two places at most.
func lettersOf[T string | []byte](word T) (set uint32) {
	for i := range len(word) {
		set |= 1 << (word[i] % 32)
	}
	return set
}

// near calls found with each word that starts like word and is one edit away from it.
func (v *vocabulary) near(word []byte, found func(spelling)) {
	letters := lettersOf(word)
	for n := len(word) - 1; n <= len(word)+1; n++ {
		for _, known := range v.spellings[shapeOf(word[0], n)] {
			if bits.OnesCount32(letters^known.letters) <= 2 && oneEditApart(word, known.text) {
				found(known)
			}
		}
	}
}

// oneEditApart reports whether adding, dropping or changing a byte, or swapping two, turns a into b.
func oneEditApart(a []byte, b string) bool {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return max(len(a), len(b)) == 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}
