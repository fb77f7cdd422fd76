package selector

import (
	"math"

	"github.com/toolcrib/toolcrib/internal/words"
)

// spareCandidates is how many more tools than there are slots each text puts forward.
// The later steps reorder the candidates, so a tool that starts just outside the slots can still win one.
const spareCandidates = 3

// minClauseCandidates is how many tools a clause may put forward, however few slots there are.
const minClauseCandidates = 10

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
			if score := row[doc]; !math.IsNaN(float64(score)) {
				c.fits[t] = min(max(score, 0), math.MaxFloat32)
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
