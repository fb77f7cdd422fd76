package binder

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/names"
	"github.com/toolcrib/toolcrib/internal/schema"
	"github.com/toolcrib/toolcrib/internal/textfile"
)

// The stored formats. Schemas, arguments and native replies are stored as
// strings, so that a store which reorders keys cannot change a request's bytes.
const (
	formatVersion      = 1
	formatConversation = "toolcrib.conversation"
	formatState        = "toolcrib.state"
)

type header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

type storedConversation struct {
	header
	ledger
	Messages []Message `json:"messages"`
}

type storedState struct {
	header
	ledger
	Marks marks `json:"marks"`
}

// MarshalJSON saves the conversation in a form that every later version loads.
func (c Conversation) MarshalJSON() ([]byte, error) {
	messages := c.messages
	if messages == nil {
		messages = []Message{}
	}
	return json.Marshal(storedConversation{header{formatConversation, formatVersion}, c.ledger, messages})
}

// UnmarshalJSON loads a saved conversation, whole or not at all.
func (c *Conversation) UnmarshalJSON(data []byte) error {
	var stored storedConversation
	err := load(data, formatConversation, "messages", &stored, func() error {
		return errors.Join(checkLedger(stored.ledger), checkHistory(stored.Messages, &stored.ledger))
	})
	if err == nil {
		*c = Conversation{stored.ledger, stored.Messages}
	}
	return err
}

// MarshalJSON saves the state in a form that every later version loads.
func (s State) MarshalJSON() ([]byte, error) {
	return json.Marshal(storedState{header{formatState, formatVersion}, s.ledger, s.marks})
}

// UnmarshalJSON loads a saved state, whole or not at all.
func (s *State) UnmarshalJSON(data []byte) error {
	var stored storedState
	err := load(data, formatState, "marks", &stored, func() error {
		errs := []error{checkLedger(stored.ledger)}
		var told roster
		for i, a := range stored.Marks.Changes {
			errs = append(errs, checkChanges(a.Changes, &told, i == 0))
		}
		for _, r := range stored.Marks.Results {
			errs = append(errs, checkParts(r.Parts))
		}
		return errors.Join(errs...)
	})
	if err == nil {
		*s = State{stored.ledger, stored.Marks}
	}
	return err
}

// load decodes data strictly, after checking that it is of this format and version and has its body.
func load(data []byte, format, body string, into any, check func() error) error {
	if len(data) > textfile.MaxBytes {
		return fmt.Errorf("binder: the saved %s is %w", format, textfile.ErrTooLarge)
	}
	head := gjson.GetManyBytes(data, "format", "version")
	switch version := head[1].Int(); {
	case head[0].Str != format:
		return fmt.Errorf("binder: not a saved %s: its format is %.40q", format, head[0].Str)
	case version > formatVersion:
		return fmt.Errorf("binder: the saved %s has version %d, and this toolcrib reads up to %d; upgrade it", format, version, formatVersion)
	}
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.DisallowUnknownFields()
	err := dec.Decode(into)
	switch {
	case err != nil:
	case len(bytes.TrimSpace(data[dec.InputOffset():])) > 0:
		err = errors.New("text follows its end")
	case head[1].Int() < 1:
		err = errors.New("it has no version")
	case gjson.GetBytes(data, body).Type != gjson.JSON:
		err = fmt.Errorf("it has no %s", body)
	default:
		err = check()
	}
	if err != nil {
		return fmt.Errorf("binder: the saved %s is damaged: %w", format, err)
	}
	return nil
}

func checkLedger(l ledger) error {
	if l.Revision < 0 || l.Sent.NumDeferred < 0 {
		return errors.New("a count is negative")
	}
	for _, s := range l.Batch {
		switch {
		case !slices.Contains([]status{queued, awaiting, approved, started, done}, s.Status):
			return fmt.Errorf("call %q has the unknown status %q", s.Call.ID, s.Status)
		case s.Status == done && (s.Result.CallID != s.Call.ID || checkParts(s.Result.Parts) != nil):
			return fmt.Errorf("call %q is done, but has no result", s.Call.ID)
		case s.Key == "":
			return fmt.Errorf("call %q has no key", s.Call.ID)
		}
	}
	return nil
}

func checkHistory(history []Message, l *ledger) error {
	var told roster
	var open []Call
	for i, m := range history {
		err := checkMessage(m, open)
		if m.Role == RoleChange && err == nil {
			err = checkChanges(m.Changes, &told, i == 0)
			if i > 0 && (history[0].Role != RoleChange || i+1 == len(history) || history[i+1].Role != RoleAssistant) {
				err = errors.New("a tool change is out of place")
			}
		}
		if err != nil {
			return fmt.Errorf("message %d: %w", i+1, err)
		}
		open = m.Calls
	}
	if !l.holds(open) {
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
		if _, err := schema.ParseObject(c.Arguments); err != nil || c.ID == "" || !names.LegalID(c.Name) {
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
func checkChanges(changes []Change, told *roster, opening bool) error {
	for _, c := range changes {
		var sound bool
		switch d := c.Definition; c.Kind {
		case ChangeAdd:
			_, err := schema.ParseObject(d.Schema)
			sound = err == nil && names.Legal(d.Name) && c.Tool != ""
		case ChangeRemove:
			sound = !opening && told.has(d.Name)
		case ChangeNotice:
			sound = !opening
		}
		if !sound {
			return fmt.Errorf("the change %q of %q is malformed", c.Kind, c.Definition.Name)
		}
		told.apply(c)
	}
	return nil
}
