package lexical

import (
	"unicode/utf8"

	"github.com/toolcrib/toolcrib/selector/internal/words"
)

// queryTerm is a distinct term of the query. Each word is followed by its other readings.
type queryTerm struct {
	reading
	texts uint32 // one bit for each text of the request that has it
}

// readTexts finds the terms of a request's texts.
func (s *Search) readTexts() {
	s.terms, s.labels = s.terms[:0], s.labels[:0]
	s.seen.reset()
	// The clauses hold every word of the whole, so that is not read twice.
	for t := min(1, len(s.texts)-1); t < len(s.texts); t++ {
		s.read(s.texts[t], 1|1<<t)
	}
}

// read adds the terms of one text, which belongs to the given texts of the request.
func (s *Search) read(text string, texts uint32) {
	var previous reading
	var previousWord []byte
	var previousLiteral term
	adjacent := false // no filler word stands between the previous word and this one
	for i, w := range s.splitter.Split(text) {
		literal := literalTerm(w.Text)
		readings := s.readingsOf(w.Text, literal)
		own := readings[0]
		switch {
		case own.role == bonusRole:
			adjacent = false
		case w.Extra:
			own.role = guessRole
			if w.Text[0] >= utf8.RuneSelf { // one character of a pair says less than "github" does after "git hub"
				own.weight *= guessWeight
			}
		case w.Capital && i > 0 && own.role == subjectRole:
			own.role = argumentRole
		}
		if own.role <= guessRole {
			if own.known && s.add(own, texts) && s.explaining {
				s.label(own.term, string(w.Text), "")
			}
			continue
		}
		s.addWord(w, own, readings, texts)
		if previousWord != nil {
			if own.known && previous.known {
				s.addBoth(pairOf(previous.term, own.term), bonusRole, pairWeight, previousWord, w.Text, texts)
			}
			if adjacent {
				if stem, ok := s.index.stemWritten(extend(previousLiteral, w.Text)); ok { // "screen shot"
					s.addBoth(stemTerm(stem), guessRole, guessWeight, previousWord, w.Text, texts)
				}
			}
		}
		previous, previousWord, previousLiteral, adjacent = own, w.Text, literal, true
	}
}

// readingsOf prefers the readings that were worked out with the index.
func (s *Search) readingsOf(word []byte, literal term) []reading {
	if s.index.readings != nil && !s.explaining {
		seg := s.index.segments[0]
		if i := seg.literals.number(literal); i >= 0 {
			return s.index.readings[seg.forms[i].start:seg.forms[i].end]
		}
	}
	return s.interpret(word)
}

// addWord adds a word even if no tool has it, since it then counts against the strength of a match.
func (s *Search) addWord(w words.Word, own reading, readings []reading, texts uint32) {
	for i, r := range readings {
		if i == 0 {
			r = own
		}
		if (r.role != acronymRole || w.Capital) && s.add(r, texts) && s.explaining {
			s.label(r.term, string(w.Text), s.taken[i])
		}
	}
}

// addBoth adds a term that two successive words make together.
func (s *Search) addBoth(t term, r role, weight float32, first, second []byte, texts uint32) {
	if found := s.index.read(t, r, weight); found.known && s.add(found, texts) && s.explaining {
		s.label(t, string(first)+" "+string(second), "")
	}
}

// label records how the query wrote a term.
func (s *Search) label(t term, word, taken string) {
	if taken != "" {
		word += "→" + taken
	}
	s.labels = append(s.labels, make([]string, len(s.terms)-len(s.labels))...)
	s.labels[s.seen.number(t)] = word
}

// add records a term once, however often the query has it, and reports whether this is its weightiest use so far.
func (s *Search) add(r reading, texts uint32) bool {
	i, added := s.seen.add(r.term)
	if added {
		s.terms = append(s.terms, queryTerm{r, texts})
		return true
	}
	old := &s.terms[i]
	old.texts, old.role = old.texts|texts, max(old.role, r.role)
	if r.weight <= old.weight {
		return false
	}
	old.weight = r.weight
	return true
}
