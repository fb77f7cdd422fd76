package binder

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/textfile"
)

// The stored formats. Schemas, arguments and native replies are stored as
// strings, so that a store which reorders keys cannot change a request's bytes.
const (
	formatVersion      = 1
	formatConversation = "toolcrib.conversation"
	formatState        = "toolcrib.state"

	// maxStoredValues, about 80,000 messages, bounds the memory that loading takes.
	maxStoredValues = 1_000_000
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
	return save(storedConversation{header{formatConversation, formatVersion}, c.ledger, messages}, formatConversation)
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
	return save(storedState{header{formatState, formatVersion}, s.ledger, s.marks}, formatState)
}

// UnmarshalJSON loads a saved state, whole or not at all.
func (s *State) UnmarshalJSON(data []byte) error {
	var stored storedState
	err := load(data, formatState, "marks", &stored, func() error {
		errs := []error{checkLedger(stored.ledger)}
		var told declarations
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

// save encodes stored, unless that could not be loaded again.
func save(stored any, format string) ([]byte, error) {
	data, err := json.Marshal(stored)
	if err == nil {
		err = checkSize(data, format)
	}
	if err != nil {
		return nil, err
	}
	return data, nil
}

func checkSize(data []byte, format string) error {
	if len(data) > textfile.MaxBytes {
		return fmt.Errorf("binder: the %s is %w", format, textfile.ErrTooLarge)
	}
	if len(data) > maxStoredValues { // Each value takes at least a byte, so less data needs no count.
		if _, values := plain.Measure(data); values > maxStoredValues {
			return fmt.Errorf("binder: the %s holds more than the limit of %d JSON values", format, maxStoredValues)
		}
	}
	return nil
}

// load decodes data strictly, after checking that it is of this format and version and has its body.
func load(data []byte, format, body string, into any, check func() error) error {
	if err := checkSize(data, format); err != nil {
		return err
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
