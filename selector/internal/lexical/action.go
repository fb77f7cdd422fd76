package lexical

// actionLimit is the most that a verb counts for, against the thing asked for. With its other readings, which add
// up to 60%, it then counts for a little less than that.
const actionLimit = 0.6

// limitActions keeps a verb from outweighing the thing asked for, however much rarer it is. In a catalog with many
// tools for invoices and few that get, "get the invoice" would otherwise find get_customer.
func (s *Search) limitActions() {
	var limit float32
	for _, i := range s.wordsOf[wholeText] {
		if q := &s.terms[i]; q.role == subjectRole && actionLimit*q.weight > limit && s.isInAName(q) {
			limit = actionLimit * q.weight
		}
	}
	for _, verb := range s.wordsOf[wholeText] {
		if s.terms[verb].role != actionRole || limit == 0 {
			continue
		}
		if q := &s.terms[verb]; q.known {
			q.weight = min(q.weight, limit)
		}
		for i := verb + 1; i < len(s.terms) && s.terms[i].role <= guessRole; i++ {
			switch q := &s.terms[i]; {
			case q.role == guessRole: // its synonyms
				q.weight = min(q.weight, guessWeight*limit)
			case i == verb+1: // the very same form
				q.weight = min(q.weight, literalWeight*limit)
			}
		}
	}
}

// stateLimit is the most that a word of state counts for, against the thing that it stands before.
const stateLimit = 0.5

// limitState keeps "open" from outweighing the thing in "list open repairs". A state is mostly an argument of the tool
// that lists, which need not mention it, while others do in passing. The word's terms are those from state up to thing.
// The thing's follow, and end with their pair.
func (s *Search) limitState(state, thing int, weightOfThing float32) {
	for i := state; i < len(s.terms); i++ {
		if q := &s.terms[i]; i < thing || q.role == bonusRole {
			q.weight = min(q.weight, stateLimit*weightOfThing)
		}
	}
}
