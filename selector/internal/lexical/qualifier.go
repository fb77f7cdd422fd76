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
func (s *Search) qualifierShare(text int) float32 {
	if !s.qualified.has(text) {
		return 1
	}
	var subject, qualifier float32
	for _, i := range s.wordsOf[text] {
		switch q := &s.terms[i]; {
		case !q.known:
		case q.qualifies.has(text):
			qualifier = max(qualifier, q.weight)
		case q.role != actionRole:
			subject += q.weight
		}
	}
	limit := qualifierLimit * subject
	if s.filtered.has(text) {
		limit = filterLimit * subject
	}
	if qualifier <= limit || !s.hasNamedSubject(text) {
		return 1
	}
	return limit / qualifier
}

// isSubject reports whether the term is part of what a text asks for.
func (q *queryTerm) isSubject(text int) bool {
	return (q.texts &^ q.qualifies).has(text) && q.role != actionRole
}

// hasNamedSubject reports whether any tool is named for what a text asks for.
func (s *Search) hasNamedSubject(text int) bool {
	for _, i := range s.termsOf[text] {
		if q := &s.terms[i]; q.isSubject(text) && s.isInAName(q) {
			return true
		}
	}
	return false
}

// isInAName reports whether any tool's name has a term.
func (s *Search) isInAName(q *queryTerm) bool {
	for _, seg := range s.index.segments {
		if l := seg.listFor(&q.reading); l.shareEnd > l.shareStart {
			return true
		}
	}
	return false
}

// An aboutness says how far a tool is about the thing that a text asks for.
type aboutness uint8

const (
	mentionsSubject aboutness = 1 << iota
	namedForSubject
)

// limitQualifiers takes back from one segment's scores what a text's qualifiers added beyond their share. It does so
// for a tool that is named for a qualifier and not for the subject, and after a filter for any that lacks the subject.
func (s *Search) limitQualifiers(seg *segment, text int, row []float32) {
	excess := 1 - s.qualifierShare(text)
	if excess == 0 {
		return
	}
	about, filtered := s.markSubjects(seg, text), s.filtered.has(text)
	for _, i := range s.termsOf[text] {
		q := &s.terms[i]
		if !q.qualifies.has(text) {
			continue
		}
		l := seg.listFor(&q.reading)
		postings := seg.postings[l.start:l.end]
		for j, fields := range seg.fields[l.start:l.end] {
			if p := &postings[j]; fields&namingFields != 0 && about[p.doc] < namedForSubject || filtered && about[p.doc] == 0 {
				row[p.doc] -= float32(excess * q.weight * p.weight)
			}
		}
	}
}

// markSubjects returns how far each tool of a segment is about what a text asks for. Mentions matter only after a filter.
func (s *Search) markSubjects(seg *segment, text int) []aboutness {
	about := s.about[:s.index.size]
	clear(about)
	for _, i := range s.termsOf[text] {
		q := &s.terms[i]
		if !q.isSubject(text) {
			continue
		}
		l := seg.listFor(&q.reading)
		for _, p := range seg.shares[l.shareStart:l.shareEnd] {
			about[p.doc] |= namedForSubject
		}
		if s.filtered.has(text) {
			for _, p := range seg.postings[l.start:l.end] {
				about[p.doc] |= mentionsSubject
			}
		}
	}
	return about
}

// HasFilter reports whether the whole text picks out the thing that it asks for, as "by email" does.
func (s *Search) HasFilter() bool { return s.filtered.has(wholeText) }

// NamedFor reports whether a document's name has a word of what the whole text asks for, and one of its qualifiers.
func (s *Search) NamedFor(doc int) (subject, qualifier bool) {
	seg := s.index.segmentOf(doc)
	for i := range s.terms {
		if q := &s.terms[i]; seg.shareOf(seg.listFor(&q.reading), doc) > 0 {
			subject, qualifier = subject || q.isSubject(wholeText), qualifier || q.qualifies.has(wholeText)
		}
	}
	return subject, qualifier
}
