package lexical

import (
	"math"

	"github.com/toolcrib/toolcrib/selector/internal/scoring"
)

const (
	// evenEvidence is the evidence at which a match has a confidence of one half.
	evenEvidence = 0.29
	// loneWordShare is what is left of the evidence when it rests on one word, as most chance matches do.
	loneWordShare = 0.6
	// smallRarity is the rarity of a word that one tool in about 200 has. In a larger catalog more requests find a match
	// by chance, so the evidence that is needed grows with that rarity.
	smallRarity = 5
)

// Confidence says, from 0 to 1, how sure it is that a text calls for a document.
//
// The evidence is the document's score for the text's words, counted in rare words so that it means the same in any
// catalog. A longer text has more chances to match, so the score is divided by the square root of the text's length.
func (s *Search) Confidence(text, doc int) float64 {
	o, rare := s.overlap(text, doc), float64(s.index.rarity(1))
	evidence := float64(o.score*(1+float32(nameBoost*o.name))) / rare / math.Sqrt(1+float64(o.asked)/rare)
	if o.anywhere == 1 && !o.action && !o.isStrong() {
		evidence *= loneWordShare
	}
	return scoring.Confidence(evidence / evenEvidence / max(1, rare/smallRarity))
}
