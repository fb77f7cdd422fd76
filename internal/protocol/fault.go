package protocol

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"regexp"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/wire"
)

// The errors of this file hold a server's words as they came. A wire passes each
// through its exchange.Watch, which hides keys and makes the text fit to print.

// The HTTP statuses that say more than their class does.
const (
	statusUnauthorized    = 401
	statusRequestTimeout  = 408
	statusConflict        = 409
	statusTooLarge        = 413
	statusTooManyRequests = 429
)

// These read the code and type of an error that has no status.
var (
	policyRefusal  = regexp.MustCompile(`_policy|content_filter`)
	blamesARequest = regexp.MustCompile(`(?i)invalid|context_|bad_?request|authentication|permission|not_found`)
)

// ErrCut reports a stream that ended before its last event.
var ErrCut = fmt.Errorf("the stream ended early: %w", io.ErrUnexpectedEOF)

// FilledUp returns the fault of a reply that was cut off at the end of the context.
func FilledUp() error {
	return &wire.ModelError{Fault: wire.FaultTruncated, Err: wire.ErrContextFull}
}

// Fail returns a fault with its explanation, if there is one.
func Fail(fault wire.Fault, why string) error {
	if why == "" {
		return &wire.ModelError{Fault: fault}
	}
	return &wire.ModelError{Fault: fault, Err: errors.New(why)}
}

// Broken returns the fault for an exchange that err ended without an error
// response: the connection failed, or what arrived is not the protocol.
func Broken(err error) error {
	_, unreached := errors.AsType[*url.Error](err)
	_, dropped := errors.AsType[*net.OpError](err)
	if unreached || dropped {
		return &wire.ModelError{Fault: wire.FaultUnavailable, Err: err}
	}
	return &wire.ModelError{Fault: wire.FaultMalformed, Err: err}
}

// Rejection returns the fault for an error response. err is the SDK's account of it.
func Rejection(status int, body string, err error) error {
	failed := &wire.ModelError{Fault: wire.FaultUnavailable, Status: status, Err: err}
	if cause := knownCause(status, body); cause != nil {
		failed.Fault, failed.Err = wire.FaultRejected, fmt.Errorf("%w: %w", cause, err)
	} else if rejects(status) {
		failed.Fault = wire.FaultRejected
	}
	return failed
}

// Reported returns the fault for an error that a body or event holds in spite
// of its status, or nil if failure is empty.
func Reported(failure gjson.Result) error {
	if !IsSet(failure) {
		return nil
	}
	return ReportedAs(failure, errors.New(cmp.Or(failure.Get("message").Str, failure.String())))
}

// ReportedAs is [Reported] for a failure of which an SDK has made the error err.
func ReportedAs(failure gjson.Result, err error) error {
	status := int(failure.Get("code").Int())
	kind := failure.Get("code").Str + " " + failure.Get("type").Str
	switch cause := knownCause(status, failure.Raw); {
	case cause != nil:
		return &wire.ModelError{Fault: wire.FaultRejected, Err: fmt.Errorf("%w: %w", cause, err)}
	case policyRefusal.MatchString(kind):
		return &wire.ModelError{Fault: wire.FaultRefused, Err: err}
	case blamesARequest.MatchString(kind) || rejects(status):
		return &wire.ModelError{Fault: wire.FaultRejected, Err: err}
	}
	return &wire.ModelError{Fault: wire.FaultUnavailable, Err: err}
}

// rejects reports whether an HTTP status blames the request, so that sending it again is no use.
func rejects(status int) bool {
	return status/100 == 4 && status != statusRequestTimeout && status != statusConflict && status != statusTooManyRequests
}
