package selector

import (
	"math"
)

// A hit is a document with its score for one text.
type hit struct {
	doc   int
	score float32
}

// A shortlist says which documents to take from a row of scores.
type shortlist struct {
	size   int     // how many to take, not counting free ones
	floor  float32 // the score that each must beat, which is not negative
	share  float32 // the share of the best score that each must reach
	allows func(doc int) bool
}

// bestOf returns the documents of a shortlist, best first. Ties keep the order of the catalog.
// The result is valid until the next call.
func (s *search) bestOf(row []float32, wanted shortlist) []hit {
	s.takeBest(row, wanted, standingOf(bitsOf(wanted.floor), -1)) // No document is that early, so one must have a higher score.
	return s.hits
}

// longRow is the length from which most of a search's time goes into passing over poor scores.
const longRow = 8192

// takeBest sets s.hits to a shortlist whose standings are no lower than least. It returns the standing that it now
// takes to get on that list.
func (s *search) takeBest(row []float32, wanted shortlist, least standing) standing {
	if len(row) >= longRow {
		least = s.takeBest(row[:len(row)/8], wanted, least) // A sample sets a bar that few of the rest can reach.
	}
	s.hits = s.hits[:0]
	s.tournament.start(row, least.scoreBits())
	for slots := wanted.size; ; {
		doc, ok := s.tournament.next(least)
		if !ok {
			return least
		}
		if math.IsNaN(float64(row[doc])) || !wanted.allows(doc) {
			continue
		}
		if s.hits = append(s.hits, hit{doc, row[doc]}); !s.free(doc) {
			slots--
		}
		if slots == 0 {
			return standingOf(bitsOf(row[doc]), doc)
		}
		if wanted.share > 0 {
			least = max(least, standingOf(bitsOf(wanted.share*row[doc]), math.MaxInt32))
		}
	}
}
