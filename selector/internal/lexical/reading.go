package lexical

import (
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/words"
)

// What a term of the query counts for, where an ordinary word counts 1.
const (
	actionWeight   = 0.7  // a verb such as "get", which many tools share
	vagueWeight    = 0.4  // a vague word
	numberWeight   = 0.3  // a number, which is mostly an argument
	fillerWeight   = 0.05 // a filler word, which is looked for only in names, as in get_me
	guessWeight    = 0.5  // another reading of a word: a synonym, an acronym, a compound or a typo mended
	prefixWeight   = 0.25 // a longer or shorter form of a word that some tool has as it stands
	pairWeight     = 0.25 // two words that stand side by side in the tool too
	wholeNameShare = 0.75 // a name such as "R2" as a whole, whose parts share the rest
	literalWeight  = 0.1  // a word that the tool's name has in the very same form
)

// maxRelatives is the most longer words that a word may be short for. One that starts more is a mere prefix.
const maxRelatives = 8

// A reading is a term that a word of a query may stand for.
type reading struct {
	term   term
	list   list    // where its postings are in the first segment
	weight float32 // what it counts for, times its rarity
	role   role
	cue    words.Cue // Only a word's own reading has one.
	known  bool      // Some tool has the term.
}

// A role says how a reading bears on the strength of a match. The roles up to guessRole belong to a word's other
// readings, and the later ones to the word itself.
type role uint8

const (
	bonusRole    role = iota // adds to the score, but says nothing new about the match
	relativeRole             // may be a longer or shorter form of the word
	acronymRole              // stands in for the word if that has capitals
	guessRole                // stands in for the word
	argumentRole             // a word that a tool need not have: a number, a proper noun, a vague word
	actionRole               // a verb that many tools share
	subjectRole              // any other word
)

// An interpreter works out what words may mean in an index. It is not safe for concurrent use.
type interpreter struct {
	index    *Index
	stemmer  words.Stemmer
	readings []reading
	taken    []string // for each reading, what the word was taken for, if that is not plain to see
}

// interpret returns the readings of a word, starting with the word itself. They are valid until the next call.
func (in *interpreter) interpret(word []byte) []reading {
	in.readings, in.taken = in.readings[:0], in.taken[:0]
	class := words.ClassOf(word)
	if class == words.Filler {
		in.addOwn(literalTerm(word), bonusRole, fillerWeight, words.CueOf(word, class))
		return in.readings
	}
	stem := in.stemOf(word)
	role, weight := roleOf(word, class)
	own := in.addOwn(stemTerm(stem), role, weight, words.CueOf(word, class))
	if own.known {
		in.add(literalTerm(word), bonusRole, weight*literalWeight, "same form")
	}
	if class.IsAction() {
		in.add(actionTerm(class), guessRole, weight*guessWeight, "a synonym")
	}
	if class == words.Vague || !isLatin(word) {
		return in.readings
	}
	in.addAcronyms(word, own.known)
	share := float32(guessWeight)
	if own.known {
		share = prefixWeight
	}
	in.addRelatives(stem, weight*share, own.weight*share)
	if !own.known && len(word) >= minTypoLength && !in.addMended(word) {
		in.addParts(word)
	}
	return in.readings
}

// roleOf returns the role and the weight of a word that is not a filler.
func roleOf(word []byte, class words.Class) (role, float32) {
	switch {
	case class == words.Vague:
		return argumentRole, vagueWeight
	case class.IsAction():
		return actionRole, actionWeight
	case word[0] <= '9':
		return argumentRole, numberWeight
	case len(word) == 1, !isLatin(word): // In other scripts it may be a filler word, or halves of two words.
		return argumentRole, 1
	}
	return subjectRole, 1
}

// addOwn keeps a word's own reading, which is its first, whether or not any tool has its term.
func (in *interpreter) addOwn(t term, r role, weight float32, cue words.Cue) reading {
	in.readings, in.taken = append(in.readings, reading{cue: cue}), append(in.taken, "")
	in.index.read(&in.readings[0], t, r, weight)
	return in.readings[0]
}

// add keeps a reading if any tool has its term, and reports whether it did.
func (in *interpreter) add(t term, r role, weight float32, taken string) bool {
	var found reading
	if in.index.read(&found, t, r, weight) {
		in.readings, in.taken = append(in.readings, found), append(in.taken, taken)
	}
	return found.known
}

// stemOf returns the stem of a word. It avoids the stemmer where it can, since that is the slowest step of a search.
func (in *interpreter) stemOf(word []byte) string {
	if stem, ok := in.index.stemWritten(literalTerm(word)); ok {
		return stem
	}
	return in.stemmer.Stem(string(word))
}

// addAcronyms adds the names whose adjacent words start with the word's letters, as "pull request" does for "PRs".
func (in *interpreter) addAcronyms(word []byte, known bool) {
	r := guessRole
	if known {
		r = acronymRole
	}
	if len(word) <= maxInitials {
		in.add(initialsTerm(word), r, guessWeight, "initials")
	}
	if n := len(word) - 1; n <= maxInitials && word[n] == 's' {
		in.add(initialsTerm(word[:n]), r, guessWeight, "initials")
	}
}

// addRelatives adds the stems that start with a word's stem, or that it starts with: "repo" and "repository",
// "paint" and "painter". However rare such a stem is, its weight does not exceed limit.
func (in *interpreter) addRelatives(stem string, weight, limit float32) {
	if len(stem) < minPrefix {
		return
	}
	add := func(other string) {
		if in.add(stemTerm(other), relativeRole, weight, other) {
			last := &in.readings[len(in.readings)-1]
			last.weight = min(last.weight, limit)
		}
	}
	for _, seg := range in.index.segments {
		family := seg.families[familyOf(stem)]
		if family == nil {
			continue
		}
		start, same := slices.BinarySearch(family, stem)
		for n := minPrefix; n < len(stem) && start > 0; n++ { // A stem that it starts with would be sorted before it.
			add(stem[:n])
		}
		if same {
			start++
		}
		end := start
		for end < len(family) && end-start <= maxRelatives && strings.HasPrefix(family[end], stem) {
			end++
		}
		if end-start <= maxRelatives {
			for _, other := range family[start:end] {
				add(other)
			}
		}
	}
}

// addMended adds the commonest word that is one typo away, and reports whether there is one.
func (in *interpreter) addMended(word []byte) bool {
	var best spelling
	most := 0
	for _, seg := range in.index.segments {
		seg.near(word, func(s spelling) {
			if _, n := in.index.lookUp(s.term); n > most || n == most && s.text < best.text {
				best, most = s, n
			}
		})
	}
	return most > 0 && in.add(best.term, guessRole, guessWeight, best.text)
}

// addParts adds the two words that a compound such as "pullrequests" is made of.
func (in *interpreter) addParts(word []byte) {
	for n := len(word) - minPart; n >= minPart; n-- {
		if first, ok := in.index.stemWritten(literalTerm(word[:n])); ok {
			if second, ok := in.index.stemWritten(literalTerm(word[n:])); ok {
				in.add(stemTerm(first), guessRole, guessWeight, first)
				in.add(stemTerm(second), guessRole, guessWeight, second)
				return
			}
		}
	}
}
