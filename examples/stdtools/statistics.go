package stdtools

import (
	"math"
	"slices"

	"github.com/toolcrib/toolcrib/catalog"
)

type numbersArgs struct {
	Numbers []float64 `json:"numbers"`
}

type percentileArgs struct {
	Numbers []float64 `json:"numbers"`
	Percent float64   `json:"percent"`
}

type seriesArgs struct {
	X []float64 `json:"x"`
	Y []float64 `json:"y"`
}

func statisticsTools() []catalog.Tool {
	return []catalog.Tool{
		summary("sum", "Add up a list of numbers to get their total.", sum),
		summary("product", "Multiply all the numbers in a list together.", product),
		summary("mean", "Calculate the average (arithmetic mean) of a list of numbers.", mean),
		summary("median", "Find the median, the middle value of a list of numbers.", func(xs []float64) float64 { return percentile(xs, 50) }),
		summary("mode", "Find the most frequent value in a list of numbers; the smallest if several tie.", mode),
		summary("minimum", "Find the smallest number in a list.", slices.Min),
		summary("maximum", "Find the largest number in a list.", slices.Max),
		summary("range", "Find the gap between the largest and smallest numbers in a list.", func(xs []float64) float64 { return slices.Max(xs) - slices.Min(xs) }),
		summary("variance", "Calculate the sample variance of a list of numbers.", func(xs []float64) float64 { return covariance(xs, xs) }),
		summary("standard_deviation", "Calculate the sample standard deviation of a list of numbers.", deviation),
		summary("standard_error", "Calculate the standard error of the mean of a sample.", func(xs []float64) float64 { return deviation(xs) / math.Sqrt(float64(len(xs))) }),
		summary("interquartile_range", "Calculate the interquartile range (IQR) of a list of numbers.", func(xs []float64) float64 { return percentile(xs, 75) - percentile(xs, 25) }),
		summary("geometric_mean", "Calculate the geometric mean of positive numbers.", func(xs []float64) float64 { return math.Exp(meanOf(xs, math.Log)) }),
		summary("harmonic_mean", "Calculate the harmonic mean of positive numbers, such as rates.", func(xs []float64) float64 {
			return 1 / meanOf(xs, func(x float64) float64 { return 1 / positive(x) })
		}),
		summary("root_mean_square", "Calculate the root mean square (RMS) of a list of numbers.", func(xs []float64) float64 { return math.Sqrt(dot(xs, xs) / float64(len(xs))) }),
		fallible("percentile", "Find a percentile of a list of numbers, interpolating between values.", func(in percentileArgs) (string, error) {
			if len(in.Numbers) == 0 || in.Percent < 0 || in.Percent > 100 {
				return "", catalog.Errorf("give at least one number, and a percent from 0 to 100")
			}
			return number(percentile(in.Numbers, in.Percent))
		}),
		total("sort_numbers", "Sort a list of numbers from smallest to largest.", func(in numbersArgs) []float64 {
			slices.Sort(in.Numbers)
			return in.Numbers
		}),
		paired("dot_product", "Calculate the dot product of two vectors.", dot),
		paired("weighted_mean", "Calculate the weighted average of values x with weights y.", func(x, y []float64) float64 { return dot(x, y) / sum(y) }),
		paired("covariance", "Calculate the sample covariance of two series.", covariance),
		paired("correlation", "Calculate the Pearson correlation coefficient of two series.", func(x, y []float64) float64 { return covariance(x, y) / deviation(x) / deviation(y) }),
		formula("z_score", "Find how many standard deviations a value lies from the mean.", "value mean standard_deviation", func(x, m, s float64) float64 { return (x - m) / positive(s) }),
		formula("normal_cdf", "Find the probability that a standard normal variable is below z.", "z", func(z float64) float64 { return math.Erfc(-z/math.Sqrt2) / 2 }),
	}
}

// summary makes a tool from a function of a list that is not empty.
func summary(name, description string, fn func([]float64) float64) catalog.Tool {
	return fallible(name, description, func(in numbersArgs) (string, error) {
		if len(in.Numbers) == 0 {
			return "", catalog.Errorf("give at least one number")
		}
		return number(fn(in.Numbers))
	})
}

// paired makes a tool from a function of two lists of the same length.
func paired(name, description string, fn func(x, y []float64) float64) catalog.Tool {
	return fallible(name, description, func(in seriesArgs) (string, error) {
		if len(in.X) == 0 || len(in.X) != len(in.Y) {
			return "", catalog.Errorf("x and y must have the same length, at least 1")
		}
		return number(fn(in.X, in.Y))
	})
}

func sum(xs []float64) (s float64) {
	for _, x := range xs {
		s += x
	}
	return s
}

func product(xs []float64) float64 {
	p := 1.0
	for _, x := range xs {
		p *= x
	}
	return p
}

func dot(x, y []float64) (s float64) {
	for i := range x {
		s += x[i] * y[i]
	}
	return s
}

func mean(xs []float64) float64 { return sum(xs) / float64(len(xs)) }

func meanOf(xs []float64, fn func(float64) float64) float64 { return mean(mapped(xs, fn)) }

func mapped[A, B any](xs []A, fn func(A) B) []B {
	out := make([]B, len(xs))
	for i, x := range xs {
		out[i] = fn(x)
	}
	return out
}

func centered(xs []float64) []float64 {
	m := mean(xs)
	return mapped(xs, func(x float64) float64 { return x - m })
}

func covariance(x, y []float64) float64 { return dot(centered(x), centered(y)) / float64(len(x)-1) }

func deviation(xs []float64) float64 { return math.Sqrt(covariance(xs, xs)) }

func percentile(xs []float64, percent float64) float64 {
	sorted := slices.Sorted(slices.Values(xs))
	rank := percent / 100 * float64(len(xs)-1)
	below, above := sorted[int(rank)], sorted[int(math.Ceil(rank))]
	return below + (above-below)*(rank-math.Floor(rank))
}

func mode(xs []float64) float64 {
	counts, best := map[float64]int{}, xs[0]
	for _, x := range slices.Sorted(slices.Values(xs)) {
		if counts[x]++; counts[x] > counts[best] {
			best = x
		}
	}
	return best
}
