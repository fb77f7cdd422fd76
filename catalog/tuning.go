package catalog

import (
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/match"
)

// Hints are the search data of one tool. They never change its [Definition].
type Hints struct {
	Tags     []string `yaml:"tags,omitempty,flow"`
	Aliases  []string `yaml:"aliases,omitempty,flow"`
	Examples []string `yaml:"examples,omitempty"`
	// Needs names the tools that are bound along with this one. See [Tool.Needs].
	Needs []string `yaml:"needs,omitempty,flow" json:",omitempty"`
}

// A Tuning lays search data over a catalog. See [Builder.Tune]. The zero value changes nothing.
type Tuning struct {
	// Tools is keyed by a tool's ID, or by a pattern in which * stands for any text, such as "github/*".
	// A tool gets the data of every key that matches it.
	Tools map[string]ToolTuning
	// Synonyms gives, for a word or phrase, others that mean the same. A tool whose text has the key is also found by
	// each of the others, and one whose text has any of the others is also found by the key.
	Synonyms map[string][]string
	// Preload has preload's threshold, above 0 and at most 1, by the name of the ranker that it was set for.
	// A selector uses its ranker's unless its options give one.
	Preload map[string]float64
}

// A ToolTuning is one tool's part of a [Tuning].
type ToolTuning struct {
	// Hints were written by people, and count as if given in code.
	Hints `yaml:",inline"`
	// Generated was written by tuning. It affects scores, and never filters.
	Generated Hints `yaml:"generated,omitempty"`
}

// Unmatched returns, in order, the keys and stated needs of t that name no tool of c.
func (t Tuning) Unmatched(c *Catalog) []string {
	var unmatched []string
	for key, tuning := range t.Tools {
		tools := c.matching(key)
		if len(tools) == 0 {
			unmatched = append(unmatched, key)
		}
		for _, need := range tuning.Needs {
			isThere := func(e *Entry) bool { return c.Lookup(e.idOfNeed(need)) != nil }
			if len(tools) > 0 && !slices.ContainsFunc(tools, isThere) {
				unmatched = append(unmatched, tools[0].idOfNeed(need))
			}
		}
	}
	return sortedSet(unmatched)
}

// Tuning returns a copy of what tunings have set for the catalog as a whole: its synonyms and thresholds. If parts of it
// were tuned apart, a threshold is the highest of theirs. Each [Entry] has its own search data, so Tools is nil.
func (c *Catalog) Tuning() Tuning {
	var t Tuning
	for layer := range c.layers {
		t.include(layer.tuning)
	}
	return t
}

// include adds the synonyms of more to t, and keeps the higher of two thresholds.
func (t *Tuning) include(more Tuning) {
	for word, others := range more.Synonyms {
		put(&t.Synonyms, word, sortedSet(t.Synonyms[word], others))
	}
	for ranker, threshold := range more.Preload {
		put(&t.Preload, ranker, max(threshold, t.Preload[ranker]))
	}
}

// put sets a key in a map that may be nil.
func put[V any](m *map[string]V, key string, value V) {
	if *m == nil {
		*m = map[string]V{}
	}
	(*m)[key] = value
}

func isPattern(key string) bool { return strings.Contains(key, "*") }

// matching returns the tools that a key of [Tuning.Tools] stands for.
func (c *Catalog) matching(key string) (tools []*Entry) {
	if e := c.Lookup(key); e != nil {
		return []*Entry{e}
	}
	if !isPattern(key) {
		return nil
	}
	for e := range c.All() {
		if match.Match(e.id, key) {
			tools = append(tools, e)
		}
	}
	return tools
}

// tune lays a tuning over a catalog that is still being built. Entries may be shared with other catalogs,
// so those that change are copied.
func (c *Catalog) tune(t Tuning) {
	c.tuning.include(t)
	maps.Copy(c.tuning.Preload, t.Preload)
	for key, tuning := range t.Tools {
		for _, e := range c.matching(key) {
			tuned := *c.byID[e.id]
			tuned.addHints(tuning.Hints)
			tuned.generated = tuned.generated.plus(tuning.Generated)
			c.byID[e.id], c.byName[e.definition.Name] = &tuned, &tuned
		}
	}
	for i, e := range c.entries {
		c.entries[i] = c.byID[e.id]
	}
}

// addHints adds search data that people wrote to an entry that nobody else has yet.
func (e *Entry) addHints(more Hints) {
	var ids []string
	for _, need := range sortedSet(more.Needs) {
		if id := e.idOfNeed(need); id != e.id {
			ids = append(ids, id)
		}
	}
	more.Needs = ids
	e.hints = e.hints.plus(more)
}

// idOfNeed takes a bare name to be in the source of the tool that needs it.
func (e *Entry) idOfNeed(need string) string {
	if strings.Contains(need, "/") {
		return need
	}
	return toolID(e.source, need)
}

func (h Hints) clone() Hints {
	return Hints{slices.Clone(h.Tags), slices.Clone(h.Aliases), slices.Clone(h.Examples), slices.Clone(h.Needs)}
}

// plus returns h and more.
func (h Hints) plus(more Hints) Hints {
	return Hints{sortedSet(h.Tags, more.Tags), sortedSet(h.Aliases, more.Aliases), sortedSet(h.Examples, more.Examples), sortedSet(h.Needs, more.Needs)}
}

// sortedSet returns the texts of the lists in order, trimmed, and without blanks or repeats.
func sortedSet(lists ...[]string) []string {
	all := slices.Concat(lists...)
	for i := range all {
		all[i] = strings.TrimSpace(all[i])
	}
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), func(s string) bool { return s == "" })
}
