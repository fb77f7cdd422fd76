package otelbinder

import (
	"errors"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/metric"
)

type metrics struct {
	duration    metric.Float64Histogram
	tokens      metric.Int64Histogram
	cached      metric.Int64Counter
	bound       metric.Int64Histogram
	cacheBreaks metric.Int64Counter
}

// newMetrics reports a failure to OpenTelemetry's error handler. The instruments can be used all the same.
func newMetrics(meter metric.Meter) (m metrics) {
	var errs [5]error
	m.duration, errs[0] = meter.Float64Histogram("gen_ai.client.operation.duration",
		metric.WithDescription("How long a run, request, search or call took."),
		metric.WithUnit("s"), metric.WithExplicitBucketBoundaries(powers(0.01, 2)...))
	m.tokens, errs[1] = meter.Int64Histogram("gen_ai.client.token.usage",
		metric.WithDescription("The input and output tokens of a request."),
		metric.WithUnit("{token}"), metric.WithExplicitBucketBoundaries(powers(1, 4)...))
	m.cached, errs[2] = meter.Int64Counter(ownPrefix+"cache.read",
		metric.WithDescription("Input tokens that the provider read from its prompt cache."), metric.WithUnit("{token}"))
	m.bound, errs[3] = meter.Int64Histogram(ownPrefix+"search.tools",
		metric.WithDescription("How many tools a search bound."),
		metric.WithUnit("{tool}"), metric.WithExplicitBucketBoundaries(0, 1, 2, 3, 5, 10))
	m.cacheBreaks, errs[4] = meter.Int64Counter(ownPrefix+"cache.breaks",
		metric.WithDescription("Requests that could not reuse the prompt cache."), metric.WithUnit("{request}"))
	if err := errors.Join(errs[:]...); err != nil {
		otel.Handle(err)
	}
	return m
}

// powers returns the 14 bucket boundaries that the conventions advise, each a multiple of the one before.
func powers(first, factor float64) []float64 {
	boundaries := make([]float64, 14)
	for i := range boundaries {
		boundaries[i] = first
		first *= factor
	}
	return boundaries
}
