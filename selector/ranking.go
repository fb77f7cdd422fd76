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
	confidentCutOff = 0.7
	// outsideRatio is how much better than every tagged tool another must score to be named.
	outsideRatio = 1.5
	maxOutside   = 3
)

// ranking is the part of a search that turns scores into matches.
type ranking struct {
	leaders [words.MaxClauses + 1]hit // the best eligible document for each text, with its raw score
	scales  [words.MaxClauses + 1]float32
	top     []hit
	near    []int     // the documents that come near the leader of one text
	clauses []float32 // for each document, what its best clause adds; empty if the text has none
}

// hit is a candidate for a slot.
type hit struct {
	doc   int
	score float32
	free  bool
	leads Strength // how well it meets a need that it is the best tool for, which earns it a slot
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
	// Going from the last up: once a match is bound for some clause, a better one for that clause needs no judging.
	var served [words.MaxClauses + 1]bool
	for i, h := range slices.Backward(s.top) {
		m := s.match(h)
		switch share := h.score / best; {
		case inSet(s.named, h.doc):
			m.Bound, m.Confident = true, true
		case !onlyNamed && (h.leads > Weak || share >= cutOff):
			clause, _ := s.bestClause(h.doc)
			strength, enough := h.leads, Fair
			if served[clause] {
				strength = max(strength, Fair)
			}
			if share >= confidentCutOff {
				enough = Strong
			}
			strength = s.raise(strength, enough, clause, h.doc)
			m.Bound, served[clause] = strength >= Fair, strength >= Fair
			m.Confident = h.leads == Strong || strength == Strong && share >= confidentCutOff
		}
		matches[i] = m
	}
	return matches
}

// findLeaders finds the best eligible document for each text, and so the scale of that text's scores.
func (s *search) findLeaders() {
	texts := len(s.request.Scores)
	s.clauses, s.near = zeroed(s.clauses, min(texts-1, 1)*s.size), s.near[:0]
	var ends [words.MaxClauses + 1]int // of each text's part of near
	var strongest float32              // of the clauses
	for t := range texts {
		s.findLeader(t)
		if ends[t] = len(s.near); t > 0 {
			strongest = max(strongest, s.leaders[t].score)
		}
	}
	s.scales[0] = 0
	if best := s.leaders[0].score; best > 0 {
		s.scales[0] = 1 / best
	}
	for t := 1; t < texts && strongest > 0; t++ {
		// A clause that nothing matches well, such as a pleasantry, counts for less.
		s.scales[t] = clauseWeight / max(s.leaders[t].score, strongest/2)
		for _, doc := range s.near[ends[t-1]:ends[t]] {
			s.clauses[doc] = max(s.clauses[doc], s.clauseScore(t, doc))
		}
	}
}

// findLeader also notes, for a clause, every document that may prove to be within the cut-off of the leader.
func (s *search) findLeader(text int) {
	row, leader, share := s.request.Scores[text], hit{}, float32(1)
	if text > 0 {
		share = cutOff
	}
	for doc := nextAbove(row, 0, 0); doc < len(row); doc = nextAbove(row, doc+1, share*leader.score) {
		if text > 0 {
			s.near = append(s.near, doc)
		}
		if row[doc] > leader.score && s.eligible(doc) {
			leader = hit{doc: doc, score: row[doc]}
		}
	}
	s.leaders[text] = leader
}

// clauseScore returns what a clause adds to a document: nothing, unless it is within the clause's own cut-off.
func (s *search) clauseScore(text, doc int) float32 {
	if score := s.request.Scores[text][doc]; score > cutOff*s.leaders[text].score && s.leaders[text].score > 0 {
		return min(clauseWeight, score*s.scales[text])
	}
	return 0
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
		if v := s.clauseScore(t, doc); v > score {
			text, score = t, v
		}
	}
	return text, score
}

// combined returns a document's score for the whole text plus that for its best clause.
func (s *search) combined(doc int) float32 {
	score := float32(s.request.Scores[0][doc] * s.scales[0])
	if len(s.clauses) > 0 {
		score += s.clauses[doc]
	}
	return score
}

// collect fills top with the named documents and the best of the eligible ones.
func (s *search) collect() {
	var floor float32 // the score to beat
	for _, doc := range s.named {
		floor = s.offer(hit{doc: doc, score: exactBonus + s.combined(doc)}, s.query.Limit)
	}
	whole, scale, clauses := s.request.Scores[0], s.scales[0], s.clauses
	next := func(doc int) int {
		if len(clauses) == 0 {
			return nextAbove(whole, doc, 0.999*floor*s.leaders[0].score) // a little low, for rounding
		}
		for doc < len(whole) && !(float32(whole[doc]*scale)+clauses[doc] > floor) {
			doc++
		}
		return doc
	}
	for doc := next(0); doc < len(whole); doc = next(doc + 1) {
		if score := s.combined(doc); score > floor && !inSet(s.named, doc) && s.eligible(doc) {
			floor = s.offer(hit{doc: doc, score: score}, s.query.Limit)
		}
	}
}

// offer adds h to top, and returns the score to beat from now on. Top is sorted once it is full.
func (s *search) offer(h hit, limit int) (floor float32) {
	h.free = s.free(h.doc)
	i := len(s.top)
	if s.top = append(s.top, h); len(s.top) < limit {
		return 0
	}
	if len(s.top) == limit {
		s.sortTop()
	} else {
		for ; i > 0 && s.top[i-1].score < h.score; i-- {
			s.top[i] = s.top[i-1]
		}
		s.top[i] = h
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

func (s *search) sortTop() {
	slices.SortFunc(s.top, func(a, b hit) int {
		if a.score == b.score {
			return a.doc - b.doc
		}
		return cmp.Compare(b.score, a.score)
	})
}

// seatLeaders makes sure that each need has its best tool in top, at the cost of the runners-up of others.
func (s *search) seatLeaders() {
	// In a list every clause is a need. In prose a clause may be anything, so only a strong match shows one.
	least := Fair
	if words.IsProse(s.request.Texts[0]) {
		least = Strong
	}
	for t := 1; t < len(s.request.Texts); t++ {
		doc := s.leaders[t].doc
		if s.leaders[t].score == 0 {
			continue
		}
		strength := s.judge(t, doc)
		if strength < least {
			continue
		}
		if i := slices.IndexFunc(s.top, func(h hit) bool { return h.doc == doc }); i >= 0 {
			s.top[i].leads = max(s.top[i].leads, strength)
		} else {
			s.top = append(s.top, hit{doc: doc, score: s.combined(doc), free: s.free(doc), leads: strength})
		}
	}
	s.sortTop()
	excess := -s.query.Limit
	for _, h := range s.top {
		if !h.free {
			excess++
		}
	}
	for _, leaders := range [...]bool{false, true} {
		for i := len(s.top) - 1; i > 0 && excess > 0; i-- {
			if h := s.top[i]; !h.free && (leaders || h.leads == Weak && h.score < exactBonus) {
				s.top = slices.Delete(s.top, i, i+1)
				excess--
			}
		}
	}
}

func (s *search) judge(text, doc int) Strength {
	if s.assessment.Strength == nil {
		return Fair
	}
	return s.assessment.Strength(text, doc)
}

// raise returns the most of a strength and a document's for its clause and for the whole text.
// It stops judging once that is enough.
func (s *search) raise(strength, enough Strength, clause, doc int) Strength {
	if clause > 0 && strength < enough {
		strength = max(strength, s.judge(clause, doc))
	}
	if strength < enough {
		strength = max(strength, s.judge(0, doc))
	}
	return strength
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
	s.sortTop()
	var matches []Match
	for _, h := range s.top {
		if h.score >= cutOff*s.top[0].score && s.judge(0, h.doc) >= Fair {
			m := Match{Tool: s.tool(h.doc), Score: float64(h.score / cmp.Or(s.leaders[0].score, s.top[0].score))}
			if s.query.Explain {
				m.Why = largestFirst(s.explainWhole(h.doc, m.Score))
			}
			matches = append(matches, m)
		}
	}
	return matches
}
