package selector

import (
	"cmp"
	"slices"

	"github.com/toolcrib/toolcrib/selector/internal/words"
)

const (
	// clauseWeight is what being the best match for one clause adds, where the best for the whole text gets 1.
	clauseWeight = 0.7
	// exactBonus is more than any tool can score without being named.
	exactBonus = 2
	// cutOff is the share of the best score that a match needs to be bound.
	cutOff = 0.45
	// confidentCutOff is the share of the best score that a match needs to be confident.
	confidentCutOff = 0.8
	// outsideRatio is how much better than every tagged tool another must score to be named.
	outsideRatio = 1.5
	maxOutside   = 3
)

// ranking is the part of a search that turns scores into matches.
type ranking struct {
	leaders [words.MaxClauses + 1]hit // the best eligible document for each text, with its raw score
	scales  [words.MaxClauses + 1]float32
	top     []hit
}

// hit is a candidate for a slot.
type hit struct {
	doc   int
	score float32
	free  bool
	leads bool // it is the best tool for a need of its own, so it is owed a slot
}

// matches returns the best tools. With onlyNamed, none is bound that was not named.
func (s *search) matches(onlyNamed bool) []Match {
	s.findLeaders()
	s.top = s.top[:0]
	s.collect()
	s.seatLeaders()
	if len(s.top) == 0 {
		return nil
	}

	best := float32(0)
	for _, h := range s.top {
		best = max(best, s.combined(h.doc))
	}
	matches := make([]Match, len(s.top))
	for i, h := range s.top {
		m := s.match(h)
		switch share := h.score / best; {
		case inSet(s.named, h.doc), h.leads && !onlyNamed:
			m.Bound, m.Confident = true, true
		case !onlyNamed && share >= cutOff:
			strength := s.strength(h.doc)
			m.Bound = strength >= Fair
			m.Confident = strength == Strong && share >= confidentCutOff
		}
		matches[i] = m
	}
	return matches
}

// findLeaders finds the best eligible document for each text, and so the scale of that text's scores.
func (s *search) findLeaders() {
	var strongest float32 // of the clauses
	for t, row := range s.request.Scores {
		leader := hit{}
		for doc := nextAbove(row, 0, 0); doc < len(row); doc = nextAbove(row, doc+1, leader.score) {
			if s.eligible(doc) {
				leader = hit{doc: doc, score: row[doc]}
			}
		}
		if s.leaders[t] = leader; t > 0 {
			strongest = max(strongest, leader.score)
		}
	}
	for t := range s.request.Scores {
		switch best := s.leaders[t].score; {
		case best == 0:
			s.scales[t] = 0
		case t == 0:
			s.scales[t] = 1 / best
		default: // a clause that nothing matches well, such as a pleasantry, counts for less
			s.scales[t] = clauseWeight / max(best, strongest/2)
		}
	}
}

// nextAbove returns the first index, from start on, of a score above floor, or else len(row).
// Searches of large catalogs spend their time here, so it looks at four scores a turn.
func nextAbove(row []float32, start int, floor float32) int {
	rest := row[start:]
	for len(rest) > 4 && !(rest[0] > floor || rest[1] > floor || rest[2] > floor || rest[3] > floor) {
		rest = rest[4:]
	}
	for i, score := range rest {
		if score > floor {
			return len(row) - len(rest) + i
		}
	}
	return len(row)
}

// bestClause returns the clause that a document suits best, and what that adds to its score.
func (s *search) bestClause(doc int) (text int, score float32) {
	for t := 1; t < len(s.request.Scores); t++ {
		if v := s.request.Scores[t][doc] * s.scales[t]; v > score {
			text, score = t, v
		}
	}
	return text, score
}

// combined returns a document's score for the whole text plus that for its best clause.
func (s *search) combined(doc int) float32 {
	_, clause := s.bestClause(doc)
	return float32(s.request.Scores[0][doc]*s.scales[0]) + clause
}

// collect fills top with the named documents and the best of the eligible ones.
func (s *search) collect() {
	var floor, needed float32 // the score to beat, and the raw score for the whole text that it takes
	for _, doc := range s.named {
		floor = s.offer(hit{doc: doc, score: exactBonus + s.combined(doc)}, s.query.Limit)
	}
	headroom := float32(0.001) // for rounding
	if len(s.request.Scores) > 1 {
		headroom += clauseWeight
	}
	whole := s.request.Scores[0]
	for doc := nextAbove(whole, 0, 0); doc < len(whole); doc = nextAbove(whole, doc+1, needed) {
		if score := s.combined(doc); score > floor && !inSet(s.named, doc) && s.eligible(doc) {
			floor = s.offer(hit{doc: doc, score: score}, s.query.Limit)
			needed = max(0, floor-headroom) * s.leaders[0].score
		}
	}
}

// offer inserts h into top, after any that tie with it, and returns the score to beat from now on.
func (s *search) offer(h hit, limit int) (floor float32) {
	h.free = s.free(h.doc)
	i := len(s.top)
	s.top = append(s.top, h)
	for ; i > 0 && s.top[i-1].score < h.score; i-- {
		s.top[i] = s.top[i-1]
	}
	s.top[i] = h
	if len(s.top) < limit {
		return 0
	}
	for i, kept := range s.top {
		if !kept.free {
			if limit--; limit == 0 {
				s.top = s.top[:i+1]
				return kept.score
			}
		}
	}
	return 0
}

// seatLeaders makes sure that each need has its best tool in top, at the cost of the runners-up of others.
func (s *search) seatLeaders() {
	for t := 1; t < len(s.request.Texts); t++ {
		doc := s.leaders[t].doc
		if s.leaders[t].score == 0 || s.judge(t, doc) < Strong {
			continue
		}
		if i := slices.IndexFunc(s.top, func(h hit) bool { return h.doc == doc }); i >= 0 {
			s.top[i].leads = true
		} else {
			s.top = append(s.top, hit{doc: doc, score: s.combined(doc), free: s.free(doc), leads: true})
		}
	}
	slices.SortStableFunc(s.top, func(a, b hit) int { return cmp.Compare(b.score, a.score) })
	excess := -s.query.Limit
	for _, h := range s.top {
		if !h.free {
			excess++
		}
	}
	for _, leaders := range [...]bool{false, true} {
		for i := len(s.top) - 1; i > 0 && excess > 0; i-- {
			if h := s.top[i]; !h.free && (leaders || !h.leads && h.score < exactBonus) {
				s.top = slices.Delete(s.top, i, i+1)
				excess--
			}
		}
	}
}

func (s *search) judge(text, doc int) Strength {
	if s.outcome.Strength == nil {
		return Fair
	}
	return s.outcome.Strength(text, doc)
}

// strength returns how well a document suits the whole text or its best clause, whichever is better.
func (s *search) strength(doc int) Strength {
	strength := Weak
	if t, _ := s.bestClause(doc); t > 0 {
		strength = s.judge(t, doc)
	}
	if strength == Strong {
		return Strong
	}
	return max(strength, s.judge(0, doc))
}

// outside returns the tools that lack the query's tags and match much better than any that has them.
func (s *search) outside() []Match {
	if len(s.tagged) == 0 {
		return nil
	}
	whole := s.request.Scores[0]
	s.top = s.top[:0]
	floor := outsideRatio * s.leaders[0].score
	for doc, score := range whole {
		if score > floor && !s.inTags(doc) && !inSet(s.named, doc) && s.visible(doc) {
			floor = max(floor, s.offer(hit{doc: doc, score: score}, maxOutside))
		}
	}
	var matches []Match
	for _, h := range s.top {
		if h.score >= cutOff*s.top[0].score && s.judge(0, h.doc) >= Fair {
			matches = append(matches, Match{Tool: s.tool(h.doc), Score: float64(h.score / cmp.Or(s.leaders[0].score, s.top[0].score))})
			if m := &matches[len(matches)-1]; s.query.Explain {
				m.Why = largestFirst(s.explainWhole(h.doc, m.Score))
			}
		}
	}
	return matches
}

func (s *search) match(h hit) Match {
	m := Match{Tool: s.tool(h.doc), Score: float64(h.score)}
	if !s.query.Explain {
		return m
	}
	m.Why = s.explainWhole(h.doc, float64(s.request.Scores[0][h.doc]*s.scales[0]))
	if t, score := s.bestClause(h.doc); t > 0 {
		m.Why = append(m.Why, Reason{Word: s.request.Texts[t], Field: "clause", Score: float64(score)})
	}
	if inSet(s.named, h.doc) {
		m.Why = append(m.Why, Reason{Word: m.Tool.Name(), Field: "exact name", Score: exactBonus})
	}
	m.Why = largestFirst(m.Why)
	return m
}

// explainWhole returns the ranker's reasons for a document, scaled so that they add up to total.
func (s *search) explainWhole(doc int, total float64) []Reason {
	if total == 0 {
		return nil
	}
	var reasons []Reason
	if s.outcome.Explain != nil {
		reasons = s.outcome.Explain(doc)
	}
	sum := 0.0
	for _, r := range reasons {
		sum += r.Score
	}
	if sum <= 0 {
		return []Reason{{Field: "ranker", Score: total}}
	}
	for i := range reasons {
		reasons[i].Score *= total / sum
	}
	return reasons
}

func largestFirst(reasons []Reason) []Reason {
	slices.SortStableFunc(reasons, func(a, b Reason) int { return cmp.Compare(b.Score, a.Score) })
	return reasons
}
