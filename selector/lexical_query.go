package selector

import (
	"math/bits"
	"strings"

	"github.com/toolcrib/toolcrib/selector/internal/bm25"
	"github.com/toolcrib/toolcrib/selector/internal/words"
)

// What a term of the query counts for, where an ordinary word counts 1.
const (
	actionWeight  = 0.7  // a verb such as "get", which many tools share
	vagueWeight   = 0.4  // a vague word
	numberWeight  = 0.3  // a number, which is mostly an argument
	fillerWeight  = 0.05 // a filler word, which is looked for only in names, as in get_me
	guessWeight   = 0.5  // another reading of a word: a synonym, an acronym, a compound or a typo mended
	prefixWeight  = 0.25 // a word that starts with the query's word, or the other way round
	pairWeight    = 0.25 // two words that stand side by side in the tool too
	literalWeight = 0.1  // a word that the tool's name has in the very same form
)

// queryTerm is a distinct term of the query. Each word is followed by its other readings.
type queryTerm struct {
	term   term
	role   role
	texts  uint32   // one bit for each text of the request that has it
	weight float32  // what it counts for, times its rarity
	runs   [2]int32 // in lexicalSearch.runs
	label  [2]int32 // how the query wrote it, in lexicalSearch.labels
	taken  string   // what the word was taken for, if that is not plain to see
}

type role uint8

const (
	bonusRole    role = iota // adds to the score, but says nothing new about the match
	relativeRole             // may be a longer or shorter form of the word before it
	readingRole              // stands in for the word before it
	argumentRole             // a word that a tool need not have: a number, a proper noun, a vague word
	actionRole               // a verb that many tools share
	subjectRole              // any other word
)

// read adds the terms of one text, which belongs to the given texts of the request.
func (s *lexicalSearch) read(text string, texts uint32) {
	var previous queryTerm
	adjacent := false // no filler word stands between the previous word and this one
	for i, w := range s.splitter.Split(text) {
		q := queryTerm{texts: texts, label: s.addLabel(w.Text)}
		class := words.ClassOf(w.Text)
		if class == words.Filler {
			s.add(q.as(literalTerm(w.Text), bonusRole, fillerWeight))
			adjacent = false
			continue
		}
		st, known := s.stemOf(w.Text)
		q.term = st.term
		if w.Extra {
			s.add(q.as(st.term, readingRole, guessWeight))
			continue
		}
		q.role, q.weight = roleOf(w, class, i == 0)
		s.add(q)
		s.addReadings(q, w, class, st.text, known)
		if previous.weight > 0 {
			s.addPair(previous, q, adjacent)
		}
		previous, adjacent = q, true
	}
}

// as returns another term for the same words of the query.
func (q queryTerm) as(t term, r role, weight float32) queryTerm {
	q.term, q.role, q.weight = t, r, weight
	return q
}

func roleOf(w words.Word, class words.Class, first bool) (role, float32) {
	switch {
	case class == words.Vague:
		return argumentRole, vagueWeight
	case class.IsAction():
		return actionRole, actionWeight
	case w.Text[0] <= '9':
		return argumentRole, numberWeight
	case w.Capital && !first, len(w.Text) == 1, !isLatin(w.Text): // the filler of other scripts is unknown
		return argumentRole, 1
	}
	return subjectRole, 1
}

// addLabel keeps a word for explanations. Adjacent labels are parted by one space.
func (s *lexicalSearch) addLabel(word []byte) [2]int32 {
	s.labels = append(append(s.labels, word...), ' ')
	return [2]int32{int32(len(s.labels) - len(word) - 1), int32(len(s.labels) - 1)}
}

func (s *lexicalSearch) labelOf(q *queryTerm) []byte { return s.labels[q.label[0]:q.label[1]] }

// written returns the stem of a word that some tool has in just this form.
func (s *lexicalSearch) written(word []byte) (stem, bool) {
	for _, seg := range s.index.segments {
		if st, ok := seg.forms[string(word)]; ok {
			return st, true
		}
	}
	return stem{}, false
}

// stemOf returns a word's stem, and whether any tool has it.
func (s *lexicalSearch) stemOf(word []byte) (st stem, known bool) {
	if st, ok := s.written(word); ok {
		return st, true
	}
	if !s.mayBeInflected(word) {
		return stem{term: stemTerm(word)}, false
	}
	st.text = s.stemmer.Stem(s.keep(word))
	st.term = stemTerm(st.text)
	return st, s.frequency(st.term) > 0
}

// keep copies a word into a string. One buffer serves many words, to save an allocation for each.
func (s *lexicalSearch) keep(word []byte) string {
	if s.kept.Cap()-s.kept.Len() < len(word) {
		s.kept.Reset()
		s.kept.Grow(1024)
	}
	s.kept.Write(word)
	return s.kept.String()[s.kept.Len()-len(word):]
}

// mayBeInflected reports whether stemming an unknown word could lead to a known one.
// Stemming is the slowest step of a search, and most unknown words are like nothing in the catalog.
func (s *lexicalSearch) mayBeInflected(word []byte) bool {
	if !isLatin(word) {
		return word[0] > '9'
	}
	if len(word) <= minPrefix {
		return true
	}
	for _, seg := range s.index.segments {
		if seg.families[familyOf(word)] != nil {
			return true
		}
	}
	return s.frequency(stemTerm(word[:minPrefix-1])) > 0
}

// addReadings adds what else a word may mean.
func (s *lexicalSearch) addReadings(q queryTerm, w words.Word, class words.Class, stem string, known bool) {
	if known {
		s.add(q.as(literalTerm(w.Text), bonusRole, q.weight*literalWeight))
	}
	guess := q.as(0, readingRole, q.weight*guessWeight)
	if class.IsAction() {
		s.addGuess(guess, actionTerm(class), "a synonym")
	}
	if !isLatin(w.Text) || class == words.Vague {
		return
	}
	if letters := w.Text; w.Capital || !known {
		if len(letters) > 2 && letters[len(letters)-1] == 's' && len(letters) <= maxInitials+1 {
			s.addGuess(guess, initialsTerm(letters[:len(letters)-1]), "initials")
		}
		if len(letters) <= maxInitials {
			s.addGuess(guess, initialsTerm(letters), "initials")
		}
	}
	s.addRelatives(q, stem)
	if !known && len(w.Text) >= minTypoLength && !s.addMended(guess, w.Text) {
		s.addParts(guess, w.Text)
	}
}

func (s *lexicalSearch) addGuess(q queryTerm, t term, taken string) {
	q.term, q.taken = t, taken
	s.add(q)
}

// addRelatives adds the stems that start with a word's stem, or that it starts with:
// "repo" and "repository", "paint" and "painter". None counts for more than the word's own rarity allows.
func (s *lexicalSearch) addRelatives(q queryTerm, stem string) {
	if len(stem) < minPrefix {
		return
	}
	for _, seg := range s.index.segments {
		for _, other := range seg.families[familyOf(stem)] {
			if len(other.text) != len(stem) && (strings.HasPrefix(other.text, stem) || strings.HasPrefix(stem, other.text)) {
				ratio := s.rarity(s.frequency(q.term)) / s.rarity(s.frequency(other.term))
				s.addGuess(q.as(0, relativeRole, q.weight*prefixWeight*min(1, ratio)), other.term, other.text)
			}
		}
	}
}

// addMended adds the commonest word that is one typo away, if there is one.
func (s *lexicalSearch) addMended(q queryTerm, word []byte) bool {
	most := 0
	for _, seg := range s.index.segments {
		seg.near(word, func(text string) {
			t := seg.forms[text].term
			if n := s.frequency(t); n > most || n == most && text < q.taken {
				q.term, q.taken, most = t, text, n
			}
		})
	}
	if most > 0 {
		s.add(q)
	}
	return most > 0
}

// addParts adds the two words that a compound such as "pullrequests" is made of.
func (s *lexicalSearch) addParts(q queryTerm, word []byte) {
	for n := len(word) - minPart; n >= minPart; n-- {
		if first, ok := s.written(word[:n]); ok {
			if second, ok := s.written(word[n:]); ok {
				s.addGuess(q, first.term, first.text)
				s.addGuess(q, second.term, second.text)
				return
			}
		}
	}
}

// addPair adds two successive words as a pair and, if they are adjacent, as one word: "screen shot".
func (s *lexicalSearch) addPair(first, second queryTerm, adjacent bool) {
	both := queryTerm{texts: second.texts, label: [2]int32{first.label[0], second.label[1]}}
	if adjacent {
		s.joined = append(append(s.joined[:0], s.labelOf(&first)...), s.labelOf(&second)...)
		if st, ok := s.written(s.joined); ok {
			s.addGuess(both.as(0, readingRole, guessWeight), st.term, st.text)
		}
	}
	s.add(both.as(pairOf(first.term, second.term), bonusRole, pairWeight))
}

// frequency returns how many documents have a term.
func (s *lexicalSearch) frequency(t term) (docs int) {
	for _, seg := range s.index.segments {
		l := seg.lists[t]
		docs += int(l.end - l.start)
	}
	return docs
}

func (s *lexicalSearch) rarity(docs int) float32 { return bm25.Rarity(max(docs, 1), s.index.size) }

// add records a term once, however often the query has it. The query's own words are kept even if no tool has
// them, since they count against the strength of a match.
func (s *lexicalSearch) add(q queryTerm) {
	first, docs := len(s.runs), 0
	for _, seg := range s.index.segments {
		if l, ok := seg.lists[q.term]; ok {
			s.runs = append(s.runs, run{seg, l})
			docs += int(l.end - l.start)
		}
	}
	if docs == 0 && q.role <= readingRole {
		return
	}
	q.weight *= s.rarity(docs)
	q.runs = [2]int32{int32(first), int32(len(s.runs))}
	place := s.placeOf(q.term)
	if *place == 0 {
		s.terms = append(s.terms, q)
		*place = int32(len(s.terms))
		return
	}
	s.runs = s.runs[:first]
	old := &s.terms[*place-1]
	old.texts |= q.texts
	if q.weight > old.weight {
		old.weight, old.label, old.taken = q.weight, q.label, q.taken
	}
	old.role = max(old.role, q.role)
}

// placeOf returns the cell of an open hash table that holds a term's position in terms, plus one.
// A map would do, but would take longer to clear than a short search takes to run.
func (s *lexicalSearch) placeOf(t term) *int32 {
	if 2*len(s.terms) >= len(s.places) {
		s.places = zeroed(s.places, max(128, 4<<bits.Len(uint(len(s.terms)))))
		for i := range s.terms {
			*s.probe(s.terms[i].term) = int32(i + 1)
		}
	}
	return s.probe(t)
}

func (s *lexicalSearch) probe(t term) *int32 {
	for i := int(t >> 40); ; i++ {
		if place := &s.places[i&(len(s.places)-1)]; *place == 0 || s.terms[*place-1].term == t {
			return place
		}
	}
}
