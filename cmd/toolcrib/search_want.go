package main

import (
	"fmt"
	"strings"

	"github.com/toolcrib/toolcrib/cmd/toolcrib/internal/answer"
	"github.com/toolcrib/toolcrib/internal/plain"
)

// printWanted prints the answer to --want.
func printWanted(con *console, w *answer.Want) {
	con.printf("")
	con.printf("%s is %s.", w.Tool, describeStanding(w.Standing, w.Bound))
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
		con.printf("  %s  # then it is %s", lift.Add, describeStanding(lift.Standing, lift.Bound))
	}
}

func describeStanding(s answer.Standing, bound bool) string {
	place := "not in the first twenty"
	if s.Rank > 0 {
		place = fmt.Sprintf("at rank %d", s.Rank)
	}
	not := map[bool]string{false: "not "}
	return fmt.Sprintf("%s, %sbound by a search, and %spreloaded", place, not[bound], not[s.Preloaded])
}
