package openapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"golang.org/x/net/http/httpguts"

	"github.com/toolcrib/toolcrib/internal/secret"
)

const maxRedirects = 10

// A client is what the endpoints of one document share: the way to the API, and its credentials.
type client struct {
	http        http.Client
	base        *url.URL // nil if the app gives none
	headers     map[string]string
	headersFunc func(context.Context) (map[string]string, error)
	// keys are the parameters that the document's security schemes name, and
	// given are those that the app fills in.
	keys, given map[slot]bool
}

// A slot is the place and name of a parameter, in lower case.
type slot struct{ in, name string }

func slotOf(in, name string) slot { return slot{strings.ToLower(in), strings.ToLower(name)} }

func newClient(doc *document, opts *Options) (*client, error) {
	c := &client{
		http: *cmp.Or(opts.Client, http.DefaultClient), headers: maps.Clone(opts.Headers), headersFunc: opts.HeadersFunc,
		keys: map[slot]bool{}, given: map[slot]bool{},
	}
	c.http.CheckRedirect = withinOrigin(c.http.CheckRedirect)
	if opts.BaseURL != "" {
		var err error
		if c.base, err = parseBaseURL(opts.BaseURL); err != nil {
			return nil, err
		}
		for name := range c.base.Query() {
			c.given[slotOf(openapi3.ParameterInQuery, name)] = true
		}
	}
	if err := setHeaders(http.Header{}, c.headers); err != nil {
		return nil, err
	}
	for name := range c.headers {
		c.given[slotOf(openapi3.ParameterInHeader, name)] = true
	}
	schemes := doc.root["components"].Get("securitySchemes")
	if doc.swagger {
		schemes = doc.root["securityDefinitions"]
	}
	for _, value := range objectOf(schemes) {
		if scheme, _ := doc.resolve(value); scheme["type"].Str == "apiKey" {
			c.keys[slotOf(scheme.text("in"), scheme.text("name"))] = true
		}
	}
	return c, nil
}

// withinOrigin returns a redirect policy that stays on the first request's origin.
// Go would drop some headers on the way to another, but not an API key, and not
// what a transport adds. A write is never turned into a GET, which would look
// like success.
func withinOrigin(own func(*http.Request, []*http.Request) error) func(*http.Request, []*http.Request) error {
	return func(next *http.Request, via []*http.Request) error {
		first := via[0]
		sameOrigin := next.URL.Scheme == first.URL.Scheme && strings.EqualFold(next.URL.Host, first.URL.Host)
		switch {
		case !sameOrigin || next.Method != first.Method || len(via) >= maxRedirects:
			return http.ErrUseLastResponse
		case own != nil:
			return own(next, via)
		}
		return nil
	}
}

func isHeaderValue(text string) bool { return httpguts.ValidHeaderFieldValue(text) }

// setHeaders adds the app's headers. Its errors name no value, and no name that may be one.
func setHeaders(header http.Header, values map[string]string) error {
	for name, value := range values {
		switch value = strings.TrimSpace(value); {
		case !httpguts.ValidHeaderFieldName(name):
			return errors.New("the name of a header has a character that HTTP does not allow")
		case !isHeaderValue(value):
			return fmt.Errorf("the header %s has a control character in its value", name)
		case value == "":
			header.Del(name)
		default:
			header.Set(name, value)
		}
	}
	return nil
}

var (
	// protocolHeader matches the headers that steer a request or say whom it is from.
	protocolHeader = regexp.MustCompile(`^(host|accept|accept-encoding|content-(type|length|encoding)|transfer-encoding|connection|upgrade|te|trailer|expect|` +
		`forwarded|x-forwarded-.*|x-real-ip|x-(original|rewrite)-url|x-(http-)?method(-override)?|proxy-.*)$`)
	// credentialHeader matches the names of headers and cookies that carry credentials by custom.
	credentialHeader = regexp.MustCompile(`(auth|authorization|authentication|cookie|secret|password|session([-_]?id)?|` +
		`(api|app|access|auth|secret|subscription)[-_]?key|(access|api|auth|bearer|private|refresh|security|session|[cx]srf)[-_]?token)$|^(x-)?token$`)
	// credentialQuery is narrower, since a "token" or "key" in a query is often only a cursor.
	credentialQuery = regexp.MustCompile(`^(api[-_]?key|(access|api|auth|oauth|private)[-_]?token|client[-_]?secret)$`)
)

func (c *client) isCredential(s slot) bool {
	switch s.in {
	case openapi3.ParameterInPath:
		return false
	case openapi3.ParameterInQuery:
		return c.keys[s] || credentialQuery.MatchString(s.name)
	}
	return c.keys[s] || credentialHeader.MatchString(s.name)
}

// withholds reports whether a parameter is not the model's to fill in.
func (c *client) withholds(in, name string) bool {
	s := slotOf(in, name)
	return c.given[s] || c.isCredential(s) ||
		s.in == openapi3.ParameterInHeader && protocolHeader.MatchString(s.name) ||
		s.in == openapi3.ParameterInQuery && s.name == "_method"
}

// credentialsIn returns the credentials in a request, as far as their names give them away.
func (c *client) credentialsIn(req *http.Request) (found []string) {
	for name, values := range req.Header {
		if name != "Cookie" && c.isCredential(slotOf(openapi3.ParameterInHeader, name)) {
			found = append(found, values...)
		}
	}
	for name, values := range req.URL.Query() {
		if c.isCredential(slotOf(openapi3.ParameterInQuery, name)) {
			found = append(found, values...)
		}
	}
	for _, cookie := range req.Cookies() {
		if c.isCredential(slotOf(openapi3.ParameterInCookie, cookie.Name)) {
			found = append(found, cookie.Value)
		}
	}
	if _, password, ok := req.BasicAuth(); ok {
		found = append(found, password)
	}
	return found
}

// suppliedByApp returns every value that may be a credential of a request: those
// that the app gave us, and those that its transport added on the way to sent.
func (c *client) suppliedByApp(perCall map[string]string, built, sent *http.Request) []string {
	found := slices.Concat(slices.Collect(maps.Values(c.headers)), slices.Collect(maps.Values(perCall)), c.credentialsIn(sent))
	for _, cookie := range sent.Cookies() {
		found = append(found, cookie.Value)
	}
	if c.base != nil {
		found = append(found, secret.InURL(c.base.String())...)
	}
	for name, values := range sent.Header {
		if built.Header[name] == nil && name != "Referer" {
			found = append(found, values...)
		}
	}
	builtQuery := built.URL.Query()
	for name, values := range sent.URL.Query() {
		if !builtQuery.Has(name) {
			found = append(found, values...)
		}
	}
	return found
}
