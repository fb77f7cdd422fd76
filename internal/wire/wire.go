// Package wire holds what the provider adapters share.
package wire

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/schema"
)

// MaxReplyBytes is the most that we read of one response.
const MaxReplyBytes = 64 << 20

// ErrCut reports a stream that ended before its last event.
var ErrCut = fmt.Errorf("the stream ended early: %w", io.ErrUnexpectedEOF)

// Limit makes reading resp fail after [MaxReplyBytes].
func Limit(resp *http.Response, err error) (*http.Response, error) {
	if err == nil {
		resp.Body = http.MaxBytesReader(nil, resp.Body, MaxReplyBytes)
	}
	return resp, err
}

// Failure classifies an SDK's error. status is that of an error response, or 0.
func Failure(err error, status int) error {
	fault := binder.FaultMalformed
	_, unreached := errors.AsType[*url.Error](err)
	_, dropped := errors.AsType[*net.OpError](err)
	switch {
	case rejects(status):
		fault = binder.FaultRejected
	case status >= http.StatusBadRequest || unreached || dropped:
		fault = binder.FaultUnavailable
	}
	return &binder.ModelError{Fault: fault, Status: status, Err: cause{err}}
}

// Wrap returns a fault that was caused by err.
func Wrap(fault binder.Fault, err error) error {
	return &binder.ModelError{Fault: fault, Err: cause{err}}
}

// A cause is an error whose text a server may have written, made fit to print.
type cause struct{ error }

func (c cause) Error() string { return plain.Short(c.error.Error(), 1000) }
func (c cause) Unwrap() error { return c.error }

// Fail returns a fault with its explanation, if there is one.
func Fail(fault binder.Fault, why string) error {
	if why == "" {
		return &binder.ModelError{Fault: fault}
	}
	return Wrap(fault, errors.New(why))
}

// Reported returns the fault for an error that a body or event holds in spite
// of its status, or nil if failure is empty.
func Reported(failure gjson.Result) error {
	if !isSet(failure) {
		return nil
	}
	fault, code := binder.FaultUnavailable, failure.Get("code")
	kind := code.Str + failure.Get("type").Str
	if strings.Contains(kind, "invalid") || strings.Contains(kind, "context_") || rejects(int(code.Int())) {
		fault = binder.FaultRejected
	}
	return Fail(fault, cmp.Or(failure.Get("message").Str, failure.String()))
}

// rejects reports whether an HTTP status blames the request, so that sending it again is no use.
func rejects(status int) bool {
	return status/100 == 4 && status != http.StatusTooManyRequests && status != http.StatusRequestTimeout
}

func isSet(v gjson.Result) bool {
	return !slices.Contains([]string{"", "null", "false", `""`, "[]", "{}"}, v.Raw)
}

// Reply returns an assistant's message that has text, if there is any.
func Reply(text string) binder.Message {
	m := binder.Message{Role: binder.RoleAssistant}
	if text != "" {
		m.Parts = []catalog.Part{catalog.Text(text)}
	}
	return m
}

// Parse reads a response body or stream event, which must be a JSON object.
func Parse(text string) (gjson.Result, error) {
	v, err := schema.ParseObject(plain.Valid(text))
	if err != nil {
		return v, Fail(binder.FaultMalformed, "the response "+err.Error())
	}
	return v, nil
}

// CheckMode returns an error unless the API can do mode.
func CheckMode(api string, mode binder.Mode, can ...binder.Mode) error {
	if slices.Contains(can, mode) {
		return nil
	}
	return fmt.Errorf("%s cannot do the mode %q; it has %v", api, mode, can)
}

// CheckFields returns an error that names the fields of body which would take
// over the history or tools.
func CheckFields(body string, owned ...string) error {
	var taken []string
	for _, field := range owned {
		if v := gjson.Get(body, field); isSet(v) || v.IsObject() {
			taken = append(taken, field)
		}
	}
	if taken == nil {
		return nil
	}
	return fmt.Errorf("the request sets %s, which would take history or tools away from the binder", strings.Join(taken, ", "))
}

// Array joins JSON values into an array.
func Array(values []string) string { return "[" + strings.Join(values, ",") + "]" }

// Set returns the JSON object with the JSON value raw at path.
func Set(object, path, raw string) string {
	if set, err := sjson.SetRaw(object, path, raw); err == nil {
		return set
	}
	return object
}

// SetString is [Set] for a string. An object that already has it keeps its bytes.
func SetString(object, path, value string) string {
	if v := gjson.Get(object, path); v.Type == gjson.String && v.Str == value {
		return object
	}
	return Set(object, path, plain.JSON(value))
}

// Delete returns the JSON object without path.
func Delete(object, path string) string {
	if deleted, err := sjson.Delete(object, path); err == nil {
		return deleted
	}
	return object
}

// Text returns a JSON string's value, and any other value's JSON: some servers
// send a call's arguments as an object.
func Text(v gjson.Result) string {
	if v.Type == gjson.String {
		return v.Str
	}
	return v.Raw
}
