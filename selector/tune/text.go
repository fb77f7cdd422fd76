package tune

import (
	"github.com/toolcrib/toolcrib/internal/words"
)

// A term is a word that says something, as it was written and as the ranker compares it.
type term struct{ word, stem string }

// A reader splits text as the lexical ranker does. It is not safe for concurrent use.
type reader struct{ words.Reader }

func (r *reader) terms(text string) (terms []term) {
	for _, w := range r.Split(text) {
		if !w.Extra && !words.IsFiller(w.Text) {
			terms = append(terms, term{string(w.Text), r.Stem(w.Text)})
		}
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
