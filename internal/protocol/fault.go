package protocol

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/wire"
	"github.com/toolcrib/toolcrib/internal/lazy"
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
	policyRefusal  = lazy.Regexp(`_policy|content_filter`)
	blamesARequest = lazy.Regexp(`(?i)invalid|context_|bad_?request|authentication|permission|not_found`)
)

// ErrCut reports a stream that ended before its last event.
var ErrCut = fmt.Errorf("the stream ended early: %w", io.ErrUnexpectedEOF)

// FilledUp returns the fault of a reply that was cut off at the end of the context.
func FilledUp() error {
	return &wire.ModelError{Fault: wire.FaultTruncated, Cause: wire.CauseContextFull, Err: wire.ErrContextFull}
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
	failed := refusal(status, body, rejects(status), err)
	failed.Status = status
	return failed
}

// refusal returns the fault for the JSON or text of an error. blamesRequest is what its status
// or type says, which a full context, a refused image and a spend limit overrule.
func refusal(status int, failure string, blamesRequest bool, err error) *wire.ModelError {
	failed := &wire.ModelError{Fault: wire.FaultRejected, Err: err}
	failed.Cause, failed.Blame = causeOf(status, failure)
	for _, known := range []error{wire.ErrContextFull, wire.ErrImageRefused} {
		if failed.Is(known) {
			failed.Err = fmt.Errorf("%w: %w", known, err) // so that the message says it too
			return failed
		}
	}
	if blamesRequest || OverSpendLimit(failure) {
		return failed
	}
	return &wire.ModelError{Fault: wire.FaultUnavailable, Err: err}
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
	failed := refusal(status, failure.Raw, blamesARequest().MatchString(kind) || rejects(status), err)
	if policyRefusal().MatchString(kind) && !failed.Is(wire.ErrContextFull) && !failed.Is(wire.ErrImageRefused) {
		return &wire.ModelError{Fault: wire.FaultRefused, Err: err}
	}
	return failed
}

// rejects reports whether an HTTP status blames the request, so that sending it again is no use.
func rejects(status int) bool {
	return status/100 == 4 && status != statusRequestTimeout && status != statusConflict && status != statusTooManyRequests
}
