package lexical

// The most that a word of a qualifier counts for, against the words that it qualifies.
const (
	qualifierLimit = 1   // as in "the files in a folder"
	filterLimit    = 0.5 // as in "a user by email"
)

// qualifierShare returns the share of their weight that the words of a text's qualifiers keep, in a tool that is
// named for them and not for the thing asked for.
//
// In "find a user by email" the rarest word may well be "email", but a tool named for email is about something else.
// Nothing changes unless some tool is named for the thing asked for, which may otherwise be a mere "details".
func (s *Search) qualifierShare(text textSet) float32 {
	if s.qualified&text == 0 {
		return 1
	}
	var subject, qualifier float32
	for i := range s.terms {
		switch q := &s.terms[i]; {
		case q.texts&text == 0 || !q.known || q.role <= guessRole:
		case q.qualifies&text != 0:
			qualifier = max(qualifier, q.weight)
		case q.role != actionRole:
			subject += q.weight
		}
	}
	limit := qualifierLimit * subject
	if s.filtered&text != 0 {
		limit = filterLimit * subject
	}
	if qualifier <= limit || !s.hasNamedSubject(text) {
		return 1
	}
	return limit / qualifier
}

// isSubject reports whether the term is part of what a text asks for.
func (q *queryTerm) isSubject(text textSet) bool {
	return q.texts&^q.qualifies&text != 0 && q.role != actionRole
}

// hasNamedSubject reports whether any tool is named for what a text asks for.
func (s *Search) hasNamedSubject(text textSet) bool {
	for i := range s.terms {
		for segment := 0; segment < len(s.index.segments) && s.terms[i].isSubject(text); segment++ {
			if l := s.index.listIn(segment, &s.terms[i].reading); l.shareEnd > l.shareStart {
				return true
			}
		}
	}
	return false
}

// limitQualifiers takes back from one segment's scores what a text's qualifiers added beyond their share.
func (s *Search) limitQualifiers(segment int, text textSet, row []float32) {
	excess := 1 - s.qualifierShare(text)
	if excess == 0 {
		return
	}
	seg := s.index.segments[segment]
	s.markSubjects(segment, text, 1)
	for i := range s.terms {
		q := &s.terms[i]
		if q.qualifies&text == 0 {
			continue
		}
		l := s.index.listIn(segment, &q.reading)
		for j, p := range seg.postings[l.start:l.end] {
			if seg.fields[int(l.start)+j]&namingFields != 0 && s.covered[p.doc] == 0 {
				row[p.doc] -= float32(excess * q.weight * p.weight)
			}
		}
	}
	s.markSubjects(segment, text, 0)
}

// markSubjects sets covered to mark for each tool of a segment that is named for what a text asks for.
func (s *Search) markSubjects(segment int, text textSet, mark float32) {
	for i := range s.terms {
		if q := &s.terms[i]; q.isSubject(text) {
			l := s.index.listIn(segment, &q.reading)
			for _, p := range s.index.segments[segment].shares[l.shareStart:l.shareEnd] {
				s.covered[p.doc] = mark
			}
		}
	}
}

// HasFilter reports whether the whole text picks out the thing that it asks for, as "by email" does.
func (s *Search) HasFilter() bool { return s.filtered&wholeText != 0 }

// NamedFor reports whether a document's name has a word of what the whole text asks for, and one of its qualifiers.
func (s *Search) NamedFor(doc int) (subject, qualifier bool) {
	for i := range s.terms {
		if _, _, share := s.lookUp(&s.terms[i], doc); share > 0 {
			subject = subject || s.terms[i].isSubject(wholeText)
			qualifier = qualifier || s.terms[i].qualifies&wholeText != 0
		}
	}
	return subject, qualifier
}
