package needs

import (
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/words"
)

// What each sign adds to the fit of a finder.
const (
	namedFit     = 3    // It is named for the thing. It has half of this if the thing is not what its name is mainly about.
	describedFit = 1    // Only its description has the thing.
	returnsFit   = 2    // It returns a field that has the parameter's name.
	pointedFit   = 2    // The parameter's description has all the words of its name.
	kinFit       = 2    // Its name has all the other words of the tool in need, as within one service.
	strangerFit  = -0.5 // Its name has a word that the tool in need lacks. This counts for each.
	selfFit      = 6    // The thing is a user, and it says who the user is.
	// leastFit is what a finder must have. A description alone will do only for a tool that searches or lists.
	leastFit = 1.5
)

// findersOf returns the need for an ID that the tool at self takes.
func (s *source) findersOf(p *parameter, self int) Need {
	if s.finders == nil {
		s.finders = s.indexFinders()
	}
	need, things := Need{Kind: Identifier, Parameter: p.name, Suppliers: s.suppliers[:0]}, s.identified(p, self)
	var returning, candidates []int
	if len(p.things) > 0 {
		returning = s.finders.byField[fieldKey(p.name)]
	}
	// The description may say where the value comes from: "the code from the airport search".
	var pointers []string
	if pointsElsewhere(p.description) {
		pointers = p.about
	}
	for _, thing := range slices.Concat(things[max(len(things)-1, 0):], pointers) {
		if len(candidates) < 2*maxListed {
			candidates = append(candidates, s.finders.byThing[thing]...)
		}
	}
	if len(things) > 0 {
		need.Thing = things[len(things)-1]
	}
	familiar := slices.Concat(things, s.tools[self].Things)
	candidates = append(candidates, returning...)
	slices.Sort(candidates)
	for _, i := range slices.Compact(candidates) {
		if i == self || s.takes(i, need.Thing) {
			continue
		}
		fit := s.fit(i, things, pointers, self)
		if slices.Contains(returning, i) {
			fit += returnsFit
		}
		if fit == 0 {
			continue
		}
		hurdles, has := s.hurdles(i, self), s.tools[i].Things
		plain := hurdles <= 0 && words.Shared(has, familiar) == len(has) &&
			(need.Thing == "user" || !slices.Contains(has, "user"))
		if fit += s.finders.manner[i] - hurdles; fit >= leastFit {
			need.Suppliers = append(need.Suppliers, Supplier{Tool: i, Fit: fit, Searches: s.finders.manner[i] == searchFit, Partial: !plain})
		}
	}
	if need.Thing == "user" && s.finders.self >= 0 {
		need.Suppliers = append(need.Suppliers, Supplier{Tool: s.finders.self, Fit: selfFit})
	}
	s.suppliers, need.Suppliers = need.Suppliers, best(need.Suppliers)
	return need
}

// identified returns what a parameter of the tool at i identifies, the main thing last.
func (s *source) identified(p *parameter, i int) []string {
	if p.identified == nil {
		p.identified = s.identify(*p, i)
	}
	return p.identified
}

func (s *source) identify(p parameter, i int) []string {
	for end := len(p.things); end > 0; end-- {
		if s.finders.listed[p.things[end-1]] { // An "order_external_id" is an order's.
			return p.things[:end]
		}
	}
	if len(p.things) > 0 && len(s.finders.byThing[p.things[len(p.things)-1]]) > 0 {
		return p.things
	}
	// The name says nothing that the source knows. So we take the first thing that some tool lists, of those that the
	// description or the tool's name has, and that no other parameter stands for.
	for _, thing := range slices.Concat(p.about, s.tools[i].Things) {
		hasOwn := func(other parameter) bool { return other.name != p.name && strings.HasPrefix(other.name, thing) }
		if s.finders.listed[thing] && !slices.ContainsFunc(s.parameters[i], hasOwn) {
			return []string{thing}
		}
	}
	if len(p.things) > 0 {
		return p.things
	}
	return s.tools[i].Things
}

// takes reports whether the tool at i needs the very ID that is being looked for.
func (s *source) takes(i int, thing string) bool {
	for j := range s.parameters[i] {
		if own := &s.parameters[i][j]; own.identifies {
			if things := s.identified(own, i); len(things) > 0 && things[len(things)-1] == thing {
				return true
			}
		}
	}
	return false
}

// fit weighs the words of the finder at i against the things that are looked for, and any that point to it.
func (s *source) fit(i int, things, pointers []string, self int) (fit float32) {
	has := s.tools[i].Things
	if pointed := words.Shared(has, pointers); pointed > 0 && pointed > words.Shared(has, things) {
		fit += pointedFit * float32(pointed) / float32(len(has))
	}
	if len(things) == 0 {
		return fit
	}
	main, own := things[len(things)-1], s.tools[self].Things
	switch wanted := float32(words.Shared(has, things)) / float32(len(things)); {
	case s.finders.heads[i] == main:
		fit += namedFit * (1 + wanted) / 2
	case slices.Contains(has, main):
		fit += namedFit * wanted / 2
	case !slices.Contains(s.finders.byThing[main], i):
		return fit
	case len(has) == 0:
		return fit + 2*describedFit // It is the source's search for everything.
	default:
		fit += describedFit
	}
	for _, thing := range has {
		switch {
		case slices.Contains(things, thing):
		case !slices.Contains(own, thing):
			fit += strangerFit
		case thing != s.finders.heads[i]:
			fit += kinFit / float32(len(own)-words.Shared(own, things))
		}
	}
	return max(fit, 0)
}

// pointsElsewhere reports whether a parameter's description says where its value comes from.
func pointsElsewhere(description string) bool {
	return slices.ContainsFunc([]string{" from ", " via ", " through ", " using ", " returned by "}, func(cue string) bool {
		return strings.Contains(description, cue)
	})
}

// hurdles weighs what the finder at i requires and the tool at self does not. An ID is one more lookup, and another
// value shows that it works in another scope, as for an organization and not a repository. A search has its query.
func (s *source) hurdles(i, self int) (n float32) {
	for j := range s.parameters[i] {
		p, shared := &s.parameters[i][j], false
		for k := range s.parameters[self] {
			shared = shared || s.parameters[self][k].name == p.name
		}
		switch {
		case shared && (!p.identifies || len(p.things) > 0):
			n -= 0.25
		case p.identifies:
			n++
		case s.finders.manner[i] != searchFit:
			n += 0.5
		}
	}
	return n
}
