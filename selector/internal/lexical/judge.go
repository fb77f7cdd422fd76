package lexical

// Strength is how well a tool matches on its own merits. Package selector has the same values in the same
// order, and documents them.
type Strength uint8

// The strengths, in rising order.
const (
	Weak Strength = iota
	Fair
	Strong
)

// longText is the weight, in rare words, above which a text is a message and not a phrase. A phrase means
// every word, so one that a tool lacks counts against it. A message is full of words that no tool has.
const longText = 3

// lookUp returns what a term is worth in a document, the fields that have it, and its share of the name.
func (seg *segment) lookUp(q *queryTerm, doc int) (weight float32, fields fieldSet, share float32) {
	l := seg.listFor(&q.reading)
	i, ok := indexOf(seg.postings[l.start:l.end], doc)
	if !ok {
		return 0, 0, 0
	}
	i += int(l.start)
	if seg.fields[i]&(1<<FieldName) != 0 {
		share = seg.shareOf(l, doc)
	}
	return seg.postings[i].weight, seg.fields[i], share
}

// An overlap says how well a text and a tool account for each other.
type overlap struct {
	score   float32 // what the text's words add to the tool's score, without the bonuses for pairs and exact forms
	asked   float32 // the weight of the text's words
	found   float32 // the weight of those that the tool has
	rarest  float32 // the weight of the rarest of those, actions aside
	name    float32 // the share of the tool's name that the text has
	outdone bool    // The tool lacks a word of the text that another tool has.
	action  bool    // The tool's purpose has one of the text's actions.

	// These count the text's words other than actions.
	missing  int // The tool lacks them.
	anywhere int // The tool has them in some field.
	purpose  int // The tool has them where it says what it does.
	naming   int // The tool is called by them.
}

// Strength judges a match on its own merits.
func (s *Search) Strength(text, doc int) Strength {
	switch o := s.overlap(text, doc); {
	case o.isStrong():
		return Strong
	case o.isFair(s.index.rarity(1)):
		return Fair
	}
	return Weak
}

func (o *overlap) isStrong() bool {
	twoWords := o.purpose >= 2 || o.purpose == 1 && o.action
	wholeName := o.name > 0.9
	switch {
	case o.purpose >= 3 && o.found >= 0.75*o.asked:
		return true
	case o.naming == 0:
		return false
	case o.purpose >= 3, twoWords && wholeName:
		return true // It does not matter what else the text says, since the values in a request are in no tool.
	}
	return o.found >= 0.4*o.asked && (twoWords || wholeName || o.name >= 0.5 && o.missing == 0)
}

// isFair takes the weight of a word that only one tool has.
func (o *overlap) isFair(rare float32) bool {
	switch {
	case o.anywhere == 0:
		return o.missing == 0 // Only a verb or a filler word matches, which will do if the text has no more.
	case o.purpose > 0 && (o.rarest >= rare || !o.outdone):
		return true // No other tool has that word, or none has any word of the text that this one lacks.
	case o.action && o.rarest >= rare/2:
		return true // The tool does what is asked, and has a word of the text that few others have.
	}
	return o.found >= o.asked/2 || o.purpose >= 2 || o.naming > 0 && o.name > 0.3 || o.asked > longText*rare
}

// judged is the overlap of one text and one document.
type judged struct {
	text, doc int
	overlap
}

// maxJudged keeps the search among them short, however many matches a query asks for.
const maxJudged = 32

func (s *Search) overlap(text, doc int) overlap {
	for i := range s.judged {
		if j := &s.judged[i]; j.doc == doc && j.text == text {
			return j.overlap
		}
	}
	o := s.measureOverlap(text, doc)
	if len(s.judged) < maxJudged {
		s.judged = append(s.judged, judged{text, doc, o})
	}
	return o
}

func (s *Search) measureOverlap(text, doc int) (o overlap) {
	for _, i := range s.wordsOf[text] {
		word := &s.terms[i]
		score, fields, share := s.lookUpWord(i, doc)
		if fields == 0 && word.role == argumentRole {
			continue
		}
		o.score += score
		o.asked += word.weight
		o.name += share
		if fields != 0 {
			o.found += word.weight
		} else if word.known {
			o.outdone = true
		}
		switch {
		case word.role == actionRole && share == 0:
			o.action = o.action || fields&purposeFields != 0
		case fields == 0:
			o.missing++
		default:
			o.anywhere++
			o.rarest = max(o.rarest, word.weight)
			if fields&purposeFields != 0 {
				o.purpose++
			}
			if fields&namingFields != 0 {
				o.naming++
			}
		}
	}
	return o
}

// lookUpWord looks for the word at terms[i] and its other readings in a document. It returns what they add to the
// score, the fields that have them, and their share of the name. A word that some tool has as it stands was probably
// meant so, and its relatives count as mere description.
func (s *Search) lookUpWord(i, doc int) (score float32, fields fieldSet, share float32) {
	word, seg := &s.terms[i], s.index.segmentOf(doc)
	weight, fields, share := seg.lookUp(word, doc)
	score = word.weight * weight
	for i++; i < len(s.terms) && s.terms[i].role <= guessRole && fields&namingFields == 0; i++ {
		if s.terms[i].role == bonusRole {
			continue
		}
		weight, more, moreShare := seg.lookUp(&s.terms[i], doc)
		if more&namingFields != 0 && s.terms[i].role == relativeRole && word.known {
			more, moreShare = 1<<FieldDescription, 0
		}
		score, fields, share = score+float32(s.terms[i].weight*weight), fields|more, share+moreShare
	}
	return score, fields, share
}

// Covers reports whether other says what it does with some of the whole text's words, and doc does with all of those.
func (s *Search) Covers(doc, other int) (covers bool) {
	for i := range s.terms {
		if s.terms[i].role < actionRole {
			continue
		}
		if _, fields, _ := s.lookUpWord(i, other); fields&purposeFields == 0 {
			continue
		}
		if _, fields, _ := s.lookUpWord(i, doc); fields&purposeFields == 0 {
			return false
		}
		covers = true
	}
	return covers
}

// NamesGroup reports whether the whole text has a word of a document's source or tags.
func (s *Search) NamesGroup(doc int) bool {
	for i := range s.terms {
		if q := &s.terms[i]; q.known && q.role >= argumentRole && q.role != actionRole {
			if _, fields, _ := s.index.segmentOf(doc).lookUp(q, doc); fields&(1<<FieldTag) != 0 {
				return true
			}
		}
	}
	return false
}
