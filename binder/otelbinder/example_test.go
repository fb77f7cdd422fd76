package otelbinder_test

import (
	"context"
	"fmt"

	"go.opentelemetry.io/otel"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/binder/otelbinder"
)

func ExampleNew() {
	spans := tracetest.NewSpanRecorder()
	otel.SetTracerProvider(sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans)))
	loop := binder.Loop{Model: bindertest.NewModel(bindertest.Replies(bindertest.Say("Hello.")))}

	loop.Trace = otelbinder.New(nil)

	if _, err := loop.Run(context.Background(), new(binder.Conversation), "Hi"); err != nil {
		fmt.Println(err)
	}
	for _, span := range spans.Ended() {
		fmt.Println(span.Name())
	}
	// Output:
	// chat script
	// invoke_agent
}
