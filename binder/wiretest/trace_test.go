package wiretest_test

import (
	"slices"
	"testing"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/binder/otelbinder"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

// The test is not parallel, because Anthropic's SDK reports to the global provider.
func TestAnAnthropicRequestHasOneSpan(t *testing.T) {
	exporter := tracetest.NewInMemoryExporter()
	otel.SetTracerProvider(sdktrace.NewTracerProvider(sdktrace.WithSyncer(exporter)))
	defer otel.SetTracerProvider(noop.NewTracerProvider())
	for _, traced := range []bool{false, true} {
		exporter.Reset()
		a := newAgent(t, claude)
		if traced {
			a.loop.Trace = otelbinder.New(nil)
		}
		a.send(message(), bindertest.Say("Hello."))
		requests := 0
		for _, span := range exporter.GetSpans() {
			if slices.Contains(span.Attributes, attribute.String("gen_ai.operation.name", "chat")) {
				requests++
			}
		}
		testkit.Equal(t, requests, 1, "spans of the request")
	}
}
