package mcpserve_test

import (
	"fmt"
	"strings"
	"testing"

	"go.opentelemetry.io/otel/attribute"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/otelbinder"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/requesttools/mcpserve"
)

func TestEachSearchAndCallHasOneSpanWithoutPrivateText(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		recorder := tracetest.NewSpanRecorder()
		trace := otelbinder.New(&otelbinder.Options{TracerProvider: sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(recorder))})
		server := serve(newShop(), binder.Policy{}, &mcpserve.Options{Trace: trace})
		client := w.connect(t, server, answering("accept", nil))
		call(t, client, "request_tools", `{"operation":"refund a secret order"}`)
		call(t, client, "call_tool", `{"name":"refund","arguments":{"order":"secret"}}`)
		call(t, client, "call_read_tool", `{"name":"echo","arguments":{"text":"secret"}}`)
		call(t, client, "call_tool", `{"name":"secret","arguments":{}}`)
		call(t, w.connect(t, server, answering("decline", nil)), "call_tool", refundOne)
		call(t, w.connect(t, server, nil), "call_tool", refundOne)

		var got []string
		spans := recorder.Ended()
		for _, span := range spans {
			attributes := attribute.NewSet(span.Attributes()...)
			outcome, _ := attributes.Value("toolcrib.outcome")
			got = append(got, span.Name()+": "+outcome.AsString())
			if all := fmt.Sprint(attributes.Encoded(attribute.DefaultEncoder()), span.Events(), span.Status()); strings.Contains(all, "secret") {
				t.Errorf("%s holds private text: %s", span.Name(), all)
			}
		}
		testkit.Equal(t, got, []string{
			"retrieval tools: ", "execute_tool request_tools: succeeded", "execute_tool refund: succeeded", "execute_tool echo: succeeded",
			"execute_tool: rejected", "execute_tool refund: refused", "execute_tool refund: refused",
		}, "spans")
		testkit.Equal(t, len(recorder.Started()), len(spans), "spans started")
		testkit.Equal(t, spans[0].Parent().SpanID(), spans[1].SpanContext().SpanID(), "the search's parent")
	})
}
