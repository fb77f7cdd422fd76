// Package otelbinder reports runs, requests, searches and calls to OpenTelemetry, as spans and metrics in its
// conventions for generative AI. It records nothing that a user, model or tool wrote, unless [Options].Text is set.
//
// Start with [New], and give the result to a [binder.Loop], the transport or the MCP server as its Trace.
//
// # Spans
//
//   - "invoke_agent" is one run, with the provider, the model, the tokens and toolcrib.steps.
//   - "chat MODEL" is one request with its retries, with the provider, the model, the response's ID, the finish reason,
//     and the tokens read, written and cached. An OpenAI-compatible server that we do not know has no provider name.
//   - "execute_tool NAME" is one call, with its name, ID and description, toolcrib.tool.id and toolcrib.outcome.
//   - "retrieval tools" is one search or preload, with toolcrib.search.bound, .preload and .degraded.
//
// Tool changes, cache breaks and recoveries are events on the span that is under way. A failed span has error.type, which
// is one of a few fixed words. A refused call and a pause for approval are not failures.
//
// An app's own loop and the MCP server send no requests, so they have spans only for calls and searches. On the server,
// a call that waits for approval still has one span, under the real tool's name.
//
// The transport has spans for requests and searches. It reads the tokens as the app reads the reply, so there are none if
// the app undoes the reply's compression itself.
//
// Anthropic's SDK makes spans of its own. Package anthropicwire turns them off for a request that has one of ours, so that
// its tokens count once. With the transport, give the SDK option.WithoutOpenTelemetry yourself.
//
// # Metrics
//
//   - gen_ai.invoke_agent.duration and gen_ai.execute_tool.duration are the seconds of each run and each call.
//   - gen_ai.client.operation.duration is the seconds of each request or search.
//   - gen_ai.client.token.usage is each request's input and output tokens.
//   - toolcrib.cache.read counts the input tokens that the provider read from its prompt cache.
//   - toolcrib.cache.breaks counts the requests that could not reuse the cache, by reason.
//   - toolcrib.search.tools is the number of tools that each search bound.
package otelbinder

import (
	"context"
	"fmt"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/requesttools"
)

const scope = "github.com/toolcrib/toolcrib/binder/otelbinder"

// Options configure [New]. Nil and the zero value mean the defaults.
type Options struct {
	// TracerProvider and MeterProvider default to OpenTelemetry's global ones.
	TracerProvider trace.TracerProvider
	MeterProvider  metric.MeterProvider
	// Text also records operations, arguments, results and the words of errors, which may be private.
	Text bool
}

// New returns a [binder.Loop].Trace, which is safe for concurrent use.
func New(opts *Options) func(ctx context.Context, start binder.Event) (_ context.Context, end func(binder.Event)) {
	var o Options
	if opts != nil {
		o = *opts
	}
	if o.TracerProvider == nil {
		o.TracerProvider = otel.GetTracerProvider()
	}
	if o.MeterProvider == nil {
		o.MeterProvider = otel.GetMeterProvider()
	}
	r := &reporter{tracer: o.TracerProvider.Tracer(scope), metrics: newMetrics(o.MeterProvider.Meter(scope)), withText: o.Text}
	return r.trace
}

type reporter struct {
	tracer   trace.Tracer
	metrics  metrics
	withText bool
}

func (r *reporter) trace(ctx context.Context, start binder.Event) (context.Context, func(binder.Event)) {
	switch e := start.(type) {
	case binder.RunStartEvent:
		return r.startRun(ctx, e)
	case binder.RequestStartEvent:
		return r.startRequest(ctx, e)
	case binder.CallStartEvent:
		return r.startCall(ctx, e)
	case requesttools.SearchEvent:
		r.search(ctx, e)
	case binder.UsageEvent: // The request's span has the usage.
	case binder.CacheBreakEvent:
		r.metrics.cacheBreaks.Add(ctx, 1, metric.WithAttributes(keyBreakReason.String(string(e.Reason))))
		r.annotate(ctx, e)
	default:
		r.annotate(ctx, e)
	}
	return ctx, func(binder.Event) {}
}

// annotate adds an event that has no span of its own to the span under way. The event says which of its
// details are private.
func (r *reporter) annotate(ctx context.Context, event binder.Event) {
	span := trace.SpanFromContext(ctx)
	if !span.IsRecording() {
		return
	}
	_, name, details := event.Log(r.withText)
	var attrs []attribute.KeyValue
	for _, detail := range details {
		key := attribute.Key(ownPrefix + detail.Key)
		switch value := detail.Value.Resolve().Any().(type) {
		case bool:
			attrs = append(attrs, key.Bool(value))
		case int64:
			attrs = append(attrs, key.Int64(value))
		case []string:
			attrs = append(attrs, key.StringSlice(value))
		default:
			attrs = append(attrs, key.String(fmt.Sprint(value)))
		}
	}
	span.AddEvent(name, trace.WithAttributes(attrs...))
}
