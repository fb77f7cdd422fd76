package selector

import (
	"slices"

	"github.com/toolcrib/toolcrib/selector/internal/scoring"
)

const (
	// cutOff is the share of the best merit that a match needs to be bound.
	cutOff = 0.45
	// outsideRatio is how much better than every tagged tool another must score to be named.
	outsideRatio = 1.5
	maxOutside   = 3
)

// matches returns the best tools. With onlyNamed, none is bound that was not named.
func (s *search) matches(onlyNamed bool) []Match {
	s.gather()
	s.rank()
	if len(s.ranked) == 0 {
		return nil
	}
	matches := make([]Match, len(s.ranked))
	for i, c := range s.ranked {
		matches[i] = Match{Tool: s.tool(c.doc), Score: float64(c.score), Bound: c.named}
		if s.query.Explain {
			matches[i].Why = s.explain(c)
		}
	}
	if !onlyNamed {
		s.applyCutOff(matches)
		s.applyBudget(matches)
	}
	s.addConfidence(matches)
	return matches
}

// applyCutOff binds the best tool for each need, and the tools that come near the best and are not weak.
func (s *search) applyCutOff(matches []Match) {
	// A weak match sets no cut-off, or a tool that shares only a verb could keep out the one good match.
	var floor float32
	for _, c := range s.ranked {
		if c.merit*cutOff > floor && (c.named || s.isFair(c)) {
			floor = c.merit * cutOff
		}
	}
	// We go from the last match up. Once one is bound for some clause, a better one for that clause needs no judging.
	var served [maxTexts]bool
	for i, c := range slices.Backward(s.ranked) {
		switch {
		case c.named, c.unwanted:
		case s.meetsNeed(c), floor > 0 && c.merit >= floor && (served[c.clause] || s.isFair(c)):
			matches[i].Bound, served[c.clause] = true, true
		}
	}
}

// meetsNeed reports whether c is the best tool for a clause that states a need.
func (s *search) meetsNeed(c *candidate) bool {
	return c.leads && slices.ContainsFunc(s.needs, func(n need) bool { return n.leader == c && n.strength > Weak })
}

// isFair reports whether c is at least a fair match for its clause or for the whole text.
func (s *search) isFair(c *candidate) bool {
	return s.judge(c.clause, c.doc) >= Fair || c.clause > 0 && s.judge(0, c.doc) >= Fair
}

func (s *search) judge(text, doc int) Strength {
	if s.assessment.Strength == nil {
		return Fair
	}
	return s.assessment.Strength(text, doc)
}

// applyBudget unbinds the runners-up whose definitions do not fit in the query's tokens.
// The tools that the text names, and the best for each need, stay bound whatever they cost.
func (s *search) applyBudget(matches []Match) {
	left := s.query.MaxTokens
	first := slices.IndexFunc(matches, func(m Match) bool { return m.Bound })
	essential := func(i int) bool { return i == first || s.ranked[i].named || s.ranked[i].leads }
	for i, m := range matches {
		if m.Bound && essential(i) {
			left -= s.cost(s.ranked[i].doc)
		}
	}
	for i, m := range matches {
		if !m.Bound || essential(i) {
			continue
		}
		if cost := s.cost(s.ranked[i].doc); cost <= max(left, 0) {
			left -= cost
		} else {
			matches[i].Bound = false
		}
	}
}

// cost estimates the tokens that binding a tool adds to a request.
func (s *search) cost(doc int) int {
	if s.free(doc) {
		return 0
	}
	return scoring.Tokens(s.tool(doc).Definition())
}

// outside returns the tools that lack the query's tags and match much better than any that has them.
func (s *search) outside() []Match {
	if len(s.tagged) == 0 {
		return nil
	}
	inside := s.needs[0].best
	hits := s.bestOf(s.request.Scores[0], shortlist{
		size: maxOutside, floor: outsideRatio * inside, share: cutOff,
		allows: func(doc int) bool { return !s.inTags(doc) && !inSet(s.named, doc) && s.visible(doc) },
	})
	var matches []Match
	for _, h := range hits {
		if s.judge(0, h.doc) < Fair {
			continue
		}
		if inside == 0 {
			inside = h.score
		}
		m := Match{Tool: s.tool(h.doc), Score: float64(h.score / inside)}
		if s.query.Explain {
			m.Why = largestFirst(s.explainWhole(h.doc, m.Score))
		}
		matches = append(matches, m)
	}
	return matches
}
