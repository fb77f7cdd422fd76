package chat

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/portable"
	"github.com/toolcrib/toolcrib/requesttools"
)

// Show prints what a person needs to know of an event.
func (s *Session) Show(_ context.Context, event binder.Event) {
	s.con.EndLine() // what the model says next is another message
	switch e := event.(type) {
	case requesttools.SearchEvent:
		if !e.Preload {
			s.con.Notef("[search: %s]", plain.Short(e.Operation, 200))
		}
		if e.Degraded != nil {
			s.con.Notef("[ranked by words alone: %s]", plain.Line(e.Degraded.Error()))
		}
	case binder.ChangeEvent:
		if verb := map[binder.ChangeKind]string{binder.ChangeAdd: "bound", binder.ChangeRemove: "removed"}[e.Kind]; verb != "" && !e.Fixed {
			s.con.Notef("[%s %s]", verb, plain.Line(e.ToolID))
		}
	case binder.CallEvent:
		s.showCall(e)
	case binder.CacheBreakEvent:
		s.con.Notef("[cache miss: %s]", e.Reason)
	case binder.RecoveryEvent:
		s.showRecovery(e)
	case binder.DiscardEvent:
		s.con.Notef("[the conversation grew too large to save, so its oldest %d images and %d results were dropped]", e.Images, e.Results)
	}
}

func (s *Session) showRecovery(e binder.RecoveryEvent) {
	leftOut := slices.Clone(e.Tools)
	for _, kind := range []struct {
		name  string
		count int
	}{{"large results", len(e.Results)}, {"images", e.Images}, {"oldest messages", e.Messages}} {
		if kind.count > 0 {
			leftOut = append(leftOut, fmt.Sprintf("%s (%d)", kind.name, kind.count))
		}
	}
	if e.Err != nil {
		s.con.Notef("[%s]", plain.Short(e.Err.Error(), 300))
	}
	s.con.Notef("[going on without %s]", plain.Short(strings.Join(leftOut, ", "), 300))
}

func (s *Session) showCall(e binder.CallEvent) {
	outcome, name := string(e.Outcome), e.ToolID
	switch {
	case e.Outcome == binder.OutcomeSucceeded && e.Call.Name == portable.RequestTools:
		return
	case e.Err != nil:
		outcome += ": " + e.Err.Error()
	case e.Outcome != binder.OutcomeSucceeded && e.Outcome != binder.OutcomeRefused:
		outcome += ": " + e.Result.Text()
	}
	if name == "" {
		name = e.Call.Name
	}
	s.con.Notef("[call %s %s %s]", plain.Short(name, 200), plain.Short(e.Call.Arguments, 120), plain.Short(outcome, 300))
}
