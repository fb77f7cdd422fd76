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
		if q := &s.terms[i]; q.isSubject(text) && s.isInAName(q) {
			return true
		}
	}
	return false
}

// isInAName reports whether any tool's name has a term.
func (s *Search) isInAName(q *queryTerm) bool {
	for segment := range s.index.segments {
		if l := s.index.listIn(segment, &q.reading); l.shareEnd > l.shareStart {
			return true
		}
	}
	return false
}

// How far a tool is about the thing that a text asks for. These are kept in covered while qualifiers are limited.
const (
	notAboutSubject = 0
	mentionsSubject = 1
	namedForSubject = 2
)

// limitQualifiers takes back from one segment's scores what a text's qualifiers added beyond their share. It does so
// for a tool that is named for a qualifier and not for the subject, and after a filter for any that lacks the subject.
func (s *Search) limitQualifiers(segment int, text textSet, row []float32) {
	excess := 1 - s.qualifierShare(text)
	if excess == 0 {
		return
	}
	seg, filtered := s.index.segments[segment], s.filtered&text != 0
	s.markSubjects(segment, text)
	for i := range s.terms {
		q := &s.terms[i]
		if q.qualifies&text == 0 {
			continue
		}
		l := s.index.listIn(segment, &q.reading)
		for j, p := range seg.postings[l.start:l.end] {
			about, namedForIt := s.covered[p.doc], seg.fields[int(l.start)+j]&namingFields != 0
			if namedForIt && about != namedForSubject || filtered && about == notAboutSubject {
				row[p.doc] -= float32(excess * q.weight * p.weight)
			}
		}
	}
	for _, l := range s.lists {
		for _, p := range seg.postings[l.start:l.end] {
			s.covered[p.doc] = notAboutSubject
		}
	}
}

// markSubjects notes in covered how far each tool of a segment is about what a text asks for.
func (s *Search) markSubjects(segment int, text textSet) {
	seg := s.index.segments[segment]
	s.lists = s.lists[:0]
	for i := range s.terms {
		q := &s.terms[i]
		if !q.isSubject(text) {
			continue
		}
		l := s.index.listIn(segment, &q.reading)
		s.lists = append(s.lists, l)
		for _, p := range seg.postings[l.start:l.end] {
			s.covered[p.doc] = max(s.covered[p.doc], mentionsSubject)
		}
		for _, p := range seg.shares[l.shareStart:l.shareEnd] {
			s.covered[p.doc] = namedForSubject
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
