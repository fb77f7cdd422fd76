package binder

// These checks keep a damaged file from loading as a conversation that no provider would take.

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/portable"
)

func (s *storedConversation) check() error {
	if s.Trial != nil {
		return errors.New("it holds a recovery that has not ended")
	}
	return errors.Join(checkLedger(s.ledger), checkHistory(s.Messages, &s.ledger), checkSkipped(s.Messages, s.Omitted.Messages))
}

func (s *storedState) check() error {
	errs := []error{checkLedger(s.ledger), checkSkipped(nil, s.Omitted.Messages)}
	if s.Trial != nil {
		errs = append(errs, checkSkipped(nil, s.Trial.Before.Messages))
	}
	var told declarations
	for i, a := range s.Overlay.Changes {
		errs = append(errs, checkChanges(a.Changes, &told, i == 0))
	}
	for _, r := range s.Overlay.Results {
		errs = append(errs, checkParts(r.Parts))
	}
	return errors.Join(errs...)
}

// checkSkipped checks that requests can start after this many of the oldest messages.
func checkSkipped(history []Message, skipped int) error {
	if skipped == 0 {
		return nil
	}
	if messages := withoutChanges(history); skipped < 0 || skipped >= len(messages) || messages[skipped].Role == RoleTool {
		return errors.New("the messages that are set aside end in the wrong place")
	}
	return nil
}

func checkLedger(l ledger) error {
	if min(l.Sent.NumDeferred, l.Tried.NumDeferred, l.Asked.Notes) < 0 || l.Revision < 0 || l.Asked.Notes > len(l.Notes) {
		return errors.New("a count is out of range")
	}
	for _, s := range l.Batch {
		switch {
		case !slices.Contains([]callStatus{statusQueued, statusAwaiting, statusApproved, statusStarted, statusDone}, s.Status):
			return fmt.Errorf("call %q has the unknown status %q", s.Call.ID, s.Status)
		case s.Status == statusDone && (s.Result.CallID != s.Call.ID || checkParts(s.Result.Parts) != nil):
			return fmt.Errorf("call %q is done, but has no result", s.Call.ID)
		case s.Key == "" || s.Origin == "":
			return fmt.Errorf("call %q has no key", s.Call.ID)
		}
	}
	return nil
}

func checkHistory(history []Message, l *ledger) error {
	var told declarations
	var open []Call
	for i, m := range history {
		err := checkMessage(m, open)
		if m.Role == RoleChange && err == nil {
			err = checkChanges(m.Changes, &told, i == 0)
			// A change enters the history only together with the reply that follows it.
			beforeReply := i+1 < len(history) && history[i+1].Role == RoleAssistant
			if i > 0 && (!hasOpening(history) || !beforeReply) {
				err = errors.New("a tool change is out of place")
			}
		}
		if err != nil {
			return fmt.Errorf("message %d: %w", i+1, err)
		}
		open = m.Calls
	}
	if !slices.EqualFunc(l.Batch, open, func(s trackedCall, c Call) bool { return s.Call.ID == c.ID }) {
		return errors.New("the open calls are not those of the last message")
	}
	return nil
}

// checkMessage checks m, which follows a message with the calls open.
func checkMessage(m Message, open []Call) error {
	if !slices.EqualFunc(m.Results, open, func(r Result, c Call) bool { return r.CallID == c.ID && checkParts(r.Parts) == nil }) {
		return errors.New("results do not match the calls before them")
	}
	for _, c := range m.Calls {
		if _, err := plain.ParseObject(c.Arguments); err != nil || c.ID == "" || !portable.LegalID(c.Name) {
			return fmt.Errorf("call %q is malformed", c.ID)
		}
	}
	if m.Native != (Native{}) && !json.Valid([]byte(m.Native.JSON)) {
		return errors.New("the provider's own form of it is not JSON")
	}
	parts, calls, results, changes := len(m.Parts), len(m.Calls), len(m.Results), len(m.Changes)
	var fits bool
	switch m.Role {
	case RoleUser:
		fits = parts > 0 && calls+results+changes == 0
	case RoleAssistant:
		fits = parts+calls > 0 && results+changes == 0
	case RoleTool:
		fits = results > 0 && parts+calls+changes == 0
	case RoleChange:
		fits = parts+calls+results == 0
	}
	if !fits || parts > 0 && checkParts(m.Parts) != nil {
		return fmt.Errorf("its content does not fit the role %q", m.Role)
	}
	return nil
}

func checkParts(parts []catalog.Part) error {
	if len(parts) == 0 || slices.ContainsFunc(parts, func(p catalog.Part) bool { return blank(p) || p.IsImage() && len(p.Data) == 0 }) {
		return errors.New("a part is empty")
	}
	return nil
}

// checkChanges checks changes against what the model had been told, and applies them to it.
func checkChanges(changes []Change, told *declarations, opening bool) error {
	for _, c := range changes {
		var sound bool
		switch d := c.Definition; c.Kind {
		case ChangeAdd:
			_, err := plain.ParseObject(d.Schema)
			sound = err == nil && portable.LegalName(d.Name) && c.ToolID != ""
		case ChangeRemove:
			sound = !opening && told.has(d.Name)
		case ChangeNotice, ChangeNote:
			sound = !opening
		}
		if !sound {
			return fmt.Errorf("the change %q of %q is malformed", c.Kind, c.Definition.Name)
		}
		told.apply(c)
	}
	return nil
}
