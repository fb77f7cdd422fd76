package selector

import (
	"cmp"
	"slices"

	"github.com/toolcrib/toolcrib/selector/internal/words"
)

// spareCandidates is how many more tools than there are slots each text puts forward.
// The later steps reorder the candidates, so a tool that starts just outside the slots can still win one.
const spareCandidates = 5

// A hit is a document with its score for one text.
type hit struct {
	doc   int
	score float32
	free  bool // It takes no slot.
}

// A candidate is a tool that is among the best for the whole text or for one of its clauses.
type candidate struct {
	doc    int
	source int  // Tools of one source have the same number.
	named  bool // The text has its exact name.
	// fits says how well it fits each text, as a share of the best candidate's score for that text.
	fits []float32
	// intent is what the tool does, and is left unknown if it is named.
	intent words.Intent
	// unwanted says that it deletes, where the text asks for something else.
	unwanted bool

	// The remaining fields are filled in when the candidates are ranked.
	clause  int     // the clause that it fits best, or 0 if it fits none
	merit   float32 // its score for the whole text and for that clause, before the slots are shared out
	score   float32 // what it is ordered by
	leads   bool    // It is the best tool for the whole text or for one of its needs.
	bonuses float32 // the part of score that comes from leading or from being named
}

// gather collects the named tools, and the best eligible tools for each text. Those of one source are adjacent.
func (s *search) gather() {
	s.docs = append(s.docs[:0], s.named...)
	depth := min(s.query.Limit, s.size) + spareCandidates
	for _, row := range s.request.Scores {
		for _, h := range s.bestOf(row, depth, 0, s.eligible) {
			s.docs = append(s.docs, h.doc)
		}
	}
	s.docs = sortedSet(s.docs)

	texts := len(s.request.Scores)
	s.fits, s.candidates = zeroed(s.fits, len(s.docs)*texts), zeroed(s.candidates, len(s.docs))
	s.ranked = s.ranked[:0]
	for i, doc := range s.docs {
		c := &s.candidates[i]
		traits, named := s.traits(doc), inSet(s.named, doc)
		c.doc, c.source, c.named = doc, traits.source, named
		if !named {
			c.intent = traits.intent
		}
		c.fits = s.fits[i*texts : (i+1)*texts]
		for t, row := range s.request.Scores {
			if row[doc] > 0 { // This also keeps out a NaN.
				c.fits[t] = row[doc]
			}
		}
		s.ranked = append(s.ranked, c)
	}
	slices.SortStableFunc(s.ranked, func(a, b *candidate) int { return a.source - b.source })
}

// bestOf returns the allowed documents with the highest scores above floor, best first: n of them, and any free
// ones among those. The result is valid until the next call.
func (s *search) bestOf(row []float32, n int, floor float32, allowed func(doc int) bool) []hit {
	best, slots := s.hits[:0], 0
	for doc := nextAbove(row, 0, floor); doc < len(row); doc = nextAbove(row, doc+1, floor) {
		if !allowed(doc) {
			continue
		}
		h := hit{doc: doc, score: row[doc], free: s.free(doc)}
		if best = append(best, h); !h.free {
			slots++
		}
		if slots < n {
			continue // Until the list is full, there is no score to beat and no need to keep it in order.
		}
		if slots == n && !h.free {
			sortHits(best)
		} else {
			sinkLast(best)
		}
		for ; slots > n || best[len(best)-1].free; best = best[:len(best)-1] {
			if !best[len(best)-1].free {
				slots--
			}
		}
		floor = best[len(best)-1].score
	}
	if slots < n {
		sortHits(best)
	}
	s.hits = best
	return best
}

// sortHits puts the best first. Ties keep the order of the catalog.
func sortHits(hits []hit) {
	slices.SortFunc(hits, func(a, b hit) int { return cmp.Or(cmp.Compare(b.score, a.score), a.doc-b.doc) })
}

// sinkLast moves the last hit to its place among the others, which are in order.
func sinkLast(hits []hit) {
	i, last := len(hits)-1, hits[len(hits)-1]
	for ; i > 0 && hits[i-1].score < last.score; i-- {
		hits[i] = hits[i-1]
	}
	hits[i] = last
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
