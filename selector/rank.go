package selector

import (
	"math"
	"slices"

	"github.com/toolcrib/toolcrib/internal/words"
)

const (
	// maxTexts is the most texts in a request: the whole operation and its clauses.
	maxTexts = words.MaxClauses + 1

	// clauseWeight is what the best fit for one clause adds, where the best fit for the whole text gets 1.
	clauseWeight = 0.6
	// sourceWeight is the share of a tool's score that depends on how well its source serves the text as a whole.
	sourceWeight = 0.4
	// servedShare is what each better tool for the same clause takes off a tool's score.
	servedShare = 0.1

	// tiedFit is the fit for a clause that is as good as the best.
	tiedFit = 0.9

	// proseBonus goes to the best tool for a need that is stated in prose. It wins most such tools a slot.
	proseBonus = 0.25
	// listBonus goes to the best tool for an item of a list. It is more than any other tool can score.
	listBonus = 2
	// exactBonus goes to a tool that the text names, and is more than any other can score.
	exactBonus = 4
)

// A need is what is known about one text of the request.
type need struct {
	leader *candidate // the tool that fits it best, or nil
	best   float32    // the leader's score from the ranker
	weight float32    // what a perfect fit adds to a tool's merit
	// strength is the leader's, if the text is a clause and the leader is good enough to show that it states a need.
	strength Strength
}

// rank orders the candidates, and keeps those that get a slot.
func (s *search) rank() {
	s.weighIntents()
	s.weighQualifiers()
	s.settleFollowUp()
	s.findLeaders()
	s.findMerits()
	several := len(s.needs) > 1
	if several {
		s.weighSources()
	}
	for _, c := range s.ranked {
		c.score = c.merit
	}
	s.sortRanked()
	if len(s.ranked) > 0 {
		s.ranked[0].leads = true
	}
	if several {
		s.shareSlots()
	}
	if several || len(s.named) > 0 {
		s.addBonuses()
		s.sortRanked()
	}
	slots := s.query.Limit
	for i, c := range s.ranked {
		if !s.free(c.doc) {
			if slots--; slots == 0 {
				s.ranked = s.ranked[:i+1]
				break
			}
		}
	}
}

// findLeaders finds the best candidate for each text, and turns the candidates' scores into shares of that one's.
// A tool that is named but lacks the query's tags sets no scale.
func (s *search) findLeaders() {
	s.needs = zeroed(s.needs, len(s.request.Texts))
	for _, c := range s.ranked {
		if c.named && !s.inTags(c.doc) {
			continue
		}
		for t, score := range c.fits {
			if n := &s.needs[t]; score > n.best || score == n.best && n.leader != nil && c.doc < n.leader.doc {
				n.leader, n.best = c, score
			}
		}
	}
	for t := range s.needs {
		best := max(s.needs[t].best, math.SmallestNonzeroFloat32)
		for _, c := range s.ranked {
			c.fits[t] = min(c.fits[t]/best, 1)
		}
	}
}

// findMerits gives each candidate its fit for the whole text, plus what its best clause adds.
func (s *search) findMerits() {
	var strongest float32
	for _, n := range s.needs[1:] {
		strongest = max(strongest, n.best)
	}
	for t := 1; t < len(s.needs) && strongest > 0; t++ {
		// A clause that nothing matches half as well as the strongest, such as a pleasantry, counts for less.
		s.needs[t].weight = clauseWeight * min(1, s.needs[t].best/(strongest/2))
	}
	for _, c := range s.ranked {
		var added float32
		for t := 1; t < len(s.needs); t++ {
			if worth := s.needs[t].weight * c.fits[t]; worth > added {
				c.clause, added = t, worth
			}
		}
		c.merit = c.fits[0] + added
	}
}

// A source is what is known about the candidates from one source.
type source struct {
	fits    [maxTexts]float32 // its best for each text
	support float32           // how well it serves the clauses between them
}

// weighSources favours the sources that serve most of the clauses. The steps of one task tend to use one service,
// and a clause such as "then list its members" does not say which.
func (s *search) weighSources() {
	if !slices.ContainsFunc(s.ranked, func(c *candidate) bool { return c.source != s.ranked[0].source }) {
		return
	}
	// We mark the first tool of each source with the source's place in the list, counted from 1.
	s.sources = s.sources[:0]
	for _, c := range s.ranked {
		if s.marks[c.source] == 0 {
			s.sources = append(s.sources, source{})
			s.marks[c.source] = int32(len(s.sources))
		}
		best := &s.sources[s.marks[c.source]-1].fits
		for t, fit := range c.fits {
			best[t] = max(best[t], fit)
		}
	}
	var most float32
	for i := range s.sources {
		src := &s.sources[i]
		for t, n := range s.needs {
			// Squaring keeps many poor fits from adding up to a good one.
			src.support += float32(n.weight * src.fits[t] * src.fits[t])
		}
		most = max(most, src.support)
	}
	for _, c := range s.ranked {
		if most > 0 {
			c.merit *= 1 - float32(sourceWeight*(1-s.sources[s.marks[c.source]-1].support/most))
		}
	}
	for _, c := range s.ranked {
		s.marks[c.source] = 0
	}
}

// shareSlots lowers the score of a tool for each better one that serves the same clause,
// so that a fourth way to meet one need gives way to a second way to meet another.
func (s *search) shareSlots() {
	var open [maxTexts]float32 // how much of each clause is still to be served
	for t := range s.needs {
		open[t] = 1
	}
	for _, c := range s.ranked {
		c.score *= open[c.clause]
		for t, fit := range c.fits {
			open[t] *= 1 - float32(servedShare*fit)
		}
	}
}

// addBonuses moves up the tools that the text names, and the best tool for each need.
func (s *search) addBonuses() {
	// In a list every clause is a need. In prose a clause may be anything, so only a strong match shows a need.
	least, bonus := Fair, float32(listBonus)
	if words.IsProse(s.request.Texts[0]) {
		least, bonus = Strong, proseBonus
	}
	for t := 1; t < len(s.needs); t++ {
		if n := &s.needs[t]; n.leader != nil {
			n.leader = s.settleLeader(t)
			if strength := s.judge(t, n.leader.doc); strength >= least {
				n.strength, n.leader.leads = strength, true
			}
		}
	}
	for _, c := range s.ranked {
		if c.named {
			c.bonuses = exactBonus
		} else if c.leads && len(s.needs) > 1 {
			c.bonuses = bonus
		}
		c.score += c.bonuses
	}
}

// settleLeader lets the rest of the text choose among the tools that fit a clause about equally well.
func (s *search) settleLeader(clause int) *candidate {
	for _, c := range s.ranked {
		if c.fits[clause] >= tiedFit {
			return c
		}
	}
	return s.needs[clause].leader
}

// sortRanked puts the best first. Ties keep the order of the catalog.
func (s *search) sortRanked() {
	slices.SortFunc(s.ranked, func(a, b *candidate) int {
		switch {
		case a.score > b.score:
			return -1
		case a.score < b.score:
			return 1
		}
		return a.doc - b.doc
	})
}
