// Package loopback tells requests that come from this machine from those that a web page makes
// through the user's browser.
package loopback

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// Host reports whether a host, which may have a port, names the loopback interface. It looks no
// name up, because any site can point its own name at this machine.
func Host(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	ip, err := netip.ParseAddr(name)
	return err == nil && ip.IsLoopback() || strings.EqualFold(name, "localhost")
}

// FromOtherSite reports whether a browser made the request for a page that is not on this machine.
func FromOtherSite(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	if origin == "" {
		return r.Header.Get("Sec-Fetch-Site") == "cross-site"
	}
	page, err := url.Parse(origin)
	return err != nil || !Host(page.Host)
}

// IsToken reports whether a request has given a server's token, which keeps out this machine's other users. It compares
// digests, so that the time taken tells nothing of the token, not even its length.
func IsToken(given, token string) bool {
	got, want := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(token))
	return subtle.ConstantTimeCompare(got[:], want[:]) == 1
}
