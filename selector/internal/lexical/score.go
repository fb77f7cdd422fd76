package lexical

import (
	"github.com/toolcrib/toolcrib/internal/words"
)

// nameBoost is the most that a tool gains for having its whole name in the query.
const nameBoost = 0.3

// A Search is the working memory for one request, and can be used again for the next. The zero value is ready.
// It is not safe for concurrent use.
type Search struct {
	interpreter
	remembered lexicon // the words of recent requests that the index has no readings for
	splitter   words.Splitter
	meanings   []meaning

	texts      []string
	terms      []queryTerm
	seen       termSet                     // gives each term its index in terms
	termsOf    [words.MaxClauses + 1][]int // the indexes of each text's terms, in rising order
	wordsOf    [words.MaxClauses + 1][]int // those of them that are its words, and not other readings
	qualified  textSet                     // the texts that have a qualifier
	filtered   textSet                     // those of them whose qualifier is a filter
	intents    [words.MaxClauses + 1]words.Intent
	explaining bool
	labels     []string // how the request wrote each term, which is recorded only while explaining

	// judged holds the overlaps that have been worked out for this request, since most are asked for again.
	judged []judged
	// covered holds for each document how much of its name a text has. It is zero between uses.
	covered []float32
	touched []int32     // the documents for which it is not
	about   []aboutness // one for each document, while qualifiers are limited
}

// Score adds to scores[t][d] the score of document d for texts[t]. The first text is the whole request.
// Any others are its clauses, which between them hold all of its words.
func (s *Search) Score(x *Index, texts []string, scores [][]float32) {
	if s.index != x || len(s.remembered.readings) > maxRemembered {
		s.remembered.reset()
	}
	s.index, s.texts, s.explaining = x, texts, false
	if len(s.covered) < x.size {
		s.covered, s.about = make([]float32, x.size), make([]aboutness, x.size)
	}
	s.judged = s.judged[:0]
	s.readTexts()
	for _, seg := range x.segments {
		for i := range s.terms {
			seg.addPostings(&s.terms[i], scores)
		}
		for t, row := range scores {
			s.limitQualifiers(seg, t, row)
			s.boostNames(seg, t, row)
		}
	}
}

// addPostings adds a term's weight in each document to the scores of the texts that have the term.
// The conversions to float32 forbid a fused multiply-add, so that all processors agree.
func (seg *segment) addPostings(q *queryTerm, scores [][]float32) {
	l := seg.listFor(&q.reading)
	postings, weight := seg.postings[l.start:l.end], q.weight
	// Most terms are in the whole text and one clause, so we take the texts two at a time.
	for texts := q.texts; texts != 0 && len(postings) > 0; {
		row := scores[texts.pop()]
		if texts == 0 {
			for _, p := range postings {
				row[p.doc] += float32(weight * p.weight)
			}
			return
		}
		second := scores[texts.pop()][:len(row)]
		for _, p := range postings {
			score := float32(weight * p.weight)
			row[p.doc] += score
			second[p.doc] += score
		}
	}
}

// boostNames raises the scores of one segment's tools by how much of their names a text has.
func (s *Search) boostNames(seg *segment, text int, row []float32) {
	covered, touched := s.covered, s.touched[:0]
	for _, i := range s.termsOf[text] {
		l := seg.listFor(&s.terms[i].reading)
		for _, p := range seg.shares[l.shareStart:l.shareEnd] {
			covered[p.doc] += float32(nameBoost * p.weight)
			touched = append(touched, p.doc)
		}
	}
	for _, doc := range touched {
		row[doc] *= 1 + covered[doc]
		covered[doc] = 0
	}
	s.touched = touched
}
