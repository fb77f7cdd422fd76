// Package wire holds what the provider adapters share.
package wire

import (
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
	case status == http.StatusTooManyRequests || status == http.StatusRequestTimeout || status >= 500:
		fault = binder.FaultUnavailable
	case status >= 400:
		fault = binder.FaultRejected
	case unreached || dropped:
		fault = binder.FaultUnavailable
	}
	return &binder.ModelError{Fault: fault, Status: status, Err: err}
}

// Fail returns a fault with its explanation, if there is one.
func Fail(fault binder.Fault, why string) error {
	if why == "" {
		return &binder.ModelError{Fault: fault}
	}
	return &binder.ModelError{Fault: fault, Err: errors.New(plain.Short(why, 500))}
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
		if v := gjson.Get(body, field); v.Type != gjson.Null && v.Type != gjson.False && v.Raw != "[]" && v.Raw != `""` {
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
