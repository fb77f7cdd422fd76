package binder

import (
	"github.com/toolcrib/toolcrib/binder/internal/recovery"
	"github.com/toolcrib/toolcrib/binder/internal/stored"
	"github.com/toolcrib/toolcrib/catalog"
)

// A State is what an app that owns its messages keeps beside them, one for each
// conversation. The zero value is ready, and a copy is independent of the
// original. Save it with encoding/json together with the messages. It is not
// safe for concurrent use.
type State struct{ data stored.State }

// Pending returns the calls that await a [Decision].
func (s State) Pending() []PendingCall { return pendingCalls(&s.data.Batch) }

// Revision is [Conversation.Revision] for a State.
func (s State) Revision() int64 { return s.data.Revision }

// Bound is [Conversation.Bound] for a State.
func (s State) Bound() []string { return s.data.BoundIDs() }

// Declared returns the definitions that the model has, as of the last request that was prepared.
func (s State) Declared() []catalog.Definition { return s.data.Overlay.Declared().Definitions() }

// Bind gives the model the tools with these IDs from the next request on,
// whenever they exist and are visible.
func (s *State) Bind(ids ...string) {
	s.data.Ledger = s.data.Clone()
	s.data.Bind("", ids...)
}

// Unbind takes back tools that were bound.
func (s *State) Unbind(ids ...string) {
	s.data.Ledger = s.data.Clone()
	s.data.Unbind(ids...)
}

// Recover takes the error of the request that was prepared last, and reports
// whether to prepare it again. It does so for a [*ModelError] that says that the
// provider refused what the request held. The next [Loop.Prepare] on this State
// then leaves something out, as [Loop.Send] would, or returns the provider's
// error if there is nothing more to try.
func (s *State) Recover(err error) bool {
	if !recovery.IsRefusal(err) || !s.data.AwaitsAnswer() {
		return false
	}
	s.data.Refusal = err
	return true
}
