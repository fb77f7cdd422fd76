package wire

import (
	"errors"
	"fmt"
)

// A Fault is a way for a request to fail.
type Fault string

// The faults.
const (
	// FaultUnavailable says that there was no connection, or a status of 429 or 5xx, even after retries.
	FaultUnavailable Fault = "provider unavailable"
	// FaultRejected stands for any other error status.
	FaultRejected Fault = "request rejected"
	// FaultMalformed says that the reply broke the protocol, or was cut off in transit.
	FaultMalformed Fault = "malformed reply"
	// FaultStalled says that no reply came within the Loop's ModelTimeout.
	FaultStalled Fault = "no reply in time"
	// FaultEmpty says that the reply had neither text nor calls.
	FaultEmpty Fault = "empty reply"
	// FaultRefused says that the model, or a content filter, declined to answer.
	FaultRefused Fault = "model refused"
	// FaultTruncated says that the reply was cut short by a limit on tokens.
	FaultTruncated Fault = "reply hit the token limit"
)

// A Cause says what a provider refused in a request. Recovery goes by it, and never by an error's words.
// The zero value means that the provider did not say.
type Cause string

// The causes.
const (
	// CauseContextFull says that the request is too long for the model.
	CauseContextFull Cause = "context full"
	// CauseImage says that an image cannot be used, or that the model takes none.
	CauseImage Cause = "image"
	// CauseImageCount says that the request has too many images.
	CauseImageCount Cause = "too many images"
	// CauseSchema says that a tool's schema was refused. It may be one that was taken before.
	CauseSchema Cause = "schema"
	// CauseTools says that something else is wrong with the tools' definitions, such as a name or their number.
	CauseTools Cause = "tools"
	// CauseOutside says that the trouble is outside the conversation, as with a key, a quota or a setting.
	// Leaving things out could only hide it.
	CauseOutside Cause = "outside the conversation"
)

// Blame is where a provider pointed when it refused a definition or an image.
type Blame struct {
	// Names holds the words of the error that may be tools' names. Those that no tool has are ignored.
	Names []string
	// Position is the place of the tool in the request's list, from 0, if HasPosition is set.
	Position    int
	HasPosition bool
	// Images holds the data of the images that cannot be used.
	Images [][]byte
}

// A ModelError reports a request that failed. No call of its reply has run,
// and the conversation can go on.
type ModelError struct {
	Fault Fault
	// Status is the HTTP status of an error response, or 0.
	Status int
	// Cause says what was refused, if that is known. A [Model] of your own sets it to steer recovery.
	Cause Cause
	// Blame may go with [CauseSchema], [CauseTools] and [CauseImage]. Otherwise it is nil.
	Blame *Blame
	// Err is the underlying error, such as the SDK's own. It may be nil.
	Err error
}

func (e *ModelError) Error() string {
	if e.Err == nil {
		return "binder: " + string(e.Fault)
	}
	return fmt.Sprintf("binder: %s: %v", e.Fault, e.Err)
}

// Unwrap returns e.Err.
func (e *ModelError) Unwrap() error { return e.Err }

// Is reports whether target is the sentinel error that stands for e.Cause.
func (e *ModelError) Is(target error) bool {
	switch e.Cause {
	case CauseContextFull:
		return target == ErrContextFull
	case CauseImage, CauseImageCount:
		return target == ErrImageRefused
	}
	return false
}

// A [ModelError] matches these if it has their cause, or wraps them.
var (
	// ErrContextFull stands for [CauseContextFull]. The fault is [FaultRejected], or
	// [FaultTruncated] if the room ran out during the reply.
	ErrContextFull = errors.New("the context is full")
	// ErrImageRefused stands for [CauseImage] and [CauseImageCount]. The fault is [FaultRejected].
	ErrImageRefused = errors.New("an image was refused")
)
