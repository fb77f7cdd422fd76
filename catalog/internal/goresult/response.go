package goresult

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strings"

	"github.com/toolcrib/toolcrib/internal/lazy"
	"github.com/toolcrib/toolcrib/internal/secret"
)

// maxBodyBytes is how much of an HTTP response's body a tool returns.
const maxBodyBytes = 1 << 20

// httpResponse returns the response that value is, embeds or has as a field that JSON would show, or nil.
func httpResponse(value any) *http.Response { return embeddedResponse(value, maxDepth) }

func embeddedResponse(value any, depth int) *http.Response {
	if response, ok := value.(*http.Response); ok {
		return response
	}
	v := inside(reflect.ValueOf(value))
	if v.Kind() != reflect.Struct || depth == 0 {
		return nil
	}
	if v.Type() == reflect.TypeFor[http.Response]() {
		return new(v.Interface().(http.Response))
	}
	for i := range v.NumField() {
		if f := v.Type().Field(i); f.IsExported() && (f.Anonymous || f.Type == reflect.TypeFor[*http.Response]() && f.Tag.Get("json") != "-") {
			if response := embeddedResponse(v.Field(i).Interface(), depth-1); response != nil {
				return response
			}
		}
	}
	return nil
}

// statusOf returns a response's status, or 0.
func statusOf(response any) int {
	if r := httpResponse(response); r != nil {
		return r.StatusCode
	}
	return 0
}

// bodyOf returns what the client has left unread of a response's body. An error says that some of it is missing.
func bodyOf(r *http.Response) (string, error) {
	if r.Body == nil {
		return "", nil
	}
	defer r.Body.Close()
	body, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, maxBodyBytes))
	return string(body), err
}

// ofResponse returns the outcome that only a response can tell. As with net/http, a 403 may be
// no error in Go. The headers are left out, since they may hold credentials.
func ofResponse(reply Reply) Outcome {
	r := httpResponse(reply.Response)
	if r == nil {
		return Outcome{Texts: []string{textDone}}
	}
	outcome := Outcome{Texts: []string{fmt.Sprintf(textStatus, r.StatusCode)}, Failed: r.StatusCode >= http.StatusBadRequest, Generated: true}
	body, err := bodyOf(r)
	fields := ownFields(reply.Response)
	if kept, ok := fields["Body"].([]byte); ok { // The other fields are what the client made of it.
		body, err, fields = string(kept), nil, nil
	}
	if body != "" {
		if outcome.Failed {
			body = withoutSecrets(body, r)
		}
		if outcome.Texts = append(outcome.Texts, body); err != nil {
			outcome.Texts = append(outcome.Texts, textBodyCut)
		}
	}
	if len(fields) > 0 {
		outcome.Value, outcome.HasValue = fields, true
	} else if _, isRaw := reply.Response.(*http.Response); !isRaw && len(outcome.Texts) == 1 && r.StatusCode < http.StatusMultipleChoices {
		outcome.Texts[0] = textDone
	}
	return outcome
}

var answerField = lazy.Regexp(`^(Body|Data|Items|Results?)$`)

// ownFields returns the answer that a struct holds beside its response, without streams and copies of the headers.
// A type that is called just Response serves all of a client's methods, so only a field that is named like an answer counts.
func ownFields(response any) map[string]any {
	v, fields := inside(reflect.ValueOf(response)), map[string]any{}
	for f, value := range v.Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		switch isShared := v.Type().Name() == "Response"; {
		case !f.IsExported() || name == "-" || (f.Anonymous || isShared) && value.IsZero() || isShared && !answerField().MatchString(f.Name):
		case f.Type.Implements(reflect.TypeFor[io.Reader]()) || f.Type.Kind() == reflect.Map && strings.Contains(f.Name, "Header"):
		case httpResponse(value.Interface()) == nil:
			fields[cmp.Or(name, f.Name)] = value.Interface()
		}
	}
	return fields
}

// withoutSecrets hides the credentials that a service may have echoed in a complaint. response may be nil.
func withoutSecrets(text string, response *http.Response) string {
	var secrets secret.Set
	if response != nil && response.Request != nil && response.Request.URL != nil {
		secrets = secret.OfRequest(response.Request, nil)
	}
	return secrets.With(secret.InText(text)...).Hide(text)
}
