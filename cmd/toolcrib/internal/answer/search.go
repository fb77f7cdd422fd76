// Package answer holds what the commands print with --json, which the tuning page is given too.
package answer

import (
	"context"
	"fmt"

	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/tune"
)

// A Search is the answer of "toolcrib search".
type Search struct {
	Matches    []Match     `json:"matches"`
	Companions []Companion `json:"companions,omitempty"`
	Outside    []Match     `json:"outside,omitempty"`
	Group      []string    `json:"group,omitempty"`
	Threshold  float64     `json:"preload_threshold,omitempty"`
	Want       *Want       `json:"want,omitempty"`
}

// A Match is a [selector.Match].
type Match struct {
	Tool  string   `json:"tool"`
	Score float64  `json:"score"`
	Bound bool     `json:"bound"`
	Why   []Reason `json:"why,omitempty"`
	// Confidence and NotPreloaded are there with --preload.
	Confidence   *float64 `json:"confidence,omitempty"`
	NotPreloaded string   `json:"not_preloaded,omitempty"`

	Description string `json:"-"`
}

// A Companion is a [selector.Companion].
type Companion struct {
	Tool string `json:"tool"`
	For  string `json:"for,omitempty"`
	Why  string `json:"why"`
}

// A Reason is a [selector.Reason].
type Reason struct {
	Word  string  `json:"word"`
	Field string  `json:"field"`
	Score float64 `json:"score"`
}

func (r Reason) String() string {
	if r.Word == "" {
		return r.Field
	}
	return fmt.Sprintf("%q (%s)", plain.Short(r.Word, 40), r.Field)
}

// SearchOf restates a selector's result.
func SearchOf(result selector.Result) Search {
	found := Search{Matches: matchesOf(result.Matches...), Outside: matchesOf(result.Outside...)}
	for _, c := range result.Companions {
		companion := Companion{Tool: c.Tool.ID(), Why: c.Why}
		if c.For != nil {
			companion.For = c.For.ID()
		}
		found.Companions = append(found.Companions, companion)
	}
	for _, tool := range result.Group {
		found.Group = append(found.Group, tool.ID())
	}
	return found
}

// PreloadOf restates what preload made of a message. It adds each match's confidence, and what kept out those that
// are not preloaded.
func PreloadOf(ctx context.Context, sel *selector.Selector, message string, result selector.Result) (Search, error) {
	found := SearchOf(result)
	found.Threshold = sel.PreloadThreshold()
	for i, m := range result.Matches {
		if found.Matches[i].Confidence = &m.Confidence; m.Bound {
			continue
		}
		standing, err := tune.Explain(ctx, sel, message, m.Tool.ID())
		if err != nil {
			return Search{}, err
		}
		found.Matches[i].NotPreloaded = standing.NotPreloaded
	}
	return found, nil
}

func matchesOf(matches ...selector.Match) []Match {
	all := make([]Match, len(matches))
	for i, m := range matches {
		all[i] = Match{Tool: m.Tool.ID(), Score: m.Score, Bound: m.Bound, Description: m.Tool.Definition().Description}
		for _, r := range m.Why {
			all[i].Why = append(all[i].Why, Reason(r))
		}
	}
	return all
}

// OrEmpty makes a nil list encode as [], which scripts can loop over.
func OrEmpty[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
