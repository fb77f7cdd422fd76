package guard

import (
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Patterns are names in which * matches any text. The zero value matches nothing.
type Patterns struct {
	exact map[string]bool
	wild  []string
}

// Add adds patterns to p. One for URIs is also added in the form of [NormalURI].
func (p *Patterns) Add(patterns ...string) {
	for _, pattern := range patterns {
		if p.add(pattern); strings.Contains(pattern, "://") {
			address, query := NormalURI(pattern)
			p.add(address + query)
		}
	}
}

func (p *Patterns) add(pattern string) {
	switch {
	case strings.Contains(pattern, "*"):
		p.wild = append(p.wild, pattern)
	case p.exact == nil:
		p.exact = map[string]bool{pattern: true}
	default:
		p.exact[pattern] = true
	}
}

// Empty reports whether there is no pattern.
func (p Patterns) Empty() bool { return len(p.exact)+len(p.wild) == 0 }

// Match reports whether any pattern matches any of names.
func (p Patterns) Match(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return p.exact[name] || slices.ContainsFunc(p.wild, func(pattern string) bool { return match(pattern, name) })
	})
}

func match(pattern, name string) bool {
	first, pattern, wild := strings.Cut(pattern, "*")
	name, ok := strings.CutPrefix(name, first)
	if !ok || !wild {
		return ok && name == ""
	}
	for {
		var literal string
		if literal, pattern, wild = strings.Cut(pattern, "*"); !wild {
			return strings.HasSuffix(name, literal)
		}
		if _, name, ok = strings.Cut(name, literal); !ok {
			return false
		}
	}
}

// Guards is like [Patterns.Match], but also knows a name as other clients spell it. It is
// for the patterns that hold something back, and not for those that allow it.
func (p Patterns) Guards(names ...string) bool {
	return !p.Empty() && slices.ContainsFunc(names, func(name string) bool { return p.Match(spellings(name)...) })
}

// Names are all that a guard could name in one source.
type Names map[string]bool

// Add adds a name in each of its spellings.
func (n Names) Add(name string) {
	for _, spelling := range spellings(name) {
		n[spelling] = true
	}
}

// Hits reports whether any of patterns has something to guard among names. One for
// everything always has, and so has one for URIs, since a server need not list them.
func Hits(patterns []string, names Names) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		if pattern == "*" || names[pattern] || strings.Contains(pattern, "://") {
			return true
		}
		if strings.Contains(pattern, "*") {
			for name := range names {
				if match(pattern, name) {
					return true
				}
			}
		}
		return false
	})
}

// NamesSource reports whether a pattern matches a source's name, in any case.
func NamesSource(pattern, source string) bool {
	caseless := func(name string) string { return strings.ToLower(norm.NFKC.String(name)) }
	return match(caseless(pattern), caseless(source))
}
