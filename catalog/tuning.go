package catalog

import (
	"maps"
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
// One that sets preload's threshold also has the key [WholeCatalog].
type Tuning map[string]ToolTuning

// A ToolTuning is one tool's part of a [Tuning].
type ToolTuning struct {
	// Hints were written by people, and count as if given in code.
	Hints `yaml:",inline"`
	// Generated was written by tuning. It affects scores, and never filters.
	Generated Hints `yaml:"generated,omitempty"`
	// PreloadThresholds is read only under the key [WholeCatalog]. It has preload's threshold, above 0 and at most 1,
	// by the name of the ranker that it was set for. A selector uses its ranker's unless its options give one.
	PreloadThresholds map[string]float64 `yaml:"preload,omitempty" json:",omitempty"`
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

// tuned returns e with a tuning laid over it.
func (e *Entry) tuned(tuning Tuning) *Entry {
	if thresholds := tuning[WholeCatalog].PreloadThresholds; len(thresholds) > 0 {
		e = e.withPreload(maps.Clone(thresholds))
	}
	t, ok := tuning[e.id]
	if !ok {
		return e
	}
	tuned := *e
	tuned.hints, tuned.generated = e.hints.plus(t.Hints), e.generated.plus(t.Generated)
	return &tuned
}
