package mcpsource

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
)

// A fileName is a tool's name in a guard at the top of a file. It may be meant for
// any server, so only the whole set can tell that it matches nothing.
type fileName struct {
	setting, text string
	// optional says that another client has a tool of this name, so no server need have one.
	optional bool
}

// A closeness says how well a name fits the tools of one server.
type closeness int

const (
	noMatch closeness = iota
	nearMatch
	fullMatch
)

// fits says how well each name at the top of the file fits a server that has these tools.
func (r *rules) fits(tools []string) map[fileName]closeness {
	fits := map[fileName]closeness{}
	for _, p := range slices.Concat(r.exclude, r.requireApproval) {
		for _, origin := range p.origins {
			fit := noMatch
			if origin.optional || p.text == "*" || slices.ContainsFunc(tools, p.MatchString) {
				fit = fullMatch
			} else if slices.ContainsFunc(tools, func(tool string) bool { return nearly(p.text, tool) }) {
				fit = nearMatch
			}
			fits[origin] = max(fits[origin], fit)
		}
	}
	return fits
}

// A census says which of the names at the top of a file some server has a tool for.
type census struct {
	matched map[fileName]bool
	// complete says that every server has listed its tools at least once.
	complete bool
}

// census looks at the state of each server, taking some from next.
func (s *Set) census(next map[*source]*state) census {
	c := census{matched: map[fileName]bool{}, complete: true}
	for _, src := range s.current() {
		fits := cmp.Or(next[src], src.state.Load()).fits
		c.complete = c.complete && fits != nil
		for name, fit := range fits {
			if fit == fullMatch {
				c.matched[name] = true
			}
		}
	}
	return c
}

// strays reports to one server each name that matches no tool anywhere. Unless it has
// a *, any of this server's tools may be the one meant, so all are guarded. While the
// census is incomplete, a name counts only if it nearly spells one of them.
func (c census) strays(st *state) (problems []error, guardAll bool) {
	for name, fit := range st.fits {
		if c.matched[name] || !c.complete && fit != nearMatch {
			continue
		}
		problem := fmt.Errorf("%q in %s matches no tool of any server", plain.Cut(name.text, 200), plain.Short(name.setting, 200))
		if !strings.Contains(name.text, "*") {
			problem, guardAll = fmt.Errorf("%w, so all of this server's tools need approval", problem), true
		}
		problems = append(problems, problem)
	}
	slices.SortFunc(problems, func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
	return problems[:min(len(problems), maxProblems)], guardAll
}

// toolsOf returns a server's tools as they go into the catalog.
func (c census) toolsOf(st *state) (*catalog.Catalog, error) {
	if _, guardAll := c.strays(st); guardAll {
		return st.guarded()
	}
	return st.tools, nil
}
