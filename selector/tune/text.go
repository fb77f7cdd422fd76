package tune

import (
	"github.com/toolcrib/toolcrib/internal/words"
)

// A term is a word that says something, as it was written and as the ranker compares it.
type term struct{ word, stem string }

// A reader splits text as the lexical ranker does. It is not safe for concurrent use.
type reader struct {
	splitter words.Splitter
	stemmer  words.Stemmer
	known    map[string]term
}

func (r *reader) terms(text string) []term {
	if r.known == nil {
		r.known = map[string]term{}
	}
	var terms []term
	for _, w := range r.splitter.Split(text) {
		if w.Extra || words.IsFiller(w.Text) {
			continue
		}
		t, ok := r.known[string(w.Text)]
		if !ok {
			t.word = string(w.Text)
			t.stem = r.stemmer.Stem(t.word)
			r.known[t.word] = t
		}
		terms = append(terms, t)
	}
	return terms
}

func (r *reader) stems(texts ...string) map[string]bool {
	set := map[string]bool{}
	for _, text := range texts {
		for _, t := range r.terms(text) {
			set[t.stem] = true
		}
	}
	return set
}

// clauses returns the parts of a case that needs several tools, which may each be about one of them.
func (c labelled) clauses() []string {
	if len(c.Tools) < 2 {
		return nil
	}
	return words.AppendClauses(nil, c.Query)
}
