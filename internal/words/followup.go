package words

import "bytes"

// MaxFollowUpBytes is the length of the longest text that is taken for a follow-up.
const MaxFollowUpBytes = 80

// IsFollowUp reports whether a message has no subject of its own, and so leans on the conversation before it.
// "Yes, do that" has none. "And for last week?" and "what about Paris?" only give a new value for the old request.
func (s *Splitter) IsFollowUp(text string) bool {
	if len(text) > MaxFollowUpBytes {
		return false
	}
	var asks, hasValue bool // It has a verb or is a question, and it has a word that could be a subject if so.
	all := s.Split(text)
	for i, w := range all {
		switch class := ClassOf(w.Text); {
		case class.IsAction():
			// A second verb is a noun, as in "run the query".
			asks, hasValue = true, hasValue || asks
		case i == 0 && flagsOf(w.Text)&questionCue != 0:
			asks = len(all) > 1 && string(all[1].Text) != "about"
		case class != Content, w.Text[0] <= '9', w.Extra, isReply(w.Text):
		case isTime(w.Text), w.Capital && i > 0 && (hasValue || introducesValue(all[i-1].Text)):
			hasValue = true
		default:
			return false
		}
	}
	return !asks || !hasValue
}

func introducesValue(word []byte) bool {
	return flagsOf(word)&qualifierCue != 0 || string(word) == "about" || string(word) == "and"
}

// isReply reports whether a word belongs to the stock phrases with which people answer: "sounds fine, go ahead".
func isReply(word []byte) bool {
	switch string(word) {
	case "go", "ahead", "continue", "proceed", "sounds", "mean", "meant", "mind", "right", "wrong", "correct",
		"fine", "perfect", "cool", "nice", "yeah", "yep", "nope", "bye":
		return true
	}
	return false
}

// isTime reports whether a word names a period, a day or a month.
func isTime(word []byte) bool {
	switch string(bytes.TrimSuffix(word, []byte("s"))) {
	case "second", "minute", "hour", "day", "week", "weekend", "month", "quarter", "year",
		"morning", "afternoon", "evening", "night", "earlier", "later",
		"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday",
		"january", "february", "march", "april", "june", "july", "august", "september", "october", "november", "december":
		return true
	}
	return false
}
