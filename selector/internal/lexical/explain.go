package lexical

// A Reason is one part of a score. It has the same fields as selector.Reason, which documents them.
type Reason struct {
	Word  string
	Field string
	Score float64
}

// Explain shares out each term's part of a document's score among the fields that have it.
func (s *Search) Explain(doc int) []Reason {
	if !s.explaining {
		s.explaining = true
		s.readTexts() // This finds the same terms again, now with their labels.
	}
	var reasons []Reason
	var sum, name float32
	qualifierShare := s.qualifierShare(wholeText)
	if subject, _ := s.NamedFor(doc); subject {
		qualifierShare = 1
	}
	for i := range s.terms {
		q := &s.terms[i]
		weight, fields, share := s.index.segmentOf(doc).lookUp(q, doc)
		if q.qualifies.has(wholeText) && fields&namingFields != 0 {
			weight *= qualifierShare
		}
		sum, name = sum+q.weight*weight, name+share
		first, total := len(reasons), 0.0
		for field := range NumFields {
			if fields&(1<<field) != 0 {
				reasons = append(reasons, Reason{Word: s.labels[i], Field: field.String(), Score: float64(field.Weight())})
				total += float64(field.Weight())
			}
		}
		for j := first; j < len(reasons); j++ {
			reasons[j].Score *= float64(q.weight*weight) / total
		}
	}
	if name > 0 {
		reasons = append(reasons, Reason{Field: "name coverage", Score: float64(sum * nameBoost * name)})
	}
	return reasons
}
