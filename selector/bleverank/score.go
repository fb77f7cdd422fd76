package bleverank

import (
	"context"
	"fmt"
	"slices"

	"github.com/toolcrib/toolcrib/internal/words"
	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/internal/scoring"
)

// search is the terms of one request and their postings.
type search struct {
	*index
	terms   [][]*term // the distinct ones of each text
	known   map[string]*term
	lexical selector.Assessment
}

// term is a token as an analyzer gave it, and the documents that have it in any field.
type term struct {
	text   string
	rarity float32
	docs   map[int]occurrence
}

type occurrence struct {
	frequency float32
	field     selector.Field // the weightiest that has the term
}

func (t *term) score(o occurrence) float32 { return t.rarity * scoring.Saturate(o.frequency) }

// Score only ever analyzes the operation. No query is parsed, so no character in it has a special meaning.
func (x *index) Score(ctx context.Context, req *selector.Request) (selector.Assessment, error) {
	s := &search{index: x, known: map[string]*term{}, terms: make([][]*term, len(req.Texts))}
	var err error
	if s.lexical, err = x.lexical.Score(ctx, req); err != nil {
		return selector.Assessment{}, err
	}
	var splitter words.Splitter
	for t, text := range req.Texts {
		if s.terms[t], err = s.termsOf(splitter.Spaced(text)); err != nil {
			return selector.Assessment{}, fmt.Errorf("bleverank: %w", err)
		}
		row := req.Scores[t]
		clear(row)
		for _, term := range s.terms[t] {
			for doc, o := range term.docs {
				row[doc] += term.score(o)
			}
		}
	}
	return selector.Assessment{Strength: s.strength, Confidence: s.lexical.Confidence, Explain: s.explain}, nil
}

// termsOf returns the distinct terms that the fields' analyzers find in text.
func (s *search) termsOf(text string) ([]*term, error) {
	var terms []*term
	seen := map[*term]bool{}
	for field, name := range s.analyzerOf {
		if slices.Index(s.analyzerOf[:], name) < field {
			continue
		}
		for _, token := range s.mapping.AnalyzerNamed(name).Analyze([]byte(text)) {
			t := s.known[string(token.Term)]
			if t == nil {
				t = &term{text: string(token.Term), docs: map[int]occurrence{}}
				if err := s.load(t); err != nil {
					return nil, err
				}
				s.known[t.text] = t
			}
			if !seen[t] {
				seen[t] = true
				terms = append(terms, t)
			}
		}
	}
	return terms, nil
}

func (s *search) load(t *term) error {
	for _, seg := range s.segments {
		for field := range selector.Field(numFields) {
			if err := s.loadField(t, seg, field); err != nil {
				return err
			}
		}
	}
	t.rarity = scoring.Rarity(len(t.docs), s.size)
	return nil
}

func (s *search) loadField(t *term, seg segment, field selector.Field) error {
	dictionary, err := seg.Dictionary(field.String())
	if err != nil {
		return err
	}
	list, err := dictionary.PostingsList([]byte(t.text), nil, nil)
	if err != nil {
		return err
	}
	postings := list.Iterator(true, true, false, nil) // With frequencies and norms, and without locations.
	for {
		posting, err := postings.Next()
		if posting == nil || err != nil {
			return err
		}
		doc := seg.first + int(posting.Number())
		o, ok := t.docs[doc]
		if !ok {
			o.field = field
		}
		length := float32(1 / (posting.Norm() * posting.Norm()))
		o.frequency += float32(posting.Frequency()) * scoring.Worth(field.Weight(), length, s.lengths[field].Mean())
		t.docs[doc] = o
	}
}

// strength is the lexical ranker's verdict, raised for a tool that has half of the terms:
// the analyzer may know forms of a word that the lexical ranker does not.
func (s *search) strength(text, doc int) selector.Strength {
	found := 0
	for _, t := range s.terms[text] {
		if o, ok := t.docs[doc]; ok && o.field < selector.FieldParameter {
			found++
		}
	}
	least := selector.Weak
	if found > 0 && 2*found >= len(s.terms[text]) {
		least = selector.Fair
	}
	return max(least, s.lexical.Strength(text, doc))
}

func (s *search) explain(doc int) (reasons []selector.Reason) {
	for _, t := range s.terms[0] {
		if o, ok := t.docs[doc]; ok {
			reasons = append(reasons, selector.Reason{Word: t.text, Field: o.field.String(), Score: float64(t.score(o))})
		}
	}
	return reasons
}
