package selector

import (
	"math/bits"
	"slices"
	"strings"
)

// minTypoLength is the shortest word in which a typo is forgiven. Shorter words are too close to each other.
const minTypoLength = 5

// spelling is a segment's words by first byte and length, for finding what an unknown word was meant to be.
type spelling map[[2]byte][]spelled

type spelled struct {
	letters uint32
	text    string
}

func newSpelling(forms map[string]term) spelling {
	sp := spelling{}
	for text := range forms {
		if len(text) >= minTypoLength-1 {
			key := [2]byte{text[0], byte(len(text))}
			sp[key] = append(sp[key], spelled{lettersOf(text), text})
		}
	}
	for _, bucket := range sp {
		slices.SortFunc(bucket, func(a, b spelled) int { return strings.Compare(a.text, b.text) })
	}
	return sp
}

// lettersOf returns a set of the bytes in word. One edit changes it in two places at most.
func lettersOf[T string | []byte](word T) (set uint32) {
	for i := range len(word) {
		set |= 1 << (word[i] % 32)
	}
	return set
}

// near calls found with each word that starts like word and is one edit away from it.
func (sp spelling) near(word []byte, found func(text string)) {
	letters := lettersOf(word)
	for n := len(word) - 1; n <= len(word)+1; n++ {
		for _, known := range sp[[2]byte{word[0], byte(n)}] {
			if bits.OnesCount32(letters^known.letters) <= 2 && oneEditApart(word, known.text) {
				found(known.text)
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
