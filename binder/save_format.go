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
//
// Version 1 lacks what recovery leaves out, notes, the runner of a started call
// and update records. It loads as version 2 with none of those.
const (
	formatVersion      = 2
	formatConversation = "toolcrib.conversation"
	formatState        = "toolcrib.state"
	// updateSuffix ends the format of a [Record] that is not whole.
	updateSuffix = ".update"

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
	Overlay overlay       `json:"marks"`
	Refusal storedRefusal `json:"refusal,omitempty"`
}

// A storedRefusal is the kind of an error that [State.Recover] was given. The
// error's words are not stored, because a provider may repeat a key in them.
type storedRefusal string

const (
	refusedContext storedRefusal = "context"
	refusedImage   storedRefusal = "image"
	refusedOther   storedRefusal = "other"
)

func storeRefusal(err error) storedRefusal {
	switch {
	case err == nil:
		return ""
	case errors.Is(err, ErrContextFull):
		return refusedContext
	case errors.Is(err, ErrImageRefused):
		return refusedImage
	}
	return refusedOther
}

func (s storedRefusal) load() error {
	failed := &ModelError{Fault: FaultRejected}
	switch s {
	case "":
		return nil
	case refusedContext:
		failed.Err = ErrContextFull
	case refusedImage:
		failed.Err = ErrImageRefused
	}
	return failed
}

func (c *Conversation) storedForm() storedConversation {
	messages := c.messages
	if messages == nil {
		messages = []Message{}
	}
	return storedConversation{header{formatConversation, formatVersion}, c.ledger, messages}
}

func (s *State) storedForm() storedState {
	return storedState{header{formatState, formatVersion}, s.ledger, s.overlay, storeRefusal(s.refusal)}
}

// MarshalJSON saves the conversation in a form that every later version loads.
func (c Conversation) MarshalJSON() ([]byte, error) {
	return encode(c.storedForm(), formatConversation)
}

// UnmarshalJSON loads a saved conversation, whole or not at all.
func (c *Conversation) UnmarshalJSON(data []byte) error {
	var stored storedConversation
	if err := decode(data, formatConversation, "messages", &stored, stored.check); err != nil {
		return err
	}
	stored.migrate(stored.Version)
	*c = Conversation{stored.ledger, stored.Messages}
	return nil
}

// MarshalJSON saves the state in a form that every later version loads.
func (s State) MarshalJSON() ([]byte, error) { return encode(s.storedForm(), formatState) }

// UnmarshalJSON loads a saved state, whole or not at all.
func (s *State) UnmarshalJSON(data []byte) error {
	var stored storedState
	if err := decode(data, formatState, "marks", &stored, stored.check); err != nil {
		return err
	}
	stored.migrate(stored.Version)
	if stored.Version == 1 {
		// Version 1 took its digests of the app's messages in another form. Kept,
		// they would make the next request look like an edit, which costs the cache.
		stored.Overlay.Length, stored.Overlay.Digest, stored.Overlay.Replied = 0, "", ""
	}
	*s = State{ledger: stored.ledger, overlay: stored.Overlay, refusal: stored.Refusal.load()}
	return nil
}

// migrate brings a ledger of this version up to date.
func (l *ledger) migrate(version int) {
	// Version 1 sent every search again. To leave them out now would cost the cache.
	if version == 1 && len(l.Fixed) > 0 {
		l.KeepsSearches = true
	}
}

// encode returns stored as JSON, unless that could not be loaded again.
func encode(stored any, format string) ([]byte, error) {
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

// decode reads data strictly. It must be of this format, have the field named body, and pass check.
func decode(data []byte, format, body string, into any, check func() error) error {
	if err := checkSize(data, format); err != nil {
		return err
	}
	found, version := gjson.GetBytes(data, "format").Str, gjson.GetBytes(data, "version").Int()
	switch {
	case found != format:
		return fmt.Errorf("binder: not a saved %s: its format is %.40q", format, found)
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
	case version < 1:
		err = errors.New("it has no version")
	case gjson.GetBytes(data, body).Type != gjson.JSON:
		err = fmt.Errorf("it has no %s", body)
	default:
		err = check()
	}
	if err != nil {
		return damaged(format, err)
	}
	return nil
}

func damaged(format string, err error) error {
	return fmt.Errorf("binder: the saved %s is damaged: %w", format, err)
}
