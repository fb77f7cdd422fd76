package binder

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/toolcrib/toolcrib/catalog"
)

// An Event is something that happened in a run. The binder's are the types of
// this package whose names end in Event. Toolsets and handlers add their own with [Emit].
type Event interface {
	// Log describes the event for [LogEvents]. Unless withText is set, it
	// leaves out whatever a user, model or tool wrote.
	Log(withText bool) (level slog.Level, message string, attrs []slog.Attr)
}

// LogOptions configure [LogEvents].
type LogOptions struct {
	// Text also logs operations, arguments and results, which may be private.
	Text bool
}

// LogEvents returns a [Loop.OnEvent] that writes to logger.
func LogEvents(logger *slog.Logger, opts *LogOptions) func(context.Context, Event) {
	withText := opts != nil && opts.Text
	return func(ctx context.Context, event Event) {
		level, message, attrs := event.Log(withText)
		logger.LogAttrs(ctx, level, message, attrs...)
	}
}

// A ChangeEvent reports a change as it is sent. If that request fails, the
// change is reported again when it is sent again.
type ChangeEvent struct{ Change }

// Log implements [Event].
func (e ChangeEvent) Log(bool) (slog.Level, string, []slog.Attr) {
	return slog.LevelInfo, "tool change", []slog.Attr{slog.String("kind", string(e.Kind)), slog.String("tool", e.ToolID)}
}

// An Outcome is how a call ended.
type Outcome string

// The outcomes.
const (
	// OutcomeSucceeded says that the call returned a result that is not an error.
	OutcomeSucceeded Outcome = "succeeded"
	// OutcomeFailed says that it returned an error or panicked.
	OutcomeFailed Outcome = "failed"
	// OutcomeRejected says that it did not pass the gate, for example because its arguments were invalid.
	OutcomeRejected Outcome = "rejected"
	// OutcomeRefused says that it was not approved, or that middleware denied it.
	OutcomeRefused Outcome = "refused"
	// OutcomeUnknown says that it timed out or was lost while it ran, and may have taken effect.
	OutcomeUnknown Outcome = "unknown"
	// OutcomeAwaiting says that middleware asked for approval, so that the call
	// will start again or be refused. Only [Loop.Trace] is given it.
	OutcomeAwaiting Outcome = "awaiting"
)

// A CallEvent reports the result of a call. Every call gets one.
type CallEvent struct {
	// Call has the real tool's wire name and arguments, in every mode.
	Call Call
	// ToolID is "" if no tool of that name was declared.
	ToolID  string
	Outcome Outcome
	// Result is what the model reads, and Err the failure in full, with the stack of a panic.
	Result   Result
	Err      error
	Duration time.Duration
}

// hasHiddenError reports whether the call has an error that the model was not shown.
func (e CallEvent) hasHiddenError() bool {
	_, forModel := errors.AsType[*catalog.ToolError](e.Err)
	return e.Err != nil && (!forModel || e.Outcome == OutcomeUnknown)
}

// Log implements [Event]. An error that the model was not shown is always logged.
func (e CallEvent) Log(withText bool) (slog.Level, string, []slog.Attr) {
	level := slog.LevelInfo
	attrs := []slog.Attr{slog.String("tool", e.ToolID), slog.String("call", e.Call.ID), slog.String("outcome", string(e.Outcome)), slog.Duration("duration", e.Duration)}
	if e.hasHiddenError() {
		level, attrs = slog.LevelError, append(attrs, slog.String("error", e.Err.Error()))
	}
	if withText {
		attrs = append(attrs, slog.String("name", e.Call.Name), slog.String("arguments", e.Call.Arguments), slog.String("result", e.Result.Text()))
	}
	return level, "tool call", attrs
}

// A UsageEvent reports the tokens of one request.
type UsageEvent struct{ Usage }

// Log implements [Event].
func (e UsageEvent) Log(bool) (slog.Level, string, []slog.Attr) {
	return slog.LevelInfo, "usage", []slog.Attr{
		slog.Int("input", e.Input), slog.Int("cache_read", e.CacheRead), slog.Int("cache_write", e.CacheWrite), slog.Int("output", e.Output),
	}
}

// A CacheBreakEvent reports, once, that a request cannot reuse the prompt cache of the one before.
type CacheBreakEvent struct{ Reason BreakReason }

// Log implements [Event].
func (e CacheBreakEvent) Log(bool) (slog.Level, string, []slog.Attr) {
	return slog.LevelInfo, "cache break", []slog.Attr{slog.String("reason", string(e.Reason))}
}

// A RecoveryEvent reports that a request which the provider had refused was
// answered once something was left out. Later requests to that model leave it
// out too, but the conversation keeps it. A tool gets another chance when it is bound again.
//
// A pinned tool or an image that the error did not point at comes back with the user's next message. A tool that is then
// refused alone stays out until its definition changes. Another model is sent everything again.
type RecoveryEvent struct {
	// Err is the provider's first refusal. A [State] that is saved and loaded in between loses it, or its words.
	Err error
	// Tools holds the IDs of the tools that are not declared.
	Tools []string
	// Results holds the call IDs of the results that were set aside.
	Results []string
	// Images and Messages count the images, and the oldest messages, that were set aside.
	Images, Messages int
}

// Log implements [Event].
func (e RecoveryEvent) Log(withText bool) (slog.Level, string, []slog.Attr) {
	attrs := []slog.Attr{slog.Any("tools", e.Tools), slog.Any("results", e.Results), slog.Int("images", e.Images), slog.Int("messages", e.Messages)}
	if withText && e.Err != nil {
		attrs = append(attrs, slog.String("error", e.Err.Error()))
	}
	return slog.LevelWarn, "left out of a refused request", attrs
}

// A DiscardEvent reports that a conversation had grown too large to be saved or
// loaded, and that its oldest images, and then its oldest large results, have
// been replaced by notes for good.
type DiscardEvent struct{ Images, Results int }

// Log implements [Event].
func (e DiscardEvent) Log(bool) (slog.Level, string, []slog.Attr) {
	return slog.LevelWarn, "discarded to keep the conversation savable", []slog.Attr{slog.Int("images", e.Images), slog.Int("results", e.Results)}
}
