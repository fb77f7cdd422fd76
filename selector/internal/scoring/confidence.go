// Package scoring holds the formulas that the selector and its rankers share: BM25F for words, and one scale of
// confidence, so that one threshold serves every ranker.
package scoring

import "math"

// Confidence maps evidence to a confidence from 0 to 1. Evidence of 1 is just enough to bind a tool unasked, and gives 0.5.
// Twice as much gives 0.94.
func Confidence(evidence float64) float64 {
	odds := float64(evidence*evidence) * float64(evidence*evidence)
	return odds / (1 + odds)
}

// Evidence is the inverse of [Confidence], for a ranker that adds its own evidence to another's.
func Evidence(confidence float64) float64 {
	const almostSure = 0.9999 // Certainty would be infinite evidence.
	confidence = min(confidence, almostSure)
	return math.Sqrt(math.Sqrt(confidence / (1 - confidence)))
}
