package selector

import (
	"context"
	"strings"

	"github.com/toolcrib/toolcrib/selector/internal/words"
)

// nameBoost is the most that a tool gains for having its whole name in the query.
const nameBoost = 0.3

// lexicalSearch is the lexical ranker's working memory for one request.
type lexicalSearch struct {
	index    *lexicalIndex
	splitter words.Splitter
	stemmer  words.Stemmer
	kept     strings.Builder
	labels   []byte
	joined   []byte
	terms    []queryTerm
	places   []int32
	runs     []run
	covered  []float32 // for each document, how much of its name a text has; zero between uses
	outcome  Outcome
}

// run is what one segment has on a term.
type run struct {
	segment *segment
	list
}

func (r run) postings() []posting { return r.segment.postings[r.start:r.end] }
func (r run) shares() []posting   { return r.segment.shares[r.shareStart:r.shareEnd] }

func (x *lexicalIndex) Score(_ context.Context, req *Request) (Outcome, error) {
	s := &req.lexical
	if s.index == nil {
		s.outcome = Outcome{Strength: s.strength, Explain: s.explain}
	}
	s.index = x
	s.labels, s.terms, s.places, s.runs = s.labels[:0], s.terms[:0], s.places[:0], s.runs[:0]
	if len(s.covered) < x.size {
		s.covered = make([]float32, x.size)
	}

	// The clauses hold every word of the whole, so that is not read twice.
	for t := min(1, len(req.Texts)-1); t < len(req.Texts); t++ {
		s.read(req.Texts[t], 1|1<<t)
	}
	for t, row := range req.Scores {
		s.scoreText(1<<t, row)
	}
	return s.outcome, nil
}

func (s *lexicalSearch) runsOf(q *queryTerm) []run { return s.runs[q.runs[0]:q.runs[1]] }

// scoreText scores every document for the terms of one text.
func (s *lexicalSearch) scoreText(text uint32, row []float32) {
	covered := s.covered
	for i := range s.terms {
		if q := &s.terms[i]; q.texts&text != 0 {
			for _, r := range s.runsOf(q) {
				accumulate(row, r.postings(), q.weight)
				accumulate(covered, r.shares(), nameBoost)
			}
		}
	}
	for i := range s.terms {
		if q := &s.terms[i]; q.texts&text != 0 {
			for _, r := range s.runsOf(q) {
				for _, p := range r.shares() {
					row[p.doc] *= 1 + covered[p.doc]
					covered[p.doc] = 0
				}
			}
		}
	}
}

func accumulate(sums []float32, postings []posting, weight float32) {
	for _, p := range postings {
		sums[p.doc] += float32(weight * p.weight) // the conversion forbids fusing, so that all processors agree
	}
}
