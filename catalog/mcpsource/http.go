package mcpsource

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"

	"github.com/toolcrib/toolcrib/internal/inflight"
)

var errTooLarge = fmt.Errorf("a message is larger than the limit of %d MiB", maxMessageBytes>>20)

// httpClient returns the endpoint and the client for the SDK to use on this link.
// The client is a copy of base, which may be nil.
func (l *link) httpClient(s *Server, address string, base *http.Client, oauth bool) (string, *http.Client, error) {
	endpoint, err := url.Parse(address)
	if err != nil {
		return "", nil, err
	}
	var client http.Client
	if base != nil {
		client = *base
	}
	if l.cookies = client.Jar != nil; l.cookies && l.owner != nil {
		// Cookies can make a session too, so each caller has a jar of its own.
		if client.Jar, err = cookiejar.New(nil); err != nil {
			return "", nil, err
		}
	}
	if client.Transport == nil {
		client.Transport = http.DefaultTransport
		if shared, ok := client.Transport.(*http.Transport); ok {
			own := shared.Clone() // so that its idle connections are ours to close
			own.MaxIdleConnsPerHost = own.MaxIdleConns
			client.Transport, l.release = own, own.CloseIdleConnections
		}
	}
	client.Transport = &roundTripper{next: client.Transport, origin: origin(endpoint), user: endpoint.User, server: s, link: l, oauth: oauth}
	endpoint.User = nil
	return endpoint.String(), &client, nil
}

func origin(u *url.URL) string {
	port := "80"
	if u.Scheme == "https" {
		port = "443"
	}
	return u.Scheme + "://" + net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), port))
}

// A roundTripper adds a server's headers, keeps requests at its origin, and
// feeds their taps.
type roundTripper struct {
	next   http.RoundTripper
	origin string
	user   *url.Userinfo
	server *Server
	link   *link
	oauth  bool // the SDK answers a 401 or 403 by signing in
}

func (rt *roundTripper) RoundTrip(req *http.Request) (*http.Response, error) {
	t, tapped := tapOf(req.Context())
	if t.cancelledBy(req.Context()) {
		tapped = false
		defer signal(t.told)
	}
	// A GET may resume a call that has begun, so only a POST can be refused.
	refuse := func(err error) error {
		if tapped && req.Method == http.MethodPost {
			t.update(func() { t.raw, t.refusal = "", err })
		}
		return err
	}
	_ = refuse(nil) // forget how an earlier attempt ended, such as one before signing in
	req = req.Clone(req.Context())
	if err := rt.authorize(req); err != nil {
		if req.Body != nil {
			req.Body.Close()
		}
		return nil, refuse(err)
	}
	resp, err := rt.next.RoundTrip(req)
	if e, ok := errors.AsType[*net.OpError](err); ok && e.Op == "dial" {
		return nil, refuse(err)
	} else if err != nil {
		return nil, err
	}
	// The SDK would refuse such a redirect too, but without saying where it leads.
	if target, err := req.URL.Parse(resp.Header.Get("Location")); err == nil && resp.StatusCode/100 == 3 {
		if err := rt.checkOrigin(target); err != nil {
			resp.Body.Close()
			return nil, refuse(err)
		}
	}
	if req.Method == http.MethodPost || rt.link.sse {
		rt.link.posted.Store(int32(resp.StatusCode))
	}
	// 400 and 404 may carry a JSON-RPC error or end the session, and are the
	// SDK's to read. On the rest it would drop the connection, so that one user's
	// stale token would cost every other user's call.
	if code := resp.StatusCode; tapped && code/100 == 4 {
		err := refuse(statusError(code))
		signsIn := rt.oauth && (code == http.StatusUnauthorized || code == http.StatusForbidden)
		if code != http.StatusBadRequest && code != http.StatusNotFound && !signsIn {
			resp.Body.Close()
			return nil, err
		}
	}

	b := &body{ReadCloser: resp.Body, link: rt.link, events: strings.HasPrefix(strings.ToLower(resp.Header.Get("Content-Type")), "text/event-stream")}
	switch {
	case resp.StatusCode != http.StatusOK:
	case tapped:
		b.ReadCloser = inflight.Reader(req.Context(), resp.Body)
		if b.tap = t; b.events {
			t.hearsProgress()
		}
	case req.Method == http.MethodGet && b.events:
		b.closed = rt.link.changed // the SDK reopens it; see whether the server is still there
		if rt.link.streams.Add(1) > 1 {
			rt.link.changed() // we may have missed a change
		}
	}
	resp.Body = b
	return resp, nil
}

func (rt *roundTripper) checkOrigin(u *url.URL) error {
	if to := origin(u); to != rt.origin {
		return fmt.Errorf("the server redirects to %s, where its headers and calls may not go; if you trust that address, make it the url", to)
	}
	return nil
}

// authorize adds the server's headers to a request, if it may have them.
func (rt *roundTripper) authorize(req *http.Request) error {
	if err := rt.checkOrigin(req.URL); err != nil {
		return err
	}
	if rt.user != nil {
		password, _ := rt.user.Password()
		req.SetBasicAuth(rt.user.Username(), password)
	}
	setHeaders(req, rt.server.Headers)
	if rt.server.HeadersFunc == nil {
		return nil
	}
	caller, err := rt.credentials(req.Context())
	if err == nil {
		setHeaders(req, caller.headers)
	}
	return err
}

func setHeaders(req *http.Request, headers map[string]string) {
	for name, value := range headers {
		req.Header.Set(name, strings.TrimSpace(value))
	}
}

// credentials returns those of the call that a request is part of, or else those
// of whoever the link belongs to.
func (rt *roundTripper) credentials(request context.Context) (*credentials, error) {
	if caller, ok := request.Value(callerKey{}).(*credentials); ok {
		return caller, nil
	}
	owner := rt.link.owner
	if owner == nil {
		// The SDK makes some requests without the values that it was given.
		ctx, cancel := context.WithCancel(context.WithoutCancel(rt.link.ctx))
		defer cancel()
		defer context.AfterFunc(request, cancel)()
		var err error
		if owner, err = askCredentials(ctx, rt.server); err != nil {
			return nil, err
		}
	}
	rt.link.openedWith.CompareAndSwap(nil, owner)
	rt.link.lastUsed.Store(owner)
	return owner, nil
}

// A statusError is an HTTP status with which a server turned a request down.
type statusError int

func (e statusError) Error() string {
	return fmt.Sprintf("HTTP %d %s", int(e), http.StatusText(int(e)))
}
