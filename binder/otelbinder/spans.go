package otelbinder

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/internal/protocol/exchange"
	"github.com/toolcrib/toolcrib/requesttools"
)

// An operation is a span, and the attributes that its metrics share with it. Those have few distinct values.
type operation struct {
	*reporter
	span   trace.Span
	shared []attribute.KeyValue
}

// start opens a span, which the conventions name by its operation and then its subject.
func (r *reporter) start(ctx context.Context, name, subject string, shared []attribute.KeyValue, opts ...trace.SpanStartOption) (context.Context, *operation) {
	shared = append(shared, keyOperation.String(name))
	ctx, span := r.tracer.Start(ctx, strings.TrimSpace(name+" "+subject), append(opts, trace.WithAttributes(shared...))...)
	return ctx, &operation{r, span, shared}
}

func (o *operation) share(attr attribute.KeyValue) {
	o.shared = append(o.shared, attr)
	o.span.SetAttributes(attr)
}

// setPrivate records text that a user, model or tool wrote, if the app has asked for it.
func (o *operation) setPrivate(key attribute.Key, text string) {
	if o.withText {
		o.span.SetAttributes(key.String(text))
	}
}

// fail marks the operation as failed. An error's words may quote a user, so by default only its kind is kept.
func (o *operation) fail(kind string, err error) {
	o.share(keyErrorType.String(kind))
	if o.withText && err != nil {
		kind = err.Error()
	}
	o.span.SetStatus(codes.Error, kind)
}

func (o *operation) end(ctx context.Context, durations metric.Float64Histogram, took time.Duration) {
	durations.Record(ctx, took.Seconds(), metric.WithAttributes(o.shared...))
	o.span.End()
}

func (r *reporter) startRun(ctx context.Context, start binder.RunStartEvent) (context.Context, func(binder.Event)) {
	ctx, run := r.start(ctx, operationRun, "", wireAttributes(start.Wire))
	return ctx, func(event binder.Event) {
		e, _ := event.(binder.RunEndEvent)
		run.span.SetAttributes(append(usageAttributes(e.Reply.Usage), keySteps.Int(e.Reply.Steps))...)
		if e.Err != nil && !errors.Is(e.Err, binder.ErrPaused) { // A pause for approval is no failure.
			run.fail(errorKind(e.Err), e.Err)
		}
		run.end(ctx, r.metrics.runDuration, e.Duration)
	}
}

func (r *reporter) startRequest(ctx context.Context, start binder.RequestStartEvent) (context.Context, func(binder.Event)) {
	ctx, request := r.start(ctx, operationRequest, start.Wire.Model, wireAttributes(start.Wire), trace.WithSpanKind(trace.SpanKindClient))
	return exchange.WithSpan(ctx), func(event binder.Event) {
		e, _ := event.(binder.RequestEndEvent)
		if e.ResponseModel != "" {
			request.share(keyResponseModel.String(e.ResponseModel))
		}
		if e.ResponseID != "" {
			request.span.SetAttributes(keyResponseID.String(e.ResponseID))
		}
		if e.Finish != "" {
			request.span.SetAttributes(keyFinishReasons.StringSlice([]string{e.Finish}))
		}
		if e.Usage != (binder.Usage{}) {
			request.countTokens(ctx, e.Usage)
		}
		if e.Err != nil {
			request.fail(errorKind(e.Err), e.Err)
		}
		request.end(ctx, r.metrics.clientDuration, e.Duration)
	}
}

func (o *operation) countTokens(ctx context.Context, usage binder.Usage) {
	o.span.SetAttributes(usageAttributes(usage)...)
	shared := metric.WithAttributes(o.shared...)
	o.metrics.tokens.Record(ctx, int64(usage.Input), shared, metric.WithAttributes(keyTokenType.String("input")))
	o.metrics.tokens.Record(ctx, int64(usage.Output), shared, metric.WithAttributes(keyTokenType.String("output")))
	o.metrics.cached.Add(ctx, int64(usage.CacheRead), shared)
}

func (r *reporter) startCall(ctx context.Context, start binder.CallStartEvent) (context.Context, func(binder.Event)) {
	ctx, call := r.start(ctx, operationCall, "", nil, trace.WithAttributes(keyToolType.String("function"), keyCallID.String(start.Call.ID)))
	if start.Tool != nil {
		call.span.SetAttributes(keyToolDescription.String(start.Tool.Definition().Description))
	}
	call.setPrivate(keyCallArguments, start.Call.Arguments)
	return ctx, func(event binder.Event) {
		e, _ := event.(binder.CallEvent)
		if e.ToolID == "" { // No tool has this name, so it is whatever the model wrote.
			call.setPrivate(keyToolName, start.Call.Name)
		} else {
			call.span.SetName(operationCall + " " + start.Call.Name)
			call.span.SetAttributes(keyToolID.String(e.ToolID))
			call.share(keyToolName.String(start.Call.Name))
		}
		call.share(keyOutcome.String(string(e.Outcome)))
		call.setPrivate(keyCallResult, e.Result.Text())
		if slices.Contains([]binder.Outcome{binder.OutcomeFailed, binder.OutcomeRejected, binder.OutcomeUnknown}, e.Outcome) {
			call.fail(string(e.Outcome), e.Err)
		}
		call.end(ctx, r.metrics.callDuration, e.Duration)
	}
}

// search records a search that has just ended.
func (r *reporter) search(ctx context.Context, e requesttools.SearchEvent) {
	shared := []attribute.KeyValue{keyPreload.Bool(e.Preload), keyDegraded.Bool(e.Degraded != nil)}
	ctx, search := r.start(ctx, operationSearch, "tools", shared, trace.WithTimestamp(time.Now().Add(-e.Duration)))
	bound := e.Bound()
	search.span.SetAttributes(keyBound.StringSlice(bound))
	search.setPrivate(keyQueryText, e.Operation)
	r.metrics.bound.Record(ctx, int64(len(bound)), metric.WithAttributes(search.shared...))
	search.end(ctx, r.metrics.clientDuration, e.Duration)
}

func wireAttributes(wire binder.Wire) []attribute.KeyValue {
	attrs := []attribute.KeyValue{keyRequestModel.String(wire.Model), keyMode.String(string(wire.Mode))}
	if wire.Provider != "" {
		attrs = append(attrs, keyProvider.String(wire.Provider))
	}
	return attrs
}

func usageAttributes(u binder.Usage) []attribute.KeyValue {
	return []attribute.KeyValue{keyInputTokens.Int(u.Input), keyOutputTokens.Int(u.Output), keyCacheRead.Int(u.CacheRead), keyCacheWrite.Int(u.CacheWrite)}
}

// errorKind names an error in one of a few fixed ways.
func errorKind(err error) string {
	known := []error{context.Canceled, context.DeadlineExceeded, binder.ErrContextFull, binder.ErrStepLimit, requesttools.ErrSearchLimit}
	for _, kind := range known {
		if errors.Is(err, kind) {
			return kind.Error()
		}
	}
	if e, ok := errors.AsType[*binder.ModelError](err); ok {
		return string(e.Fault)
	}
	return "_OTHER"
}
