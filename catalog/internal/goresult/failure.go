package goresult

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/toolcrib/toolcrib/internal/lazy"
	"github.com/toolcrib/toolcrib/internal/plain"
)

// maxMessageBytes is how much of a service's complaint is shown.
const maxMessageBytes = 500

// A Failure is an error with the part of it that a model may read.
type Failure struct {
	Err  error
	Text string
}

func (f *Failure) Error() string { return f.Err.Error() }

// explained returns err as a [Failure] if it tells what a service answered, and otherwise as it is.
//
// The error's own text may hold an address or a key. A status holds neither.
// withMessage also shows the service's message, where the status says that the request was at fault.
func explained(err error, response any, withMessage bool) (failure error) {
	defer func() {
		if recover() != nil { // from a method of an error that is only half filled in
			failure = err
		}
	}()
	f := findings{response: httpResponse(response)}
	f.search(err)
	if f.status == 0 && f.response != nil {
		f.status = f.response.StatusCode
	}
	var text string
	switch {
	case f.rpcCode != "":
		text = fmt.Sprintf(textRefused, f.rpcCode)
		withMessage = withMessage && slices.Contains(faultyRequestCodes, f.rpcCode)
	case f.status >= http.StatusInternalServerError:
		text, withMessage = fmt.Sprintf(textServiceFailed, statusLine(f.status)), false
	case f.status >= http.StatusBadRequest:
		text = fmt.Sprintf(textRefused, statusLine(f.status))
		withMessage = withMessage && !slices.Contains(credentialStatuses, f.status)
	case withMessage && f.code != "":
		text, withMessage = fmt.Sprintf(textRefused, f.code), false
	case f.status >= http.StatusOK:
		text, withMessage = fmt.Sprintf(textFailedAfter, statusLine(f.status)), false
	case errors.Is(err, sql.ErrNoRows) || f.innermost == "record not found" || f.innermost == "resource not found":
		text, withMessage = textNoRows, false
	case f.sqlState != "":
		text, withMessage = fmt.Sprintf(textBadValues, f.sqlState), false
	default:
		return err
	}
	if !withMessage {
		return &Failure{err, text}
	}
	if message := f.complaint(); message != "" {
		text += " " + fmt.Sprintf(textMessage, plain.Short(withoutSecrets(message, f.response), maxMessageBytes))
	}
	return &Failure{err, text}
}

// complaint returns the service's own words, from the best place that has any.
func (f *findings) complaint() string {
	message := cmp.Or(strings.TrimPrefix(strings.Join(append([]string{f.message}, f.details...), "; "), "; "), f.code)
	if message != "" || f.response == nil || f.response.StatusCode != f.status {
		return message
	}
	if body, _ := bodyOf(f.response); body != "" {
		return body
	}
	// The client has made a plain error of the body. With the request at hand, its credentials can be hidden.
	if f.response.Request != nil && !strings.Contains(f.innermost, "://") {
		return f.innermost
	}
	return ""
}

func statusLine(status int) string {
	return strings.TrimSpace(fmt.Sprintf(textStatus, status) + " " + http.StatusText(status))
}

var (
	// credentialStatuses come with messages that may quote a key.
	credentialStatuses = []int{http.StatusUnauthorized, http.StatusForbidden, http.StatusProxyAuthRequired}
	faultyRequestCodes = []string{"InvalidArgument", "NotFound", "AlreadyExists", "FailedPrecondition", "OutOfRange"}

	statusField   = lazy.Regexp(`(?i)^(http)?(status|code|statuscode)$`)
	enclosingName = lazy.Regexp(`(?i)(resp|response|status|error|errorobject|payload)$`)
	messageField  = lazy.Regexp(`^(Error)?(Message|Msg|Detail|Body)$`)
	detailsField  = lazy.Regexp(`^(Errors|(Error)?Messages)$`)

	statusText = lazy.Regexp(`\b([45]\d\d) ([A-Z].*)|(?i:\b(?:HTTP|status|status ?code)[:= ]+)([45]\d\d)\b`)
	rpcText    = lazy.Regexp(`(?s)^rpc error: code = ([A-Za-z]+) desc = (.*)`)
	// codeText matches an error that is only a code, such as channel_not_found.
	codeText = lazy.Regexp(`^[a-z]{1,20}(_[a-z]{1,20}){1,7}$`)
)

// findings are what an error and those that it wraps tell. The innermost that tells something is closest to the service.
type findings struct {
	status            int
	rpcCode, sqlState string
	code, message     string
	details           []string
	innermost         string // the text of the innermost error
	response          *http.Response
}

func (f *findings) search(err error) {
	if !inside(reflect.ValueOf(err)).IsValid() {
		return
	}
	switch wrapper := err.(type) { //nolint:errorlint // this is the walk that errors.As makes
	case interface{ Unwrap() error }:
		f.search(wrapper.Unwrap())
	case interface{ Unwrap() []error }:
		for _, inner := range wrapper.Unwrap() {
			f.search(inner)
		}
	}
	f.readMethods(err)
	f.readFields(reflect.ValueOf(err), maxDepth)
	f.readText(err.Error())
	f.innermost = cmp.Or(f.innermost, err.Error())
}

func (f *findings) readMethods(err any) {
	switch e := err.(type) {
	case interface{ HTTPStatusCode() int }:
		f.noteStatus(e.HTTPStatusCode())
	case interface{ StatusCode() int }:
		f.noteStatus(e.StatusCode())
	case interface{ Code() int }:
		f.noteStatus(e.Code())
	}
	if e, ok := err.(interface {
		ErrorCode() string
		ErrorMessage() string
	}); ok {
		f.code, f.message = cmp.Or(f.code, plain.Short(e.ErrorCode(), 100)), cmp.Or(f.message, e.ErrorMessage())
	}
	// The classes 22 and 23 are bad data and broken constraints, which the caller can correct.
	if e, ok := err.(interface{ SQLState() string }); ok && (strings.HasPrefix(e.SQLState(), "22") || strings.HasPrefix(e.SQLState(), "23")) {
		f.sqlState = e.SQLState()
	}
}

func (f *findings) readFields(v reflect.Value, depth int) {
	if v.IsValid() && v.CanInterface() && f.response == nil {
		f.response, _ = reflect.TypeAssert[*http.Response](v)
	}
	if v = inside(v); v.Kind() != reflect.Struct || depth == 0 {
		return
	}
	for field, value := range v.Fields() {
		switch inner := inside(value); {
		case inner.CanInt() && statusField().MatchString(field.Name):
			f.noteStatus(int(inner.Int()))
		case inner.Kind() == reflect.String && messageField().MatchString(field.Name):
			f.message = cmp.Or(f.message, inner.String())
		case (inner.Kind() == reflect.Slice || inner.Kind() == reflect.Map) && inner.Type().Elem().Kind() == reflect.String && detailsField().MatchString(field.Name):
			f.readDetails(inner)
		case field.Anonymous || enclosingName().MatchString(field.Name):
			f.readFields(value, depth-1)
		}
	}
}

// readDetails takes a list of messages, or a map of them by the name of the field at fault.
func (f *findings) readDetails(messages reflect.Value) {
	for key, message := range messages.Seq2() {
		if key.Kind() == reflect.String {
			f.details = append(f.details, key.String()+": "+message.String())
		} else {
			f.details = append(f.details, message.String())
		}
	}
	slices.Sort(f.details) // A map has no order.
	f.details = slices.Compact(f.details)
}

func (f *findings) readText(text string) {
	if match := rpcText().FindStringSubmatch(text); match != nil && f.rpcCode == "" {
		f.rpcCode, f.message = match[1], match[2]
	}
	if match := statusText().FindStringSubmatch(text); match != nil {
		if status, _ := strconv.Atoi(match[1] + match[3]); match[1] == "" || strings.HasPrefix(match[2], http.StatusText(status)) {
			f.noteStatus(status)
		}
	}
	if codeText().MatchString(text) {
		f.code = cmp.Or(f.code, text)
	}
}

func (f *findings) noteStatus(status int) {
	if f.status == 0 && status >= http.StatusBadRequest && http.StatusText(status) != "" {
		f.status = status
	}
}
