package selector

import (
	"slices"
)

const (
	// cutOff is the share of the best merit that a match needs to be bound.
	cutOff = 0.45
	// outsideRatio is how much better than every tagged tool another must score to be named.
	outsideRatio = 1.5
	maxOutside   = 3
)

// pickMatches finds the best tools. With onlyNamed, none is bound that was not named.
func (s *search) pickMatches(onlyNamed bool) {
	s.gather()
	s.rank()
	for _, c := range s.ranked {
		match := Match{Tool: s.tool(c.doc), Score: float64(c.score), Bound: c.named}
		if s.query.Explain {
			match.Why = s.explain(c)
		}
		s.picks = append(s.picks, pick{Match: match, doc: c.doc, named: c.named, leads: c.leads})
	}
	if !onlyNamed {
		s.applyCutOff(s.picks)
	}
	s.addConfidence(s.picks)
}

// applyCutOff binds the best tool for each need, and the tools that come near the best and are not weak.
func (s *search) applyCutOff(matches []pick) {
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

// outside returns the tools that lack the query's tags and match much better than any that has them.
func (s *search) outside() []Match {
	if len(s.tagged) == 0 {
		return nil
	}
	inside := s.needs[0].best
	hits := s.bestOf(s.rows[0], shortlist{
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
