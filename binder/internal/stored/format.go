package stored

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/textfile"
)

// The stored formats. Schemas, arguments and native replies are stored as
// strings, so that a store which reorders keys cannot change a request's bytes.
//
// Version 1 lacks what recovery leaves out, notes, the runner of a started call
// and update records. Version 2 lacks the turns at which tools were preloaded, the
// places and chances of omitted images, and the count of unlisted calls. Each
// loads with none of what it lacks.
const (
	formatVersion      = 3
	formatConversation = "toolcrib.conversation"
	formatState        = "toolcrib.state"
	// updateSuffix ends the format of a Record that is not whole.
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
	Conversation
}

type storedState struct {
	header
	State
	RefusalKind storedRefusal `json:"refusal,omitempty"`
}

// A storedRefusal is the kind of an error that State.Recover was given. The
// error's words are not stored, because a provider may repeat a key in them.
type storedRefusal string

const (
	refusedContext    storedRefusal = "context"
	refusedImage      storedRefusal = "image"
	refusedImageCount storedRefusal = "image count"
	refusedOther      storedRefusal = "other"
)

func storeRefusal(err error) storedRefusal {
	switch failed, _ := errors.AsType[*wire.ModelError](err); {
	case failed == nil:
		return ""
	case failed.Cause == wire.CauseImageCount:
		return refusedImageCount
	case errors.Is(err, wire.ErrContextFull):
		return refusedContext
	case errors.Is(err, wire.ErrImageRefused):
		return refusedImage
	}
	return refusedOther
}

func (s storedRefusal) load() error {
	failed := &wire.ModelError{Fault: wire.FaultRejected}
	switch s {
	case "":
		return nil
	case refusedContext:
		failed.Err = wire.ErrContextFull
	case refusedImage:
		failed.Err = wire.ErrImageRefused
	case refusedImageCount:
		failed.Cause, failed.Err = wire.CauseImageCount, wire.ErrImageRefused
	}
	return failed
}

func (c *Conversation) storedForm() storedConversation {
	stored := storedConversation{header{formatConversation, formatVersion}, *c}
	if stored.Messages == nil {
		stored.Messages = []wire.Message{}
	}
	return stored
}

func (s *State) storedForm() storedState {
	return storedState{header{formatState, formatVersion}, *s, storeRefusal(s.Refusal)}
}

// load returns the conversation, brought up to date.
func (s *storedConversation) load() Conversation {
	s.migrate(s.Version)
	return s.Conversation
}

// load returns the state, brought up to date.
func (s *storedState) load() State {
	s.migrate(s.Version)
	if s.Version == 1 {
		// Version 1 took its digests of the app's messages in another form. Kept,
		// they would make the next request look like an edit, which costs the cache.
		s.Overlay.Length, s.Overlay.Digest, s.Overlay.Replied = 0, "", ""
	}
	s.Refusal = s.RefusalKind.load()
	return s.State
}

func (c *Common) migrate(version int) {
	// Version 1 sent every search again. To leave them out now would cost the cache.
	if version == 1 && len(c.Fixed) > 0 {
		c.KeepsSearches = true
	}
	// Version 2 did not list the calls of the messages that it skipped, so the next request differs.
	if version == 2 && c.Omitted.Messages > 0 {
		c.MarkEdited()
	}
}

// Encode implements [Document].
func (c *Conversation) Encode() ([]byte, error) { return encode(c.storedForm(), formatConversation) }

// Encode implements [Document].
func (s *State) Encode() ([]byte, error) { return encode(s.storedForm(), formatState) }

// Decode implements [Document].
func (c *Conversation) Decode(data []byte) error {
	var stored storedConversation
	if err := decode(data, formatConversation, "messages", &stored, stored.check); err != nil {
		return err
	}
	*c = stored.load()
	return nil
}

// Decode implements [Document].
func (s *State) Decode(data []byte) error {
	var stored storedState
	if err := decode(data, formatState, "marks", &stored, stored.check); err != nil {
		return err
	}
	*s = stored.load()
	return nil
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
