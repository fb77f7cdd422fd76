package tune

// This file sets preload's threshold, and measures what a tuning does with it.

import (
	"cmp"
	"maps"
	"math"

	"github.com/toolcrib/toolcrib/selector"
)

// The thresholds that are tried, in hundredths.
const lowestThreshold, highestThreshold, thresholdStep = 5, 95, 5

// PreloadAt returns the preload figures that the same selector would have at another threshold, without searching again.
// They are exact at its own. Elsewhere they are an estimate, since they leave out how companions change with the matches.
func (r *Report) PreloadAt(threshold float64) PreloadMetrics {
	_, preload := meansAt(r.trials, threshold)
	return preload
}

func meansAt(trials []trial, threshold float64) (Metrics, PreloadMetrics) {
	sums := tally{outcomes: make([]outcome, 0, len(trials))}
	for _, t := range trials {
		sums.add(t, threshold)
	}
	return sums.means()
}

// bestThreshold returns the threshold that best tells the trials that need tools from those that need none: the share
// of the first that get all their tools, less the share of the second that get any. It returns 0 unless there are both.
//
// A few cases are easily fitted by chance. So a move away from the default has a price, which falls as cases are added.
func bestThreshold(trials []trial) (best float64) {
	most := math.Inf(-1)
	for hundredths := highestThreshold; hundredths >= lowestThreshold; hundredths -= thresholdStep {
		threshold := float64(hundredths) / 100
		metrics, preload := meansAt(trials, threshold)
		fewest := min(metrics.Cases, preload.NoToolCases)
		if fewest == 0 {
			return 0
		}
		price := math.Abs(threshold-selector.DefaultPreloadThreshold) / math.Sqrt(float64(fewest))
		if merit := preload.PreloadAll - preload.FalsePreload - price; merit > most {
			best, most = threshold, merit
		}
	}
	return best
}

// thresholdFrom returns the threshold that the ranker has once it is tuned on these trials.
func (r *Result) thresholdFrom(trials []trial) float64 {
	if r.Ranker == "" {
		return selector.DefaultPreloadThreshold
	}
	return cmp.Or(bestThreshold(trials), r.Tuning.Preload[r.Ranker], selector.DefaultPreloadThreshold)
}

// measure fills in the figures. Each part is measured at the threshold that the other parts would set.
func (r *Result) measure(before, after [][]trial) {
	var untuned, tuned tally
	for i := range after {
		threshold := r.thresholdFrom(allBut(after, i))
		for j := range after[i] {
			untuned.add(before[i][j], selector.DefaultPreloadThreshold)
			tuned.add(after[i][j], threshold)
		}
	}
	r.Before, r.PreloadBefore = untuned.means()
	r.After, r.PreloadAfter = tuned.means()
	r.Change = compare(untuned.outcomes, tuned.outcomes)
}

// setThreshold puts the best threshold into the tuning. The default is written only in place of another, so that
// a file which gains nothing from it can still be read by programs that know of no thresholds.
func (r *Result) setThreshold(trials []trial) {
	r.PreloadThreshold = r.thresholdFrom(trials)
	existing := r.Tuning.Preload
	if r.PreloadThreshold == cmp.Or(existing[r.Ranker], selector.DefaultPreloadThreshold) {
		return
	}
	thresholds := map[string]float64{}
	maps.Copy(thresholds, existing)
	thresholds[r.Ranker] = r.PreloadThreshold
	r.Tuning.Preload = thresholds
}
