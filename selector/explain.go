package selector

import (
	"cmp"
	"slices"
)

// match turns a hit into a match that is not yet bound, with its reasons if the query asks for them.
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
	if s.assessment.Explain != nil {
		reasons = s.assessment.Explain(doc)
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
