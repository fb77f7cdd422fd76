package binder

import (
	"context"
	"log/slog"
	"sync"

	"github.com/toolcrib/toolcrib/binder/internal/execute"
	"github.com/toolcrib/toolcrib/binder/internal/transcript"
	"github.com/toolcrib/toolcrib/catalog"
)

// An eventSink passes the events of one run to the loop's listeners. It is an [execute.Observer].
type eventSink struct {
	onEvent func(ctx context.Context, event Event)
	onTrace func(ctx context.Context, start Event) (context.Context, func(Event))

	emitting sync.Mutex
}

func (l *Loop) eventSink() *eventSink { return &eventSink{onEvent: l.OnEvent, onTrace: l.Trace} }

func discardEvents() *eventSink { return &eventSink{onEvent: func(context.Context, Event) {}} }

type sinkKey struct{}

// begin returns the context of a run, in which [Emit] finds s. The run is its own even if a handler has started it.
func (s *eventSink) begin(ctx context.Context) context.Context {
	return context.WithValue(execute.Outside(ctx), sinkKey{}, s)
}

// Emit sends an event to the run that ctx belongs to. Outside a run, or after
// a handler's call has ended, it does nothing. [Loop.OnEvent] must not call it.
func Emit(ctx context.Context, event Event) {
	if s, ok := ctx.Value(sinkKey{}).(*eventSink); ok && !execute.CallIsOver(ctx) {
		s.emit(ctx, event)
	}
}

// emit passes an event to [Loop.OnEvent]. With no listener, it logs what
// nobody would otherwise learn of.
func (s *eventSink) emit(ctx context.Context, event Event) {
	s.traceInstant(ctx, event)
	if s.onEvent != nil {
		s.emitting.Lock()
		defer s.emitting.Unlock()
		s.onEvent(ctx, event)
		return
	}
	switch e := event.(type) {
	case CallEvent:
		if e.hasHiddenError() {
			LogEvents(slog.Default(), nil)(ctx, event)
		}
	case RecoveryEvent, DiscardEvent:
		LogEvents(slog.Default(), nil)(ctx, event)
	}
}

// trace passes the start of some work to [Loop.Trace], if that is set.
func (s *eventSink) trace(ctx context.Context, start Event) (_ context.Context, end func(Event)) {
	if s.onTrace != nil {
		ctx, end = s.onTrace(ctx, start)
	}
	if end == nil {
		end = func(Event) {}
	}
	return ctx, end
}

// traceInstant passes an event that neither starts nor ends anything to [Loop.Trace], as work that is already over.
func (s *eventSink) traceInstant(ctx context.Context, event Event) {
	switch event.(type) {
	case RunStartEvent, RunEndEvent, RequestStartEvent, RequestEndEvent, CallStartEvent, CallEvent:
	default:
		_, end := s.trace(ctx, event)
		end(event)
	}
}

// traceAndEmit is trace that also emits the events of the start and the end.
func (s *eventSink) traceAndEmit(ctx context.Context, start Event) (_ context.Context, end func(Event)) {
	ctx, endTrace := s.trace(ctx, start)
	s.emit(ctx, start)
	return ctx, func(event Event) {
		s.emit(ctx, event)
		endTrace(event)
	}
}

// announce reports a request that is about to be sent: its changes, and why it costs the cache, if it does.
func (s *eventSink) announce(ctx context.Context, changes []Change, cacheBreak BreakReason) {
	for _, c := range changes {
		s.emit(ctx, ChangeEvent{c})
	}
	if cacheBreak != "" {
		s.emit(ctx, CacheBreakEvent{cacheBreak})
	}
}

func (s *eventSink) CallStarting(ctx context.Context, call Call, tool *catalog.Entry) {
	s.emit(ctx, CallStartEvent{Call: call, Tool: tool})
}

func (s *eventSink) TraceCall(ctx context.Context, call Call, tool *catalog.Entry) (context.Context, func(execute.Ending)) {
	ctx, end := s.trace(ctx, CallStartEvent{Call: call, Tool: tool})
	return ctx, func(e execute.Ending) { end(callEvent(e)) }
}

func (s *eventSink) CallEnded(ctx context.Context, e execute.Ending) { s.emit(ctx, callEvent(e)) }

func callEvent(e execute.Ending) CallEvent {
	result := e.Call.Result
	result.Parts = transcript.CloneParts(result.Parts) // A listener must not be able to change the history.
	return CallEvent{Call: e.Call.Call, ToolID: e.Call.Tool, Outcome: Outcome(e.Outcome), Result: result, Err: e.Err, Duration: e.Duration}
}
