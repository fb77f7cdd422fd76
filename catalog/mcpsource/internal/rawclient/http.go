package rawclient

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/internal/inflight"
	"github.com/toolcrib/toolcrib/internal/lazy"
	"github.com/toolcrib/toolcrib/internal/origin"
)

var errTooLarge = fmt.Errorf("a message is larger than the limit of %d MiB", maxMessageBytes>>20)

// httpClient returns the endpoint and the client for the SDK to use on this link.
// The client is a copy of base, which may be nil.
func (l *Link) httpClient(address string, base *http.Client) (string, *http.Client, error) {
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
	client.Transport = &roundTripper{next: client.Transport, endpoint: new(*endpoint), link: l}
	endpoint.User = nil
	return endpoint.String(), &client, nil
}

// A roundTripper adds a server's headers, keeps requests at its origin, and
// feeds their taps.
type roundTripper struct {
	next     http.RoundTripper
	endpoint *url.URL
	link     *Link
}

func (rt *roundTripper) RoundTrip(req *http.Request) (*http.Response, error) {
	t, tapped := tapOf(req.Context())
	cancelling := t.cancelledBy(req.Context())
	if cancelling {
		tapped = false
		defer signal(t.told)
	}
	// A GET may resume a call that has begun, so only a POST can be refused.
	refuse := func(err error) error {
		if tapped && req.Method == http.MethodPost {
			t.update(func() { t.sent, t.raw, t.refusal = true, "", err })
		}
		return err
	}
	_ = refuse(nil) // forget how an earlier attempt ended
	signInsBefore := rt.link.signIn.count.Load()
	resp, err := rt.send(req, refuse)
	if err == nil && !cancelling && rt.link.wantsSignIn(req, resp) {
		resp, err = rt.sendAfterSignIn(resp, signInsBefore, refuse)
	}
	if err != nil {
		return nil, err
	}
	if cancelling && resp.StatusCode/100 == 4 {
		resp.StatusCode = http.StatusAccepted // the SDK would drop the connection over a notice that nobody waits for
	}
	// The SDK would refuse such a redirect too, but without saying where it leads.
	if err := origin.Check(req, resp); err != nil {
		resp.Body.Close()
		if resp.StatusCode == http.StatusTemporaryRedirect || resp.StatusCode == http.StatusPermanentRedirect {
			return nil, refuse(err)
		}
		return nil, err // any other may be how the server answers a request that it has carried out
	}
	if req.Method == http.MethodPost || rt.link.sse {
		rt.link.posted.Store(int32(resp.StatusCode))
	}
	if rt.forgotSession(req, resp) {
		rt.link.expired.Store(true)
	}
	// 400 and 404 may carry a JSON-RPC error or end the session, and are the
	// SDK's to read. On the rest it would drop the connection, so that one user's
	// stale token would cost every other user's call.
	if code := resp.StatusCode; tapped && code/100 == 4 {
		if err := refuse(statusError(code)); code != http.StatusBadRequest && code != http.StatusNotFound {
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

// send sends a copy of req with the server's credentials. It passes through refuse
// each error after which the server cannot have the request.
func (rt *roundTripper) send(req *http.Request, refuse func(error) error) (*http.Response, error) {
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
	resp.Request = req
	return resp, nil
}

// forgotSession reports whether a response says that the request's session is gone.
// The specification has 404 for that, and many servers answer 400.
func (rt *roundTripper) forgotSession(req *http.Request, resp *http.Response) bool {
	if req.Method != http.MethodPost || !rt.link.sse && req.Header.Get("Mcp-Session-Id") == "" {
		return false
	}
	switch resp.StatusCode {
	case http.StatusNotFound:
		return gjson.GetBytes(detachBody(resp), "error.code").Int() != jsonrpc.CodeMethodNotFound
	case http.StatusBadRequest:
		return lostSession().Match(detachBody(resp))
	}
	return false
}

var lostSession = lazy.Regexp(`(?i)\b(no|invalid|unknown|expired|missing)\b[a-z ]{1,20}\bsession\b|\bsession\b[\w ]{1,50}\b(not found|expired|invalid|unknown)`)

// detachBody reads the start of an error's body, and leaves it in resp to be read again.
func detachBody(resp *http.Response) []byte {
	start, _ := io.ReadAll(io.LimitReader(resp.Body, 64<<10)) // the status matters, and a part will do
	resp.Body.Close()
	resp.Body = io.NopCloser(bytes.NewReader(start))
	return start
}

// authorize adds the server's headers to a request, if it may have them.
func (rt *roundTripper) authorize(req *http.Request) error {
	if !origin.Same(req.URL, rt.endpoint) {
		return &origin.RedirectError{To: origin.Of(req.URL)}
	}
	if user := rt.endpoint.User; user != nil {
		password, _ := user.Password()
		req.SetBasicAuth(user.Username(), password)
	}
	if err := rt.link.addToken(req); err != nil {
		return err
	}
	setHeaders(req, rt.link.to.Headers)
	if rt.link.to.HeadersFunc == nil {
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
func (rt *roundTripper) credentials(request context.Context) (*Credentials, error) {
	if caller, ok := request.Value(credentialsKey{}).(*Credentials); ok {
		return caller, nil
	}
	owner := rt.link.owner
	if owner == nil {
		// The SDK makes some requests without the values that it was given.
		ctx, cancel := context.WithCancel(context.WithoutCancel(rt.link.ctx))
		defer cancel()
		defer context.AfterFunc(request, cancel)()
		var err error
		if owner, err = rt.link.to.Credentials(ctx); err != nil {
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
