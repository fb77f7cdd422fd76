package selector

import (
	"cmp"
	"math"
	"slices"
)

// explain returns the parts of a candidate's score, largest first.
func (s *search) explain(c *candidate) []Reason {
	whole := float64(c.fits[0])
	reasons := s.explainWhole(c.doc, whole)
	add := func(word, rule string, score float64) {
		if math.Abs(score) > 1e-6 {
			reasons = append(reasons, Reason{Word: word, Field: rule, Score: score})
		}
	}
	clause := float64(s.needs[c.clause].weight * c.fits[c.clause])
	add(s.request.Texts[c.clause], "clause", clause)
	add("", "another source serves more", float64(c.merit)-whole-clause)
	add("", "clause already served", float64(c.score-c.bonuses-c.merit))
	if c.named {
		add(s.tool(c.doc).Name(), "exact name", float64(c.bonuses))
	} else {
		add("", "best for a need", float64(c.bonuses))
	}
	return largestFirst(reasons)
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
