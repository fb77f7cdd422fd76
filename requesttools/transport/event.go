package transport

import (
	"context"
	"log/slog"
	"time"

	"github.com/toolcrib/toolcrib/binder"
)

// A RewriteEvent is the [binder.Event] of a request that is about to be sent with its tools held back.
type RewriteEvent struct {
	Wire binder.Wire
	// Counting says that the request only asks how many tokens it has. It has no other events.
	Counting bool
	// ToolsBefore and ToolsAfter count the functions that the request defines, request_tools included.
	// Hosted tools, and those that the app has deferred, are not counted.
	ToolsBefore, ToolsAfter int
	// BytesBefore and BytesAfter are the sizes of the body, without compression.
	BytesBefore, BytesAfter int
	// Unmatched has the keys of [Options].Pinned and Hide that match none of the request's tools, and may be misspelled.
	Unmatched []string
	// Duration is how long the request was held up, any wait for an index included.
	Duration time.Duration
	// Degraded is why the ranker could not be used, or nil. New searches then went by words alone. Once the ranker is
	// back they may find other tools, which costs the provider's cache.
	Degraded error
}

// Log implements [binder.Event].
func (e RewriteEvent) Log(bool) (slog.Level, string, []slog.Attr) {
	attrs := []slog.Attr{
		slog.String("api", e.Wire.API), slog.String("model", e.Wire.Model), slog.String("mode", string(e.Wire.Mode)),
		slog.Int("tools_before", e.ToolsBefore), slog.Int("tools_after", e.ToolsAfter),
		slog.Int("bytes_before", e.BytesBefore), slog.Int("bytes_after", e.BytesAfter), slog.Duration("duration", e.Duration),
	}
	if len(e.Unmatched) > 0 {
		attrs = append(attrs, slog.Any("unmatched", e.Unmatched))
	}
	if e.Degraded != nil {
		return slog.LevelWarn, "request rewritten by words alone, which may cost the cache", append(attrs, slog.String("degraded", e.Degraded.Error()))
	}
	return slog.LevelInfo, "request rewritten", attrs
}

// A PassReason says why a request was not rewritten.
type PassReason string

// The reasons.
const (
	PassFewTools      PassReason = "it has too few tools for discovery to pay"
	PassToolsStay     PassReason = "too few of its tools can be held back, since the others are the agent's own, pinned or not functions"
	PassOwnSearch     PassReason = "the app has a tool search of its own"
	PassSearchLost    PassReason = "the app does not keep calls to request_tools; give it a tool of that name that takes any arguments and does nothing"
	PassHasDiscovery  PassReason = "it already has a working request_tools"
	PassServerHistory PassReason = "the server keeps its history; turn off threads, stored responses or cached content in the client"
	PassSigned        PassReason = "it is signed or adapted for Bedrock; give Transport.Middleware to the SDK before that option"
	PassTooLarge      PassReason = "it is too large"
	PassUnreadable    PassReason = "its body, or its list of tools, is not valid"
	PassUnplannable   PassReason = "its tools do not fit the mode or the API's limit"
	PassEncoded       PassReason = "it is compressed other than with gzip or zstd"
	PassRefused       PassReason = "the provider refused it when rewritten; try the append mode"
	PassFailed        PassReason = "discovery failed"
)

// A PassEvent is the [binder.Event] of a request to a model that is about to be sent with the tools and messages
// that the app wrote. With [PassRefused], it follows the request's [RewriteEvent].
type PassEvent struct {
	Reason PassReason
	// Err has the details. It may be nil. For PassUnreadable and PassUnplannable, it may quote the request.
	Err error
	// Bytes is the size of the body, without compression. It is zero if the body was not read.
	Bytes int
}

// Log implements [binder.Event].
func (e PassEvent) Log(withText bool) (slog.Level, string, []slog.Attr) {
	attrs := []slog.Attr{slog.String("reason", string(e.Reason))}
	mayQuote := e.Reason == PassUnreadable || e.Reason == PassUnplannable
	if e.Err != nil && (withText || !mayQuote) {
		attrs = append(attrs, slog.String("error", e.Err.Error()))
	}
	return e.level(), "request passed through", attrs
}

// level is a warning if the app loses a saving that it could have had.
func (e PassEvent) level() slog.Level {
	switch e.Reason {
	case PassFewTools, PassToolsStay, PassOwnSearch, PassHasDiscovery:
		return slog.LevelInfo
	default:
		return slog.LevelWarn
	}
}

// emit reports an event that neither starts nor ends anything.
func (t *Transport) emit(ctx context.Context, event binder.Event) {
	_, end := t.trace(ctx, event)
	end(event)
	t.tell(ctx, event)
}

// warnOnce logs the first event that has this cause, if the app does not listen to events itself.
func (t *Transport) warnOnce(ctx context.Context, cause string, event binder.Event) {
	if t.opts.OnEvent != nil {
		return
	}
	if _, again := t.warned.LoadOrStore(cause, nil); !again {
		binder.LogEvents(slog.Default(), nil)(ctx, event)
	}
}

func (t *Transport) tell(ctx context.Context, event binder.Event) {
	if t.opts.OnEvent != nil {
		t.opts.OnEvent(ctx, event)
	}
}

func (t *Transport) trace(ctx context.Context, start binder.Event) (_ context.Context, end func(binder.Event)) {
	if t.opts.Trace != nil {
		ctx, end = t.opts.Trace(ctx, start)
	}
	if end == nil {
		end = func(binder.Event) {}
	}
	return ctx, end
}

// startRequest reports the start of the exchange's request, and returns what reports its end.
func (x *exchange) startRequest(ctx context.Context) (_ context.Context, end func(binder.Response, error)) {
	t, wire, begun := x.Transport, x.wire, x.begun // The end must not keep the request in memory.
	start := binder.RequestStartEvent{Wire: wire}
	ctx, endTrace := t.trace(ctx, start)
	t.tell(ctx, start)
	return ctx, func(reply binder.Response, err error) {
		t.searchCalls.note(reply)
		if reply.Usage != (binder.Usage{}) {
			t.emit(ctx, binder.UsageEvent{Usage: reply.Usage})
		}
		event := binder.RequestEndEvent{
			Wire: wire, ResponseID: reply.ID, ResponseModel: reply.Model, Finish: reply.Finish,
			Usage: reply.Usage, Err: err, Duration: time.Since(begun),
		}
		t.tell(ctx, event)
		endTrace(event)
	}
}
