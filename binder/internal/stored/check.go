package stored

// These checks keep a damaged file from loading as a conversation that no provider would take.

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/toolcrib/toolcrib/binder/internal/execute"
	"github.com/toolcrib/toolcrib/binder/internal/plan"
	"github.com/toolcrib/toolcrib/binder/internal/transcript"
	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/portable"
)

func (c *Conversation) check() error {
	if c.Unconfirmed != nil {
		return errors.New("it holds a recovery that has not ended")
	}
	return errors.Join(c.checkLedger(c.Messages), checkHistory(c.Messages, c.Calls))
}

func (s *State) check() error {
	errs := []error{s.checkLedger(nil)}
	var told plan.Declarations
	for i, a := range s.Overlay.Changes {
		errs = append(errs, checkChanges(a.Changes, &told, i == 0))
	}
	for _, r := range s.Overlay.Results {
		errs = append(errs, checkParts(r.Parts))
	}
	return errors.Join(errs...)
}

// checkLedger has each part of the ledger check itself.
func (c *Common) checkLedger(history []wire.Message) error {
	if c.Revision < 0 {
		return errors.New("a count is out of range")
	}
	return errors.Join(c.Memory.Check(), c.Batch.Check(checkParts), c.Log.Check(history))
}

func checkHistory(history []wire.Message, batch []execute.Call) error {
	var told plan.Declarations
	var open []wire.Call
	for i, m := range history {
		err := checkMessage(m, open)
		if m.Role == wire.RoleChange && err == nil {
			err = checkChanges(m.Changes, &told, i == 0)
			// A change enters the history only together with the reply that follows it.
			beforeReply := i+1 < len(history) && history[i+1].Role == wire.RoleAssistant
			if i > 0 && (!transcript.HasOpening(history) || !beforeReply) {
				err = errors.New("a tool change is out of place")
			}
		}
		if err != nil {
			return fmt.Errorf("message %d: %w", i+1, err)
		}
		open = m.Calls
	}
	if !slices.EqualFunc(batch, open, func(s execute.Call, c wire.Call) bool { return s.Call.ID == c.ID }) {
		return errors.New("the open calls are not those of the last message")
	}
	return nil
}

// checkMessage checks m, which follows a message with the calls open.
func checkMessage(m wire.Message, open []wire.Call) error {
	if !slices.EqualFunc(m.Results, open, func(r wire.Result, c wire.Call) bool { return r.CallID == c.ID && checkParts(r.Parts) == nil }) {
		return errors.New("results do not match the calls before them")
	}
	for _, c := range m.Calls {
		if _, err := plain.ParseObject(c.Arguments); err != nil || c.ID == "" || !portable.LegalID(c.Name) {
			return fmt.Errorf("call %q is malformed", c.ID)
		}
	}
	if m.Native != (wire.Native{}) && !json.Valid([]byte(m.Native.JSON)) {
		return errors.New("the provider's own form of it is not JSON")
	}
	parts, calls, results, changes := len(m.Parts), len(m.Calls), len(m.Results), len(m.Changes)
	var fits bool
	switch m.Role {
	case wire.RoleUser:
		fits = parts > 0 && calls+results+changes == 0
	case wire.RoleAssistant:
		fits = parts+calls > 0 && results+changes == 0
	case wire.RoleTool:
		fits = results > 0 && parts+calls+changes == 0
	case wire.RoleChange:
		fits = parts+calls+results == 0
	}
	if !fits || parts > 0 && checkParts(m.Parts) != nil {
		return fmt.Errorf("its content does not fit the role %q", m.Role)
	}
	return nil
}

func checkParts(parts []catalog.Part) error {
	if len(parts) == 0 || slices.ContainsFunc(parts, func(p catalog.Part) bool { return transcript.Blank(p) || p.IsImage() && len(p.Data) == 0 }) {
		return errors.New("a part is empty")
	}
	return nil
}

// checkChanges checks changes against what the model had been told, and applies them to it.
func checkChanges(changes []wire.Change, told *plan.Declarations, opening bool) error {
	for _, c := range changes {
		var sound bool
		switch d := c.Definition; c.Kind {
		case wire.ChangeAdd:
			_, err := plain.ParseObject(d.Schema)
			sound = err == nil && portable.LegalName(d.Name) && c.ToolID != ""
		case wire.ChangeRemove:
			sound = !opening && told.Has(d.Name)
		case wire.ChangeNotice, wire.ChangeNote:
			sound = !opening
		}
		if !sound {
			return fmt.Errorf("the change %q of %q is malformed", c.Kind, c.Definition.Name)
		}
		told.Apply(c)
	}
	return nil
}
