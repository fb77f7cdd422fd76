package binder

// These events mark where a run, a request and a call start and end.

import (
	"log/slog"
	"time"

	"github.com/toolcrib/toolcrib/catalog"
)

// A RunStartEvent reports that [Loop.Run] or [Loop.Send] has begun.
type RunStartEvent struct{ Wire Wire }

// Log implements [Event].
func (e RunStartEvent) Log(bool) (slog.Level, string, []slog.Attr) {
	return slog.LevelDebug, "run start", wireAttrs(e.Wire)
}

// A RunEndEvent is the last event of a run. It has what the run returns.
type RunEndEvent struct {
	Reply    Reply
	Err      error
	Duration time.Duration
}

// Log implements [Event].
func (e RunEndEvent) Log(withText bool) (slog.Level, string, []slog.Attr) {
	attrs := []slog.Attr{slog.Int("steps", e.Reply.Steps), slog.Duration("duration", e.Duration)}
	return slog.LevelDebug, "run end", append(attrs, errorAttrs(e.Err, withText)...)
}

// A RequestStartEvent reports that a request is being sent to the model.
type RequestStartEvent struct{ Wire Wire }

// Log implements [Event].
func (e RequestStartEvent) Log(bool) (slog.Level, string, []slog.Attr) {
	return slog.LevelDebug, "request start", wireAttrs(e.Wire)
}

// A RequestEndEvent reports that a request has been answered or has failed.
type RequestEndEvent struct {
	Wire Wire
	// ResponseID, ResponseModel and Finish come from the [Response], and may be empty.
	ResponseID, ResponseModel, Finish string
	Usage                             Usage
	Err                               error
	// Duration includes the wire's own retries.
	Duration time.Duration
}

// Log implements [Event].
func (e RequestEndEvent) Log(withText bool) (slog.Level, string, []slog.Attr) {
	attrs := append(wireAttrs(e.Wire), slog.String("finish", e.Finish), slog.Duration("duration", e.Duration))
	return slog.LevelDebug, "request end", append(attrs, errorAttrs(e.Err, withText)...)
}

// A CallStartEvent reports that a call is being handed to the middleware and
// its handler. [Loop.Trace] also gets one for a call that ends without running,
// so that every [CallEvent] has a start.
type CallStartEvent struct {
	// Call has the real tool's wire name and arguments, in every mode.
	Call Call
	// Tool is nil if the call ends without running.
	Tool *catalog.Entry
}

// Log implements [Event].
func (e CallStartEvent) Log(bool) (slog.Level, string, []slog.Attr) {
	attrs := []slog.Attr{slog.String("call", e.Call.ID)}
	if e.Tool != nil {
		attrs = append(attrs, slog.String("tool", e.Tool.ID()))
	}
	return slog.LevelDebug, "tool call start", attrs
}

func wireAttrs(w Wire) []slog.Attr {
	return []slog.Attr{slog.String("api", w.API), slog.String("model", w.Model), slog.String("mode", string(w.Mode))}
}

// errorAttrs gives an error's words only with withText, because a provider may quote the request in them.
func errorAttrs(err error, withText bool) []slog.Attr {
	attrs := []slog.Attr{slog.Bool("failed", err != nil)}
	if err != nil && withText {
		attrs = append(attrs, slog.String("error", err.Error()))
	}
	return attrs
}
