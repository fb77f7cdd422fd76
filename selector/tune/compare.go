package tune

import (
	"errors"
	"math"
	"slices"
)

// significance is the chance below which we do not put a difference down to noise.
const significance = 0.05

// A Comparison says how one selector fared against another on the same cases. It is safe for concurrent reading.
type Comparison struct {
	// Recall is about the cases that need a tool.
	Recall Difference
	// Rank is about the same cases, and their MRR. One wins if its first right tool moves up among the first five.
	Rank Difference
	// Preload is about all the cases. One counts as right if all its tools are preloaded or, if it needs none, none is.
	Preload Difference
}

// A Difference is how one measure changed, case by case. It is safe for concurrent reading.
type Difference struct {
	// Change is that of the mean, from -1 to 1.
	Change float64
	// Won and Lost are the cases that fared better and worse. One that is repeated exactly is listed once.
	Won, Lost []Case
	// P is the chance of a split of wins and losses at least this uneven, if neither selector were the better.
	// It comes from the exact, two-sided sign test.
	P float64
}

// WithinNoise reports whether the cases are too few, or too evenly split, to say which selector is the better.
// That is so unless P is below 0.05, which takes six wins with no loss at the least.
func (d Difference) WithinNoise() bool { return d.P >= significance }

// Compare says what the selector of other wins and loses against that of base. Both reports must come from
// [Evaluate], on the same cases in the same order.
func Compare(base, other *Report) (Comparison, error) {
	sameCase := func(a, b outcome) bool { return a.Query == b.Query && slices.Equal(a.Tools, b.Tools) }
	if !slices.EqualFunc(base.outcomes, other.outcomes, sameCase) {
		return Comparison{}, errors.New("tune: the two reports are not of the same cases")
	}
	return compare(base.outcomes, other.outcomes), nil
}

func compare(base, other []outcome) Comparison {
	var c Comparison
	listed, needy := map[string]bool{}, 0
	for i, o := range other {
		key := o.key()
		if !o.needsNoTool() {
			needy++
			c.Recall.add(o.labelled, o.recall-base[i].recall, listed[key])
			c.Rank.add(o.labelled, o.reciprocalRank-base[i].reciprocalRank, listed[key])
		}
		c.Preload.add(o.labelled, o.preload-base[i].preload, listed[key])
		listed[key] = true
	}
	c.Recall.finish(needy)
	c.Rank.finish(needy)
	c.Preload.finish(len(other))
	return c
}

// add counts one case. A repeat is no new evidence, so it counts only towards the mean.
func (d *Difference) add(c labelled, change float64, repeat bool) {
	switch d.Change += change; {
	case repeat:
	case change > 0:
		d.Won = append(d.Won, c.Case)
	case change < 0:
		d.Lost = append(d.Lost, c.Case)
	}
}

func (d *Difference) finish(cases int) {
	d.Change /= float64(max(cases, 1))
	d.P = signTest(len(d.Won), len(d.Lost))
}

// signTest returns the chance that tosses of a fair coin are split at least as unevenly as wins and losses.
func signTest(wins, losses int) float64 {
	// Each term is a binomial probability. It is kept as a logarithm, since the first can be too small for a float64.
	n := float64(wins + losses)
	logTerm, tail := -n*math.Ln2, 0.0
	for k := range min(wins, losses) + 1 {
		tail += math.Exp(logTerm)
		logTerm += math.Log((n - float64(k)) / float64(k+1))
	}
	return min(2*tail, 1)
}
