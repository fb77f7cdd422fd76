package requesttools

import "log/slog"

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
