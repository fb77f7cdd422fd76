package catalog

import (
	"slices"
	"strings"
)

// Hints are the search data of one tool. They never change its [Definition].
type Hints struct {
	Tags     []string `yaml:"tags,omitempty,flow"`
	Aliases  []string `yaml:"aliases,omitempty,flow"`
	Examples []string `yaml:"examples,omitempty"`
}

// A Tuning lays search data over a catalog, by tool ID. See [Builder.Tune].
type Tuning map[string]ToolTuning

// A ToolTuning is one tool's part of a [Tuning].
type ToolTuning struct {
	// Hints were written by people, and count as if given in code.
	Hints `yaml:",inline"`
	// Generated was written by tuning. It affects scores, and never filters.
	Generated Hints `yaml:"generated,omitempty"`
}

func (h Hints) clone() Hints {
	return Hints{slices.Clone(h.Tags), slices.Clone(h.Aliases), slices.Clone(h.Examples)}
}

// plus returns h and more, each list sorted, without blanks or repeats.
func (h Hints) plus(more Hints) Hints {
	union := func(a, b []string) []string {
		all := slices.Concat(a, b)
		for i := range all {
			all[i] = strings.TrimSpace(all[i])
		}
		slices.Sort(all)
		return slices.DeleteFunc(slices.Compact(all), func(s string) bool { return s == "" })
	}
	return Hints{union(h.Tags, more.Tags), union(h.Aliases, more.Aliases), union(h.Examples, more.Examples)}
}

// tuned returns e with t laid over it.
func (e *Entry) tuned(t ToolTuning) *Entry {
	tuned := *e
	tuned.hints, tuned.generated = e.hints.plus(t.Hints), e.generated.plus(t.Generated)
	return &tuned
}
