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

// Evidence counts for more where a match is seldom one of chance.
const (
	inUseEvidence = 3   // in a source that the conversation uses
	valueEvidence = 1.5 // in a text that names one particular thing or, once tools are in use, the tool's group
)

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
		if m.share = 1; !c.named && !c.leads {
			m.share = c.merit / bestMerit
		}
		switch {
		case !m.Bound:
		case c.named:
			m.Confidence = 1
		case sure > 0:
			m.Confidence = min(sure, float64(s.worth(c.doc, m.share)))
		}
		m.Confident = m.Confidence >= s.threshold()
	}
}

// worth returns a tool's share of the best merit, lowered if its definition is dear.
// A tool of four times the usual size needs a share of 84% to be worth as much as a usual one with half.
func (s *search) worth(doc int, share float32) float32 {
	size := float64(s.cost(doc)) / usualTokens
	if size <= 1 || share == 1 {
		return share
	}
	return float32(math.Pow(float64(share), size))
}

// confidenceOfRequest returns how sure it is that the text calls for a tool. The first bound match decides. Once a
// conversation has used tools, so may the best for any need, and the first from another source.
func (s *search) confidenceOfRequest(matches []pick) (sure float64) {
	first := slices.IndexFunc(matches, func(m pick) bool { return m.Bound })
	if first < 0 {
		return 0
	}
	text := s.request.Texts[0]
	if s.splitter.IsFollowUp(text) && (!s.isInUse(matches[first].doc) || s.intent == words.Unknown) {
		return 0
	}
	stranger := slices.IndexFunc(matches, func(m pick) bool { return m.Bound && !s.isInUse(m.doc) })
	for i, m := range matches {
		if i != first && i != stranger && (len(s.inUse) == 0 || !m.Bound || !m.leads) {
			continue
		}
		confidence := s.confidenceOfCandidate(s.ranked[i])
		if s.isInUse(m.doc) {
			confidence = scoring.Confidence(inUseEvidence * scoring.Evidence(confidence))
		} else if words.HasValue(text) || len(s.inUse) > 0 && s.namesGroup(m.doc) {
			confidence = scoring.Confidence(valueEvidence * scoring.Evidence(confidence))
		}
		sure = max(sure, confidence)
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

// namesGroup reports whether the text speaks of a tool's source, or of one of its tags.
func (s *search) namesGroup(doc int) bool {
	reading := s.request.lexicalReading()
	return reading != nil && reading.NamesGroup(doc)
}
