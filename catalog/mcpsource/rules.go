package mcpsource

import (
	"fmt"
	"strings"

	"github.com/toolcrib/toolcrib/catalog/mcpsource/internal/guard"
	"github.com/toolcrib/toolcrib/internal/plain"
)

// rules are the lists in one server's entry.
type rules struct {
	all                                            bool // there is no include list
	include, exclude, autoApprove, requireApproval guard.Patterns
	written                                        []rule
}

// A rule is one name in such a list.
type rule struct {
	list, text string
	forms      []string // the patterns that it stands for
	restricts  bool
}

func rulesOf(source string, s *Server) rules {
	r := rules{all: s.Include == nil}
	read := func(list string, texts []string, restricts bool) (patterns guard.Patterns) {
		for _, text := range texts {
			// A tool may also go by its ID, and it or a resource by the name that a client sees.
			var forms []string
			for _, prefix := range []string{"", source + "/", source + "__", uriPrefix(source)} {
				if name, ok := strings.CutPrefix(text, prefix); ok {
					forms = append(forms, name)
				}
			}
			patterns.Add(forms...)
			r.written = append(r.written, rule{list, text, forms, restricts})
		}
		return patterns
	}
	r.exclude, r.requireApproval = read("exclude", s.Exclude, true), read("requireApproval", s.RequireApproval, true)
	r.include, r.autoApprove = read("include", s.Include, false), read("autoApprove", s.AutoApprove, false)
	return r
}

func (r *rules) takes(name string) bool {
	return (r.all || r.include.Match(name)) && !r.exclude.Guards(name)
}

func (r *rules) needsApproval(name string, byItsHints bool) bool {
	return r.requireApproval.Guards(name) || byItsHints && !r.autoApprove.Match(name)
}

// unused reports the rules that match none of names. If one was to hold a tool
// back, any tool may be the one meant, so all are guarded.
func (r *rules) unused(names guard.Names) (problems []error, guardAll bool) {
	for _, rule := range r.written {
		if guard.Hits(rule.forms, names) {
			continue
		}
		problem := fmt.Errorf("%q in %s matches no tool", plain.Cut(rule.text, 200), rule.list)
		if rule.restricts {
			problem, guardAll = fmt.Errorf("%w, so all of this server's tools need approval", problem), true
		}
		problems = append(problems, problem)
	}
	return problems, guardAll
}
