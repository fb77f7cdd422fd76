package discovery

import (
	"iter"
	"log/slog"
	"slices"

	"github.com/toolcrib/toolcrib/binder"
)

// A TaskEvent lets package record save a conversation. It is emitted with each request that follows a call,
// and costs nothing unless it is read.
type TaskEvent struct{ search *Search }

// Log implements [binder.Event].
func (TaskEvent) Log(bool) (slog.Level, string, []slog.Attr) {
	return slog.LevelDebug, "task so far", nil
}

// Messages yields each message of the conversation, with the IDs of the tools that it called. Pinned tools are left out.
func (e TaskEvent) Messages() iter.Seq2[binder.Message, []string] {
	return func(yield func(binder.Message, []string) bool) {
		for _, m := range e.search.step.History {
			var ids []string
			for _, call := range m.Calls {
				if tool := e.search.toolOfTask(call); tool != nil {
					ids = append(ids, tool.ID())
				}
			}
			if !yield(m, ids) {
				return
			}
		}
	}
}

// followsACall reports whether the step prepares a request that brings the model its results.
func (s *Search) followsACall() bool {
	for _, m := range slices.Backward(s.step.History) {
		if m.Role != binder.RoleChange {
			return s.step.Preparing && len(m.Results) > 0
		}
	}
	return false
}
