// Package goresult works out what a model reads of the values that a Go function
// returned. It knows iterators, HTTP responses and the errors of API clients by their
// shape, and so has no code for any one client.
package goresult

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/goschema"
)

// maxDepth is how deep in a response or error its parts are looked for, as in Response.Response.StatusCode.
const maxDepth = 4

// A Reply is what a generated tool returns: the results of a function that was not written for a model.
type Reply struct {
	Answer any
	// Declared is the type that the function declares for its answer.
	Declared reflect.Type
	// NoAnswer says that the function has no such result, which differs from one that is nil.
	NoAnswer bool
	// Response is the result that tells how the answer came, if there is one.
	Response any
}

// An Outcome is what a model reads: the texts, and then the value.
type Outcome struct {
	Texts []string
	// Value is the function's own answer, or what was made of it. It counts only if HasValue is set.
	Value    any
	HasValue bool
	Failed   bool
	// Generated says that the function returned a [Reply].
	Generated bool
}

// Read returns the outcome of a call with these arguments. Its error is the function's, or an iterator's.
func Read[Out any](ctx context.Context, arguments []byte, out Out, err error) (Outcome, error) {
	reply, generated := any(out).(Reply)
	if !generated {
		reply = Reply{Answer: out, Declared: reflect.TypeFor[Out]()}
	}
	return reply.read(ctx, arguments, generated, err)
}

func (reply Reply) read(ctx context.Context, arguments []byte, generated bool, err error) (Outcome, error) {
	kind := reply.variant()
	if err == nil && (generated || kind != "") {
		err = refusalIn(reply.Answer, kind)
	}
	if err != nil {
		return Outcome{}, explained(err, reply.Response, generated)
	}
	if httpResponse(reply.Answer) != nil {
		reply = Reply{NoAnswer: true, Response: reply.Answer}
	}
	_, isVerdict := reply.Answer.(bool) // some clients answer a question by turning a 404 into false
	if status := statusOf(reply.Response); reply.NoAnswer || status >= http.StatusBadRequest && (!isVerdict || status != http.StatusNotFound) {
		return ofResponse(reply), nil
	}
	value, err := drained(ctx, reply.Answer, arguments)
	if err != nil {
		return Outcome{}, explained(err, reply.Response, generated)
	}
	if counter, ok := value.(interface{ RowsAffected() (int64, error) }); ok {
		value = rowsAffected(counter.RowsAffected())
	} else if counter, ok := value.(interface{ RowsAffected() int64 }); ok {
		value = rowsAffected(counter.RowsAffected(), nil)
	}
	if v := reflect.ValueOf(value); generated && v.Kind() == reflect.Slice && v.IsNil() {
		value = reflect.MakeSlice(v.Type(), 0, 0).Interface()
	}
	if next := nextPage(reply.Response, value); len(next) > 0 {
		next["result"] = value
		value = next
	}
	outcome := Outcome{Value: value, HasValue: true, Generated: generated}
	if kind != "" {
		outcome.Texts, outcome.Failed = []string{fmt.Sprintf(textVariant, kind)}, strings.HasSuffix(kind, "Error")
	}
	return outcome, nil
}

// rowsAffected is what is shown of the result of an SQL statement, whose fields are not exported.
func rowsAffected(rows int64, err error) any {
	if err != nil { // the driver does not count them
		return textDone
	}
	return map[string]int64{"rows_affected": rows}
}

// Encode returns value as JSON, or says why it has none. For a generated tool it uses words where
// JSON would give a bare number, and a value that is one string loses its quotes.
//
// There is no error, since the call has taken effect by now, and a model that heard of a failure would make it again.
func Encode(value any, generated bool) (text string) {
	reason := fmt.Sprintf(textEncoderFailed, value) // the words of the app's own encoder are not for the model
	defer func() {
		if recover() != nil {
			text = fmt.Sprintf(textUnencodable, reason)
		}
	}()
	text, err := goschema.Marshal(value, generated)
	if e, ok := errors.AsType[*json.UnsupportedValueError](err); ok {
		reason = fmt.Sprintf(textUnsupportedValue, e.Str)
	} else if e, ok := errors.AsType[*json.UnsupportedTypeError](err); ok {
		reason = fmt.Sprintf(textUnsupportedType, e.Type)
	}
	switch {
	case err != nil:
		return fmt.Sprintf(textUnencodable, reason)
	case generated && text[0] == '"':
		return gjson.Parse(text).Str
	}
	return text
}

// inside returns the value that v points to or holds, which is invalid if there is none.
func inside(v reflect.Value) reflect.Value {
	for v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	return v
}
