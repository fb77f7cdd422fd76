package selector

import (
	"slices"

	"github.com/toolcrib/toolcrib/selector/internal/needs"
)

const (
	// needsDepth is how far needs are followed: to the tool that finds an ID, and to what that one needs.
	needsDepth = 2
	// neededWorth is what an inferred need must be worth, so that a doubtful match brings no dear tool with it.
	neededWorth = 0.5
)

// addNeeds adds the tools that a tool needs. A person's word replaces inference, so that it can correct it.
// likelihood says, from 0 to 1, how likely the tool itself is to be called.
func (b *basket) addNeeds(doc int, likelihood float32, depth int) {
	t := b.traits(doc)
	if len(t.stated)+len(t.learnt)+len(t.inferred) == 0 {
		return
	}
	bring := func(needed int, why string) {
		if b.bring(needed, Companion{For: b.tool(doc), Why: why}) && depth > 1 {
			b.addNeeds(needed, likelihood, depth-1)
		}
	}
	for i, id := range slices.Concat(t.stated, t.learnt) {
		if needed, ok := b.visibleWithID(id); ok && i < len(t.stated) {
			bring(needed, "a stated need")
		} else if ok {
			bring(needed, "a need that tuning learnt")
		}
	}
	if len(t.stated) > 0 {
		return
	}
	for _, need := range t.inferred {
		if need.IsGivenIn(b.found.text) {
			continue
		}
		for _, needed := range b.suppliersOf(need, b.members(t.source)) {
			if needed >= 0 && b.worth(needed, likelihood) >= neededWorth {
				bring(needed, whyNeeded(need))
			}
		}
	}
}

func whyNeeded(need needs.Need) string {
	switch {
	case need.Kind == needs.SignIn:
		return "signs in"
	case need.Parameter != "":
		return "finds " + need.Parameter
	}
	return "comes first, by the description"
}

// suppliersOf chooses among the visible tools that meet a need, and leans to one that the text matches. If that one
// may find only some of the things, the best search comes second. Either is -1 if there is none.
func (b *basket) suppliersOf(need needs.Need, members []int) [2]int {
	var bestFit, searcherFit, highest float32
	score := func(supplier needs.Supplier) float32 {
		if len(b.rows) == 0 {
			return 0
		}
		return max(b.rows[0][members[supplier.Tool]], 0)
	}
	for _, supplier := range need.Suppliers {
		if b.visible(members[supplier.Tool]) {
			highest = max(highest, score(supplier))
		}
	}
	best, searcher, partial := -1, -1, false
	for _, supplier := range need.Suppliers {
		doc, fit := members[supplier.Tool], supplier.Fit
		if !b.visible(doc) {
			continue
		}
		if highest > 0 {
			fit *= 1 + score(supplier)/highest/2
		}
		if fit > bestFit {
			best, bestFit, partial = doc, fit, supplier.Partial
		}
		if supplier.Searches && fit > searcherFit {
			searcher, searcherFit = doc, fit
		}
	}
	if !partial || searcherFit < bestFit/2 {
		searcher = -1
	}
	return [2]int{best, searcher}
}
