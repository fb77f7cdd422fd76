package goresult

import (
	"net/http"
	"reflect"
	"strings"

	"github.com/toolcrib/toolcrib/internal/lazy"
)

// Clients that are generated from an API's document may return each reply that it lists as a value, a refusal too.

var closedSetName = lazy.Regexp(`(Res|Response(Object)?)$`)

// variant returns the name of the answer's type, if the function declares a closed set of them: an
// interface with one method, named like GetPetRes. JSON alone would show NotFound{} and NoContent{} alike.
func (reply Reply) variant() string {
	answer := inside(reflect.ValueOf(reply.Answer))
	if !answer.IsValid() || reply.Declared.Kind() != reflect.Interface || reply.Declared.NumMethod() != 1 || !closedSetName().MatchString(reply.Declared.Name()) {
		return ""
	}
	return answer.Type().Name()
}

// A refusal is an answer that stands for a failing status.
type refusal struct {
	StatusCode int
	Response   any
}

func (r *refusal) Error() string { return statusLine(r.StatusCode) }

// refusalIn returns the failure that an answer stands for, or nil. Either its variant is named
// after a status, or it holds only a status and a response. In any other record, a status is data.
func refusalIn(answer any, variant string) error {
	if v := inside(reflect.ValueOf(answer)); v.Kind() == reflect.Struct && v.NumField() > 0 && v.Type().Field(0).Name == "StatusCode" {
		fields := v.NumField() // A variant may also have a field for each header.
		isEnvelope := fields == 1 || v.Type().Field(fields-1).Name == "Response" && (fields == 2 || variant != "")
		if status := v.Field(0); isEnvelope && status.CanInt() && status.Int() >= http.StatusBadRequest {
			return &refusal{int(status.Int()), answer}
		}
	}
	for status := http.StatusBadRequest; variant != "" && status <= http.StatusNetworkAuthenticationRequired; status++ {
		if name := strings.ReplaceAll(http.StatusText(status), " ", ""); name != "" && strings.HasSuffix(variant, name) {
			return &refusal{status, answer}
		}
	}
	return nil
}
