package lexical

import (
	"slices"

	"github.com/toolcrib/toolcrib/internal/words"
)

// maxRemembered is how many words that the index lacks a [Search] may know before it starts afresh.
const maxRemembered = 4096

// A lexicon holds the readings of words that have been interpreted. The zero value is empty.
type lexicon struct {
	literals termSet     // numbers the words as they are written
	readings [][]reading // those of each word
}

// readingsOf returns the readings of a word, or nil if it has not been added.
func (l *lexicon) readingsOf(literal term) []reading {
	if i := l.literals.number(literal); i >= 0 {
		return l.readings[i]
	}
	return nil
}

// add adds a word that the lexicon lacks.
func (l *lexicon) add(literal term, readings []reading) {
	l.literals.add(literal)
	l.readings = append(l.readings, readings)
}

// reset empties the lexicon and keeps its memory.
func (l *lexicon) reset() {
	l.literals.reset()
	l.readings = l.readings[:0]
}

// A meaning is what a word of a request may stand for.
type meaning struct {
	literal term
	own     reading // a copy, since it is adjusted to the word's place
	others  []reading
}

// meaningsOf looks up the words of a text. The result is valid until the next call.
//
// It prefers the readings that were worked out with the index, and then those from an earlier request: people use the
// same few words that no tool has. It does nothing else between look-ups, so that their waits for memory overlap.
func (s *Search) meaningsOf(all []words.Word) []meaning {
	s.meanings = slices.Grow(s.meanings[:0], len(all))[:len(all)]
	for i := range all {
		s.meanings[i].literal = literalTerm(all[i].Text)
	}
	for i := range s.meanings {
		m := &s.meanings[i]
		readings := s.index.ahead.readingsOf(m.literal)
		if readings == nil {
			readings = s.remembered.readingsOf(m.literal)
		}
		if readings == nil {
			readings = slices.Clone(s.interpret(all[i].Text))
			s.remembered.add(m.literal, readings)
		}
		m.own, m.others = readings[0], readings[1:]
	}
	return s.meanings
}
