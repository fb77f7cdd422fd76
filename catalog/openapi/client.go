package openapi

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/toolcrib/toolcrib/internal/origin"
)

// A client is what the endpoints of one document share: the way to the API, and its credentials.
type client struct {
	http http.Client
	base *url.URL // nil if the app gives none
	// home is the origin that the credentials are for. It is empty if that is in doubt.
	home        string
	headers     map[string]string
	headersFunc func(context.Context) (map[string]string, error)
	// keys are the parameters that the document's security schemes name, and
	// given are those that the app fills in.
	keys, given map[slot]bool
	// opaque says that the app's transport is code of its own, which may add credentials.
	opaque bool
}

// A slot is the place and name of a parameter, in lower case.
type slot struct{ in, name string }

func slotOf(in, name string) slot { return slot{strings.ToLower(in), strings.ToLower(name)} }

func newClient(doc *document, operations []*operation, opts *Options) (*client, error) {
	c := &client{
		http: *origin.Confine(opts.Client), headers: maps.Clone(opts.Headers), headersFunc: opts.HeadersFunc,
		keys: map[slot]bool{}, given: map[slot]bool{},
	}
	c.http.CheckRedirect = keepingMethod(c.http.CheckRedirect)
	if opts.Client != nil && opts.Client.Transport != nil {
		_, standard := opts.Client.Transport.(*http.Transport)
		c.opaque = !standard
	}
	if opts.BaseURL != "" {
		var err error
		if c.base, err = parseBaseURL(opts.BaseURL); err != nil {
			return nil, err
		}
		for name := range c.base.Query() {
			c.given[slotOf(inQuery, name)] = true
		}
	}
	c.home = homeOf(doc, operations, c.base)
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

// keepingMethod returns a redirect policy that never turns a write into a GET,
// whose answer would pass for that of the write.
func keepingMethod(policy func(*http.Request, []*http.Request) error) func(*http.Request, []*http.Request) error {
	return func(next *http.Request, via []*http.Request) error {
		if next.Method != via[0].Method {
			return http.ErrUseLastResponse
		}
		return policy(next, via)
	}
}

// reach decides how an operation is called. One on another origin than the
// API's is called anonymously, and is refused if that would leak or could not work.
func (c *client) reach(op *operation, e *endpoint) (anonymous bool, _ error) {
	inBody := e.body != nil && e.body.credentials != nil
	hasCredentials := c.opaque || inBody || c.headersFunc != nil || len(c.headers) > 0
	if !hasCredentials || origin.Of(e.base) == c.home {
		return false, nil
	}
	if c.opaque || inBody || op.needsCredentials() {
		return false, fmt.Errorf("its server is %s, where the API's credentials may not go; "+
			"if you trust it, load the document again with that base URL", origin.Of(e.base))
	}
	return true, nil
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
