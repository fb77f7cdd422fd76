package openapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpguts"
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
			c.given[slotOf(inQuery, name)] = true
		}
	}
	if err := setHeaders(http.Header{}, c.headers); err != nil {
		return nil, err
	}
	for name := range c.headers {
		c.given[slotOf(inHeader, name)] = true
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
