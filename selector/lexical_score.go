package selector

import (
	"context"

	"github.com/toolcrib/toolcrib/selector/internal/bm25"
	"github.com/toolcrib/toolcrib/selector/internal/words"
)

// lexicalSearch is the lexical ranker's working memory for one request.
type lexicalSearch struct {
	index    *lexicalIndex
	splitter words.Splitter
	stemmer  words.Stemmer
	scores   [][]float32
	labels   []byte
	terms    []queryTerm
	seen     map[term]int // a term's place in terms
	runs     []run
	covered  []float32 // for each document, how much of its name a text has; zero between uses
	outcome  Outcome
}

// queryTerm is a distinct term of the query.
type queryTerm struct {
	kind       termKind
	texts      uint32  // one bit for each text of the request that has it
	weight     float32 // its rarity, less for a guess
	runs       [2]int32
	label      [2]int32 // how the query wrote it, in labels
	guess      string   // the word it was taken for, if it is a near miss
	incidental bool     // a number or a capitalised word: more likely an argument than the need
}

type termKind uint8

const (
	plainTerm termKind = iota
	extraTerm
	pairTerm
)

// run is what one segment has on a term.
type run struct {
	postings, shares []posting
	fields           []fieldSet
}

func (x *lexicalIndex) Score(_ context.Context, req *Request) (Outcome, error) {
	s := &req.lexical
	if s.seen == nil {
		s.seen = map[term]int{}
		s.outcome = Outcome{Strength: s.strength, Explain: s.explain}
	}
	clear(s.seen)
	s.index, s.scores = x, req.Scores
	s.labels, s.terms, s.runs = s.labels[:0], s.terms[:0], s.runs[:0]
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

// read adds the terms of one text.
func (s *lexicalSearch) read(text string, texts uint32) {
	var previous term
	var previousText []byte
	for i, w := range s.splitter.Split(text) {
		if words.IsFiller(w.Text) {
			if q := s.add(fillerTerm(w.Text), queryTerm{kind: extraTerm, texts: texts}, w.Text); q != nil {
				q.weight = fillerWeight
			}
			continue
		}
		t, guess := s.resolve(w.Text)
		q := queryTerm{texts: texts, weight: 1, guess: guess, incidental: w.Capital && i > 0 || w.Text[0] <= '9'}
		if guess != "" {
			q.weight = nearWeight
		}
		if w.Extra {
			q.kind, q.weight = extraTerm, q.weight*extraWeight
			s.add(t, q, w.Text)
			continue
		}
		s.add(t, q, w.Text)
		if previousText != nil {
			s.add(pairOf(previous, t), queryTerm{kind: pairTerm, texts: texts, weight: pairWeight}, previousText, w.Text)
		}
		previous, previousText = t, w.Text
	}
}

// resolve returns the term for a word of the query, and for a near miss the word that it was taken for.
func (s *lexicalSearch) resolve(word []byte) (t term, guess string) {
	for _, seg := range s.index.segments {
		if t, ok := seg.forms[string(word)]; ok {
			return t, ""
		}
	}
	t = termOf(s.stemmer.Stem(string(word)))
	if len(word) < minTypoLength || word[0] <= '9' || s.frequency(t) > 0 {
		return t, ""
	}
	most := 0
	for _, seg := range s.index.segments {
		seg.spelling.near(word, func(text string) {
			if n := s.frequency(seg.forms[text]); n > most {
				t, guess, most = seg.forms[text], text, n
			}
		})
	}
	return t, guess
}

// frequency returns how many documents have a term.
func (s *lexicalSearch) frequency(t term) (docs int) {
	for _, seg := range s.index.segments {
		l := seg.lists[t]
		docs += int(l.end - l.start)
	}
	return docs
}

// add records a term once, however often the query has it, and returns it if it is new.
// Ordinary words are kept even if no tool has them, since they count against a match's strength.
func (s *lexicalSearch) add(t term, q queryTerm, label ...[]byte) *queryTerm {
	first, docs := len(s.runs), 0
	for _, seg := range s.index.segments {
		if l, ok := seg.lists[t]; ok && l.end > l.start {
			s.runs = append(s.runs, run{seg.postings[l.start:l.end], seg.shares[l.shareStart:l.shareEnd], seg.fields[l.start:l.end]})
			docs += int(l.end - l.start)
		}
	}
	if docs == 0 && q.kind != plainTerm {
		return nil
	}
	if i, ok := s.seen[t]; ok {
		s.terms[i].texts |= q.texts
		s.runs = s.runs[:first]
		return nil
	}
	s.seen[t] = len(s.terms)
	q.runs = [2]int32{int32(first), int32(len(s.runs))}
	q.weight *= bm25.Rarity(max(docs, 1), s.index.size)
	q.label[0] = int32(len(s.labels))
	for _, word := range label {
		s.labels = append(append(s.labels, word...), ' ')
	}
	q.label[1] = int32(len(s.labels) - 1)
	s.terms = append(s.terms, q)
	return &s.terms[len(s.terms)-1]
}

func (s *lexicalSearch) runsOf(q *queryTerm) []run { return s.runs[q.runs[0]:q.runs[1]] }

// scoreText scores every document for the terms of one text.
func (s *lexicalSearch) scoreText(text uint32, row []float32) {
	covered := s.covered
	for i := range s.terms {
		if q := &s.terms[i]; q.texts&text != 0 {
			for _, r := range s.runsOf(q) {
				accumulate(row, r.postings, q.weight)
				accumulate(covered, r.shares, 1)
			}
		}
	}
	for i := range s.terms {
		if q := &s.terms[i]; q.texts&text != 0 {
			for _, r := range s.runsOf(q) {
				for _, p := range r.shares {
					row[p.doc] *= 1 + float32(nameBoost*covered[p.doc])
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
