package discovery

import (
	"encoding/json"
	"log/slog"
	"time"

	"github.com/toolcrib/toolcrib/selector"
)

// A SearchEvent is the [binder.Event] of one search.
type SearchEvent struct {
	Operation string
	Tags      []string
	// Preload says that Operation is the user's message, not the model's request.
	Preload bool
	// Matches are the best tools, bound or not.
	Matches []selector.Match
	// Companions are the tools that were bound along with them.
	Companions []selector.Companion
	// Degraded is why the ranker answered with a fallback, or nil.
	Degraded error
	Duration time.Duration
}

// Bound returns the IDs of the matches that were bound.
func (e SearchEvent) Bound() []string {
	var ids []string
	for _, m := range e.Matches {
		if m.Bound {
			ids = append(ids, m.Tool.ID())
		}
	}
	return ids
}

// MarshalJSON encodes the event's fields, with each tool as its ID and Degraded as its message.
func (e SearchEvent) MarshalJSON() ([]byte, error) {
	type fields SearchEvent // It lacks this method, which would otherwise call itself.
	type match struct {
		Tool string
		selector.Match
	}
	type companion struct{ Tool, For, Why string }
	encoded := struct {
		fields
		Matches    []match
		Companions []companion `json:",omitempty"`
		Degraded   *string
	}{fields: fields(e)}
	for _, m := range e.Matches {
		encoded.Matches = append(encoded.Matches, match{Tool: m.Tool.ID(), Match: m})
	}
	for _, c := range e.Companions {
		one := companion{Tool: c.Tool.ID(), Why: c.Why}
		if c.For != nil {
			one.For = c.For.ID()
		}
		encoded.Companions = append(encoded.Companions, one)
	}
	if e.Degraded != nil {
		encoded.Degraded = new(e.Degraded.Error())
	}
	return json.Marshal(encoded)
}

// Log implements [binder.Event].
func (e SearchEvent) Log(withText bool) (slog.Level, string, []slog.Attr) {
	level := slog.LevelInfo
	attrs := []slog.Attr{slog.Any("bound", e.Bound()), slog.Bool("preload", e.Preload), slog.Duration("duration", e.Duration)}
	if len(e.Companions) > 0 {
		attrs = append(attrs, slog.Int("companions", len(e.Companions)))
	}
	if e.Degraded != nil {
		level, attrs = slog.LevelWarn, append(attrs, slog.String("degraded", e.Degraded.Error()))
	}
	if withText {
		attrs = append(attrs, slog.String("operation", e.Operation), slog.Any("tags", e.Tags))
	}
	return level, "tool search", attrs
}

// A UseEvent reports that a search has been put to use: the model has called tools that it bound, with success.
// That makes a labelled case, which package record can save.
//
// A search gets one at most, for the first reply that uses it, and a search for a tool by its name gets none.
// A loop and the transport emit it with the request that follows the call, and again if that is sent again.
type UseEvent struct {
	// Operation and Tags are those of the search.
	Operation string
	Tags      []string
	// ToolIDs are the tools that were called.
	ToolIDs []string
}

// Log implements [binder.Event].
func (e UseEvent) Log(withText bool) (slog.Level, string, []slog.Attr) {
	attrs := []slog.Attr{slog.Any("tools", e.ToolIDs)}
	if withText {
		attrs = append(attrs, slog.String("operation", e.Operation), slog.Any("tags", e.Tags))
	}
	return slog.LevelDebug, "search used", attrs
}
