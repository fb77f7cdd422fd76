package otelbinder_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/otel/attribute"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/binder/otelbinder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/requesttools"
)

// A recording is what OpenTelemetry's SDK received from one run.
type recording struct {
	spans       tracetest.SpanStubs
	metrics     map[string]metricdata.Aggregation
	reply       binder.Reply
	handlerSpan trace.SpanID
}

// record runs a conversation in which every text from the user, the model and the tool has the word "private".
func record(t *testing.T, withText bool, last bindertest.Reply) (r recording) {
	t.Helper()
	type order struct {
		ID string `json:"id"`
	}
	refund := catalog.Func("refund", "Refund an order.", func(ctx context.Context, in order) (string, error) {
		r.handlerSpan = trace.SpanContextFromContext(ctx).SpanID()
		if in.ID == "private-lost" {
			return "", errors.New("no order " + in.ID)
		}
		return "refunded " + in.ID, nil
	})
	cat, err := catalog.NewBuilder().Add("shop", refund).Build()
	if err != nil {
		t.Fatal(err)
	}
	exporter, reader := tracetest.NewInMemoryExporter(), sdkmetric.NewManualReader()
	loop := binder.Loop{
		Model: bindertest.NewModel(bindertest.Replies(
			bindertest.Use("request_tools", `{"operation":"refund a private order"}`),
			bindertest.Use("private_guess", `{}`),
			bindertest.Use("refund", `{"id":"private-lost"}`),
			bindertest.Use("refund", `{"id":"private-7"}`),
			last,
		)),
		Tools:   requesttools.New(cat, nil),
		OnEvent: func(context.Context, binder.Event) {},
		Trace: otelbinder.New(&otelbinder.Options{
			TracerProvider: sdktrace.NewTracerProvider(sdktrace.WithSyncer(exporter)),
			MeterProvider:  sdkmetric.NewMeterProvider(sdkmetric.WithReader(reader)),
			Text:           withText,
		}),
	}
	if r.reply, err = loop.Run(t.Context(), new(binder.Conversation), "a private wish"); (err != nil) != (last.Fault != "") {
		t.Fatalf("the run ended with %v", err)
	}
	var collected metricdata.ResourceMetrics
	if err := reader.Collect(t.Context(), &collected); err != nil {
		t.Fatal(err)
	}
	r.spans, r.metrics = exporter.GetSpans(), map[string]metricdata.Aggregation{}
	for _, m := range collected.ScopeMetrics[0].Metrics {
		r.metrics[m.Name] = m.Data
	}
	return r
}

func attributeOf(span tracetest.SpanStub, key attribute.Key) attribute.Value {
	set := attribute.NewSet(span.Attributes...)
	value, _ := set.Value(key)
	return value
}

// text returns all that was recorded, to be searched for words.
func (r recording) text() string {
	var b strings.Builder
	for _, span := range r.spans {
		attrs := span.Attributes
		for _, e := range span.Events {
			attrs = append(attrs, e.Attributes...)
		}
		fmt.Fprintln(&b, span.Name, span.Status.Description)
		for _, a := range attrs {
			fmt.Fprintln(&b, a.Key, a.Value.AsInterface())
		}
	}
	return fmt.Sprintf("%s%+v", &b, r.metrics)
}

var rejection = bindertest.Reply{Fault: bindertest.FaultRejected, Text: "cannot take private words"}

func TestSpansNestUnderTheRunAndSayWhatFailed(t *testing.T) {
	r := record(t, false, rejection)
	names := map[trace.SpanID]string{}
	for _, span := range r.spans {
		names[span.SpanContext.SpanID()] = span.Name
	}
	var got []string
	for _, span := range r.spans {
		if span.Name != "chat script" || span.Status.Description != "" {
			got = append(got, fmt.Sprintf("%s > %s: %s", names[span.Parent.SpanID()], span.Name, attributeOf(span, "error.type").AsString()))
		}
	}
	want := []string{
		"execute_tool request_tools > retrieval tools: ",
		"invoke_agent > execute_tool request_tools: ",
		"invoke_agent > execute_tool: rejected",
		"invoke_agent > execute_tool refund: failed",
		"invoke_agent > execute_tool refund: ",
		"invoke_agent > chat script: request rejected",
		" > invoke_agent: request rejected",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the spans (-want +got):\n%s", diff)
	}
	if got := names[r.handlerSpan]; got != "execute_tool refund" {
		t.Errorf("the handler ran in the span %q", got)
	}
	for _, want := range []string{"toolcrib.search.bound [shop/refund]", "toolcrib.kind add\ntoolcrib.tool shop/refund"} {
		if !strings.Contains(r.text(), want) {
			t.Errorf("%q is missing from:\n%s", want, r.text())
		}
	}
}

func TestTokensAndDurationsAreCounted(t *testing.T) {
	r := record(t, false, bindertest.Say("Done."))
	tokens := map[string]int64{}
	for _, point := range r.metrics["gen_ai.client.token.usage"].(metricdata.Histogram[int64]).DataPoints {
		kind, _ := point.Attributes.Value("gen_ai.token.type")
		tokens[kind.AsString()] += point.Sum
	}
	usage := r.reply.Usage
	if diff := cmp.Diff(map[string]int64{"input": int64(usage.Input), "output": int64(usage.Output)}, tokens); diff != "" {
		t.Errorf("the tokens (-want +got):\n%s", diff)
	}
	if got := attributeOf(r.spans[len(r.spans)-1], "gen_ai.usage.input_tokens").AsInt64(); got != int64(usage.Input) || got == 0 {
		t.Errorf("the run's span has %d input tokens, want %d", got, usage.Input)
	}
	counts := map[string]uint64{}
	for name, data := range r.metrics {
		if durations, ok := data.(metricdata.Histogram[float64]); ok {
			for _, point := range durations.DataPoints {
				operation, _ := point.Attributes.Value("gen_ai.operation.name")
				counts[operation.AsString()+" in "+name] += point.Count
			}
		}
	}
	testkit.Equal(t, counts, map[string]uint64{
		"invoke_agent in gen_ai.invoke_agent.duration": 1, "execute_tool in gen_ai.execute_tool.duration": 4,
		"chat in gen_ai.client.operation.duration": 5, "retrieval in gen_ai.client.operation.duration": 1,
	})
}

func TestTextIsRecordedOnlyWhenAskedFor(t *testing.T) {
	if text := record(t, false, rejection).text(); strings.Contains(text, "private") {
		t.Errorf("private text was recorded by default:\n%s", text)
	}
	text := record(t, true, rejection).text()
	for _, want := range []string{"refund a private order", "private_guess", `{"id":"private-7"}`, "refunded private-7", "no order private-lost", "private words"} {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}
