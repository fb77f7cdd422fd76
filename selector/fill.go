package selector

import (
	"cmp"
	"slices"

	"github.com/toolcrib/toolcrib/internal/words"
)

const (
	// smallSourceTokens is the size of the largest source that is bound whole once it is in use.
	smallSourceTokens = 3000
	// maxFurther is the most further matches that come from a larger one, and furtherWorth is what each must be worth.
	maxFurther   = 8
	furtherWorth = 0.25
	// furtherTokens is what they may cost together, if the text has a good match of its own.
	furtherTokens = 600
	// taskConfidence tells a task from a question that merely touches on the tools' subject.
	taskConfidence = 0.75
)

// fill spends what is left of the budget on the sources in use. The next step of a task is most often there, though
// few words of the request point to it. first is the place of the best match that is bound, or -1.
func (b *basket) fill(first int) {
	// A lone request seldom needs more than its matches, so a source comes whole only once one of its tools has been
	// called. It comes at once if the conversation has gone on already, or if waiting would cost the cache twice.
	if context := b.query.Context; first >= 0 && (context.ChangesAreDear || context.Reply != "" && len(b.inUse) == 0) {
		b.addWhole(b.traits(b.found.picks[first].doc).source)
	}
	for _, source := range b.inUse {
		b.addWhole(source)
	}

	if first >= 0 {
		b.left = min(b.left, furtherTokens)
	}
	for _, h := range b.found.further {
		// A large source gives further matches to a follow-up with no good match, and to what is clearly a task of several steps.
		due := b.isInUse(h.doc) && first < 0 || b.hasSteps && b.found.confidence() >= taskConfidence || b.wholeOf(b.traits(h.doc).source) != nil
		if due && b.bring(h.doc, Companion{Why: "a further match in a source in use"}) {
			b.addNeeds(h.doc, h.score, 1)
		}
	}
}

// wholeOf returns the visible tools of a source, or nil if it is not small. Those that delete are left out: they wait
// until they are asked for.
func (b *basket) wholeOf(source int) (docs []int) {
	l, _ := b.locate(source)
	size := 0
	for _, doc := range b.members(source) {
		if !b.visible(doc) || inSet(l.deprecated, doc) || b.traits(doc).intent == words.Remove {
			continue
		}
		if size += b.cost(doc); size > smallSourceTokens {
			return nil
		}
		docs = append(docs, doc)
	}
	return docs
}

// addWhole adds a source's tools, if it is small and they all fit.
func (b *basket) addWhole(source int) {
	docs, size := slices.DeleteFunc(b.wholeOf(source), b.has), 0
	for _, doc := range docs {
		size += b.cost(doc)
	}
	if size > b.left {
		return
	}
	for _, doc := range docs {
		b.bring(doc, Companion{Why: "its source is small and in use"})
	}
}

// furtherMatches returns the next best tools for the text that has just been scored. They come from the sources in
// use, from those of the best matches, and from any that the text speaks of.
func (s *search) furtherMatches(found findings) (further []hit) {
	if len(s.rows) == 0 {
		return nil
	}
	sources, isAboutTools := slices.Clone(s.inUse), len(s.inUse) > 0 || found.confidence() > 0
	var bound []int
	for _, p := range found.picks {
		if p.Bound {
			bound = append(bound, p.doc)
		}
		if p.Bound && p.leads || isAboutTools && s.namesGroup(p.doc) {
			sources = append(sources, s.traits(p.doc).source)
		}
	}
	if len(sources) == 0 {
		return nil
	}
	sources, bound = sortedSet(sources), sortedSet(bound)
	allows := func(doc int) bool {
		t := s.traits(doc)
		return inSet(sources, t.source) && (t.intent != words.Remove || s.intent == words.Remove) && !inSet(bound, doc) && s.eligible(doc)
	}
	for t, row := range s.rows {
		need := s.needs[t]
		weight := float32(1)
		if t > 0 {
			weight = need.weight / clauseWeight
		}
		for _, h := range s.bestOf(row, shortlist{size: maxFurther, floor: furtherWorth * need.best, allows: allows}) {
			h.score = weight * min(h.score/need.best, 1)
			if s.worth(h.doc, h.score) >= furtherWorth {
				further = append(further, h)
			}
		}
	}
	return bestFurther(further)
}

// bestFurther returns the best of some further matches, each once.
func bestFurther(further []hit) (distinct []hit) {
	slices.SortFunc(further, func(a, b hit) int { return cmp.Or(cmp.Compare(b.score, a.score), a.doc-b.doc) })
	for _, h := range further {
		if len(distinct) < maxFurther && !slices.ContainsFunc(distinct, func(d hit) bool { return d.doc == h.doc }) {
			distinct = append(distinct, h)
		}
	}
	return distinct
}
