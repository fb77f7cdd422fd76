package selector

import (
	"context"
	"fmt"

	"github.com/toolcrib/toolcrib/selector/internal/lexical"
)

// Lexical returns the default ranker, which compares words. It splits identifiers, ignores case and accents,
// stems English and Russian, forgives a typo, and reads scripts that have no spaces. It needs no model.
// Another ranker may build on it, but its [Assessment] is good only until the same [Request] is scored again.
func Lexical() Ranker { return lexicalRanker{} }

type lexicalRanker struct{}

func (lexicalRanker) Index(ctx context.Context, docs []Document) (Index, error) {
	return lexicalIndex{new(lexical.Index)}.Extend(ctx, docs)
}

// lexicalIndex makes an [Index] of the one in package lexical, which knows nothing of this package.
type lexicalIndex struct{ index *lexical.Index }

// Name is what a tuning file calls this ranker.
func (lexicalIndex) Name() string { return "lexical" }

func (x lexicalIndex) Extend(ctx context.Context, docs []Document) (Index, error) {
	texts := make([]*lexical.Document, len(docs))
	for i := range docs {
		texts[i] = &docs[i].Text
	}
	grown, err := x.index.Extend(ctx, texts)
	if err != nil {
		return nil, err
	}
	return lexicalIndex{grown}, nil
}

func (x lexicalIndex) Score(_ context.Context, req *Request) (Assessment, error) {
	if n := len(req.Texts); n == 0 || n > maxTexts || n != len(req.Scores) {
		return Assessment{}, fmt.Errorf("selector: a request has %d texts and %d rows of scores; it needs as many of each, from 1 to %d",
			n, len(req.Scores), maxTexts)
	}
	if req.lexical == nil {
		req.lexical = newLexicalSearch()
	}
	req.lexical.scored = req
	req.lexical.search.Score(x.index, req.Texts, req.Scores)
	return req.lexical.assessment, nil
}

// lexicalSearch is the lexical ranker's working memory. It stays with a [Request], so that a search allocates
// neither its buffers nor the functions of its assessment.
type lexicalSearch struct {
	search     lexical.Search
	assessment Assessment
	scored     *Request // the request that search holds the reading of, until that is used for another search
}

// lexicalReading returns what the lexical ranker made of the request, or nil if the ranker in use did not ask it.
func (r *Request) lexicalReading() *lexical.Search {
	if r.lexical == nil || r.lexical.scored != r {
		return nil
	}
	return &r.lexical.search
}

// forgetReading keeps one search's reading from the next. A ranker may ask the lexical one only now and then.
func (r *Request) forgetReading() {
	if r.lexical != nil {
		r.lexical.scored = nil
	}
}

func newLexicalSearch() *lexicalSearch {
	s := new(lexicalSearch)
	s.assessment = Assessment{
		Strength:   func(text, doc int) Strength { return Strength(s.search.Strength(text, doc)) },
		Confidence: s.search.Confidence,
		Explain: func(doc int) (reasons []Reason) {
			for _, reason := range s.search.Explain(doc) {
				reasons = append(reasons, Reason(reason))
			}
			return reasons
		},
	}
	return s
}
