package lexical

import (
	"math/bits"

	"github.com/toolcrib/toolcrib/internal/words"
)

// nameBoost is the most that a tool gains for having its whole name in the query.
const nameBoost = 0.3

// A Search is the working memory for one request, and can be used again for the next. The zero value is ready.
// It is not safe for concurrent use.
type Search struct {
	interpreter
	splitter   words.Splitter
	texts      []string
	terms      []queryTerm
	seen       termSet // gives each term its index in terms
	qualified  textSet // the texts that have a qualifier
	filtered   textSet // those of them whose qualifier is a filter
	intents    [words.MaxClauses + 1]words.Intent
	explaining bool
	labels     []string // how the request wrote each term, which is recorded only while explaining

	// interpreted is a cache, indexed by hash. The generation changes with the index, which empties it.
	interpreted [1021]interpreted
	generation  int
	// judged holds the overlaps that have been worked out for this request, since most are asked for again.
	judged []judged
	// covered holds a number for each document, such as how much of its name a text has. It is zero between uses.
	covered []float32
	lists   []list // the lists that covered was filled from
}

// Score adds to scores[t][d] the score of document d for texts[t]. The first text is the whole request.
// Any others are its clauses, which between them hold all of its words.
func (s *Search) Score(x *Index, texts []string, scores [][]float32) {
	if s.index != x {
		s.generation++
	}
	s.index, s.texts, s.explaining = x, texts, false
	if len(s.covered) < x.size {
		s.covered = make([]float32, x.size)
	}
	s.judged = s.judged[:0]
	s.readTexts()
	for i, seg := range x.segments {
		for j := range s.terms {
			q := &s.terms[j]
			l := x.listIn(i, &q.reading)
			for texts := q.texts; texts != 0; texts &= texts - 1 {
				accumulate(scores[bits.TrailingZeros32(uint32(texts))], seg.postings[l.start:l.end], q.weight)
			}
		}
		for t, row := range scores {
			s.limitQualifiers(i, 1<<t, row)
			s.boostNames(i, 1<<t, row)
		}
	}
}

// boostNames raises the scores of one segment's tools by how much of their names a text has.
func (s *Search) boostNames(segment int, text textSet, row []float32) {
	shares, covered := s.index.segments[segment].shares, s.covered
	s.lists = s.lists[:0]
	for i := range s.terms {
		if q := &s.terms[i]; q.texts&text != 0 {
			if l := s.index.listIn(segment, &q.reading); l.shareEnd > l.shareStart {
				s.lists = append(s.lists, l)
				accumulate(covered, shares[l.shareStart:l.shareEnd], nameBoost)
			}
		}
	}
	for _, l := range s.lists {
		for _, p := range shares[l.shareStart:l.shareEnd] {
			row[p.doc] *= 1 + covered[p.doc]
			covered[p.doc] = 0
		}
	}
}

// accumulate adds the weighted postings to their documents' sums.
func accumulate(sums []float32, postings []posting, weight float32) {
	for _, p := range postings {
		sums[p.doc] += float32(weight * p.weight) // The conversion forbids a fused multiply-add, so all processors agree.
	}
}
