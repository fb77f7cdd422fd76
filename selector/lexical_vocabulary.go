package selector

import (
	"maps"
	"math/bits"
	"slices"

	"github.com/toolcrib/toolcrib/selector/internal/words"
)

const (
	// minPrefix is the shortest stem that may be taken for the start of a longer one, as "repo" is.
	minPrefix = 4
	// minTypoLength is the shortest word in which a typo is forgiven. Shorter words are too close to each other.
	minTypoLength = 5
	// minPart is the shortest word that may be half of a compound, as "sub" is of "subissue".
	minPart = 3
)

// vocabulary is the words of a segment, arranged for finding what a query's word may have meant.
type vocabulary struct {
	forms     map[string]stem            // by the word as it was written
	families  map[[minPrefix]byte][]stem // by their first letters
	spellings map[[2]byte][]spelling     // by first letter and length
}

type stem struct {
	text string
	term term
}

type spelling struct {
	letters uint32
	text    string
}

func newVocabulary(forms map[string]form) vocabulary {
	v := vocabulary{
		forms:     make(map[string]stem, len(forms)),
		families:  map[[minPrefix]byte][]stem{},
		spellings: map[[2]byte][]spelling{},
	}
	seen := make(map[term]bool, len(forms))
	for _, text := range slices.Sorted(maps.Keys(forms)) {
		f := forms[text]
		if f.class == words.Filler {
			continue
		}
		st := stem{f.stem, stemTerm(f.stem)}
		if v.forms[text] = st; !isLatin(text) {
			continue
		}
		if len(text) >= minTypoLength-1 {
			key := [2]byte{text[0], byte(len(text))}
			v.spellings[key] = append(v.spellings[key], spelling{lettersOf(text), text})
		}
		if len(st.text) >= minPrefix && !seen[st.term] {
			seen[st.term] = true
			v.families[familyOf(st.text)] = append(v.families[familyOf(st.text)], st)
		}
	}
	return v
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

// familyOf returns the first letters of a word that has enough.
func familyOf[T string | []byte](word T) (key [minPrefix]byte) {
	copy(key[:], word)
	return key
}

// lettersOf returns a set of the bytes in word. One edit changes it in two places at most.
func lettersOf[T string | []byte](word T) (set uint32) {
	for i := range len(word) {
		set |= 1 << (word[i] % 32)
	}
	return set
}

// near calls found with each word that starts like word and is one edit away from it.
func (v *vocabulary) near(word []byte, found func(text string)) {
	letters := lettersOf(word)
	for n := len(word) - 1; n <= len(word)+1; n++ {
		for _, known := range v.spellings[[2]byte{word[0], byte(n)}] {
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
