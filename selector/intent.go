package selector

import (
	"cmp"
	"slices"

	"github.com/toolcrib/toolcrib/selector/internal/words"
)

// A tool that deletes a thing shares nearly every word with the tools that read or add it, and is close to them in
// meaning too. So whichever ranker scored it, it keeps only a share of its score unless the text asks to remove.
const (
	// unwantedShare applies when the text asks for something else. It is a share of the best other tool's score,
	// if that is lower than the tool's own, so such a tool never comes first while there is another.
	unwantedShare = 0.5
	// unaskedShare applies when the text has no verb that we know. It may be slang for deleting,
	// so this does little more than break a tie.
	unaskedShare = 0.9
)

// weighIntents lowers the scores of the candidates that delete, for each text that does not ask for that.
func (s *search) weighIntents() {
	if !slices.ContainsFunc(s.ranked, func(c *candidate) bool { return c.removes }) {
		return // Most searches have no such candidate, and need not read the texts again.
	}
	var buf [maxTexts]words.Intent
	intents := buf[:len(s.request.Texts)]
	s.readIntents(intents)
	for t, intent := range intents {
		var bestOther float32
		for _, c := range s.ranked {
			if !c.removes {
				bestOther = max(bestOther, c.fits[t])
			}
		}
		for _, c := range s.ranked {
			switch {
			case !c.removes:
			case intent == words.Keep:
				c.fits[t] = unwantedShare * min(c.fits[t], cmp.Or(bestOther, c.fits[t]))
				c.unwanted = intents[0] == words.Keep
			case intents[0] != words.Remove: // A clause with no verb shares that of the others: "delete a, b and c".
				c.fits[t] *= unaskedShare
			}
		}
	}
}

// readIntents finds the intent of each text.
func (s *search) readIntents(intents []words.Intent) {
	if len(intents) == 1 {
		intents[0] = s.splitter.RequestIntent(s.request.Texts[0])
	}
	for t := 1; t < len(intents); t++ {
		intents[t] = s.splitter.RequestIntent(s.request.Texts[t])
		intents[0] = max(intents[0], intents[t])
	}
}
