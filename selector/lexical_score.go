package selector

import (
	"context"
	"math/bits"

	"github.com/toolcrib/toolcrib/selector/internal/words"
)

// nameBoost is the most that a tool gains for having its whole name in the query.
const nameBoost = 0.3

// lexicalSearch is the lexical ranker's working memory for one request.
type lexicalSearch struct {
	interpreter
	splitter   words.Splitter
	texts      []string
	terms      []queryTerm
	seen       termSet // numbers terms
	explaining bool
	labels     []string  // while explaining, how the query wrote each term
	named      []list    // the lists that covered was filled from
	covered    []float32 // for each document, how much of its name a text has; zero between uses
	assessment Assessment
}

func (x *lexicalIndex) Score(_ context.Context, req *Request) (Assessment, error) {
	s := &req.lexical
	if s.index == nil {
		s.assessment = Assessment{Strength: s.strength, Explain: s.explain}
	}
	s.index, s.texts, s.explaining = x, req.Texts, false
	if len(s.covered) < x.size {
		s.covered = make([]float32, x.size)
	}
	s.readTexts()
	for i, seg := range x.segments {
		for j := range s.terms {
			q := &s.terms[j]
			l := x.listIn(i, &q.reading)
			for texts := q.texts; texts != 0; texts &= texts - 1 {
				accumulate(req.Scores[bits.TrailingZeros32(texts)], seg.postings[l.start:l.end], q.weight)
			}
		}
		for t, row := range req.Scores {
			s.boostNames(i, 1<<t, row)
		}
	}
	return s.assessment, nil
}

// boostNames raises the scores of one segment's tools by how much of their names a text has.
func (s *lexicalSearch) boostNames(segment int, text uint32, row []float32) {
	shares, covered := s.index.segments[segment].shares, s.covered
	s.named = s.named[:0]
	for i := range s.terms {
		if q := &s.terms[i]; q.texts&text != 0 {
			if l := s.index.listIn(segment, &q.reading); l.shareEnd > l.shareStart {
				s.named = append(s.named, l)
				accumulate(covered, shares[l.shareStart:l.shareEnd], nameBoost)
			}
		}
	}
	for _, l := range s.named {
		for _, p := range shares[l.shareStart:l.shareEnd] {
			row[p.doc] *= 1 + covered[p.doc]
			covered[p.doc] = 0
		}
	}
}

func accumulate(sums []float32, postings []posting, weight float32) {
	for _, p := range postings {
		sums[p.doc] += float32(weight * p.weight) // the conversion forbids fusing, so that all processors agree
	}
}
