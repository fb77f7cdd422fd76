package selector

// purposeFields are the fields that say what a tool does, as opposed to what it takes.
const purposeFields = 1<<FieldParameter - 1

// lookUp returns what a term is worth in a document, where it stands, and its share of the name.
func (s *lexicalSearch) lookUp(q *queryTerm, doc int) (weight float32, fields fieldSet, share float32) {
	for _, r := range s.runsOf(q) {
		if i, ok := find(r.postings, doc); ok {
			if r.fields[i]&(1<<FieldName) != 0 {
				if j, ok := find(r.shares, doc); ok {
					share = r.shares[j].weight
				}
			}
			return r.postings[i].weight, r.fields[i], share
		}
	}
	return 0, 0, 0
}

// strength judges a match by how much of the query the tool accounts for, and how much of its name the query has.
func (s *lexicalSearch) strength(text, doc int) Strength {
	var asked, found, name float32
	var words, purposeWords int
	for i := range s.terms {
		q := &s.terms[i]
		if q.texts&(1<<text) == 0 || q.kind == pairTerm {
			continue
		}
		_, fields, share := s.lookUp(q, doc)
		name += share
		if fields == 0 && (q.incidental || q.kind == extraTerm) {
			continue
		}
		words++
		asked += q.weight
		if fields != 0 {
			found += q.weight
		}
		if fields&purposeFields != 0 {
			purposeWords++
		}
	}
	switch {
	case purposeWords >= 2 && found >= asked/2 && name > 0, name > 0.9, name > 0 && found == asked:
		return Strong
	case found >= 0.4*asked, purposeWords >= 2, name > 0.5, purposeWords == 1 && words > 4:
		return Fair
	}
	return Weak
}

// explain shares out each term's part of a document's score among the fields that have it.
func (s *lexicalSearch) explain(doc int) []Reason {
	var reasons []Reason
	var sum, name float32
	for i := range s.terms {
		q := &s.terms[i]
		weight, fields, share := s.lookUp(q, doc)
		sum, name = sum+q.weight*weight, name+share
		word := string(s.labels[q.label[0]:q.label[1]])
		if q.guess != "" {
			word += "→" + q.guess
		}
		first, total := len(reasons), 0.0
		for field := range numFields {
			if fields&(1<<field) != 0 {
				reasons = append(reasons, Reason{Word: word, Field: field.String(), Score: float64(field.Weight())})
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
