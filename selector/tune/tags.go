package tune

// This file decides which tools keep their generated tags and aliases. Those count for more than examples do,
// so they can lift a tool over its neighbours in requests that are not for it.

import (
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/selector"
)

// An effect is what one tool's tags did to one held-out case: the change in the worth of a needed tool's rank.
type effect struct {
	tool string
	gain int
}

func hasTags(h catalog.Hints) bool { return len(h.Tags)+len(h.Aliases) > 0 }

// withTagsOf returns a tuning in which only the tagged tools have generated tags and aliases.
func withTagsOf(learnt toolTunings, tagged map[string]bool) toolTunings {
	kept := make(toolTunings, len(learnt))
	for id, t := range learnt {
		if !tagged[id] {
			t.Generated.Tags, t.Generated.Aliases = nil, nil
		}
		kept[id] = t
	}
	return kept
}

// effectsOfTags compares trials without and with tags. A needed tool that rose is to the credit of its own tags.
// One that fell is the fault of the tagged tools that passed it, or else of its own.
func effectsOfTags(learnt toolTunings, untagged, tagged []trial) (effects []effect) {
	for i, after := range tagged {
		before := untagged[i]
		for _, want := range after.wanted {
			was, is, id := place(before.matches, want), place(after.matches, want), want[0].ID()
			gain, blamed := worth(is)-worth(was), false
			for _, m := range after.matches[:min(is, len(after.matches))] {
				if other := m.Tool.ID(); gain < 0 && place(before.matches, choice{m.Tool}) > was && hasTags(learnt[other].Generated) {
					effects, blamed = append(effects, effect{other, gain}), true
				}
			}
			if gain != 0 && !blamed && hasTags(learnt[id].Generated) {
				effects = append(effects, effect{id, gain})
			}
		}
	}
	return effects
}

// place returns a tool's place among the matches, from 0, or top if it is not among them.
func place(matches []selector.Match, want choice) int {
	if i := want.index(matches); i >= 0 {
		return i
	}
	return top
}

// worth is the reciprocal rank of a place. It is in sixtieths, so that gains and losses cancel exactly.
func worth(place int) int {
	if place >= top {
		return 0
	}
	return 60 / (place + 1)
}

// helped returns the tools whose tags gained more than they lost.
func helped(effects []effect) map[string]bool {
	sums := map[string]int{}
	for _, e := range effects {
		sums[e.tool] += e.gain
	}
	tagged := map[string]bool{}
	for id, sum := range sums {
		tagged[id] = sum > 0
	}
	return tagged
}
