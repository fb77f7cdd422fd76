package selector

import (
	"cmp"
	"slices"

	"github.com/toolcrib/toolcrib/internal/words"
)

// spareCandidates is how many more tools than there are slots each text puts forward.
// The later steps reorder the candidates, so a tool that starts just outside the slots can still win one.
const spareCandidates = 3

// minClauseCandidates is how many tools a clause may put forward, however few slots there are.
const minClauseCandidates = 10

// maxInserted is the longest shortlist that is kept in order as it grows.
const maxInserted = 64

// A hit is a document with its score for one text.
type hit struct {
	doc   int
	score float32
	free  bool // It takes no slot.
}

// A candidate is a tool that is among the best for the whole text or for one of its clauses.
type candidate struct {
	doc    int
	source int  // the document number of its source's first tool
	named  bool // The text has its exact name.
	// fits says how well it fits each text, as a share of the best candidate's score for that text.
	fits []float32
	// intent is what the tool does, and is left unknown if it is named.
	intent words.Intent
	// unwanted says that it deletes where the text asks for something else, or that it is a stranger to a follow-up.
	unwanted bool

	// The remaining fields are filled in when the candidates are ranked.
	clause  int     // the clause that it fits best, or 0 if it fits none
	merit   float32 // its score for the whole text and for that clause, before the slots are shared out
	score   float32 // what it is ordered by
	leads   bool    // It is the best tool for the whole text or for one of its needs.
	bonuses float32 // the part of score that comes from leading or from being named
}

// gather collects the named tools, and the best eligible tools for each text.
func (s *search) gather() {
	s.docs = append(s.docs[:0], s.named...)
	if len(s.marks) < s.size {
		s.marks = make([]int32, s.size)
	}
	for _, doc := range s.named {
		s.marks[doc] = 1
	}
	depth := min(s.query.Limit, s.size) + spareCandidates
	for t, row := range s.rows {
		wanted := shortlist{size: depth, allows: s.eligible}
		if t > 0 {
			// A clause is short, so many tools tie for it. One that is far behind the best gains too little from it.
			wanted.size, wanted.share = max(depth, minClauseCandidates), cutOff
		}
		s.putForward(row, wanted)
	}
	if len(s.inUse) > 0 {
		s.putForward(s.rows[0], shortlist{size: depth, allows: func(doc int) bool { return s.isInUse(doc) && s.eligible(doc) }})
	}

	texts := len(s.rows)
	s.fits, s.candidates = zeroed(s.fits, len(s.docs)*texts), zeroed(s.candidates, len(s.docs))
	s.ranked = s.ranked[:0]
	for i, doc := range s.docs {
		s.marks[doc] = 0
		c, traits := &s.candidates[i], s.traits(doc)
		c.doc, c.source, c.named, c.fits = doc, traits.source, i < len(s.named), s.fits[i*texts:(i+1)*texts]
		if !c.named {
			c.intent = traits.intent
		}
		for t, row := range s.rows {
			if row[doc] > 0 { // This also keeps out a NaN.
				c.fits[t] = row[doc]
			}
		}
		s.ranked = append(s.ranked, c)
	}
}

// putForward adds the documents of a shortlist to s.docs, unless they are marked as being there.
func (s *search) putForward(row []float32, wanted shortlist) {
	for _, h := range s.bestOf(row, wanted) {
		if s.marks[h.doc] == 0 {
			s.marks[h.doc], s.docs = 1, append(s.docs, h.doc)
		}
	}
}

// A shortlist says which documents to take from a row of scores.
type shortlist struct {
	size   int     // how many to take, not counting free ones
	floor  float32 // the score that each must beat
	share  float32 // the share of the best score that each must beat
	allows func(doc int) bool
}

// bestOf returns the documents of a shortlist, best first. Ties keep the order of the catalog.
// The result is valid until the next call.
func (s *search) bestOf(row []float32, wanted shortlist) []hit {
	if wanted.size > maxInserted {
		return s.sortedOf(row, wanted)
	}
	best, slots, floor := s.hits[:0], 0, wanted.floor
	for doc := nextAbove(row, 0, floor); doc < len(row); doc = nextAbove(row, doc+1, floor) {
		if !wanted.allows(doc) {
			continue
		}
		h := hit{doc: doc, score: row[doc], free: s.free(doc)}
		best = insert(best, h)
		if !h.free {
			slots++
		}
		if least := wanted.share * best[0].score; least > floor {
			floor = least
		}

		// Drop from the end whatever has lost its place.
		for {
			last := best[len(best)-1]
			if slots < wanted.size && last.score >= floor || slots == wanted.size && last.score >= floor && !last.free {
				break
			}
			if best = best[:len(best)-1]; !last.free {
				slots--
			}
		}
		if slots == wanted.size {
			floor = best[len(best)-1].score
		}
	}
	s.hits = best
	return best
}

// sortedOf is bestOf for a long list. It sorts once, where inserting each document would take quadratic time.
func (s *search) sortedOf(row []float32, wanted shortlist) []hit {
	s.hits = s.hits[:0]
	for doc, score := range row {
		if score > wanted.floor && wanted.allows(doc) {
			s.hits = append(s.hits, hit{doc: doc, score: score, free: s.free(doc)})
		}
	}
	slices.SortStableFunc(s.hits, func(a, b hit) int { return cmp.Compare(b.score, a.score) })
	slots := 0
	for i, h := range s.hits {
		if slots == wanted.size || h.score < wanted.share*s.hits[0].score {
			return s.hits[:i]
		}
		if !h.free {
			slots++
		}
	}
	return s.hits
}

// insert adds h to hits, which are in order, after any that score as much.
func insert(hits []hit, h hit) []hit {
	i := len(hits)
	for hits = append(hits, h); i > 0 && hits[i-1].score < h.score; i-- {
		hits[i] = hits[i-1]
	}
	hits[i] = h
	return hits
}

// nextAbove returns the first index, from start on, of a score above floor, or else len(row).
// Searches of large catalogs spend their time here, so it looks at four scores a turn.
func nextAbove(row []float32, start int, floor float32) int {
	rest := row[start:]
	for len(rest) > 4 && !(rest[0] > floor || rest[1] > floor || rest[2] > floor || rest[3] > floor) {
		rest = rest[4:]
	}
	for i, score := range rest {
		if score > floor {
			return len(row) - len(rest) + i
		}
	}
	return len(row)
}
