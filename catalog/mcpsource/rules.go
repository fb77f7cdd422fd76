package mcpsource

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/toolcrib/toolcrib/internal/plain"
)

// rules are the user's choices among a server's tools.
type rules struct {
	all                                            bool // there is no include list
	include, exclude, autoApprove, requireApproval patterns
}

type patterns []pattern

// A pattern is one name in a list of tools, where * matches any text.
type pattern struct {
	list, text string
	// origins are the names at the top of a file that it comes from, if any.
	origins []fileName
	*regexp.Regexp
}

func rulesOf(source string, s *Server) rules {
	compile := func(list string, texts []string) (ps patterns) {
		for _, text := range texts {
			// A tool may also go by its ID, or by the name that the model sees.
			var forms []string
			for _, prefix := range []string{"", source + "/", source + "__"} {
				if name, ok := strings.CutPrefix(text, prefix); ok {
					forms = append(forms, strings.ReplaceAll(regexp.QuoteMeta(plain.Valid(name)), `\*`, ".*"))
				}
			}
			ps = append(ps, pattern{list, text, s.shared[text], regexp.MustCompile("(?s)^(?:" + strings.Join(forms, "|") + ")$")})
		}
		return ps
	}
	return rules{
		all:     s.Include == nil,
		include: compile("include", s.Include), exclude: compile("exclude", s.Exclude),
		autoApprove: compile("autoApprove", s.AutoApprove), requireApproval: compile("requireApproval", s.RequireApproval),
	}
}

func (ps patterns) match(name string) bool {
	return slices.ContainsFunc(ps, func(p pattern) bool { return p.MatchString(name) })
}

func (r *rules) takes(name string) bool {
	return (r.all || r.include.match(name)) && !r.exclude.match(name)
}

func (r *rules) needsApproval(name string, byItsHints bool) bool {
	return r.requireApproval.match(name) || byItsHints && !r.autoApprove.match(name)
}

// unused reports the patterns that match none of names. If one is a plain name
// that was to hold a tool back, any tool may be the one meant, so all are guarded.
// Names at the top of a file are left to [census.strays].
func (r *rules) unused(names []string) (problems []error, guardAll bool) {
	for i, p := range slices.Concat(r.exclude, r.requireApproval, r.include, r.autoApprove) {
		if p.text == "*" || p.origins != nil || slices.ContainsFunc(names, p.MatchString) {
			continue
		}
		wildcard := strings.Contains(p.text, "*")
		problem := fmt.Errorf("%q in %s matches no tool", p.text, p.list)
		if restricts := i < len(r.exclude)+len(r.requireApproval); restricts && !wildcard {
			problem, guardAll = fmt.Errorf("%w, so all of this server's tools need approval", problem), true
		}
		problems = append(problems, problem)
	}
	return problems, guardAll
}

// nearly reports whether written could be a slip of the hand for name.
func nearly(written, name string) bool {
	const maxSlips = 2
	written, name = fold(written), fold(name)
	if max(len(written)-len(name), len(name)-len(written)) > maxSlips || len(name) > 200 {
		return false
	}
	return levenshtein.ComputeDistance(written, name) <= min(maxSlips, len(name)/2)
}
