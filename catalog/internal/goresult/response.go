package goresult

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"regexp"
	"strings"

	"github.com/toolcrib/toolcrib/internal/secret"
)

// maxBodyBytes is how much of an HTTP response's body a tool returns.
const maxBodyBytes = 1 << 20

// httpResponse returns the response that value is or embeds, or nil.
func httpResponse(value any) *http.Response {
	if response, ok := value.(*http.Response); ok {
		return response
	}
	v := inside(reflect.ValueOf(value))
	if v.Kind() != reflect.Struct {
		return nil
	}
	if response, ok := reflect.TypeAssert[http.Response](v); ok {
		return &response
	}
	for i := range v.NumField() {
		if f := v.Type().Field(i); f.Anonymous && f.IsExported() {
			if response := httpResponse(v.Field(i).Interface()); response != nil {
				return response
			}
		}
	}
	return nil
}

func failed(response any) bool {
	r := httpResponse(response)
	return r != nil && r.StatusCode >= http.StatusBadRequest
}

// ofResponse returns the outcome that only a response can tell. As with net/http, a 403 may be
// no error in Go. The headers are left out, since they may hold credentials.
func ofResponse(reply Reply) Outcome {
	r := httpResponse(reply.Response)
	if r == nil {
		return Outcome{Texts: []string{textDone}}
	}
	outcome := Outcome{Texts: []string{fmt.Sprintf(textStatus, r.StatusCode)}, Failed: failed(r), Generated: true}
	if r.Body != nil {
		defer r.Body.Close()
		if body, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, maxBodyBytes)); len(body) > 0 { // the client may have read it already
			text := string(body)
			if outcome.Failed {
				text = withoutSecrets(text, r)
			}
			if outcome.Texts = append(outcome.Texts, text); err != nil {
				outcome.Texts = append(outcome.Texts, textBodyCut)
			}
		}
	}
	if fields := ownFields(reply.Response); len(fields) > 0 {
		outcome.Value, outcome.HasValue = fields, true
	} else if _, isRaw := reply.Response.(*http.Response); !isRaw && len(outcome.Texts) == 1 && r.StatusCode < http.StatusMultipleChoices {
		outcome.Texts[0] = textDone
	}
	return outcome
}

// ownFields returns the answer that a struct holds beside the response that it embeds.
// A type that is called just Response serves all of a client's methods, and holds none.
func ownFields(response any) map[string]any {
	v, fields := inside(reflect.ValueOf(response)), map[string]any{}
	if v.Type().Name() == "Response" {
		return nil
	}
	for f, value := range v.Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if f.IsExported() && name != "-" && (!f.Anonymous || !value.IsZero() && httpResponse(value.Interface()) == nil) {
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

var (
	// cursorField matches the fields of a response that lead to the next page.
	cursorField = regexp.MustCompile(`^(Next(Page|PageToken|Cursor|Token|Offset|Marker|Key)|(End)?Cursor|After|Continuation(Token)?)$`)
	linkField   = regexp.MustCompile(`^Next(Page)?(Link|URL|Url|URI|Uri)?$`)
	moreField   = regexp.MustCompile(`^Has(More|Next|NextPage)$`)
	// pageParameter matches the parts of a link that are shown. The others may hold a key.
	pageParameter = regexp.MustCompile(`(?i)^(page|page_?token|cursor|offset|marker|(\w+_)?after|since|start|skip)$`)
	innerCapital  = regexp.MustCompile(`\B[A-Z]`)
)

// maxPageDepth is how deep in a response its paging is looked for, as in Meta.Pagination.NextPage.
const maxPageDepth = 3

// nextPage returns the way to the page after this response's, if there is one.
func nextPage(response any) map[string]any {
	p := paging{cursors: map[string]any{}}
	p.gather(reflect.ValueOf(response), maxPageDepth)
	if p.last {
		return nil
	}
	if link, err := url.Parse(p.link); err == nil && len(p.cursors) == 0 {
		for name, values := range link.Query() {
			if pageParameter.MatchString(name) {
				p.cursors["next_"+name] = values[0]
			}
		}
	}
	if len(p.cursors) == 0 && (p.more || p.link != "") {
		p.cursors["more"] = textMore
	}
	return p.cursors
}

type paging struct {
	cursors map[string]any
	link    string
	// more and last are what a flag such as HasMore says, if there is one.
	more, last bool
}

func (p *paging) gather(v reflect.Value, depth int) {
	if v = inside(v); v.Kind() != reflect.Struct || depth == 0 || v.Type().PkgPath() == "net/http" {
		return
	}
	for f, value := range v.Fields() {
		switch value = inside(value); {
		case !f.IsExported() || !value.IsValid():
		case value.Kind() == reflect.Struct:
			p.gather(value, depth-1)
		case value.Kind() == reflect.Bool && moreField.MatchString(f.Name):
			p.more, p.last = value.Bool(), !value.Bool()
		case value.IsZero():
		case value.Kind() == reflect.String && linkField.MatchString(f.Name) && strings.ContainsAny(value.String(), "/?"):
			p.link = value.String()
		case cursorField.MatchString(f.Name) || f.Name == "Next":
			p.cursors[strings.ToLower(innerCapital.ReplaceAllString(f.Name, "_$0"))] = value.Interface()
		}
	}
}
