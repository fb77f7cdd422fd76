// Package origin holds the rule that all our HTTP clients keep: a credential goes
// only to the origin that it was given for. An origin is a scheme, a host and a port.
//
// Go's own rule is weaker. On a redirect it drops Authorization and cookies only
// for another domain, and it never drops an API key, or what a transport adds.
package origin

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strings"
)

// maxRedirects is as many as Go follows by default.
const maxRedirects = 10

// Of returns the origin of u, such as "https://example.com:443". It holds no
// password, path or query, so it is safe to print.
func Of(u *url.URL) string {
	port := "80"
	if u.Scheme == "https" {
		port = "443"
	}
	return u.Scheme + "://" + net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), port))
}

// Same reports whether a credential that was given for one URL may go to the other.
func Same(a, b *url.URL) bool { return Of(a) == Of(b) }

// Confine returns a copy of client, or of [http.DefaultClient] if that is nil, which
// follows no redirect to another origin. It returns such a redirect as the response,
// which [Check] recognizes. Within the origin, the client's own policy holds.
func Confine(client *http.Client) *http.Client {
	confined := *cmp.Or(client, http.DefaultClient)
	own := confined.CheckRedirect
	confined.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		switch {
		case !Same(next.URL, via[0].URL):
			return http.ErrUseLastResponse
		case own != nil:
			return own(next, via)
		}
		return checkCount(via)
	}
	return &confined
}

// Anonymous returns a client for public files, which may be stored anywhere. It
// follows a redirect to another origin, and takes no header there but Range.
func Anonymous() *http.Client {
	return &http.Client{CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if !Same(next.URL, via[0].URL) {
			maps.DeleteFunc(next.Header, func(name string, _ []string) bool { return name != "Range" })
		}
		return checkCount(via)
	}}
}

func checkCount(via []*http.Request) error {
	if len(via) >= maxRedirects {
		return errors.New("too many redirects")
	}
	return nil
}

// A RedirectError reports a redirect to another origin, which was not followed.
type RedirectError struct {
	Status int
	// To is the other origin.
	To string
}

func (e *RedirectError) Error() string {
	return fmt.Sprintf("the server redirects to %s, where its credentials may not go; if you trust that address, make it the URL", e.To)
}

// Check returns a [*RedirectError] if resp, the response to req, redirects to another origin.
func Check(req *http.Request, resp *http.Response) error {
	if resp.StatusCode/100 == 3 {
		if to, err := req.URL.Parse(resp.Header.Get("Location")); err == nil && !Same(to, req.URL) {
			return &RedirectError{Status: resp.StatusCode, To: Of(to)}
		}
	}
	return nil
}
