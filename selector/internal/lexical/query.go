package lexical

import (
	"unicode/utf8"

	"github.com/toolcrib/toolcrib/internal/words"
)

// A queryTerm is a distinct term of the request. In a list of them, each word is followed by its other readings.
type queryTerm struct {
	reading
	texts     textSet // the texts that have it
	qualifies textSet // those in which it first appears in a qualifier, such as "by email"
}

// A textSet has one bit for each text of a request.
type textSet uint32

// wholeText is the set of the first text alone.
const wholeText textSet = 1

// A place says where a word stands in a request, and how much it counts for there.
type place struct {
	texts, qualifies textSet
	share            float32 // of the weight that the word would have by itself
}

// readTexts finds the terms of a request's texts.
func (s *Search) readTexts() {
	s.terms, s.labels = s.terms[:0], s.labels[:0]
	s.qualified, s.filtered = 0, 0
	s.seen.reset()
	// The clauses hold every word of the whole text, so that is read only if it has none.
	for t := min(1, len(s.texts)-1); t < len(s.texts); t++ {
		s.read(t)
	}
	s.limitActions()
}

// read adds the terms of one text of the request. They belong to the whole text too.
func (s *Search) read(text int) {
	at := place{texts: wholeText | 1<<text}
	var previous requestWord // the last word that is neither a filler nor a second reading
	var grammar words.Grammar
	hasSubject := false
	state := -1 // where the terms of the last word start, if it is a word of state in a request to read
	for i, w := range s.splitter.Split(s.texts[text]) {
		word := requestWord{Word: w, literal: literalTerm(w.Text), adjacent: true}
		readings := s.readingsOf(w.Text, word.literal)
		word.own = inContext(readings[0], w, i == 0)
		grammar.Next(word.own.cue)
		if word.own.role == actionRole && grammar.InNoun && string(w.Text) != "new" {
			// In "run a select query" the last word is the subject, and no synonym of "search" will do for it.
			word.own.role, word.own.weight, readings = subjectRole, word.own.weight/actionWeight, readings[:1]
		}
		if word.own.role == bonusRole {
			previous.adjacent = false
		}
		if hasSubject && at.qualifies == 0 && word.own.cue.OpensQualifier() {
			at.qualifies = 1 << text
			s.qualified |= at.qualifies
			if word.own.cue.OpensFilter() {
				s.filtered |= at.qualifies
			}
		}
		hasSubject = hasSubject || word.own.role == subjectRole && word.own.known
		at.share = shareOf(w)

		if word.own.role <= guessRole {
			if word.own.known && s.add(word.own, at) && s.explaining {
				s.label(word.own.term, string(w.Text), "")
			}
			continue
		}
		start := len(s.terms)
		s.addWord(&word, readings, at)
		if previous.Text != nil {
			s.addPair(&previous, &word, at)
		}
		if state >= 0 && word.own.role == subjectRole && word.own.known {
			s.limitState(state, start, word.own.weight)
		}
		if state = -1; word.own.cue.IsState() && grammar.Intent <= words.Read && i > 0 {
			state = start
		}
		previous = word
	}
	s.intents[text] = grammar.Intent
}

// Intent returns the intent of a clause, or of a text that has no clauses.
func (s *Search) Intent(text int) words.Intent { return s.intents[text] }

// A requestWord is a word as it stands in a request.
type requestWord struct {
	words.Word
	literal  term
	own      reading
	adjacent bool // No filler word has followed it yet.
}

// inContext adjusts a word's own reading to the way that the request writes it.
func inContext(own reading, w words.Word, first bool) reading {
	switch {
	case own.role == bonusRole:
	case w.Extra:
		own.role = guessRole
		if w.Text[0] >= utf8.RuneSelf { // One character of a pair says less than "github" does after "git hub".
			own.weight *= guessWeight
		}
	case w.Capital && !first && own.role == subjectRole:
		own.role = argumentRole
	}
	return own
}

// shareOf makes a name such as "R2" count as about one word, though it is looked for whole, in parts and as a pair.
func shareOf(w words.Word) float32 {
	switch {
	case w.Parts == 0:
		return 1
	case w.Extra:
		return wholeNameShare
	}
	return (1 - wholeNameShare) / float32(w.Parts)
}

// readingsOf returns the readings of a word, which are valid until the next call. It prefers those that were worked
// out with the index, and then those from an earlier request: people use the same few words that no tool has.
func (s *Search) readingsOf(word []byte, literal term) []reading {
	if s.index.readings != nil && !s.explaining {
		seg := s.index.segments[0]
		if i := seg.literals.number(literal); i >= 0 {
			return s.index.readings[seg.forms[i].start:seg.forms[i].end]
		}
	}
	if s.explaining {
		return s.interpret(word)
	}
	recent := &s.interpreted[literal%term(len(s.interpreted))]
	if recent.literal != literal || recent.generation != s.generation {
		readings := s.interpret(word)
		if len(readings) > len(recent.readings) {
			return readings
		}
		recent.literal, recent.generation, recent.count = literal, s.generation, copy(recent.readings[:], readings)
	}
	return recent.readings[:recent.count]
}

// interpreted holds the readings of a word that has few. They are good for one generation of the [Search].
type interpreted struct {
	literal           term
	generation, count int
	readings          [2]reading
}

// addWord adds a word and its other readings. It does so even if no tool has the word, since that counts against
// the strength of a match.
func (s *Search) addWord(word *requestWord, readings []reading, at place) {
	for i, r := range readings {
		if i == 0 {
			r = word.own
		}
		if (r.role != acronymRole || word.Capital) && s.add(r, at) && s.explaining {
			s.label(r.term, string(word.Text), s.taken[i])
		}
	}
}

// addPair adds the terms that two successive words make together: the pair, and a compound such as "screen shot".
func (s *Search) addPair(first, second *requestWord, at place) {
	add := func(t term, r role, weight float32) {
		if found := s.index.read(t, r, weight); found.known && s.add(found, at) && s.explaining {
			s.label(t, string(first.Text)+" "+string(second.Text), "")
		}
	}
	if first.own.known && second.own.known {
		add(pairOf(first.own.term, second.own.term), bonusRole, pairWeight)
	}
	if first.adjacent {
		if stem, ok := s.index.stemWritten(extend(first.literal, second.Text)); ok {
			add(stemTerm(stem), guessRole, guessWeight)
		}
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
func (s *Search) add(r reading, at place) bool {
	r.weight *= at.share
	i, added := s.seen.add(r.term)
	if added {
		s.terms = append(s.terms, queryTerm{reading: r, texts: at.texts, qualifies: at.qualifies})
		return true
	}
	old := &s.terms[i]
	old.qualifies |= at.qualifies &^ old.texts
	old.texts, old.role = old.texts|at.texts, max(old.role, r.role)
	if r.weight <= old.weight {
		return false
	}
	old.weight = r.weight
	return true
}
