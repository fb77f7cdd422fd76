package otelbinder

import (
	"errors"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/metric"
)

type metrics struct {
	clientDuration, runDuration, callDuration metric.Float64Histogram

	tokens      metric.Int64Histogram
	cached      metric.Int64Counter
	bound       metric.Int64Histogram
	cacheBreaks metric.Int64Counter
}

// newMetrics reports a failure to OpenTelemetry's error handler. The instruments can be used all the same.
func newMetrics(meter metric.Meter) (m metrics) {
	var errs [7]error
	seconds := func(name, description string, first float64, buckets int) (metric.Float64Histogram, error) {
		return meter.Float64Histogram(name, metric.WithDescription(description),
			metric.WithUnit("s"), metric.WithExplicitBucketBoundaries(powers(first, 2, buckets)...))
	}
	m.clientDuration, errs[0] = seconds("gen_ai.client.operation.duration", "How long a request or search took.", 0.01, 14)
	m.runDuration, errs[1] = seconds("gen_ai.invoke_agent.duration", "How long a run took.", 0.1, 13)
	m.callDuration, errs[2] = seconds("gen_ai.execute_tool.duration", "How long a call took.", 0.01, 14)
	m.tokens, errs[3] = meter.Int64Histogram("gen_ai.client.token.usage",
		metric.WithDescription("The input and output tokens of a request."),
		metric.WithUnit("{token}"), metric.WithExplicitBucketBoundaries(powers(1, 4, 14)...))
	m.cached, errs[4] = meter.Int64Counter(ownPrefix+"cache.read",
		metric.WithDescription("Input tokens that the provider read from its prompt cache."), metric.WithUnit("{token}"))
	m.bound, errs[5] = meter.Int64Histogram(ownPrefix+"search.tools",
		metric.WithDescription("How many tools a search bound."),
		metric.WithUnit("{tool}"), metric.WithExplicitBucketBoundaries(0, 1, 2, 3, 5, 10))
	m.cacheBreaks, errs[6] = meter.Int64Counter(ownPrefix+"cache.breaks",
		metric.WithDescription("Requests that could not reuse the prompt cache."), metric.WithUnit("{request}"))
	if err := errors.Join(errs[:]...); err != nil {
		otel.Handle(err)
	}
	return m
}

// powers returns n bucket boundaries as the conventions advise them, each a multiple of the one before.
func powers(first, factor float64, n int) []float64 {
	boundaries := make([]float64, n)
	for i := range boundaries {
		boundaries[i] = first
		first *= factor
	}
	return boundaries
}
