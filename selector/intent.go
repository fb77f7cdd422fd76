package selector

import (
	"cmp"
	"slices"

	"github.com/toolcrib/toolcrib/internal/words"
)

// The tools that read, change and delete one thing share nearly every word, and are close in meaning too. So whichever
// ranker scored them, a tool that does more than the text asks for keeps only a share of its score.
const (
	// writerShare is for a tool that writes, when the text asks to read.
	writerShare = 0.7
	// removerShare is for a tool that deletes, when the text asks to read or write. It is a share of the best other
	// tool's score if that is lower than its own, so such a tool never comes first while there is another.
	removerShare = 0.5
	// unaskedShare is for a tool that deletes, when the text has no verb that we know. That may be slang for deleting,
	// so this does little more than break a tie.
	unaskedShare = 0.9

	// qualifierShare is the most that a tool named only for a qualifier keeps, against the best named for the subject.
	qualifierShare = 0.9
)

// weighIntents lowers the scores of the candidates that do more than a text asks for.
func (s *search) weighIntents() {
	var buf [maxTexts]words.Intent
	intents := buf[:len(s.request.Texts)]
	s.readIntents(intents)
	s.intent = intents[0]
	if !slices.ContainsFunc(s.ranked, func(c *candidate) bool { return c.intent > words.Read }) {
		return
	}
	for t, asked := range intents {
		var bestKeeper float32 // the best score of a tool that does not delete
		for _, c := range s.ranked {
			if c.intent == words.Write && asked == words.Read {
				c.fits[t] *= writerShare
			}
			if c.intent != words.Remove {
				bestKeeper = max(bestKeeper, c.fits[t])
			}
		}
		for _, c := range s.ranked {
			switch {
			case c.intent != words.Remove, asked == words.Remove:
			case asked != words.Unknown:
				c.fits[t] = removerShare * min(c.fits[t], cmp.Or(bestKeeper, c.fits[t]))
				c.unwanted = intents[0] != words.Remove
			case intents[0] != words.Remove: // A clause with no verb shares that of the others: "delete a, b and c".
				c.fits[t] *= unaskedShare
			}
		}
	}
}

// weighQualifiers keeps a tool for email from coming first in "find a user by email". The lexical ranker sees to that
// in its own scores, but one that builds on it, as the hybrid does, can put the tool back on top.
func (s *search) weighQualifiers() {
	reading := s.request.lexicalReading()
	if reading == nil || len(s.request.Texts) > 1 || !reading.HasFilter() {
		return
	}
	var bestSubject float32
	onlyQualifier := make([]*candidate, 0, DefaultLimit+spareCandidates)
	for _, c := range s.ranked {
		switch subject, qualifier := reading.NamedFor(c.doc); {
		case subject && !c.unwanted:
			bestSubject = max(bestSubject, c.fits[0])
		case qualifier && !subject:
			onlyQualifier = append(onlyQualifier, c)
		}
	}
	for _, c := range onlyQualifier {
		// A tool that is far ahead of all those for the subject is more likely to show that we misread the text.
		if bestSubject >= cutOff*c.fits[0] {
			c.fits[0] = min(c.fits[0], qualifierShare*bestSubject)
		}
	}
}

// readIntents finds the intent of each text. That of the whole is the greatest of its clauses'.
func (s *search) readIntents(intents []words.Intent) {
	for t := min(1, len(intents)-1); t < len(intents); t++ {
		if reading := s.request.lexicalReading(); reading != nil { // The ranker builds on the lexical one, which has just read the text.
			intents[t] = reading.Intent(t)
		} else {
			intents[t] = s.splitter.RequestIntent(s.request.Texts[t])
		}
		if intents[t] == words.Unknown {
			intents[t] = s.intentByRanker(t)
		}
		intents[0] = max(intents[0], intents[t])
	}
}

// intentByRanker returns the intent of a text in another language, as far as the ranker can tell.
func (s *search) intentByRanker(text int) words.Intent {
	if s.assessment.Deletes == nil {
		return words.Unknown
	}
	switch deletes, sure := s.assessment.Deletes(text); {
	case !sure:
		return words.Unknown
	case deletes:
		return words.Remove
	}
	return words.Write // which holds back no tool but those that delete
}
