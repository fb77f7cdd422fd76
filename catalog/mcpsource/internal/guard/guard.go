// Package guard applies guards to the tools of any source, however a client spells
// their names. It fails closed by one rule: while a guard matches nothing, the tools
// that it could mean need approval.
package guard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/lazy"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/portable"
)

const maxStrays = 20

// An Effect is what a guard does to the tools that it names.
type Effect int

// The effects.
const (
	Exclude Effect = iota
	RequireApproval
)

// A Scope says what a guard's pattern may refer to.
type Scope int

// The scopes.
const (
	OurTools  Scope = iota // tools of the catalog, or all of one source
	AnyTools               // those, or another client's own tools
	FullNames              // the same, but one of ours always has its source's name before it
	Sources                // whole sources
)

// A Guard is one name in a setting that covers all sources.
type Guard struct {
	Effect  Effect
	Pattern string
	Scope   Scope
	// Setting says where it was written.
	Setting string
}

// A File holds the guards at the top of one configuration.
type File struct {
	Guards []Guard
	// Servers are the names of its entries.
	Servers []string
	// Err is about a guard that cannot be obeyed.
	Err error
}

// serverInName captures the server and the tool in a name that can only be an MCP tool's.
var serverInName = lazy.Regexp(`^mcp(?:__|:)([^*:]+?)(?:(?:__|:)(.*))?$`)

// A Plan is a list of guards, each read against the names of the sources. It is immutable.
type Plan struct {
	sources []string
	guards  []aimed
}

// An aimed guard knows which sources it is about.
type aimed struct {
	Guard
	// targets has, by source, the patterns for the names that it guards there.
	targets map[string][]string
	// named lists the sources that it surely names. It can mean no other.
	named []string
	// unknown is the name that it gives a source, if there is no such source. tool is then what it says of the tools.
	unknown, tool string
	// optional says that it may be about another client's own tool, and so need match nothing.
	optional bool
}

// NewPlan reads guards against the names of all sources, also of those that are switched off.
func NewPlan(guards []Guard, sources []string) *Plan {
	p := &Plan{sources: sources}
	for _, g := range guards {
		p.guards = append(p.guards, aim(g, sources))
	}
	return p
}

func aim(g Guard, sources []string) aimed {
	a := aimed{Guard: g, targets: map[string][]string{}}
	if g.Scope == Sources {
		for _, source := range sources {
			if NamesSource(g.Pattern, source) {
				a.targets[source], a.named = []string{"*"}, append(a.named, source)
			}
		}
		if a.named == nil {
			a.unknown, a.tool = g.Pattern, "*"
		}
		return a
	}

	pattern := strings.TrimSpace(g.Pattern)
	if tool, _, _ := strings.Cut(pattern, "("); !strings.Contains(tool, "://") {
		pattern = tool // a rule about some arguments holds for the whole tool
	}
	spans := g.Scope == FullNames || strings.Contains(pattern, "/") || strings.Contains(pattern, "__")
	for _, source := range sources {
		tools, sure := toolsOf(source, pattern, spans)
		if pattern == source && g.Scope != FullNames {
			tools, sure = []string{"*"}, false // it may also be the name of another source's tool
		}
		if len(tools) > 0 {
			a.targets[source] = tools
		}
		if sure {
			a.named = append(a.named, source)
		}
	}
	switch parts := serverInName().FindStringSubmatch(pattern); {
	case a.named != nil:
	case parts != nil:
		a.unknown, a.tool = parts[1], cmp.Or(parts[2], "*")
		a.aimAtAll(pattern, sources) // a saved list may have a tool of this very name
	case g.Scope == FullNames && !strings.Contains(pattern, "://"):
		a.optional = len(a.targets) == 0
	default:
		a.optional = pattern == "*" || g.Scope == AnyTools && portable.IsClientsOwnTool(pattern)
		a.aimAtAll(pattern, sources)
	}
	return a
}

func (a *aimed) aimAtAll(pattern string, sources []string) {
	for _, source := range sources {
		a.targets[source] = append(a.targets[source], pattern)
	}
}

// Empty reports whether there is no guard.
func (p *Plan) Empty() bool { return len(p.guards) == 0 }

// Misses reports whether some guard that may be about a source matches none of its names.
func (p *Plan) Misses(source string, names Names) bool {
	return slices.ContainsFunc(p.guards, func(a aimed) bool {
		return !a.optional && a.targets[source] != nil && !Hits(a.targets[source], names)
	})
}

// Verdicts are what a plan says of the sources at one moment. They are immutable.
type Verdicts struct {
	// Strays are about the guards that match nothing.
	Strays   []error
	bySource map[string]*Verdict
}

// A Verdict is what a plan says of one source.
type Verdict struct {
	Exclude, RequireApproval Patterns
	// Strays are about the guards that match nothing, and may have been meant for this source.
	Strays []error
}

// Of returns the verdict on a source.
func (v *Verdicts) Of(source string) Verdict { return *cmp.Or(v.bySource[source], new(Verdict)) }

// Judge applies the plan. It takes the names that each source has, which are nil for
// one that has not listed them.
func (p *Plan) Judge(names map[string]Names) *Verdicts {
	all := &Verdicts{bySource: map[string]*Verdict{}}
	for _, source := range p.sources {
		all.bySource[source] = new(Verdict)
	}
	for _, a := range p.guards {
		// Nothing is missed if the source that it names has no tools yet.
		matched := a.optional || slices.ContainsFunc(a.named, func(source string) bool { return names[source] == nil })
		for source, patterns := range a.targets {
			if v := all.bySource[source]; a.Effect == Exclude {
				v.Exclude.Add(patterns...)
			} else {
				v.RequireApproval.Add(patterns...)
			}
			matched = matched || Hits(patterns, names[source])
		}
		if !matched {
			all.failClosed(a)
		}
	}
	return all
}

// failClosed makes the tools that a guard could mean need approval.
func (v *Verdicts) failClosed(a aimed) {
	const outcome = "so the tools that it could mean need approval"
	setting := plain.Short(a.Setting, 200)
	stray := fmt.Errorf("%q in %s matches no tool of any server or other source, %s", plain.Cut(a.Pattern, 200), setting, outcome)
	if a.tool != "" {
		stray = fmt.Errorf("%q in %q matches no server, %s", plain.Cut(a.unknown, 200), setting, outcome)
	}
	report := func(strays []error) []error { return append(strays, stray)[:min(len(strays)+1, maxStrays)] }
	v.Strays = report(v.Strays)
	for source, verdict := range v.bySource {
		if a.tool != "" || slices.Contains(a.named, source) || a.named == nil && a.targets[source] != nil {
			verdict.RequireApproval.Add(cmp.Or(a.tool, "*"))
			verdict.Strays = report(verdict.Strays)
		}
	}
}
