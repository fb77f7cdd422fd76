package answer

import (
	"context"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/tune"
)

// A Want is the answer to --want.
type Want struct {
	Match
	Standing
	Unmatched []string `json:"unmatched"`
	Lifts     []Lift   `json:"lifts"`
}

// A Standing is the part of a [tune.Standing] that a [Match] lacks.
type Standing struct {
	Rank      int  `json:"rank"`
	Preloaded bool `json:"preloaded"`
}

// A Lift is a [tune.Lift].
type Lift struct {
	// Add is a line for the tool's entry in a tuning file. List and Texts are its key and its values.
	Add   string   `json:"add"`
	List  string   `json:"list"`
	Texts []string `json:"texts"`
	Bound bool     `json:"bound"`
	Standing
}

// Explain says why the tool with this ID is where it is, and what would lift it. The ranker is the selector's.
func Explain(ctx context.Context, sel *selector.Selector, ranker selector.Ranker, request, id string) (*Want, error) {
	now, err := tune.Explain(ctx, sel, request, id)
	if err != nil {
		return nil, err
	}
	lifts, err := tune.Lifts(ctx, sel, request, id, &tune.Options{Ranker: ranker})
	want := &Want{matchesOf(now.Match)[0], Standing{now.Rank, now.Preloaded}, OrEmpty(now.Unmatched), []Lift{}}
	want.Bound, want.NotPreloaded = now.Bound, now.NotPreloaded
	for _, lift := range lifts {
		list, texts := onlyList(lift.Add)
		then := Standing{lift.Then.Rank, lift.Then.Preloaded}
		want.Lifts = append(want.Lifts, Lift{list + ": " + plain.JSON(texts), list, texts, lift.Then.Bound, then})
	}
	return want, err
}

// onlyList returns hints of one kind, with the key that they have in a tuning file.
func onlyList(h catalog.Hints) (key string, texts []string) {
	switch {
	case len(h.Tags) > 0:
		return "tags", h.Tags
	case len(h.Aliases) > 0:
		return "aliases", h.Aliases
	}
	return "examples", h.Examples
}
