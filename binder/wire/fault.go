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

// A ModelError reports a request that failed. No call of its reply has run,
// and the conversation can go on.
type ModelError struct {
	Fault Fault
	// Status is the HTTP status of an error response, or 0.
	Status int
	// Err is the cause, such as the SDK's own error. It may be nil.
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

var (
	// ErrContextFull reports a request that is too long for the model. A
	// [ModelError] wraps it, with [FaultRejected], or with [FaultTruncated] if the
	// room ran out during the reply.
	ErrContextFull = errors.New("the context is full")
	// ErrImageRefused reports a request with an image that the provider does
	// not take. A [ModelError] with [FaultRejected] wraps it.
	ErrImageRefused = errors.New("an image was refused")
)
