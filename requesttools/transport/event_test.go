package transport_test

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"testing"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/binder/otelbinder"
	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/requesttools"
	"github.com/toolcrib/toolcrib/requesttools/transport"
)

func TestEachSearchAndRequestIsReportedOnce(t *testing.T) {
	eachSetup(t, func(t *testing.T, s setup) {
		a := newApp(t, s.dialect, transport.Options{Mode: s.mode}, bindertest.Replies(search("refund an order"), use(refund.name, "{}"), bindertest.Say("OK.")))
		a.ask("Something private.")

		var searches []string
		for _, e := range eventsOf[requesttools.SearchEvent](a.events) {
			searches = append(searches, fmt.Sprint(e.Operation, " ", e.Preload, e.Bound()))
		}
		testkit.Equal(t, searches, []string{"Something private. true []", "refund an order false [shop/refund_order]"}, "searches")
		testkit.Equal(t, len(eventsOf[binder.ChangeEvent](a.events)), 2, "changes")
		testkit.Equal(t, len(eventsOf[binder.CacheBreakEvent](a.events)) > 0, s.mode == binder.ModeAppend, "the cache broke")
		for i, exchange := range a.server.Exchanges() {
			rewrite, end := eventsOf[transport.RewriteEvent](a.events)[i], eventsOf[binder.RequestEndEvent](a.events)[i]
			testkit.Equal(t, rewrite.ToolsBefore, 200, "tools before")
			testkit.Equal(t, rewrite.BytesAfter, len(exchange.Body), "bytes after")
			testkit.Equal(t, eventsOf[binder.UsageEvent](a.events)[i].Usage, exchange.Usage, "usage")
			if end.Err != nil || end.ResponseID == "" {
				t.Errorf("request %d ended with %+v", i, end)
			}
		}

		var log strings.Builder
		write := binder.LogEvents(slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})), nil)
		for _, e := range a.events.all {
			write(t.Context(), e)
		}
		if strings.Contains(log.String(), "private") || strings.Contains(log.String(), "an order") {
			t.Errorf("the log has what a user or model wrote:\n%s", &log)
		}
	})
}

func TestRequestsAndSearchesBecomeSpans(t *testing.T) {
	recorder := tracetest.NewSpanRecorder()
	trace := otelbinder.New(&otelbinder.Options{TracerProvider: sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(recorder))})
	a := newApp(t, chat, transport.Options{Trace: trace, NoPreload: true}, bindertest.Replies(search("refund an order"), bindertest.Say("OK.")))
	a.ask("Hello.")

	spans := recorder.Ended()
	var names []string
	for _, span := range spans {
		names = append(names, span.Name())
	}
	testkit.Equal(t, names, []string{"chat gpt-4.1", "retrieval tools", "execute_tool request_tools", "chat gpt-4.1"}, "spans")
	testkit.Equal(t, spans[2].Parent().SpanID(), spans[3].SpanContext().SpanID(), "the search is part of its request")
}

func TestAStreamIsNeitherHeldBackNorChanged(t *testing.T) {
	events := new(eventLog)
	fromProvider, provider := io.Pipe()
	resp, err := transport.New(&transport.Options{OnEvent: events.add}).Middleware(
		post(t, nowhere+chat.path, chat.request(manyTools(200), nil, `,"stream":true`)),
		func(*http.Request) (*http.Response, error) {
			return &http.Response{StatusCode: http.StatusOK, Body: fromProvider}, nil
		})
	if err != nil {
		t.Fatal(err)
	}
	for _, piece := range []string{
		`data: {"id":"r1","choices":[{"delta":{"content":"H`, `i."},"finish_reason":"stop"}]}` + "\n\n",
		`data: {"choices":[],"usage":{"prompt_tokens":9,"completion_tokens":2}}` + "\n\ndata: [DONE]\n\n",
	} {
		go func() { _, _ = io.WriteString(provider, piece) }()
		got := make([]byte, len(piece))
		testkit.Must(io.ReadFull(resp.Body, got))
		testkit.Equal(t, string(got), piece, "piece")
	}
	testkit.Equal(t, len(eventsOf[binder.RequestEndEvent](events)), 0, "ends before the body is closed")
	testkit.Must(0, errors.Join(resp.Body.Close(), resp.Body.Close()))
	ends := eventsOf[binder.RequestEndEvent](events)
	if len(ends) != 1 || ends[0].Err != nil || ends[0].ResponseID != "r1" || ends[0].Usage != (binder.Usage{Input: 9, Output: 2}) {
		t.Errorf("the ends are %+v", ends)
	}
}

func TestAProvidersFailureReachesTheAppAndEndsTheRequest(t *testing.T) {
	for fault, want := range map[bindertest.Fault]binder.Fault{
		bindertest.FaultRateLimit: binder.FaultUnavailable, bindertest.FaultRejected: binder.FaultRejected,
		bindertest.FaultMalformed: binder.FaultMalformed, bindertest.FaultPause: "",
	} {
		a := newApp(t, anthropic, transport.Options{}, bindertest.Replies(bindertest.Reply{Text: "Well.", Fault: fault}))
		resp, err := a.transport.Client().Do(post(t, a.server.URL+a.path, a.request(a.tools, []string{a.says("Hello.")}, "")))
		if err != nil {
			t.Fatal(err)
		}
		testkit.Must(io.ReadAll(resp.Body))
		testkit.Must(0, resp.Body.Close())
		testkit.Equal(t, resp.StatusCode, a.last().Status, "status")
		testkit.Equal(t, len(a.server.Exchanges()), 1, "requests")
		var got binder.Fault
		if failed, ok := errors.AsType[*binder.ModelError](eventsOf[binder.RequestEndEvent](a.events)[0].Err); ok {
			got = failed.Fault
		}
		testkit.Equal(t, got, want, string(fault))
	}
}
