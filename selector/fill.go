package selector

import (
	"math"
	"slices"

	"github.com/toolcrib/toolcrib/internal/words"
)

const (
	// smallSourceTokens is the size of the largest source that is bound whole once it is in use.
	smallSourceTokens = 3000
	// maxFurther is the most further matches that come from a larger one.
	maxFurther = 8
	// furtherShare is the share of the best score that such a match needs, if its definition is of the usual size.
	furtherShare = 0.3
)

// fill spends what is left of the budget on the sources in use. The next step of a task is most often there, and no
// words of the request point to it. first is the place of the best match that is bound, or -1.
func (b *basket) fill(first int) {
	sources := b.inUse
	if first >= 0 && b.query.Context.ChangesAreDear {
		// To wait until a tool has been called would take a second change.
		sources = append([]int{b.traits(b.found.picks[first].doc).source}, sources...)
	}
	for _, source := range sources {
		b.addWhole(source)
	}
	for _, h := range b.found.further {
		if b.bring(h.doc, Companion{Why: "a further match in a source in use"}) {
			b.addNeeds(h.doc, 1, true)
		}
	}
}

// addWhole adds all the visible tools of a source, if it is small and they fit.
func (b *basket) addWhole(source int) {
	l, _ := b.locate(source)
	var wanted []int
	size, added := 0, 0
	for _, doc := range b.members(source) {
		if !b.visible(doc) || inSet(l.deprecated, doc) {
			continue
		}
		if size += b.cost(doc); size > smallSourceTokens {
			return
		}
		if !b.has(doc) {
			wanted, added = append(wanted, doc), added+b.cost(doc)
		}
	}
	if added <= b.left {
		for _, doc := range wanted {
			b.bring(doc, Companion{Why: "its source is small and in use"})
		}
	}
}

// furtherMatches returns the next best tools of the sources in use, for the text that has just been scored.
func (s *search) furtherMatches(found findings) (further []hit) {
	sources := slices.Clone(s.inUse)
	for _, p := range found.picks {
		if t := s.traits(p.doc); p.Bound && p.leads && (len(t.inferred) > 0 || len(s.needs) > 1) {
			sources = append(sources, t.source)
		}
	}
	if len(sources) == 0 || len(s.rows) == 0 {
		return nil
	}
	allows := func(doc int) bool {
		t := s.traits(doc)
		return slices.Contains(sources, t.source) && (t.intent != words.Remove || s.intent == words.Remove) && s.eligible(doc) &&
			!slices.ContainsFunc(found.picks, func(p pick) bool { return p.Bound && p.doc == doc })
	}
	for t, row := range s.rows {
		need := s.needs[t]
		weight := float32(1)
		if t > 0 {
			weight = need.weight / clauseWeight
		}
		for _, h := range s.bestOf(row, shortlist{size: maxFurther, floor: furtherShare * need.best, allows: allows}) {
			h.score = weight * min(h.score/need.best, 1)
			// As for a runner-up, a dear definition must be the likelier to be needed.
			if math.Pow(float64(h.score), max(float64(s.cost(h.doc))/usualTokens, 1)) >= furtherShare {
				further = append(further, h)
			}
		}
	}
	slices.SortFunc(further, bestFirst)
	var distinct []hit
	for _, h := range further {
		if len(distinct) < maxFurther && !slices.ContainsFunc(distinct, func(d hit) bool { return d.doc == h.doc }) {
			distinct = append(distinct, h)
		}
	}
	return distinct
}
