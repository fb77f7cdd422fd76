package selector

import (
	"math"
	"slices"

	"github.com/toolcrib/toolcrib/internal/words"
	"github.com/toolcrib/toolcrib/selector/internal/scoring"
)

// strongConfidence is that of a strong match from a ranker that gives no confidence of its own.
const strongConfidence = 0.9

// usualTokens is the size of a definition that is cheap beside a request.
const usualTokens = 160

// exampleDoubt is how much more evidence a tool needs as the logarithm of its number of example requests grows.
// Examples are worded as people talk, so they bring a tool nearer to any message, small talk included.
const exampleDoubt = 0.15

// inUseEvidence is what evidence counts for in a source in use, where a match is seldom one of chance.
const inUseEvidence = 2

// addConfidence says which of the bound matches are fit to be preloaded.
//
// A tool that is not needed costs one definition, and one that is missed costs a whole request. So the question is
// not whether each match is right, but whether the text calls for a tool at all. If it does, every match that comes
// near enough to the best is worth its definition.
func (s *search) addConfidence(matches []pick) {
	sure := s.confidenceOfRequest(matches)
	var bestMerit float32
	for _, c := range s.ranked {
		bestMerit = max(bestMerit, c.merit)
	}
	for i, c := range s.ranked {
		m := &matches[i]
		switch {
		case !m.Bound:
		case c.named:
			m.Confidence = 1
		case c.leads:
			m.Confidence = sure
		default:
			m.Confidence = min(sure, s.worthOfRunnerUp(c, bestMerit))
		}
		m.Confident = m.Confidence >= s.threshold()
	}
}

// worthOfRunnerUp returns a candidate's share of the best merit, lowered if its definition is dear.
// A tool of four times the usual size needs 84% of the best merit, where a usual one needs half.
func (s *search) worthOfRunnerUp(c *candidate, bestMerit float32) float64 {
	share, size := float64(c.merit/bestMerit), float64(s.cost(c.doc))/usualTokens
	if size <= 1 {
		return share
	}
	return math.Pow(share, size)
}

// confidenceOfRequest returns how sure it is that the text calls for a tool. The first bound match decides, and the
// first from outside the sources in use, which the context may have pushed down.
func (s *search) confidenceOfRequest(matches []pick) (sure float64) {
	first := slices.IndexFunc(matches, func(m pick) bool { return m.Bound })
	if first < 0 {
		return 0
	}
	inUse := s.isInUse(matches[first].doc)
	if s.splitter.IsFollowUp(s.request.Texts[0]) && (!inUse || s.intent == words.Unknown) {
		return 0
	}
	if sure = s.confidenceOfCandidate(s.ranked[first]); !inUse {
		return sure
	}
	sure = scoring.Confidence(inUseEvidence * scoring.Evidence(sure))
	if other := slices.IndexFunc(matches, func(m pick) bool { return m.Bound && !s.isInUse(m.doc) }); other >= 0 {
		sure = max(sure, s.confidenceOfCandidate(s.ranked[other]))
	}
	return sure
}

func (s *search) confidenceOfCandidate(best *candidate) float64 {
	sure := s.confidence(0, best.doc)
	if best.clause > 0 {
		// The request may be one clause of a long message. But the more clauses there are, the likelier it is that one
		// matches by chance, so a clause has to be surer than the whole.
		sure = max(sure, math.Pow(s.confidence(best.clause, best.doc), float64(len(s.needs)-1)))
	}
	return sure
}

func (s *search) confidence(text, doc int) float64 {
	switch {
	case s.assessment.Confidence == nil && s.judge(text, doc) == Strong:
		return strongConfidence
	case s.assessment.Confidence == nil:
		return 0
	}
	sure := s.assessment.Confidence(text, doc)
	// A ranker that does not build on the lexical one may not read examples at all, so it is taken at its word.
	if examples := s.traits(doc).examples; examples > 0 && s.request.lexicalReading() != nil {
		return scoring.Confidence(scoring.Evidence(sure) / (1 + exampleDoubt*math.Log1p(float64(examples))))
	}
	return sure
}
