package lexical

// Strength is how well a tool matches on its own merits. Package selector exports these values, and documents them.
type Strength uint8

// The strengths, in rising order.
const (
	Weak Strength = iota
	Fair
	Strong
)

const (
	// longText is the weight, in rare words, above which a text is a message and not a phrase. A phrase means
	// every word, so one that a tool lacks counts against it; a message is full of words that no tool has.
	longText = 3
)

// lookUp returns what a term is worth in a document, where it stands, and its share of the name.
func (s *Search) lookUp(q *queryTerm, doc int) (weight float32, fields fieldSet, share float32) {
	at := len(s.index.segments) - 1
	for s.index.segments[at].first > doc {
		at--
	}
	seg, l := s.index.segments[at], s.index.listIn(at, &q.reading)
	i, ok := indexOf(seg.postings[l.start:l.end], doc)
	if !ok {
		return 0, 0, 0
	}
	i += int(l.start)
	if seg.fields[i]&(1<<FieldName) != 0 {
		if j, ok := indexOf(seg.shares[l.shareStart:l.shareEnd], doc); ok {
			share = seg.shares[int(l.shareStart)+j].weight
		}
	}
	return seg.postings[i].weight, seg.fields[i], share
}

// evidence is how well a text and a tool account for each other.
type evidence struct {
	asked, found float32 // the weight of the text's words, and of those that the tool has
	name         float32 // the share of the tool's name that the text has
	action       bool    // the tool's purpose has one of the text's actions
	// The text's other words: those that the tool lacks, has anywhere, has in its purpose, and is called by.
	missing, anywhere, purpose, naming int
}

// Strength judges a match by its own merits.
func (s *Search) Strength(text, doc int) Strength {
	e := s.evidence(text, doc)
	twoWords := e.purpose >= 2 || e.purpose == 1 && e.action
	switch {
	case e.naming > 0 && e.found >= 0.4*e.asked && (twoWords || e.name > 0.9 || e.name >= 0.5 && e.missing == 0),
		// However much else the text says: the values in a request are words that no tool has.
		e.naming > 0 && (e.purpose >= 3 || twoWords && e.name > 0.9),
		e.purpose >= 3 && e.found >= 0.75*e.asked:
		return Strong
	case e.anywhere == 0: // only a verb or a filler word matches, which will do if the text has no more
		if e.missing == 0 {
			return Fair
		}
	case e.found >= e.asked/2, e.purpose >= 2, e.naming > 0 && e.name > 0.3, e.asked > longText*s.index.rarity(1):
		return Fair
	}
	return Weak
}

func (s *Search) evidence(text, doc int) (e evidence) {
	for i := range s.terms {
		word := &s.terms[i]
		if word.texts&(1<<text) == 0 || word.role <= guessRole {
			continue
		}
		fields, share := s.lookUpWord(i, doc)
		if fields == 0 && word.role == argumentRole {
			continue
		}
		e.asked += word.weight
		e.name += share
		if fields != 0 {
			e.found += word.weight
		}
		switch {
		case word.role == actionRole && share == 0:
			e.action = e.action || fields&purposeFields != 0
		case fields == 0:
			e.missing++
		case fields&namingFields != 0:
			e.naming++
			fallthrough
		case fields&purposeFields != 0:
			e.purpose++
			fallthrough
		default:
			e.anywhere++
		}
	}
	return e
}

// lookUpWord returns where a document has the word at terms[i] or another reading of it, and its share of the
// name. A word that some tool has as it stands was probably meant so: its relatives count as mere description.
func (s *Search) lookUpWord(i, doc int) (fields fieldSet, share float32) {
	word := &s.terms[i]
	_, fields, share = s.lookUp(word, doc)
	for i++; i < len(s.terms) && s.terms[i].role <= guessRole && fields&namingFields == 0; i++ {
		if s.terms[i].role == bonusRole {
			continue
		}
		_, more, moreShare := s.lookUp(&s.terms[i], doc)
		if more&namingFields != 0 && s.terms[i].role == relativeRole && word.known {
			more, moreShare = 1<<FieldDescription, 0
		}
		fields, share = fields|more, share+moreShare
	}
	return fields, share
}
