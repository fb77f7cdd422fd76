package words

import "slices"

// A Reader finds the things that a name or a text speaks of. It remembers the stem of each word, so it suits the
// many names of one catalog. The zero value is ready. It is not safe for concurrent use.
type Reader struct {
	Splitter
	stemmer Stemmer
	stems   map[string]string
}

// Stem is [Stemmer.Stem] for a word from [Splitter.Split].
func (r *Reader) Stem(word []byte) string {
	stem, known := r.stems[string(word)]
	if !known {
		if r.stems == nil {
			r.stems = map[string]string{}
		}
		text := string(word)
		stem = r.stemmer.Stem(text)
		r.stems[text] = stem
	}
	return stem
}

// maxThings is far more than a name or a request speaks of. It keeps the time for a text in proportion to its length.
const maxThings = 128

// Things returns the distinct stems of the words in text that are subjects, in order and up to maxThings.
// See [IsSubject].
func (r *Reader) Things(text string) (stems []string) {
	for _, w := range r.Split(text) {
		if !IsSubject(w) || len(stems) == maxThings {
			continue
		}
		if stem := r.Stem(w.Text); !slices.Contains(stems, stem) {
			stems = append(stems, stem)
		}
	}
	return stems
}

// Shared counts the stems that two results of [Reader.Things] have in common.
func Shared(a, b []string) (n int) {
	for _, stem := range a {
		if slices.Contains(b, stem) {
			n++
		}
	}
	return n
}
