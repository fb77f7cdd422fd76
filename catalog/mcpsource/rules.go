package mcpsource

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/plain"
)

// rules are the user's choices among a server's tools.
type rules struct {
	all                                            bool // there is no include list
	include, exclude, autoApprove, requireApproval patterns
}

type patterns []pattern

type pattern struct {
	list, text string
	*regexp.Regexp
}

func rulesOf(s *Server) rules {
	return rules{
		all:     s.Include == nil,
		include: compile("include", s.Include), exclude: compile("exclude", s.Exclude),
		autoApprove: compile("autoApprove", s.AutoApprove), requireApproval: compile("requireApproval", s.RequireApproval),
	}
}

func compile(list string, texts []string) (ps patterns) {
	for _, text := range texts {
		expr := strings.ReplaceAll(regexp.QuoteMeta(plain.Valid(text)), `\*`, ".*")
		ps = append(ps, pattern{list, text, regexp.MustCompile("(?s)^" + expr + "$")})
	}
	return ps
}

func (ps patterns) match(name string) bool {
	return slices.ContainsFunc(ps, func(p pattern) bool { return p.MatchString(name) })
}

func (r *rules) takes(name string) bool {
	return (r.all || r.include.match(name)) && !r.exclude.match(name)
}

func (r *rules) needsApproval(name string, declaredHarmless bool) bool {
	return r.requireApproval.match(name) || !declaredHarmless && !r.autoApprove.match(name)
}

// unused reports the patterns that match none of names. A misspelt one guards nothing.
func (r *rules) unused(names []string) (problems []error) {
	for _, p := range slices.Concat(r.include, r.exclude, r.autoApprove, r.requireApproval) {
		if p.text != "*" && !slices.ContainsFunc(names, p.MatchString) {
			problems = append(problems, fmt.Errorf("%q in %s matches no tool", p.text, p.list))
		}
	}
	return problems
}
