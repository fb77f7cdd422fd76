package catalog

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the visible tool that name was most likely meant for, or nil
// if none is close. It forgives case, separators, typos, and a wrong or
// missing prefix.
func (c *Catalog) Nearest(name string, visible Filter) *Entry {
	if len(name) > maxNameBytes {
		return nil
	}
	want := squash(name)
	if want == "" {
		return nil
	}
	// An edit costs 2, so that a stray prefix, at 1, is nearer than any typo.
	limit := 2*(1+utf8.RuneCountInString(want)/5) + 1
	var best *Entry
	for e := range c.All() {
		own := squash(e.tool.Name)
		cost := min(distance(want, own, limit), distance(want, squash(e.id), limit), distance(want, squash(e.definition.Name), limit))
		if min(len(want), len(own)) >= 5 && (strings.HasSuffix(want, own) || strings.HasSuffix(own, want)) {
			cost = min(cost, 1)
		}
		if (cost < limit || cost == limit && best != nil && len(own) > len(squash(best.tool.Name))) && visible.Allows(e) {
			best, limit = e, cost
		}
	}
	return best
}

// distance is twice the edit distance, or more than limit if it cannot be within it.
func distance(a, b string, limit int) int {
	if gap := utf8.RuneCountInString(a) - utf8.RuneCountInString(b); 2*max(gap, -gap) > limit {
		return limit + 1
	}
	return 2 * levenshtein.ComputeDistance(a, b)
}

// squash keeps the letters and digits of s, in lower case.
func squash(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, s)
}
