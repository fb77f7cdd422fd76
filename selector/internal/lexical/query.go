package lexical

import (
	"math/bits"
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

// wholeText is the number of the first text, which is the whole request.
const wholeText = 0

func (set textSet) has(text int) bool { return set&(1<<text) != 0 }

// pop takes the first text out of the set.
func (set *textSet) pop() int {
	first := bits.TrailingZeros32(uint32(*set))
	*set &= *set - 1
	return first
}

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
	s.listTerms()
	s.limitActions()
}

// listTerms fills in termsOf and wordsOf, which spare each later step a pass over the terms of the other texts.
func (s *Search) listTerms() {
	for t := range s.texts {
		s.termsOf[t], s.wordsOf[t] = s.termsOf[t][:0], s.wordsOf[t][:0]
	}
	for i := range s.terms {
		for texts := s.terms[i].texts; texts != 0; {
			t := texts.pop()
			if s.termsOf[t] = append(s.termsOf[t], i); s.terms[i].role > guessRole {
				s.wordsOf[t] = append(s.wordsOf[t], i)
			}
		}
	}
}

// read adds the terms of one text of the request. They belong to the whole text too.
func (s *Search) read(text int) {
	at := place{texts: 1<<wholeText | 1<<text}
	var previous neighbour
	var grammar words.Grammar
	hasSubject := false
	state := -1 // where the terms of the last word start, if it is a word of state in a request to read
	all := s.splitter.Split(s.texts[text])
	meanings := s.meaningsOf(all)
	for i := range all {
		w, own, others := &all[i], &meanings[i].own, meanings[i].others
		own.adjustTo(w, i == 0)
		grammar.Next(own.cue)
		if own.role == actionRole && grammar.InNoun && string(w.Text) != "new" {
			// In "run a select query" the last word is the subject, and no synonym of "search" will do for it.
			own.role, own.weight, others = subjectRole, own.weight/actionWeight, nil
		}
		if own.role == bonusRole {
			previous.adjacent = false
		}
		if hasSubject && at.qualifies == 0 && own.cue.OpensQualifier() {
			at.qualifies = 1 << text
			s.qualified |= at.qualifies
			if own.cue.OpensFilter() {
				s.filtered |= at.qualifies
			}
		}
		at.share = shareOf(w)

		if own.role <= guessRole {
			if own.known && s.add(own, at) && s.explaining {
				s.label(own.term, string(w.Text), "")
			}
			continue
		}
		start := len(s.terms)
		s.addWord(w, own, others, at)
		if previous.Word != nil {
			s.addPair(previous, w, own, at)
		}
		isSubject := own.role == subjectRole && own.known
		if isSubject && state >= 0 {
			s.limitState(state, start, own.weight)
		}
		hasSubject = hasSubject || isSubject
		if state = -1; own.cue.IsState() && grammar.Intent <= words.Read && i > 0 {
			state = start
		}
		previous = neighbour{w, &meanings[i], true}
	}
	s.intents[text] = grammar.Intent
}

// Intent returns the intent of a clause, or of a text that has no clauses.
func (s *Search) Intent(text int) words.Intent { return s.intents[text] }

// A neighbour is the last word that is neither a filler nor a second reading. It may make a term with the next.
type neighbour struct {
	*words.Word
	*meaning
	adjacent bool // No filler word has followed it yet.
}

// adjustTo suits a word's own reading to the way that the request writes it.
func (own *reading) adjustTo(w *words.Word, first bool) {
	switch {
	case w.Extra && own.role != bonusRole:
		own.role = guessRole
		if w.Text[0] >= utf8.RuneSelf { // One character of a pair says less than "github" does after "git hub".
			own.weight *= guessWeight
		}
	case w.Capital && !first && own.role == subjectRole:
		own.role = argumentRole
	}
}

// shareOf makes a name such as "R2" count as about one word, though it is looked for whole, in parts and as a pair.
func shareOf(w *words.Word) float32 {
	switch {
	case w.Parts == 0:
		return 1
	case w.Extra:
		return wholeNameShare
	}
	return (1 - wholeNameShare) / float32(w.Parts)
}

// addWord adds a word and its other readings. It does so even if no tool has the word, since that counts against
// the strength of a match.
func (s *Search) addWord(w *words.Word, own *reading, others []reading, at place) {
	if s.explaining {
		s.interpret(w.Text) // This finds the same readings again, and what the word was taken for in each.
	}
	if s.add(own, at) && s.explaining {
		s.label(own.term, string(w.Text), "")
	}
	for i := range others {
		if r := &others[i]; (r.role != acronymRole || w.Capital) && s.add(r, at) && s.explaining {
			s.label(r.term, string(w.Text), s.taken[1+i])
		}
	}
}

// addPair adds the terms that two successive words make together: the pair, and a compound such as "screen shot".
func (s *Search) addPair(first neighbour, second *words.Word, own *reading, at place) {
	var found reading
	add := func(t term, r role, weight float32) {
		if s.index.read(&found, t, r, weight) && s.add(&found, at) && s.explaining {
			s.label(t, string(first.Text)+" "+string(second.Text), "")
		}
	}
	if first.own.known && own.known {
		add(pairOf(first.own.term, own.term), bonusRole, pairWeight)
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
func (s *Search) add(r *reading, at place) bool {
	weight := r.weight * at.share
	i, added := s.seen.add(r.term)
	if added {
		s.terms = append(s.terms, queryTerm{}) // Filling it in where it stands is quicker than copying it there.
		q := &s.terms[i]
		q.reading, q.weight, q.texts, q.qualifies = *r, weight, at.texts, at.qualifies
		return true
	}
	old := &s.terms[i]
	old.qualifies |= at.qualifies &^ old.texts
	old.texts, old.role = old.texts|at.texts, max(old.role, r.role)
	if weight <= old.weight {
		return false
	}
	old.weight = weight
	return true
}
