package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/parallel"
	"github.com/toolcrib/toolcrib/internal/plain"
)

const maxTools = 250_000

// A Builder gathers tools for a [Catalog]. Its methods return the builder, and
// [Builder.Build] reports every problem. It is not safe for concurrent use.
type Builder struct {
	registrations  []*registration
	included       []*Entry
	skipped        []*Problem
	sources        map[string]Source
	tunings        []Tuning
	includedTuning Tuning
	supplies       []supply
	errorRules     errorRules
	errs           []error
}

type registration struct {
	source   string
	tool     Tool
	imported bool
	wireName *string // nil unless the app chose it
}

// A Problem says why a tool is not in a catalog.
type Problem struct {
	ToolID string
	Err    error
}

func (p *Problem) Error() string {
	return fmt.Sprintf("catalog: tool %q: %v", plain.Cut(p.ToolID, 200), p.Err)
}

// Unwrap returns p.Err.
func (p *Problem) Unwrap() error { return p.Err }

// NewBuilder returns an empty builder.
func NewBuilder() *Builder { return &Builder{} }

// Add registers a tool of the app's own under source, with more tags. The
// model sees its name unchanged. Any flaw in it fails the build.
func (b *Builder) Add(source string, tool Tool, tags ...string) *Builder {
	tool.Tags = slices.Concat(tool.Tags, tags)
	return b.register(registration{source: source, tool: tool})
}

// AddAll calls [Builder.Add] for each tool.
func (b *Builder) AddAll(source string, tools ...Tool) *Builder {
	for _, tool := range tools {
		b.Add(source, tool)
	}
	return b
}

// Import registers tools that someone else named. Each gets a portable wire
// name, and a flaw costs only that tool: see [Catalog.Skipped].
func (b *Builder) Import(source string, tools ...Tool) *Builder {
	for _, tool := range tools {
		b.register(registration{source: source, tool: tool, imported: true})
	}
	return b
}

// ImportNamed is [Builder.Import] for a tool that a provider already knows as
// wireName. That name is kept, though not every provider may take it. It has 1 to
// 128 ASCII letters, digits and characters of "_-.:/", and is not reserved.
func (b *Builder) ImportNamed(source, wireName string, tool Tool) *Builder {
	return b.register(registration{source: source, tool: tool, imported: true, wireName: &wireName})
}

// Skip records that a tool could not be imported, for [Catalog.Skipped] to
// report. It is for code that reads tools from some other format.
func (b *Builder) Skip(source, name string, reason error) *Builder {
	b.skipped = append(b.skipped, &Problem{toolID(source, name), cmp.Or(reason, errors.New("no reason given"))})
	return b
}

func (b *Builder) register(r registration) *Builder {
	t := &r.tool
	t.Schema, t.Tags, t.Aliases, t.Examples = slices.Clone(t.Schema), slices.Clone(t.Tags), slices.Clone(t.Aliases), slices.Clone(t.Examples)
	t.Needs, t.MCP, t.ShownSchema = slices.Clone(t.Needs), slices.Clone(t.MCP), slices.Clone(t.ShownSchema)
	t.Returns, t.Supplied = slices.Clone(t.Returns), maps.Clone(t.Supplied)
	b.registrations = append(b.registrations, &r)
	return b
}

// Include adds everything in c, without preparing its tools again.
func (b *Builder) Include(c *Catalog) *Builder {
	b.included = slices.AppendSeq(b.included, c.All())
	b.skipped = append(b.skipped, c.Skipped()...)
	b.includedTuning.include(c.Tuning())
	for _, from := range c.Sources(nil) {
		b.edit(from.Name, func(s *Source) {
			s.Description, s.Unavailable = cmp.Or(s.Description, from.Description), s.Unavailable || from.Unavailable
			s.Instructions, s.Remedy = cmp.Or(s.Instructions, from.Instructions), cmp.Or(s.Remedy, from.Remedy)
		})
	}
	return b
}

// Describe says in a few words what a source is for. The model reads it to
// learn what it can ask for.
func (b *Builder) Describe(source, description string) *Builder {
	return b.edit(source, func(s *Source) { s.Description = plain.Valid(description) })
}

// Instruct gives a source's rules for using its tools, such as an MCP server's instructions.
func (b *Builder) Instruct(source, instructions string) *Builder {
	return b.edit(source, func(s *Source) { s.Instructions = plain.Valid(instructions) })
}

// MarkUnavailable says that a source is down or still connecting. Its tools
// stay declared where they already are, and refuse calls.
func (b *Builder) MarkUnavailable(source string) *Builder {
	return b.edit(source, func(s *Source) { s.Unavailable = true })
}

// SuggestRemedy says what the user can do about a source that is unavailable.
func (b *Builder) SuggestRemedy(source, remedy string) *Builder {
	return b.edit(source, func(s *Source) { s.Remedy = plain.Line(remedy) })
}

func (b *Builder) edit(source string, change func(*Source)) *Builder {
	if b.sources == nil {
		b.sources = map[string]Source{}
	}
	s := b.sources[source]
	s.Name = source
	change(&s)
	b.sources[source] = s
	return b
}

// Tune lays search data over the tools. Entries for tools that are not in the
// catalog are ignored.
func (b *Builder) Tune(t Tuning) *Builder {
	b.tunings = append(b.tunings, t)
	return b
}

// Build returns the catalog, which does not depend on the order of
// registration. Its error joins every problem; those of a tool are a [*Problem].
func (b *Builder) Build() (*Catalog, error) {
	if n := len(b.registrations) + len(b.included); n > maxTools {
		return nil, fmt.Errorf("catalog: %d tools are more than the limit of %d", n, maxTools)
	}
	var fatal []*Problem
	skipped := slices.Clone(b.skipped)
	report := func(id string, imported bool, err error) {
		if imported {
			skipped = append(skipped, &Problem{id, err})
		} else {
			fatal = append(fatal, &Problem{id, err})
		}
	}
	entries := slices.Grow(slices.Clone(b.included), len(b.registrations))
	prepared, flaws := make([]*Entry, len(b.registrations)), make([]error, len(b.registrations))
	parallel.Each(len(prepared), func(i int) {
		r := *b.registrations[i]
		r.tool.Handler = b.errorRules.wrap(r.tool.Handler)
		prepared[i], flaws[i] = newEntry(r)
	})
	for i, r := range b.registrations {
		if flaws[i] != nil {
			report(toolID(r.source, r.tool.Name), r.imported, flaws[i])
		} else {
			entries = append(entries, prepared[i])
		}
	}

	errs := slices.Concat(b.errs, b.supplyAll(entries))
	slices.SortFunc(entries, precedence)
	c := &Catalog{byID: make(map[string]*Entry, len(entries)), byName: make(map[string]*Entry, len(entries))}
	for _, e := range entries {
		if err := c.clash(e); err != nil {
			report(e.id, e.imported, err)
			continue
		}
		c.byID[e.id], c.byName[e.definition.Name] = e, e
		c.entries = append(c.entries, e)
	}
	for _, p := range sorted(fatal) {
		errs = append(errs, p)
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	slices.SortFunc(c.entries, func(a, b *Entry) int { return strings.Compare(a.id, b.id) })
	c.tuning.include(b.includedTuning)
	for _, tuning := range b.tunings {
		c.tune(tuning)
	}
	c.skipped, c.groups = sorted(skipped), groups(c.entries, b.sources)
	for _, g := range c.groups {
		if g.Unavailable {
			c.down = append(c.down, g.Name)
		}
	}
	return c, nil
}

// precedence decides which of two clashing tools stays: the app's own, and
// otherwise one chosen by content, the more guarded first.
func precedence(a, b *Entry) int {
	falseFirst := func(a, b bool) int {
		switch {
		case a == b:
			return 0
		case b:
			return -1
		}
		return 1
	}
	if order := cmp.Or(falseFirst(a.imported, b.imported), strings.Compare(a.id, b.id)); order != 0 {
		return order
	}
	return cmp.Or(
		falseFirst(b.tool.NeedsApproval, a.tool.NeedsApproval),
		strings.Compare(a.source, b.source),
		strings.Compare(a.definition.Description, b.definition.Description),
		strings.Compare(a.definition.Schema, b.definition.Schema))
}

func sorted(problems []*Problem) []*Problem {
	slices.SortFunc(problems, func(a, b *Problem) int {
		return cmp.Or(strings.Compare(a.ToolID, b.ToolID), strings.Compare(a.Err.Error(), b.Err.Error()))
	})
	return problems
}

func groups(entries []*Entry, described map[string]Source) []group {
	members := map[string][]*Entry{}
	for name := range described {
		members[name] = nil
	}
	for _, e := range entries {
		members[e.source] = append(members[e.source], e)
	}
	var all []group
	for _, name := range slices.Sorted(maps.Keys(members)) {
		g := group{described[name], members[name]}
		g.Name = name
		all = append(all, g)
	}
	return all
}
