package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/selector/tune"
)

// wantJSON is the answer to --want.
type wantJSON struct {
	matchJSON
	standingJSON
	Unmatched []string   `json:"unmatched"`
	Lifts     []liftJSON `json:"lifts"`
}

type standingJSON struct {
	Rank      int  `json:"rank"`
	Preloaded bool `json:"preloaded"`
}

type liftJSON struct {
	// Add is a line for the tool's entry in a tuning file.
	Add   string `json:"add"`
	Bound bool   `json:"bound"`
	standingJSON
}

// explainWanted says why the tool with this ID is where it is, and what would lift it.
func explainWanted(ctx context.Context, ix index, request, id string) (*wantJSON, error) {
	now, err := tune.Explain(ctx, ix.Selector, request, id)
	if err != nil {
		return nil, err
	}
	lifts, err := tune.Lifts(ctx, ix.Selector, request, id, &tune.Options{Ranker: ix.ranker})
	want := &wantJSON{matchesJSON(now.Match)[0], standingJSON{now.Rank, now.Preloaded}, orEmpty(now.Unmatched), []liftJSON{}}
	want.Bound, want.NotPreloaded = now.Bound, now.NotPreloaded
	for _, lift := range lifts {
		want.Lifts = append(want.Lifts, liftJSON{tuningLine(lift.Add), lift.Then.Bound, standingJSON{lift.Then.Rank, lift.Then.Preloaded}})
	}
	return want, err
}

// tuningLine writes hints of one kind as a tuning file has them.
func tuningLine(h catalog.Hints) string {
	switch {
	case len(h.Tags) > 0:
		return "tags: " + plain.JSON(h.Tags)
	case len(h.Aliases) > 0:
		return "aliases: " + plain.JSON(h.Aliases)
	}
	return "examples: " + plain.JSON(h.Examples)
}

func (w *wantJSON) print(con *console) {
	con.printf("")
	con.printf("%s is %s.", w.Tool, w.describe(w.Bound))
	for _, r := range w.Why {
		con.printf("  %+.2f  %s", r.Score, r)
	}
	if len(w.Unmatched) > 0 {
		con.printf("It does not match: %s.", plain.Short(strings.Join(w.Unmatched, ", "), 200))
	}
	if !w.Preloaded {
		con.printf("It is not preloaded because %s.", w.NotPreloaded)
	}
	switch {
	case len(w.Lifts) > 0:
		con.printf("Any one of these would lift it, under its ID in the tuning file:")
	case !w.Bound || !w.Preloaded:
		con.printf("No tag, alias or example from this request lifts it. If it goes with another tool, list it under that tool's needs.")
	}
	for _, lift := range w.Lifts {
		con.printf("  %s  # then it is %s", lift.Add, lift.describe(lift.Bound))
	}
}

func (s standingJSON) describe(bound bool) string {
	place := "not in the first twenty"
	if s.Rank > 0 {
		place = fmt.Sprintf("at rank %d", s.Rank)
	}
	not := map[bool]string{false: "not "}
	return fmt.Sprintf("%s, %sbound by a search, and %spreloaded", place, not[bound], not[s.Preloaded])
}
