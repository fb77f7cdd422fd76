package catalog

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/plain"
)

// A Catalog is an immutable set of tools, safe for concurrent use. A nil
// *Catalog is empty.
type Catalog struct {
	shared  *Catalog // the layer below; see With
	entries []*Entry // sorted by ID
	byID    map[string]*Entry
	byName  map[string]*Entry
	groups  []group // sorted by name
	down    []string
	skipped []*Problem
	tuning  Tuning // without Tools, whose data is in the entries
}

// A Source is a named group of tools, such as one MCP server.
type Source struct {
	Name        string
	Description string
	// Instructions say how to use the source's tools, in its own words.
	Instructions string
	// Unavailable says that the source is down or still connecting.
	Unavailable bool
	// Remedy says what the user can do about that, such as to sign in. The model reads it.
	Remedy string
}

type group struct {
	Source
	entries []*Entry
}

// layers yields the shared layers and then c.
func (c *Catalog) layers(yield func(*Catalog) bool) { c.eachLayer(yield) }

func (c *Catalog) eachLayer(yield func(*Catalog) bool) bool {
	return c == nil || c.shared.eachLayer(yield) && yield(c)
}

// Len returns the number of tools.
func (c *Catalog) Len() int {
	if c == nil {
		return 0
	}
	return c.shared.Len() + len(c.entries)
}

// All yields the tools by ID. Those added by [Catalog.With] come last.
func (c *Catalog) All() iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		for layer := range c.layers {
			for _, e := range layer.entries {
				if !yield(e) {
					return
				}
			}
		}
	}
}

// Lookup returns the tool with this ID, or nil.
func (c *Catalog) Lookup(id string) *Entry {
	for ; c != nil; c = c.shared {
		if e := c.byID[id]; e != nil {
			return e
		}
	}
	return nil
}

// Named returns the tool with this wire name, or nil.
func (c *Catalog) Named(wireName string) *Entry {
	for ; c != nil; c = c.shared {
		if e := c.byName[wireName]; e != nil {
			return e
		}
	}
	return nil
}

// Sources returns, by name, the sources that have a visible tool. A source
// with no tools yet is put to visible as an entry that has only a source.
func (c *Catalog) Sources(visible Filter) []Source {
	var sources []Source
	for layer := range c.layers {
		sources = slices.Grow(sources, len(layer.groups))
		for _, g := range layer.groups {
			if g.shown(visible) {
				sources = append(sources, g.Source)
			}
		}
	}
	if c != nil && c.shared != nil {
		slices.SortFunc(sources, func(a, b Source) int { return strings.Compare(a.Name, b.Name) })
	}
	return sources
}

func (g group) shown(visible Filter) bool {
	if visible == nil {
		return true
	}
	if len(g.entries) == 0 {
		return visible(&Entry{id: g.Name + "/", source: g.Name})
	}
	return slices.ContainsFunc(g.entries, visible)
}

// Unavailable returns the names of the visible sources that are down or still connecting.
func (c *Catalog) Unavailable(visible Filter) []string {
	var down []string
	for layer := range c.layers {
		for _, name := range layer.down {
			if g, _ := layer.group(name); g.shown(visible) {
				down = append(down, name)
			}
		}
	}
	return down
}

// Remedies returns the remedies of the first few visible sources that are unavailable, as lines to add to a text for the model.
func (c *Catalog) Remedies(visible Filter) string {
	const most = 5
	var lines []string
	for _, name := range c.Unavailable(visible) {
		if g, _ := c.group(name); g.Remedy != "" && len(lines) < most {
			lines = append(lines, "\n"+plain.JSON(name)+": "+g.Remedy)
		}
	}
	return strings.Join(lines, "")
}

func (c *Catalog) group(name string) (group, bool) {
	for ; c != nil; c = c.shared {
		if i, ok := slices.BinarySearchFunc(c.groups, name, func(g group, name string) int { return strings.Compare(g.Name, name) }); ok {
			return c.groups[i], true
		}
	}
	return group{}, false
}

// Skipped reports the imported tools that were left out, and why.
func (c *Catalog) Skipped() []*Problem {
	var all []*Problem
	for layer := range c.layers {
		for _, p := range layer.skipped {
			all = append(all, new(*p))
		}
	}
	return all
}

// With returns c plus one tenant's own tools, in time and memory that depend
// on own alone. A source or tool name that c already has is an error.
func (c *Catalog) With(own *Catalog) (*Catalog, error) {
	var errs []error
	for layer := range own.layers {
		for _, g := range layer.groups {
			if _, taken := c.group(g.Name); taken && g.Name != "" {
				errs = append(errs, fmt.Errorf("catalog: the shared catalog already has a source %q", g.Name))
			}
		}
		for _, e := range layer.entries {
			if err := c.clash(e); err != nil {
				errs = append(errs, &Problem{e.id, err})
			}
		}
		top := *layer
		top.shared = c
		c = &top
	}
	if errs != nil {
		return nil, errors.Join(errs...)
	}
	return c, nil
}

func (c *Catalog) clash(e *Entry) error {
	if c.Lookup(e.id) != nil {
		return errors.New("registered more than once; remove one, or give it another name or source")
	}
	if other := c.Named(e.definition.Name); other != nil {
		return fmt.Errorf("the wire name %q is taken by %q; rename one, or register them with Import, which puts the source into the name",
			e.definition.Name, other.id)
	}
	return nil
}
