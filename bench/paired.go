package main

import (
	"fmt"
	"io"
	"math"
)

// A pairing counts the prompts by which of two arms chose right.
type pairing struct{ both, onlyFirst, onlySecond, neither int }

// pair compares whether two arms were right on the same prompts, in the same order.
func pair(first, second []bool) (p pairing) {
	for i := range first {
		switch a, b := first[i], second[i]; {
		case a && b:
			p.both++
		case a:
			p.onlyFirst++
		case b:
			p.onlySecond++
		default:
			p.neither++
		}
	}
	return p
}

// difference returns how much more often the second arm chose right, as a share of the prompts, with the ends of
// its 95% interval. The interval is Agresti and Min's, which adds a half to each count and suits small samples.
func (p pairing) difference() (observed, low, high float64) {
	prompts := float64(p.both + p.onlyFirst + p.onlySecond + p.neither)
	n, lost, won := prompts+2, float64(p.onlyFirst)+0.5, float64(p.onlySecond)+0.5
	centre := (won - lost) / n
	margin := 1.96 * math.Sqrt(won+lost-(won-lost)*(won-lost)/n) / n
	return (won - lost) / prompts, max(centre-margin, -1), min(centre+margin, 1)
}

// printPaired compares each later arm with the first, prompt by prompt.
func printPaired(out io.Writer, what string, arms []string, right [][]bool) {
	if len(arms) < 2 {
		return
	}
	first := arms[0]
	t := newTable(out, what+", prompt by prompt, against "+first, 1,
		"Arm", "Both", "Only this arm", "Only "+first, "Neither", "Difference in points", "95% interval")
	for i, name := range arms[1:] {
		p := pair(right[0], right[i+1])
		observed, low, high := p.difference()
		t.row(name, number(p.both), number(p.onlySecond), number(p.onlyFirst), number(p.neither),
			fmt.Sprintf("%+.0f", 100*observed), fmt.Sprintf("%+.0f to %+.0f", 100*low, 100*high))
	}
}
