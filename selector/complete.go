package selector

import (
	"slices"
)

// A pick is a match before the budget is applied.
type pick struct {
	Match
	doc   int
	named bool    // The text has its exact name, or its group's.
	leads bool    // It is the best tool for the text or for one of its needs.
	share float32 // its merit, as a share of the best
}

// findings are what one text has found.
type findings struct {
	text  string
	picks []pick
	// further holds more matches from the sources in use, best first. A score is a share of the best match's.
	further []hit
}

// clone returns a copy that outlives the next search for a text.
func (f findings) clone() findings {
	f.picks = slices.Clone(f.picks)
	return f
}

// confidence returns that of the surest match that is bound, or 0.
func (f findings) confidence() (surest float64) {
	for _, p := range f.picks {
		if p.Bound {
			surest = max(surest, p.Confidence)
		}
	}
	return surest
}

// A basket collects the tools to bind, within the query's budget.
// It marks each match that it takes with -1, and each companion with its place in the list, counted from 1.
type basket struct {
	*search
	found      findings
	left       int // tokens
	companions []Companion
	// hasSteps says that the best matches and their needs are several tools, so that the task has several steps.
	hasSteps bool
}

// complete spends the budget, in this order: on the best match for each need, on what those need, on the runners-up
// and what they need, and on the sources in use. Unless the tools come unasked, the best match and those that the
// text names are bound whatever they cost.
func (s *search) complete(result Result, found findings, unasked bool) Result {
	s.taken = s.taken[:0]
	b := basket{search: s, found: found, left: s.query.MaxTokens}
	first := slices.IndexFunc(found.picks, func(p pick) bool { return p.Bound })
	for i := range found.picks {
		p := &found.picks[i]
		if p.Bound && !unasked && (p.named || i == first) {
			b.spend(p.doc)
		}
		p.leads = p.leads || p.named || i == first
	}
	b.takeMatches(true)
	b.hasSteps = len(b.taken) > 1
	b.takeMatches(false)
	if first >= 0 || unasked {
		b.fill(first)
	}
	for _, doc := range s.taken {
		s.marks[doc] = 0
	}

	if len(found.picks) > 0 {
		result.Matches = make([]Match, len(found.picks))
	}
	for i := range found.picks {
		p := &found.picks[i]
		if !p.Bound && (p.Confident || !unasked) {
			p.Confidence, p.Confident = 0, false // It did not fit.
		}
		result.Matches[i] = p.Match
	}
	result.Companions = slices.DeleteFunc(b.companions, func(c Companion) bool { return c.Tool == nil })
	return result
}

// takeMatches spends the budget on the leading matches or on the others, and then on what those need.
// It unbinds any that does not fit.
func (b *basket) takeMatches(leading bool) {
	for i := range b.found.picks {
		if p := &b.found.picks[i]; p.Bound && p.leads == leading {
			if place := b.marks[p.doc]; place > 0 {
				b.companions[place-1].Tool = nil // A runner-up that came early, as a need, is a match all the same.
			}
			p.Bound = b.has(p.doc) || b.take(p.doc)
		}
	}
	for i := range b.found.picks {
		if p := &b.found.picks[i]; p.Bound && p.leads == leading {
			b.addNeeds(p.doc, p.share, needsDepth)
		}
	}
}

func (b *basket) has(doc int) bool { return b.marks[doc] != 0 }

// take spends the budget on a tool, if it fits.
func (b *basket) take(doc int) bool {
	fits := b.cost(doc) <= max(b.left, 0)
	if fits {
		b.spend(doc)
	}
	return fits
}

func (b *basket) spend(doc int) {
	b.taken, b.marks[doc], b.left = append(b.taken, doc), -1, b.left-b.cost(doc)
}

// bring adds a companion, and reports whether it is new and fits.
func (b *basket) bring(doc int, c Companion) bool {
	if b.has(doc) || b.free(doc) || !b.take(doc) {
		return false
	}
	c.Tool = b.tool(doc)
	b.companions = append(b.companions, c)
	b.marks[doc] = int32(len(b.companions))
	return true
}

// cost estimates the tokens that binding a tool adds to a request.
func (s *search) cost(doc int) int {
	if s.free(doc) {
		return 0
	}
	return s.traits(doc).tokens
}
